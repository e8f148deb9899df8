//! Brings decisions in from elsewhere. Each import is all or nothing, and idempotent.

pub mod dump;
pub mod lines;

/// What an import did.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Imported {
    pub added: usize,
    /// Records that were there already.
    pub known: usize,
}
