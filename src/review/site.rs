//! Every decision at one revision, and the files that they explain: what the site shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use miette::Result;
use serde::Serialize;

use super::anchors_that_count;
use crate::git::{Generated, Repo};
use crate::model::{Decision, Id, Kind, Match, MatchState, Oid, Target, lines};
use crate::recall::{Filter, Recall};
use crate::store::Store;

pub struct Catalogue {
    pub project: String,
    /// Newest first, and the undated last.
    pub entries: Vec<Entry>,
    pub files: Vec<AnnotatedFile>,
}

pub struct Entry {
    pub decision: Decision,
    /// The ids of its earlier wordings, which links may still give.
    pub earlier: Vec<Id>,
}

#[derive(Clone, Default, Serialize)]
pub struct AnnotatedFile {
    pub path: String,
    /// The address of its text, if the site holds that.
    pub source: Option<String>,
    pub form: Form,
    /// An entry's index, with its first and last line. A note on the whole file has 0 for both.
    pub notes: Vec<(usize, u32, u32, MatchState)>,
    /// The entries that were made on this path, and whose code is found in no file.
    pub lost: BTreeSet<usize>,
}

/// What a path is at the site's revision.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    #[default]
    File,
    Folder,
    Deleted,
    /// This clone cannot read it, so it is not known where its decisions lie.
    Unreadable,
}

pub fn catalogue(store: &Store, revision: Oid) -> Result<Catalogue> {
    let recall = Recall::open(store, Some(revision))?;
    let mut decisions = Vec::new();
    for kind in KINDS {
        decisions.extend(recall.lists().all(&Filter { all: true, kind })?);
    }
    decisions.sort_by_key(|decision| (Reverse(decision.date), decision.id));

    let mut files = BTreeMap::<String, AnnotatedFile>::new();
    let mut places = match recall.places().every_match() {
        Ok(places) => places,
        Err(_) => matches_in_readable_files(&recall, revision, &mut files)?,
    };
    let generated = Generated::new(&store.git);
    let mut entries = Vec::new();
    for (index, decision) in decisions.into_iter().enumerate() {
        if let Some(places) = places.swap_remove(&decision.id) {
            for place in joined(places) {
                let note = (index, place.start, place.end, place.state);
                files.entry(place.path).or_default().notes.push(note);
            }
        } else {
            for (_, anchors) in anchors_that_count(&recall, &generated, decision.id)? {
                for anchor in anchors {
                    files.entry(anchor.path).or_default().lost.insert(index);
                }
            }
        }
        entries.push(Entry { earlier: earlier_wordings(store, &decision)?, decision });
    }
    for file in files.values_mut() {
        file.notes.sort_by_key(|&(index, start, ..)| (start, index));
    }
    let files = files.into_iter().map(|(path, file)| AnnotatedFile { path, ..file }).collect();
    Ok(Catalogue { project: project_name(&store.git), entries, files })
}

/// Lessons are listed only when asked for.
const KINDS: [Option<Kind>; 2] = [None, Some(Kind::Lesson)];

/// The slow way, for a clone that lacks some blob: each file is asked about alone.
fn matches_in_readable_files(
    recall: &Recall<'_>,
    revision: Oid,
    files: &mut BTreeMap<String, AnnotatedFile>,
) -> Result<IndexMap<Id, Vec<Match>>> {
    let objects = recall.store.git.objects();
    let mut places = IndexMap::<Id, Vec<Match>>::new();
    for (path, blob) in objects.files(objects.tree_of(revision)?)? {
        if !objects.has(blob) {
            files.entry(path).or_default().form = Form::Unreadable;
            continue;
        }
        for kind in KINDS {
            match recall.places().why(&[Target::whole(&path)], &Filter { all: true, kind }) {
                Ok(found) => {
                    for decision in found {
                        places.entry(decision.id).or_default().extend(decision.matches);
                    }
                }
                Err(_) => files.entry(path.clone()).or_default().form = Form::Unreadable,
            }
        }
    }
    Ok(places)
}

impl AnnotatedFile {
    /// Finds out what the path is, and returns its text, which is empty if it has none.
    pub fn read(&mut self, repo: &Repo, tree: Oid) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        match repo.objects().entry(tree, &self.path)? {
            _ if self.form == Form::Unreadable => {}
            None => self.form = Form::Deleted,
            Some(entry) if entry.is_folder => self.form = Form::Folder,
            Some(entry) => match repo.objects().text(entry.id) {
                Ok(read) => text = read,
                Err(_) => self.form = Form::Unreadable,
            },
        }
        // Any other such note marks a place where code was deleted.
        let length = lines::count(&text);
        for (_, start, end, state) in &mut self.notes {
            if *state == MatchState::File && *start <= 1 && *end as usize >= length {
                *start = 0;
                *end = 0;
            }
        }
        Ok(text)
    }
}

fn earlier_wordings(store: &Store, decision: &Decision) -> Result<Vec<Id>> {
    let mut earlier = Vec::new();
    let mut next = decision.replaces;
    while let Some(id) = next.filter(|id| !earlier.contains(id)) {
        earlier.push(id);
        next = store.record(id)?.and_then(|record| record.replaces);
    }
    Ok(earlier)
}

/// One place for each unbroken run of lines in one state.
fn joined(mut places: Vec<Match>) -> Vec<Match> {
    places.sort_by(|a, b| (&a.path, a.state, a.start).cmp(&(&b.path, b.state, b.start)));
    places.dedup_by(|next, run| {
        let joins = next.path == run.path && next.state == run.state && next.start <= run.end + 1;
        if joins {
            run.end = run.end.max(next.end);
        }
        joins
    });
    places
}

/// The name of the main work tree's folder, or of a bare repository.
fn project_name(repo: &Repo) -> String {
    let names = repo.common_dir().iter().rev().map(|name| name.to_string_lossy());
    let mut names = names.map(|name| name.trim_end_matches(".git").to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}
