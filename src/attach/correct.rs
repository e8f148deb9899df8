//! Corrections by hand: rewording, confirming, retiring, attaching and detaching.

use foldhash::HashSet;
use miette::{Diagnostic, Result};
use thiserror::Error;

use super::commit_diff::CommitDiff;
use super::projection::project;
use super::record::{Place, anchors_on, authored, in_work_tree};
use super::span_search::{Relation, Source, find_spans};
use crate::model::entry::Stored;
use crate::model::{
    Anchor, Confirmation, Decider, Detach, Entry, Id, Link, Match, Mechanism, Oid, Origin, Record,
    Target,
};
use crate::store::{AnchorRequest, Ends, KeptIn, Pending, Store};

#[derive(Debug, Error, Diagnostic)]
pub enum CorrectionError {
    #[error("decision {} is known only from its file in docs/snowball/decisions", .0.short())]
    #[diagnostic(help("edit that file, or run `git snowball sync` to fetch the decision itself"))]
    OnlyFiled(Id),
    #[error("decision {} is not attached to commit {}", .0.short(), .1.short())]
    #[diagnostic(help("`git snowball show {}` lists its commits", .0.short()))]
    NotAttached(Id, Oid),
    #[error("decision {} still waits for a commit that brings its code", .0.short())]
    #[diagnostic(help("commit that code first"))]
    Waiting(Id),
}

fn pending(store: &Store, id: Id) -> Result<Option<Pending>> {
    Ok(store.pending()?.into_iter().find(|pending| pending.id == id))
}

/// The links of a record that the ledger has, newest first.
fn links(store: &Store, id: Id) -> Result<Vec<Link>> {
    let cache = store.cache()?;
    let mut links = cache.links_of(id)?;
    links.retain(|link| link.kept_in == KeptIn::Ledger);
    links.sort_by_key(|link| std::cmp::Reverse(link.order));
    links.into_iter().map(|link| cache.link(link.row)).collect()
}

/// Rewords a record, and returns the id that it then has.
///
/// The new wording takes its place on the same commits and lines. But what the default branch has
/// already is only amended from another branch, so that the new words get there by a merge.
pub fn edit(store: &Store, id: Id, wording: Record) -> Result<Id> {
    let _lock = store.lock()?;
    let (pending, links) = (pending(store, id)?, links(store, id)?);
    if pending.is_none() && store.cache()?.ledger_record(id)?.is_none() {
        return Err(CorrectionError::OnlyFiled(id).into());
    }
    if wording.amends.is_none() && is_merged(store, id)? {
        amend(store, id, &wording)?;
        return Ok(id);
    }
    let record = wording.rewording(id).cleaned()?;
    let stored = Stored::from(record.clone());
    let new = stored.id;
    if pending.as_ref().is_none_or(|pending| pending.attached) {
        let copy = |(old, detach): (Id, Detach)| {
            (old, Stored::from(Entry::Detach(Detach { record: new, ..detach }.into())))
        };
        let detaches: Vec<_> = store.cache()?.detaches(id)?.into_iter().map(copy).collect();
        let mut entries = vec![stored];
        for link in links {
            let overrides = detaches
                .iter()
                .filter(|(old, _)| link.overrides.contains(old))
                .map(|(_, copy)| copy.id)
                .collect();
            entries.push(Link { record: new, overrides, ..link }.into());
        }
        entries.extend(detaches.into_iter().map(|(_, copy)| copy));
        store.append(entries)?;
        store.render_notes()?;
    }
    waiting_amendments(store, id)?.into_iter().try_for_each(|draft| store.remove_pending(draft))?;
    if let Some(pending) = pending {
        store.save_pending(&pending.with_record(record))?;
        store.remove_pending(id)?;
    }
    Ok(new)
}

/// Whether this is not the default branch, and that has the record.
fn is_merged(store: &Store, id: Id) -> Result<bool> {
    if store.git.refs().is_on_default_branch()? {
        return Ok(false);
    }
    let Some((_, tip)) = store.git.refs().default_branch()? else { return Ok(false) };
    super::carry_to(store, tip)?;
    let history = store.reachable(Some(tip))?;
    Ok(store.cache()?.links_of(id)?.iter().any(|link| history.counts(link)))
}

