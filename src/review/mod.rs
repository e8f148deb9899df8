//! What a reviewer needs to know of a range of commits, and what the site shows.

mod commits;
mod endings;
mod excerpt;
mod filed;
mod overridden;
mod overriders;
mod related_files;
pub mod site;
pub mod site_folder;
mod taken_up;
pub mod trailers;
mod words;

use indexmap::{IndexMap, IndexSet};
use miette::{Diagnostic, Result};
use serde::{Serialize, Serializer};
use thiserror::Error;

pub use commits::{Explained, ReviewedCommit};
pub use excerpt::{Excerpt, Excerpts, Line};
pub use overriders::Override;
pub use words::ChangedWords;

use self::related_files::History;
use self::taken_up::Checked;
use crate::git::{Generated, Repo};
use crate::history::{Retried, Reverts};
use crate::model::target::is_within;
use crate::model::{Anchor, Decision, FileChange, Id, Kind, Oid, madr};
use crate::os::joined;
use crate::recall::{Filter, Recall};
use crate::store::Store;

#[derive(Debug, Error, Diagnostic)]
pub enum ReviewError {
    #[error("cannot tell which branch this one started from")]
    #[diagnostic(help(
        "give a range, such as trunk..HEAD; a shallow clone may need `git fetch --unshallow`"
    ))]
    NoBase,
    #[error("the two ends of {0} share no history")]
    #[diagnostic(help(
        "a shallow clone may need `git fetch --unshallow`; otherwise give another range"
    ))]
    Unrelated(String),
}

#[derive(Debug, Serialize)]
pub struct Review {
    /// As people name it.
    pub range: String,
    /// None if the range is a first commit.
    pub base: Option<Oid>,
    pub tip: Oid,
    /// Oldest first, without those that only write decision files.
    pub commits: Vec<ReviewedCommit>,
    /// Those made in the range, as they stand at its tip.
    #[serde(serialize_with = "as_list")]
    pub decisions: IndexMap<Id, Decision>,
    pub overridden: Vec<Override>,
    pub taken_up: Vec<taken_up::TakenUp>,
    /// Reverted changes that the range applies again.
    pub retried: Vec<Retried>,
    /// Those that the range supersedes or retires.
    pub superseded: Vec<Decision>,
    pub rivals: Vec<endings::Rivals>,
    #[serde(rename = "companions")]
    pub related_files: Vec<related_files::RelatedFile>,
}

fn as_list<S: Serializer>(decisions: &IndexMap<Id, Decision>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(decisions.values())
}

impl Review {
    pub fn decisions_of<'a>(&'a self, hunks: &'a Explained) -> impl Iterator<Item = &'a Decision> {
        hunks.decisions.iter().map(|id| &self.decisions[id])
    }
}

/// The ends of what is reviewed.
struct Ends {
    name: String,
    base: Option<Oid>,
    tip: Oid,
    /// The branch that it would be merged into, which may have moved on from the base.
    target: Option<Oid>,
}

impl Ends {
    fn of(repo: &Repo, range: Option<&str>) -> Result<Self> {
        let Some(range) = range else {
            let tip = repo.refs().resolve("HEAD")?;
            let (default, target) = repo.refs().default_branch()?.ok_or(ReviewError::NoBase)?;
            let base = repo.graph().merge_base(target, tip)?.ok_or(ReviewError::NoBase)?;
            let name = format!("{default}..{}", repo.refs().branch()?.as_deref().unwrap_or("HEAD"));
            return Ok(Self { name, base: Some(base), tip, target: Some(target) });
        };
        let (target, tip) = repo.graph().range_tips(range)?;
        let base = repo.graph().range_base(target, tip)?;
        if target.is_some() && base.is_none() {
            return Err(ReviewError::Unrelated(range.to_owned()).into());
        }
        Ok(Self { name: range.to_owned(), base, tip, target })
    }
}

/// Reviews a range such as `main..topic`, one commit, or by default the current branch.
pub fn review(store: &Store, range: Option<&str>) -> Result<Review> {
    let ends = Ends::of(&store.git, range)?;
    if let Some(base) = ends.base {
        crate::import::adr::follow_range(store, base)?;
    }
    let known = ends.base.map(|base| History::known(store, base)).transpose()?.flatten();
    let (unread, repo) =
        (ends.base.filter(|&base| known.is_none() && base != ends.tip), store.git.clone());
    std::thread::scope(|scope| {
        let reading =
            unread.map(|base| scope.spawn(move || related_files::read_history(&repo, base)));
        let (mut review, changes) = without_related_files(store, ends)?;
        let read = reading.map(joined).transpose()?;
        read.iter().try_for_each(|history| history.remember(store))?;
        if let Some(history) = known.or(read) {
            review.related_files = related_files::find(&store.git, &history, review.tip, &changes)?;
        }
        Ok(review)
    })
}

