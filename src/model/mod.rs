//! Records, links, anchors and changes. Pure: no I/O.

pub mod anchor;
pub mod change;
pub mod decision;
pub mod draft;
pub mod entry;
pub mod id;
pub mod lines;
pub mod madr;
pub mod note;
pub mod paths;
pub mod record;
pub mod revert;
pub mod sketch;
pub mod stated;
pub mod target;

pub use anchor::{Anchor, Span};
pub use change::FileChange;
pub use decision::{Decision, Match, MatchState};
pub use entry::{Branch, CarryEvidence, Confirmation, Detach, Entry, Link, Origin};
pub use id::{Id, Oid};
pub use record::{Confidence, Decider, Kind, Mechanism, Record, Rejected, Source, Status};
pub use sketch::Sketch;
pub use target::{LineRange, Target};
