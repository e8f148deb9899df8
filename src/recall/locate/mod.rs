//! Finds the anchors that bear on a file, and where they lie in its text.
//!
//! - [`versions`] steps the anchors on the file's own path through the versions that they were made on.
//! - [`arrivals`] finds anchors on other paths whose code, or whole file, has come here.
//! - [`names`] follows folders and whole files through history.
//!
//! Each is a function of the ledger and the history. Their memos only spare work.

mod answers;
mod arrivals;
mod focus;
mod key_hits;
mod matches;
mod names;
mod outline;
mod reformats;
mod sources;
mod stops;
mod versions;
mod witness;

use std::cell::{LazyCell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::revision::Revision;
use crate::git::Repo;
use crate::model::lines::{self, LineHash};
use crate::model::target::is_within;
use crate::model::{Anchor, Id, Match};
use crate::store::{AnchorRef, Memos};
use crate::track::find::{Haystack, Trust};
use crate::track::rename::Contents;
use crate::track::similarity::Share;
use crate::track::{Block, Version};
use arrivals::Arrivals;
pub(super) use arrivals::keys_of;
pub(super) use focus::Focus;
use key_hits::KeyIndex;
use matches::{Matches, Owner};
use names::{Names, Renames};
use reformats::Reformats;
use versions::Tracked;
use witness::FirstParents;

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
        let with_gone = self.with_gone;
        let learned = Mutex::new(Memos::default());
        let results = self.revision.repo().on_each_core(items, |repo, share| {
            twin.open(repo, |revision| {
                let keys = all_keys.clone().into();
                let locator =
                    Locator { has_spare_cores: false, keys, ..Locator::new(&revision, with_gone) };
                revision.cache.reading(|| share.drain(|item| work(&locator, item)))?;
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
        let (mut tracked, Arrivals { from_former_names, moved, sources }) =
            self.track(&file, own, || self.arrivals(&file, focus))?;
        if !from_former_names.is_empty() {
            anchors.extend(from_former_names);
            anchors.sort_by_key(AnchorRef::oldest_first);
            (tracked, ()) = self.track(&file, &anchors, || Ok(()))?;
        }
        self.add_anchors(&file, &anchors, &tracked, &mut matches)?;
        for (owner, block, found) in moved {
            matches.add_found(owner, false, &block, &found, file.haystack());
        }
        self.add_folders(path, &mut matches)?;
        let matches = matches.finish(&file.version.hashes);
        if tracked.has_every_version() && focus.is_none() {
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

    /// Adds the anchors, oldest first, that were made on this file under any of its names.
    fn add_anchors(
        &self,
        file: &File<'_>,
        anchors: &[AnchorRef],
        tracked: &Tracked,
        matches: &mut Matches<'_>,
    ) -> Result<()> {
        let owner = |index: u32| Owner {
            record: anchors[index as usize].link.record,
            given: tracked.given[index as usize],
        };
        let ranges = tracked.labels.ranges(&file.version.hashes);
        let exact = ranges.iter().filter(|(.., changed)| !changed);
        let has_exact_lines: HashSet<_> = exact.map(|&(index, ..)| index).collect();
        let mut of_one_record = HashMap::<Id, usize>::default();
        for of in anchors {
            *of_one_record.entry(of.link.record).or_default() += 1;
        }
        let mut is_present = HashSet::default();
        for (index, lines, changed) in ranges.iter().cloned() {
            let of = &anchors[index as usize];
            // One decision may be on two commits that add the same lines, as after a cherry-pick.
            let has_them_exact = |(other, own, changed): &(u32, Range<usize>, bool)| {
                let is_same_record =
                    *other != index && anchors[*other as usize].link.record == of.link.record;
                is_same_record && !changed && own.start <= lines.start && lines.end <= own.end
            };
            if changed && of_one_record[&of.link.record] > 1 && ranges.iter().any(has_them_exact) {
                continue;
            }
            if has_exact_lines.contains(&index)
                || !self.are_restored(of, &file.version.hashes[lines.clone()])?
            {
                is_present.insert(index);
                matches.add_lines(owner(index), changed, lines);
            }
        }
        if self.with_gone {
            for (index, gap) in tracked.labels.lost_places(file.haystack()) {
                if !is_present.contains(&index) {
                    matches.add_gone(owner(index), gap);
                }
            }
        }

        for untracked in &tracked.untracked {
            let of = &anchors[untracked.index as usize];
            let anchor = self.revision.cache.anchor(of.row)?;
            let owner = owner(untracked.index);
            if untracked.lacks_its_version {
                let trust = if anchor.given { Trust::Descendant } else { Trust::Stranger };
                matches.add_by_hashes(owner, &anchor, file.haystack(), trust);
            }
            if anchor.spans.is_empty() && self.is_same_file(of, &anchor, file)? {
                matches.add_whole_file(owner);
            }
            for block in anchor.blocks().iter().filter(|block| block.lines.is_empty()) {
                let between = file.haystack().between_neighbours(block).unwrap_or_default();
                let mut is_undone = false;
                for line in file.version.hashes[between].iter().filter(|line| line.is_telling()) {
                    is_undone = is_undone || self.are_restored(of, &[*line])?;
                }
                if !is_undone {
                    matches.add_deletion(owner, gap_of(block, file));
                }
            }
        }
        Ok(())
    }

    /// Whether these are lines that an anchor's commit removed. Back in its place, they show a revert.
    fn are_restored(&self, of: &AnchorRef, lines: &[LineHash]) -> Result<bool> {
        let removed = self.revision.cache.link_without_anchors(of.link.row)?.change.removed;
        let lines = lines.iter().copied().filter(|line| !line.is_bracket());
        Ok(Share::of(lines, |line| removed.contains(&line)).is_all())
    }

    /// Whether a file is the one that an anchor was about as a whole, and not a later one of its name.
    fn is_same_file(&self, of: &AnchorRef, anchor: &Anchor, file: &File<'_>) -> Result<bool> {
        let Some(then) = anchor.blob else { return Ok(true) };
        let kept = Share::of(anchor.sample.iter().copied(), |line| file.haystack().has(line));
        if kept.is_most() {
            return Ok(true);
        }
        // Much cheaper than asking history, and enough for a file that has only grown old.
        let objects = self.revision.repo().objects();
        let then = Contents::new(Some(then), &objects.local_text(then)?.unwrap_or_default());
        if then
            .likeness(&Contents::new(self.revision.committed_blob(file.path)?, file.text))
            .is_some()
        {
            return Ok(true);
        }
        let name = self.names.now(self.revision, of)?;
        Ok(name.is_some_and(|name| name == file.path || name == of.path))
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

/// The place of a deletion. With its neighbours gone too, the line that it once had is the best there is.
fn gap_of(block: &Block, file: &File<'_>) -> Range<usize> {
    file.haystack().between_neighbours(block).unwrap_or(block.start..block.start)
}
