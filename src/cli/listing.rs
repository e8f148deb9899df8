//! Lists of decisions, and the options that they share.

use std::path::Path;

use miette::{Result, bail};
use serde::Serialize;

use super::view::{Detail, Shown, is_about_whole_file, is_cut_when_brief};
use super::{Role, Ui, current_folder};
use crate::model::{Decision, Kind, Match, MatchState, Oid, Status, Target};
use crate::recall::{Filter, Recall, Selection};
use crate::store::Store;
use crate::text::count;

/// A brief listing gives this many decisions a paragraph, and this many more a line.
pub const MOST_PARAGRAPHS: usize = 4;
const MOST_LINES: usize = 16;

#[derive(clap::Args)]
pub struct Listing {
    /// Include rejected, superseded, retired and reverted decisions
    #[arg(long)]
    pub all: bool,
    /// Only this kind; lessons are left out unless asked for
    #[arg(long, ignore_case = true)]
    pub kind: Option<Kind>,
    #[command(flatten)]
    pub form: Form,
}

impl Listing {
    pub fn filter(&self) -> Filter {
        Filter { all: self.all, kind: self.kind }
    }
}

#[derive(clap::Args)]
pub struct Form {
    /// Give each decision one line
    #[arg(long, conflicts_with = "full")]
    pub oneline: bool,
    /// Give each decision in full
    #[arg(long)]
    pub full: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Form {
    pub fn detail(&self) -> Detail {
        if self.oneline {
            Detail::Oneline
        } else if self.full {
            Detail::Full
        } else {
            Detail::Brief
        }
    }
}

#[derive(clap::Args)]
pub struct Selecting {
    /// Only decisions about this file or folder; may be repeated
    #[arg(long = "path", id = "selected_paths", value_name = "PATH")]
    pub paths: Vec<String>,
    /// Only decisions with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only decisions whose author's name has this text; may be repeated
    #[arg(long = "author", value_name = "NAME")]
    authors: Vec<String>,
    /// Only decisions with this status; may be repeated
    #[arg(long = "status", value_name = "STATUS", ignore_case = true)]
    statuses: Vec<Status>,
}

impl Selecting {
    /// The filter, widened if a status is asked for.
    pub fn widened(&self, filter: Filter) -> Filter {
        Filter { all: filter.all || !self.statuses.is_empty(), ..filter }
    }

    pub fn selection(self, store: &Store) -> Result<Selection> {
        let cwd = current_folder()?;
        let paths = self.paths.iter().map(|path| store.git.work_tree().relative(&cwd, path));
        let paths = paths.collect::<Result<_>>()?;
        Ok(Selection { paths, tags: self.tags, authors: self.authors, statuses: self.statuses })
    }
}

/// The JSON shape of every listing.
#[derive(Serialize)]
pub struct Decisions<'a> {
    pub decisions: &'a [Decision],
}

impl Ui {
    /// Prints decisions as JSON or in full, or `none` if there are none.
    pub fn listing(&mut self, decisions: &[Decision], json: bool, none: &str) {
        if json {
            return self.json(&Decisions { decisions });
        }
        if decisions.is_empty() {
            self.line(none);
        }
        for (number, decision) in decisions.iter().enumerate() {
            if number > 0 {
                self.line("");
            }
            self.decision(decision, "");
        }
    }

    /// Prints decisions, best first, with their places. A brief listing fits a few screens however
    /// many there are. `asked` has the places that the question named.
    pub fn ranked(
        &mut self,
        recall: &Recall<'_>,
        decisions: &[Decision],
        detail: Detail,
        asked: &[Target],
    ) -> Result<()> {
        let (paragraphs, lines) = match detail {
            Detail::Oneline => (0, usize::MAX),
            Detail::Brief => (MOST_PARAGRAPHS, MOST_LINES),
            Detail::Full => (usize::MAX, 0),
        };
        // Where the lines asked about have decisions of their own, the file's must not crowd them.
        let has_own = detail == Detail::Brief
            && !asked.is_empty()
            && asked.iter().all(|target| target.lines.is_some())
            && !decisions.iter().all(is_about_whole_file);
        let (wide, mut best): (Vec<_>, Vec<_>) =
            decisions.iter().partition(|decision| has_own && is_about_whole_file(decision));
        let mut rest = best.split_off(paragraphs.min(best.len()));
        rest.extend(wide);
        for (number, decision) in best.iter().enumerate() {
            if number > 0 {
                self.line("");
            }
            let warning = staleness(recall, decision, asked)?;
            self.shown(decision, "", &Shown { detail, warning });
            self.places(&decision.matches, detail);
            self.opening_lines(recall, decision, asked)?;
        }
        if !best.is_empty() && !rest.is_empty() {
            self.line("");
        }
        for decision in rest.iter().take(lines) {
            self.oneline(decision, "");
        }
        if detail == Detail::Brief && (!rest.is_empty() || best.into_iter().any(is_cut_when_brief))
        {
            let hint = match rest.len().saturating_sub(lines) {
                0 => "`git snowball show ID` gives one in full, and --full all.".to_owned(),
                more => {
                    format!("And {more} more. --oneline lists all, and --full gives them in full.")
                }
            };
            self.line("");
            self.say(&self.paint(Role::Faint, hint));
        }
        Ok(())
    }

