//! Every tuned value that can change which lines or commit a decision is found on.
//!
//! A weight is about a number of characters, whitespace aside; see `LineHash::weight`.
//! Each value has a test of its name: in `tests.rs`, or if it needs a history in `tests/cli/tracking.rs`.

#[cfg(test)]
mod tests;

// How much code is evidence.

/// A lighter line, such as `}` or `break;`, is everywhere, so finding it says nothing.
/// Stored anchors chose their context by this value.
pub const TELLING: u32 = 10;
/// A line this heavy is seldom written twice in one file by chance.
pub const DISTINCTIVE: u32 = 38;
/// A run of lines this heavy is the same code, even with new neighbours.
pub const CONVINCING: u32 = 60;
/// This much is more than a shared import or idiom, even in another file or someone else's commit.
pub const SUBSTANTIAL: u32 = 120;
/// So few lines may be a shared idiom however long they are, and one edit may replace them all.
pub const FEW_LINES: usize = 2;
/// A line that stands in more places than this cannot say which of them is meant.
pub const COMMON: usize = 24;

// How much of one thing another must have, in percent.

/// Less than this in common is what unrelated code has.
pub const SOME: u64 = 25;
/// With this much, two things are versions of each other. Git pairs renamed files by the same share.
pub const MOST: u64 = 50;
/// With this much, one thing holds the other. The rest allows for a resolved conflict.
pub const NEARLY_ALL: u64 = 75;

// Where to look.

/// How many lines away a neighbour may stand. Further off, it belongs to other code.
pub const CONTEXT_REACH: usize = 24;
/// A neighbour still counts among this many telling lines, since others get put in between.
pub const CONTEXT_SLACK: usize = 3;
/// An edit may multiply its lines by this and add [`EDIT_SLACK`] more. Beyond that it is new code.
pub const EDIT_GROWTH: usize = 2;
/// Room for a comment or a check that comes with an edit of one line.
pub const EDIT_SLACK: usize = 8;
/// People cut code in one commit and paste it in one of the next. Later than this, it was written anew.
pub const MOVE_WINDOW: usize = 3;

// Bounds that keep the cost linear.

/// How many places of a common line are tried, nearest to where it was.
pub const MOST_PLACES: usize = 256;
/// A hunk with more words is a rewrite, and is not compared word by word.
pub const MOST_WORDS: usize = 40_000;
/// A link keeps the hashes of this many lines, 2.7 MB of them. Beyond that it keeps a sample.
pub const MOST_HASHES: usize = 500_000;
/// An anchor has one index key for so many lines, so that any part that moves takes a key along.
pub const LINES_PER_KEY: usize = 4;
/// The most index keys that one anchor has. A longer one spreads them out.
pub const MOST_KEYS: usize = 96;
/// A longer run of commits is a history, not a branch that anyone squashes or rewrites.
pub const MOST_SKETCHED_COMMITS: usize = 1000;
/// How far back a reflog is read for what was done while no hook ran.
pub const RECENT_MOVES: usize = 256;

// How many line hashes a sketch keeps of each side of a change.

/// Every link has one, and so has an anchor on a whole file. It is most of a small link's size.
pub const SMALL_SKETCH: usize = 12;
/// Of a published branch: enough that each of its larger commits has a line in it.
pub const BRANCH_SKETCH: usize = 48;
/// Of a branch that stays in this clone: enough to show that one small commit was left out.
pub const LOCAL_SKETCH: usize = 2048;
