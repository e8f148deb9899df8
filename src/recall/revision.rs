//! One revision: its files, and the links and pending records that count there.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};

use miette::Result;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::git::{Generated, Repo};
use crate::model::{Anchor, Id, Oid};
use crate::store::{AnchorRef, Cache, KeptIn, LinkRef, Pending, Reachable, Reader, Store};

pub(super) struct Revision<'a> {
    pub store: &'a Store,
    pub cache: &'a Cache,
    pub state: State,
    tree: OnceCell<Option<Oid>>,
    generated: OnceCell<Generated>,
}

/// What another thread needs to see the same revision.
#[derive(Clone)]
pub(super) struct State {
    pub tip: Option<Oid>,
    /// Files are read from the work tree, not from the tip.
    pub is_work_tree: bool,
    pub reachable: Reachable,
    pub pending: Vec<Pending>,
}

/// A revision on its way to another thread, which reads the cache through a connection of its own.
pub struct Twin {
    reader: Reader,
    state: State,
}

impl Twin {
    pub(super) fn open<R>(
        &self,
        repo: Repo,
        work: impl FnOnce(Revision<'_>) -> Result<R>,
    ) -> Result<R> {
        work(Revision::new(&self.reader.open(repo)?, self.state.clone())?)
    }
}

impl<'a> Revision<'a> {
    pub fn new(store: &'a Store, state: State) -> Result<Self> {
        Ok(Self {
            store,
            cache: store.cache()?,
            state,
            tree: OnceCell::new(),
            generated: OnceCell::new(),
        })
    }

    pub fn repo(&self) -> &'a Repo {
        &self.store.git
    }

    pub fn is_generated(&self, path: &str) -> bool {
        self.generated().has(self.repo(), path)
    }

    pub fn generated(&self) -> &Generated {
        self.generated.get_or_init(|| Generated::new(self.repo()))
    }

    pub fn twin(&self) -> Twin {
        Twin { reader: self.cache.reader(), state: self.state.clone() }
    }

    pub fn counts(&self, link: &LinkRef) -> bool {
        self.state.reachable.counts(link)
    }

    pub fn waiting(&self, id: Id) -> Option<&Pending> {
        self.state.pending.iter().find(|pending| pending.id == id)
    }

    /// A record's links that count here, oldest first.
    pub fn links(&self, id: Id) -> Result<Vec<LinkRef>> {
        let mut links = self.cache.links_of(id)?;
        links.retain(|link| self.counts(link));
        // A decision file cannot put back what was detached.
        let is_only_filed =
            !links.is_empty() && links.iter().all(|link| link.kept_in == KeptIn::File);
        if is_only_filed && !self.cache.detaches(id)?.is_empty() {
            links.clear();
        }
        // Nor does a confirmation bring a decision to where it never was.
        if self.without_confirming(&links)?.is_empty() {
            links.clear();
        }
        links.sort_by_key(|link| (link.order, link.id));
        Ok(links)
    }

    /// The commit that undid a link's change here.
    pub fn undoing(&self, link: &LinkRef) -> Result<Option<Oid>> {
        self.cache.undoing(link, &self.state.reachable)
    }

    /// Whether an anchor counts here.
    pub fn is_in_use(&self, AnchorRef { link, .. }: &AnchorRef) -> Result<bool> {
        Ok(self.counts(link) && self.has_anchors_in_use(link)?)
    }

    /// A decision file's anchors count only where the ledger has none, unless they are the places
    /// of a confirmation that the ledger lacks.
    fn has_anchors_in_use(&self, link: &LinkRef) -> Result<bool> {
        if link.kept_in == KeptIn::File
            && self.confirmation_in(link)?.is_none()
            && self.links(link.record)?.iter().any(|other| other.kept_in != KeptIn::File)
        {
            return Ok(false);
        }
        self.has_current_anchors(link)
    }

    /// The anchors on a path that count here, oldest first.
    pub fn anchors_at(&self, path: &str) -> Result<Vec<AnchorRef>> {
        let mut counted = Vec::new();
        for anchor in self.cache.anchors_at(path)? {
            if self.is_in_use(&anchor)? {
                counted.push(anchor);
            }
        }
        counted.sort_by_key(AnchorRef::oldest_first);
        Ok(counted)
    }

