//! Answers about a few files without waiting for a large ledger to be indexed.

use foldhash::HashSet;
use miette::Result;

use super::Recall;
use super::locate::{Locator, keys_of};
use crate::attach;
use crate::git::Repo;
use crate::model::lines::hashes;
use crate::store::Store;

/// A store that knows what bears on these files of the work tree, and writes nothing.
pub fn store_for_files(git: Repo, paths: &[String]) -> Result<Store> {
    let head = git.refs().head()?;
    let tree = head.map(|head| git.objects().tree_of(head)).transpose()?;
    let mut texts = Vec::new();
    let mut keys = HashSet::default();
    for path in paths {
        let Some(text) = git.work_tree().work_file(path)? else { continue };
        let mut blob = None;
        if let Some(tree) = tree
            && text.is_empty()
        {
            blob = git.objects().blob_at(tree, path)?;
        }
        keys.extend(keys_of(&hashes(&text), blob));
        texts.push((path, text));
    }
    let store = Store::sifted(git, &keys)?;
    let take_in = |paths: &[String]| {
        store.sift_in(paths)?;
        head.map_or(Ok(0), |head| attach::carry_to(&store, head))
    };
    take_in(paths)?;

    // A renamed file brings all its anchors, also those whose code it no longer has.
    let mut former_names = Vec::new();
    let recall = Recall::open(&store, None)?;
    let locator = Locator::new(&recall.revision, false);
    for (path, text) in &texts {
        former_names.extend(locator.former_names(path, text)?);
    }
    locator.save();
    if !former_names.is_empty() {
        take_in(&former_names)?;
    }
    Ok(store)
}
