//! Capture, recall and the workflow monitor, as functions of an event from any harness.

pub mod capture;
pub mod companion;
pub mod event;
pub mod frame;
pub mod headless;
pub mod observe;
pub mod session;
pub mod shell;
mod shell_files;
pub mod skills;
