//! Decisions in a file that someone has open, whose text may not be saved. It knows no protocol.

pub mod actions;
mod condensed;
mod followed;
mod hints;
mod open_file;
mod source;
mod spelling;

pub use hints::{Cause, Hint};
pub use open_file::{Mark, OpenFile};
pub use source::Source;
