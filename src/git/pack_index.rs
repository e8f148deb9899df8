//! Finds an object's place in a pack. `gitformat-pack(5)` has the format of the index.
//!
//! gix reads every object's offset when it opens an index. On git/git that was a tenth of a `why`
//! or a `search`, and it grows with the history.

use std::cmp::Ordering;
use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

/// The signature and the version. Git has written this one by default since 1.6.
const HEADER: &[u8] = b"\xfftOc\0\0\0\x02";
/// After the header, a count for each first byte says how many ids start with it or a lower one.
const IDS_START: usize = HEADER.len() + 256 * 4;
/// An offset with this bit is a row in the table of 64-bit offsets.
const IS_LARGE: u32 = 1 << 31;

pub(super) struct PackIndex {
    bytes: Mmap,
    id_bytes: usize,
    offsets_start: usize,
    large_offsets_start: usize,
}

impl PackIndex {
    /// `None` if the file is of another version, or is cut short.
    pub fn open(path: &Path, id_bytes: usize) -> Option<Self> {
        let file = File::open(path).ok()?;
        // SAFETY: git writes an index under another name and renames it, so a mapped one never changes.
        let bytes = unsafe { Mmap::map(&file) }.ok()?;
        let objects = u32::from_be_bytes(field(&bytes, IDS_START - 4)?) as usize;
        // A table of checksums lies between the ids and the offsets.
        let offsets_start = objects.checked_mul(id_bytes + 4)?.checked_add(IDS_START)?;
        let large_offsets_start = offsets_start.checked_add(objects * 4)?;
        let is_whole = bytes.len().checked_sub(large_offsets_start)? >= 2 * id_bytes;
        if !bytes.starts_with(HEADER) || !is_whole {
            return None;
        }
        Some(Self { bytes, id_bytes, offsets_start, large_offsets_start })
    }

    /// Where an object starts in the pack, if the pack has it.
    pub fn offset_of(&self, id: &[u8]) -> Option<u64> {
        let offset =
            u32::from_be_bytes(field(&self.bytes, self.offsets_start + self.row_of(id)? * 4)?);
        if offset & IS_LARGE == 0 {
            return Some(offset.into());
        }
        let within_table = ((offset & !IS_LARGE) as usize).checked_mul(8)?;
        field(&self.bytes[self.large_offsets_start..], within_table).map(u64::from_be_bytes)
    }

    fn row_of(&self, id: &[u8]) -> Option<usize> {
        let objects = (self.large_offsets_start - self.offsets_start) / 4;
        let count_up_to = |first_byte: u8| {
            let count = field(&self.bytes, HEADER.len() + usize::from(first_byte) * 4)?;
            Some(objects.min(u32::from_be_bytes(count) as usize))
        };
        let mut low = if id[0] == 0 { 0 } else { count_up_to(id[0] - 1)? };
        let mut high = count_up_to(id[0])?;
        while low < high {
            let middle = low.midpoint(high);
            match self.bytes[IDS_START + middle * self.id_bytes..][..self.id_bytes].cmp(id) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

fn field<const LENGTH: usize>(bytes: &[u8], start: usize) -> Option<[u8; LENGTH]> {
    bytes.get(start..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::model::Oid;

    fn git(folder: &Path, args: &[&str], input: &[u8]) -> String {
        let mut child = Command::new("git")
            .args(args)
            .current_dir(folder)
            .env_remove("GIT_DIR")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", crate::os::platform::NULL_FILE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "git {args:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Git's index of a pack of many blobs, and each blob's offset as git gives it.
    fn index_by_git(hash: &str, version: &str) -> (Vec<u8>, Vec<(Oid, u64)>) {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let format = format!("--object-format={hash}");
        git(folder, &["init", "-q", "--bare", &format], b"");
        let blobs: String = (1000..2500).map(|it| format!("blob\ndata 4\n{it}\n")).collect();
        git(folder, &["fast-import", "--quiet"], blobs.as_bytes());
        let version = format!("--index-version={version}");
        let all = ["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"];
        let ids = git(folder, &all, b"");
        let name = git(folder, &["pack-objects", "-q", &version, "own"], ids.as_bytes());
        let bytes = std::fs::read(folder.join(format!("own-{}.idx", name.trim()))).unwrap();
        let row = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            (words[1].parse().unwrap(), words[0].parse().unwrap())
        };
        let rows = git(folder, &["show-index", &format], &bytes).lines().map(row).collect();
        (bytes, rows)
    }

    fn opened(bytes: &[u8], id_bytes: usize) -> Option<PackIndex> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        PackIndex::open(file.path(), id_bytes)
    }

    #[test]
    fn offsets_are_those_that_git_gives() {
        // The second number has git keep each later offset in the table of large ones.
        for (hash, version) in [("sha1", "2"), ("sha1", "2,4000"), ("sha256", "2,4000")] {
            let (bytes, rows) = index_by_git(hash, version);
            assert_eq!(rows.len(), 1500);
            let index = opened(&bytes, rows[0].0.as_bytes().len()).unwrap();
            for (id, offset) in rows {
                assert_eq!(index.offset_of(id.as_bytes()), Some(offset));
                let mut other = id.as_bytes().to_vec();
                other[19] ^= 1;
                assert_eq!(index.offset_of(&other), None);
            }
        }
    }

    #[test]
    fn an_old_or_damaged_index_is_not_misread() {
        assert!(opened(&index_by_git("sha1", "1").0, 20).is_none());
        let (mut bytes, rows) = index_by_git("sha1", "2");
        for length in [0, 7, IDS_START, bytes.len() - 1] {
            assert!(opened(&bytes[..length], 20).is_none());
        }
        bytes[HEADER.len()..IDS_START - 4].fill(0xff);
        let index = opened(&bytes, 20).unwrap();
        for (id, offset) in rows {
            assert!(index.offset_of(id.as_bytes()).is_none_or(|found| found == offset));
        }
    }
}
