//! What the cache knows of records.

use foldhash::{HashMap, HashSet};
use miette::Result;
use rusqlite::Row;

use super::cache::Cache;
use super::columns::Json;
use super::{LinkRow, Reachable, Slot};
use crate::model::{Confirmation, Detach, Id, Oid, Record, Status};

/// The row of one wording of a record.
pub type WordingRow = u32;

/// How one record ends another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ends {
    Replaces = 0,
    Retires = 1,
    Supersedes = 2,
}

impl Ends {
    /// Each record that this one ends, and how.
    pub fn all_of(record: &Record) -> impl Iterator<Item = (Self, Id)> {
        let superseded = record.supersedes.iter().map(|&id| (Self::Supersedes, id));
        superseded
            .chain(record.retires.map(|id| (Self::Retires, id)))
            .chain(record.replaces.map(|id| (Self::Replaces, id)))
    }
}

impl Cache {
    /// Each wording of a record with its slot: the ledger's first, then those of decision files.
    pub fn records(&self, id: Id) -> Result<Vec<(Slot, Record)>> {
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<Record>>(1)?.0.inert()));
        let query = "SELECT slot, body FROM records LEFT JOIN slots USING (slot) WHERE id = ? ORDER BY object";
        self.rows(query, [id], read)
    }

    /// A record that the ledger has.
    pub fn ledger_record(&self, id: Id) -> Result<Option<Record>> {
        Ok(self
            .records(id)?
            .into_iter()
            .find(|(slot, _)| *slot == Slot::LEDGER)
            .map(|(_, record)| record))
    }

    pub(super) fn ids_starting(&self, prefix: &str) -> Result<Vec<Id>> {
        let (Ok(low), Ok(high), false) = (
            format!("{prefix:0<32}").parse::<Id>(),
            format!("{prefix:f<32}").parse::<Id>(),
            prefix.is_empty(),
        ) else {
            return Ok(Vec::new());
        };
        self.column("SELECT DISTINCT id FROM records WHERE id BETWEEN ? AND ? LIMIT 2", [low, high])
    }

    /// The ledger's record with a source key.
    pub fn by_key(&self, key: Id) -> Result<Option<Id>> {
        self.value("SELECT id FROM records WHERE key = ? AND slot = 0 ORDER BY id", [key])
    }

    pub fn forgotten(&self) -> Result<HashSet<Id>> {
        Ok(self.column("SELECT id FROM forgotten", [])?.into_iter().collect())
    }

    /// The records that would end this one where they count.
    pub fn enders(&self, id: Id) -> Result<Vec<(Ends, Id)>> {
        let read = |row: &Row<'_>| {
            let how = [Ends::Replaces, Ends::Retires, Ends::Supersedes]
                .into_iter()
                .nth(row.get::<_, u8>(0)?.into());
            Ok((how.unwrap_or(Ends::Supersedes), row.get(1)?))
        };
        self.rows("SELECT how, ender FROM endings WHERE ended = ?", [id], read)
    }

    /// The records that reword this one from their own commits on.
    pub fn amendments(&self, id: Id) -> Result<Vec<Id>> {
        self.column("SELECT amendment FROM amendments WHERE amended = ?", [id])
    }

    /// The record that this one amends.
    pub fn amended_by(&self, id: Id) -> Result<Option<Id>> {
        self.value("SELECT amended FROM amendments WHERE amendment = ?", [id])
    }

    /// Those of a record's links that only confirm it.
    pub fn confirmations(&self, id: Id) -> Result<Vec<(LinkRow, Confirmation)>> {
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<Confirmation>>(1)?.0));
        self.rows("SELECT link, body FROM confirmations WHERE record = ?", [id], read)
    }

    /// The decision files in which a forgotten record had ended this one.
    pub fn forgotten_enders(&self, id: Id) -> Result<Vec<Slot>> {
        self.column("SELECT slot FROM forgotten_endings WHERE ended = ?", [id])
    }

    /// Each carried link of a reworded record whose commit the new wording lacks, with that wording.
    pub fn carried_without_new_wording(&self) -> Result<Vec<(LinkRow, Id)>> {
        let query = r#"SELECT link, ender FROM endings CROSS JOIN links old ON old.record = ended
            WHERE how = 0 AND carried AND NOT barred AND kept_in = 0
            AND NOT EXISTS (SELECT 1 FROM links new WHERE new.record = ender AND new."commit" = old."commit")"#;
        self.rows(query, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn is_reworded(&self, id: Id) -> Result<bool> {
        Ok(self.enders(id)?.iter().any(|&(how, _)| how == Ends::Replaces))
    }

    /// The records that more than one other supersedes or rewords, at some revision or other.
    pub fn superseded_twice(&self) -> Result<Vec<Id>> {
        self.column(
            "SELECT ended FROM endings WHERE how != 1 GROUP BY ended, how HAVING count(*) > 1",
            [],
        )
    }

    pub fn detaches(&self, record: Id) -> Result<Vec<(Id, Detach)>> {
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<Detach>>(1)?.0));
        self.rows("SELECT id, body FROM detaches WHERE record = ?", [record], read)
    }

    /// The records that something other than their own words and links may bear on, at some revision.
    pub fn records_with_a_past(&self) -> Result<Vec<Id>> {
        let query = r#"SELECT ended FROM endings UNION SELECT ender FROM endings WHERE how = 0
            UNION SELECT amended FROM amendments
            UNION SELECT record FROM confirmations UNION SELECT id FROM records WHERE slot != 0
            UNION SELECT record FROM links WHERE "commit" IN
                (SELECT undone FROM reverts UNION SELECT squash FROM squashed_reverts)"#;
        self.column(query, [])
    }

    /// The stated status of each of the ledger's listed records that has a link in a history.
    pub fn stated_statuses(&self, history: &Reachable) -> Result<HashMap<Id, Status>> {
        let query = "SELECT record, links.slot, listed_as FROM links CROSS JOIN records \
            ON records.id = record AND records.slot = 0 WHERE NOT barred AND listed_as NOT NULL";
        let mut statuses = HashMap::default();
        self.rows(query, [], |row| {
            if history.has(row.get(1)?) {
                statuses.insert(row.get(0)?, row.get::<_, Json<Status>>(2)?.0);
            }
            Ok(())
        })?;
        Ok(statuses)
    }

    /// Visits records from the newest date back, for as long as `visit` returns true.
    pub fn each_newest(&self, visit: impl FnMut(Id) -> Result<bool>) -> Result<()> {
        self.each("SELECT id FROM records ORDER BY date DESC, id DESC", [], visit)
    }

    /// Visits records by falling [`Record::weight`], and then from the newest date back.
    pub fn each_weightiest(&self, visit: impl FnMut(Id) -> Result<bool>) -> Result<()> {
        self.each("SELECT id FROM records ORDER BY weight DESC, date DESC, id DESC", [], visit)
    }

    pub fn wording_count(&self) -> Result<u32> {
        Ok(self.value("SELECT max(rowid) FROM records", [])?.unwrap_or_default())
    }

    /// The wordings that the cache has only because it has seen other revisions' decision files.
    pub fn wordings_outside(&self, history: &Reachable) -> Result<HashSet<WordingRow>> {
        let query = "SELECT rowid, slot FROM records WHERE slot != 0";
        let filed: Vec<(WordingRow, Slot)> = self.rows(query, [], |row| row.try_into())?;
        Ok(filed.into_iter().filter(|&(_, slot)| !history.has(slot)).map(|(row, _)| row).collect())
    }

    /// The date and id of a wording's record.
    pub fn record_of(&self, wording: WordingRow) -> Result<Option<(Option<i64>, Id)>> {
        let query = "SELECT date, id FROM records WHERE rowid = ?";
        Ok(self.rows(query, [wording], |row| row.try_into())?.pop())
    }

    /// The ledger that the cache is in step with.
    pub fn indexed_ledger(&self) -> Result<Option<Oid>> {
        self.meta("ledger")
    }
}
