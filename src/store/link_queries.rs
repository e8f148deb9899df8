//! What the cache knows of links, anchors and branch sketches. Barred links are never among the answers.

use miette::Result;
use rusqlite::{Params, Row};

use super::cache::{Cache, OrCache};
use super::columns::Json;
use super::{
    AnchorRef, AnchorRow, BranchRow, CommitOrder, KeptIn, LinkRef, LinkRow, Reachable, Slot,
};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Branch, Id, Link, Oid};

const LINK_COLUMNS: &str = r#"link, id, record, slot, "commit", time, order_in_second, kept_in,
    carried, record IN (SELECT record FROM confirmations)"#;

/// How many lines an anchor has, known without reading it.
pub struct Claim {
    pub path: String,
    pub given: bool,
    pub lines: u32,
}

fn link_ref(row: &Row<'_>) -> rusqlite::Result<LinkRef> {
    Ok(LinkRef {
        row: row.get(0)?,
        id: row.get(1)?,
        record: row.get(2)?,
        slot: row.get(3)?,
        commit: row.get(4)?,
        order: CommitOrder { time: row.get(5)?, order_in_second: row.get(6)? },
        kept_in: match row.get(7)? {
            0 => KeptIn::Ledger,
            1 => KeptIn::Cache,
            _ => KeptIn::File,
        },
        carried: row.get(8)?,
        is_ever_confirmed: row.get(9)?,
    })
}

fn body<T: serde::de::DeserializeOwned>(row: &Row<'_>) -> rusqlite::Result<T> {
    Ok(row.get::<_, Json<T>>(0)?.0)
}

fn only<T>(mut rows: Vec<T>) -> Result<T> {
    rows.pop().ok_or("a row is missing").or_cache()
}

impl Cache {
    fn links_where(&self, condition: &str, params: impl Params) -> Result<Vec<LinkRef>> {
        let query = format!("SELECT {LINK_COLUMNS} FROM links WHERE NOT barred AND {condition}");
        self.rows(&query, params, link_ref)
    }

    pub fn links_of(&self, record: Id) -> Result<Vec<LinkRef>> {
        self.links_where("record = ?", [record])
    }

