//! Puts decisions in front of a model: when it starts, reads, edits, or takes up a rejected option.

mod lookup;
mod notice;
mod retries;

use std::time::Duration;

use miette::Result;
use serde::{Deserialize, Serialize};

use lookup::Lookup;
use notice::{Notice, Seen};
pub use retries::Indexing;

use super::background::{Deadline, Job};
use super::event::Reply;
use crate::git::settings;
use crate::model::{FileChange, Id, Target};
use crate::os::files::Lock;
use crate::recall::Recall;
use crate::store::Store;

const MAX_RANKED: usize = 60;
const MAX_REFUSALS: u8 = 3;
/// How often a lookup is late before it is given up.
const MAX_DELAYS: u8 = 3;
const WARMING_PATIENCE: Duration = Duration::from_secs(120);

const REFUSAL: &str = "This edit was not made, because it changes lines under a decision that you have not seen. \
    If the edit is still right, repeat it and it will go through. If it overturns the decision, tell the user, \
    and record that with `git snowball record --supersedes ID`.";

/// What one model's context window has been given, and what it is owed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    seen: Seen,
    /// Decisions that have stopped an edit, even if they did not fit in its reason.
    stopped: Seen,
    /// Decisions that were made in this context.
    made_here: Seen,
    refusals: u8,
    due: Vec<Notice>,
    put_off: Vec<Lookup>,
    delays: u8,
    /// The short ids of the records that bear on the latest prompts, best first. No words are kept.
    ranking: Vec<String>,
}

impl Briefing {
    /// The context knows this decision, because it was made there.
    pub fn knows(&mut self, id: Id) {
        self.seen.insert(id.short());
        self.made_here.insert(id.short());
    }

