use std::path::Path;
use std::process::ExitCode;

use miette::{Result, bail};

use super::progress::Progress;
use super::view::Decisions;
use super::{Ui, current_folder};
use crate::model::target::is_within;
use crate::model::{Decision, Id, Kind, Oid, Target};
use crate::recall::{Filter, Recall, RecallError};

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
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let (store, filter) = (ui.settled_store()?, Filter { all: true, kind: args.kind });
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
    let mut decisions = Progress::during("Reading", || recall.on_commits(&commits, &filter))?;
    if !args.paths.is_empty() {
        decisions = about(&recall, decisions, &args.paths, &filter)?;
    }
    if args.json {
        ui.json(&Decisions { decisions: &decisions });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(repo);
    if args.paths.is_empty() {
        decisions.extend(recall.retirements_on(&commits)?);
    }
    match args.since {
        _ if decisions.is_empty() => ui.line("No decisions."),
        Some(date) => {
            ui.line(format!("{} since {date}:\n", crate::text::count(decisions.len(), "decision")))
        }
        None => {}
    }
    by_commit(ui, &recall, &commits, &decisions, since.is_some())?;
    Ok(ExitCode::SUCCESS)
}

/// The decisions that were made on the paths, or that bear on them now.
fn about(
    recall: &Recall<'_>,
    decisions: Vec<Decision>,
    paths: &[String],
    filter: &Filter,
) -> Result<Vec<Decision>> {
    let cwd = current_folder()?;
    let paths = paths
        .iter()
        .map(|path| recall.store.git.work_tree().relative(&cwd, path))
        .collect::<Result<Vec<_>>>()?;
    // Like `git log`, this takes a path that no longer exists.
    let mut now = Vec::new();
    for path in &paths {
        match recall.why(&[Target::whole(path)], filter) {
            Err(error) if error.downcast_ref::<RecallError>().is_some() => {}
            found => now.extend(found?),
        }
    }
    let (now, mut kept): (foldhash::HashSet<Id>, _) =
        (now.iter().map(|decision| decision.id).collect(), Vec::new());
    for decision in decisions {
        let anchors = recall.anchors(decision.id)?.into_iter().flat_map(|(_, anchors)| anchors);
        if now.contains(&decision.id)
            || anchors
                .into_iter()
                .any(|anchor| paths.iter().any(|path| is_within(&anchor.path, path)))
        {
            kept.push(decision);
        }
    }
    Ok(kept)
}

/// Prints each commit that has some of the decisions, with those under it.
pub fn by_commit(
    ui: &mut Ui,
    recall: &Recall<'_>,
    commits: &[Oid],
    decisions: &[Decision],
    brief: bool,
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
        ui.line(format!("{}{heading}", if number > 0 && !brief { "\n" } else { "" }));
        for decision in decisions {
            if brief {
                ui.line(format!("  {}", ui.headline(decision)))
            } else {
                ui.decision(&Decision { commits: Vec::new(), ..decision.clone() }, "  ")
            }
        }
    }
    Ok(())
}
