//! Finds a folder of ADRs, and reads what is in it.

use std::collections::BTreeSet;

use miette::{Result, WrapErr};

use super::definitions::is_test_or_foreign;
use super::document;
use super::mentions::{self, Mentions, file_name, folder};
use super::parts::Adr;
use super::succession::Succession;
use super::{markup, observations};
use crate::git::Repo;
use crate::import::{Imported, Note};
use crate::model::target::is_within;
use crate::model::{Id, Kind, Oid, Record, Source, madr};
use crate::text::markdown;
use crate::text::vocabulary::fold;

/// A Kubernetes proposal keeps its status and date in this file, beside its README.
const METADATA_FILE: &str = "kep.yaml";

/// A record that a file holds.
#[derive(Default)]
pub struct Found {
    pub record: Record,
    pub file: String,
    /// Its file holds other ADRs too.
    pub shares_file: bool,
    pub number: Option<u32>,
    pub mentions: Mentions,
    pub succession: Succession,
    /// The addresses of the ADRs that it supersedes, once references are resolved.
    pub supersedes: Vec<String>,
}

impl Found {
    /// Tells it from the other ADRs.
    pub fn address(&self) -> String {
        if self.shares_file {
            format!("{}#{}", self.file, self.record.title)
        } else {
            self.file.clone()
        }
    }

    /// Equal for two readings that say the same, however the file was saved.
    pub fn content(&self) -> Id {
        let record = &self.record;
        if record.kind == Kind::Observation {
            // The earlier snowball logged one observation many times, with new times and sessions.
            return Source::key_of(&["observation", &record.title, &record.context]);
        }
        let record = Record { nonce: String::new(), ..record.clone() };
        let named: Vec<_> = self.mentions.paths.iter().chain(&self.mentions.names).collect();
        Id::of(&serde_json::to_vec(&(record, &self.supersedes, named)).expect("plain data"))
    }
}

/// Where files are read from.
#[derive(Clone, Copy)]
pub enum Version {
    WorkTree,
    Commit(Oid),
}

impl Version {
    /// The files at or under a path.
    pub fn files(self, repo: &Repo, path: &str) -> Result<Vec<String>> {
        let Self::Commit(commit) = self else { return repo.work_tree().work_files(path) };
        let root = repo.objects().tree_of(commit)?;
        let tree = match repo.objects().entry(root, path)? {
            _ if path.is_empty() => root,
            Some(entry) if entry.is_folder => entry.id,
            Some(_) => return Ok(vec![path.to_owned()]),
            None => return Ok(Vec::new()),
        };
        let inside = repo.objects().files(tree)?;
        Ok(inside.iter().filter_map(|(file, _)| mentions::joined(path, file)).collect())
    }

    pub fn read(self, repo: &Repo, file: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::WorkTree => repo.work_tree().work_file(file),
            Self::Commit(commit) => repo.objects().file_at(commit, file),
        }
    }
}

/// Whether a file of this name is read as ADRs are, and not as a dump.
pub fn can_read(path: &str) -> bool {
    markup::is_readable(path) || file_name(path) == observations::FILE_NAME
}

/// The outermost folder of a path whose name says that it holds ADRs.
pub fn adr_folder_of(path: &str) -> Option<&str> {
    const NAMES: [&str; 8] = [
        "adr",
        "adrs",
        "decisions",
        "decision records",
        "decision log",
        "architecture decisions",
        "architectural decisions",
        "architecture decision records",
    ];
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.find(|folder| NAMES.contains(&&*fold(file_name(folder))))
}

/// The folder that most likely holds the project's ADRs.
pub fn find_folder(repo: &Repo) -> Option<String> {
    let files =
        repo.objects().files(repo.objects().tree_of(repo.refs().head().ok()??).ok()?).ok()?;
    // adr-tools notes its folder here.
    let noted = repo.work_tree().work_file(".adr-dir").ok().flatten().unwrap_or_default();
    let noted = String::from_utf8_lossy(&noted);
    let noted = noted.trim().trim_start_matches("./").trim_end_matches('/');
    let mut candidates = BTreeSet::new();
    for (path, blob) in files.iter().filter(|(path, _)| markup::is_readable(path)) {
        let is_noted = !noted.is_empty() && is_within(path, noted);
        if let Some(folder) = if is_noted { Some(noted) } else { adr_folder_of(path) }
            && !is_test_or_foreign(folder)
        {
            // The noted folder sorts first, and then the shallowest.
            candidates.insert((folder != noted, folder.matches('/').count(), folder, path, *blob));
        }
    }
    let is_an_adr = |path: &str, blob| {
        let bytes = repo.objects().text(blob).unwrap_or_default();
        !is_ours(path, &bytes)
            && document::read(path, &String::from_utf8_lossy(&bytes), None).is_ok()
    };
    let found = candidates.into_iter().find(|&(.., path, blob)| is_an_adr(path, blob));
    found.map(|(_, _, folder, ..)| folder.to_owned())
}

