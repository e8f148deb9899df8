//! Finds a folder of ADRs, and reads what is in it.

use std::collections::BTreeSet;

use miette::{Diagnostic, Result, WrapErr};
use thiserror::Error;

use super::document::{self, Adr};
use super::mentions::{self, file_name};
use super::outline::words;
use super::{markup, observations};
use crate::git::Repo;
use crate::import::{Imported, Note};
use crate::model::target::is_within;
use crate::model::{Id, Kind, Record, Source, madr};
use crate::text::markdown;

#[derive(Debug, Error, Diagnostic)]
#[error("{0} has no files that git tracks or would track")]
#[diagnostic(help("give the folder that holds the ADRs; ignored files are not read"))]
struct Empty(String);

/// A record that a file holds.
pub struct Found {
    pub record: Record,
    pub file: String,
    /// What may be paths of code that it speaks of.
    pub paths: Vec<String>,
    /// Files of other ADRs, once [`resolve_succession`] has run; until then, the words naming them.
    pub supersedes: Vec<String>,
    pub superseded_by: Vec<String>,
}

impl Found {
    /// Equal for two readings that say the same, however the file was saved.
    pub fn content(&self) -> Id {
        let record = &self.record;
        if record.kind == Kind::Observation {
            // The earlier snowball logged one observation many times, with new times and sessions.
            return Source::key_of(&["observation", &record.title, &record.context]);
        }
        let record = Record { nonce: String::new(), ..record.clone() };
        Id::of(&serde_json::to_vec(&(record, &self.supersedes, &self.paths)).expect("plain data"))
    }
}

/// Whether a file of this name is read as ADRs are, and not as a dump.
pub fn can_read(path: &str) -> bool {
    markup::is_readable(path) || file_name(path) == observations::FILE_NAME
}

/// The folder that most likely holds the project's ADRs.
pub fn find_folder(repo: &Repo) -> Option<String> {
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
    const FOREIGN: [&str; 7] =
        ["vendor", "node_modules", "third_party", "test", "tests", "fixtures", "testdata"];
    let files =
        repo.objects().files(repo.objects().tree_of(repo.refs().head().ok()??).ok()?).ok()?;
    // adr-tools notes its folder here.
    let noted = repo.work_tree().work_file(".adr-dir").ok().flatten().unwrap_or_default();
    let noted = String::from_utf8_lossy(&noted);
    let noted = noted.trim().trim_start_matches("./").trim_end_matches('/');
    let candidates =
        files.iter().filter(|(path, _)| markup::is_readable(path)).filter_map(|(path, blob)| {
            let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            let folder = folders
                .find(|&folder| folder == noted || NAMES.contains(&&*words(file_name(folder))))?;
            let is_foreign = folder.split('/').any(|name| FOREIGN.contains(&name));
            (!is_foreign)
                .then(|| (folder != noted, folder.matches('/').count(), folder, path, *blob))
        });
    let is_an_adr = |path: &str, blob| {
        let bytes = repo.objects().text(blob).unwrap_or_default();
        !is_ours(path, &bytes)
            && document::read(file_name(path), &String::from_utf8_lossy(&bytes)).is_ok()
    };
    let mut candidates = candidates.collect::<BTreeSet<_>>().into_iter();
    candidates
        .find(|&(.., path, blob)| is_an_adr(path, blob))
        .map(|(_, _, folder, ..)| folder.to_owned())
}

fn is_ours(path: &str, bytes: &[u8]) -> bool {
    match madr::parse(path, bytes) {
        Ok(filed) => !filed.is_empty(),
        Err(error) => !matches!(error, madr::MadrError::NotText { .. }),
    }
}

pub fn read(repo: &Repo, folder: &str, report: &mut Imported) -> Result<Vec<Found>> {
    let files = repo.work_tree().work_files(folder)?;
    if files.is_empty() {
        return Err(Empty(folder.to_owned()).into());
    }
    let mut found = Vec::new();
    for file in files {
        let Some(bytes) = repo.work_tree().work_file(&file)? else { continue };
        let read = match str::from_utf8(&bytes) {
            _ if is_ours(&file, &bytes) => Err("written by finish, and read already"),
            _ if !can_read(&file) => Err("not Markdown, reStructuredText or AsciiDoc"),
            Ok("") | Err(_) => Err("empty, binary, a link, over 8 MB or not UTF-8"),
            Ok(text) if file_name(&file) == observations::FILE_NAME => {
                Ok(read_observations(&file, text, report))
            }
            Ok(text) => read_document(&file, text, report).map(|adr| vec![adr]),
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

fn read_document(file: &str, text: &str, report: &mut Imported) -> Result<Found, &'static str> {
    let Adr { record, supersedes, superseded_by, doubts } = document::read(file_name(file), text)?;
    report.doubts.extend(doubts.into_iter().map(|doubt| Note::new(file, doubt)));
    // A link to another ADR, or to a picture beside it, does not make that its subject.
    let home = file.rsplit_once('/').map(|(home, _)| home);
    let is_elsewhere = |path: &String| {
        path != file && home.is_none_or(|home| !is_within(path, home) && !is_within(home, path))
    };
    let paths = mentions::paths(text, file).into_iter().filter(is_elsewhere).collect();
    Ok(Found { record, file: file.to_owned(), paths, supersedes, superseded_by })
}

fn read_observations(file: &str, text: &str, report: &mut Imported) -> Vec<Found> {
    let mut found = Vec::new();
    for (number, line) in
        (1..).zip(markdown::normalized(text).lines()).filter(|(_, l)| !l.trim().is_empty())
    {
        match observations::read(line) {
            Ok((record, named)) if !record.title.is_empty() => {
                let paths = named.iter().flat_map(|path| readings(path)).collect();
                let (supersedes, superseded_by) = Default::default();
                found.push(Found {
                    record,
                    file: file.to_owned(),
                    paths,
                    supersedes,
                    superseded_by,
                });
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

/// Turns what ADRs say of each other into the files that each one supersedes.
pub fn resolve_succession<'a>(found: &mut [Found], earlier: impl Iterator<Item = &'a String>) {
    let files: BTreeSet<_> =
        found.iter().map(|found| found.file.clone()).chain(earlier.cloned()).collect();
    let files: Vec<_> = files.iter().map(String::as_str).collect();
    let mut pairs = BTreeSet::new();
    for found in found.iter() {
        let named = |texts: &[String]| {
            texts
                .iter()
                .flat_map(|text| mentions::adrs(text, &found.file, &files))
                .collect::<Vec<_>>()
        };
        pairs.extend(
            named(&found.supersedes).into_iter().map(|old| (found.file.clone(), old.to_owned())),
        );
        pairs.extend(
            named(&found.superseded_by).into_iter().map(|new| (new.to_owned(), found.file.clone())),
        );
    }
    for found in found {
        let own = pairs.iter().filter(|(new, _)| *new == found.file);
        found.supersedes = own.map(|(_, old)| old.clone()).collect();
    }
}
