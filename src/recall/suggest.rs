//! Asks the index of keys which anchors elsewhere may have moved into a file.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::git::Repo;
use crate::model::Oid;
use crate::model::lines::{LineHash, LineHashes};
use crate::store::Cache;
use crate::track::keys;

/// Fewer lookups than this are cheaper to repeat than to save.
const WORTH_SAVING: usize = 64;
/// With more new anchors than this, the file's keys are looked up afresh.
const MANY_ANCHORS: i64 = 1024;

/// The anchors elsewhere that a file's lines suggested.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Suggested {
    last_anchor: i64,
    /// The keys that have been looked up, sorted.
    looked_up: Vec<u32>,
    pub anchors: BTreeMap<i64, Known>,
    /// The commit whose history was asked about them.
    pub asked_at: Option<Oid>,
}

impl Suggested {
    /// Drops what another branch's history showed. Returns whether there is news to save.
    pub fn move_to(&mut self, repo: &Repo, tip: Option<Oid>) -> bool {
        const FURTHEST: usize = 64;
        let is_history = |known: &Known| matches!(known, Known::Witnessed | Known::Unwitnessed);
        let then = std::mem::replace(&mut self.asked_at, tip);
        if then == tip || !self.anchors.values().any(is_history) {
            return false;
        }
        let parent = |&commit: &Oid| repo.objects().commit(commit).ok()?.parents.first().copied();
        if !std::iter::successors(tip, parent).take(FURTHEST).any(|commit| Some(commit) == then) {
            let asked = self.anchors.values_mut().filter(|known| is_history(known));
            asked.for_each(|known| *known = Known::Nothing);
        }
        true
    }
}

/// What an earlier look at an anchor showed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Known {
    Nothing,
    /// Its code is in its own file too: the path, and its version then.
    Copied(String, Option<u128>),
    /// History shows its code coming over.
    Witnessed,
    /// History shows that the code here is not its code.
    Unwitnessed,
}

/// What has been read of the index, for a question about many files.
#[derive(Default)]
pub(super) struct Keys {
    of_anchors: HashMap<i64, LineHashes>,
    lookups: i64,
    all: AllKeys,
}

/// Every key that some anchor has, with the hash of their path if they all have the same.
/// Most lookups find nothing in another file, and this says so sooner.
pub(super) type AllKeys = Arc<OnceLock<Option<HashMap<u32, Option<u32>>>>>;

impl From<AllKeys> for Keys {
    fn from(all: AllKeys) -> Self {
        Self { all, ..Self::default() }
    }
}

impl Keys {
    pub fn shared(&self) -> AllKeys {
        Arc::clone(&self.all)
    }

    fn anchors_elsewhere(
        &mut self,
        cache: &Cache,
        key: u32,
        home: u32,
        last_anchor: i64,
    ) -> Result<Vec<(i64, u32)>> {
        self.lookups += 1;
        // By now, the lookups have cost about as much as reading them all does.
        if self.lookups > last_anchor {
            self.all.get_or_init(|| cache.all_keys().ok());
        }
        if let Some(Some(all)) = self.all.get()
            && all.get(&key).is_none_or(|&only| only == Some(home))
        {
            return Ok(Vec::new());
        }
        let mut found = cache.anchors_with(LineHash(key))?;
        found.retain(|&(_, path)| path != home);
        Ok(found)
    }

    fn of_anchor(&mut self, cache: &Cache, number: i64) -> Result<&LineHashes> {
        Ok(match self.of_anchors.entry(number) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(cache.anchor_keys(number)?),
        })
    }
}

impl Recall<'_> {
    /// Looks up a file's `own` keys, less what was done the last time.
    /// Also returns whether that was work worth saving.
    pub(super) fn suggest(
        &self,
        path: &str,
        own: &[LineHash],
        known: &Suggested,
    ) -> Result<(Suggested, bool)> {
        let mut index = self.keys.borrow_mut();
        let last_anchor = self.cache.last_anchor()?;
        let afresh = known.looked_up.is_empty() || last_anchor - known.last_anchor > MANY_ANCHORS;
        let mut numbers: Vec<_> =
            if afresh { Vec::new() } else { (known.last_anchor + 1..=last_anchor).collect() };
        let mut lookups = numbers.len();
        let looked_up: Vec<_> = own.iter().map(|key| key.0).collect();
        let (home, mut singled_out) = (keys::of_path(path), HashSet::default());
        let mut earlier = known.looked_up.iter().filter(|_| !afresh).peekable();
        for &key in &looked_up {
            while earlier.next_if(|&&earlier| earlier < key).is_some() {}
            if earlier.peek() != Some(&&key) {
                let found = index.anchors_elsewhere(self.cache, key, home, last_anchor)?;
                // A key that only one other file has is enough alone.
                if found.iter().all(|&(_, path)| path == found[0].1) {
                    singled_out.extend(found.iter().map(|&(number, _)| number));
                }
                numbers.extend(found.iter().map(|&(number, _)| number));
                lookups += 1;
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        let mut anchors = known.anchors.clone();
        for number in numbers {
            if singled_out.contains(&number)
                || keys::suggest(index.of_anchor(self.cache, number)?, own)
            {
                if anchors.get(&number).is_none_or(|known| *known == Known::Unwitnessed) {
                    anchors.insert(number, Known::Nothing);
                }
                lookups += WORTH_SAVING;
            }
        }
        Ok((
            Suggested { last_anchor, looked_up, anchors, asked_at: known.asked_at },
            lookups > WORTH_SAVING,
        ))
    }
}
