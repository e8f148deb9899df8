//! The one rename detector: two files are one if they have most of their lines in common.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::similarity::Share;
use super::thresholds::COMMON;
use crate::model::Oid;
use crate::model::lines::{self, LineHash};

/// What a file is compared by.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// It tells equal files that have no lines, such as images.
    pub blob: Option<Oid>,
    pub lines: HashSet<LineHash>,
}

impl Contents {
    pub fn new(blob: Option<Oid>, text: &[u8]) -> Self {
        Self { blob, lines: lines::hashes(text).into_iter().collect() }
    }

    pub fn likeness(&self, other: &Self) -> Share {
        if self.blob.is_some() && self.blob == other.blob {
            return Share::new(1u64, 1u64);
        }
        Share::between(&self.lines, &other.lines)
    }

    /// Whether the two could be versions of one file.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.likeness(other).is_most()
    }
}

/// Pairs the numbers of deleted files with those of the added files that they became.
pub fn pair(deleted: &[Contents], added: &[Contents]) -> Vec<(usize, usize)> {
    let mut by_blob = HashMap::<Oid, Vec<usize>>::default();
    let mut by_line = HashMap::<LineHash, Vec<usize>>::default();
    for (from, file) in deleted.iter().enumerate().rev() {
        if let Some(blob) = file.blob {
            by_blob.entry(blob).or_default().push(from);
        }
        for &line in &file.lines {
            by_line.entry(line).or_default().push(from);
        }
    }
    let mut scored = Vec::new();
    for (to, file) in added.iter().enumerate() {
        if let Some(from) = file.blob.and_then(|blob| by_blob.get_mut(&blob)?.pop()) {
            scored.push((Reverse(u64::MAX), from, to));
            continue;
        }
        // Only the files that have its rarest lines are compared with it, which keeps this linear.
        let mut holders: Vec<_> =
            file.lines.iter().filter_map(|line| Some((by_line.get(line)?, line))).collect();
        holders
            .sort_unstable_by_key(|&(holders, line)| (holders.len(), Reverse(line.weight()), line));
        let mut compared = HashSet::default();
        for &from in holders.into_iter().flat_map(|(holders, _)| holders) {
            if compared.len() == COMMON {
                break;
            }
            if compared.insert(from) {
                let share = deleted[from].likeness(file);
                if share.is_most() {
                    scored.push((Reverse(share.percent()), from, to));
                }
            }
        }
    }

    scored.sort_unstable();
    let mut is_moved = vec![false; deleted.len()];
    let mut is_target = vec![false; added.len()];
    let mut pairs = Vec::new();
    for (_, from, to) in scored {
        if !is_moved[from] && !is_target[to] {
            is_moved[from] = true;
            is_target[to] = true;
            pairs.push((from, to));
        }
    }
    pairs
}

/// The name that most of a folder's files give it, from each one's old path and its new one if any.
pub fn folder_name<'a>(folder: &str, files: &[(&str, Option<&'a str>)]) -> Option<&'a str> {
    let mut votes = HashMap::<&str, u64>::default();
    for (old, new) in files {
        if let Some(name) = new.and_then(|new| new.strip_suffix(old.strip_prefix(folder)?)) {
            *votes.entry(name).or_default() += 1;
        }
    }
    let (name, votes) = votes.into_iter().max_by_key(|&(name, votes)| (votes, name))?;
    Share::new(votes, files.len() as u64).is_most().then_some(name)
}

/// Whether two paths differ only by folders at the top, as after a history filter.
pub fn is_rerooted(one: &str, other: &str) -> bool {
    let ends_with =
        |long: &str, short| long.strip_suffix(short).is_some_and(|top| top.ends_with('/'));
    ends_with(one, other) || ends_with(other, one)
}

/// How many names two paths end with in common.
pub fn shared_ending(one: &str, other: &str) -> usize {
    one.rsplit('/').zip(other.rsplit('/')).take_while(|(one, other)| one == other).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(lines: std::ops::Range<u32>) -> Contents {
        let text: String = lines.map(|n| format!("value_{n:03} = compute({n:03})\n")).collect();
        Contents::new(None, text.as_bytes())
    }

    #[test]
    fn each_deleted_file_goes_to_the_added_one_most_like_it() {
        let deleted = [file(0..10), file(100..110), file(200..210)];
        let added = [file(104..114), file(4..14), file(1..11), file(206..216)];
        assert_eq!(pair(&deleted, &added), [(0, 2), (1, 0)]);
    }

    #[test]
    fn a_folder_goes_where_most_of_its_files_do() {
        let mut files =
            vec![("old/a", Some("new/a")), ("old/sub/b", Some("new/sub/b")), ("old/c", None)];
        assert_eq!(folder_name("old", &files), Some("new"));
        files.extend([("old/d", Some("other/d")), ("old/e", None)]);
        assert_eq!(folder_name("old", &files), None);
    }
}
