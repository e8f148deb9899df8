//! Reads what has been said in a session.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use miette::Result;

use super::event::{Harness, Transcript, Turn};
use crate::os::files::IoContext;

/// The turns in the last `limit` bytes. A transcript that is not there yet has none.
pub fn turns(source: &Transcript, harness: &dyn Harness, limit: u64) -> Result<Vec<Turn>> {
    match source {
        Transcript::Turns(turns) => Ok(turns.clone()),
        Transcript::File(path) if path.is_file() => {
            let bytes = tail(path, limit).doing("read", path)?;
            Ok(harness.turns(&String::from_utf8_lossy(&bytes)))
        }
        Transcript::File(_) => Ok(Vec::new()),
    }
}

pub fn size(source: &Transcript) -> u64 {
    match source {
        Transcript::Turns(turns) => turns.iter().map(|turn| turn.text.len() as u64).sum(),
        Transcript::File(path) => path.metadata().map_or(0, |file| file.len()),
    }
}

/// The last `limit` bytes of a file.
pub fn tail(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit)))?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
