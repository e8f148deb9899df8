//! Takes lines of the work tree back to the last commit, where their history begins.

use std::cmp::Reverse;

use miette::Result;

use super::crossing::{self, Line, Sides};
use super::trace::{self, File};
use crate::model::Oid;
use crate::recall::Recall;
use crate::track::rename::{self, Contents};

/// Some lines of a file of the last commit.
pub struct Committed {
    pub file: File,
    pub indexes: Vec<usize>,
}

/// A file of the last commit, and its text now. A deleted one has none.
struct Changed {
    file: File,
    text: Option<Vec<u8>>,
}

/// Where lines of the file at `path` are in `tip`. Those that are new are nowhere.
pub fn as_committed(
    recall: &Recall<'_>,
    tip: Oid,
    path: &str,
    text: &[u8],
    indexes: Vec<usize>,
) -> Result<Vec<Committed>> {
    let objects = recall.store.git.objects();
    let read = |path: String, blob| -> Result<File> {
        Ok(File { commit: tip, path, blob, text: objects.text(blob)?.into() })
    };
    let blob = objects.blob_at(objects.tree_of(tip)?, path)?;
    let mut own = blob.map(|blob| read(path.to_owned(), blob)).transpose()?;
    if let Some(file) = &own {
        if *file.text == text {
            return Ok(vec![Committed { file: file.clone(), indexes }]);
        }
        let found = sources(&indexes, Some(file), text, &[]);
        // Asking git for the other changed files costs more than all the rest.
        if found.iter().map(|it| it.indexes.len()).sum::<usize>() == indexes.len() {
            return Ok(found);
        }
    }

    let mut others = Vec::new();
    for (other, blob) in recall.store.git.diffs().changed_since_head()? {
        if other != path {
            others.push(Changed { text: recall.text(&other)?, file: read(other, blob)? });
        }
    }
    others.sort_by_cached_key(|other| Reverse(trace::kinship(path, &other.file.path)));
    if own.is_none() {
        own = take_renamed(&mut others, text);
    }
    Ok(sources(&indexes, own.as_ref(), text, &others))
}

/// Takes out the deleted file that has become this text.
fn take_renamed(files: &mut Vec<Changed>, text: &[u8]) -> Option<File> {
    let deleted: Vec<_> = (0..files.len()).filter(|&at| files[at].text.is_none()).collect();
    let before: Vec<_> =
        deleted.iter().map(|&at| Contents::new(None, &files[at].file.text)).collect();
    let (from, _) = rename::pair(&before, &[Contents::new(None, text)]).pop()?;
    Some(files.remove(deleted[from]).file)
}

fn sources(
    indexes: &[usize],
    own: Option<&File>,
    text: &[u8],
    others: &[Changed],
) -> Vec<Committed> {
    let before = own.map_or(&[][..], |file| &file.text[..]);
    let mut sides = vec![Sides { before, after: text, is_reformat: false }];
    let mut files = vec![own];
    for other in others {
        let after = other.text.as_deref().unwrap_or_default();
        sides.push(Sides { before: &other.file.text, after, is_reformat: false });
        files.push(Some(&other.file));
    }
    let lines: Vec<_> = indexes.iter().map(|&index| Line { index, owner: 0 }).collect();
    let mut by_file = vec![Vec::new(); files.len()];
    for source in crossing::sources(&lines, &sides).into_iter().flatten() {
        by_file[source.file].push(source.index);
    }
    let mut found = Vec::new();
    for (file, indexes) in files.into_iter().zip(by_file) {
        if let Some(file) = file
            && !indexes.is_empty()
        {
            found.push(Committed { file: file.clone(), indexes });
        }
    }
    found
}
