//! Finds the lines that a commit left alone, which is what nearly every commit does.

use std::ops::Range;

use memchr::memmem::Finder;

use super::crossing::Line;
use super::meaning;
use crate::model::lines::{self, Hunk};

/// So many lines are looked at one by one. Of more, only what changed their meaning is shown.
const FEW_LINES: usize = 64;

/// Takes out the lines that the hunks leave alone, and gives them as they were numbered before.
/// The hunks lead from the later text to the earlier one.
pub fn take(lines: &mut Vec<Line>, later: &[u8], earlier: &[u8], hunks: &[Hunk]) -> Vec<Line> {
    let are_few = lines.len() <= FEW_LINES;
    let mut untouched = Vec::new();
    lines.retain(|line| {
        let passed = hunks.partition_point(|hunk| hunk.old.start <= line.index);
        let index = match hunks[..passed].last() {
            Some(hunk) if line.index < hunk.old.end => return true,
            Some(hunk) => line.index - hunk.old.end + hunk.new.end,
            None => line.index,
        };
        // The hunks are blind to whitespace, also within a string.
        if are_few
            && meaning::has_other_string(&[line_at(earlier, index)], line_at(later, line.index))
        {
            return true;
        }
        untouched.push(Line { index, ..*line });
        false
    });
    untouched
}

fn line_at(text: &[u8], index: usize) -> &[u8] {
    lines::split(lines::skip(text, index)).next().unwrap_or_default()
}

/// Renumbers some lines for the earlier text, if a search shows that they and their neighbours
/// have stayed as and where they were. That costs far less than a diff. False leaves it open.
pub fn renumber(lines: &mut [Line], later: &[u8], earlier: &[u8]) -> bool {
    let indexes = lines.iter().map(|line| line.index);
    let (Some(first), Some(last)) = (indexes.clone().min(), indexes.max()) else { return false };
    if first == 0 || last - first >= FEW_LINES {
        return false;
    }
    let from_neighbour = lines::skip(later, first - 1);
    let rest = lines::skip(from_neighbour, last - first + 3);
    let passage = later.len() - from_neighbour.len()..later.len() - rest.len();
    let Some(start) = kept_at(later, passage, earlier) else { return false };
    let earlier_first = memchr::memchr_iter(b'\n', &earlier[..start]).count() + 1;
    for line in lines {
        line.index = line.index - first + earlier_first;
    }
    true
}

/// Where a passage of whole lines starts in the other text, if each has it once and it has not moved.
fn kept_at(text: &[u8], passage: Range<usize>, other: &[u8]) -> Option<usize> {
    let finder = Finder::new(&text[passage.clone()]);
    let start = finder.find(other)?;
    let end = start + passage.len();
    let is_once = finder.find(text) == Some(passage.start)
        && finder.find(text.get(passage.start + 1..)?).is_none()
        && finder.find(other.get(start + 1..)?).is_none();
    let is_whole_lines = (start == 0 || other[start - 1] == b'\n')
        && (passage.end == text.len()) == (end == other.len());
    // A diff calls the shorter of two runs that change places the one that moved. So a run has
    // stayed if it is longer than the distance by which it has shifted from one end of the file.
    let after = &text[passage.end..];
    let other_after = &other[end..];
    let shift = passage.start.abs_diff(start).min(after.len().abs_diff(other_after.len()));
    let alike_after = after.iter().zip(other_after);
    let alike_before = text[..passage.start].iter().rev().zip(other[..start].iter().rev());
    let run = passage.len()
        + alike_after.take(shift).take_while(|(one, other)| one == other).count()
        + alike_before.take(shift).take_while(|(one, other)| one == other).count();
    (is_once && is_whole_lines && run > shift).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(numbers: Range<u32>) -> String {
        numbers.map(|number| format!("step_{number:03}()\n")).collect()
    }

    fn earlier_index(index: usize, later: &str, earlier: &str) -> Option<usize> {
        let mut lines = [Line { index, owner: 0 }];
        renumber(&mut lines, later.as_bytes(), earlier.as_bytes()).then_some(lines[0].index)
    }

    #[test]
    fn a_line_is_found_between_edits_above_and_below() {
        let later = code(100..105) + &code(0..40) + &code(200..203);
        assert_eq!(earlier_index(25, &later, &code(0..40)), Some(20));
    }

    #[test]
    fn a_move_a_copy_or_an_edit_beside_it_is_left_to_the_diff() {
        let earlier = code(0..40);
        assert_eq!(earlier_index(37, &(code(5..40) + &code(0..5)), &earlier), None);
        assert_eq!(earlier_index(2, &(code(0..40) + &code(0..5)), &earlier), None);
        assert_eq!(earlier_index(20, &(code(0..21) + &code(22..40)), &earlier), None);
        assert_eq!(earlier_index(19, &code(0..20), &earlier), None);
    }
}
