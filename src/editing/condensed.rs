//! A change without the lines that are far from it, so that a key costs no more in a long file.

use crate::model::FileChange;
use crate::model::lines::{self, Hunk};

/// More than following lines or checking them looks at on each side.
const CONTEXT: usize = 32;

pub struct Condensed {
    pub change: FileChange,
    /// By line of its old text: the index in the whole one.
    pub old_indexes: Vec<usize>,
}

impl Condensed {
    pub fn of(whole: &FileChange) -> Self {
        let old = lines::list(&whole.old);
        let new = lines::list(&whole.new);
        let mut old_indexes = Vec::new();
        let mut new_lines = Vec::new();
        let mut hunks = Vec::new();
        let mut next = 0;
        for (number, hunk) in whole.hunks.iter().enumerate() {
            let before = next.max(hunk.old.start.saturating_sub(CONTEXT))..hunk.old.start;
            let limit = whole.hunks.get(number + 1).map_or(old.len(), |later| later.old.start);
            let after = hunk.old.end..limit.min(hunk.old.end + CONTEXT);
            let old_start = old_indexes.len() + before.len();
            let new_start = new_lines.len() + before.len();
            hunks.push(Hunk {
                old: old_start..old_start + hunk.old.len(),
                new: new_start..new_start + hunk.new.len(),
            });
            old_indexes.extend(before.start..after.end);
            next = after.end;
            new_lines.extend_from_slice(&old[before]);
            new_lines.extend_from_slice(&new[hunk.new.clone()]);
            new_lines.extend_from_slice(&old[after]);
        }
        let change = FileChange {
            path: whole.path.clone(),
            old: joined(old_indexes.iter().map(|&index| old[index])),
            new: joined(new_lines.into_iter()),
            hunks,
            ..FileChange::default()
        };
        Self { change, old_indexes }
    }
}

/// A file's last line may lack its ending, and need not be the last here.
fn joined<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines {
        text.extend_from_slice(line.strip_suffix(b"\n").unwrap_or(line));
        text.push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_same_change_in_fewer_lines() {
        let old: String = (0..1000).map(|number| format!("line {number}\n")).collect();
        let new = old.replace("line 5\n", "").replace("line 20\n", "a\nb\n") + "end";
        let whole = FileChange { old: old.into(), new: new.into(), ..FileChange::default() };
        let whole = whole.with_hunks();
        let Condensed { change, old_indexes } = Condensed::of(&whole);
        assert_eq!(old_indexes, Vec::from_iter((0..21 + CONTEXT).chain(1000 - CONTEXT..1000)));
        assert_eq!(change.hunks, change.clone().with_hunks().hunks);
        assert_eq!(change.added(), whole.added());
        assert_eq!(change.removed(), whole.removed());
    }
}
