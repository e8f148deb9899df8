//! New records: pending, or attached at once.

use foldhash::HashMap;
use indexmap::IndexMap;
use miette::{Diagnostic, Result, WrapErr};
use thiserror::Error;

use super::commit_diff::CommitDiff;
use super::projection::file_at;
use crate::git::Repo;
use crate::model::entry::Stored;
use crate::model::lines::{self, LineHashes};
use crate::model::{Anchor, FileChange, Id, LineRange, Oid, Origin, Record, Span, Target};
use crate::store::{AnchorRequest, Pending, Store};
use crate::text::count;
use crate::track::{self, words};

/// What a record is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The lines that its commit adds.
    Inferred,
    At(Vec<Target>),
    /// No code: it is never recalled on a line.
    Nowhere,
    /// The lines that an agent's session wrote, and later hunks of the branch that use the terms.
    Session {
        id: String,
        terms: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    pub id: Id,
    /// False if a record with the same source key was there already.
    pub new: bool,
}

#[derive(Debug, Error, Diagnostic)]
pub enum PlaceError {
    #[error("{path} is not in {place}")]
    #[diagnostic(help("paths start at the current folder"))]
    NoFile { path: String, place: String },
    #[error("{0} is not committed yet")]
    #[diagnostic(help("leave out --commit, and the decision will wait for those lines"))]
    Uncommitted(Target),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Lines(#[from] crate::model::target::NoSuchLines),
}

/// The record, by the user and dated now.
pub fn authored(store: &Store, record: Record) -> Record {
    Record { author: store.git.config().user_name(), date: Some(chrono::Utc::now()), ..record }
}

/// Stores a record to wait for its commit.
pub fn record(store: &Store, record: Record, place: Place) -> Result<Recorded> {
    let record = record.cleaned()?;
    let _lock = record.source.key.map(|_| store.lock()).transpose()?;
    if let Some(id) = record.source.key.map(|key| store.by_key(key)).transpose()?.flatten() {
        return Ok(Recorded { id, new: false });
    }
    let anchoring = match place {
        Place::Nowhere => AnchorRequest::Nowhere,
        Place::Session { id, terms } => AnchorRequest::Session { id, terms },
        Place::At(targets) if !targets.is_empty() => in_work_tree(&store.git, &targets)?,
        Place::Inferred | Place::At(_) => AnchorRequest::Inferred,
    };
    let pending = Pending::new(&store.git, record, anchoring)?;
    store.save_pending(&pending)?;
    Ok(Recorded { id: pending.id, new: true })
}

pub(super) fn in_work_tree(repo: &Repo, targets: &[Target]) -> Result<AnchorRequest> {
    let head = repo.refs().head()?.map(|head| repo.objects().tree_of(head)).transpose()?;
    let (mut anchors, mut awaited) = (Vec::new(), Vec::new());
    for Target { path, lines } in targets {
        let old_blob = head.map(|tree| repo.objects().blob_at(tree, path)).transpose()?.flatten();
        let new = repo.work_tree().work_file(path)?;
        let is_folder = repo.work_dir()?.join(path).is_dir();
        if new.is_none() && !is_folder && (old_blob.is_none() || lines.is_some()) {
            return Err(
                PlaceError::NoFile { path: path.clone(), place: "the work tree".into() }.into()
            );
        }
        let old = old_blob.map(|blob| repo.objects().text(blob)).transpose()?.unwrap_or_default();
        let change = FileChange {
            path: path.clone(),
            old,
            new: new.unwrap_or_default(),
            ..FileChange::default()
        }
        .with_hunks();
        let mut anchor = named(&Target { path: path.clone(), lines: *lines }, &change, is_folder)?;
        if old_blob.is_some() && is_stored_in_another_form(repo, &change)? {
            anchors.push(Anchor::whole(path, None, &change.new, true));
            continue;
        }
        let text = lines::list(&change.new);
        for span in &mut anchor.spans {
            span.words = LineHashes(words::hashes(&text[span.indexes()]));
        }
        // Of a file without lines, or a folder, only git can say whether it has changed.
        let opaque = is_folder || change.new.is_empty();
        if anchor.spans.is_empty()
            && (!change.hunks.is_empty() || (opaque && repo.work_tree().is_modified(path)?))
        {
            awaited.push(path.clone());
        }
        anchors.push(anchor);
    }
    Ok(AnchorRequest::Anchors { anchors: Anchor::bounded(anchors), awaited })
}

/// Whether a file has no change to commit, though it has next to none of its committed lines. A
/// filter such as Git LFS does that, and then no commit will bring its lines.
fn is_stored_in_another_form(repo: &Repo, change: &FileChange) -> Result<bool> {
    let is_all_new = !change.new.is_empty() && !change.added_mask().contains(&false);
    Ok(is_all_new && !repo.work_tree().is_modified(&change.path)?)
}

/// The anchor for a target, in the new text of a change.
fn named(target: &Target, change: &FileChange, is_folder: bool) -> Result<Anchor> {
    let lines = lines::list(&change.new);
    let whole = || Anchor::whole(&target.path, change.new_blob, &change.new, true);
    let Some(range) = target.lines.filter(|_| is_folder || !lines.is_empty()) else {
        return Ok(whole());
    };
    target.check_lines(lines.len()).map_err(PlaceError::from)?;
    let spans = Span::named(&lines, range.indexes(), &change.added_mask());
    Ok(Anchor {
        path: target.path.clone(),
        blob: change.new_blob,
        given: true,
        spans,
        ..Anchor::default()
    })
}

/// The anchors for a place, whose line numbers are those of the commit's files.
pub(super) fn anchors_on(repo: &Repo, diff: &CommitDiff, place: &Place) -> Result<Vec<Anchor>> {
    let at = |target: &Target| {
        let change = file_at(repo, diff, &target.path)?.filter(|it| it.path == target.path);
        let place = format!("commit {}", diff.commit.id.short());
        let change =
            change.ok_or_else(|| PlaceError::NoFile { path: target.path.clone(), place })?;
        named(target, &change, change.new_blob.is_none() && change.old_blob.is_none())
    };
    match place {
        Place::Nowhere => Ok(Vec::new()),
        Place::At(targets) if !targets.is_empty() => targets.iter().map(at).collect(),
        _ => diff.inferred_anchors(repo),
    }
}

/// Attaches records to commits, all or none. `progress` is called once for each.
pub fn record_on(
    store: &Store,
    records: Vec<(Record, Oid, Place)>,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<Recorded>> {
    let records = records.into_iter().map(Ok);
    let recorded = store.append_each(|add| entries_on(store, records, progress, add))?;
    // The records are safe by now, and the next command would render their notes.
    store.render_notes().unwrap_or_else(|error| store.log(error));
    Ok(recorded)
}

/// Gives the entries that [`record_on`] would add to `add`.
pub fn entries_on(
    store: &Store,
    records: impl ExactSizeIterator<Item = Result<(Record, Oid, Place)>>,
    progress: &(dyn Fn() + Sync),
    add: &mut dyn FnMut(Stored) -> Result<()>,
) -> Result<Vec<Recorded>> {
    const COMMITS_AT_ONCE: usize = 4096;
    let (total, mut recorded, mut by_commit) = (records.len(), Vec::new(), Unlinked::new());
    let keyed = store
        .pending()?
        .into_iter()
        .filter_map(|pending| Some((pending.record.source.key?, pending.id)));
    let mut keys: HashMap<_, _> = keyed.collect();
    for record in records {
        let (record, commit, place) = record?;
        let record = record.cleaned()?;
        let key = record.source.key;
        let known = key
            .map(|key| keys.get(&key).map_or_else(|| store.stored_by_key(key), |&id| Ok(Some(id))));
        if let Some(id) = known.transpose()?.flatten() {
            recorded.push(Recorded { id, new: false });
            progress();
            continue;
        }
        let title = (total > 1).then(|| record.title.clone());
        let stored = Stored::from(record);
        keys.extend(key.map(|key| (key, stored.id)));
        recorded.push(Recorded { id: stored.id, new: true });
        by_commit.entry(commit).or_default().push((stored.id, title, place));
        add(stored)?;
        if by_commit.len() == COMMITS_AT_ONCE {
            links(&store.git, std::mem::take(&mut by_commit), total, progress)?
                .try_for_each(&mut *add)?;
        }
    }
    links(&store.git, by_commit, total, progress)?.try_for_each(add)?;
    Ok(recorded)
}

/// By commit: each record, its title if an error should name it, and its place.
type Unlinked = IndexMap<Oid, Vec<(Id, Option<String>, Place)>>;

fn links(
    repo: &Repo,
    by_commit: Unlinked,
    total: usize,
    progress: &(dyn Fn() + Sync),
) -> Result<impl Iterator<Item = Stored> + use<>> {
    let links = repo.in_parallel(&Vec::from_iter(by_commit), |repo, (commit, records)| {
        let diff = CommitDiff::read(repo, *commit)?;
        let link = |(id, title, place): &(Id, Option<String>, Place)| {
            let anchors = match (anchors_on(repo, &diff, place), title) {
                (Err(error), Some(title)) => Err(error).wrap_err(format!(
                    "cannot place {title:?}; none of {} was added",
                    count(total, "record")
                )),
                (anchors, _) => anchors,
            };
            progress();
            Ok(Stored::from(diff.link(repo, *id, Origin::Manual, anchors?)?))
        };
        records.iter().map(link).collect::<Result<Vec<_>>>()
    })?;
    Ok(links.into_iter().flatten())
}

/// Targets in the work tree, renumbered as HEAD has them.
pub fn as_committed(store: &Store, targets: Vec<Target>) -> Result<Vec<Target>> {
    let repo = &store.git;
    let renumber = |target: Target| {
        let (Some(lines), Some(head), Ok(Some(now))) =
            (target.lines, repo.refs().head()?, repo.work_tree().work_file(&target.path))
        else {
            return Ok(target);
        };
        let Some(then) = repo
            .objects()
            .file_at(head, &target.path)?
            .filter(|then| *then != now && !then.is_empty())
        else {
            return Ok(target);
        };
        target.check_lines(lines::count(&now))?;
        let hunks = track::diff::between_texts(&then, &now);
        let kept: Vec<_> = track::diff::unchanged(&hunks, lines::count(&then))
            .filter(|(_, new)| lines.indexes().contains(new))
            .collect();
        match (kept.first(), kept.last()) {
            (Some(first), Some(last)) => {
                Ok(Target { lines: Some(LineRange::from_indexes(first.0..last.0 + 1)), ..target })
            }
            _ => Err(PlaceError::Uncommitted(target).into()),
        }
    };
    targets.into_iter().map(renumber).collect()
}