    pub fn links_on(&self, commit: Oid) -> Result<Vec<LinkRef>> {
        self.links_where(r#""commit" = ?"#, [commit])
    }

    pub fn all_links(&self) -> Result<Vec<LinkRef>> {
        self.links_after(LinkRow::default())
    }

    /// The links on the commits that a history lacks.
    pub fn links_outside(&self, history: &Reachable) -> Result<Vec<LinkRef>> {
        let mut links = Vec::new();
        for slot in history.lacking() {
            let condition =
                r#""commit" = (SELECT object FROM slots WHERE slot = ?1) AND slot = ?1"#;
            links.extend(self.links_where(condition, [slot])?);
        }
        links.retain(|link| link.kept_in != KeptIn::File);
        Ok(links)
    }

    pub fn links_after(&self, row: LinkRow) -> Result<Vec<LinkRef>> {
        self.links_where("link > ?", [row])
    }

    /// Of the links given to `Store::index_orphans`, those on commits with an identity.
    pub fn orphans_with_identity(&self, identity: u32) -> Result<Vec<LinkRef>> {
        self.links_where("has_keys AND commit_identity = ?", [identity])
    }

    /// Of the links given to `Store::index_orphans`, those that have a key.
    pub fn orphans_with_key(&self, key: LineHash) -> Result<Vec<LinkRef>> {
        self.links_where("link IN (SELECT link FROM link_keys WHERE key = ?)", [key.0])
    }

    pub fn last_link(&self) -> Result<LinkRow> {
        Ok(self.value("SELECT max(link) FROM links", [])?.unwrap_or_default())
    }

    pub fn has_links(&self) -> Result<bool> {
        Ok(self.last_link()? != LinkRow::default())
    }

    pub fn link(&self, row: LinkRow) -> Result<Link> {
        Ok(Link { anchors: self.anchors_of(row)?, ..self.link_without_anchors(row)? })
    }

    pub fn link_without_anchors(&self, row: LinkRow) -> Result<Link> {
        only(self.rows("SELECT body FROM links WHERE link = ?", [row], body)?)
    }

    /// The anchors of each link that a record ever had, barred or not, newest first.
    pub fn every_anchoring(&self, record: Id) -> Result<Vec<Vec<Anchor>>> {
        let query =
            "SELECT link FROM links WHERE record = ? ORDER BY time DESC, order_in_second DESC, id";
        self.column(query, [record])?.into_iter().map(|link| self.anchors_of(link)).collect()
    }

    /// The commits that a record was ever linked to, barred or not.
    pub fn commits_ever(&self, record: Id) -> Result<Vec<Oid>> {
        self.column(r#"SELECT "commit" FROM links WHERE record = ? AND kept_in = 0"#, [record])
    }

    pub fn anchors_of(&self, link: LinkRow) -> Result<Vec<Anchor>> {
        self.column("SELECT body FROM anchors WHERE link = ?", [link])
    }

    pub fn claims(&self, link: LinkRow) -> Result<Vec<Claim>> {
        self.rows("SELECT path, given, lines FROM anchors WHERE link = ?", [link], |row| {
            Ok(Claim { path: row.get(0)?, given: row.get(1)?, lines: row.get(2)? })
        })
    }

    pub fn anchor(&self, row: AnchorRow) -> Result<Anchor> {
        only(self.column("SELECT body FROM anchors WHERE anchor = ?", [row])?)
    }

    fn anchors_where(&self, condition: &str, params: impl Params) -> Result<Vec<AnchorRef>> {
        let query = format!(
            "SELECT {LINK_COLUMNS}, anchor, path FROM anchors WHERE NOT barred AND {condition}"
        );
        self.rows(&query, params, |row| {
            Ok(AnchorRef { link: link_ref(row)?, row: row.get(10)?, path: row.get(11)? })
        })
    }

    pub fn anchor_ref(&self, row: AnchorRow) -> Result<Option<AnchorRef>> {
        Ok(self.anchors_where("anchor = ?", [row])?.pop())
    }

    pub fn anchors_at(&self, path: &str) -> Result<Vec<AnchorRef>> {
        self.anchors_where("path = ?", [path])
    }

    pub fn has_given_anchor(&self, path: &str) -> Result<bool> {
        let query = "SELECT 1 FROM anchors WHERE path = ? AND given LIMIT 1";
        Ok(self.value::<i64>(query, [path])?.is_some())
    }

    /// The anchors that were given for a folder, or for a deleted file.
    pub fn anchors_without_file(&self) -> Result<Vec<AnchorRef>> {
        self.anchors_where("no_file = 1", [])
    }

    /// The anchored paths below a folder.
    pub fn paths_under(&self, folder: &str) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT path FROM anchors WHERE path >= ? AND path < ?";
        if folder.is_empty() {
            return self.column(query, ["\0", "\u{10ffff}"]);
        }
        // `0` is the character after `/`.
        self.column(query, [format!("{folder}/"), format!("{folder}0")])
    }

    pub fn last_anchor(&self) -> Result<AnchorRow> {
        Ok(self.value("SELECT max(anchor) FROM anchors", [])?.unwrap_or_default())
    }

    pub fn last_branch(&self) -> Result<BranchRow> {
        Ok(self.value("SELECT max(branch) FROM branches", [])?.unwrap_or_default())
    }

    pub fn branch(&self, row: BranchRow) -> Result<Branch> {
        only(self.rows("SELECT body FROM branches WHERE branch = ?", [row], body)?)
    }

    pub fn branches_after(&self, row: BranchRow) -> Result<Vec<Branch>> {
        self.rows("SELECT body FROM branches WHERE branch > ?", [row], body)
    }

    /// The sketched branches that have a commit.
    pub fn branches_with(&self, commit: Oid) -> Result<Vec<BranchRow>> {
        self.column(r#"SELECT branch FROM branch_commits WHERE "commit" = ?"#, [commit])
    }

    pub fn branches_with_key(&self, key: LineHash) -> Result<Vec<BranchRow>> {
        self.column("SELECT branch FROM branch_keys WHERE key = ?", [key.0])
    }

    pub fn slot_of(&self, object: Oid) -> Result<Option<Slot>> {
        self.value("SELECT slot FROM slots WHERE object = ?", [object])
    }
}
