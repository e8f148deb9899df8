//! Which linked commits and decision files a revision has, advanced from a revision seen before.

use foldhash::HashSet;
use miette::Result;

use super::{Cache, LinkRef, Slot, Store};
use crate::git::Lineage;
use crate::model::{Oid, madr};

/// How many revisions are remembered, so that switching among branches costs nothing.
pub(super) const KEPT_TIPS: i64 = 32;

/// One bit for each slot.
#[derive(Clone, Debug, Default)]
pub struct Reachable {
    /// The last slot that has its bit.
    last: Slot,
    /// The revision's folder of decision files.
    files: Option<Oid>,
    bits: Vec<u8>,
}

impl Reachable {
    pub fn has(&self, Slot(slot): Slot) -> bool {
        self.bits.get(slot as usize / 8).is_some_and(|byte| byte >> (slot % 8) & 1 == 1)
    }

    /// Whether the link counts at this revision.
    pub fn counts(&self, link: &LinkRef) -> bool {
        self.has(link.slot)
    }

    /// Whether some commit or file that a link names is not here.
    pub fn lacks_any(&self) -> bool {
        i64::from(self.bits.iter().map(|byte| byte.count_ones()).sum::<u32>()) < self.last.0
    }

    pub(super) fn lacking(&self) -> impl Iterator<Item = Slot> {
        (1..=self.last.0).map(Slot).filter(|&slot| !self.has(slot))
    }

    /// Whether it has a bit for every commit and file that the cache knows.
    pub fn is_current(&self, cache: &Cache) -> Result<bool> {
        Ok(self.last == cache.last_slot()?)
    }

    /// The same history, as if a commit had no links.
    pub fn without(mut self, cache: &Cache, commit: Oid) -> Result<Self> {
        self.set_object(cache, commit, false)?;
        Ok(self)
    }

    fn set(&mut self, Slot(slot): Slot, present: bool) {
        let byte = slot as usize / 8;
        self.bits.resize(self.bits.len().max(byte + 1), 0);
        self.bits[byte] &= !(1 << (slot % 8));
        self.bits[byte] |= u8::from(present) << (slot % 8);
    }

    fn set_object(&mut self, cache: &Cache, object: Oid, present: bool) -> Result<()> {
        if let Some(slot) = cache.slot_of(object)? {
            self.set(slot, present);
        }
        Ok(())
    }
}

impl Cache {
    fn last_slot(&self) -> Result<Slot> {
        Ok(self.value("SELECT max(slot) FROM slots", [])?.unwrap_or_default())
    }

    fn stored_reachable(&self, tip: Oid) -> Result<Option<Reachable>> {
        let read = |row: &rusqlite::Row<'_>| {
            Ok(Reachable { last: row.get(0)?, files: row.get(1)?, bits: row.get(2)? })
        };
        Ok(self.rows("SELECT last, files, bits FROM reachable WHERE tip = ?", [tip], read)?.pop())
    }

    fn save_reachable(&self, tip: Oid, Reachable { last, files, bits }: &Reachable) -> Result<()> {
        self.execute("REPLACE INTO reachable VALUES (?, ?, ?, ?)", (tip, last, files, bits))?;
        let older = "DELETE FROM reachable WHERE rowid NOT IN \
            (SELECT rowid FROM reachable ORDER BY rowid DESC LIMIT ?)";
        self.execute(older, [KEPT_TIPS]).map(drop)
    }
}

impl Store {
    pub fn reachable(&self, tip: Option<Oid>) -> Result<Reachable> {
        let cache = self.cache()?;
        let Some(tip) = tip else { return Ok(Reachable::default()) };
        match cache.stored_reachable(tip)? {
            Some(known) if known.is_current(cache)? => Ok(known),
            _ => self.transaction(|cache| {
                let reachable = self.advance_reachable(cache, tip)?;
                cache.save_reachable(tip, &reachable)?;
                Ok(reachable)
            }),
        }
    }

