//! Which repository a request is about, where the client works above several or across them.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use miette::{IntoDiagnostic, Result, WrapErr, bail};

use crate::agent::inject::{follow_files, in_place_of_index};
use crate::agent::repositories::{below, heading, top_above};
use crate::attach;
use crate::model::{Kind, Target};
use crate::setup::global::join;
use crate::store::Store;

/// Answers from the repository of `folder`, or else from each of those below it.
pub fn in_each(folder: &Path, answer: impl Fn(&Store) -> Result<String>) -> Result<String> {
    let folder = absolute(folder)?;
    let tops = tops_below(&folder);
    if tops.is_empty() {
        return read(&folder, &answer);
    }
    let mut parts = Vec::new();
    for top in tops {
        // A range of commits, say, may exist in only one of them.
        let text = read(&top, &answer);
        parts.extend([heading(&top), text.unwrap_or_else(|error| format!("{error:#}"))]);
    }
    Ok(parts.join("\n\n"))
}

/// As [`in_each`], for a question that only one can answer.
pub fn in_any(folder: &Path, answer: impl Fn(&Store) -> Result<String>) -> Result<String> {
    let folder = absolute(folder)?;
    let mut failure = None;
    for top in tops_below(&folder) {
        match read(&top, &answer) {
            Ok(text) => return Ok(format!("{}\n\n{text}", heading(&top))),
            Err(error) => failure = Some(error),
        }
    }
    match failure {
        Some(error) => Err(error),
        None => read(&folder, &answer),
    }
}

/// Answers for each target from its own repository.
pub fn by_target(
    folder: &Path,
    texts: &[String],
    answer: impl Fn(&Store, &[Target]) -> Result<String>,
) -> Result<String> {
    if texts.is_empty() {
        bail!(help = "give PATH, PATH:12 or PATH:12-20", "`targets` is empty");
    }
    let folder = absolute(folder)?;
    let mut parts = Vec::new();
    for (place, texts) in grouped(&folder, texts) {
        if place != folder {
            parts.push(heading(&place));
        }
        let store = join::for_reading(Store::open(&place)?)?;
        let targets = targets(&store, &folder, &texts)?;
        if store.lacks_a_large_index()?
            && let Some(sifted) = in_place_of_index(&store, &targets)?
        {
            parts.push(answer(&sifted, &targets)?);
        } else {
            parts.push(caught_up(&store, |store| answer(store, &targets))?);
        }
    }
    Ok(parts.join("\n\n"))
}

/// Records in the one repository that the targets are in.
pub fn in_one(
    folder: &Path,
    texts: &[String],
    record: impl FnOnce(&Store, &[Target]) -> Result<String>,
) -> Result<String> {
    let folder = absolute(folder)?;
    let groups = grouped(&folder, texts);
    if groups.len() > 1 {
        bail!(help = "record it once in each", "`at` names files of several repositories");
    }
    if texts.is_empty() && !tops_below(&folder).is_empty() {
        bail!(help = "name one with `folder` or `at`", "this folder is above the repositories");
    }
    let store = join::for_command(Store::open(groups.keys().next().unwrap_or(&folder))?);
    caught_up(&store, |store| record(store, &targets(store, &folder, texts)?))
}

/// The targets, by a folder of their repository. That is `folder` itself for its own.
fn grouped(folder: &Path, texts: &[String]) -> IndexMap<PathBuf, Vec<String>> {
    let own_top = top_above(folder);
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for text in texts {
        let place = match top_above(&folder.join(text)) {
            Some(top) if Some(&top) != own_top.as_ref() && !is_plain_submodule(&top, folder) => top,
            _ => folder.to_owned(),
        };
        groups.entry(place).or_default().push(text.clone());
    }
    groups
}

/// Whether it lies in the repository of `folder` and has never seen us. Decisions on it are then
/// the outer repository's.
fn is_plain_submodule(top: &Path, folder: &Path) -> bool {
    top_above(folder).is_some_and(|outer| top.starts_with(outer))
        && Store::open(top).is_ok_and(|store| !store.folder().exists())
}

/// Nothing, if the folder is in a repository itself.
fn tops_below(folder: &Path) -> Vec<PathBuf> {
    if top_above(folder).is_some() { Vec::new() } else { below(folder) }
}

fn read(folder: &Path, answer: impl FnOnce(&Store) -> Result<String>) -> Result<String> {
    caught_up(&join::for_reading(Store::open(folder)?)?, answer)
}

/// Brings the repository up to date, answers from it, and says what was attached on the way.
fn caught_up(store: &Store, answer: impl FnOnce(&Store) -> Result<String>) -> Result<String> {
    attach::refresh_to_read(store)?;
    follow_files(store);
    let mut said = answer(store)?;
    for attached in attach::take_unannounced(store)? {
        let is_lesson = store.record(attached.id)?.is_some_and(|it| it.kind == Kind::Lesson);
        let what = if is_lesson { "a lesson".to_owned() } else { format!("{:?}", attached.title) };
        said += &format!("\nAttached {what} to {}.", attached.commit.short());
    }
    Ok(said)
}

fn targets(store: &Store, folder: &Path, texts: &[String]) -> Result<Vec<Target>> {
    texts.iter().map(|text| store.git.work_tree().target(folder, text)).collect()
}

fn absolute(folder: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(Path::new(".").join(folder));
    path.into_diagnostic().wrap_err("cannot find the current folder")
}
