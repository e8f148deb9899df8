//! How our values are kept in the cache's columns.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use crate::check::Needs;
use crate::model::lines::LineHashes;
use crate::model::{Anchor, Id, Oid, Span};

macro_rules! stored_as_bytes {
    ($($name:ty),+) => {$(
        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                column.assign_transient_blob(self.as_bytes())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                Self::from_bytes(value.as_blob()?).ok_or(FromSqlError::InvalidType)
            }
        }
    )+};
}

stored_as_bytes!(Id, Oid);

impl ToSql for Needs {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_transient_blob(postcard::to_stdvec(self).expect("needs are plain data"))
    }
}

impl FromSql for Needs {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        postcard::from_bytes(value.as_blob()?).map_err(FromSqlError::other)
    }
}

/// An anchor as postcard can keep it, which is with no field left out. As JSON, anchors were half
/// of the cache and a tenth of the time to build it.
#[derive(Serialize, Deserialize)]
struct PackedAnchor(String, Option<Oid>, bool, Vec<PackedSpan>, LineHashes);

#[derive(Serialize, Deserialize)]
struct PackedSpan(u32, u32, LineHashes, u32, LineHashes, bool, bool, LineHashes);

pub(super) fn packed(Anchor { path, blob, given, spans, sample }: Anchor) -> Vec<u8> {
    let pack = |Span { start, len, lines, skip, around, old, edited, words }| {
        PackedSpan(start, len, lines, skip, around, old, edited, words)
    };
    let packed = PackedAnchor(path, blob, given, spans.into_iter().map(pack).collect(), sample);
    postcard::to_stdvec(&packed).expect("an anchor is plain data")
}

impl FromSql for Anchor {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let unpack = |PackedSpan(start, len, lines, skip, around, old, edited, words)| Span {
            start,
            len,
            lines,
            skip,
            around,
            old,
            edited,
            words,
        };
        let PackedAnchor(path, blob, given, spans, sample) =
            postcard::from_bytes(value.as_blob()?).map_err(FromSqlError::other)?;
        Ok(Self { path, blob, given, spans: spans.into_iter().map(unpack).collect(), sample })
    }
}

/// A value kept in a column as JSON.
pub(super) struct Json<T>(pub T);

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("cached values are plain data")
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_transient_blob(json(&self.0))
    }
}

impl<T: serde::de::DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_blob()?).map(Self).map_err(FromSqlError::other)
    }
}
