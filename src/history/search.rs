//! Ranked search of commit messages.
//!
//! The index is a SQLite file of its own, so that building it holds up nothing else. It has the
//! history of exactly one tip, and moves to another by their difference.

use std::path::Path;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::{IntoDiagnostic, Result};
use rusqlite::{Connection, OptionalExtension};

use super::{Cut, Entry, History, message};
use crate::git::{Commit, Repo};
use crate::model::Oid;
use crate::os::files::{self, Lock};
use crate::store::Store;
use crate::text::terms::terms;

const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS state (tip, boundary);
    CREATE TABLE IF NOT EXISTS commits (row INTEGER PRIMARY KEY, id UNIQUE);
    CREATE VIRTUAL TABLE IF NOT EXISTS words
        USING fts5 (subject, body, content = '', tokenize = 'ascii');";
const MOST_TERMS: usize = 64;
/// How many of the best matches are read for each that is wanted.
const READ_PER_RESULT: usize = 10;
/// How many commits go from the thread that reads them to the one that writes, at a time.
const BATCH: usize = 512;

/// The commits in HEAD's history whose messages best match some words.
pub fn search(store: &Store, words: &str, limit: usize) -> Result<History> {
    let wanted: IndexSet<_> = terms(words).into_iter().take(MOST_TERMS).collect();
    let mut history = History::default();
    let Some(tip) = store.git.refs().head()? else { return Ok(history) };
    if wanted.is_empty() || limit == 0 {
        return Ok(history);
    }
    let repo = &store.git;
    let most = limit.saturating_mul(READ_PER_RESULT);
    for id in with_index(store, tip, |index| index.best(&wanted, most))? {
        let entry = Entry::of(&repo.shown_commit(id)?, None);
        let own: HashSet<_> =
            terms(&entry.told.subject).into_iter().chain(terms(&entry.told.body)).collect();
        // Among so many messages, some have any one word.
        let shared = wanted.iter().filter(|&term| own.contains(term)).count();
        if shared > wanted.len() / 2 || shared >= 3 {
            history.entries.push(entry);
        }
        if history.entries.len() == limit {
            break;
        }
    }
    if !repo.objects().shallow_boundary()?.is_empty() {
        history.cut = Some(Cut::Shallow);
    }
    Ok(history)
}

/// The few commits that bear most on a task, if one is given.
pub fn for_task(store: &Store, task: Option<&str>) -> Result<History> {
    search(store, task.unwrap_or_default(), super::MOST_ENTRIES)
}

pub(super) fn index(store: &Store, tip: Oid) -> Result<()> {
    with_index(store, tip, |_| Ok(()))
}

/// A damaged index is made again, and where none can be written, one in memory serves.
fn with_index<T>(store: &Store, tip: Oid, ask: impl Fn(&Index) -> Result<T>) -> Result<T> {
    let path = store.folder().join("cache/messages-1.sqlite");
    let attempt = |path: &Path| {
        let index = Index(Connection::open(path).into_diagnostic()?);
        index.0.execute_batch(SCHEMA).into_diagnostic()?;
        index.advance(&store.git, tip)?;
        ask(&index)
    };
    let lock = Lock::acquire(&path.with_extension("lock"), Duration::from_secs(120));
    if let Ok(answer) = attempt(&path) {
        return Ok(answer);
    }
    if lock.is_ok()
        && files::remove(&path).is_ok()
        && let Ok(answer) = attempt(&path)
    {
        return Ok(answer);
    }
    attempt(Path::new(":memory:"))
}

/// A commit's terms, with spaces between them.
struct Document {
    commit: Oid,
    subject: String,
    body: String,
}

/// Stemming is most of the cost of reading a message, and most words recur.
#[derive(Default)]
struct Stems(HashMap<String, String>);

impl Stems {
    /// None for a merge that says no more than what it merged.
    fn document(&mut self, commit: &Commit) -> Option<Document> {
        let body = message::body(&commit.message);
        if commit.parents.len() > 1 && body.is_empty() {
            return None;
        }
        Some(Document {
            commit: commit.id,
            subject: self.of(commit.subject()),
            body: self.of(&body),
        })
    }

    fn of(&mut self, text: &str) -> String {
        const MOST_KEPT: usize = 200_000;
        if self.0.len() > MOST_KEPT {
            self.0.clear();
        }
        let mut all = String::with_capacity(text.len());
        let is_break = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '\'';
        for word in text.split(is_break).filter(|word| !word.is_empty()) {
            if let Some(stems) = self.0.get(word) {
                all.push_str(stems);
            } else {
                let stems: String = terms(word).into_iter().map(|term| term + " ").collect();
                all.push_str(&stems);
                self.0.insert(word.to_owned(), stems);
            }
        }
        all
    }
}