    fn advance_reachable(&self, cache: &Cache, tip: Oid) -> Result<Reachable> {
        let known = cache.column("SELECT tip FROM reachable ORDER BY rowid DESC", [])?;
        let lineage = &mut self.git.graph().lineage();
        let mut reachable = Reachable::default();
        if let Some(base) = self.nearest(tip, known)? {
            reachable = cache.stored_reachable(base)?.unwrap_or_default();
            if reachable.last != Slot::default() {
                let difference = self.git.graph().difference(&[base], &[tip])?;
                for commit in difference.lost {
                    reachable.set_object(cache, commit, false)?;
                }
                self.index_reverts(cache, lineage, &difference.gained)?;
                for commit in difference.gained {
                    reachable.set_object(cache, commit, true)?;
                }
            }
        }
        self.advance_files(cache, &mut reachable, tip)?;

        let reached = advance_slots(cache, lineage, &mut reachable, tip)?;
        let later = lineage.with_descendants(tip, &reached)?;
        self.index_reverts(cache, lineage, &later)?;
        // Those reverts may have got slots.
        advance_slots(cache, lineage, &mut reachable, tip)?;
        Ok(reachable)
    }

    /// Indexes the tip's decision files, and sets the bits of those that came and went.
    fn advance_files(&self, cache: &Cache, reachable: &mut Reachable, tip: Oid) -> Result<()> {
        let objects = self.git.objects();
        let entry = objects.entry(objects.tree_of(tip)?, madr::FOLDER)?;
        let folder = entry.filter(|entry| entry.is_folder).map(|entry| entry.id);
        let is_decision_file = |path: &str| madr::Format::of(path).is_some();
        let mut changes = self.git.diffs().tree_changes(reachable.files, folder)?;
        changes.retain(|change| is_decision_file(&change.path));
        reachable.files = folder;

        let mut unseen = Vec::new();
        for change in &changes {
            if let Some(blob) = change.new
                && cache.slot_of(blob)?.is_none()
                && self.wants_decision_file(blob)?
            {
                unseen.push((change.path.as_str(), blob));
            }
        }
        self.index_overlay(&unseen)?;

        let mut gone: HashSet<_> = changes.iter().filter_map(|change| change.old).collect();
        if let Some(folder) = folder
            && !gone.is_empty()
        {
            // Another file may have the same contents.
            for (path, blob) in objects.files(folder)? {
                if is_decision_file(&path) {
                    gone.remove(&blob);
                }
            }
        }
        for blob in gone {
            reachable.set_object(cache, blob, false)?;
        }
        for blob in changes.iter().filter_map(|change| change.new) {
            reachable.set_object(cache, blob, true)?;
        }
        Ok(())
    }

    /// Of tips known to the cache, latest first, the cheapest to advance from. Any gives the same result.
    pub(super) fn nearest(&self, tip: Oid, known: Vec<Oid>) -> Result<Option<Oid>> {
        if known.contains(&tip) {
            return Ok(Some(tip));
        }
        let parents = self.git.objects().commit(tip)?.parents;
        let parent = parents.into_iter().find(|parent| known.contains(parent));
        Ok(parent.or_else(|| known.into_iter().find(|&known| self.git.objects().has(known))))
    }
}

/// Sets the bits of the commits that have new slots. Returns those that the tip has.
fn advance_slots(
    cache: &Cache,
    lineage: &mut Lineage<'_>,
    reachable: &mut Reachable,
    tip: Oid,
) -> Result<Vec<Oid>> {
    let query = "SELECT slot, object FROM slots WHERE slot > ? AND is_commit";
    let mut unknown: Vec<(Slot, Oid)> =
        cache.rows(query, [reachable.last], |row| row.try_into())?;
    unknown.retain(|&(slot, _)| !reachable.has(slot));
    let commits: Vec<_> = unknown.iter().map(|&(_, commit)| commit).collect();
    let reached = lineage.reachable(&[tip], &commits)?;
    for (slot, commit) in unknown {
        reachable.set(slot, reached.contains(&commit));
    }
    reachable.last = cache.last_slot()?;
    Ok(commits.into_iter().filter(|commit| reached.contains(commit)).collect())
}
