use std::path::Path;
use std::process::ExitCode;

use miette::{Result, bail};

use super::Ui;
use super::listing::{Decisions, Form, Selecting};
use super::progress::Progress;
use super::view::Detail;
use crate::model::{Decision, Kind, Oid};
use crate::recall::{Filter, Recall};

/// List decisions commit by commit, newest first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball log main..HEAD\n  git snowball log --since \"2 weeks ago\" -- src/"
)]
pub struct Args {
    /// The commits, as for `git log` [default: all of HEAD's]
    range: Option<String>,
    /// Only decisions about these files or folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,
    /// A digest of the decisions committed since this date, such as 2027-01-31 or "2 weeks ago"
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only this kind; lessons are left out unless asked for
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    form: Form,
}

pub fn run(mut args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let filter = Filter { all: true, kind: args.kind };
    args.selecting.paths.append(&mut args.paths);
    let selection = args.selecting.selection(&store)?;
    let repo = &store.git;
    let in_range = |range: String| match repo.graph().commits(&range) {
        Err(_) if Path::new(&range).exists() => bail!(
            help = "write `git snowball log -- PATH`",
            "{range:?} is a path, not a range of commits"
        ),
        commits => commits,
    };
    let commits = args.range.map(in_range).transpose()?;
    let recall = match commits.as_ref().and_then(|commits| commits.first()) {
        Some(&tip) => Recall::open_with(&store, tip)?,
        None => Recall::open(&store, None)?,
    };
    let mut commits = commits.map_or_else(|| recall.decided_commits(), Ok)?;
    let since = args.since.as_ref().map(|date| repo.graph().date(date)).transpose()?;
    if let Some(since) = since {
        commits
            .retain(|&id| repo.objects().commit(id).is_ok_and(|commit| commit.committed >= since));
    }
    let decisions = Progress::during("Reading", || recall.on_commits(&commits, &filter))?;
    let mut decisions = recall.selected(decisions, &selection, &filter)?;
    if args.form.json {
        ui.json(&Decisions { decisions: &decisions });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(repo);
    if selection.is_everything() {
        decisions.extend(recall.retirements_on(&commits)?);
    }
    match args.since {
        _ if decisions.is_empty() => ui.line("No decisions."),
        Some(date) => {
            ui.line(format!("{} since {date}:\n", crate::text::count(decisions.len(), "decision")))
        }
        None => {}
    }
    let detail = match args.form.detail() {
        Detail::Brief if since.is_some() => Detail::Oneline,
        detail => detail,
    };
    if args.form.oneline {
        ui.ranked(&recall, &decisions, detail, &[])?;
    } else {
        by_commit(ui, &recall, &commits, &decisions, detail)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints each commit that has some of the decisions, with those under it.
pub fn by_commit(
    ui: &mut Ui,
    recall: &Recall<'_>,
    commits: &[Oid],
    decisions: &[Decision],
    detail: Detail,
) -> Result<()> {
    let mut groups: indexmap::IndexMap<_, Vec<_>> =
        commits.iter().map(|&commit| (Some(commit), Vec::new())).collect();
    for decision in decisions {
        let listed: Vec<_> = decision
            .commits
            .iter()
            .map(|&commit| Some(commit))
            .filter(|commit| groups.contains_key(commit))
            .collect();
        for commit in if listed.is_empty() { vec![None] } else { listed } {
            groups.entry(commit).or_default().push(decision);
        }
    }
    for (number, (commit, decisions)) in
        groups.into_iter().filter(|(_, decisions)| !decisions.is_empty()).enumerate()
    {
        let heading = commit.map(|id| recall.store.git.shown_commit(id)).transpose()?;
        let heading = heading
            .map_or_else(|| "From decision files".to_owned(), |commit| ui.commit_line(&commit));
        if number > 0 && detail != Detail::Oneline {
            ui.line("");
        }
        ui.wrapped("", "       ", &heading);
        for decision in decisions {
            ui.shown(&Decision { commits: Vec::new(), ..decision.clone() }, "  ", &detail.into());
        }
    }
    Ok(())
}