struct Index(Connection);

impl Index {
    fn advance(&self, repo: &Repo, tip: Oid) -> Result<()> {
        let boundary: String =
            repo.objects().shallow_boundary()?.iter().map(Oid::to_string).collect();
        let query = "SELECT tip FROM state WHERE boundary = ?";
        let known = self.0.query_row(query, [&boundary], |row| row.get::<_, Oid>(0));
        let known = known.optional().into_diagnostic()?;
        if known == Some(tip) {
            return Ok(());
        }
        let transaction = self.0.unchecked_transaction().into_diagnostic()?;
        match known {
            Some(known) if repo.objects().has(known) => self.move_between(repo, known, tip)?,
            _ => self.fill(repo, tip)?,
        }
        self.0.execute("DELETE FROM state", []).into_diagnostic()?;
        self.0.execute("INSERT INTO state VALUES (?, ?)", (tip, boundary)).into_diagnostic()?;
        transaction.commit().into_diagnostic()
    }

    fn move_between(&self, repo: &Repo, known: Oid, tip: Oid) -> Result<()> {
        let difference = repo.graph().difference(&[known], &[tip])?;
        let mut stems = Stems::default();
        for commit in difference.lost {
            if let Some(document) = stems.document(&repo.objects().commit(commit)?) {
                self.remove(&document).into_diagnostic()?;
            }
        }
        for commit in difference.gained {
            if let Some(document) = stems.document(&repo.objects().commit(commit)?) {
                self.add(&document).into_diagnostic()?;
            }
        }
        Ok(())
    }

    fn fill(&self, repo: &Repo, tip: Oid) -> Result<()> {
        // More room for words that wait to be written means fewer merges of them.
        let start = "PRAGMA cache_size = -16000; DELETE FROM commits;
            INSERT INTO words (words) VALUES ('delete-all');
            INSERT INTO words (words, rank) VALUES ('hashsize', 32000000);";
        self.0.execute_batch(start).into_diagnostic()?;
        let repo = super::for_many_reads(repo);
        let (sender, receiver) = std::sync::mpsc::sync_channel(8);
        std::thread::scope(|scope| {
            let reader = scope.spawn(move || {
                let mut stems = Stems::default();
                let mut batch = Vec::new();
                repo.graph().each_ancestor(tip, |commit| {
                    batch.extend(stems.document(&commit));
                    Ok(batch.len() < BATCH || sender.send(std::mem::take(&mut batch)).is_ok())
                })?;
                let _ = sender.send(batch);
                Ok(())
            });
            for document in receiver.into_iter().flatten() {
                self.add(&document).into_diagnostic()?;
            }
            crate::os::joined(reader)
        })
    }

    fn add(&self, document: &Document) -> rusqlite::Result<()> {
        let mut commits = self.0.prepare_cached("INSERT INTO commits (id) VALUES (?)")?;
        let row = commits.insert([document.commit])?;
        let insert = "INSERT INTO words (rowid, subject, body) VALUES (?, ?, ?)";
        self.0.prepare_cached(insert)?.execute((row, &document.subject, &document.body)).map(drop)
    }

    fn remove(&self, document: &Document) -> rusqlite::Result<()> {
        let delete = "DELETE FROM commits WHERE id = ? RETURNING row";
        let row: i64 = self.0.query_row(delete, [document.commit], |row| row.get(0))?;
        let delete = "INSERT INTO words (words, rowid, subject, body) VALUES ('delete', ?, ?, ?)";
        self.0.execute(delete, (row, &document.subject, &document.body)).map(drop)
    }

    fn best(&self, wanted: &IndexSet<String>, most: usize) -> Result<Vec<Oid>> {
        let quoted: Vec<_> = wanted.iter().map(|term| format!("\"{term}\"")).collect();
        let query = "SELECT id FROM words JOIN commits ON commits.row = words.rowid
            WHERE words MATCH ? ORDER BY bm25(words, 3.0, 1.0), id LIMIT ?";
        let most = i64::try_from(most).unwrap_or(i64::MAX);
        let mut statement = self.0.prepare(query).into_diagnostic()?;
        let rows = statement.query_map((quoted.join(" OR "), most), |row| row.get(0));
        rows.and_then(Iterator::collect).into_diagnostic()
    }
}
