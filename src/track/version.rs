//! One version of a file.

use crate::model::lines::{self, LineHash, common_start};

#[derive(Default)]
pub struct Version<'a> {
    text: &'a [u8],
    pub lines: Vec<&'a [u8]>,
    /// One for each line.
    pub hashes: Vec<LineHash>,
}

impl<'a> Version<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let lines = lines::list(text);
        Self { text, hashes: lines::hashes_of(lines.iter().copied()), lines }
    }

    /// Another version of the same file. It is the same as [`Version::new`] gives, but text that
    /// runs alike in both is only compared, which is several times quicker than splitting and hashing.
    pub fn sibling<'b>(&self, text: &'b [u8]) -> Version<'b> {
        /// How far to look for the place at which the two versions run alike again.
        const LOOK_AHEAD: usize = 256;
        let mut lines = Vec::with_capacity(self.lines.len() + LOOK_AHEAD);
        let mut hashes = Vec::with_capacity(lines.capacity());
        let mut buffer = Vec::new();
        let mut rest = text;
        // The next line of this version, and the text from there on.
        let mut next = 0;
        let mut own_rest = self.text;
        loop {
            let mut alike = common_start(own_rest, rest);
            let first = next;
            while let Some(own) = self.lines.get(next)
                && own.len() <= alike
                && own.ends_with(b"\n")
            {
                lines.push(&rest[..own.len()]);
                rest = &rest[own.len()..];
                own_rest = &own_rest[own.len()..];
                alike -= own.len();
                next += 1;
            }
            hashes.extend_from_slice(&self.hashes[first..next]);

            let Some(line) = lines::split(rest).next() else { break };
            rest = &rest[line.len()..];
            let hash = LineHash::of_line(line, &mut buffer);
            lines.push(line);
            hashes.push(hash);
            let mut ahead = self.hashes[next..].iter().take(LOOK_AHEAD);
            if hash.weight() > 20
                && let Some(skipped) = ahead.position(|&old| old == hash)
            {
                let passed = &self.lines[next..=next + skipped];
                own_rest = &own_rest[passed.iter().map(|line| line.len()).sum()..];
                next += passed.len();
            }
        }
        Version { text, lines, hashes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sibling_is_the_same_as_a_version_read_afresh() {
        let mut dice = fastrand::Rng::with_seed(1);
        let pieces =
            ["let first = compute_the_first();\n", "send(the_first_of_all, 2)", "}\n", "\n"];
        let mut text = || -> String {
            (0..dice.usize(..12)).map(|_| pieces[dice.usize(..pieces.len())]).collect()
        };
        for _ in 0..2000 {
            let (old, new) = (text(), text());
            let sibling = Version::new(old.as_bytes()).sibling(new.as_bytes());
            let afresh = Version::new(new.as_bytes());
            assert_eq!((sibling.lines, sibling.hashes), (afresh.lines, afresh.hashes));
        }
    }
}
