//! Wiring a repository up, checking the wiring, and taking it out again.

pub mod block;
mod ci;
mod commands;
mod data;
pub mod global;
pub mod harness;
mod home;
mod hooks;
mod program;
mod refspec;
mod report;
pub mod skills;
mod wiring;

pub use ci::Forge;
pub use commands::{Init, doctor, fix, has_decision_files, init, uninstall};
pub use hooks::{Displaced, displaced, listener};
pub use program::cargo_manual_folder;
pub use report::{Finding, Outcome, Report};
