//! Records, links, anchors and the text handling under them. Pure: no I/O.

pub mod anchor;
pub mod change;
pub mod check;
pub mod decision;
pub mod diff;
pub mod distinctive;
pub mod entry;
pub mod id;
pub mod keys;
pub mod line_map;
pub mod lines;
pub mod locate;
pub mod madr;
pub mod markdown;
pub mod note;
mod places;
pub mod record;
pub mod redact;
pub mod rewrap;
pub mod sketch;
pub mod stated;
pub mod target;
pub mod terms;
pub mod text;
pub mod version;

pub use anchor::{Anchor, Span};
pub use change::FileChange;
pub use decision::{Decision, Match, MatchState};
pub use entry::{Branch, Detach, Entry, Link, Origin};
pub use id::{Id, Oid};
pub use record::{Confidence, Kind, Mechanism, Record, Rejected, Source, Status};
pub use sketch::Sketch;
pub use target::{LineRange, Target};
