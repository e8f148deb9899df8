//! Reads JSON Lines: a dump, plain decisions, or both.

use std::path::Path;

use foldhash::HashMap;
use miette::{Diagnostic, IntoDiagnostic, Result};
use serde::Deserialize;
use thiserror::Error;

use super::{Imported, dump};
use crate::attach::{self, Place};
use crate::model::entry::Stored;
use crate::model::{Confidence, Entry, Id, Kind, Mechanism, Oid, Record, Rejected, Source, Status};
use crate::store::{Store, is_erased};

pub const MAX_IMPORT_BYTES: usize = 1 << 30;

#[derive(Debug, Error, Diagnostic)]
#[error("line {line}: {cause}")]
#[diagnostic(help(
    "nothing was imported; a line is like {{\"title\": \"...\", \"why\": \"...\", \"commit\": \"HEAD\", \"at\": [\"a.py:12\"]}}"
))]
pub struct BadLine {
    line: usize,
    cause: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plain {
    title: String,
    commit: String,
    why: Option<String>,
    context: Option<String>,
    rejected: Option<Many<Loser>>,
    at: Option<Many<String>>,
    tags: Option<Many<String>>,
    supersedes: Option<Many<String>>,
    kind: Option<Kind>,
    status: Option<Status>,
    confidence: Option<Confidence>,
    author: Option<String>,
    date: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list, or one of its items")]
enum Many<T> {
    List(Vec<T>),
    One(T),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Loser {
    Text(String),
    Parts(Rejected),
}

fn list<T>(many: Option<Many<T>>) -> Vec<T> {
    many.map_or_else(Vec::new, |many| match many {
        Many::List(items) => items,
        Many::One(item) => vec![item],
    })
}

/// Imports the text. `cwd` is where its targets start, and `progress` is called for each plain line, with their count.
pub fn import(
    store: &Store,
    cwd: &Path,
    text: &str,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Imported> {
    #[derive(Deserialize)]
    struct Head {
        v: Option<u32>,
        id: Option<Id>,
    }
    let (mut plain, mut dumped, mut commits) = (Vec::new(), Vec::new(), HashMap::default());
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    for (text, line) in lines {
        let mut read = || match serde_json::from_str(text).into_diagnostic()? {
            Head { v: Some(_), id } => {
                let stored = Stored::parse(text.into()).into_diagnostic()?;
                dumped.push((id.unwrap_or(stored.id), stored.entry));
                Ok(())
            }
            _ => {
                read_plain(store, cwd, serde_json::from_str(text).into_diagnostic()?, &mut commits)
                    .map(|record| plain.push(record))
            }
        };
        read().map_err(|error| BadLine {
            line,
            cause: format!("{error:#}").replace(" at line 1 column", " at column"),
        })?;
    }

    let _lock = store.lock()?;
    let total = plain.len();
    let (recorded, mut entries) = attach::entries_on(store, plain, &|| progress(total))?;
    let added = recorded.iter().filter(|recorded| recorded.new).count();
    let mut imported = Imported { added, known: total - added, ..Imported::default() };
    let (cache, dumped) = (store.cache()?, dump::cleaned(dumped)?);
    let tombstone = |stored: &Stored| {
        if let Entry::Forget { record } = stored.entry { Some(record) } else { None }
    };
    let mut forgotten = cache.forgotten()?;
    let erase: Vec<_> =
        dumped.iter().filter_map(tombstone).filter(|&record| forgotten.insert(record)).collect();
    for stored in dumped.into_iter().filter(|stored| !is_erased(&stored.path(), &forgotten)) {
        if matches!(stored.entry, Entry::Record(_)) {
            *(if cache.ledger_record(stored.id)?.is_some() {
                &mut imported.known
            } else {
                &mut imported.added
            }) += 1;
        }
        entries.push(stored);
    }
    store.append(entries)?;
    if !erase.is_empty() {
        store.forget(&erase)?;
    }
    attach::settle(store)?;
    Ok(imported)
}

fn read_plain(
    store: &Store,
    cwd: &Path,
    plain: Plain,
    commits: &mut HashMap<String, Oid>,
) -> Result<(Record, Oid, Place)> {
    let commit = commits
        .get(&plain.commit)
        .map_or_else(|| store.git.resolve(&plain.commit), |&known| Ok(known))?;
    commits.insert(plain.commit, commit);
    let targets = list(plain.at)
        .iter()
        .map(|text| store.git.target(cwd, text))
        .collect::<Result<Vec<_>>>()?;
    let rejected = list(plain.rejected).into_iter().map(|option| match option {
        Loser::Text(text) => Rejected::parse(&text),
        Loser::Parts(rejected) => rejected,
    });
    let date = plain.date.map(|text| store.git.date(&text)).transpose()?;
    let mut record = Record {
        why: plain.why.unwrap_or_default(),
        context: plain.context.unwrap_or_default(),
        rejected: rejected.collect(),
        tags: list(plain.tags),
        supersedes: list(plain.supersedes)
            .iter()
            .map(|prefix| store.resolve(prefix))
            .collect::<Result<_>>()?,
        kind: plain.kind.unwrap_or_default(),
        status: plain.status.unwrap_or_default(),
        confidence: plain.confidence,
        author: plain.author,
        date: date.and_then(|seconds| chrono::DateTime::from_timestamp(seconds, 0)),
        ..Record::new(plain.title, Mechanism::Import)
    }
    .cleaned()?;
    let places: Vec<_> =
        targets.iter().map(ToString::to_string).chain([commit.to_string()]).collect();
    let parts: Vec<_> = record
        .prose()
        .chain([record.title.as_str()])
        .chain(places.iter().map(String::as_str))
        .collect();
    record.source.key = Some(Source::key_of(&parts));
    Ok((record, commit, Place::At(targets)))
}
