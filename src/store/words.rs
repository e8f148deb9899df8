//! The part of the cache that finds records by their words: for search, and for rejected options.
//!
//! It is built from the cache's own records. After many of those, a question about lines leaves it
//! to the next command.

use foldhash::HashSet;
use miette::Result;
use rusqlite::Row;

use super::cache::{Cache, OrCache};
use super::{Store, WordingRow};
use crate::check::Needs;
use crate::model::{Id, Record};
use crate::text::postings::{Block, Part};

/// Each commit with a decision rewrites the last block's postings of its terms.
pub const WORDINGS_PER_BLOCK: u32 = 1 << 11;
/// Set while the wordings after this row have yet to be indexed.
pub(super) const PUT_OFF: &str = "words put off after";

/// A record's text, as search weighs it.
pub fn parts_of(record: &Record) -> impl Iterator<Item = (&str, Part)> {
    let options = record.option_names().map(|name| (name, Part::Heading));
    let prose = record.prose().map(|text| (text, Part::Prose));
    std::iter::once((record.title.as_str(), Part::Title)).chain(options).chain(prose)
}

impl Store {
    /// Says that no question to this store will search or check. Call it before any other use.
    pub fn needs_no_words(&self) {
        self.needs_words.set(false);
    }

    /// Indexes the wordings after a row, and any that were put off. It runs within a transaction.
    pub(super) fn index_words(&self, cache: &Cache, mut after: WordingRow) -> Result<()> {
        let put_off = cache.meta::<WordingRow>(PUT_OFF)?;
        after = put_off.unwrap_or(after);
        let last = cache.wording_count()?;
        if !self.needs_words.get() && last - after > WORDINGS_PER_BLOCK {
            return cache.set_meta(PUT_OFF, after);
        }
        while after < last {
            let block = (after + 1) / WORDINGS_PER_BLOCK;
            let end = last.min((block + 1) * WORDINGS_PER_BLOCK - 1);
            self.index_block(cache, after + 1, end)?;
            after = end;
        }
        if put_off.is_some() {
            cache.set_meta(PUT_OFF, None::<WordingRow>)?;
        }
        Ok(())
    }

    /// The rows from `first` to `last` are all in one block.
    fn index_block(&self, cache: &Cache, first: WordingRow, last: WordingRow) -> Result<()> {
        let query = "SELECT rowid, id, body FROM records WHERE rowid BETWEEN ? AND ?";
        let rows: Vec<(WordingRow, Id, Vec<u8>)> =
            cache.rows(query, [first, last], |row| row.try_into())?;
        let records = self.git.in_parallel(&rows, |_, (_, _, body)| {
            let record: Record = serde_json::from_slice(body).or_cache()?;
            let mut options = Vec::new();
            for rejected in &record.rejected {
                options.extend(Needs::of(&rejected.option, &record.title));
            }
            Ok((record, options))
        })?;
        let mut block = Block::default();
        for (&(row, id, _), (record, options)) in rows.iter().zip(&records) {
            block.add((row % WORDINGS_PER_BLOCK) as u16, parts_of(record));
            for code in &record.forbid {
                cache.execute("INSERT OR IGNORE INTO forbidden VALUES (?, ?)", (id, code))?;
            }
            for needs in options {
                cache.add_option(id, needs)?;
            }
        }
        let number = first / WORDINGS_PER_BLOCK;
        block.postings.sort_unstable_keys();
        for (term, added) in block.postings {
            let bytes = [cache.postings(number, &term)?, added].concat();
            cache.execute("REPLACE INTO postings VALUES (?, ?, ?)", (number, term, bytes))?;
        }
        Ok(())
    }
}

impl Cache {
    /// A change takes an option up only if it has all of the option's ideas, so one is enough as
    /// the key. The rarest is used, since it suggests the fewest other options.
    fn add_option(&self, record: Id, needs: &Needs) -> Result<()> {
        let count = "SELECT count(*) FROM (SELECT 1 FROM options WHERE hash IN (?, ?) LIMIT 64)";
        let counted = |&idea: &[u32; 2]| Ok((self.value::<i64>(count, idea)?, idea));
        let ideas = needs.ideas().iter().map(counted).collect::<Result<Vec<_>>>()?;
        for hash in ideas.into_iter().min_by_key(|&(count, _)| count).iter().flat_map(|it| it.1) {
            self.execute("INSERT OR IGNORE INTO options VALUES (?, ?, ?)", (hash, record, needs))?;
        }
        Ok(())
    }

    /// The uses of a term in one block's wordings, whether or not those count here.
    pub fn postings(&self, block: u32, term: &str) -> Result<Vec<u8>> {
        let query = "SELECT bytes FROM postings WHERE block = ? AND term = ?";
        Ok(self.value(query, (block, term))?.unwrap_or_default())
    }

    /// Each piece of forbidden code, with its record.
    pub fn forbidden(&self) -> Result<Vec<(Id, String)>> {
        self.rows("SELECT record, code FROM forbidden", [], |row| row.try_into())
    }

    /// The records with a rejected option whose needs are among these hashes.
    pub fn rejecting(&self, shown: &HashSet<u32>) -> Result<Vec<Id>> {
        const ROWS_PER_LOOKUP: i64 = 4;
        let met = |row: &Row<'_>| {
            let is_met = shown.contains(&row.get(0)?) && row.get::<_, Needs>(2)?.are_among(shown);
            is_met.then(|| row.get::<_, Id>(1)).transpose()
        };
        let (all, rows) = ("SELECT hash, record, needs FROM options", shown.len() as i64);
        let beyond = "SELECT 1 FROM options LIMIT 1 OFFSET ?";
        let mut found = Vec::new();
        if self.value::<i64>(beyond, [rows * ROWS_PER_LOOKUP])?.is_none() {
            found = self.rows(all, [], met)?;
        } else {
            let one = format!("{all} WHERE hash = ?");
            for hash in shown {
                found.extend(self.rows(&one, [hash], met)?);
            }
        }
        Ok(found.into_iter().flatten().collect())
    }

    pub fn rejects_anything(&self) -> Result<bool> {
        Ok(self
            .value::<i64>("SELECT 1 FROM options UNION ALL SELECT 1 FROM forbidden LIMIT 1", [])?
            .is_some())
    }
}
