//! One version of a file.

use crate::model::lines::{self, LineHash};

#[derive(Default)]
pub struct Version<'a> {
    pub lines: Vec<&'a [u8]>,
    /// One for each line.
    pub hashes: Vec<LineHash>,
}

impl<'a> Version<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let lines = lines::list(text);
        Self { hashes: lines::hashes_of(lines.iter().copied()), lines }
    }

    /// Another version of the same file. It is the same as [`Version::new`] gives, but lines that
    /// run alike in both are compared and not hashed again.
    pub fn sibling<'b>(&self, text: &'b [u8]) -> Version<'b> {
        /// How far to look for the place at which the two versions run alike again.
        const LOOK_AHEAD: usize = 256;
        let lines = lines::list(text);
        let mut hashes = Vec::with_capacity(lines.len());
        let mut buffer = Vec::new();
        let mut next = 0;
        for &line in &lines {
            if self.lines.get(next) == Some(&line) {
                hashes.push(self.hashes[next]);
                next += 1;
                continue;
            }
            let hash = LineHash::of_line(line, &mut buffer);
            let mut ahead = self.hashes[next..].iter().take(LOOK_AHEAD);
            if hash.weight() > 20
                && let Some(skipped) = ahead.position(|&old| old == hash)
            {
                next += skipped + 1;
            }
            hashes.push(hash);
        }
        Version { lines, hashes }
    }
}
