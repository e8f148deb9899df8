//! Anchors a captured decision to the lines that its agent's session wrote, and one made during
//! design also to the later hunks that carry it out.

use std::time::Duration;

use miette::Result;

use super::fresh::Taken;
use super::record::{Place, record, record_on};
use super::subject::Subject;
use super::written::{self, Watched, Written};
use crate::model::entry::Stored;
use crate::model::lines::{self, Hunk, LineHash};
use crate::model::target::is_within;
use crate::model::{Anchor, FileChange, Id, Origin, Record, Target};
use crate::os::files;
use crate::store::{AnchorRequest, Pending, Store};
use crate::text::distinctive;

/// How long a decision that has its first commit goes on looking for more.
const DESIGN_LIFETIME: chrono::TimeDelta = chrono::TimeDelta::days(14);
const WRITTEN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);
/// The most commits that a late record looks through.
const MAX_COMMITS: usize = 100;

/// Whether a file is a document, so that writing it is still design.
pub fn is_prose(path: &str) -> bool {
    crate::model::paths::classify(path) == crate::model::paths::Class::Docs
}

/// Stores a pending record without waiting for the lock or the cache. The session removes repeats.
pub fn record_captured(store: &Store, record: Record, anchoring: AnchorRequest) -> Result<Id> {
    let record = record.cleaned()?;
    let is_same = |pending: &Pending| pending.record.source.key == record.source.key;
    if let Some(known) = store.pending()?.into_iter().find(is_same) {
        return Ok(known.id);
    }
    let pending = Pending::new(&store.git, record, anchoring)?;
    store.save_pending(&pending)?;
    Ok(pending.id)
}

pub(super) fn take(
    store: &Store,
    pending: &Pending,
    subject: &Subject,
    session: &str,
    terms: &[String],
) -> Result<Option<Taken>> {
    if has_expired(pending) {
        return Ok(None);
    }
    let mut anchors = own_anchors(&Written::read(store, session)?, &subject.changes);
    let has_code = anchors.iter().any(|anchor| !is_prose(&anchor.path));
    if !has_code && !terms.is_empty() {
        let carries_out = |change: &FileChange, added: &[&[u8]]| {
            !is_prose(&change.path)
                && distinctive::uses(terms, &String::from_utf8_lossy(&added.concat()))
        };
        anchors.extend(Anchor::inferred(&narrowed(&subject.changes, carries_out), |_, _| true));
    }
    // The session's first code is what the decision was for. After it, only the terms tell.
    let id = if has_code { String::new() } else { session.to_owned() };
    let rest = (!id.is_empty() || !terms.is_empty())
        .then(|| AnchorRequest::Session { id, terms: terms.to_vec() });
    Ok((!anchors.is_empty()).then_some(Taken { anchors, rest }))
}

fn has_expired(pending: &Pending) -> bool {
    let is_old = pending.record.date.is_none_or(|date| chrono::Utc::now() - date > DESIGN_LIFETIME);
    pending.attached && is_old && matches!(pending.anchoring, AnchorRequest::Session { .. })
}

/// Forgets what old sessions wrote, and ends the wait of decisions that have their commits.
pub fn prune_sessions(store: &Store) -> Result<()> {
    store
        .pending()?
        .iter()
        .filter(|pending| has_expired(pending))
        .try_for_each(|pending| store.remove_pending(pending.id))?;
    files::remove_older(&written::folder(store), WRITTEN_LIFETIME)
}

fn own_anchors(written: &Written, changes: &[FileChange]) -> Vec<Anchor> {
    Anchor::inferred(&own_changes(written, changes), |path, line| written.has(path, line))
}

/// The hunks that the session had a hand in. Sharing a lone brace with one is not enough.
fn own_changes(written: &Written, changes: &[FileChange]) -> Vec<FileChange> {
    narrowed(changes, |change, added| {
        let mut prints = lines::hashes_of(added.iter().copied());
        prints.retain(|&line| line != LineHash::BLANK);
        let is_own = |line: &LineHash| written.has(&change.path, *line);
        match prints.as_slice() {
            [] => is_own(&LineHash::BLANK),
            all => {
                all.iter().all(is_own) || all.iter().any(|line| line.is_telling() && is_own(line))
            }
        }
    })
}

