//! Runs SQL on the cache.

use miette::Result;
use rusqlite::types::FromSql;
use rusqlite::{ErrorCode, OptionalExtension, Params, Row, ToSql};

use super::{Cache, OrCache};

impl Cache {
    /// Runs a statement, and returns the number of the row it inserted, if it did.
    pub(in crate::store) fn execute(&self, sql: &str, params: impl Params) -> Result<Option<i64>> {
        let changed =
            self.checked(self.db.prepare_cached(sql).and_then(|mut sql| sql.execute(params)))?;
        Ok((changed > 0).then(|| self.db.last_insert_rowid()))
    }

    pub(in crate::store) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        const MANY_QUERIES: u32 = 8000;
        if self.queries.replace(self.queries.get().saturating_add(1)) == MANY_QUERIES {
            self.hold_many_pages()?;
        }
        self.checked(
            self.db.prepare_cached(sql).and_then(|mut sql| sql.query_map(params, read)?.collect()),
        )
    }

    pub(in crate::store) fn column<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    pub(in crate::store) fn value<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>> {
        let value = self
            .db
            .prepare_cached(sql)
            .and_then(|mut sql| sql.query_row(params, |row| row.get(0)).optional());
        Ok(self.checked(value)?.flatten())
    }

    /// Gives the first column to `visit`, row by row, for as long as it returns true.
    pub(in crate::store) fn each<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.checked(self.db.prepare_cached(sql))?;
        for value in self.checked(statement.query_map(params, |row| row.get(0)))? {
            if !visit(self.checked(value)?)? {
                break;
            }
        }
        Ok(())
    }

    /// Runs many queries under one file lock, where each would take its own.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let snapshot = (!self.is_locked()).then(|| self.db.unchecked_transaction());
        let _snapshot = snapshot.transpose().or_cache()?;
        read()
    }

    /// Whether this connection is within [`reading`](Self::reading) or a transaction.
    pub fn is_locked(&self) -> bool {
        !self.db.is_autocommit()
    }

    pub(in crate::store) fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        self.value("SELECT value FROM meta WHERE key = ?", [key])
    }

    pub(in crate::store) fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, value)).map(drop)
    }

    /// Whatever went wrong, the next command starts from a new file.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        if result
            .as_ref()
            .is_err_and(|error| error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy))
        {
            let _ = self.mark_unsound();
        }
        result.or_cache()
    }
}
