//! Lays anchors from elsewhere onto a commit. The new anchors come from that commit alone.

use std::cell::OnceCell;

use indexmap::IndexMap;
use miette::Result;

use super::commit_diff::CommitDiff;
use super::span_search::SpanMatch;
use crate::git::Repo;
use crate::model::anchor::runs_over_blanks;
use crate::model::lines::weight;
use crate::model::{Anchor, FileChange, Oid, Span};
use crate::track::find::{Haystack, Trust};
use crate::track::similarity::Share;
use crate::track::{Block, Version, rename};

/// The anchors on the commit: the added spans that were matched, then whatever of the rest is in its files.
pub fn project(
    repo: &Repo,
    diff: &CommitDiff,
    from: &[Anchor],
    matches: &[SpanMatch],
) -> Result<Vec<Anchor>> {
    let mut anchors = Anchors::default();
    for found in matches.iter().filter(|found| !found.spans.is_empty()) {
        anchors.add(&diff.files[found.file].change, from[found.anchor].given, found.spans.clone());
    }
    let all_files = OnceCell::new();
    for anchor in from {
        let rest: Vec<_> =
            anchor.spans.iter().filter(|span| span.old || span.lines.is_empty()).collect();
        if rest.is_empty() && !anchor.spans.is_empty() {
            continue;
        }
        let Some(change) = file_for(repo, diff, anchor, &all_files)? else { continue };
        if anchor.spans.is_empty() {
            anchors.whole.push(Anchor::whole(
                &change.path,
                change.new_blob,
                &change.new,
                anchor.given,
            ));
            continue;
        }
        let text = Version::new(&change.new);
        let haystack = Haystack::new(&text.hashes);
        let added = change.added_mask();
        let spans = rest.into_iter().flat_map(|span| find_anywhere(span, &text, &haystack, &added));
        anchors.add(&change, anchor.given, spans.collect());
    }
    Ok(anchors.with_lines.into_values().chain(anchors.whole).collect())
}

#[derive(Default)]
struct Anchors {
    /// By path, and whether they were given.
    with_lines: IndexMap<(String, bool), Anchor>,
    whole: Vec<Anchor>,
}

impl Anchors {
    fn add(&mut self, change: &FileChange, given: bool, spans: Vec<Span>) {
        if spans.is_empty() {
            return;
        }
        let path = change.path.clone();
        let anchor =
            Anchor { path: path.clone(), blob: change.new_blob, given, ..Anchor::default() };
        self.with_lines.entry((path, given)).or_insert(anchor).spans.extend(spans);
    }
}

/// Finds a span among all of a file's lines, added or not.
fn find_anywhere(
    span: &Span,
    text: &Version<'_>,
    haystack: &Haystack,
    added: &[bool],
) -> Vec<Span> {
    let block = Block::from(span);
    if block.lines.is_empty() {
        let Some(gap) = haystack.between_neighbours(&block) else { return Vec::new() };
        return vec![Span { old: span.old, ..Span::over(&text.lines, gap.start..gap.start) }];
    }
    let found = haystack.find_one(&block, Trust::Descendant);
    let exact = haystack.exact(&block, &found);
    let mut edited = haystack.edited(&block, &found);
    edited.retain(|&line| added[line] && exact.binary_search(&line).is_err());
    if edited.is_empty() && !Share::new(found.weight, weight(&block.lines)).is_some() {
        return Vec::new();
    }
    let mut spans = Vec::new();
    for (lines, edited) in [(exact, span.edited), (edited, true)] {
        for run in runs_over_blanks(lines, &text.hashes) {
            spans.extend(
                Span::named(&text.lines, run, added).into_iter().map(|new| Span { edited, ..new }),
            );
        }
    }
    spans
}

/// The commit's version of an anchor's file or folder, whether or not the commit changed it.
fn file_for(
    repo: &Repo,
    diff: &CommitDiff,
    anchor: &Anchor,
    all_files: &OnceCell<Vec<(String, Oid)>>,
) -> Result<Option<FileChange>> {
    if let Some(file) = file_at(repo, diff, &anchor.path)? {
        return Ok(Some(file));
    }
    // A history filter may have moved every path.
    if all_files.get().is_none() {
        let files = repo.objects().files(diff.commit.tree)?;
        all_files.get_or_init(|| files);
    }
    let is_candidate = |(path, blob): &&(String, Oid)| {
        rename::is_rerooted(path, &anchor.path)
            || (Some(*blob) == anchor.blob && diff.file(path).is_some())
    };
    let candidates = all_files.get().into_iter().flatten().filter(is_candidate);
    match candidates.rev().max_by_key(|(path, _)| rename::shared_ending(path, &anchor.path)) {
        Some((path, _)) => file_at(repo, diff, path),
        None => Ok(None),
    }
}

/// What the commit has at a path, or what it renamed the path to, with its text.
pub(super) fn file_at(repo: &Repo, diff: &CommitDiff, path: &str) -> Result<Option<FileChange>> {
    if let Some(number) = diff.number_of(path) {
        return diff.files[number].read_new(repo).map(Some);
    }
    let Some(entry) = repo.objects().place(diff.commit.tree, path)? else { return Ok(None) };
    let mut file = FileChange { path: path.to_owned(), ..FileChange::default() };
    if !entry.is_folder {
        file.new_blob = Some(entry.id);
        file.new = repo.objects().text(entry.id)?;
    }
    Ok(Some(file))
}
