//! Which records answer a question, at one revision.
//!
//! [`Recall`] is the way in, and each kind of question has a type, in `facets.rs`. Behind them,
//! `Revision` knows what counts there, `Standing` turns a record into a decision, and `Locator`
//! finds decisions in files.

mod blame;
mod breadth;
mod check;
mod confirmations;
mod culprit;
mod facets;
mod gone;
mod growth;
mod kept;
mod listing;
mod locate;
mod new_commit;
mod places;
mod revision;
mod scope;
mod search;
mod selection;
mod sifted;
mod stale;
mod stale_count;
mod standing;
mod touched;
mod unsaved;
mod verdicts;

use miette::Result;

pub use check::{Finding, PROCESS_TAG};
pub use facets::{Changes, Checks, Lists, Places, Staleness, Words};
pub use kept::Basis;
pub use new_commit::NewCommit;
pub use places::RecallError;
pub use revision::Twin;
pub use scope::Scope;
pub use selection::Selection;
pub use sifted::store_for_files;
pub use stale::Stale;
pub use stale_count::StaleCount;
pub use touched::Touched;

use crate::attach;
use crate::git::{Queue, Repo};
use crate::model::{Anchor, CarryEvidence, Decision, Id, Kind, Oid};
use crate::store::Store;
use revision::{Revision, State};
use standing::Standing;

/// Which decisions a query lists. By default: those in force, without lessons.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter {
    /// Also the rejected, superseded, retired and reverted ones, and those whose lines are all gone.
    pub all: bool,
    pub kind: Option<Kind>,
}

impl Filter {
    fn admits(&self, decision: &Decision) -> bool {
        let kind = self.kind.map_or(decision.kind != Kind::Lesson, |kind| kind == decision.kind);
        kind && decision.retires.is_none() && (self.all || decision.status.in_force())
    }
}

pub struct Recall<'a> {
    pub store: &'a Store,
    revision: Revision<'a>,
}

impl<'a> Recall<'a> {
    /// At a commit; or for `None`, at HEAD with the work tree and the pending records.
    ///
    /// It first catches up with whatever was committed, fetched or rewritten, so no caller needs to.
    pub fn open(store: &'a Store, commit: Option<Oid>) -> Result<Self> {
        if !store.is_refreshed.get() {
            attach::refresh_to_read(store)?;
        }
        let head = store.git.refs().head()?;
        if let Some(commit) = commit.filter(|&commit| Some(commit) != head) {
            attach::carry_to(store, commit)?;
        }
        let tip = commit.or(head);
        let state = State {
            tip,
            is_work_tree: commit.is_none() && store.git.work_dir().is_ok(),
            reachable: store.reachable(tip)?,
            pending: if commit.is_none() { store.pending_here()? } else { Vec::new() },
        };
        Ok(Self { store, revision: Revision::new(store, state)? })
    }

    /// At an ancestor of this revision. Nothing is carried there: what a later commit brought is
    /// that commit's, and all other links were held against its commits when this one was opened.
    pub fn earlier(&self, ancestor: Oid) -> Result<Self> {
        let reachable = self.store.reachable(Some(ancestor))?;
        let state =
            State { tip: Some(ancestor), is_work_tree: false, reachable, pending: Vec::new() };
        Ok(Self { store: self.store, revision: Revision::new(self.store, state)? })
    }

    /// Where a commit's decisions are to be read. Within HEAD's history they have today's statuses.
    pub fn open_with(store: &'a Store, commit: Oid) -> Result<Self> {
        let is_here = match store.git.refs().head()? {
            Some(head) => store.git.graph().is_ancestor(commit, head)?,
            None => false,
        };
        Self::open(store, if is_here { None } else { Some(commit) })
    }

    pub fn tip(&self) -> Option<Oid> {
        self.revision.state.tip
    }

    /// A file's text at this revision; empty if it is binary or too large.
    pub fn text(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.revision.text(path)
    }

    pub fn is_generated(&self, path: &str) -> bool {
        self.revision.is_generated(path)
    }

    /// The commits that are known to change only the form of lines.
    pub fn ignored_commits(&self) -> Result<Vec<Oid>> {
        self.revision.ignored_commits()
    }

    /// One record as it stands here, even if it does not count here.
    pub fn decision(&self, id: Id) -> Result<Decision> {
        self.standing().decision(id)
    }

    /// A decision's anchors on each of its commits in this history.
    pub fn anchors(&self, id: Id) -> Result<Vec<(Oid, Vec<Anchor>)>> {
        self.revision.anchors(id)
    }

    /// Each of a decision's commits that it was carried to, with the evidence for that.
    pub fn carried(&self, id: Id) -> Result<Vec<(Oid, CarryEvidence)>> {
        let mut carried: Vec<(Oid, CarryEvidence)> = Vec::new();
        for link in self.revision.links(id)?.into_iter().filter(|link| link.carried) {
            let evidence = self.revision.cache.link_without_anchors(link.row)?.evidence;
            if !carried.iter().any(|&(commit, _)| commit == link.commit) {
                carried.push((link.commit, evidence.unwrap_or(CarryEvidence::Other)));
            }
        }
        Ok(carried)
    }

    /// What another thread needs to recall as this one does.
    pub fn twin(&self) -> Twin {
        self.revision.twin()
    }

    /// Runs `thread` to drain the items: on each core if there are enough, with a recall like this.
    fn on_each_core<T: Sync, R: Send>(
        &self,
        items: &[T],
        thread: impl Fn(&Recall<'_>, &Queue<'_, T, R>) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        if items.len() < Repo::WORTH_A_THREAD || self.revision.cache.is_locked() {
            let queue = Queue::new(items, 1);
            thread(self, &queue)?;
            return Ok(queue.into_results());
        }
        let twin = self.twin();
        self.store.git.on_each_core(items, |repo, queue| twin.run(repo, |it| thread(it, queue)))
    }

    fn standing(&self) -> Standing<'_> {
        Standing(&self.revision)
    }
}

impl Twin {
    pub fn run<R>(&self, repo: Repo, work: impl FnOnce(&Recall<'_>) -> Result<R>) -> Result<R> {
        self.open(repo, |revision| work(&Recall { store: revision.store, revision }))
    }
}
