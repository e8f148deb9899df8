//! Holds versions of a file against some lines.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::git::Repo;
use crate::model::Oid;
use crate::model::lines::{self, LineHash};

/// Tells the versions of a file from before the event from those after it.
pub enum Test {
    /// Each span is whole, whitespace aside.
    Intact(Vec<Vec<u8>>),
    /// It has more of these lines than the tip does.
    HasMore {
        lines: HashSet<LineHash>,
        than: usize,
    },
    Exists,
}

/// Versions of files, each read and hashed once however many anchors are held against it.
pub struct Blobs<'a> {
    repo: &'a Repo,
    lines: RefCell<HashMap<Oid, HashSet<LineHash>>>,
}

impl<'a> Blobs<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, lines: RefCell::default() }
    }

    pub fn at(&self, commit: Oid, path: &str) -> Result<Option<Oid>> {
        self.repo.objects().blob_at(self.repo.objects().tree_of(commit)?, path)
    }

    /// How many of some lines a file has. A partial clone fetches nothing for this.
    pub fn count_among(&self, wanted: &HashSet<LineHash>, blob: Option<Oid>) -> Result<usize> {
        let Some(blob) = blob else { return Ok(0) };
        let mut known = self.lines.borrow_mut();
        if let Entry::Vacant(unread) = known.entry(blob) {
            let text = self.repo.objects().local_text(blob)?.unwrap_or_default();
            unread.insert(lines::hashes(&text).into_iter().collect());
        }
        Ok(wanted.intersection(&known[&blob]).count())
    }

    pub fn passes(&self, test: &Test, blob: Option<Oid>) -> Result<bool> {
        let Some(id) = blob else { return Ok(false) };
        Ok(match test {
            Test::Intact(spans) => {
                let text = squeezed(&self.repo.objects().local_text(id)?.unwrap_or_default());
                spans.iter().all(|span| memchr::memmem::find(&text, span).is_some())
            }
            Test::HasMore { lines, than } => self.count_among(lines, blob)? > *than,
            Test::Exists => true,
        })
    }
}

pub fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
