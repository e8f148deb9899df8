//! Finds the anchors that bear on a file, and where they lie in its text.
//!
//! - [`versions`] steps the anchors on the file's own path through the versions that they were made on.
//! - [`arrivals`] finds anchors on other paths whose code, or whole file, has come here.
//! - [`names`] follows folders and whole files through history.
//!
//! Each is a function of the ledger and the history. Their memos only spare work.

mod answers;
mod arrivals;
mod clues;
mod first_parents;
mod focus;
mod key_hits;
mod matches;
mod names;
mod outline;
mod own;
mod reformats;
mod sources;
mod stops;
mod twins;
mod versions;
mod witness;

use std::cell::{LazyCell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::revision::Revision;
use crate::git::Repo;
use crate::model::lines::{self, LineHash};
use crate::model::target::is_within;
use crate::model::{Id, Match};
use crate::store::{AnchorRef, Memos};
use crate::track::Version;
use crate::track::find::{Haystack, Trust};
use arrivals::Arrivals;
pub(super) use arrivals::keys_of;
use first_parents::FirstParents;
pub(super) use focus::Focus;
use key_hits::KeyIndex;
use matches::{Matches, Owner};
use names::{Names, Renames};
use own::gap_of;
use reformats::Reformats;

/// The matches in one file.
pub(super) type Matched = Vec<(Id, Match)>;

/// A file that is asked about.
struct File<'a> {
    path: &'a str,
    text: &'a [u8],
    version: Version<'a>,
    haystack: OnceCell<Haystack>,
}

impl<'a> File<'a> {
    fn new(path: &'a str, text: &'a [u8]) -> Self {
        Self { path, text, version: Version::new(text), haystack: OnceCell::new() }
    }

    fn haystack(&self) -> &Haystack {
        self.haystack.get_or_init(|| Haystack::new(&self.version.hashes))
    }
}

/// It serves one question, which may be about many files.
pub(super) struct Locator<'a> {
    revision: &'a Revision<'a>,
    /// Also gives the places where decisions' lines were.
    with_gone: bool,
    /// If set, the matches of other records may be left out.
    records: Option<HashSet<Id>>,
    /// False where each core has files of its own to work on.
    has_spare_cores: bool,
    memos: Memos,
    keys: KeyIndex,
    names: Names,
    renames: Renames,
    reformats: Reformats,
    first_parents: FirstParents,
    file_versions: RefCell<HashMap<String, u64>>,
    /// Files that code may have come from; `None` for one that is gone.
    sources: RefCell<HashMap<String, Option<Rc<Haystack>>>>,
}

impl<'a> Locator<'a> {
    pub fn new(revision: &'a Revision<'a>, with_gone: bool) -> Self {
        Self {
            revision,
            with_gone,
            records: None,
            has_spare_cores: true,
            memos: Memos::default(),
            keys: KeyIndex::default(),
            names: Names::default(),
            renames: Renames::default(),
            reformats: Reformats::default(),
            first_parents: FirstParents::default(),
            file_versions: RefCell::default(),
            sources: RefCell::default(),
        }
    }

    /// For a question about some records. Asking history about all the others in their files was
    /// half of git/git's first summary.
    pub fn for_records(self, records: HashSet<Id>) -> Self {
        Self { records: Some(records), ..self }
    }

    fn is_asked_about(&self, of: &AnchorRef) -> bool {
        self.records.as_ref().is_none_or(|records| records.contains(&of.link.record))
    }

    /// Keeps in the cache what has been worked out.
    pub fn save(&self) {
        self.names.add_memo(&self.memos);
        self.revision.store.save_memos(&self.memos);
    }