/// The changes with only the hunks whose added lines pass. A file without lines is one empty hunk.
fn narrowed(
    changes: &[FileChange],
    passes: impl Fn(&FileChange, &[&[u8]]) -> bool,
) -> Vec<FileChange> {
    let narrow = |change: &FileChange| {
        let lines = lines::list(&change.new);
        let kept = |hunk: &&Hunk| passes(change, &lines[hunk.new.clone()]);
        let hunks: Vec<_> = change.hunks.iter().filter(kept).cloned().collect();
        let is_opaque = change.old.is_empty() && change.new.is_empty();
        (!hunks.is_empty() || (is_opaque && passes(change, &[])))
            .then(|| FileChange { hunks, ..change.clone() })
    };
    changes.iter().filter_map(narrow).collect()
}

/// Stores what was learned in a session whose work, begun at `since`, may be committed by now.
/// Targets that name nothing are left out.
pub fn record_late(
    store: &Store,
    late: Record,
    session: &str,
    since: i64,
    targets: &[Target],
) -> Result<()> {
    let (repo, late) = (&store.git, late.cleaned()?);
    let _lock = store.lock()?;
    if late.source.key.map(|key| store.by_key(key)).transpose()?.flatten().is_some() {
        return Ok(());
    }
    let written = Written::read(store, session)?.noted();
    let commits = commits_of(store, &written, since)?;
    let is_in = |changes: &[FileChange], target: &Target| {
        changes.iter().any(|change| is_within(&change.path, &target.path))
    };
    let root = repo.work_dir()?;
    let exists = |target: &&Target| {
        root.join(&target.path).exists() || commits.iter().any(|(_, own)| is_in(own, target))
    };
    let targets: Vec<_> = targets.iter().filter(exists).cloned().collect();

    let terms = distinctive::distinctive_terms(&late.title);
    let bearing = |own: &[FileChange]| {
        let added = own.iter().flat_map(|change| {
            let lines = lines::list(&change.new);
            change.hunks.iter().flat_map(move |hunk| lines[hunk.new.clone()].concat())
        });
        let code = added.collect::<Vec<_>>();
        (
            targets.iter().filter(|target| is_in(own, target)).count(),
            distinctive::used(&terms, &String::from_utf8_lossy(&code)),
        )
    };
    // The newest of the work that bears most on it. Uncommitted work is the newest of all.
    let waiting = own_changes(&written, &written::uncommitted(store, &Watched::Everything)?);
    let best = commits.iter().rev().max_by_key(|(_, own)| bearing(own));
    let best = best.filter(|(_, own)| waiting.is_empty() || bearing(own) > bearing(&waiting));

    // A model's line numbers may be wrong, where its paths are not.
    let whole: Vec<_> = targets.iter().map(|target| Target::whole(&target.path)).collect();
    let at = |targets: Vec<Target>| match best {
        Some((subject, _)) => {
            record_on(store, vec![(late.clone(), subject.commit.id, Place::At(targets))], &|| ())
                .map(drop)
        }
        None => record(store, late.clone(), Place::At(targets)).map(drop),
    };
    if !targets.is_empty() && at(targets.clone()).or_else(|_| at(whole)).is_ok() {
        return Ok(());
    }
    let Some((subject, _)) = best else {
        return record(store, late, Place::Session { id: session.to_owned(), terms: Vec::new() })
            .map(drop);
    };
    let stored = Stored::from(late);
    let link =
        subject.link(repo, stored.id, Origin::Fresh, own_anchors(&written, &subject.changes))?;
    store.append(vec![stored, link.into()])?;
    store.render_notes().map(drop)
}

/// The commits on any local branch that hold the session's work, newest first, each with that work.
fn commits_of(
    store: &Store,
    written: &Written,
    since: i64,
) -> Result<Vec<(Subject, Vec<FileChange>)>> {
    let repo = &store.git;
    let mut tips: Vec<_> =
        repo.refs().refs_under("refs/heads/")?.into_iter().map(|(_, tip)| tip).collect();
    tips.extend(repo.refs().head()?);
    let mut recent = Vec::new();
    repo.graph().walk_since(&tips, since, |commit, time| {
        recent.extend((time >= since).then_some(commit));
        recent.len() < MAX_COMMITS
    })?;
    let mut commits = Vec::new();
    for commit in recent {
        let subject = Subject::read(repo, commit)?;
        let own = own_changes(written, &subject.changes);
        // Anyone may have deleted from a file that the session touched.
        if own.iter().any(|change| !change.added().is_empty()) {
            commits.push((subject, own));
        }
    }
    Ok(commits)
}
