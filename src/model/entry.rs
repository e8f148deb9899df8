//! The ledger's entries and their stored form, which `docs/storage.md` describes.

use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::record::MAX_RECORD_BYTES;
use super::{Anchor, Decider, Id, Oid, Record, Sketch};

/// The format version that this program writes, and the newest that it reads.
pub const VERSION: u32 = 1;
/// The most that an entry other than a link may take.
const MAX_ENTRY_BYTES: usize = 16 << 20;
/// Version 0.1.0 stored a span for every hunk of a commit, which for a codemod is tens of megabytes.
const MAX_LINK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Entry {
    Record(Box<Record>),
    Link(Box<Link>),
    Branch(Box<Branch>),
    Detach(Box<Detach>),
    /// Bars a record everywhere.
    Forget {
        record: Id,
        /// Who erased it, and when. Absent where it went only because it repeated an erased record.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        author: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        date: Option<chrono::DateTime<chrono::Utc>>,
    },
}

/// Says that a record belongs to a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub record: Id,
    pub commit: Oid,
    /// The commit's first parent. Nothing that it already had is a rewrite of the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Oid>,
    /// The commit's time in seconds, and its place among the commits of that second.
    pub time: i64,
    #[serde(default, rename = "tick")]
    pub order_in_second: u32,
    /// A hash of the commit's author, author date and subject, which most rewrites keep.
    #[serde(rename = "stamp")]
    pub commit_identity: u32,
    pub origin: Origin,
    /// The link that this one was carried from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Id>,
    /// Why it was carried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<CarryEvidence>,
    /// The `detach` tombstones that a manual `attach` set aside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Id>,
    /// Set if the commit did not bring the record, and only says that it holds on these anchors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirms: Option<Confirmation>,
    #[serde(default)]
    pub change: Sketch,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<Anchor>,
}

/// Someone's word that a decision still holds. Rewrites carry it unchanged, and the latest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Confirmation {
    pub date: chrono::DateTime<chrono::Utc>,
    pub by: Decider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Taken by the commit when it was made.
    Fresh,
    /// Put on the commit by name.
    Manual,
    /// Carried to a commit that was made in the same clone.
    Rewrite,
    /// Found by content on a commit made elsewhere, or carried on from such a link.
    Content,
}

/// What showed that a commit holds the change of a link on another commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CarryEvidence {
    /// The commit is a squash of a branch that had the link's commit.
    Squash,
    /// It has the same author, date and subject, or git reported it as an amend.
    SameCommit,
    /// It adds most of the decided lines.
    Lines,
    /// Nearly all that it adds are decided lines.
    Piece,
    /// It makes the same change.
    Change,
    /// It adds some decided lines, and holds other commits of the same branch.
    Branch,
    /// It is the oldest commit of a shallow clone, and its files show the change.
    Boundary,
    /// A kind that a later version stored.
    #[serde(other)]
    Other,
}

impl CarryEvidence {
    /// Completes the words "carried here because".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Squash => "this commit is a squash of its branch",
            Self::SameCommit => "this commit is a rewrite of the one that it was made on",
            Self::Lines => "this commit adds its lines",
            Self::Piece => "this commit is a piece of the one that it was made on",
            Self::Change => "this commit makes the same change",
            Self::Branch => "this commit adds some of its lines, and more of its branch",
            Self::Boundary => "this clone's history starts here, and has its change",
            Self::Other => "this commit holds its change",
        }
    }
}

/// Commits that may come back as one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub base: Option<Oid>,
    /// The tip's time in seconds.
    pub time: i64,
    /// Oldest first.
    pub commits: Vec<Oid>,
    /// A hash of the base's tree, then of each commit's.
    pub trees: super::lines::LineHashes,
    /// The net change from the base to the tip.
    pub change: Sketch,
}

/// Bars a record from a commit and from its rewrites.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detach {
    pub record: Id,
    pub commit: Oid,
    /// Tells this tombstone from an earlier one that was overridden.
    pub nonce: Id,
    pub change: Sketch,
}

