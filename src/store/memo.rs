//! Work that has been done and need not be done again.
//!
//! A memo holds the result of a pure function together with its inputs, or a hash of them. Whoever
//! reads one checks those, so no answer depends on which memos exist. Errors are never kept.

use std::cell::RefCell;

use miette::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::reachable::KEPT_TIPS;
use super::{BranchRow, Cache, LinkRow, Store};
use crate::model::{Id, Oid};

const KEPT_MEMOS: i64 = 8192;
/// How many values one name keeps, for the branches that someone switches among.
const KEPT_PER_NAME: i64 = 3;

/// Every link and branch sketch up to these rows has been held against the tip's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Examined {
    pub tip: Oid,
    pub links: LinkRow,
    pub branches: BranchRow,
}

/// Values to be saved together.
#[derive(Default)]
pub struct Memos(RefCell<Vec<(String, Vec<u8>)>>);

impl Memos {
    pub fn add(&self, name: String, value: &impl Serialize) {
        self.0.borrow_mut().push((name, postcard::to_stdvec(value).expect("a memo is plain data")));
    }

    pub fn take_from(&self, other: &Self) {
        self.0.borrow_mut().extend(other.0.take());
    }
}

impl Cache {
    /// The memo on one record. A listing asks about thousands, which would crowd out the other memos.
    pub fn verdict<T: DeserializeOwned>(&self, record: Id) -> Result<Option<T>> {
        let body = self.value::<Vec<u8>>("SELECT body FROM verdicts WHERE record = ?", [record])?;
        Ok(body.and_then(|body| postcard::from_bytes(&body).ok()))
    }
}

impl Store {
    pub fn save_verdicts(&self, verdicts: &[(Id, impl Serialize)]) {
        if verdicts.is_empty() {
            return;
        }
        self.remember(|cache| {
            for (record, verdict) in verdicts {
                let body = postcard::to_stdvec(verdict).expect("a memo is plain data");
                cache.execute("REPLACE INTO verdicts VALUES (?, ?)", (record, body))?;
            }
            Ok(())
        });
    }

    /// The examination that is the best start for examining `tip`.
    pub fn examined_near(&self, tip: Oid) -> Result<Option<Examined>> {
        let read = |row: &rusqlite::Row<'_>| {
            Ok(Examined { tip: row.get(0)?, links: row.get(1)?, branches: row.get(2)? })
        };
        let known = self.cache()?.rows(
            "SELECT tip, links, branches FROM examined ORDER BY rowid DESC",
            [],
            read,
        )?;
        let nearest = self.nearest(tip, known.iter().map(|examined| examined.tip).collect())?;
        Ok(known.into_iter().find(|examined| Some(examined.tip) == nearest))
    }

    pub fn set_examined(&self, Examined { tip, links, branches }: Examined) -> Result<()> {
        self.transaction(|cache| {
            cache.execute("REPLACE INTO examined VALUES (?, ?, ?)", (tip, links, branches))?;
            cache.execute("DELETE FROM examined WHERE rowid NOT IN (SELECT rowid FROM examined ORDER BY rowid DESC LIMIT ?)", [KEPT_TIPS]).map(drop)
        })
    }

    /// The newest value under a name that `fits`.
    pub fn memo<T: DeserializeOwned>(
        &self,
        name: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.cache()?.each(
            "SELECT body FROM memos WHERE name = ? ORDER BY rowid DESC",
            [name],
            |body: Vec<u8>| {
                found = postcard::from_bytes(&body).ok().filter(&fits);
                Ok(found.is_none())
            },
        )?;
        Ok(found)
    }

    pub fn save_memos(&self, memos: &Memos) {
        let memos = memos.0.take();
        if memos.is_empty() {
            return;
        }
        self.remember(|cache| {
            for (name, body) in memos {
                let row = cache.execute("INSERT INTO memos VALUES (?, ?)", (&name, body))?.unwrap_or_default();
                let older = "DELETE FROM memos WHERE rowid IN (SELECT rowid FROM memos WHERE name = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
                cache.execute(older, (&name, KEPT_PER_NAME))?;
                cache.execute("DELETE FROM memos WHERE rowid <= ?", [row - KEPT_MEMOS])?;
            }
            Ok(())
        });
    }
}
