//! Files as sequences of whitespace-blind line fingerprints.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use xxhash_rust::xxh3::xxh3_64;

/// Larger files, like binary ones, have no lines: their anchors are whole-file.
pub const MAX_TEXT_BYTES: usize = 8 * 1024 * 1024;

/// Stands for a line: 29 bits of a hash of it without its whitespace, and 3 bits for its length.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct LineHash(pub u32);

impl LineHash {
    pub const BLANK: Self = Self(0);

    /// The buffer is only room to work in.
    pub fn of_line(line: &[u8], buffer: &mut Vec<u8>) -> Self {
        let line = trimmed(line);
        if buffer.len() < line.len() {
            buffer.resize(line.len().next_power_of_two(), 0);
        }
        // Without a branch per byte: this loop is most of the cost of reading a file.
        let mut length = 0;
        for &byte in line {
            buffer[length] = byte;
            length += usize::from(byte > b' ');
        }
        Self::of_squeezed(&buffer[..length])
    }

    /// The hash of text that has no whitespace left in it.
    pub fn of_squeezed(text: &[u8]) -> Self {
        Self::of_hash(xxh3_64(text), text.len())
    }

    /// The hash of something with this hash that says as much as a line of this length.
    pub fn of_hash(hash: u64, length: usize) -> Self {
        let class = match length {
            0 => return Self::BLANK,
            1..=3 => 1,
            4..=7 => 2,
            8..=13 => 3,
            14..=21 => 4,
            22..=31 => 5,
            32..=47 => 6,
            _ => 7,
        };
        Self(hash as u32 & !7 | class)
    }

    /// About how many characters of evidence the line holds. A lone brace holds next to none.
    pub fn weight(self) -> u32 {
        [0, 1, 4, 10, 17, 26, 38, 50][self.0 as usize & 7]
    }

    /// Whether the line is no more than a bracket or two.
    pub fn is_bracket(self) -> bool {
        self.weight() <= 1
    }
}

pub fn weight(hashes: &[LineHash]) -> u32 {
    hashes.iter().fold(0, |sum, hash| sum.saturating_add(hash.weight()))
}

/// Whether the bytes are text small enough to be followed line by line.
pub fn is_text(bytes: &[u8]) -> bool {
    // What Git LFS commits in place of a file has none of the file's lines.
    let is_pointer = bytes.starts_with(b"version https://git-lfs.");
    !is_pointer
        && bytes.len() <= MAX_TEXT_BYTES
        && memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_none()
}

/// The lines of a text, each with its line ending.
pub fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::lines_with_terminator(text)
}

/// How many lines a text has.
pub fn count(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
        + usize::from(text.last().is_some_and(|&last| last != b'\n'))
}

/// All the lines, in a list that seldom needs to grow.
pub fn list(text: &[u8]) -> Vec<&[u8]> {
    let mut lines = Vec::with_capacity(text.len() / 24 + 1);
    lines.extend(split(text));
    lines
}

/// The text without its first lines. Counting line ends in blocks is far quicker than finding each.
pub fn skip(mut text: &[u8], mut lines: usize) -> &[u8] {
    while let Some((block, rest)) = text.split_at_checked(1024) {
        let ends = memchr::memchr_iter(b'\n', block).count();
        if ends >= lines {
            break;
        }
        (text, lines) = (rest, lines - ends);
    }
    &text[split(text).take(lines).map(<[u8]>::len).sum()..]
}

/// How many bytes two texts start with alike.
pub fn common_start(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0);
    let whole = blocks.take_while(|(one, other)| one == other).count() * 32;
    let bytes = one[whole..].iter().zip(&other[whole..]);
    whole + bytes.take_while(|(one, other)| one == other).count()
}

/// The line without the whitespace, or byte order mark, at its ends.
pub fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}

/// One hash for each line; none for a file that is not text.
pub fn hashes(text: &[u8]) -> Vec<LineHash> {
    if is_text(text) { hashes_of(split(text)) } else { Vec::new() }
}

pub fn hashes_of<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<LineHash> {
    let mut buffer = Vec::new();
    lines.map(|line| LineHash::of_line(line, &mut buffer)).collect()
}

/// Lines of an old text that gave way to lines of a new one, as indexes from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Hashes as they are stored: base64 of little-endian words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineHashes(pub Vec<LineHash>);

impl LineHashes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.iter().map(|hash| hash.0.to_le_bytes()).collect::<Vec<_>>().into_flattened()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().map(|&word| LineHash(u32::from_le_bytes(word))).collect())
    }
}

impl std::ops::Deref for LineHashes {
    type Target = [LineHash];

    fn deref(&self) -> &[LineHash] {
        &self.0
    }
}

impl From<&[LineHash]> for LineHashes {
    fn from(hashes: &[LineHash]) -> Self {
        Self(hashes.to_vec())
    }
}

/// Formats that are not for people, such as the cache's, take the bytes as they are.
impl Serialize for LineHashes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(&BASE64.encode(self.to_bytes()))
        } else {
            serializer.serialize_bytes(&self.to_bytes())
        }
    }
}

impl<'de> Deserialize<'de> for LineHashes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return <&[u8]>::deserialize(deserializer).map(Self::from_bytes);
        }
        let bytes = BASE64.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)?;
        Ok(Self::from_bytes(&bytes))
    }
}
