//! How the cache's file is known to be trustworthy.
//!
//! A marker beside it holds the size and time of the file as our last commit left it. Any other
//! change, or a writer killed while committing, breaks the marker, and the cache starts afresh.

use std::io::Write;
use std::path::Path;

use miette::Result;

use crate::os::files::IoContext;

pub(super) const SCHEMA: &str = include_str!("cache.sql");
/// Raise this when the meaning of anything cached changes without the schema changing.
const GENERATION: u32 = 8;

/// The marker that the file should have, as it is now.
pub(super) fn of(cache: &Path) -> Option<String> {
    let file = cache.metadata().ok()?;
    let time = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos();
    let schema = xxhash_rust::xxh3::xxh3_64_with_seed(SCHEMA.as_bytes(), GENERATION.into());
    Some(format!("{schema:020} {:020} {time:024}\n", file.len()))
}

pub(super) fn is_sound(cache: &Path) -> bool {
    let written = std::fs::read(cache.with_extension("marker")).unwrap_or_default();
    of(cache).is_some_and(|marker| written.starts_with(marker.as_bytes()))
}

pub(super) fn mark_sound(cache: &Path) -> Result<()> {
    write(cache, &of(cache).unwrap_or_default())
}

pub(super) fn mark_unsound(cache: &Path) -> Result<()> {
    write(cache, "-")
}

/// In place, because truncating or renaming makes ext4 flush.
fn write(cache: &Path, marker: &str) -> Result<()> {
    let path = cache.with_extension("marker");
    let file = std::fs::File::options().create(true).write(true).truncate(false).open(&path);
    file.and_then(|mut file| file.write_all(marker.as_bytes())).doing("write", &path)
}