    /// Runs `work` on each item, on all cores when there are enough items, keeping their order.
    pub fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Locator<'_>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let cache = self.revision.cache;
        // A writer that waits for this connection's lock keeps out the others, and none would end.
        if items.len() < Repo::WORTH_A_THREAD || cache.is_locked() {
            return cache.reading(|| items.iter().map(|item| work(self, item)).collect());
        }
        let twin = self.revision.twin();
        let all_keys = self.keys.shared();
        let (with_gone, records) = (self.with_gone, &self.records);
        let learned = Mutex::new(Memos::default());
        let results = self.revision.repo().on_each_core(items, |repo, queue| {
            twin.open(repo, |revision| {
                let locator = Locator {
                    has_spare_cores: false,
                    keys: all_keys.clone().into(),
                    records: records.clone(),
                    ..Locator::new(&revision, with_gone)
                };
                revision.cache.reading(|| queue.drain(|item| work(&locator, item)))?;
                locator.names.add_memo(&locator.memos);
                learned.lock().expect("adding cannot panic").take_from(&locator.memos);
                Ok(())
            })
        })?;
        self.memos.take_from(&learned.into_inner().expect("adding cannot panic"));
        Ok(results)
    }

    /// The matches at a path, which may be a file, a folder or a file that was deleted.
    pub fn at_path(&self, path: &str) -> Result<Matched> {
        if let Some(text) = self.revision.text(path)? {
            return self.in_file(path, &text);
        }
        let is_folder = self.revision.repo().work_dir().is_ok_and(|top| top.join(path).is_dir());
        let mut matches = Matches::new(path, 0);
        for of in self.revision.anchors_at(path)? {
            let anchor = self.revision.cache.anchor(of.row)?;
            // An anchor on a submodule has its commit as its blob.
            if anchor.blob.is_none() || is_folder {
                matches.add_whole_file(Owner::of(of.link.record, &anchor));
            } else if self.with_gone {
                matches.add_gone(Owner::of(of.link.record, &anchor), 0..0);
            }
        }
        let mut all = self.revision.counted_in(path, matches.finish(&[]));
        all.extend(self.pending(path, &[])?.into_iter().filter(|(_, at)| !at.state.is_on_lines()));
        Ok(all)
    }

    /// Every match in a file that has this text.
    pub fn in_file(&self, path: &str, text: &[u8]) -> Result<Matched> {
        self.in_file_near(path, text, None)
    }

    /// Given a focus, it may leave out matches that lie outside of that.
    pub fn in_file_near(&self, path: &str, text: &[u8], focus: Option<&Focus>) -> Result<Matched> {
        // A bundle is costly to follow, and seldom has a line that counts.
        if self.revision.has_only_inferred_output(path)? {
            let mut matches = Matches::new(path, lines::count(text));
            self.add_folders(path, &mut matches)?;
            let mut all = matches.finish(&[]);
            all.extend(self.pending(path, text)?);
            return Ok(all);
        }
        let mut all = self.revision.counted_in(path, self.attached(path, text, focus)?);
        let mut pending = self.pending(path, text)?;
        pending.retain(|at| !all.contains(at));
        all.extend(pending);
        Ok(all)
    }

    /// The matches of the records that have their commits.
    fn attached(&self, path: &str, text: &[u8], focus: Option<&Focus>) -> Result<Matched> {
        if !self.revision.cache.has_links()? {
            return Ok(Vec::new());
        }
        let inputs = self.inputs(text)?;
        if let Some(matches) = self.kept_matches(path, &inputs)? {
            return Ok(matches);
        }
        let file = File::new(path, text);
        let mut matches = Matches::new(path, file.version.lines.len());
        let mut anchors = self.revision.anchors_at(path)?;
        let is_wanted = focus.is_none() || self.has_narrow_one(path, &anchors)?;
        let own = if is_wanted { &anchors[..] } else { &[] };
        let (mut tracked, Arrivals { from_former_names, moved, sources, is_unsettled }) =
            self.track(&file, own, || self.arrivals(&file, focus))?;
        if !from_former_names.is_empty() {
            anchors.extend(from_former_names);
            anchors.sort_by_key(AnchorRef::oldest_first);
            (tracked, ()) = self.track(&file, &anchors, || Ok(()))?;
        }
        self.add_lines(&file, &anchors, &tracked, &mut matches)?;
        // Asking history about whole files was a twentieth of a first review.
        let wants_wholes = focus.is_none_or(|focus| focus.is_on_the_file);
        self.add_untracked(&file, &anchors, &tracked, wants_wholes, &mut matches)?;
        for (owner, block, found) in moved {
            matches.add_found(owner, false, &block, &found, file.haystack());
        }
        self.add_folders(path, &mut matches)?;
        let matches = matches.finish(&file.version.hashes);
        if tracked.has_every_version() && focus.is_none() && self.records.is_none() && !is_unsettled
        {
            self.keep_matches(path, inputs, sources, &matches)?;
        }
        Ok(matches)
    }

    fn has_narrow_one(&self, path: &str, anchors: &[AnchorRef]) -> Result<bool> {
        for of in anchors {
            if self.revision.has_few_lines(of.link.record)? {
                return Ok(true);
            }
        }
        self.revision.cache.has_given_anchor(path)
    }

    /// The matches that a file has only by lying in a folder.
    pub fn on_folders(&self, path: &str) -> Result<Matched> {
        let mut matches = Matches::new(path, 0);
        self.add_folders(path, &mut matches)?;
        Ok(matches.finish(&[]))
    }

    /// The matches of the records that wait for a commit.
    pub fn pending(&self, path: &str, text: &[u8]) -> Result<Matched> {
        let file = LazyCell::new(|| File::new(path, text));
        let mut matches = Matches::new(path, lines::count(text));
        let mut hashes: &[LineHash] = &[];
        for pending in &self.revision.state.pending {
            for anchor in pending.anchors() {
                let owner = Owner::of(pending.id, anchor);
                if anchor.path == path && !anchor.spans.is_empty() {
                    hashes = &file.version.hashes;
                    matches.add_by_hashes(owner, anchor, file.haystack(), Trust::Descendant);
                    for block in anchor.blocks().iter().filter(|block| block.lines.is_empty()) {
                        matches.add_deletion(owner, gap_of(block, &file));
                    }
                } else if is_within(path, &anchor.path) {
                    matches.add_whole_file(owner);
                }
            }
        }
        Ok(self.revision.counted_in(path, matches.finish(hashes)))
    }

    /// Decisions on a folder bear on each file in it.
    fn add_folders(&self, path: &str, matches: &mut Matches<'_>) -> Result<()> {
        let folders = self.names.folders(self.revision)?;
        let parents = path.match_indices('/').map(|(at, _)| &path[..at]).chain([""]);
        for &record in parents.filter_map(|folder| folders.get(folder)).flatten() {
            matches.add_whole_file(Owner { record, given: true });
        }
        Ok(())
    }

    fn file_version(&self, path: &str) -> Result<u64> {
        if let Some(&known) = self.file_versions.borrow().get(path) {
            return Ok(known);
        }
        let version = self.revision.file_version(path)?;
        self.file_versions.borrow_mut().insert(path.to_owned(), version);
        Ok(version)
    }
}