fn is_ours(path: &str, bytes: &[u8]) -> bool {
    match madr::parse(path, bytes) {
        Ok(filed) => !filed.is_empty(),
        Err(error) => !matches!(error, madr::MadrError::NotText { .. }),
    }
}

pub fn read(
    repo: &Repo,
    version: Version,
    files: &[String],
    report: &mut Imported,
) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file_name(file) != METADATA_FILE) {
        if !can_read(file) {
            report.skipped.push(Note::new(file, "not Markdown, reStructuredText or AsciiDoc"));
            continue;
        }
        let Some(bytes) = version.read(repo, file)? else { continue };
        let read = match str::from_utf8(&bytes) {
            _ if is_ours(file, &bytes) => Err("written by finish, and read already"),
            Ok("") | Err(_) => Err("empty, binary, a link, over 8 MB or not UTF-8"),
            Ok(text) if file_name(file) == observations::FILE_NAME => {
                Ok(read_observations(file, text, report))
            }
            Ok(text) => read_document(file, text, metadata(repo, version, file)?, report),
        };
        match read {
            Ok(records) => found.extend(records),
            Err(reason) => report.skipped.push(Note::new(file, reason)),
        }
    }
    for found in &mut found {
        found.record.source.file = Some(found.file.clone());
        let cleaned = std::mem::take(&mut found.record).cleaned();
        found.record = cleaned
            .map_err(miette::Report::new)
            .wrap_err(format!("cannot import {}; nothing was added", found.file))?;
    }
    Ok(found)
}

/// The file that may hold a document's metadata.
pub fn metadata_file(document: &str) -> Option<String> {
    if file_name(document) != "README.md" {
        return None;
    }
    mentions::joined(folder(document), METADATA_FILE)
}

fn metadata(repo: &Repo, version: Version, document: &str) -> Result<Option<String>> {
    let Some(file) = metadata_file(document) else { return Ok(None) };
    let bytes = version.read(repo, &file)?;
    Ok(bytes.map(|bytes| markdown::normalized(&String::from_utf8_lossy(&bytes))))
}

fn read_document(
    file: &str,
    text: &str,
    metadata: Option<String>,
    report: &mut Imported,
) -> Result<Vec<Found>, &'static str> {
    let adrs = document::read(file, text, metadata.as_deref())?;
    let mut found = Vec::new();
    for Adr { record, number, is_entry, succession, mentions, doubts } in adrs {
        report.doubts.extend(doubts.into_iter().map(|doubt| Note::new(file, doubt)));
        found.push(Found {
            record,
            file: file.to_owned(),
            shares_file: is_entry,
            number,
            mentions,
            succession,
            supersedes: Vec::new(),
        });
    }
    Ok(found)
}

fn read_observations(file: &str, text: &str, report: &mut Imported) -> Vec<Found> {
    let mut found = Vec::new();
    for (number, line) in
        (1..).zip(markdown::normalized(text).lines()).filter(|(_, l)| !l.trim().is_empty())
    {
        match observations::read(line) {
            Ok((record, named)) if !record.title.is_empty() => {
                let paths: Vec<_> = named.iter().flat_map(|path| readings(path)).collect();
                let mentions = Mentions { decided_paths: paths.clone(), paths, names: Vec::new() };
                found.push(Found { record, file: file.to_owned(), mentions, ..Found::default() });
            }
            _ => report.skipped.push(Note::new(
                format!("{file}:{number}"),
                "not a JSON object with an observation's content",
            )),
        }
    }
    found
}

/// A path from the root of someone else's disk could begin in the repository at any folder.
fn readings(path: &str) -> Vec<String> {
    if !path.starts_with('/') {
        return mentions::paths(&format!("./{path}"), "").into_iter().collect();
    }
    let endings = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    endings
        .filter(|ending| ending.contains('/') && !ending.contains(".."))
        .map(str::to_owned)
        .collect()
}
