//! What a commit takes of a pending record whose places were given.

use foldhash::HashSet;
use miette::Result;

use crate::attach::commit_diff::CommitDiff;
use crate::attach::projection::project;
use crate::attach::span_search::{Relation, Source, SpanMatch, find_spans};
use crate::attach::taken::Taken;
use crate::git::Repo;
use crate::model::lines::{self, hashes};
use crate::model::target::is_within;
use crate::model::{Anchor, Span};
use crate::store::AnchorRequest;
use crate::track::find::{Haystack, Trust};
use crate::track::similarity::Share;
use crate::track::thresholds::{CONVINCING, FEW_LINES};
use crate::track::{Block, words};

pub struct Given<'a> {
    pub anchors: &'a [Anchor],
    /// Files anchored as a whole that had uncommitted changes.
    pub awaited: &'a [String],
    /// False on another branch, where only the recorded lines themselves are evidence.
    pub belongs: bool,
}

/// What became of one span.
enum Outcome {
    Committed,
    /// The commit has part of it, and the work tree or the stash has more.
    PartlyCommitted,
    Uncommitted,
    Discarded,
}

impl Given<'_> {
    pub fn take(&self, repo: &Repo, diff: &CommitDiff) -> Result<Option<Taken>> {
        let mut own_lines = self.anchors.iter().flat_map(Anchor::own_lines);
        if !self.belongs && !own_lines.any(|line| diff.lines.added.contains(&line)) {
            return Ok(None);
        }
        let anchors = self.as_formatted(repo, diff)?;
        let relation = if self.belongs { Relation::Descends } else { Relation::Unknown };
        let source = Source { anchors: &anchors, order: 0, relation, placed: &HashSet::default() };

        let mut committed = Vec::new();
        let mut waiting = vec![Vec::new(); anchors.len()];
        let mut is_discarded = false;
        for mut found in find_spans(repo, diff, &[source])?.remove(0) {
            let anchor = &anchors[found.anchor];
            let outcome = self.outcome(repo, diff, anchor, &found)?;
            if matches!(outcome, Outcome::PartlyCommitted | Outcome::Uncommitted) {
                waiting[found.anchor].push(anchor.spans[found.span].clone());
            }
            is_discarded |= matches!(outcome, Outcome::Discarded);
            if matches!(outcome, Outcome::Committed | Outcome::PartlyCommitted) {
                // The record's first commit is what it is about, whatever was edited on the way there.
                found.spans.iter_mut().for_each(|span| span.edited = false);
                committed.push(found);
            }
        }
        let is_changed = |path: &&String| {
            let is_under = |file: &str| is_within(file, path);
            self.belongs
                && diff
                    .files
                    .iter()
                    .any(|it| is_under(&it.change.path) || it.change.old_path() == *path)
        };
        let (arrived, awaited): (Vec<_>, Vec<_>) = self.awaited.iter().partition(is_changed);
        let is_waiting = waiting.iter().any(|spans| !spans.is_empty()) || !awaited.is_empty();
        let expects_code = is_discarded || is_waiting || !self.belongs;
        if committed.is_empty() && arrived.is_empty() && expects_code {
            return Ok(None);
        }

        let is_awaited =
            |anchor: &Anchor| anchor.spans.is_empty() && awaited.contains(&&anchor.path);
        let mut placed = project(repo, diff, &anchors, &committed)?;
        placed.retain(|anchor| !is_awaited(anchor));
        placed.iter_mut().flat_map(|anchor| &mut anchor.spans).for_each(|span| span.edited = false);
        if placed.is_empty() {
            let whole = |anchor: &Anchor| Anchor { spans: Vec::new(), ..anchor.clone() };
            placed = project(repo, diff, &Vec::from_iter(anchors.iter().map(whole)), &[])?;
        }
        if placed.is_empty() {
            return Ok(None);
        }
        let mut rest = Vec::new();
        for (anchor, spans) in anchors.iter().zip(waiting) {
            if !spans.is_empty() || is_awaited(anchor) {
                rest.push(Anchor { spans, ..anchor.clone() });
            }
        }
        let awaited = awaited.into_iter().cloned().collect();
        let rest = (!rest.is_empty()).then_some(AnchorRequest::Anchors { anchors: rest, awaited });
        Ok(Some(Taken { anchors: placed, rest }))
    }

    /// The anchors, with each span whose words the commit has in another layout laid over those lines.
    fn as_formatted(&self, repo: &Repo, diff: &CommitDiff) -> Result<Vec<Anchor>> {
        let mut anchors = self.anchors.to_vec();
        for anchor in &mut anchors {
            let Some(file) = diff.file(&anchor.path) else { continue };
            let is_missing =
                |span: &Span| !span.lines.iter().all(|line| diff.lines.added.contains(line));
            if !self.belongs || !anchor.spans.iter().any(is_missing) {
                continue;
            }
            let change = file.read_new(repo)?;
            let lines = lines::list(&change.new);
            let added = change.added_mask();
            for span in std::mem::take(&mut anchor.spans) {
                match words::find(&lines, &span.words, span.indexes().start) {
                    Some(range) if is_missing(&span) && added[range.clone()].contains(&true) => {
                        anchor.spans.extend(Span::named(&lines, range, &added));
                    }
                    _ => anchor.spans.push(span),
                }
            }
        }
        Ok(anchors)
    }

    fn outcome(
        &self,
        repo: &Repo,
        diff: &CommitDiff,
        anchor: &Anchor,
        found: &SpanMatch,
    ) -> Result<Outcome> {
        let span = &anchor.spans[found.span];
        let share = Share::new(found.found, found.weight);
        let has_more = !share.is_all() && has_more_uncommitted(repo, diff, anchor, found)?;
        if has_more && self.belongs && is_committed_through_filter(repo, diff, &anchor.path)? {
            return Ok(Outcome::Committed);
        }
        let is_no_coincidence =
            self.belongs || found.found >= CONVINCING || found.context.sides > 0;
        // Other code in the place of a longer span is not an edit of it.
        let is_a_small_edit = found.is_edited && span.lines.len() <= FEW_LINES;
        Ok(if share.is_most() && is_no_coincidence {
            if has_more { Outcome::PartlyCommitted } else { Outcome::Committed }
        } else if has_more {
            Outcome::Uncommitted
        } else if self.belongs && (found.found > 0 || is_a_small_edit) {
            Outcome::Committed
        } else {
            Outcome::Discarded
        })
    }
}

