//! A commit with its change, as links are made from it and held against it.

use std::sync::OnceLock;

use foldhash::HashMap;
use miette::Result;

use crate::git::{Commit, Generated, Repo};
use crate::model::lines::LineHash;
use crate::model::{Anchor, FileChange, Id, Link, Oid, Origin, Sketch};
use crate::track::sketch::{ChangedLines, name_hash};
use crate::track::thresholds::SMALL_SKETCH;

/// It keeps hashes and no text, so that a commit of a whole project fits in memory.
pub struct CommitDiff {
    pub commit: Commit,
    pub files: Vec<ChangedFile>,
    pub lines: ChangedLines,
    /// The numbers of the files that have each name, or had it before a rename.
    by_name: HashMap<LineHash, Vec<usize>>,
    by_path: HashMap<String, usize>,
    sketch: OnceLock<Sketch>,
}

pub struct ChangedFile {
    /// Without its texts.
    pub change: FileChange,
    /// An anchor on the lines that it gains.
    additions: Option<Anchor>,
}

/// A hash of what amend, rebase, cherry-pick, mail and history filters keep of a commit.
pub fn commit_identity(commit: &Commit) -> u32 {
    let kept = format!("{}\0{}\0{}", commit.email, commit.authored, commit.subject());
    xxhash_rust::xxh3::xxh3_64(kept.as_bytes()) as u32
}

impl ChangedFile {
    /// The lines that it gains, without blank ones.
    pub fn added(&self) -> impl Iterator<Item = LineHash> {
        self.additions.iter().flat_map(Anchor::own_lines)
    }

    /// The change with its new text.
    pub fn read_new(&self, repo: &Repo) -> Result<FileChange> {
        Ok(FileChange { new: text(repo, self.change.new_blob)?, ..self.change.clone() })
    }
}

/// A submodule's commit, which this repository lacks, has no text.
fn text(repo: &Repo, blob: Option<Oid>) -> Result<Vec<u8>> {
    let Some(blob) = blob else { return Ok(Vec::new()) };
    Ok(repo.objects().local_text(blob)?.unwrap_or_default())
}

impl CommitDiff {
    pub fn read(repo: &Repo, id: Oid) -> Result<Self> {
        let commit = repo.objects().commit(id)?;
        Self::new(
            commit.clone(),
            repo.diffs().each_change(&commit, repo.diffs().changed_files(&commit)?)?,
        )
    }

    pub fn new(commit: Commit, changes: impl Iterator<Item = Result<FileChange>>) -> Result<Self> {
        let mut diff = Self {
            commit,
            files: Vec::new(),
            lines: ChangedLines::default(),
            by_name: HashMap::default(),
            by_path: HashMap::default(),
            sketch: OnceLock::new(),
        };
        for change in changes {
            let change = change?;
            let number = diff.files.len();
            diff.lines.add(&change);
            diff.by_name.entry(name_hash(&change.path)).or_default().push(number);
            diff.by_path.insert(change.path.clone(), number);
            if let Some(old_path) = &change.renamed_from {
                diff.by_path.entry(old_path.clone()).or_insert(number);
            }
            let additions = Anchor::additions(&change, |_| true);
            let change = FileChange { old: Vec::new(), new: Vec::new(), ..change };
            diff.files.push(ChangedFile { change, additions });
        }
        Ok(diff)
    }

    pub fn sketch(&self) -> &Sketch {
        self.sketch.get_or_init(|| self.lines.sketch(SMALL_SKETCH))
    }

    /// The number of the file that has a path, or had it before the commit renamed it.
    pub fn number_of(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The changed file that has a path after the commit.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.number_of(path).map(|number| &self.files[number]).filter(|it| it.change.path == path)
    }

    /// The numbers of the files with the same name as a path, in whatever folder.
    pub fn namesakes(&self, path: &str) -> &[usize] {
        self.by_name.get(&name_hash(path)).map_or(&[], Vec::as_slice)
    }

    /// The changes with both their texts.
    pub fn changes(&self, repo: &Repo) -> Result<Vec<FileChange>> {
        let read = |file: &ChangedFile| {
            Ok(FileChange { old: text(repo, file.change.old_blob)?, ..file.read_new(repo)? })
        };
        self.files.iter().map(read).collect()
    }

    /// The lines that the commit adds; failing that, the places of its deletions.
    pub fn inferred_anchors(&self, repo: &Repo) -> Result<Vec<Anchor>> {
        let mut additions: Vec<_> =
            self.files.iter().filter_map(|it| it.additions.clone()).collect();
        // If nothing else was added they stay, to know the commit by. Recall does not count them.
        let generated = Generated::new(repo);
        if additions.iter().any(|anchor| !generated.has(repo, &anchor.path)) {
            additions.retain(|anchor| !generated.has(repo, &anchor.path));
        }
        if additions.is_empty() { self.deletions(repo) } else { Ok(additions) }
    }

    pub fn deletions(&self, repo: &Repo) -> Result<Vec<Anchor>> {
        self.files.iter().map(|file| Ok(Anchor::deletions(&file.read_new(repo)?))).collect()
    }

    pub fn link(
        &self,
        repo: &Repo,
        record: Id,
        origin: Origin,
        anchors: Vec<Anchor>,
    ) -> Result<Link> {
        Ok(Link {
            record,
            commit: self.commit.id,
            parent: self.commit.parents.first().copied(),
            time: self.commit.committed,
            order_in_second: repo.graph().order_in_second(&self.commit)?,
            commit_identity: commit_identity(&self.commit),
            origin,
            from: None,
            evidence: None,
            overrides: Vec::new(),
            confirms: None,
            change: self.sketch().clone(),
            anchors: Anchor::bounded(anchors),
        })
    }
}
