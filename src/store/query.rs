//! Questions that the cache answers. Barred links are never among the answers.

use foldhash::{HashMap, HashSet};
use miette::Result;
use rusqlite::{Params, Row};

use super::Holder;
use super::cache::{Cache, Json, OrCache};
use crate::check::Needs;
use crate::model::lines::{LineHash, LineHashes};
use crate::model::{Anchor, Branch, Detach, Id, Link, Oid, Record};

/// A link without its anchors and sketch.
#[derive(Clone, Copy, Debug)]
pub struct LinkRef {
    pub number: i64,
    pub id: Id,
    pub record: Id,
    pub place: i64,
    pub commit: Oid,
    /// The commit's time and tick.
    pub order: (i64, u32),
    pub holder: Holder,
    pub carried: bool,
}

#[derive(Clone, Debug)]
pub struct AnchorRef {
    pub number: i64,
    pub path: String,
    pub link: LinkRef,
}

/// What a link is found by.
#[derive(Clone, Debug)]
pub struct Sought {
    pub stamp: u32,
    pub keys: LineHashes,
    pub names: LineHashes,
}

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

const LINK_COLUMNS: &str = r#"link, id, record, place, "commit", time, tick, holder, carried"#;

fn link_ref(row: &Row<'_>) -> rusqlite::Result<LinkRef> {
    Ok(LinkRef {
        number: row.get(0)?,
        id: row.get(1)?,
        record: row.get(2)?,
        place: row.get(3)?,
        commit: row.get(4)?,
        order: (row.get(5)?, row.get(6)?),
        holder: match row.get(7)? {
            0 => Holder::Ledger,
            1 => Holder::Cache,
            _ => Holder::File,
        },
        carried: row.get(8)?,
    })
}

