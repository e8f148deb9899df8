//! What must change in the decision files for them to say what the ledger says.

use indexmap::IndexMap;
use miette::Result;
use serde::Serialize;

use super::shelf::{self, File, Shelf};
use crate::attach;
use crate::git::Repo;
use crate::model::madr::{self, FOLDER, Filed};
use crate::model::{Anchor, Decision, Id, Mechanism, Oid, Record, Status};
use crate::os::files;
use crate::recall::Recall;
use crate::store::{Ends, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    Update,
    Remove,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub action: Action,
    pub path: String,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    is_left_out: bool,
}

impl Change {
    fn add(name: &str, text: String) -> Self {
        Self { action: Action::Add, path: format!("{FOLDER}/{name}"), text, is_left_out: false }
    }

    fn rewrite(file: &File, text: String) -> Self {
        let action = if text.trim().is_empty() { Action::Remove } else { Action::Update };
        Self { action, path: file.path.clone(), text, is_left_out: file.is_left_out }
    }
}

pub fn apply(repo: &Repo, changes: &[Change]) -> Result<()> {
    for change in changes {
        let path = shelf::on_disk(repo, &change.path)?;
        match change.action {
            Action::Remove => files::remove(&path)?,
            Action::Add | Action::Update => files::replace(&path, change.text.as_bytes())?,
        }
    }
    // Only now, since until a file is written this would make git take it for deleted.
    let left_out = changes.iter().filter(|change| change.is_left_out);
    repo.work_tree().stop_leaving_out(&left_out.map(|change| &*change.path).collect::<Vec<_>>())
}

/// An imported ADR has its file already, and a trailer travels with its commit.
fn travels_with_the_code(record: &Record) -> bool {
    record.source.file.is_some() || record.source.mechanism == Mechanism::Trailer
}

/// The imported record whose place `edit` has given to this one. An edit keeps the source's key,
/// which a change to an ADR's own file does not.
fn edited_import(store: &Store, record: &Record) -> Result<Option<Id>> {
    let mut imported = None;
    if travels_with_the_code(record) {
        for id in earlier_wordings(store, record)? {
            if store.record(id)?.is_some_and(|earlier| earlier.source.key != record.source.key) {
                break;
            }
            imported = Some(id);
        }
    }
    Ok(imported)
}

/// A confirmation or a rewording has no other way into a pull request from a fork, whatever its
/// decision came from.
pub fn needs_a_file(store: &Store, decision: &Decision) -> Result<bool> {
    if decision.status == Status::Reverted || decision.is_about_process() {
        return Ok(false);
    }
    Ok(!travels_with_the_code(decision)
        || decision.confirmed_on.is_some()
        || decision.amended.is_some()
        || edited_import(store, decision)?.is_some())
}

/// The latest wordings of filed records that were edited since. An edit belongs to its record's
/// old commit, so it is on no branch in particular.
pub fn rewordings(recall: &Recall, shelf: &Shelf) -> Result<Vec<Decision>> {
    let (store, mut reworded) = (recall.store, Vec::new());
    for id in shelf.ids() {
        if store.cache()?.enders(id)?.iter().any(|&(how, _)| how == Ends::Replaces) {
            let latest = recall.decision(attach::latest_wording(store, id)?)?;
            reworded.extend((!latest.commits.is_empty()).then_some(latest));
        }
    }
    Ok(reworded)
}

/// The filed records whose commits are out of this history again: reverted, or dropped in a rebase.
/// A branch answers only for what it did itself.
pub fn withdrawn(recall: &Recall, shelf: &Shelf, base: Option<Oid>) -> Result<Vec<Id>> {
    let repo = &recall.store.git;
    let cache = recall.store.cache()?;
    let at_base = base.map(|base| recall.store.reachable(Some(base))).transpose()?;
    let mut withdrawn = Vec::new();
    for id in shelf.ids() {
        // An uncommitted file's record may be unknown here.
        let Ok(decision) = recall.decision(id) else { continue };
        let is_withdrawn = if let Some(revert) = decision.reverted_by {
            !base.map_or(Ok(false), |base| repo.graph().is_ancestor(revert, base))?
        } else if let Some(at_base) = at_base.as_ref().filter(|_| decision.commits.is_empty()) {
            let is_inherited = cache.links_of(id)?.iter().any(|link| at_base.counts(link));
            // Only the ledger can tell a dropped commit from a rewritten one.
            !is_inherited
                && !cache.commits_ever(id)?.is_empty()
                && repo.objects().shallow_boundary()?.is_empty()
                && !recall.places().located(id)?.matches.iter().any(|at| at.state.is_on_lines())
        } else {
            false
        };
        if is_withdrawn {
            withdrawn.push(id);
        }
    }
    Ok(withdrawn)
}