/// Whether the work tree or the latest stash has more of a span than the commit does.
fn has_more_uncommitted(
    repo: &Repo,
    diff: &CommitDiff,
    anchor: &Anchor,
    found: &SpanMatch,
) -> Result<bool> {
    let objects = repo.objects();
    let block = Block::from(&anchor.spans[found.span]);
    let weight_in = |text: Option<Vec<u8>>| {
        Haystack::new(&hashes(&text.unwrap_or_default())).find_one(&block, Trust::Descendant).weight
    };
    let mut most = weight_in(repo.work_tree().work_file(&anchor.path)?);
    if let Some(stash) = repo.refs().read_ref("refs/stash")? {
        most = most.max(weight_in(objects.file_at(stash, &anchor.path)?));
        // Its third parent has the untracked files.
        if let Some(&untracked) = objects.commit(stash)?.parents.get(2) {
            most = most.max(weight_in(objects.file_at(untracked, &anchor.path)?));
        }
    }
    let committed = objects.blob_at(diff.commit.tree, &anchor.path)?;
    let committed = committed.map(|blob| objects.text(blob)).transpose()?;
    Ok(most > weight_in(committed).max(found.found))
}

/// Whether git takes the commit's version of a file to be the one in the work tree, though their
/// lines differ. A clean filter, such as that of Git LFS, has then stood between them.
fn is_committed_through_filter(repo: &Repo, diff: &CommitDiff, path: &str) -> Result<bool> {
    let (Some(file), Some(head)) = (diff.file(path), repo.refs().head()?) else { return Ok(false) };
    let objects = repo.objects();
    if objects.blob_at(objects.tree_of(head)?, path)? != file.change.new_blob {
        return Ok(false);
    }
    let committed = hashes(&file.read_new(repo)?.new);
    let working = hashes(&repo.work_tree().work_file(path)?.unwrap_or_default());
    Ok(committed != working && !repo.work_tree().is_modified(path)?)
}
