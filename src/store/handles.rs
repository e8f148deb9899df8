//! Small values that stand for rows of the cache. They mean nothing in another cache.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use crate::model::{Id, Oid};

macro_rules! row_numbers {
    ($($(#[$doc:meta])* $name:ident,)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub(super) i64);

        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(column)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )+};
}

// Rows are numbered from 1 in the order in which they were added, so the default comes before all.
row_numbers! {
    LinkRow,
    AnchorRow,
    BranchRow,
    /// Something that a revision may have or lack: a commit, or the contents of a decision file.
    Slot,
}

impl Slot {
    /// Stands for the ledger, which is the same at every revision.
    pub const LEDGER: Self = Self(0);
}

impl AnchorRow {
    /// How many anchors were added after an earlier one, up to this one.
    pub fn count_since(self, earlier: Self) -> usize {
        (self.0 - earlier.0) as usize
    }
}

/// Where a link is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptIn {
    Ledger = 0,
    /// It was carried to a shallow clone's boundary, or in a repository that cannot be written.
    /// A new cache finds it again.
    Cache = 1,
    /// A decision file states it, and it counts wherever that file is.
    File = 2,
}

/// Sorts commits by their time, and those of one second by their ancestry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CommitOrder {
    pub time: i64,
    pub order_in_second: u32,
}

/// A link without its anchors and sketch.
#[derive(Clone, Copy, Debug)]
pub struct LinkRef {
    pub row: LinkRow,
    pub id: Id,
    pub record: Id,
    pub slot: Slot,
    pub commit: Oid,
    pub order: CommitOrder,
    pub kept_in: KeptIn,
    pub carried: bool,
    /// The record has a confirmation, in this history or another. Most have none to look up.
    pub is_ever_confirmed: bool,
}

/// An anchor without its lines.
#[derive(Clone, Debug)]
pub struct AnchorRef {
    pub row: AnchorRow,
    pub path: String,
    pub link: LinkRef,
}

impl AnchorRef {
    /// An order that is the same in every cache. Rows follow the order of the anchors within a link.
    pub fn oldest_first(&self) -> (CommitOrder, Oid, Id, AnchorRow) {
        (self.link.order, self.link.commit, self.link.id, self.row)
    }
}
