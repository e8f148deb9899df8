//! Remembers why: decisions attached to commits and recalled from the lines they explain.
//!
//! Imports point down this list only. `docs/architecture.md` describes each layer.

// Front ends: only they print.
pub mod cli;
pub mod harness;
pub mod lsp;
pub mod mcp;

// The development method. The memory below works without it.
pub mod method;

// Use cases.
pub mod agent;
pub mod editing;
pub mod import;
pub mod materialize;
pub mod review;
pub mod setup;
pub mod sync;

// Which commit a record belongs to, which records answer a question, and which commits explain a line.
pub mod attach;
pub mod history;
pub mod recall;

// Ledger, notes, pending records and cache.
pub mod store;

// The only module that names gix or runs git.
pub mod git;

// The operating system.
pub mod os;

// Pure, with no I/O.
pub mod argdown;
pub mod check;
pub mod model;
pub mod redact;
pub mod shell;
pub mod text;
pub mod track;

#[cfg(test)]
mod fuzz;
