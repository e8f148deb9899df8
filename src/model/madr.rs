//! The files that `finish` commits: a MADR document for each decision, and JSON Lines for the
//! other records. `docs/finish.md` describes both formats.

mod body;
mod conflict;
mod front;
mod lines;

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use miette::Diagnostic;
use thiserror::Error;

pub use body::additions;
pub use front::restate;
pub use lines::{render_lines, without_lines};

use super::{Anchor, Confirmation, Decider, Id, Kind, Oid, Record};
use crate::text::markdown;

pub const FOLDER: &str = "docs/snowball/decisions";

/// The major version of both formats. Version 1 is the earlier snowball's.
const VERSION: u32 = 2;

/// A larger file is not read. It has room for the anchors of the largest link.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// How much of an id ends a file's name.
const NAME_ID_DIGITS: usize = 12;
const SLUG_BYTES: usize = 60;

#[derive(Debug, Error, Diagnostic)]
pub enum MadrError {
    #[error("{file} is not UTF-8 text")]
    #[diagnostic(help("save it as UTF-8"))]
    NotText { file: String },
    #[error("{file} is in format {version}, which is newer than this git-snowball reads")]
    #[diagnostic(help("upgrade git-snowball"))]
    Newer { file: String, version: u32 },
    #[error("cannot read {file}: {cause}")]
    #[diagnostic(help("correct the file, or delete it and run `git snowball finish`"))]
    Malformed { file: String, cause: String },
}

impl MadrError {
    fn malformed(file: &str, cause: impl ToString) -> Self {
        Self::Malformed { file: file.to_owned(), cause: cause.to_string() }
    }

    /// What is wrong, without the file's name.
    pub fn cause(&self) -> String {
        match self {
            Self::NotText { .. } => "it is not UTF-8 text".into(),
            Self::Newer { version, .. } => {
                format!("it has format {version}, from a newer git-snowball")
            }
            Self::Malformed { cause, .. } => cause.clone(),
        }
    }
}

/// A record as a file holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filed {
    pub id: Id,
    /// With the status that the file states, and the prose as people may have edited it.
    pub record: Record,
    /// As they were when the file was written. A rebase or a squash has since replaced many.
    pub commits: Vec<Oid>,
    pub anchors: Vec<Anchor>,
    /// The record is an imported one, and is filed only for its confirmation or its amended words.
    /// Whether it counts at all is up to its source.
    pub is_overlay: bool,
}

impl Filed {
    /// The last confirmation before the file was written. The anchors are its places.
    pub fn confirmation(&self) -> Option<Confirmation> {
        let by = if self.record.source.confirmed { Decider::Person } else { Decider::Agent };
        Some(Confirmation { date: self.record.confirmed_on?, by })
    }

    /// Whether it gets a document of its own, and not a line.
    pub fn is_document(&self) -> bool {
        self.record.kind == Kind::Decision && self.record.retires.is_none() && !self.is_overlay
    }
}

/// What can be read of a file, and the first thing that is wrong with it.
#[derive(Debug, Default)]
pub struct Contents {
    pub records: Vec<Filed>,
    pub damage: Option<MadrError>,
}

impl Contents {
    pub fn damaged(file: &str, cause: &str) -> Self {
        Self { records: Vec::new(), damage: Some(MadrError::malformed(file, cause)) }
    }
}

/// How a file holds its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Document,
    Lines,
}

impl Format {
    /// By the file's extension, in any letter case.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        match extension.to_ascii_lowercase().as_str() {
            "md" => Some(Self::Document),
            "jsonl" => Some(Self::Lines),
            _ => None,
        }
    }
}

pub fn is_named_as_document(path: &str) -> bool {
    Format::of(path) == Some(Format::Document)
}

