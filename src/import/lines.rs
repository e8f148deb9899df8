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
use crate::store::Store;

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
    forbid: Option<Many<String>>,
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
    // The lines are read again one by one, so that their entries are never all in memory.
    let (mut plain, mut dumped, mut tombstones) = (Vec::new(), Vec::new(), Vec::new());
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    for (text, line) in lines {
        let mut sort = || {
            if let Head { v: Some(_), id } = serde_json::from_str(text).into_diagnostic()? {
                let stored = Stored::parse(text.into()).into_diagnostic()?;
                if let Entry::Forget { record, .. } = stored.entry {
                    tombstones.push(record);
                }
                dumped.push((id.unwrap_or(stored.id), text));
            } else {
                serde_json::from_str::<Plain>(text).into_diagnostic()?;
                plain.push((text, line));
            }
            Ok(())
        };
        on_line(line, sort())?;
    }

    let _lock = store.lock()?;
    let (cache, total, mut commits) = (store.cache()?, plain.len(), HashMap::default());
    let mut forgotten = cache.forgotten()?;
    tombstones.retain(|&record| forgotten.insert(record));
    let plain = plain.into_iter().map(|(text, line)| {
        let plain = serde_json::from_str(text).into_diagnostic()?;
        on_line(line, read_plain(store, cwd, plain, &mut commits))
    });
    let imported = store.append_each(|add| {
        let recorded = attach::entries_on(store, plain, &|| progress(total), add)?;
        let added = recorded.iter().filter(|recorded| recorded.new).count();
        let mut imported = Imported { added, known: total - added, ..Imported::default() };
        dump::each_cleaned(dumped, &forgotten, |stored| {
            if matches!(stored.entry, Entry::Record(_)) {
                let is_known = cache.ledger_record(stored.id)?.is_some();
                *(if is_known { &mut imported.known } else { &mut imported.added }) += 1;
            }
            add(stored)
        })?;
        Ok(imported)
    })?;
    if !tombstones.is_empty() {
        store.forget(&tombstones)?;
    }
    attach::refresh(store)?;
    Ok(imported)
}

fn on_line<T>(line: usize, result: Result<T>) -> Result<T> {
    let cause =
        |error: miette::Report| format!("{error:#}").replace(" at line 1 column", " at column");
    result.map_err(|error| BadLine { line, cause: cause(error) }.into())
}

fn read_plain(
    store: &Store,
    cwd: &Path,
    plain: Plain,
    commits: &mut HashMap<String, Oid>,
) -> Result<(Record, Oid, Place)> {
    let commit = commits
        .get(&plain.commit)
        .map_or_else(|| store.git.refs().resolve(&plain.commit), |&known| Ok(known))?;
    commits.insert(plain.commit, commit);
    let targets = list(plain.at)
        .iter()
        .map(|text| store.git.work_tree().target(cwd, text))
        .collect::<Result<Vec<_>>>()?;
    let rejected = list(plain.rejected).into_iter().map(|option| match option {
        Loser::Text(text) => Rejected::parse(&text),
        Loser::Parts(rejected) => rejected,
    });
    let date = plain.date.map(|text| store.git.graph().date(&text)).transpose()?;
    let mut record = Record {
        why: plain.why.unwrap_or_default(),
        context: plain.context.unwrap_or_default(),
        rejected: rejected.collect(),
        forbid: list(plain.forbid),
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