impl Cache {
    /// Each wording of a record with its place: the ledger's first, then those of decision files.
    pub fn records(&self, id: Id) -> Result<Vec<(i64, Record)>> {
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, Json<Record>>(1)?.0.inert()));
        self.rows("SELECT place, body FROM records WHERE id = ? ORDER BY place", [id], read)
    }

    /// A record that the ledger has.
    pub fn ledger_record(&self, id: Id) -> Result<Option<Record>> {
        Ok(self.records(id)?.into_iter().find(|(place, _)| *place == 0).map(|(_, record)| record))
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
        self.value("SELECT id FROM records WHERE key = ? AND place = 0 ORDER BY id", [key])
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

    /// Each carried link of a reworded record whose commit the new wording lacks, with that wording.
    pub fn carried_without_new_wording(&self) -> Result<Vec<(i64, Id)>> {
        let query = r#"SELECT link, ender FROM endings CROSS JOIN links old ON old.record = ended
            WHERE how = 0 AND carried AND NOT barred AND holder = 0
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

    pub fn detach_count(&self) -> Result<i64> {
        Ok(self.value("SELECT count(*) FROM detaches", [])?.unwrap_or(0))
    }

    /// Visits records from the newest date back, for as long as `visit` returns true.
    pub fn each_newest(&self, visit: impl FnMut(Id) -> Result<bool>) -> Result<()> {
        self.each("SELECT id FROM records ORDER BY date DESC, rowid DESC", [], visit)
    }

    /// Visits the records that have any of the terms, by falling BM25 score.
    pub fn each_match(
        &self,
        terms: &[String],
        visit: impl FnMut(Id) -> Result<bool>,
    ) -> Result<()> {
        let ranked = "SELECT (SELECT id FROM records WHERE rowid = hit) FROM \
            (SELECT rowid AS hit, bm25(search, 3, 1) AS score FROM search WHERE search MATCH ? ORDER BY score, rowid DESC LIMIT -1)";
        if terms.is_empty() { Ok(()) } else { self.each(ranked, [any_of(terms)], visit) }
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
        Ok(self.value::<i64>("SELECT 1 FROM options LIMIT 1", [])?.is_some())
    }

    fn links_where(&self, condition: &str, params: impl Params) -> Result<Vec<LinkRef>> {
        self.rows(
            &format!("SELECT {LINK_COLUMNS} FROM links WHERE NOT barred AND {condition}"),
            params,
            link_ref,
        )
    }

    pub fn link_ref(&self, number: i64) -> Result<Option<LinkRef>> {
        Ok(self.links_where("link = ?", [number])?.pop())
    }

    pub fn links_of(&self, record: Id) -> Result<Vec<LinkRef>> {
        self.links_where("record = ?", [record])
    }

    pub fn links_on(&self, commit: Oid) -> Result<Vec<LinkRef>> {
        self.links_where(r#""commit" = ?"#, [commit])
    }

    pub fn links_stamped(&self, stamp: u32) -> Result<Vec<LinkRef>> {
        self.links_where("stamp = ? ORDER BY link DESC LIMIT 256", [stamp])
    }

    /// The links numbered above `number`; from 0, all.
    pub fn links_after(&self, number: i64) -> Result<Vec<LinkRef>> {
        self.links_where("link > ?", [number])
    }

    pub fn last_link(&self) -> Result<i64> {
        Ok(self.value("SELECT max(link) FROM links", [])?.unwrap_or(0))
    }

    pub fn last_record(&self) -> Result<i64> {
        Ok(self.value("SELECT max(rowid) FROM records", [])?.unwrap_or(0))
    }

    pub fn last_branch(&self) -> Result<i64> {
        Ok(self.value("SELECT max(branch) FROM branches", [])?.unwrap_or(0))
    }

    pub fn link(&self, number: i64) -> Result<Link> {
        let Json(link) =
            self.present(self.value("SELECT body FROM links WHERE link = ?", [number])?)?;
        Ok(Link { anchors: self.anchors_of(number)?, ..link })
    }

    /// The anchors of each link that a record ever had, barred or not, newest first.
    pub fn every_anchoring(&self, record: Id) -> Result<Vec<Vec<Anchor>>> {
        let links = self.column(
            "SELECT link FROM links WHERE record = ? ORDER BY time DESC, link DESC",
            [record],
        )?;
        links.into_iter().map(|link| self.anchors_of(link)).collect()
    }

    /// The commits that a record was ever linked to, barred or not.
    pub fn commits_ever(&self, record: Id) -> Result<Vec<Oid>> {
        self.column(r#"SELECT "commit" FROM links WHERE record = ? AND holder = 0"#, [record])
    }

    /// A sample of the lines that a link's commit removed.
    pub fn removed_by(&self, link: i64) -> Result<LineHashes> {
        Ok(self
            .present(self.value::<Json<Link>>("SELECT body FROM links WHERE link = ?", [link])?)?
            .0
            .change
            .removed)
    }

    pub fn sought(&self, link: i64) -> Result<Sought> {
        let read = |row: &Row<'_>| {
            Ok(Sought { stamp: row.get(0)?, keys: row.get(1)?, names: row.get(2)? })
        };
        self.present(
            self.rows("SELECT stamp, keys, names FROM links WHERE link = ?", [link], read)?.pop(),
        )
    }

    pub fn anchors_of(&self, link: i64) -> Result<Vec<Anchor>> {
        self.rows("SELECT body FROM anchors WHERE link = ?", [link], |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    pub fn anchor(&self, number: i64) -> Result<Anchor> {
        Ok(self
            .present(self.value::<Json<_>>("SELECT body FROM anchors WHERE anchor = ?", [number])?)?
            .0)
    }

    fn anchors_where(&self, condition: &str, params: impl Params) -> Result<Vec<AnchorRef>> {
        let query = format!(
            "SELECT {LINK_COLUMNS}, anchor, path FROM anchors WHERE NOT barred AND {condition}"
        );
        self.rows(&query, params, |row| {
            Ok(AnchorRef { link: link_ref(row)?, number: row.get(9)?, path: row.get(10)? })
        })
    }

    pub fn anchor_ref(&self, number: i64) -> Result<Option<AnchorRef>> {
        Ok(self.anchors_where("anchor = ?", [number])?.pop())
    }

    pub fn anchors_at(&self, path: &str) -> Result<Vec<AnchorRef>> {
        self.anchors_where("path = ?", [path])
    }

    /// The anchors that were given for a folder, or for a deleted file.
    pub fn anchors_without_file(&self) -> Result<Vec<AnchorRef>> {
        self.anchors_where("no_file = 1", [])
    }

    /// The anchored paths below a folder.
    pub fn paths_under(&self, folder: &str) -> Result<Vec<String>> {
        let (low, high) = if folder.is_empty() {
            ("\0".into(), "\u{10ffff}".into())
        } else {
            (format!("{folder}/"), format!("{folder}0"))
        };
        self.column("SELECT DISTINCT path FROM anchors WHERE path >= ? AND path < ?", [low, high])
    }

    pub fn last_anchor(&self) -> Result<i64> {
        Ok(self.value("SELECT max(anchor) FROM anchors", [])?.unwrap_or(0))
    }

    pub fn anchor_keys(&self, number: i64) -> Result<LineHashes> {
        self.present(self.value("SELECT keys FROM anchors WHERE anchor = ?", [number])?)
    }

    /// Each key of an anchor, with the hash of a path if only that file has it.
    pub fn all_keys(&self) -> Result<HashMap<u32, Option<u32>>> {
        let query =
            "SELECT key, iif(min(path) = max(path), path, NULL) FROM anchor_keys GROUP BY key";
        Ok(self.rows(query, [], |row| <(_, _)>::try_from(row))?.into_iter().collect())
    }

    /// The anchors that have a key, each with the hash of its path; of a common key, the newest.
    pub fn anchors_with(&self, key: LineHash) -> Result<Vec<(i64, u32)>> {
        let query =
            "SELECT anchor, path FROM anchor_keys WHERE key = ? ORDER BY anchor DESC LIMIT 128";
        self.rows(query, [key.0], |row| row.try_into())
    }

    /// The links, and negated the branches, that have a key; of a common key, the newest links.
    pub fn owners(&self, print: LineHash) -> Result<Vec<i64>> {
        self.column(
            "SELECT owner FROM prints WHERE print = ? ORDER BY owner DESC LIMIT 64",
            [print.0],
        )
    }

    pub fn branch(&self, number: i64) -> Result<Branch> {
        Ok(self
            .present(
                self.value::<Json<_>>("SELECT body FROM branches WHERE branch = ?", [number])?,
            )?
            .0)
    }

    pub fn branches_after(&self, number: i64) -> Result<Vec<Branch>> {
        self.rows("SELECT body FROM branches WHERE branch > ?", [number], |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    /// The newest sketched branches that hold a commit.
    pub fn branches_with(&self, commit: Oid) -> Result<Vec<i64>> {
        self.column(
            r#"SELECT branch FROM branch_commits WHERE "commit" = ? ORDER BY branch DESC LIMIT 64"#,
            [commit],
        )
    }

    pub fn place_of(&self, object: Oid) -> Result<Option<i64>> {
        self.value("SELECT place FROM places WHERE object = ?", [object])
    }

    fn present<T>(&self, row: Option<T>) -> Result<T> {
        row.ok_or("a row is missing").or_cache()
    }
}

/// An FTS5 query in which the terms are only ever text.
fn any_of(terms: &[String]) -> String {
    terms
        .iter()
        .map(|term| format!("\"{}\"", term.replace('"', "")))
        .collect::<Vec<_>>()
        .join(" OR ")
}
