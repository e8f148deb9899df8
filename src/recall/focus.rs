//! Narrows a question about some of a file's lines to the anchors that could lie on them.
//!
//! An anchor that is left out spares reading a version of the file, or another file.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::model::lines::Print;
use crate::model::{Anchor, Span};

/// How many telling lines on each side of a line count as its neighbours.
const REACH: usize = 4;

pub(super) struct Focus {
    /// The lines in question and their neighbours, sorted.
    near: Vec<usize>,
    near_prints: HashSet<Print>,
    /// Where each telling line of the file stands; `None` if in several places.
    places: HashMap<Print, Option<usize>>,
}

impl Focus {
    pub fn new(file: &[Print], lines: &[usize]) -> Self {
        let telling: Vec<_> = (0..file.len()).filter(|&line| file[line].is_telling()).collect();
        let neighbours = |line: &usize| {
            let at = telling.partition_point(|other| other < line);
            &telling[at.saturating_sub(REACH)..telling.len().min(at + REACH + 1)]
        };
        let mut near: Vec<_> = lines.iter().flat_map(neighbours).chain(lines).copied().collect();
        near.sort_unstable();
        near.dedup();
        let near_prints = near.iter().filter_map(|&line| file.get(line).copied());
        let near_prints = near_prints.filter(|print| print.is_telling()).collect();
        let mut places = HashMap::with_capacity(telling.len());
        for line in telling {
            places.entry(file[line]).and_modify(|place| *place = None).or_insert(Some(line));
        }
        Self { near, near_prints, places }
    }

    pub fn is_near(&self, lines: Range<usize>) -> bool {
        overlaps(&self.near, lines)
    }

    /// False only if each of the anchor's spans is plainly in another part of the file.
    pub fn admits(&self, anchor: &Anchor) -> bool {
        anchor.spans.is_empty() || !anchor.spans.iter().all(|span| self.is_elsewhere(span))
    }

    fn is_elsewhere(&self, span: &Span) -> bool {
        let prints = || span.lines.iter().chain(span.around.iter());
        let places = || prints().filter_map(|print| *self.places.get(print)?);
        let length = span.len as usize;
        let is_far = |place: usize| !self.is_near(place.saturating_sub(length)..place + length + 1);
        places().next().is_some() && (!self.may_share_a_line(span) || places().all(is_far))
    }

    pub fn may_share_a_line(&self, span: &Span) -> bool {
        let mut prints = span.lines.iter().chain(span.around.iter());
        span.skip > 0 || prints.any(|print| self.near_prints.contains(print))
    }
}

/// Whether any of the sorted lines is in the range.
pub(super) fn overlaps(sorted: &[usize], range: Range<usize>) -> bool {
    sorted
        .get(sorted.partition_point(|&line| line < range.start))
        .is_some_and(|&line| line < range.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::{list, prints};

    #[test]
    fn only_an_anchor_that_is_plainly_elsewhere_is_left_out() {
        let then: String = (0..60).map(|line| format!("step_number({line});\n")).collect();
        let on = |line| Anchor {
            spans: vec![Span::over(&list(then.as_bytes()), line..line + 1)],
            ..Anchor::default()
        };
        let edited = prints(then.replace("(30)", "(thirty)").as_bytes());
        assert!(Focus::new(&edited, &[30]).admits(&on(30)));
        assert!(!Focus::new(&edited, &[30]).admits(&on(10)));
        let all_renamed = prints(then.replace("step_", "stage_").as_bytes());
        assert!(Focus::new(&all_renamed, &[30]).admits(&on(30)));
    }
}
