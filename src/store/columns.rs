//! How our values are kept in the cache's columns.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};

use crate::check::Needs;
use crate::model::lines::LineHashes;
use crate::model::{Id, Oid};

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

impl ToSql for LineHashes {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_transient_blob(self.to_bytes())
    }
}

impl FromSql for LineHashes {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self::from_bytes(value.as_blob()?))
    }
}

/// A value kept in a column as JSON.
pub(super) struct Json<T>(pub T);

impl<T: serde::Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        column.assign_transient_blob(super::prepared::json(&self.0))
    }
}

impl<T: serde::de::DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_blob()?).map(Self).map_err(FromSqlError::other)
    }
}
