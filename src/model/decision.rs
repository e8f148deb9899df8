//! A record as it stands at one revision: the shape that every listing prints.

use std::cmp::Reverse;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};

use super::{Id, Kind, LineRange, Oid, Record, Status, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub id: Id,
    pub record: Record,
    /// Its status at this revision, which outranks the one the record states.
    pub status: Status,
    /// The record that superseded or retired it here.
    pub ended_by: Option<Ending>,
    /// The commit that backed it out here.
    pub reverted_by: Option<Oid>,
    /// Waiting for a commit.
    pub pending: bool,
    /// Its commits in this history.
    pub commits: Vec<Oid>,
    /// Where it bears on what was asked about.
    pub matches: Vec<Match>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Ending {
    pub id: Id,
    pub title: String,
    pub why: String,
}

/// Where a decision's anchor lies in a file as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub path: String,
    /// A `file` match spans the whole file, or marks the place of a deletion.
    pub start: u32,
    pub end: u32,
    pub state: MatchState,
    /// Named by the author, not inferred from the commit.
    pub given: bool,
    /// It is on lines that were given, or on those of a decision that claims few in all. Any other
    /// match is broad: it tells what a commit, a file or a folder was for.
    pub narrow: bool,
}

impl Match {
    pub fn lines(&self) -> LineRange {
        LineRange { start: self.start, end: self.end }
    }

    pub fn target(&self) -> Target {
        let lines = self.state.is_on_lines().then(|| self.lines());
        Target { path: self.path.clone(), lines }
    }

    /// The places of some matches, with those that meet or overlap made one.
    pub fn joined<'a>(matches: impl Iterator<Item = &'a Self>) -> Vec<Target> {
        let mut files = std::collections::BTreeMap::<&str, Vec<_>>::new();
        for at in matches {
            files.entry(&at.path).or_default().extend(at.target().lines);
        }
        let mut targets = Vec::new();
        for (path, ranges) in files {
            if ranges.is_empty() {
                targets.push(Target::whole(path));
            }
            for lines in super::anchor::joined(ranges.iter().map(|range| range.indexes())) {
                targets.push(Target {
                    path: path.into(),
                    lines: Some(LineRange::from_indexes(lines)),
                });
            }
        }
        targets
    }

    /// Given lines come first, then other narrow ones, then broad lines, then whole files.
    fn rank(&self) -> u8 {
        match self.state {
            MatchState::Gone => 4,
            MatchState::File => 3,
            _ if !self.narrow => 2,
            _ if !self.given => 1,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MatchState {
    /// The same lines, though perhaps moved, re-indented or re-wrapped.
    Exact,
    /// Edited since, so the reason may be stale.
    Changed,
    /// About the file as a whole, or about code deleted from it.
    File,
    /// All of its lines have been deleted. The match marks where they were.
    Gone,
}

impl MatchState {
    /// Whether the match is on lines that the decision is about.
    pub fn is_on_lines(self) -> bool {
        matches!(self, Self::Exact | Self::Changed)
    }
}

impl Decision {
    /// The most lines that a narrow decision claims, unless they were given.
    pub const MOST_NARROW_LINES: u32 = 40;

    /// Whether it is narrow in one of its matches.
    pub fn is_narrow(&self) -> bool {
        self.matches.iter().any(|at| at.narrow)
    }

    /// Whether a change to one of its matches may refuse an edit or fail a strict review.
    pub fn binds(&self, at: &Match) -> bool {
        at.narrow
            && self.kind == Kind::Decision
            && self.status == Status::Active
            && self.is_backed_by_a_person()
    }

    /// Whether its matches only say where its code was.
    pub fn is_gone(&self) -> bool {
        !self.matches.is_empty() && self.matches.iter().all(|at| at.state == MatchState::Gone)
    }

    /// Who made it and when, and its commits, as phrases for people.
    pub fn credit(&self) -> Vec<String> {
        let mut credit: Vec<_> = self.author.iter().cloned().collect();
        credit.extend(self.reworded_by.iter().map(|name| format!("reworded by {name}")));
        credit.extend(self.date.map(|date| date.format("%F").to_string()));
        credit.extend(self.confirmed_on.map(|date| format!("confirmed {}", date.format("%F"))));
        if self.pending {
            credit.push("not committed yet".to_owned());
        }
        credit
            .extend(self.commits.iter().take(3).map(|commit| format!("commit {}", commit.short())));
        credit
    }

    /// Sorts into the order in which `why` answers.
    pub fn sort_by_bearing(decisions: &mut [Self]) {
        decisions.sort_by_cached_key(|decision| {
            let rank = decision.matches.iter().map(Match::rank).min();
            (rank.unwrap_or(u8::MAX), decision.kind, Reverse(decision.date))
        });
    }
}

impl Deref for Decision {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        macro_rules! fields {
            ($($field:ident),+) => { $(map.serialize_entry(stringify!($field), &self.$field)?;)+ };
        }
        fields!(
            id, kind, status, date, title, why, context, rejected, forbid, tags, author, confidence
        );
        fields!(source, argument, supersedes, retires, ended_by, pending, commits, matches);
        fields!(reverted_by, reworded_by, confirmed_on);
        map.end()
    }
}
