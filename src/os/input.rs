//! Reads text that a user names, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use miette::{Diagnostic, Result};
use thiserror::Error;

use super::files::IoContext;

#[derive(Debug, Error, Diagnostic)]
#[error("{name} is over the limit of {} MB", limit >> 20)]
#[diagnostic(help("shorten it, or split it into several files"))]
pub struct TooLarge {
    name: String,
    limit: usize,
}

/// The UTF-8 text of a file, or of standard input for `-`. `limit` is a whole number of megabytes.
pub fn read_bounded(path: &Path, limit: usize) -> Result<String> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).doing("read", path)?),
    };
    let mut source = source.take(limit as u64 + 1);
    let text = io::read_to_string(&mut source);
    if source.limit() == 0 {
        return Err(TooLarge { name: path.display().to_string(), limit }.into());
    }
    text.doing("read", path)
}
