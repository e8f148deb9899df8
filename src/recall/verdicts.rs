//! Keeps whether each decision's code is gone, with all that it was worked out from.
//!
//! Without this, the start of every session on git/git takes over 100 ms.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::growth::commits_since;
use super::{Basis, Recall};
use crate::model::{Id, Oid};

#[derive(Serialize, Deserialize)]
struct Verdict {
    is_gone: bool,
    tip: Oid,
    /// While this is the same, only the files' contents can have changed.
    basis: Basis,
    /// A hash of the decision's links and confirmations.
    links: u64,
    files: BTreeMap<String, File>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct File {
    version: u64,
    is_generated: bool,
    /// If lines were followed through the file: a hash of all the anchors on it.
    anchors: Option<u64>,
}

pub(super) struct Verdicts<'a> {
    recall: &'a Recall<'a>,
    tip: Oid,
    basis: Option<Basis>,
    /// Each file as it was when first looked at, so that no version is newer than the text read.
    files: HashMap<String, File>,
    anchors: HashMap<String, u64>,
    leads_here: HashMap<Oid, bool>,
    /// What the next verdict rests on. `None` if any file could change it.
    seen: Option<BTreeMap<String, File>>,
    news: Vec<(Id, Verdict)>,
}

impl<'a> Verdicts<'a> {
    pub fn new(recall: &'a Recall<'a>, tip: Oid) -> Result<Self> {
        Ok(Self {
            recall,
            tip,
            basis: recall.basis()?,
            files: HashMap::default(),
            anchors: HashMap::default(),
            leads_here: HashMap::default(),
            seen: Some(BTreeMap::new()),
            news: Vec::new(),
        })
    }

    /// Whether a decision is gone, if an earlier verdict still holds.
    pub fn known(&mut self, id: Id) -> Result<Option<bool>> {
        let Some(basis) = self.basis else { return Ok(None) };
        let Some(kept) = self.recall.revision.cache.verdict::<Verdict>(id)? else {
            return Ok(None);
        };
        for (path, then) in &kept.files {
            let now = self.file(path)?;
            if now.version != then.version || now.is_generated != then.is_generated {
                return Ok(None);
            }
        }
        let is_gone = kept.is_gone;
        if kept.basis != basis {
            if !self.outlasts_new_commits(id, &kept)? {
                return Ok(None);
            }
            self.news.push((id, Verdict { tip: self.tip, basis, ..kept }));
        }
        Ok(Some(is_gone))
    }

    fn outlasts_new_commits(&mut self, id: Id, kept: &Verdict) -> Result<bool> {
        if !self.leads_here.contains_key(&kept.tip) {
            let since = commits_since(&self.recall.store.git, kept.tip, self.tip)?;
            self.leads_here.insert(kept.tip, since.is_some());
        }
        for (path, file) in &kept.files {
            if let Some(then) = file.anchors
                && !(self.leads_here[&kept.tip] && then == self.anchors_on(path)?)
            {
                return Ok(false);
            }
        }
        Ok(kept.links == self.links_of(id)?)
    }

    pub fn will_read(&mut self, path: &str) -> Result<()> {
        let file = self.file(path)?;
        if let Some(seen) = &mut self.seen {
            seen.entry(path.to_owned()).or_insert(file);
        }
        Ok(())
    }

    pub fn will_follow(&mut self, path: &str) -> Result<()> {
        let file = File { anchors: Some(self.anchors_on(path)?), ..self.file(path)? };
        if let Some(seen) = &mut self.seen {
            seen.insert(path.to_owned(), file);
        }
        Ok(())
    }

    pub fn cannot_keep(&mut self) {
        self.seen = None;
    }

    /// Takes the verdict that rests on the files named since the last one.
    pub fn conclude(&mut self, id: Id, is_gone: bool) -> Result<()> {
        if let (Some(files), Some(basis)) = (self.seen.replace(BTreeMap::new()), self.basis) {
            let links = self.links_of(id)?;
            self.news.push((id, Verdict { is_gone, tip: self.tip, basis, links, files }));
        }
        Ok(())
    }

    pub fn save(self) {
        self.recall.store.save_verdicts(&self.news);
    }

    fn file(&mut self, path: &str) -> Result<File> {
        if !self.files.contains_key(path) {
            let version = self.recall.revision.file_version(path)?;
            let is_generated = self.recall.is_generated(path);
            self.files.insert(path.to_owned(), File { version, is_generated, anchors: None });
        }
        Ok(self.files[path])
    }

    fn anchors_on(&mut self, path: &str) -> Result<u64> {
        if !self.anchors.contains_key(path) {
            let anchors = self.recall.revision.anchors_at(path)?;
            let links: Vec<_> = anchors.iter().map(|anchor| anchor.link.id).collect();
            self.anchors.insert(path.to_owned(), hash(links));
        }
        Ok(self.anchors[path])
    }

    fn links_of(&self, id: Id) -> Result<u64> {
        let revision = &self.recall.revision;
        let links = revision.links(id)?;
        let latest = revision.confirmations_among(id, &links)?.pop();
        let ids: Vec<_> = links.iter().map(|link| link.id).collect();
        Ok(hash((ids, latest.map(|(confirmation, _)| confirmation))))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}
