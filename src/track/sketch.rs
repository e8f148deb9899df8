//! Makes the sketch of a change, and holds it against other changes.

use foldhash::HashSet;

use super::similarity::{Share, sample, total_weight};
use super::thresholds::SUBSTANTIAL;
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, LineHashes, weight};
use crate::model::{FileChange, Sketch};

/// All the hashes of a change, of which a sketch is a sample.
#[derive(Clone, Debug, Default)]
pub struct ChangedLines {
    pub added: HashSet<LineHash>,
    pub removed: HashSet<LineHash>,
    pub names: HashSet<LineHash>,
}

impl ChangedLines {
    pub fn of(changes: &[FileChange]) -> Self {
        let mut all = Self::default();
        for change in changes {
            all.add(change);
        }
        all
    }

    pub fn add(&mut self, change: &FileChange) {
        self.added.extend(change.added());
        self.removed.extend(change.removed());
        self.names.extend([name_hash(&change.path), name_hash(change.old_path())]);
        // A binary file, a rename or a reformat changes no line, so the blobs stand in.
        if change.hunks.is_empty() {
            self.added.extend(change.new_blob.map(blob_hash));
            self.removed.extend(change.old_blob.map(blob_hash));
        }
    }

    /// Keeps up to `size` hashes of each side.
    pub fn sketch(&self, size: usize) -> Sketch {
        let sample = |all: &HashSet<LineHash>, size| LineHashes(sample(all.iter().copied(), size));
        Sketch {
            added: sample(&self.added, size),
            removed: sample(&self.removed, size),
            names: sample(&self.names, size / 2),
        }
    }
}

impl Sketch {
    pub fn weight(&self) -> u32 {
        weight(&self.added) + weight(&self.removed)
    }

    /// The part of the sketch that a change lacks.
    pub fn lacking_in(&self, change: &ChangedLines) -> Self {
        let lacking = |own: &LineHashes, theirs: &HashSet<LineHash>| {
            LineHashes(own.iter().filter(|line| !theirs.contains(line)).copied().collect())
        };
        Self {
            added: lacking(&self.added, &change.added),
            removed: lacking(&self.removed, &change.removed),
            names: lacking(&self.names, &change.names),
        }
    }

    pub fn shares_a_file_with(&self, change: &ChangedLines) -> bool {
        self.names.iter().any(|name| change.names.contains(name))
    }

    /// Whether a whole tree, taken as added lines, shows the change: what it added is there, and
    /// what it removed is gone.
    pub fn has_happened_in(&self, tree: &ChangedLines) -> bool {
        let lines = self.added.iter().chain(self.removed.iter()).copied();
        let not_moved =
            lines.filter(|line| self.added.contains(line) != self.removed.contains(line));
        Share::of(not_moved, |line| tree.added.contains(&line) == self.added.contains(&line))
            .is_nearly_all()
    }

    /// Whether the sketch, if it is not a sample, weighs most of what a change does.
    pub fn is_most_of(&self, change: &ChangedLines) -> bool {
        Share::new(self.weight(), total_weight(change.added.iter().chain(&change.removed)))
            .is_most()
    }

    /// Whether a change holds the sketched one. It must have all of it unless that is both large
    /// and in the same files.
    pub fn is_within(&self, change: &ChangedLines) -> bool {
        let share = Share::new(self.weight() - self.lacking_in(change).weight(), self.weight());
        let is_large = self.weight() >= SUBSTANTIAL;
        let same_files = self.shares_a_file_with(change);
        if is_large && same_files {
            return share.is_nearly_all();
        }
        (is_large || same_files) && share.is_all()
    }
}

/// Stands for a file's name without its folders, which a history filter may change.
pub fn name_hash(path: &str) -> LineHash {
    LineHash::of_squeezed(path.rsplit('/').next().unwrap_or(path).as_bytes())
}
