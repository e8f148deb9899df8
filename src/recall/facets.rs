//! The kinds of question that a recall answers. Each is a handle with one job, and costs nothing to make.

use super::Recall;

/// What bears on some lines, files or folders.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub(super) recall: &'a Recall<'a>,
}

/// Decisions by commit, by date and by weight, and selections from them.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub(super) recall: &'a Recall<'a>,
}

/// Questions in words.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub(super) recall: &'a Recall<'a>,
}

/// The decisions that a change touches.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    pub(super) recall: &'a Recall<'a>,
}

/// The rejected options that a change or a plan takes up.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub(super) recall: &'a Recall<'a>,
}

/// Whether decisions' code has changed or gone.
#[derive(Clone, Copy)]
pub struct Staleness<'a> {
    pub(super) recall: &'a Recall<'a>,
}

impl Recall<'_> {
    pub fn places(&self) -> Places<'_> {
        Places { recall: self }
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists { recall: self }
    }

    pub fn words(&self) -> Words<'_> {
        Words { recall: self }
    }

    pub fn changes(&self) -> Changes<'_> {
        Changes { recall: self }
    }

    pub fn checks(&self) -> Checks<'_> {
        Checks { recall: self }
    }

    pub fn staleness(&self) -> Staleness<'_> {
        Staleness { recall: self }
    }
}
