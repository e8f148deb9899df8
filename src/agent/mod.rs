//! Capture and recall, as functions of an event from any harness.

pub mod background;
pub mod capture;
pub mod captured;
mod delivery;
mod edits;
pub mod event;
pub mod frame;
pub mod handler;
pub mod headless;
pub mod inject;
pub mod observe;
pub mod repositories;
pub mod session;
pub mod shell_files;
pub mod steps;
pub mod transcript;