/// The review, and the net change of its range.
fn without_related_files(store: &Store, ends: Ends) -> Result<(Review, Vec<FileChange>)> {
    let (repo, Ends { name, base, tip, target }) = (&store.git, ends);
    let from = target.or(base).map_or_else(String::new, |from| format!("{from}.."));
    let after = Recall::open(store, Some(tip))?;
    let (commits, made, changes) = std::thread::scope(|scope| -> Result<_> {
        let own_repo = repo.clone();
        let changes = scope.spawn(move || own_repo.diffs().changes_between(base, tip));
        let mut commits = repo.graph().commits(&format!("{from}{tip}"))?;
        commits.reverse();
        let made = store.cache()?.reading(|| Made::on(&after, &commits))?;
        Ok((commits, made, joined(changes)?))
    })?;
    let (files, changes): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|change| is_within(&change.path, madr::FOLDER));
    let (net, own_repo) = (&changes[..], repo.clone());
    let review = std::thread::scope(|scope| -> Result<_> {
        let before = base.map(|base| after.earlier(base)).transpose()?;
        let (basis, known) = (after.basis()?, Checked::known(&after, base, net)?);
        let checking = (known.is_none() && store.cache()?.rejects_anything()?).then(|| {
            let (twin, repo) = (after.twin(), repo.clone());
            scope.spawn(move || {
                twin.run(repo, |after| {
                    after.checks().findings(after.checks().proposal(net), &Filter::default())
                })
            })
        });
        let Made { decisions, retirements, anchored } =
            store.cache()?.reading(|| made.with_filed(&after, &commits, &files))?;
        let commits = scope.spawn(move || commits::explain(&own_repo, &commits, &anchored, net));
        let superseded = endings::ended(&after, decisions.iter().chain(&retirements))?;
        let rivals =
            endings::rivals(&after, &decisions, &superseded, target.filter(|_| target != base))?;
        let overridden = before.as_ref().map(|before| overridden::find(before, &after, net));
        let overridden = overridden.transpose()?.unwrap_or_default();
        let mut checked = known;
        if let (Some(findings), Some(before)) = (checking.map(joined).transpose()?, &before) {
            let findings = before.checks().standing_here(findings, &Filter::default())?;
            checked.insert(Checked::afresh(&after, base, net, findings)).keep(&after, basis);
        }
        let taken_up = checked.map(|it| it.shown(&after, net)).transpose()?.unwrap_or_default();
        let commits = joined(commits)?;
        let overridden = overriders::find(repo, overridden, &commits, net)?;
        Ok(Review {
            range: name,
            base,
            tip,
            decisions: in_order_shown(decisions, &commits),
            commits,
            overridden,
            taken_up,
            retried: Reverts::retried_since(store, base, net)?,
            superseded,
            rivals,
            related_files: Vec::new(),
        })
    })?;
    Ok((review, changes))
}

/// What a range brings.
struct Made {
    decisions: Vec<Decision>,
    retirements: Vec<Decision>,
    anchored: commits::Anchored,
}

impl Made {
    fn on(after: &Recall<'_>, commits: &[Oid]) -> Result<Self> {
        let mut decisions = after.lists().records_on(commits)?;
        let retirements = decisions.extract_if(.., |made| made.retires.is_some()).collect();
        decisions.retain(|made| made.kind != Kind::Lesson);
        let mut anchored = commits::Anchored::default();
        let generated = Generated::new(&after.store.git);
        for decision in &decisions {
            let mut by_commit = anchors_that_count(after, &generated, decision.id)?;
            if decision.confirmed_on.is_some() && decision.commits.len() > 1 {
                keep_changed_files(&after.store.git, &mut by_commit)?;
            }
            // A commit that only rewords a decision has no lines of it, and must show it all the same.
            for &commit in &decision.commits {
                if !by_commit.iter().any(|(anchored_on, _)| *anchored_on == commit) {
                    by_commit.push((commit, Vec::new()));
                }
            }
            for (commit, anchors) in by_commit {
                anchored.entry(commit).or_default().push((decision.id, anchors));
            }
        }
        Ok(Self { decisions, retirements, anchored })
    }

    /// `files` are the range's changes to decision files.
    fn with_filed(
        mut self,
        after: &Recall<'_>,
        commits: &[Oid],
        files: &[FileChange],
    ) -> Result<Self> {
        let mut strays = filed::without_commits(after, files)?;
        self.retirements.extend(strays.extract_if(.., |stray| stray.retires.is_some()));
        strays.retain(|stray| stray.kind != Kind::Lesson);
        filed::place(after, &strays, commits, &mut self.anchored)?;
        self.decisions.extend(strays);
        for (commit, reworded) in filed::rewordings(after, files, commits)? {
            if self.decisions.iter().all(|made| made.id != reworded.id) {
                self.anchored.entry(commit).or_default().push((reworded.id, Vec::new()));
                self.decisions.push(reworded);
            }
        }
        Ok(self)
    }
}

/// A decision's anchors on each commit, without those that were inferred in generated files.
fn anchors_that_count(
    recall: &Recall<'_>,
    generated: &Generated,
    id: Id,
) -> Result<Vec<(Oid, Vec<Anchor>)>> {
    let mut by_commit = recall.anchors(id)?;
    for (_, anchors) in &mut by_commit {
        anchors.retain(|anchor| anchor.given || !generated.has(&recall.store.git, &anchor.path));
    }
    Ok(by_commit)
}

/// A confirmation holds all of a decision's lines again. Only those in files that its commit
/// changes are worth a reviewer's time.
fn keep_changed_files(repo: &Repo, by_commit: &mut [(Oid, Vec<Anchor>)]) -> Result<()> {
    for (commit, anchors) in by_commit {
        let Some(commit) = repo.objects().try_commit(*commit)? else { continue };
        let files = repo.diffs().changed_files(&commit)?;
        anchors.retain(|anchor| files.iter().any(|file| is_within(&file.path, &anchor.path)));
    }
    Ok(())
}

fn in_order_shown(
    mut decisions: Vec<Decision>,
    commits: &[ReviewedCommit],
) -> IndexMap<Id, Decision> {
    let shown = commits.iter().flat_map(|commit| &commit.explained);
    let order: IndexSet<_> = shown.flat_map(|hunks| &hunks.decisions).collect();
    decisions.sort_by_key(|decision| order.get_index_of(&decision.id));
    decisions.into_iter().map(|decision| (decision.id, decision)).collect()
}