    /// A record's anchors on each of its commits in this history.
    pub fn anchors(&self, id: Id) -> Result<Vec<(Oid, Vec<Anchor>)>> {
        let mut anchors = indexmap::IndexMap::<Oid, Vec<Anchor>>::new();
        for link in self.links(id)? {
            if !self.has_anchors_in_use(&link)? {
                continue;
            }
            let known = anchors.entry(link.commit).or_default();
            let mut new = self.cache.anchors_of(link.row)?;
            new.retain(|anchor| !known.contains(anchor));
            known.extend(new);
        }
        Ok(anchors.into_iter().collect())
    }

    /// The paths of a record's anchors, attached or pending, sorted.
    pub fn anchored_paths(&self, id: Id) -> Result<Vec<String>> {
        let attached = self.anchors(id)?.into_iter().flat_map(|(_, anchors)| anchors);
        let counted = attached.filter(|anchor| anchor.given || !self.is_generated(&anchor.path));
        let mut paths: Vec<_> = counted.map(|anchor| anchor.path).collect();
        paths.extend(
            self.waiting(id).into_iter().flat_map(Pending::anchors).map(|it| it.path.clone()),
        );
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The tip's tree, whether or not files are read from it.
    pub fn tree(&self) -> Result<Option<Oid>> {
        if let Some(&tree) = self.tree.get() {
            return Ok(tree);
        }
        let tree = self.state.tip.map(|tip| self.repo().objects().tree_of(tip)).transpose()?;
        Ok(*self.tree.get_or_init(|| tree))
    }

    /// The file that the tip has at a path.
    pub fn committed_blob(&self, path: &str) -> Result<Option<Oid>> {
        self.tree()?.map_or(Ok(None), |tree| self.repo().objects().blob_at(tree, path))
    }

    /// A file's text; empty if it is binary or too large.
    pub fn text(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if self.state.is_work_tree {
            let text = self.repo().work_tree().work_file(path)?;
            if text.is_some() || !self.is_left_out_of_checkout(path)? {
                return Ok(text);
            }
        }
        self.committed_blob(path)?.map(|blob| self.repo().objects().text(blob)).transpose()
    }

    /// The commits that blame is told to ignore, of those that this clone has. They are sorted.
    pub fn ignored_commits(&self) -> Result<Vec<Oid>> {
        let repo = self.repo();
        let mut lists = repo.config().all("blame.ignoreRevsFile");
        lists.retain(|list| !list.is_empty());
        lists.push(".git-blame-ignore-revs".to_owned());
        let mut commits = Vec::new();
        for list in lists {
            let text = self.text(&list)?.unwrap_or_default();
            for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
                let id = line.split('#').next().unwrap_or_default().trim().to_ascii_lowercase();
                commits.extend(id.parse().ok().filter(|&id: &Oid| repo.objects().has(id)));
            }
        }
        commits.sort_unstable();
        commits.dedup();
        Ok(commits)
    }

    /// Whether a sparse checkout has the file in its index, and not on disk.
    fn is_left_out_of_checkout(&self, path: &str) -> Result<bool> {
        let repo = self.repo();
        Ok(repo.config().boolean("core.sparseCheckout") == Some(true)
            && self.committed_blob(path)?.is_some()
            && !repo.work_tree().is_modified(path)?)
    }

    /// A number that changes whenever a file does, had without reading it.
    pub fn file_version(&self, path: &str) -> Result<u64> {
        if self.state.is_work_tree {
            if let Some(text) = self.repo().work_tree().unsaved(path) {
                return Ok(xxh3_64(text));
            }
            let Ok(file) = self.repo().work_dir()?.join(path).symlink_metadata() else {
                let is_sparse = self.repo().config().boolean("core.sparseCheckout") == Some(true);
                return if is_sparse { self.committed_version(path) } else { Ok(0) };
            };
            let mut hasher = Xxh3::new();
            (file.len(), file.modified().ok()).hash(&mut hasher);
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                // A program may put the time back, as `cp -p` does.
                (file.ino(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
            }
            return Ok(hasher.finish());
        }
        self.committed_version(path)
    }

    fn committed_version(&self, path: &str) -> Result<u64> {
        Ok(self.committed_blob(path)?.map_or(0, |blob| xxh3_64(blob.as_bytes())))
    }
}
