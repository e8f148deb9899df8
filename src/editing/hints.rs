//! What is worth saying about an edit while it is typed.

use crate::model::{Decision, FileChange, LineRange, Match, MatchState, Rejected};
use crate::track::{Altered, is_touched};

pub struct Hint<'a> {
    pub decision: &'a Decision,
    /// In the text as it is now. For a deletion, the line after it.
    pub lines: LineRange,
    pub cause: Cause<'a>,
}

pub enum Cause<'a> {
    /// Lines of a narrow decision are edited or deleted. It `binds` if that would stop an agent.
    Edited {
        binds: bool,
    },
    TakesUp(&'a Rejected),
}

/// One hint for each narrow decision that the change touches, by the rule of `recall` and `review`.
///
/// The decisions have their matches in the old text, of whose lines some are `altered`.
/// `changed_now` gives a decision's lines in the new text that count as changed.
pub fn under_change<'a>(
    decisions: &'a [Decision],
    change: &FileChange,
    altered: &Altered,
    changed_now: impl Fn(&Decision) -> Vec<LineRange>,
) -> Vec<Hint<'a>> {
    let mut hints = Vec::new();
    for decision in decisions {
        let is_hit =
            |at: &&Match| at.narrow && at.state.is_on_lines() && is_touched(at, change, altered);
        let Some(at) = decision.matches.iter().find(is_hit) else { continue };
        let Some(first) = altered.within(at).next() else { continue };
        let hunk = &change.hunks[change.hunks.partition_point(|hunk| hunk.old.end <= first)];
        let written = LineRange::from_indexes(hunk.new.clone());
        let opening = LineRange { start: written.start, end: written.start };
        let lines = match changed_now(decision).into_iter().find(|it| it.overlaps(written)) {
            Some(own) if !hunk.new.is_empty() => {
                LineRange { start: own.start.max(written.start), end: own.end.min(written.end) }
            }
            _ => opening,
        };
        hints.push(Hint { decision, lines, cause: Cause::Edited { binds: decision.binds(at) } });
    }
    hints
}

/// The hint for a decision that was recorded or confirmed on uncommitted lines. Those lines, and
/// not the last commit's, are what an edit departs from.
pub fn since_recorded<'a>(decision: &'a Decision, matches: &[Match]) -> Option<Hint<'a>> {
    let at = matches.iter().find(|at| at.narrow && at.state == MatchState::Changed)?;
    Some(Hint { decision, lines: at.lines(), cause: Cause::Edited { binds: decision.binds(at) } })
}
