//! The project summary. Two of its sections follow the decisions in force; the rest is people's.

mod derive;
mod document;
mod excerpt;
#[cfg(test)]
mod fuzz;

use miette::{Diagnostic, Result, miette};
use serde::Serialize;
use thiserror::Error;

pub use document::{PHILOSOPHY, Prose, TRADEOFFS};
pub use excerpt::excerpt;

use super::shelf::on_disk;
use crate::git::Repo;
use crate::model::{Confidence, Decision, Id, Kind, Oid};
use crate::os::files;
use crate::recall::{Filter, Recall};
use crate::redact::redact;
use crate::store::Store;
use crate::text::markdown;
use crate::text::printable;

pub const PATH: &str = ".snowball/adr.md";

/// The summary and its digest cover this many decisions, which bounds their cost.
const MOST_DECISIONS: usize = 80;
/// Observations count if they are among this many of the newest records.
const MOST_RECENT: usize = 40;

#[derive(Debug, Error, Diagnostic)]
pub enum SummaryError {
    #[error(
        "the prose needs the two headings `## TRADEOFFS` and `## PHILOSOPHY`, with text under each and nothing else"
    )]
    #[diagnostic(help(
        "use `###` for headings inside them, and edit {PATH} itself for its other sections"
    ))]
    Shape,
    #[error("{PATH} is tracked, so it is rewritten only on the default branch")]
    #[diagnostic(help("merge first; branches that each rewrote it would conflict"))]
    Tracked,
    #[error("a code block or a comment never closes, and would swallow sections of {PATH}")]
    #[diagnostic(help("close it, then run this again"))]
    Unclosed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Current,
    Stale,
    Absent,
}

/// What `finish` did to the summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refreshed {
    #[default]
    Unchanged,
    Rewritten,
    LeftForDefaultBranch,
}

/// The file, held against the decisions in force.
pub struct Summary {
    text: String,
    pub digest: String,
    /// What the two sections are written from, the weightiest first.
    pub sources: Vec<Decision>,
}

impl Summary {
    /// A tracked summary never speaks of pending records, which have not been shared.
    pub fn read(store: &Store) -> Result<Self> {
        let tip = if is_tracked(&store.git)? { store.git.refs().head()? } else { None };
        Self::at(store, &Recall::open(store, tip)?)
    }

    fn at(store: &Store, recall: &Recall) -> Result<Self> {
        let mut sources = candidates(recall)?;
        let gone = recall.staleness().gone(&sources)?;
        sources.retain(|source| !gone.contains(&source.id));
        let text = current_text(&store.git, committed(&store.git)?)?;
        Ok(Self { text, digest: digest(&sources), sources })
    }

    pub fn state(&self) -> State {
        match document::digest(&self.text) {
            Some(digest) if digest == self.digest => State::Current,
            _ if self.text.is_empty() => State::Absent,
            _ => State::Stale,
        }
    }

    pub fn derived(&self) -> Prose {
        derive::prose(&self.sources)
    }

    /// The file's prose while it is current, and otherwise the derived one.
    pub fn prose(&self) -> Prose {
        if self.state() == State::Current { Prose::of(&self.text) } else { self.derived() }
    }

    /// Returns whether the file changed.
    fn save(&self, repo: &Repo, prose: &Prose) -> Result<bool> {
        let text = document::rewritten(&self.text, prose, &self.digest);
        if Prose::of(&text) != *prose || document::digest(&text) != Some(&self.digest) {
            return Err(SummaryError::Unclosed.into());
        }
        if text != self.text {
            let path = on_disk(repo, PATH)?;
            let is_left_out = !path.exists() && !repo.work_tree().left_out(PATH)?.is_empty();
            files::replace(&path, text.as_bytes())?;
            if is_left_out {
                repo.work_tree().stop_leaving_out(&[PATH])?;
            }
        }
        Ok(text != self.text)
    }
}

