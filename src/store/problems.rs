//! What is stored and cannot be read in full. It is skipped and named, never dropped in silence.

use miette::Result;
use serde::Serialize;

use super::Store;
use crate::git::Repo;
use crate::model::{Oid, madr};

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub path: String,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// A file in the ledger's tree. Anyone who can push may have put it there.
    Entry,
    Pending,
    DecisionFile,
}

impl Problem {
    pub(super) fn entry(path: &str, cause: impl ToString) -> Self {
        Self { kind: ProblemKind::Entry, path: path.to_owned(), cause: cause.to_string() }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.kind {
            ProblemKind::Entry => "the ledger's entry",
            ProblemKind::Pending => "the pending record",
            ProblemKind::DecisionFile => "the decision file",
        };
        write!(f, "{what} {}: {}", self.path, self.cause)
    }
}

impl Store {
    /// The problems that bear on what is recalled at HEAD.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.problems_at(self.git.refs().head()?)
    }

    /// Pending records first, then the revision's decision files, then the ledger's entries.
    pub fn problems_at(&self, tip: Option<Oid>) -> Result<Vec<Problem>> {
        // This takes in the revision's decision files.
        self.reachable(tip)?;
        let mut problems = self.damaged_pending()?;
        let mut entries = Vec::new();
        let read = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get(1)?));
        let skipped: Vec<(String, String)> =
            self.cache()?.rows("SELECT path, cause FROM problems", [], read)?;
        for (path, cause) in skipped {
            if !path.starts_with(madr::FOLDER) {
                entries.push(Problem::entry(&path, cause));
            } else if let Some(tip) = tip
                && let Some(cause) = self.damage_to_file(tip, &path)?
            {
                problems.push(Problem { kind: ProblemKind::DecisionFile, path, cause });
            }
        }
        problems.extend(entries);
        Ok(problems)
    }

    /// The cache lists the files that were damaged at any revision, so this one is asked.
    fn damage_to_file(&self, tip: Oid, path: &str) -> Result<Option<String>> {
        let Some(blob) = self.git.objects().blob_at(self.git.objects().tree_of(tip)?, path)? else {
            return Ok(None);
        };
        Ok(read_decision_file(&self.git, path, blob)?.damage.map(|damage| damage.cause()))
    }
}

/// What can be read of a committed decision file.
pub(super) fn read_decision_file(repo: &Repo, name: &str, blob: Oid) -> Result<madr::Contents> {
    Ok(match repo.objects().blob_within(blob, madr::MAX_FILE_BYTES)? {
        Some(bytes) => madr::read(name, &bytes),
        None => madr::Contents::damaged(name, "it is over the size limit"),
    })
}
