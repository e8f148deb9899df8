//! Holds a suggested anchor against the file that is asked about, before its own file is read.
//!
//! On git/git, nine in ten suggestions share no more than an `#include` with the file. Reading all
//! of their files was a quarter of a first `why`.

use serde::{Deserialize, Serialize};

use crate::model::Anchor;
use crate::model::lines::LineHash;
use crate::track::Block;
use crate::track::find::{Haystack, Trust};
use crate::track::similarity::{Share, telling};

/// All that an anchor itself knows of its file.
#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    pub path: String,
    blocks: Vec<Block>,
    sample: Vec<LineHash>,
}

/// How much of an anchor a file has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    None,
    /// Too little for a move. The anchor's file, if that is gone, may have been renamed and edited.
    Slight,
    Close,
}

impl From<&Anchor> for Outline {
    fn from(anchor: &Anchor) -> Self {
        Self { path: anchor.path.clone(), blocks: anchor.blocks(), sample: anchor.sample.to_vec() }
    }
}

impl Outline {
    /// Its telling lines, with their neighbours.
    pub fn lines(&self) -> impl Iterator<Item = LineHash> {
        let of_blocks = self
            .blocks
            .iter()
            .flat_map(|block| block.lines.iter().chain(&block.before).chain(&block.after));
        telling(of_blocks.chain(&self.sample))
    }

    /// `has` says whether the file has a line, or is the blob that the hash stands for.
    pub fn likeness(&self, file: &Haystack, has: impl Fn(LineHash) -> bool) -> Likeness {
        let share = Share::of(self.lines(), &has);
        let is_whole_file = self.blocks.is_empty();
        if share.is_nearly_all() || (is_whole_file && share.is_some()) {
            return Likeness::Close;
        }
        let mut blocks = self.blocks.iter().filter(|block| block.could_be_same_code(&has));
        if blocks.any(|block| file.find_one(block, Trust::Stranger).is_same_code()) {
            return Likeness::Close;
        }
        if share.is_some() { Likeness::Slight } else { Likeness::None }
    }
}