    /// The context has read this output of ours, and so knows the decisions that it names.
    pub fn has_read(&mut self, output: &str) {
        let is_id = |word: &&str| {
            (8..=32).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_hexdigit())
        };
        let ids = output.split(|c: char| !c.is_alphanumeric()).filter(is_id).take(200);
        self.seen.extend(ids.map(|id| id[..8].to_owned()));
    }

    pub fn introduce(&mut self) {
        self.put_off.insert(0, Lookup::Introduction);
    }

    pub fn files_read(&mut self, targets: Vec<Target>) {
        if !targets.is_empty() {
            self.put_off.insert(0, Lookup::Files(targets));
        }
    }

    /// Drops text that will never be delivered.
    pub fn close(&mut self) {
        self.due.clear();
    }

    /// Takes a prompt as the task at hand, and looks for decisions that it may go against.
    pub fn prompted(&mut self, store: &Store, deadline: Deadline, text: &str) -> Result<()> {
        let (text, seen) = (text.to_owned(), self.seen.clone());
        let made_here = self.made_here.clone();
        let look = move |recall: &Recall| {
            let notices = lookup::on_prompt(recall, &text, &seen, &made_here)?;
            Ok((notices, recall.ranking_for(&text, MAX_RANKED)?))
        };
        let Some((notices, ranking)) = ask(store, deadline, Vec::new(), look)? else {
            return Ok(());
        };
        self.owe(notices);
        // A prompt such as "go on" leaves the task what it was.
        let ranking: Vec<_> = ranking.iter().map(|id| id.short()).collect();
        self.ranking.retain(|earlier| !ranking.contains(earlier));
        self.ranking.splice(0..0, ranking);
        self.ranking.truncate(2 * MAX_RANKED);
        Ok(())
    }

    /// Looks for rejected options in a plan.
    pub fn check_plan(&mut self, store: &Store, deadline: Deadline, text: &str) -> Result<()> {
        let (text, seen) = (text.to_owned(), self.seen.clone());
        let made_here = self.made_here.clone();
        let check = move |recall: &Recall| lookup::on_plan(recall, &text, &seen, &made_here);
        let notice = ask(store, deadline, Vec::new(), check)?;
        self.owe(notice);
        Ok(())
    }

    /// Refuses an edit, once, that alters lines under an unseen decision. Others arrive with its result.
    pub fn before_edit(
        &mut self,
        store: &Store,
        deadline: Deadline,
        changes: Vec<FileChange>,
        budget: usize,
    ) -> Result<Reply> {
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let seen = self.seen.clone();
        let look = move |recall: &Recall| {
            let uptakes = lookup::on_edit(recall, &changes, &seen)?;
            let retries = retries::notice(recall.store, &changes).unwrap_or_else(|error| {
                recall.store.log(error);
                Notice::default()
            });
            Ok((lookup::under_changes(recall, &changes)?, uptakes, retries))
        };
        let Some((decisions, uptakes, retries)) = ask(store, deadline, paths.clone(), look)? else {
            self.files_read(paths.iter().map(Target::whole).collect());
            return Ok(Reply::default());
        };
        let rest = lookup::why_command(paths.iter().map(String::as_str));
        let is_new = |id: String| !self.seen.contains(&id) && !self.stopped.contains(&id);
        let guarding: Vec<_> =
            decisions.iter().filter(|d| lookup::guards(d) && is_new(d.id.short())).collect();
        if !guarding.is_empty()
            && self.refusals < MAX_REFUSALS
            && store.git.config().flag(&settings::GUARD)
        {
            let reason = Notice::new(REFUSAL, &rest).with_decisions(
                guarding.iter().copied(),
                &self.seen,
                budget,
            );
            let known = self.seen.len();
            let reason = reason.deliver(budget, &mut self.seen);
            // In a very small budget no decision fits, and a refusal without one only puzzles.
            if self.seen.len() > known {
                self.refusals += 1;
                self.stopped.extend(guarding.iter().map(|decision| decision.id.short()));
                return Ok(Reply::refusal(reason));
            }
        }
        let under = Notice::new("Decisions on the code that this edit changes.", rest);
        self.owe([uptakes, retries, under.with_decisions(&decisions, &self.seen, budget)]);
        Ok(Reply::default())
    }

    /// Answers the open lookups, and gives all that is due in at most `budget` bytes.
    pub fn deliver(&mut self, store: &Store, deadline: Deadline, budget: usize) -> String {
        self.look_up(store, deadline).unwrap_or_else(|error| store.log(error));
        let mut reply = Reply::default();
        for notice in std::mem::take(&mut self.due) {
            let room = budget.saturating_sub(reply.size_with_gap());
            reply = reply.and(Reply::context(notice.deliver(room, &mut self.seen)));
        }
        reply.text
    }

    fn look_up(&mut self, store: &Store, deadline: Deadline) -> Result<()> {
        let lookups = std::mem::take(&mut self.put_off);
        if lookups.is_empty() {
            return Ok(());
        }
        let paths = lookups.iter().flat_map(|lookup| match lookup {
            Lookup::Files(targets) => targets.as_slice(),
            Lookup::Introduction => &[],
        });
        let paths = paths.map(|target| target.path.clone()).collect();
        let (asked, seen) = (lookups.clone(), self.seen.clone());
        let ranking = self.ranking.clone();
        let answer = move |recall: &Recall| {
            asked
                .iter()
                .map(|lookup| lookup.answer(recall, &seen, &ranking))
                .collect::<Result<Vec<_>>>()
        };
        match ask(store, deadline, paths, answer)? {
            Some(notices) => self.owe(notices.into_iter().flatten()),
            None if self.delays < MAX_DELAYS => {
                (self.put_off, self.delays) = (lookups, self.delays + 1);
                return Ok(());
            }
            None => {}
        }
        self.delays = 0;
        Ok(())
    }

    fn owe(&mut self, notices: impl IntoIterator<Item = Notice>) {
        const MAX_DUE: usize = 8;
        self.due.extend(notices.into_iter().filter(|notice| !notice.is_empty()));
        self.due.truncate(MAX_DUE);
    }
}

/// Asks the store. If the answer is late, the cache is warmed for `paths` in the background.
fn ask<T: Send + 'static>(
    store: &Store,
    deadline: Deadline,
    paths: Vec<String>,
    question: impl FnOnce(&Recall) -> Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let answer = deadline.run(store, |store| {
        follow_files(store);
        question(&Recall::open(store, None)?)
    })?;
    if answer.is_none() {
        Warming { paths }.start(store)?;
    }
    Ok(answer)
}

/// Brings in what commits that ran no git hook did to ADRs and decision files.
/// A failure spoils no answer, so it is only logged.
pub fn follow_files(store: &Store) {
    if let Err(error) = crate::import::adr::follow(store) {
        store.log(error);
    }
    if let Err(error) = crate::materialize::follow_deletions(store) {
        store.log(error);
    }
}

/// Does the work of the lookups that were late, so that the cache has it next time.
#[derive(Serialize, Deserialize)]
pub struct Warming {
    paths: Vec<String>,
}

impl Job for Warming {
    const NAME: &'static str = "warm";
}

impl Warming {
    pub fn run(&self, store: &Store) -> Result<()> {
        // Each late hook starts one. In turn, the later ones find their work done.
        let _turn = Lock::acquire(&store.folder().join("cache/warming.lock"), WARMING_PATIENCE)?;
        let files = Lookup::Files(self.paths.iter().map(Target::whole).collect());
        follow_files(store);
        let recall = Recall::open(store, None)?;
        [files, Lookup::Introduction]
            .iter()
            .try_for_each(|lookup| lookup.answer(&recall, &Seen::new(), &[]).map(drop))
    }
}