/// Whether the file's name ends in an id, as those that `finish` writes do.
pub fn is_named_as_ours(path: &str) -> bool {
    let (Some(_), Some((stem, _))) = (Format::of(path), path.rsplit_once('.')) else {
        return false;
    };
    let id = stem.rsplit(['-', '/']).next().unwrap_or_default();
    id.len() == NAME_ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads a file of [`FOLDER`] as far as it can be. Other people's files there hold nothing.
pub fn read(file_name: &str, bytes: &[u8]) -> Contents {
    let contents = contents(file_name, bytes);
    if !contents.records.is_empty() {
        return contents;
    }
    match contents.damage {
        None if is_named_as_ours(file_name) => {
            Contents::damaged(file_name, "it has no record in it")
        }
        Some(MadrError::NotText { .. }) if !is_named_as_ours(file_name) => Contents::default(),
        _ => contents,
    }
}

/// The records in a file from anywhere, all or none; none if `finish` did not write it.
pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Vec<Filed>, MadrError> {
    let Contents { records, damage } = contents(file_name, bytes);
    damage.map_or(Ok(records), Err)
}

fn contents(file_name: &str, bytes: &[u8]) -> Contents {
    let read = match Format::of(file_name) {
        Some(Format::Document) => read_document,
        Some(Format::Lines) => lines::read,
        None => return Contents::default(),
    };
    let text = String::from_utf8_lossy(bytes);
    let mut contents = read(file_name, &markdown::normalized(&text));
    if matches!(text, Cow::Owned(_)) {
        contents.damage = Some(MadrError::NotText { file: file_name.into() });
    }
    contents
}

fn read_document(file: &str, text: &str) -> Contents {
    let resolved = conflict::first_side(text);
    match parse_document(file, resolved.as_deref().unwrap_or(text)) {
        Ok(records) if resolved.is_some() && !records.is_empty() => {
            let cause = "it has conflict markers, and only their first side was read";
            Contents { records, ..Contents::damaged(file, cause) }
        }
        Ok(records) => Contents { records, damage: None },
        Err(damage) => Contents { records: Vec::new(), damage: Some(damage) },
    }
}

fn parse_document(file: &str, text: &str) -> Result<Vec<Filed>, MadrError> {
    let (Some(yaml), prose) = markdown::front_matter(text) else { return Ok(Vec::new()) };
    if !is_ours(file, front::version(yaml))? {
        return Ok(Vec::new());
    }
    let (mut filed, breaks) = front::parse(yaml).map_err(|e| MadrError::malformed(file, e))?;
    body::read_into(&mut filed.record, prose, breaks);
    filed.record = filed.record.inert();
    if filed.record.title.is_empty() {
        return Err(MadrError::malformed(file, "it has no title"));
    }
    Ok(vec![filed])
}

fn is_ours(file: &str, schema_version: Option<&str>) -> Result<bool, MadrError> {
    match schema_version.and_then(|text| text.split('.').next()?.parse().ok()) {
        Some(version) if version > VERSION => Err(MadrError::Newer { file: file.into(), version }),
        version => Ok(version == Some(VERSION)),
    }
}

/// The MADR document of one decision.
pub fn render(filed: &Filed) -> String {
    let front = front::render(filed, body::Breaks::of(&filed.record));
    format!("---\n{front}---\n\n{}", body::render(filed))
}

/// The id keeps names apart, so the slug may be cut short or be empty.
pub fn document_name(id: Id, record: &Record) -> String {
    format!("{}.md", stem(record.date, &record.title, id))
}

/// Named by its content, so that no two branches write different files under one name.
pub fn lines_name(branch: &str, first: &Record, content: &str) -> String {
    format!("{}.jsonl", stem(first.confirmed_on.or(first.date), branch, Id::of(content.as_bytes())))
}

fn stem(date: Option<DateTime<Utc>>, words: &str, id: Id) -> String {
    let date = date.map(|date| date.format("%Y-%m-%dT%H%M").to_string());
    // ASCII only: file systems disagree on the case and composition of other letters.
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(SLUG_BYTES);
    let parts = [
        date.as_deref().unwrap_or(""),
        slug.trim_end_matches('-'),
        &id.to_string()[..NAME_ID_DIGITS],
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests;
