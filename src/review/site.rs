//! Every decision at one revision, and the files that they explain: what the site shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use miette::Result;
use serde::Serialize;

use crate::attach;
use crate::git::Repo;
use crate::model::decision::Ending;
use crate::model::{Decision, Id, Kind, Match, MatchState, Oid, Rejected, Status};
use crate::recall::{Filter, Recall};
use crate::store::Store;

/// `src/cli/page/catalogue.js` reads this.
#[derive(Serialize)]
pub struct Catalogue {
    pub project: String,
    pub revision: String,
    /// Newest first, and the undated last.
    pub decisions: Vec<Entry>,
    pub files: Vec<AnnotatedFile>,
}

/// A decision without its session and evidence, which are not for a public page.
#[derive(Serialize)]
pub struct Entry {
    id: Id,
    kind: Kind,
    status: Status,
    date: Option<DateTime<Utc>>,
    title: String,
    why: String,
    context: String,
    rejected: Vec<Rejected>,
    tags: Vec<String>,
    author: Option<String>,
    document: Option<String>,
    supersedes: Vec<Id>,
    ended_by: Option<Ending>,
    commits: Vec<String>,
    /// Indexes into the catalogue's files.
    files: Vec<usize>,
}

#[derive(Default, Serialize)]
pub struct AnnotatedFile {
    pub path: String,
    /// The address of its text, if the site holds that.
    pub source: Option<String>,
    /// A decision's index, with its first and last line. None in a file that is gone.
    pub notes: Vec<(usize, u32, u32, MatchState)>,
    #[serde(skip)]
    decisions: BTreeSet<usize>,
}

pub fn catalogue(store: &Store, revision: Oid) -> Result<Catalogue> {
    attach::carry_to(store, revision)?;
    let recall = Recall::at(store, Some(revision))?;
    let (mut decisions, mut places) = (Vec::new(), recall.every_match()?);
    for kind in [None, Some(Kind::Lesson)] {
        decisions.extend(recall.all(&Filter { all: true, kind })?);
    }
    decisions.sort_by_key(|decision| (Reverse(decision.date), decision.id));

    let mut files = BTreeMap::<String, AnnotatedFile>::new();
    for (index, decision) in decisions.iter().enumerate() {
        if let Some(places) = places.swap_remove(&decision.id) {
            for place in joined(places) {
                let file = files.entry(place.path).or_default();
                file.notes.push((index, place.start, place.end, place.state));
                file.decisions.insert(index);
            }
        } else {
            // Its lines are gone, and a filter by path should still find it.
            for anchor in recall.anchors(decision.id)?.into_iter().flat_map(|(_, anchors)| anchors)
            {
                files.entry(anchor.path).or_default().decisions.insert(index);
            }
        }
    }

    let mut decisions: Vec<_> = decisions.into_iter().map(entry).collect();
    let files = files.into_iter().enumerate().map(|(index, (path, mut file))| {
        file.decisions.iter().for_each(|&decision| decisions[decision].files.push(index));
        file.notes.sort_by_key(|&(decision, start, _, state)| {
            (start, state != MatchState::File, decision)
        });
        AnnotatedFile { path, ..file }
    });
    let files = files.collect();
    Ok(Catalogue {
        project: project_name(&store.git),
        revision: revision.short(),
        decisions,
        files,
    })
}

/// One place for each run of neighbouring lines, marked as changed if any of them is.
fn joined(mut places: Vec<Match>) -> Vec<Match> {
    const GAP: u32 = 2;
    let is_file = |place: &Match| place.state == MatchState::File;
    places.sort_by(|a, b| (&a.path, is_file(a), a.start).cmp(&(&b.path, is_file(b), b.start)));
    places.dedup_by(|next, run| {
        let joins = next.path == run.path
            && is_file(next) == is_file(run)
            && next.start <= run.end + 1 + GAP;
        if joins {
            (run.end, run.state) = (run.end.max(next.end), run.state.max(next.state));
        }
        joins
    });
    places
}

fn entry(Decision { id, record, status, ended_by, commits, .. }: Decision) -> Entry {
    Entry {
        id,
        kind: record.kind,
        status,
        date: record.date,
        title: record.title,
        why: record.why,
        context: record.context,
        rejected: record.rejected,
        tags: record.tags,
        author: record.author,
        document: record.source.file,
        supersedes: record.supersedes,
        ended_by,
        commits: commits.iter().map(Oid::short).collect(),
        files: Vec::new(),
    }
}

/// The name of the main work tree's folder, or of a bare repository.
fn project_name(repo: &Repo) -> String {
    let names = repo.common_dir().iter().rev().map(|name| name.to_string_lossy());
    let mut names = names.map(|name| name.trim_end_matches(".git").to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}
