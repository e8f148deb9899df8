//! Goes back along first parents to the commits that changed one file. It never fetches.

use std::cell::RefCell;

use gix::commitgraph;
use miette::Result;

use super::path_filters::{Keys, PathFilters};
use super::{Graph, OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;

pub struct FileLog<'a> {
    repo: &'a Repo,
    graph: Option<&'a commitgraph::Graph>,
    filters: PathFilters,
    /// The path that was last found, and the ids that led to it, the file's last. A folder that
    /// is still the same need not be read.
    way: RefCell<(String, Vec<Oid>)>,
}

/// What a commit has at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtPath {
    File(Oid),
    Nothing,
    /// This clone lacks a tree on the way.
    Unknown,
}

impl<'a> Graph<'a> {
    pub fn file_log(&self) -> Result<FileLog<'a>> {
        let repo = self.repo;
        let store = repo.gix.objects.store_ref();
        let graph = self.trusted_commit_graph()?;
        let filters = graph.and_then(|graph| {
            PathFilters::read(&store.path().join("info"), graph.num_commits() as usize)
        });
        Ok(FileLog { repo, graph, filters: filters.unwrap_or_default(), way: RefCell::default() })
    }
}

impl FileLog<'_> {
    pub fn at(&self, commit: Oid, path: &str) -> Result<AtPath> {
        self.in_tree(self.tree_of(commit)?, path)
    }

    /// The nearest of a commit and its first parents whose own first parent lacks this version of
    /// the file, or that has no parent.
    pub fn last_change(&self, mut commit: Oid, path: &str, blob: Oid) -> Result<Oid> {
        let keys = Keys::of(path);
        loop {
            commit = self.skip_filtered(commit, &keys)?;
            let Some(parent) = self.first_parent(commit)? else { return Ok(commit) };
            match self.at(parent, path)? {
                AtPath::File(found) if found == blob => commit = parent,
                _ => return Ok(commit),
            }
        }
    }

    /// As [`Graph::adding_or_deleting`], for a file. `None` unless the commit graph has `since`, and
    /// filters by which this is quicker than git. Running git was a tenth of a first review.
    pub fn adding_or_deleting(&self, path: &str, since: Oid, tip: Oid) -> Result<Option<Vec<Oid>>> {
        let generation = |id| Some(self.graph?.commit_by_id(to_gix(id))?.generation());
        let Some(oldest) = generation(since) else { return Ok(None) };
        if self.filters.is_empty() {
            return Ok(None);
        }
        let keys = Keys::of(path);
        let mut found = Vec::new();
        let mut next = Some(tip);
        while let Some(commit) = next {
            let commit = self.skip_filtered(commit, &keys)?;
            if generation(commit).is_some_and(|own| own <= oldest)
                && self.repo.graph().is_ancestor(commit, since)?
            {
                break;
            }
            next = self.first_parent(commit)?;
            let after = self.at(commit, path)?;
            let before = next.map_or(Ok(AtPath::Nothing), |parent| self.at(parent, path))?;
            if before == AtPath::Unknown || after == AtPath::Unknown {
                return Ok(None);
            }
            if (before == AtPath::Nothing) != (after == AtPath::Nothing) {
                found.push(commit);
            }
        }
        found.reverse();
        Ok(Some(found))
    }

    /// The commits that changed a file, latest first, back to the one that wrote it from nothing.
    /// `None` unless there are filters, and none of those commits is a merge or may have renamed it.
    pub fn whole_straight_past(&self, tip: Oid, path: &str) -> Result<Option<Vec<Oid>>> {
        if self.filters.is_empty() {
            return Ok(None);
        }
        let mut changes = Vec::new();
        let mut next = tip;
        while let AtPath::File(blob) = self.at(next, path)? {
            let commit = self.repo.objects().commit(self.last_change(next, path, blob)?)?;
            changes.push(commit.id);
            next = match commit.parents[..] {
                [] => return Ok(Some(changes)),
                [parent] => parent,
                _ => return Ok(None),
            };
            if self.at(next, path)? == AtPath::Nothing {
                let files = self.repo.diffs().changed_files(&commit)?;
                return Ok(files.iter().all(|file| file.new.is_some()).then_some(changes));
            }
        }
        Ok(None)
    }

    /// The first commit from here on of which the filters do not say that it left the path alone.
    fn skip_filtered(&self, commit: Oid, keys: &Keys) -> Result<Oid> {
        let Some(graph) = self.graph else { return Ok(commit) };
        let Some(mut position) = graph.lookup(to_gix(commit)) else { return Ok(commit) };
        while self.filters.rules_out(position.0 as usize, keys)
            && let Some(parent) = graph.commit_at(position).parent1().or_git()?
        {
            position = parent;
        }
        Ok(from_gix(graph.id_at(position)))
    }

    pub fn first_parent(&self, commit: Oid) -> Result<Option<Oid>> {
        if let Some(graph) = self.graph
            && let Some(commit) = graph.commit_by_id(to_gix(commit))
        {
            return Ok(commit.parent1().or_git()?.map(|parent| from_gix(graph.id_at(parent))));
        }
        Ok(self.repo.objects().commit(commit)?.parents.first().copied())
    }

    fn tree_of(&self, commit: Oid) -> Result<Oid> {
        match self.graph.and_then(|graph| graph.commit_by_id(to_gix(commit))) {
            Some(commit) => Ok(from_gix(commit.root_tree_id())),
            None => self.repo.objects().tree_of(commit),
        }
    }

    fn in_tree(&self, tree: Oid, path: &str) -> Result<AtPath> {
        let (last_path, way) = &mut *self.way.borrow_mut();
        if last_path != path {
            path.clone_into(last_path);
            way.clear();
        }
        let objects = self.repo.objects();
        let mut found = vec![tree];
        let mut is_folder = true;
        for (depth, name) in path.split('/').enumerate() {
            if !is_folder {
                return Ok(AtPath::Nothing);
            }
            if way.get(depth) == Some(&found[depth]) {
                found.extend(&way[depth + 1..]);
                is_folder = false;
                break;
            }
            if !objects.has(found[depth]) {
                return Ok(AtPath::Unknown);
            }
            let Some(entry) = objects.entry(found[depth], name)? else {
                return Ok(AtPath::Nothing);
            };
            found.push(entry.id);
            is_folder = entry.is_folder;
        }
        if is_folder {
            return Ok(AtPath::Nothing);
        }
        *way = found;
        Ok(AtPath::File(way[way.len() - 1]))
    }
}
