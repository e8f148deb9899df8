//! Which needle has taken which line.

use foldhash::HashMap;

use super::Needle;

/// Who competes for lines. Two needles share a line only if they are of one commit and of
/// different links. On equal evidence the later commit wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rival {
    pub commit: usize,
    pub link: usize,
}

impl Rival {
    pub fn can_share_with(self, other: Self) -> bool {
        self.commit == other.commit && self.link != other.link
    }
}

pub(super) struct Board {
    /// By needle. One without a rival shares with all.
    rivals: Vec<Option<Rival>>,
    /// By needle: the position that each of its lines has taken.
    placed: Vec<Vec<Option<usize>>>,
    /// By position: the needles that have taken it.
    takers: HashMap<usize, Vec<usize>>,
}

impl Board {
    pub fn new(needles: &[Needle<'_>]) -> Self {
        Self {
            rivals: needles.iter().map(|needle| needle.rival).collect(),
            placed: needles.iter().map(|needle| vec![None; needle.block.lines.len()]).collect(),
            takers: HashMap::default(),
        }
    }

    pub fn is_free(&self, needle: usize, from: usize, to: usize) -> bool {
        let can_share = |&other: &usize| match (self.rivals[needle], self.rivals[other]) {
            (Some(one), Some(other)) => one.can_share_with(other),
            _ => other != needle,
        };
        self.placed[needle][from].is_none()
            && self.takers.get(&to).is_none_or(|takers| takers.iter().all(can_share))
    }

    pub fn place(&mut self, needle: usize, from: usize, to: usize) {
        self.placed[needle][from] = Some(to);
        self.takers.entry(to).or_default().push(needle);
    }

    /// Each placed line of a needle with its position, in the needle's order.
    pub fn placed(&self, needle: usize) -> Vec<(usize, usize)> {
        let lines = self.placed[needle].iter().enumerate();
        lines.filter_map(|(from, to)| Some((from, (*to)?))).collect()
    }
}
