use std::process::ExitCode;

use miette::Result;

use super::wording::{Wording, in_editor};
use super::{Ui, current_folder};
use crate::attach::{self, Place};
use crate::history;
use crate::method::lessons;
use crate::model::{Mechanism, Oid, Record, Target};
use crate::store::Store;

/// Record a decision, to be attached to the commit that brings its code
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  git snowball record \"Retry three times\" --why \"The gateway limits our rate\" \\\n      --rejected \"backoff: too slow\" --at src/client.py:10-14"
)]
pub struct Args {
    /// What was chosen, in one line; without it, git's editor opens
    title: Option<String>,
    #[command(flatten)]
    wording: Wording,
    /// The code it explains: PATH, PATH:12 or PATH:12-20; may be repeated [default: the lines its commit adds]
    #[arg(long, value_name = "TARGET")]
    at: Vec<String>,
    /// Attach it at once to this commit, whose line numbers --at then uses
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Take the title and the reason from this commit's message; without --at, it explains that commit's lines
    #[arg(long, value_name = "REV")]
    from: Option<String>,
    /// A decision that this one takes over from; may be repeated
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// Print {"id": ..., "redacted": [LINE...]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = if args.supersedes.is_empty() { ui.open_store()? } else { ui.settled_store()? };
    let resolve = |revision: &String| store.git.refs().resolve(revision);
    let from = args.from.as_ref().map(resolve).transpose()?;
    let mut commit = args.commit.as_ref().map(resolve).transpose()?;
    if args.at.is_empty() {
        commit = commit.or(from);
    }
    let targets = targets(&store, &args.at, commit)?;
    if commit.is_none() {
        ui.warn_of_blank_lines(&store, &targets);
    }
    let mut record = match from {
        Some(from) => history::record_of(&store, from, &targets)?,
        None => Record::new("", Mechanism::Manual),
    };
    let place = Place::At(targets);
    record.title = args.title.clone().unwrap_or(record.title);
    record.supersedes =
        args.supersedes.iter().map(|prefix| store.resolve(prefix)).collect::<Result<_>>()?;
    let mut record = attach::authored(&store, args.wording.over(&store, record)?);
    if args.title.is_none() && from.is_none() {
        record = in_editor(&store, record)?;
    }
    if crate::harness::is_running_us() {
        record.source.decided_by = Some(crate::model::Decider::Agent);
    }
    let redacted = record.redacted_lines();
    let recorded = lessons::deduplicated(&store, record, |record| match commit {
        Some(commit) => Ok(attach::record_on(&store, vec![(record, commit, place)], &|| ())?[0]),
        None => attach::record(&store, record, place),
    })?;
    ui.redacted(&redacted);
    let id = recorded.id.short();
    match commit {
        _ if args.json => ui.json(&serde_json::json!({ "id": recorded.id, "redacted": redacted })),
        _ if !recorded.new => ui.line(format!("Already recorded as {id}.")),
        Some(commit) => ui.line(format!("Recorded {id} on commit {}.", commit.short())),
        None => {
            let commit = if args.at.is_empty() {
                "your next commit"
            } else {
                "the commit that brings its code"
            };
            ui.say(&format!("Recorded {id}. It will be attached to {commit}."));
            ui.line(format!("If its code is already committed: git snowball attach {id} HEAD"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The places that `--at` names. Those for HEAD are numbered as in the work tree.
pub fn targets(store: &Store, at: &[String], commit: Option<Oid>) -> Result<Vec<Target>> {
    let cwd = current_folder()?;
    let targets = at
        .iter()
        .map(|text| store.git.work_tree().target(&cwd, text))
        .collect::<Result<Vec<_>>>()?;
    if commit.is_some() && commit == store.git.refs().head()? {
        attach::as_committed(store, targets)
    } else {
        Ok(targets)
    }
}
