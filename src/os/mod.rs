//! Files, locks and processes. Everything that differs between platforms is in [`platform`].

pub mod files;
pub mod input;
pub mod platform;
