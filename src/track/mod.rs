//! Follows lines across a change. Pure: no I/O.
//!
//! [`step`] is the one operation: given labelled lines and a change, the labelled lines after it.
//! It rests on [`diff`] for lines that stayed, on [`find`] for lines that moved or came back, and
//! on [`words`] for lines that were edited. `docs/architecture.md` has a worked example.

pub mod anchors;
pub mod beside;
mod block;
mod checksums;
pub mod diff;
pub mod find;
pub mod keys;
mod labels;
mod lost;
pub mod rename;
pub mod similarity;
pub mod sketch;
mod step;
pub mod thresholds;
mod touch;
mod version;
pub mod words;

pub use block::Block;
pub use labels::{Evidence, Label, Labels};
pub use step::{FileDiff, step};
pub use touch::{Altered, altered_lines, is_touched};
pub use version::Version;
