//! A bounded sample of a change, to know it again without its commit.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::FileChange;
use super::anchor::blob_hash;
use super::lines::{LineHash, LineHashes, weight};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sketch {
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub added: LineHashes,
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub removed: LineHashes,
    /// The files' names without their folders, which a history filter may change.
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub names: LineHashes,
}

/// All of a change's prints, to hold sketches against.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub added: HashSet<LineHash>,
    pub removed: HashSet<LineHash>,
    pub names: HashSet<LineHash>,
}

impl Outline {
    pub fn of(changes: &[FileChange]) -> Self {
        let mut outline = Self::default();
        for change in changes {
            outline.added.extend(change.added());
            outline.removed.extend(change.removed());
            outline.names.extend([name_print(&change.path), name_print(change.old_path())]);
            // A binary file, a rename or a reformat changes no line, so the blobs stand in.
            if change.hunks.is_empty() {
                outline.added.extend(change.new_blob.map(blob_hash));
                outline.removed.extend(change.old_blob.map(blob_hash));
            }
        }
        outline
    }

    /// Keeps up to `size` prints of each side.
    pub fn sketch(&self, size: usize) -> Sketch {
        let sample = |prints: &HashSet<LineHash>, size| sample(prints.iter().copied(), size);
        Sketch {
            added: sample(&self.added, size),
            removed: sample(&self.removed, size),
            names: sample(&self.names, size / 2),
        }
    }
}

impl Sketch {
    /// How many prints of each side a link keeps.
    pub const OF_A_COMMIT: usize = 12;

    pub fn prints(&self) -> impl Iterator<Item = LineHash> {
        self.added.iter().chain(self.removed.iter()).copied()
    }

    /// A few prints by which an index finds the sketch.
    pub fn keys(&self) -> impl Iterator<Item = LineHash> {
        self.added.iter().take(3).chain(self.removed.iter().take(3)).copied()
    }

    pub fn weight(&self) -> u32 {
        weight(&self.added) + weight(&self.removed)
    }

    /// The part of the sketch that the change lacks.
    pub fn lacking_in(&self, change: &Outline) -> Self {
        let lacking = |prints: &LineHashes, held: &HashSet<LineHash>| {
            LineHashes(prints.iter().filter(|print| !held.contains(print)).copied().collect())
        };
        let (added, removed) =
            (lacking(&self.added, &change.added), lacking(&self.removed, &change.removed));
        Self { added, removed, names: lacking(&self.names, &change.names) }
    }

    /// Whether a whole tree, outlined as if it were added, shows the change: what it added is
    /// mostly there, and what it removed is mostly gone.
    pub fn has_happened_in(&self, tree: &Outline) -> bool {
        let (mut shown, mut all) = (0, 0);
        for print in self.prints() {
            let (added, removed) = (self.added.contains(&print), self.removed.contains(&print));
            if added != removed {
                all += print.weight();
                shown += if tree.added.contains(&print) == added { print.weight() } else { 0 };
            }
        }
        all > 0 && shown * 4 >= all * 3
    }

    /// Whether the sketch, if it is not a sample, weighs at least half as much as the change.
    pub fn is_most_of(&self, change: &Outline) -> bool {
        let whole: u64 =
            change.added.iter().chain(&change.removed).map(|print| u64::from(print.weight())).sum();
        u64::from(self.weight()) * 2 >= whole
    }

    /// Whether the change holds the sketched one: most of a large one, all of a small one.
    pub fn is_within(&self, change: &Outline) -> bool {
        let (whole, lacking) = (self.weight(), self.lacking_in(change));
        let same_files = lacking.names.len() < self.names.len();
        match whole {
            0 => false,
            1..100 => same_files && lacking.weight() == 0,
            _ if same_files => lacking.weight() * 4 <= whole,
            _ => whole >= 200 && lacking.weight() == 0,
        }
    }
}

pub fn name_print(path: &str) -> LineHash {
    LineHash::of_squeezed(path.rsplit('/').next().unwrap_or(path).as_bytes())
}

/// The `size` smallest prints, telling ones first. Equal texts give equal samples.
pub fn sample(prints: impl Iterator<Item = LineHash>, size: usize) -> LineHashes {
    let mut prints: Vec<_> = prints.filter(|&print| print != LineHash::BLANK).collect();
    prints.sort_unstable_by_key(|print| (!print.is_telling(), *print));
    prints.dedup();
    prints.truncate(size);
    LineHashes(prints)
}
