//! Decisions that people or tools wrote as trailers of commit messages.

use foldhash::HashMap;
use miette::Result;

use super::{Imported, Note, keyed};
use crate::attach::{self, Place};
use crate::git::{Commit, Repo};
use crate::model::{Id, Mechanism, Record, Rejected, Source};
use crate::redact::redact;
use crate::store::Store;
use crate::text::markdown;
use crate::text::shorten;

/// A commit with any of these holds a decision.
const KEYS: [&str; 5] = ["ruled-out", "rejected", "limit", "constraint", "supersedes"];
const LIMIT_KEYS: [&str; 2] = ["limit", "constraint"];
/// The names that other tools give a commit's decision, for `Supersedes:` to use.
const ID_KEYS: [&str; 3] = ["record-id", "lore-id", "decision-id"];

/// One decision for each commit of the range that has such trailers, on the lines that it adds.
pub fn import(store: &Store, range: &str, progress: &(dyn Fn(usize) + Sync)) -> Result<Imported> {
    let (repo, _lock) = (&store.git, store.lock()?);
    let forgotten = store.cache()?.forgotten()?;
    let (mut imported, mut records, mut batch) =
        (Imported::default(), Vec::new(), HashMap::default());
    for commit in repo.graph().commits_with_keys(range, &KEYS)? {
        let commit = repo.objects().commit(commit)?;
        let message = Message::parse(&commit.message);
        let mut record = message.record(&commit);
        for name in message.values(&["supersedes"]).flat_map(|names| names.split(',')) {
            let name = name.split_whitespace().next().unwrap_or_default();
            match superseded(store, &batch, &commit, name)? {
                Some(id) => record.supersedes.push(id),
                None => imported.doubts.push(Note::new(
                    commit.id.short(),
                    format!("supersedes {name:?}, which names no decision"),
                )),
            }
        }
        if message.values(&KEYS[..4]).next().is_none() && record.supersedes.is_empty() {
            continue;
        }
        let key = key(&commit);
        if is_said_by(&imported_on(store, &commit)?, &record) {
            imported.known += 1;
            continue;
        }
        match keyed(record, key) {
            Ok((id, _)) if forgotten.contains(&id) => {
                imported.skipped.push(Note::new(commit.id.short(), "forgotten"))
            }
            Ok((id, record)) => {
                batch.entry(key).or_insert(store.cache()?.by_key(key)?.unwrap_or(id));
                records.push((record, commit.id, Place::Inferred));
            }
            Err(error) => imported.skipped.push(Note::new(commit.id.short(), error)),
        }
    }
    let total = records.len();
    let recorded = attach::record_on(store, records, &|| progress(total))?;
    imported.added = recorded.iter().filter(|recorded| recorded.new).count();
    imported.known += total - imported.added;
    Ok(imported)
}

