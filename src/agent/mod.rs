//! Capture, recall and the workflow monitor, as functions of an event from any harness.

pub mod background;
mod capture;
pub mod companion;
mod delivery;
pub mod dispatch;
mod edits;
pub mod event;
pub mod frame;
pub mod handler;
pub mod headless;
pub mod inject;
pub mod lessons;
pub mod observe;
pub mod session;
pub mod shell;
mod shell_files;
pub mod skills;
pub mod transcript;
pub mod workflow;