/// What the two sections are written from, the weightiest first, whether or not their code is gone.
fn candidates(recall: &Recall) -> Result<Vec<Decision>> {
    recall.store.cache()?.reading(|| {
        let decisions = Filter { all: false, kind: Some(Kind::Decision) };
        let mut sources = recall.lists().weightiest(&decisions, MOST_DECISIONS)?;
        let recent = recall.lists().newest(&Filter::default(), MOST_RECENT)?;
        sources.extend(recent.into_iter().filter(is_firm_observation));
        sources.retain(|source| !source.is_about_process());
        Ok(sources)
    })
}

/// The file's text. One that is tracked and not on disk, as in a sparse checkout, is read from
/// the blob that HEAD has.
fn current_text(repo: &Repo, committed: Option<Oid>) -> Result<String> {
    let Ok(path) = on_disk(repo, PATH) else { return Ok(String::new()) };
    if let Some(text) = files::read_text(&path)? {
        return Ok(text);
    }
    let Some(blob) = committed else { return Ok(String::new()) };
    String::from_utf8(repo.objects().blob(blob)?).map_err(|_| miette!("{PATH} is not UTF-8 text"))
}

fn is_firm_observation(record: &Decision) -> bool {
    let is_binding = |tag: &String| matches!(tag.as_str(), "constraint" | "implementation-choice");
    record.kind == Kind::Observation
        && (record.confidence.is_none_or(|c| c == Confidence::High)
            || record.tags.iter().any(is_binding))
}

/// Covers the prose too, which a decision's file may reword under the same id.
fn digest(sources: &[Decision]) -> String {
    let mut sources: Vec<_> = sources.iter().collect();
    sources.sort_by_key(|source| source.id);
    let mut text = String::new();
    for source in sources {
        text += &format!("\n{} {} {}", source.id, source.status, source.title);
        text.extend(source.prose().flat_map(|prose| ["\0", prose]));
    }
    Id::of(text.as_bytes()).to_string()[..16].to_owned()
}

fn committed(repo: &Repo) -> Result<Option<Oid>> {
    let Some(head) = repo.refs().head()? else { return Ok(None) };
    repo.objects().blob_at(repo.objects().tree_of(head)?, PATH)
}

pub fn is_tracked(repo: &Repo) -> Result<bool> {
    Ok(committed(repo)?.is_some())
}

fn is_frozen(repo: &Repo) -> Result<bool> {
    Ok(is_tracked(repo)? && !repo.refs().is_on_default_branch()?)
}

/// Derives the two sections again if the decisions have changed.
pub(super) fn refresh(store: &Store) -> Result<Refreshed> {
    let summary = Summary::read(store)?;
    // With nothing recorded yet, prose from before we came is worth more than an empty list.
    let has_nothing_to_say = summary.sources.is_empty()
        && Recall::open(store, None)?
            .lists()
            .newest(&Filter { all: true, kind: None }, 1)?
            .is_empty();
    if summary.state() == State::Current || has_nothing_to_say {
        return Ok(Refreshed::Unchanged);
    }
    if is_frozen(&store.git)? {
        return Ok(Refreshed::LeftForDefaultBranch);
    }
    summary.save(&store.git, &summary.derived()).map(|_| Refreshed::Rewritten)
}

/// Replaces whatever prose a digest vouches for, since it may tell of a forgotten record.
pub(super) fn derive_again(store: &Store) -> Result<bool> {
    let summary = Summary::read(store)?;
    Ok(document::digest(&summary.text).is_some() && summary.save(&store.git, &summary.derived())?)
}

/// Puts someone's own prose in the two sections. It stands until the decisions change.
pub fn write(store: &Store, text: &str) -> Result<()> {
    if is_frozen(&store.git)? {
        return Err(SummaryError::Tracked.into());
    }
    let text = redact(&printable(&markdown::normalized(text))).into_owned();
    let prose = Prose::of(&text);
    // A third heading is found only if the prose leaves no block open.
    let text = text + "\n\n## end";
    let sections = markdown::sections(&text);
    let is_whole = sections.iter().filter(|section| section.level <= 2).count() == 3
        && text[..sections[0].start].trim().is_empty();
    if !is_whole || prose.tradeoffs.is_empty() || prose.philosophy.is_empty() {
        return Err(SummaryError::Shape.into());
    }
    Summary::read(store)?.save(&store.git, &prose).map(drop)
}
