//! Picks out of a ledger the entries that can bear on a few files.
//!
//! It keeps or skips all of a record's entries together. Whatever it skips cannot change an answer
//! about those files, so the answer is the one that the whole index gives.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::KeyHit;
use super::ledger::read_entry;
use crate::git::{Repo, TreeChange};
use crate::model::entry::owner_of;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Entry, Id, Link, Oid};
use crate::track::keys;

/// What is remembered of an entry.
enum Sighting {
    Link(LinkSighting),
    /// A record's source key, and the others that it ends or rewords.
    Record(Option<Id>, Vec<Id>),
    /// A branch sketch, by its commits.
    Branch(Vec<Oid>),
    Tombstone,
    Unreadable,
}

struct LinkSighting {
    id: Id,
    record: Id,
    commit: Oid,
    from: Option<Id>,
    /// Hashes of its anchors' paths.
    paths: Vec<u32>,
    /// It is on a folder, or on code that one of the files has too.
    is_suggested: bool,
}

pub(super) struct Sieve {
    /// The entries that have not been given out.
    entries: Vec<(TreeChange, Sighting)>,
    /// Each record's id and source key lead to those that its status depends on, or the reverse.
    related: HashMap<Id, Vec<Id>>,
    /// The ids and source keys of the records that have not been given out.
    skipped: HashSet<Id>,
    /// Records that go with the first entries given out, whatever the paths are.
    needed: Vec<Id>,
}

impl Sieve {
    /// Reads a ledger's entries. `file_keys` are those of the files' texts.
    pub fn new(repo: &Repo, files: Vec<TreeChange>, file_keys: &HashSet<LineHash>) -> Result<Self> {
        let sightings = repo.in_parallel(&files, |repo, file| sight(repo, file, file_keys))?;
        let mut sieve = Self {
            entries: files.into_iter().zip(sightings).collect(),
            related: HashMap::default(),
            skipped: HashSet::default(),
            needed: Vec::new(),
        };
        sieve.relate_records();
        sieve.needed.extend(sieve.with_orphans(repo)?);
        Ok(sieve)
    }

    fn links(&self) -> impl Iterator<Item = &LinkSighting> {
        self.entries.iter().filter_map(|(_, sighting)| match sighting {
            Sighting::Link(link) => Some(link),
            _ => None,
        })
    }

    fn relate_records(&mut self) {
        for (file, sighting) in &self.entries {
            if let Sighting::Record(key, others) = sighting
                && let Some(id) = owner_of(&file.path)
            {
                self.skipped.insert(id);
                self.skipped.extend(key);
                for &other in others.iter().chain(key) {
                    self.related.entry(id).or_default().push(other);
                    self.related.entry(other).or_default().push(id);
                }
            }
        }
        // A record that only a decision file has may be on any file.
        self.needed.extend(self.related.keys().filter(|id| !self.skipped.contains(id)));
    }

    /// The records with a link that may yet be carried, which could put it on any file.
    fn with_orphans(&self, repo: &Repo) -> Result<Vec<Id>> {
        let carried_on: HashSet<_> = self.links().filter_map(|link| link.from).collect();
        let latest: Vec<_> = self.links().filter(|link| !carried_on.contains(&link.id)).collect();
        let commits: Vec<_> = latest.iter().map(|link| link.commit).collect();
        let here = repo.graph().reachable(repo.refs().head()?.as_slice(), &commits)?;
        let orphans = latest.into_iter().filter(|link| !here.contains(&link.commit));
        Ok(orphans.map(|link| link.record).collect())
    }

    /// Gives out the entries that bear on these paths, but for those given out before.
    pub fn take(&mut self, paths: &[String]) -> Vec<TreeChange> {
        let paths: HashSet<_> = paths.iter().map(|path| KeyHit::hash_of_path(path)).collect();
        let mut waiting = std::mem::take(&mut self.needed);
        for link in self.links() {
            if link.is_suggested || link.paths.iter().any(|path| paths.contains(path)) {
                waiting.push(link.record);
            }
        }
        let mut records = HashSet::default();
        while let Some(record) = waiting.pop() {
            records.insert(record);
            self.skipped.remove(&record);
            waiting.extend(self.related.remove(&record).unwrap_or_default());
        }
        let links = self.links().filter(|link| records.contains(&link.record));
        let commits: HashSet<_> = links.map(|link| link.commit).collect();
        let is_taken = |(file, sighting): &mut (TreeChange, Sighting)| match sighting {
            Sighting::Link(link) => records.contains(&link.record),
            Sighting::Record(..) => owner_of(&file.path).is_some_and(|id| records.contains(&id)),
            Sighting::Branch(own) => own.iter().any(|commit| commits.contains(commit)),
            Sighting::Tombstone | Sighting::Unreadable => true,
        };
        self.entries.extract_if(.., is_taken).map(|(file, _)| file).collect()
    }

    /// Whether a decision file speaks only of records that are skipped. Parsing it would cost more.
    pub fn skips_file(&self, text: &[u8]) -> bool {
        let words = text.split(|byte| !byte.is_ascii_alphanumeric());
        let mut ids =
            words.filter_map(|word| str::from_utf8(word).ok()?.parse::<Id>().ok()).peekable();
        ids.peek().is_some() && ids.all(|id| self.skipped.contains(&id))
    }
}

fn sight(repo: &Repo, file: &TreeChange, file_keys: &HashSet<LineHash>) -> Result<Sighting> {
    let Some(blob) = file.new else { return Ok(Sighting::Unreadable) };
    let Ok(stored) = read_entry(repo, &file.path, blob)? else { return Ok(Sighting::Unreadable) };
    Ok(match stored.entry {
        Entry::Link(link) => Sighting::Link(sight_link(stored.id, &link, file_keys)),
        Entry::Record(record) => {
            let others = record.ended().chain(record.replaces).chain(record.amends);
            Sighting::Record(record.source.key, others.collect())
        }
        Entry::Branch(branch) => Sighting::Branch(branch.commits),
        Entry::Detach(_) | Entry::Forget { .. } => Sighting::Tombstone,
    })
}

fn sight_link(id: Id, link: &Link, file_keys: &HashSet<LineHash>) -> LinkSighting {
    let is_suggested = |anchor: &Anchor| {
        anchor.has_no_file() || keys::of_anchor(anchor).iter().any(|key| file_keys.contains(key))
    };
    LinkSighting {
        id,
        record: link.record,
        commit: link.commit,
        from: link.from,
        paths: link.anchors.iter().map(|anchor| KeyHit::hash_of_path(&anchor.path)).collect(),
        is_suggested: link.anchors.iter().any(is_suggested),
    }
}