/// Whether any of the latest commits has such trailers.
pub fn are_in_use(repo: &Repo) -> Result<bool> {
    const LATEST: usize = 200;
    let Some(head) = repo.refs().head()? else { return Ok(false) };
    let mut latest = Vec::new();
    repo.graph().walk_since(&[head], 0, |commit, _| {
        latest.push(commit);
        latest.len() < LATEST
    })?;
    for commit in latest {
        if Message::parse(&repo.objects().commit(commit)?.message).values(&KEYS).next().is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The commit's decisions from trailers, with those from before it was reworded or squashed.
fn imported_on(store: &Store, commit: &Commit) -> Result<HashMap<Id, Record>> {
    let (cache, mut known) = (store.cache()?, HashMap::default());
    for link in cache.links_on(commit.id)? {
        let record = cache.ledger_record(link.record)?;
        let imported = record.filter(|record| record.source.mechanism == Mechanism::Trailer);
        known.extend(imported.map(|record| (link.record, record)));
    }
    Ok(known)
}

/// Whether the known records say all that the new one's trailers do.
fn is_said_by(known: &HashMap<Id, Record>, new: &Record) -> bool {
    let Ok(new) = new.clone().cleaned() else { return false };
    let any = |has: &dyn Fn(&Record) -> bool| known.values().any(has);
    let mut limits = new.why.lines().filter(|line| is_limit(line));
    !known.is_empty()
        && new.rejected.iter().all(|option| any(&|old| old.rejected.contains(option)))
        && new.supersedes.iter().all(|id| any(&|old| old.supersedes.contains(id)))
        && limits.all(|limit| any(&|old| old.why.lines().any(|line| line == limit)))
}

fn is_limit(line: &str) -> bool {
    trailer(line).is_some_and(|(key, _)| LIMIT_KEYS.iter().any(|it| it.eq_ignore_ascii_case(key)))
}

/// Made of what a rebase keeps, so that a rebased commit is not imported twice.
fn key(commit: &Commit) -> Id {
    let message = Message::parse(&commit.message);
    let stated: Vec<_> = [commit.subject()].into_iter().chain(message.values(&KEYS)).collect();
    let stated = stated.join("\n");
    Source::key_of(&["trailer", &commit.authored.to_string(), &redact(&stated)])
}

/// The decision that `name` means: another tool's id, a commit, or an id of ours.
/// `batch` has the ids of this import's records, by key.
fn superseded(
    store: &Store,
    batch: &HashMap<Id, Id>,
    from: &Commit,
    name: &str,
) -> Result<Option<Id>> {
    let repo = &store.git;
    let is_hex = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut candidates = Vec::from_iter(is_hex.then(|| repo.refs().resolve(name).ok()).flatten());
    if candidates.is_empty() && !name.is_empty() {
        candidates =
            repo.graph().commits_saying(from.id, &ID_KEYS.map(|key| format!("{key}: {name}")))?;
    }
    for commit in candidates.into_iter().filter(|&commit| commit != from.id) {
        let commit = repo.objects().commit(commit)?;
        let is_named = commit.id.to_string().starts_with(name)
            || Message::parse(&commit.message).values(&ID_KEYS).any(|id| id == name);
        let key = key(&commit);
        let id = batch.get(&key).map_or_else(|| store.by_key(key), |&id| Ok(Some(id)))?;
        // Of a squash's several decisions, nothing says which is meant.
        let carried = imported_on(store, &commit)?;
        let id = id.or(carried.keys().next().copied().filter(|_| carried.len() == 1));
        if is_named && id.is_some() {
            return Ok(id);
        }
    }
    Ok(is_hex.then(|| store.resolve(name).ok()).flatten())
}

#[derive(Debug, Default)]
struct Message {
    /// The body's paragraphs.
    prose: Vec<String>,
    trailers: Vec<(String, String)>,
}

impl Message {
    /// Git reads trailers only in the last paragraph, but a squash leaves them in the middle.
    fn parse(text: &str) -> Self {
        let text = markdown::normalized(text);
        let lines: Vec<_> = text.lines().map(str::trim_end).skip(1).collect();
        let paragraphs: Vec<_> =
            lines.split(|line| line.is_empty()).filter(|p| !p.is_empty()).collect();
        let mut message = Self::default();
        for (number, paragraph) in (1..).zip(&paragraphs) {
            let is_trailing =
                |line: &&str| trailer(line).is_some() || line.starts_with([' ', '\t']);
            let opening = trailer(paragraph[0]);
            let is_block = number == paragraphs.len() || paragraph.iter().all(is_trailing);
            if opening.is_none() || !is_block {
                message.prose.push(paragraph.join("\n"));
                continue;
            }
            for line in *paragraph {
                match (trailer(line), message.trailers.last_mut()) {
                    (Some((key, value)), _) => {
                        message.trailers.push((key.to_owned(), value.to_owned()))
                    }
                    (None, Some((_, value))) => value.extend([" ", line.trim()]),
                    (None, None) => {}
                }
            }
        }
        message
    }

    fn having<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a (String, String)> {
        self.trailers
            .iter()
            .filter(|(key, _)| keys.iter().any(|known| known.eq_ignore_ascii_case(key)))
    }

    fn values<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a str> {
        self.having(keys).map(|(_, value)| value.as_str())
    }

    fn record(&self, commit: &Commit) -> Record {
        const PROSE_BYTES: usize = 4000;
        let prose = markdown::unwrapped(&self.prose.join("\n\n"));
        let prose = shorten(&prose, PROSE_BYTES).into_owned();
        let limits = self.having(&LIMIT_KEYS).map(|(key, value)| format!("{key}: {value}"));
        let rejected = self.values(&["ruled-out", "rejected"]).map(|value| {
            match value.split_once(" | ").or_else(|| value.split_once('|')) {
                Some((option, reason)) => Rejected { option: option.into(), reason: reason.into() },
                None => Rejected::parse(value),
            }
        });
        Record {
            why: limits.chain([prose]).collect::<Vec<_>>().join("\n\n"),
            rejected: rejected.collect(),
            author: Some(commit.author.clone()),
            date: chrono::DateTime::from_timestamp(commit.authored, 0),
            ..Record::new(commit.subject(), Mechanism::Trailer)
        }
    }
}

fn trailer(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_key && !value.is_empty() && !value.starts_with("//")).then(|| (key, value.trim()))
}
