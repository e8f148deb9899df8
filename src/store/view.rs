//! Which commits and decision files a revision has, advanced from the nearest revision seen.

use miette::Result;

use super::{Cache, LinkRef, Store};
use crate::model::{Oid, madr};

/// How many revisions are remembered, so that switching among branches costs nothing.
pub(super) const KEPT_TIPS: i64 = 32;

#[derive(Clone, Debug, Default)]
pub struct View {
    upto: i64,
    overlay: Option<Oid>,
    bits: Vec<u8>,
}

impl View {
    pub fn has(&self, place: i64) -> bool {
        self.bits.get(place as usize / 8).is_some_and(|byte| byte >> (place % 8) & 1 == 1)
    }

    /// Whether the link counts at this revision.
    pub fn counts(&self, link: &LinkRef) -> bool {
        self.has(link.place)
    }

    /// Whether some commit or file that a link names is not here.
    pub fn lacks_any(&self) -> bool {
        i64::from(self.bits.iter().map(|byte| byte.count_ones()).sum::<u32>()) < self.upto
    }

    /// Whether it has a bit for every commit and file that the cache knows.
    pub fn is_current(&self, cache: &Cache) -> Result<bool> {
        Ok(self.upto == cache.last_place()?)
    }

    fn set(&mut self, place: i64, present: bool) {
        let (byte, bit) = (place as usize / 8, 1 << (place % 8));
        self.bits.resize(self.bits.len().max(byte + 1), 0);
        self.bits[byte] = if present { self.bits[byte] | bit } else { self.bits[byte] & !bit };
    }
}

impl Cache {
    fn last_place(&self) -> Result<i64> {
        Ok(self.value("SELECT max(place) FROM places", [])?.unwrap_or(0))
    }

    fn stored_view(&self, tip: Oid) -> Result<Option<View>> {
        let read = |row: &rusqlite::Row<'_>| {
            Ok(View { upto: row.get(0)?, overlay: row.get(1)?, bits: row.get(2)? })
        };
        Ok(self.rows("SELECT upto, overlay, bits FROM views WHERE tip = ?", [tip], read)?.pop())
    }
}

impl Store {
    pub fn view(&self, tip: Option<Oid>) -> Result<View> {
        let cache = self.cache()?;
        let Some(tip) = tip else { return Ok(View::default()) };
        match cache.stored_view(tip)? {
            Some(view) if view.is_current(cache)? => Ok(view),
            _ => self.transaction(|cache| {
                let view = self.advance_view(cache, tip)?;
                cache.execute("REPLACE INTO views VALUES (?, ?, ?, ?)", (tip, view.upto, view.overlay, &view.bits))?;
                cache.execute("DELETE FROM views WHERE rowid NOT IN (SELECT rowid FROM views ORDER BY rowid DESC LIMIT ?)", [KEPT_TIPS])?;
                Ok(view)
            }),
        }
    }

    fn advance_view(&self, cache: &Cache, tip: Oid) -> Result<View> {
        let base =
            self.nearest(tip, cache.column("SELECT tip FROM views ORDER BY rowid DESC", [])?)?;
        let mut view =
            base.map(|base| cache.stored_view(base)).transpose()?.flatten().unwrap_or_default();
        let mark = |view: &mut View, objects: &[Oid], present| -> Result<()> {
            for &object in objects {
                cache.place_of(object)?.into_iter().for_each(|place| view.set(place, present));
            }
            Ok(())
        };
        if let Some(base) = base.filter(|_| view.upto > 0) {
            let difference = self.git.graph().difference(&[base], &[tip])?;
            mark(&mut view, &difference.lost, false)?;
            mark(&mut view, &difference.gained, true)?;
        }

        let folder = self.git.objects().entry(self.git.objects().tree_of(tip)?, madr::FOLDER)?;
        let overlay = folder.filter(|entry| entry.is_folder).map(|entry| entry.id);
        let changes = self.git.diffs().tree_changes(view.overlay, overlay)?;
        let mut unseen = Vec::new();
        for change in changes
            .iter()
            .filter(|change| change.path.ends_with(".md") || change.path.ends_with(".jsonl"))
        {
            if let Some(blob) = change.new
                && cache.place_of(blob)?.is_none()
            {
                unseen.push((change.path.as_str(), blob));
            }
        }
        self.index_overlay(&unseen)?;
        mark(
            &mut view,
            &changes.iter().filter_map(|change| change.old).collect::<Vec<_>>(),
            false,
        )?;
        mark(&mut view, &changes.iter().filter_map(|change| change.new).collect::<Vec<_>>(), true)?;

        let read = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let mut unknown: Vec<(i64, Oid, i64)> = cache.rows(
            "SELECT place, object, time FROM places WHERE place > ? AND time NOT NULL",
            [view.upto],
            read,
        )?;
        unknown.retain(|&(place, ..)| !view.has(place));
        let reached = self.git.graph().reachable(
            &[tip],
            &unknown.iter().map(|&(_, commit, time)| (commit, time)).collect::<Vec<_>>(),
        )?;
        unknown.iter().for_each(|(place, commit, _)| view.set(*place, reached.contains(commit)));
        Ok(View { upto: cache.last_place()?, overlay, ..view })
    }

    /// Of tips known to the cache, latest first, the one to advance from.
    pub(super) fn nearest(&self, tip: Oid, known: Vec<Oid>) -> Result<Option<Oid>> {
        if known.contains(&tip) {
            return Ok(Some(tip));
        }
        let parent = self
            .git
            .objects()
            .commit(tip)?
            .parents
            .into_iter()
            .find(|parent| known.contains(parent));
        Ok(parent.or_else(|| known.into_iter().find(|&known| self.git.objects().has(known))))
    }
}