/// Whether an amendment or a confirmation has overtaken what a file says.
fn is_overtaken(filed: &Record, now: &Record) -> bool {
    filed.amended != now.amended || filed.confirmed_on != now.confirmed_on
}

/// New files come first, so that an interruption leaves a record twice and never not at all.
pub fn changes(
    recall: &Recall,
    shelf: &Shelf,
    mut records: Vec<Decision>,
    withdrawn: &[Id],
    branch: &str,
) -> Result<Vec<Change>> {
    let store = recall.store;
    records.sort_by_key(|record| (record.date, record.id));
    records.dedup_by_key(|record| record.id);
    let (mut added, mut lines, mut altered) = (Vec::new(), Vec::new(), IndexMap::new());
    let mut removed: Vec<_> =
        store.cache()?.forgotten()?.into_iter().filter(|&id| shelf.has(id)).collect();
    removed.extend(withdrawn);
    altered.extend(revivals(recall, shelf, &removed)?.into_iter().map(|c| (c.path.clone(), c)));
    for decision in &records {
        for id in decision.ended().chain([decision.id]) {
            altered
                .extend(restatements(recall, shelf, id)?.into_iter().map(|c| (c.path.clone(), c)));
        }
    }
    for decision in records {
        if !needs_a_file(store, &decision)? {
            // The rewording that an imported decision was filed for may have been reverted.
            let own = shelf.record(decision.id).filter(|own| own.is_overlay);
            removed
                .extend(own.filter(|own| is_overtaken(&own.record, &decision)).map(|own| own.id));
            continue;
        }
        let mut earlier = earlier_wordings(store, &decision)?;
        earlier.retain(|&id| shelf.has(id));
        let mut outdated: Vec<_> = earlier.iter().flat_map(|&id| shelf.files_of(id)).collect();
        let mut is_filed = false;
        if let Some(own) = shelf.record(decision.id) {
            is_filed = !is_overtaken(&own.record, &decision);
            if !is_filed {
                outdated.splice(0..0, shelf.files_of(own.id));
                if shelf.files_of(own.id).any(|file| !file.is_document()) {
                    removed.push(own.id);
                }
            }
        }
        outdated.retain(|file| file.is_document());
        altered
            .extend(outdated.iter().map(|f| (f.path.clone(), Change::rewrite(f, String::new()))));
        if is_filed {
            continue;
        }
        let mut filed = filed(recall, shelf, decision, earlier.first().copied())?;
        // An imported decision has a document only if version 0.1.0 gave it one.
        if filed.is_document() && !(travels_with_the_code(&filed.record) && outdated.is_empty()) {
            filed.record.status = recall.decision(filed.id)?.status;
            let additions = outdated.first().map(|file| madr::additions(&file.text));
            let text = madr::render(&filed) + &additions.unwrap_or_default();
            let new = Change::add(&madr::document_name(filed.id, &filed.record), text);
            match outdated.iter().find(|file| file.path == new.path) {
                Some(file) => _ = altered.insert(new.path, Change::rewrite(file, new.text)),
                None => added.push(new),
            }
        } else {
            lines.push(filed);
        }
    }
    added.extend(line_files(branch, &lines));
    altered
        .extend(removals(shelf, &removed).into_iter().map(|change| (change.path.clone(), change)));
    Ok(added.into_iter().chain(altered.into_values()).collect())
}

