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
    /// Have a model read this repository's old Claude Code and Codex sessions; it asks first
    #[arg(long, conflicts_with_all = ["path", "commits", "json"])]
    pub sessions: bool,
    /// With --sessions: spend the tokens without asking, and list what is found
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
    let adapters = harness::past::FOLDERS
        .map(|folder| Adapted(harness::named(folder.harness).expect("each folder has an adapter")));
    let mut sessions = Vec::new();
    for (folder, adapter) in harness::past::FOLDERS.iter().zip(&adapters) {
        sessions.extend(past::find(store, folder, adapter));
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
    let mut observed = 0;
    let mut unread = Vec::new();
    let mut cost = Cost::default();
    let progress = Progress::new("Looking through sessions");
    for session in sessions {
        match session.outlook(store)? {
            Outlook::NoCommit => {}
            Outlook::Observed => observed += 1,
            Outlook::Unread(own) => {
                cost.runs += own.runs;
                cost.bytes += own.bytes;
                unread.push(session);
            }
        }
        progress.step(total);
    }
    drop(progress);
    ui.line(format!(
        "Found {} of this repository: {} to read, {observed} read already, {} with no lines in its history.",
        count(total, "session"),
        unread.len(),
        total - observed - unread.len()
    ));
    if !unread.is_empty() {
        ui.line(format!(
            "Reading takes {} of a model, with about {} tokens of input in all.",
            count(cost.runs, "run"),
            cost.bytes / TOKEN_BYTES
        ));
        ui.line("Redacted excerpts go to snowball.observeCommand, or else to each harness as it is set up now.");
    }
    Ok((unread, cost))
}

/// A session that fails, as one does whose model is withdrawn, does not hold up the others.
fn observe(store: &Store, sessions: &[PastSession<'_>], cost: Cost, ui: &mut Ui) -> Result<()> {
    ui.flush();
    let progress = Progress::new("Reading sessions");
    let observe = |session: &PastSession<'_>| session.observe(store, &|| progress.step(cost.runs));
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
    ui.prose("    ", "Quoting: ", record.source.evidence.as_deref().unwrap_or_default());
    let mut places = vec![format!("commit {}", found.commit.short())];
    places.extend(found.targets.iter().map(|target| one_line(&target.to_string())));
    ui.line(format!("    {}", ui.paint(Role::Path, places.join(", "))));
}

fn keep(store: &Store, ui: &mut Ui) -> Result<()> {
    let kept = past::keep_shown(store)?;
    ui.line(format!("Kept {}.", count(kept, "record")));
    Ok(())
}
