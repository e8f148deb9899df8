//! Answers for a few files while a large ledger has yet to be indexed.
//!
//! It looks through the entries' bytes, which is several times quicker than indexing them, and puts
//! those that bear on the files in a cache of its own. Each decision found has its true status.
//! Decisions whose code came from other files are not found.

use std::time::Duration;

use foldhash::HashSet;
use memchr::memmem::Finder;
use miette::Result;

use super::cache::{self, Cache};
use super::{LEDGER_REF, Store, tracking_ref};
use crate::git::{Repo, TreeChange};
use crate::model::entry::{Stored, owner_of, size_limit};
use crate::model::{Entry, Id, Oid};

/// Fewer entries than about this many are indexed within a hook's usual time.
const MANY_ENTRIES: usize = 4096;
/// The fields by which one record bears on another.
const RELATIONS: [&str; 4] = ["\"supersedes\":", "\"retires\":", "\"replaces\":", "\"amends\":"];

/// What a look at one entry's bytes showed.
enum Sighting {
    Nothing,
    /// A link with an anchor on one of the paths.
    Anchored(Id),
    /// A record, and the others that it ends or rewords.
    Related(Id, Vec<Id>),
    /// A branch sketch, by its commits.
    Branch(Vec<Oid>),
}

impl Store {
    /// Whether the first question would have to wait for a large ledger to be indexed.
    pub fn lacks_a_large_index(&self) -> Result<bool> {
        /// Another process's commit leaves the cache unsound for about so long.
        const A_COMMIT: Duration = Duration::from_millis(20);
        let path = self.cache_path();
        let mut is_sound = cache::is_sound(&path);
        if !is_sound && path.exists() {
            is_sound = self.lock_within(A_COMMIT).is_ok() && cache::is_sound(&path);
        }
        if is_sound && self.unindexed_cache()?.indexed_ledger()?.is_some() {
            return Ok(false);
        }
        for ledger in self.all_ledgers()? {
            // Entries are spread evenly over 256 folders.
            let objects = self.git.objects();
            if let Some(folder) = objects.entry(objects.tree_of(ledger)?, "00")?
                && folder.is_folder
                && objects.files(folder.id)?.len() * 256 >= MANY_ENTRIES
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A store that writes nothing, and knows only the decisions made on these files or their folders.
    pub fn sifted(mut git: Repo, paths: &[String]) -> Result<Self> {
        git.expect_many_reads();
        let store = Self {
            cache: Cache::in_memory()?.into(),
            indexed: true.into(),
            is_refreshed: true.into(),
            sifted_for: Some(paths.to_vec()),
            ..git.into()
        };
        let mut files = Vec::new();
        let mut earlier = None;
        for ledger in store.all_ledgers()? {
            files.extend(store.ledger_changes(earlier, Some(ledger))?);
            earlier = Some(ledger);
        }
        files.retain(|file| file.new.is_some());
        let files = store.bearing_on(paths, files)?;
        store.transaction(|cache| {
            store.index_local_branches(cache)?;
            store.index_files(&files)
        })?;
        Ok(store)
    }

    /// Ours, and those that were fetched and may not have been taken in yet.
    fn all_ledgers(&self) -> Result<Vec<Oid>> {
        let mut ledgers = Vec::from_iter(self.ledger_tip()?);
        let remotes = self.git.remotes();
        for name in remotes.names() {
            let name = tracking_ref(&remotes.fetch_peer(&name), LEDGER_REF);
            if let Some(theirs) = self.git.refs().read_ref(&name)?
                && self.git.objects().try_commit(theirs)?.is_some()
            {
                ledgers.push(theirs);
            }
        }
        Ok(ledgers)
    }

    fn bearing_on(&self, paths: &[String], files: Vec<TreeChange>) -> Result<Vec<TreeChange>> {
        let anchors = anchor_fields(paths);
        let anchors: Vec<_> = anchors.iter().map(Finder::new).collect();
        let relations = RELATIONS.map(Finder::new);
        let sightings =
            self.git.in_parallel(&files, |repo, file| sight(repo, file, &anchors, &relations))?;
        let records = with_related(&sightings);

        let mut kept = Vec::new();
        let mut branches = Vec::new();
        for (file, sighting) in files.into_iter().zip(sightings) {
            if let Sighting::Branch(commits) = sighting {
                branches.push((file, commits));
            } else if owner_of(&file.path).is_some_and(|owner| records.contains(&owner)) {
                kept.push(file);
            }
        }
        let mut linked = HashSet::default();
        for (stored, _) in self.entries(&kept)? {
            if let Entry::Link(link) = stored.entry {
                linked.insert(link.commit);
            }
        }
        for (file, commits) in branches {
            if commits.iter().any(|commit| linked.contains(commit)) {
                kept.push(file);
            }
        }
        Ok(kept)
    }

    /// Whether this store has a use for a decision file.
    pub(super) fn wants_decision_file(&self, blob: Oid) -> Result<bool> {
        let Some(paths) = &self.sifted_for else { return Ok(true) };
        let text = self.git.objects().text(blob)?;
        Ok(paths.iter().any(|path| memchr::memmem::find(&text, path.as_bytes()).is_some()))
    }
}

/// The text by which a stored link names each of the paths, or a folder above it.
fn anchor_fields(paths: &[String]) -> HashSet<String> {
    let mut fields = HashSet::default();
    for path in paths {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        for name in folders.chain(["", path]) {
            fields.insert(format!("\"path\":{}", serde_json::Value::from(name)));
        }
    }
    fields
}

fn sight(
    repo: &Repo,
    file: &TreeChange,
    anchors: &[Finder<'_>],
    relations: &[Finder<'_>],
) -> Result<Sighting> {
    let Some(blob) = file.new else { return Ok(Sighting::Nothing) };
    let Some(bytes) = repo.objects().blob_within(blob, size_limit(&file.path))? else {
        return Ok(Sighting::Nothing);
    };
    let has_any = |texts: &[Finder<'_>]| texts.iter().any(|text| text.find(&bytes).is_some());
    let is_wanted = match file.path.rsplit('.').next() {
        Some("link") => has_any(anchors),
        Some("record") => has_any(relations),
        kind => kind == Some("branch"),
    };
    if !is_wanted {
        return Ok(Sighting::Nothing);
    }
    Ok(match Stored::parse(bytes) {
        Ok(Stored { entry: Entry::Link(link), .. }) => Sighting::Anchored(link.record),
        Ok(Stored { entry: Entry::Branch(branch), .. }) => Sighting::Branch(branch.commits),
        Ok(Stored { entry: Entry::Record(record), id, .. }) => {
            let others = record.ended().chain(record.replaces).chain(record.amends);
            Sighting::Related(id, others.collect())
        }
        _ => Sighting::Nothing,
    })
}

/// The anchored records, and all that are related to them, however distantly.
fn with_related(sightings: &[Sighting]) -> HashSet<Id> {
    let mut related = foldhash::HashMap::<Id, Vec<Id>>::default();
    let mut waiting = Vec::new();
    for sighting in sightings {
        match sighting {
            Sighting::Anchored(record) => waiting.push(*record),
            Sighting::Related(record, others) => {
                for other in others {
                    related.entry(*record).or_default().push(*other);
                    related.entry(*other).or_default().push(*record);
                }
            }
            Sighting::Nothing | Sighting::Branch(_) => {}
        }
    }
    let mut records = HashSet::default();
    while let Some(record) = waiting.pop() {
        records.insert(record);
        waiting.extend(related.remove(&record).unwrap_or_default());
    }
    records
}