/// One file, unless it would come near the size that readers and forges refuse.
fn line_files(branch: &str, records: &[Filed]) -> Vec<Change> {
    const FULL_AT_BYTES: usize = 8 << 20;
    let mut added = Vec::new();
    let mut rest = records.iter().peekable();
    while let Some(&first) = rest.peek() {
        let mut text = String::new();
        while let Some(filed) = rest.next_if(|_| text.len() < FULL_AT_BYTES) {
            text += &madr::render_lines(std::slice::from_ref(filed));
        }
        added.push(Change::add(&madr::lines_name(branch, &first.record, &text), text));
    }
    added
}

/// Latest first.
fn earlier_wordings(store: &Store, record: &Record) -> Result<Vec<Id>> {
    let (mut earlier, mut next) = (Vec::new(), record.replaces);
    while let Some(id) = next.filter(|id| !earlier.contains(id)) {
        earlier.push(id);
        next = store.record(id)?.and_then(|record| record.replaces);
    }
    Ok(earlier)
}

fn filed(recall: &Recall, shelf: &Shelf, decision: Decision, earlier: Option<Id>) -> Result<Filed> {
    let Decision { id, mut record, commits, .. } = decision;
    // A clone with only the files cannot follow a chain through wordings that were never filed.
    let imported = edited_import(recall.store, &record)?;
    record.replaces = earlier.or(imported).or(record.replaces);
    for ended in
        record.supersedes.iter_mut().chain(&mut record.retires).filter(|id| !shelf.has(**id))
    {
        *ended = attach::latest_wording(recall.store, *ended)?;
    }
    // Version 0.1.0 gave trailers documents, which they keep.
    let is_overlay = travels_with_the_code(&record)
        && imported.is_none()
        && shelf.record(id).is_none_or(|own| own.is_overlay);
    Ok(Filed { id, record, commits, anchors: anchors(recall, id)?, is_overlay })
}

fn anchors(recall: &Recall, id: Id) -> Result<Vec<Anchor>> {
    let mut anchors = Vec::new();
    for anchor in recall.anchors(id)?.into_iter().flat_map(|(_, anchors)| anchors) {
        if !anchors.contains(&anchor) {
            anchors.push(anchor);
        }
    }
    Ok(anchors)
}

/// The documents that hold again once some records' files are gone, since only those ended them.
pub fn revivals(recall: &Recall, shelf: &Shelf, removed: &[Id]) -> Result<Vec<Change>> {
    let enders = removed.iter().filter_map(|&id| shelf.record(id));
    let mut changes = Vec::new();
    for id in enders.flat_map(|ender| ender.record.ended()).filter(|id| !removed.contains(id)) {
        let Ok(decision) = recall.decision(id) else { continue };
        if decision.ended_by.is_some_and(|ending| !removed.contains(&ending.id)) {
            continue;
        }
        let status = recall.store.cache()?.ledger_record(id)?.unwrap_or_default().status;
        for file in shelf.files_of(id).filter(|file| file.is_document()) {
            let stated = file.records[0].record.status;
            if matches!(stated, Status::Superseded | Status::Retired) && stated != status {
                changes.push(Change::rewrite(file, madr::restate(&file.text, status)));
            }
        }
    }
    Ok(changes)
}

/// The documents of a record that no longer holds, where they still say that it does.
fn restatements(recall: &Recall, shelf: &Shelf, id: Id) -> Result<Vec<Change>> {
    let is_reworded = !shelf.has(id) && !recall.store.cache()?.enders(id)?.is_empty();
    let id = if is_reworded { attach::latest_wording(recall.store, id)? } else { id };
    let mut changes = Vec::new();
    for file in shelf
        .files_of(id)
        .filter(|file| file.is_document() && file.records[0].record.status.in_force())
    {
        // A forgotten record is unknown, and its file is about to go.
        if let Ok(Decision { status, ended_by: Some(_), .. }) = recall.decision(id) {
            changes.push(Change::rewrite(file, madr::restate(&file.text, status)));
        }
    }
    Ok(changes)
}

pub fn removals(shelf: &Shelf, ids: &[Id]) -> Vec<Change> {
    let holding =
        shelf.files.iter().filter(|file| file.records.iter().any(|filed| ids.contains(&filed.id)));
    let rest = |file: &File| {
        if file.is_document() { String::new() } else { madr::without_lines(&file.text, ids) }
    };
    holding.map(|file| Change::rewrite(file, rest(file))).collect()
}