    /// In an answer about one whole file, the first lines that a narrow decision explains.
    fn opening_lines(
        &mut self,
        recall: &Recall<'_>,
        decision: &Decision,
        asked: &[Target],
    ) -> Result<()> {
        let [Target { path, lines: None }] = asked else { return Ok(()) };
        let is_shown = |at: &&Match| at.path == *path && at.narrow && at.state.is_on_lines();
        if let Some(at) = decision.matches.iter().find(is_shown) {
            self.code_lines(&recall.text(path)?.unwrap_or_default(), at.lines(), 3);
        }
        Ok(())
    }
}

/// Which lines have changed or gone since a decision, and by whose commit. A broad decision loses
/// lines all the time, so only those that were asked about are worth a warning.
pub fn staleness(
    recall: &Recall<'_>,
    decision: &Decision,
    asked: &[Target],
) -> Result<Option<String>> {
    if !decision.status.in_force() {
        return Ok(None);
    }
    let is_asked = |at: &Match| {
        asked
            .iter()
            .any(|it| it.path == at.path && it.lines.is_some_and(|it| it.overlaps(at.lines())))
    };
    let changed = || decision.matches.iter().filter(|at| at.state == MatchState::Changed);
    let mut places = Match::joined(changed().filter(|at| is_asked(at)));
    if decision.is_gone() {
        places = Match::joined(decision.matches.iter());
    } else if places.is_empty() {
        places = Match::joined(changed().filter(|at| at.narrow));
    }
    let Some(first) = places.first() else { return Ok(None) };
    let changed_by = recall.staleness().changed_by(decision, first)?;
    warning(recall.store, decision, &places, changed_by).map(Some)
}

/// Says which places have changed or gone. `changed_by` is the commit that did it to the first.
pub fn warning(
    store: &Store,
    decision: &Decision,
    places: &[Target],
    changed_by: Option<Oid>,
) -> Result<String> {
    let mut cause = " after this was decided".to_owned();
    if let Some(id) = changed_by {
        let author = store.git.author_of(&store.git.objects().commit(id)?);
        cause = format!(" by {author} in commit {}", id.short());
    }
    if decision.is_gone() {
        return Ok(format!("Stale: its code was removed{cause}"));
    }
    let others = match places.len() - 1 {
        0 => String::new(),
        more => format!("; {} changed too", count(more, "other place")),
    };
    let place = &places[0];
    if is_only_beside_a_change(decision, place) {
        return Ok(format!("May be stale: code next to {place} was removed{cause}{others}"));
    }
    Ok(format!("May be stale: {place} was edited{cause}{others}"))
}

/// Whether a changed place is itself intact, and stands for the decision's lines that went beside it.
pub fn is_only_beside_a_change(decision: &Decision, place: &Target) -> bool {
    let Some(lines) = place.lines else { return false };
    decision.matches.iter().any(|at| {
        let has_them = at.path == place.path && at.start <= lines.start && lines.end <= at.end;
        has_them && at.state == MatchState::Exact
    })
}

/// Refuses a path where a range of commits belongs. `instead` says what takes a path.
pub fn refuse_path(store: &Store, range: Option<&str>, instead: &str) -> Result<()> {
    let Some(range) = range else { return Ok(()) };
    if Path::new(range).exists() && store.git.refs().resolve(range).is_err() {
        bail!(help = instead.to_owned(), "{range:?} is a path, not a range of commits");
    }
    Ok(())
}
