//! `import --sessions`: says what it would cost, observes on a yes, and keeps on a second one.

use std::io::IsTerminal;

use miette::{Result, WrapErr, bail};

use super::hook::Adapted;
use super::progress::Progress;
use super::{Role, Ui};
use crate::agent::observe::past::{self, Cost, Found, Outlook, PastSession};
use crate::harness;
use crate::store::Store;
use crate::text::{count, one_line};

/// About how many bytes a model's token holds.
const TOKEN_BYTES: usize = 4;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Capture decisions from this repository's old agent sessions; it asks first
    #[arg(long, conflicts_with_all = ["path", "commits", "json"])]
    pub sessions: bool,
    /// With --sessions: read them without asking, which spends tokens, and list what is found
    #[arg(long, requires = "sessions")]
    yes: bool,
    /// With --sessions: store what an earlier run has listed
    #[arg(long, requires = "sessions", conflicts_with = "yes")]
    keep: bool,
    /// With --sessions: throw away the listed record that has this title; may be repeated
    #[arg(long, value_name = "TITLE", requires = "sessions")]
    leave_out: Vec<String>,
}

pub fn run(args: &Args, store: &Store, ui: &mut Ui) -> Result<()> {
    let _lock = past::lock(store)?;
    for title in &args.leave_out {
        if past::leave_out(store, title)? == 0 {
            bail!(
                help = "nothing was kept; give the title as it is listed",
                "no waiting record has the title {title:?}"
            );
        }
    }
    if args.keep {
        return keep(store, ui);
    }
    let work_trees = past::work_trees(store)?;
    let adapters = harness::past::ARCHIVES.map(|archive| {
        Adapted(harness::named(archive.harness).expect("each archive has an adapter"))
    });
    let mut sessions = Vec::new();
    for (archive, adapter) in harness::past::ARCHIVES.iter().zip(&adapters) {
        sessions.extend(past::find(&work_trees, archive, adapter));
    }
    let is_attended = std::io::stdin().is_terminal() && !harness::is_running_us();
    let (unread, cost) = survey(store, sessions, ui)?;
    if !unread.is_empty() {
        if args.yes || (is_attended && ui.confirm("Read them now?")?) {
            observe(store, &unread, cost, ui)?;
        } else {
            ui.line("To read them: git snowball import --sessions --yes");
        }
    }

    let waiting = past::show_waiting(store, |found| show(found, ui))?;
    if waiting == 0 {
        ui.line("No record is waiting to be kept.");
        return Ok(());
    }
    ui.line(format!(
        "\n{} found. Once kept, they go out with the next push.",
        count(waiting, "record")
    ));
    if is_attended && ui.confirm("Keep them?")? {
        return keep(store, ui);
    }
    ui.line("To keep them: git snowball import --sessions --keep [--leave-out TITLE]...");
    Ok(())
}

/// Says what there is, and gives the sessions that are left to read.
fn survey<'a>(
    store: &Store,
    sessions: Vec<PastSession<'a>>,
    ui: &mut Ui,
) -> Result<(Vec<PastSession<'a>>, Cost)> {
    let total = sessions.len();
    let mut without_commit = 0;
    let mut read = 0;
    let mut free = 0;
    let mut unread = Vec::new();
    let mut cost = Cost::default();
    let progress = Progress::new("Looking through sessions");
    for session in sessions {
        match session.outlook(store) {
            Ok(Outlook::NoCommit) => without_commit += 1,
            Ok(Outlook::Read) => read += 1,
            Ok(Outlook::Free) => {
                free += 1;
                unread.push(session);
            }
            Ok(Outlook::Unread(own)) => {
                cost.runs += own.runs;
                cost.bytes += own.bytes;
                unread.push(session);
            }
            Err(error) => {
                let path = session.transcript.path.display();
                ui.remark(one_line(&format!("snowball: skipped {path}: {error:#}")));
            }
        }
        progress.step(total);
    }
    drop(progress);
    ui.line(format!(
        "Found {} of this repository: {} to read, {read} read already, {without_commit} with no lines in its history.",
        count(total, "session"),
        unread.len(),
    ));
    if cost.runs > 0 {
        ui.line(format!(
            "Reading takes {} of a model, with about {} tokens of input in all.",
            count(cost.runs, "run"),
            cost.bytes / TOKEN_BYTES
        ));
        ui.say("Redacted excerpts go to snowball.observeCommand, or else to each harness as it is set up now.");
    }
    if free > 0 {
        ui.line(format!(
            "For {}, no model is used: only answers, plans and approvals are captured.",
            count(free, "session")
        ));
    }
    Ok((unread, cost))
}

/// A session that fails, as one does whose model is withdrawn, does not hold up the others.
fn observe(store: &Store, sessions: &[PastSession<'_>], cost: Cost, ui: &mut Ui) -> Result<()> {
    ui.flush();
    let progress = Progress::new("Reading sessions");
    let observe = |session: &PastSession<'_>| session.capture(store, &|| progress.step(cost.runs));
    let mut failures: Vec<_> = sessions.iter().filter_map(|it| observe(it).err()).collect();
    let failed = count(failures.len(), "session");
    match failures.pop() {
        None => Ok(()),
        Some(error) => Err(error).wrap_err(format!(
            "{failed} could not be read; what was found is saved, and the same command goes on from there"
        )),
    }
}

fn show(found: &Found, ui: &mut Ui) {
    let record = &found.record;
    ui.line(format!("\n{}", ui.paint(Role::Heading, &record.title)));
    ui.prose("    ", "", &record.why);
    for rejected in &record.rejected {
        ui.prose("    ", &ui.paint(Role::Bad, "Rejected "), &rejected.to_string());
    }
    if !record.context.is_empty() {
        ui.prose("    ", "Context: ", &record.context);
    }
    if let Some(evidence) = &record.source.evidence {
        ui.prose("    ", "Quoting: ", evidence);
    }
    let mut places = vec![format!("commit {}", found.commit.short())];
    places.extend(found.targets.iter().map(|target| one_line(&target.to_string())));
    ui.line(format!("    {}", ui.paint(Role::Path, places.join(", "))));
}

fn keep(store: &Store, ui: &mut Ui) -> Result<()> {
    let kept = past::keep_shown(store)?;
    ui.line(format!("Kept {}.", count(kept, "record")));
    Ok(())
}