#[derive(Debug, Error)]
pub enum Unreadable {
    #[error("it has format version {0}, from a newer git-snowball")]
    Newer(u32),
    #[error("it is over the size limit")]
    TooLarge,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

/// An entry with the bytes that name it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub id: Id,
    pub bytes: Vec<u8>,
    pub entry: Entry,
}

#[derive(Serialize)]
struct Versioned<'a> {
    v: u32,
    #[serde(flatten)]
    entry: &'a Entry,
}

impl From<Entry> for Stored {
    fn from(entry: Entry) -> Self {
        let bytes = serde_json::to_vec(&Versioned { v: VERSION, entry: &entry })
            .expect("an entry is plain data");
        Self { id: Id::of(&bytes), bytes, entry }
    }
}

impl From<Record> for Stored {
    fn from(record: Record) -> Self {
        Entry::Record(record.into()).into()
    }
}

impl From<Link> for Stored {
    fn from(link: Link) -> Self {
        Entry::Link(link.into()).into()
    }
}

impl Stored {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Head {
            v: u32,
            #[serde(default, rename = "type")]
            kind: serde_json::Value,
        }
        let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
        // Links are most of a ledger's bytes, and this spares going over them twice.
        let Head { v, kind } = if bytes.starts_with(br#"{"v":1,"type":"link","#) {
            Head { v: 1, kind: "link".into() }
        } else {
            serde_json::from_slice(&bytes).map_err(damaged)?
        };
        if v > VERSION {
            return Err(Unreadable::Newer(v));
        }
        // Left to find the tag itself, serde copies the whole entry first and takes twice as long.
        let entry = match kind.as_str() {
            Some("link") => serde_json::from_slice(&bytes).map(Entry::Link),
            Some("record") => serde_json::from_slice(&bytes).map(Entry::Record),
            _ => serde_json::from_slice(&bytes),
        };
        let entry = entry.map_err(damaged)?;
        let stored = Self { id: Id::of(&bytes), bytes, entry };
        stored.check()?;
        Ok(stored)
    }

    /// The rules that readers hold an entry to. Writers ask too, so that they store nothing unreadable.
    pub fn check(&self) -> Result<(), Unreadable> {
        let limit = match &self.entry {
            // The allowance is for the version and the type.
            Entry::Record(_) => MAX_RECORD_BYTES + 64,
            Entry::Link(link) if !link.anchors.iter().all(Anchor::has_safe_path) => {
                return Err(Unreadable::Damaged("an anchor's path leaves the repository".into()));
            }
            Entry::Link(_) => MAX_LINK_BYTES,
            _ => MAX_ENTRY_BYTES,
        };
        if self.bytes.len() > limit { Err(Unreadable::TooLarge) } else { Ok(()) }
    }

    /// The entry's place in the ledger's tree. All that concerns one record lies side by side.
    pub fn path(&self) -> String {
        match &self.entry {
            Entry::Record(_) => record_path(self.id),
            Entry::Link(link) => link_path(link.record, self.id),
            Entry::Branch(_) => format!("{}.branch", stem(self.id)),
            Entry::Detach(detach) => format!("{}.{:.16}.detach", stem(detach.record), self.id),
            Entry::Forget { record, .. } => tombstone_path(*record),
        }
    }
}

fn stem(id: Id) -> String {
    let id = id.to_string();
    format!("{}/{}/{}", &id[..2], &id[2..3], &id[3..])
}

pub fn record_path(record: Id) -> String {
    format!("{}.record", stem(record))
}

pub fn link_path(record: Id, link: Id) -> String {
    format!("{}.{link:.16}.link", stem(record))
}

pub fn tombstone_path(record: Id) -> String {
    format!("{}.forget", stem(record))
}

/// The size beyond which the entry at a path is skipped unread.
pub fn size_limit(path: &str) -> usize {
    if path.ends_with(".link") { MAX_LINK_BYTES } else { MAX_ENTRY_BYTES }
}

/// The record that the entry at a path concerns, even if the entry cannot be read.
/// `None` for a path that no version of the format uses.
pub fn owner_of(path: &str) -> Option<Id> {
    let (stem, suffix) = path.split_once('.')?;
    let owner = stem.replace('/', "").parse().ok()?;
    let plain = suffix.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
    (plain && stem == self::stem(owner)).then_some(owner)
}