fn amend(store: &Store, id: Id, wording: &Record) -> Result<()> {
    let drafts = waiting_amendments(store, id)?;
    super::record(store, wording.amendment(id), Place::Nowhere)?;
    drafts.into_iter().try_for_each(|draft| store.remove_pending(draft))
}

/// The amendments of a record that wait on this branch. A new wording starts from their words.
fn waiting_amendments(store: &Store, id: Id) -> Result<Vec<Id>> {
    let waiting = store.pending_here()?.into_iter();
    Ok(waiting.filter(|it| it.record.amends == Some(id)).map(|it| it.id).collect())
}

/// Says that a decision holds on these places of the work tree, from the next commit on.
/// They take the place of all that it had. Those in `inferred` stay a guess.
pub fn confirm(
    store: &Store,
    id: Id,
    given: &[Target],
    inferred: &[Target],
    by: Decider,
) -> Result<()> {
    let _lock = store.lock()?;
    if pending(store, id)?.is_some_and(|pending| !pending.attached) {
        return Err(CorrectionError::Waiting(id).into());
    }
    let stored = store.stored_record(id)?.ok_or(CorrectionError::OnlyFiled(id))?;
    let mut anchoring = in_work_tree(&store.git, &[given, inferred].concat())?;
    if let AnchorRequest::Anchors { anchors, .. } = &mut anchoring {
        anchors[given.len()..].iter_mut().for_each(|anchor| anchor.given = false);
    }
    let confirmation = Confirmation { date: chrono::Utc::now(), by };
    store.save_pending(&Pending::confirming(&store.git, stored, anchoring, confirmation)?)
}

/// As [`confirm`], where a decision's matches are.
pub fn confirm_matches(store: &Store, id: Id, matches: &[Match], by: Decider) -> Result<()> {
    let places = |given| Match::joined(matches.iter().filter(|at| at.given == given));
    confirm(store, id, &places(true), &places(false), by)
}

fn later_wordings(store: &Store, id: Id) -> Result<Vec<Id>> {
    let stored = store
        .cache()?
        .enders(id)?
        .into_iter()
        .filter(|&(how, _)| how == Ends::Replaces)
        .map(|(_, later)| later);
    let waiting =
        store.pending()?.into_iter().filter(|pending| pending.record.replaces == Some(id));
    Ok(stored.chain(waiting.map(|pending| pending.id)).collect())
}

/// The wording that has taken a record's place, or the record itself.
pub fn latest_wording(store: &Store, mut id: Id) -> Result<Id> {
    let mut seen = vec![id];
    while let Some(later) =
        later_wordings(store, id)?.into_iter().find(|later| !seen.contains(later))
    {
        seen.push(later);
        id = later;
    }
    Ok(id)
}

/// Every record that holds a decision's text: its wordings, and their retirements, which quote its title.
pub fn wordings(store: &Store, id: Id) -> Result<Vec<Id>> {
    let (mut all, mut next) = (indexmap::IndexSet::from([id]), 0);
    while let Some(&id) = all.get_index(next) {
        all.extend(later_wordings(store, id)?);
        all.extend(store.record(id)?.and_then(|record| record.replaces));
        all.extend(store.cache()?.amendments(id)?);
        all.extend(
            store
                .cache()?
                .enders(id)?
                .into_iter()
                .filter(|&(how, _)| how == Ends::Retires)
                .map(|(_, by)| by),
        );
        all.extend(
            store
                .pending()?
                .iter()
                .filter(|it| [it.record.retires, it.record.amends].contains(&Some(id)))
                .map(|pending| pending.id),
        );
        next += 1;
    }
    Ok(all.into_iter().collect())
}

