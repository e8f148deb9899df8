//! What each tool answers.

use miette::Result;

use super::requests;
use crate::agent::frame::{Frame, Quote};
use crate::attach::{self, Place};
use crate::check::{Proposal, patch};
use crate::history::{self, Edit, History, Reverts};
use crate::model::{Decision, Kind, Mechanism, Record, Rejected, Target};
use crate::recall::{Filter, Recall, Scope, Selection};
use crate::setup::global::join;
use crate::store::{Store, StoreError};

const LISTING_BYTES: usize = 12_000;
/// Room for the largest record, quoted.
const RECORD_BYTES: usize = 256 * 1024;
const MOST_FOUND: usize = 20;

pub fn why(store: &Store, targets: &[Target], request: &requests::Why) -> Result<String> {
    let recall = Recall::open(store, None)?;
    let mut decisions = recall.places().why(targets, &Filter { all: request.all, kind: None })?;
    if !request.all {
        recall.places().thin_out_wide_ones(targets, &mut decisions)?;
    }
    let history =
        history::behind(&recall, targets, if request.history { &[] } else { &decisions })?;
    Ok(listing_with_history(&decisions, &history, "git snowball why TARGET"))
}

pub fn recall(store: &Store, request: &requests::Recall) -> Result<String> {
    let (range, task) = (given(&request.range), given(&request.task));
    let decisions =
        Scope { range, staged: request.staged, task }.decisions(store, &Filter::default())?;
    let history = history::for_task(store, task)?.without_repeats_of(&decisions);
    Ok(listing_with_history(&decisions, &history, "git snowball recall"))
}

pub fn search(store: &Store, request: &requests::Search) -> Result<String> {
    let filter = Filter { all: request.all, kind: None };
    let decisions = Recall::open(store, None)?.words().search(
        &request.query,
        &filter,
        &Selection::default(),
        MOST_FOUND,
    )?;
    let history =
        history::search(store, &request.query, MOST_FOUND)?.without_repeats_of(&decisions);
    Ok(listing_with_history(&decisions, &history, "git snowball search WORDS"))
}

pub fn show(store: &Store, request: &requests::Show) -> Result<String> {
    let unknown = || StoreError::Unknown(request.id.clone());
    let id = match store.resolve(&request.id) {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Unknown(_))) => {
            let commit = store.git.refs().resolve(&request.id).map_err(|_| unknown())?;
            let recall = Recall::open_with(store, commit)?;
            let decisions =
                recall.lists().on_commits(&[commit], &Filter { all: true, kind: None })?;
            return Ok(listing(&decisions, &format!("git snowball show {}", commit.short())));
        }
        id => attach::latest_wording(store, id?)?,
    };
    let decision = Recall::open(store, None)?.places().located(id)?;
    if decision.kind == Kind::Lesson {
        return Err(unknown().into());
    }
    let mut frame = Frame::new("One decision.", RECORD_BYTES);
    frame.add_quote(&Quote::in_full(&decision));
    Ok(frame.finish(&format!("git snowball show {}", id.short())))
}

pub fn check(store: &Store, request: &requests::Check) -> Result<String> {
    let (proposal, edits) = match given(&request.text) {
        Some(text) => {
            patch::check_form(text)?;
            (Proposal::parse(text), Edit::of_patch(text))
        }
        None => {
            let changes = store.git.diffs().uncommitted(false)?;
            (Proposal::changes(&changes), Edit::of_changes(&changes))
        }
    };
    let retried = Reverts::retried(store, &edits)?;
    let findings = Recall::open(store, None)?.checks().check(proposal, &Filter::default())?;
    if findings.is_empty() && retried.is_empty() {
        return Ok("No rejected option is taken up.".to_owned());
    }
    let mut frame = Frame::new("This seems to take up an option that was rejected.", LISTING_BYTES);
    for finding in &findings {
        frame.add_quote(&Quote::against_in_full(finding));
    }
    for found in &retried {
        frame.add_quote(&Quote::of_commit(&found.revert));
    }
    Ok(frame.finish("git snowball check"))
}

pub fn record(store: &Store, targets: &[Target], request: &requests::Record) -> Result<String> {
    crate::method::dispatch::barred::check("record")?;
    let record = Record {
        why: request.why.clone(),
        rejected: request.rejected.iter().map(|text| Rejected::parse(text)).collect(),
        forbid: request.forbid.clone(),
        tags: request.tags.clone(),
        supersedes: request
            .supersedes
            .iter()
            .map(|prefix| store.resolve(prefix))
            .collect::<Result<_>>()?,
        ..Record::new(&request.title, Mechanism::Mcp)
    };
    let place = Place::At(targets.to_vec());
    let notice = crate::redact::notice(&record.redacted_lines());
    let recorded = attach::record(store, attach::authored(store, record), place)?;
    let _ = join::after_recording(store).inspect_err(|error| store.log(error));
    let id = recorded.id.short();
    let mut said =
        format!("Recorded {id}. It will be attached to the commit that brings its code.");
    if let Some(notice) = notice {
        said += &format!("\nNote that {notice}");
    }
    Ok(said)
}

/// Models fill in an argument that they have no use for with an empty string.
fn given(text: &str) -> Option<&str> {
    (!text.trim().is_empty()).then_some(text)
}

fn listing_with_history(decisions: &[Decision], history: &History, rest: &str) -> String {
    let mut frame = Frame::new("Commit messages, best first.", LISTING_BYTES);
    for quote in Quote::of_history(history) {
        frame.add_quote(&quote);
    }
    let mut parts = vec![listing(decisions, rest), frame.finish(rest)];
    parts.extend(history.cut.map(|cut| cut.explanation().to_owned()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn listing(decisions: &[Decision], rest: &str) -> String {
    if decisions.is_empty() {
        return "No decision is recorded for this.".to_owned();
    }
    let mut frame = Frame::new("Decisions, best first.", LISTING_BYTES);
    for decision in decisions {
        frame.add(decision);
    }
    frame.finish(rest)
}