/// Ends a decision from the next commit on, or from `commit`. Returns the retirement's id.
pub fn retire(store: &Store, id: Id, why: &str, commit: Option<Oid>) -> Result<Id> {
    let retired = store.record(id)?.unwrap_or_default();
    let record = Record::new(format!("Retire: {}", retired.title), Mechanism::Manual);
    let record = authored(
        store,
        Record { kind: retired.kind, why: why.to_owned(), retires: Some(id), ..record },
    );
    Ok(match commit {
        Some(commit) => {
            super::record_on(store, vec![(record, commit, Place::Nowhere)], &|| ())?[0].id
        }
        None => super::record(store, record, Place::Nowhere)?.id,
    })
}

/// Attaches a record to a commit, whatever was detached before. Without targets, it keeps its lines.
pub fn attach(store: &Store, id: Id, commit: Oid, targets: Vec<Target>) -> Result<()> {
    let _lock = store.lock()?;
    let (repo, cache, pending) = (&store.git, store.cache()?, pending(store, id)?);
    if pending.is_none() && cache.ledger_record(id)?.is_none() {
        return Err(CorrectionError::OnlyFiled(id).into());
    }
    let diff = CommitDiff::read(repo, commit)?;
    let mut versions: Vec<_> = pending.iter().map(|pending| pending.anchors().to_vec()).collect();
    versions.extend(cache.every_anchoring(id)?);
    let about_code = match &pending {
        Some(pending) => pending.anchoring != AnchorRequest::Nowhere,
        None => versions.iter().any(|anchors| !anchors.is_empty()),
    };
    let place = if targets.is_empty() { Place::Nowhere } else { Place::At(targets) };
    let mut anchors = anchors_on(repo, &diff, &place)?;
    for from in &versions {
        if anchors.is_empty() {
            anchors = lay(store, &diff, from)?;
        }
    }
    if anchors.is_empty() && about_code {
        anchors = diff.inferred_anchors(repo)?;
    }
    let overrides = cache.detaches(id)?.into_iter().map(|(tombstone, _)| tombstone).collect();
    let confirms = pending.as_ref().and_then(|pending| pending.confirms);
    let link = Link { overrides, confirms, ..diff.link(repo, id, Origin::Manual, anchors)? };
    store.append(pending.iter().map(Pending::stored).chain([link.into()]).collect::<Vec<_>>())?;
    store.remove_pending(id)?;
    store.render_notes()
}

/// The anchors' lines among those that the commit adds, or if given anywhere in its files.
fn lay(store: &Store, diff: &CommitDiff, anchors: &[Anchor]) -> Result<Vec<Anchor>> {
    let source =
        Source { anchors, order: 0, relation: Relation::Descends, placed: &HashSet::default() };
    let matches = find_spans(&store.git, diff, &[source])?.remove(0);
    let mut anchors = anchors.to_vec();
    for missing in matches.iter().filter(|it| it.found == 0 && !it.is_edited) {
        // Inferred lines were only ever a guess from the commit.
        let anchor = &mut anchors[missing.anchor];
        anchor.spans[missing.span].old = anchor.given;
    }
    project(&store.git, diff, &anchors, &matches)
}

/// Bars a record from a commit and its rewrites.
pub fn detach(store: &Store, id: Id, commit: Oid) -> Result<()> {
    let _lock = store.lock()?;
    let links = store.cache()?.links_of(id)?;
    if !links.iter().any(|link| link.commit == commit && link.kept_in != KeptIn::File) {
        return Err(CorrectionError::NotAttached(id, commit).into());
    }
    let change = CommitDiff::read(&store.git, commit)?.sketch().clone();
    // An earlier wording would otherwise show again on that commit.
    let mut tombstones = Vec::new();
    for record in wordings(store, id)? {
        if store.cache()?.commits_ever(record)?.contains(&commit)
            && store.record(record)?.is_some_and(|record| record.retires != Some(id))
            || record == id
        {
            tombstones.push(
                Entry::Detach(
                    Detach { record, commit, nonce: Id::random(), change: change.clone() }.into(),
                )
                .into(),
            );
        }
    }
    store.append(tombstones)?;
    store.render_notes()
}
