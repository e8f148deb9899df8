use std::process::ExitCode;

use foldhash::HashSet;
use miette::Result;

use super::Ui;
use super::listing::{Decisions, Form, Selecting, refuse_path};
use super::progress::Progress;
use super::view::Detail;
use crate::git::Commit;
use crate::model::{Decision, Kind, Oid};
use crate::recall::{Filter, Recall, Selection};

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
    /// Show at most this many commits
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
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
    refuse_path(&store, args.range.as_deref(), "write `git snowball log -- PATH`")?;
    let commits = args.range.map(|range| repo.graph().commits(&range)).transpose()?;
    let recall = match commits.as_ref().and_then(|commits| commits.first()) {
        Some(&tip) => Recall::open_with(&store, tip)?,
        None => Recall::open(&store, None)?,
    };
    let mut commits = commits.map_or_else(|| recall.lists().decided_commits(), Ok)?;
    let since = args.since.as_ref().map(|date| repo.graph().date(date)).transpose()?;
    if let Some(since) = since {
        commits
            .retain(|&id| repo.objects().commit(id).is_ok_and(|commit| commit.committed >= since));
    }
    if let Some(limit) = args.limit {
        commits = first_with_decisions(&recall, &commits, &selection, &filter, limit)?;
    }
    if !args.form.json && since.is_none() && selection.is_everything() {
        ui.page(repo);
        as_they_are_read(ui, &recall, &commits, &filter, args.form.detail())?;
        return Ok(ExitCode::SUCCESS);
    }
    let decisions = Progress::during("Reading", || recall.lists().on_commits(&commits, &filter))?;
    let mut decisions = recall.lists().selected(decisions, &selection, &filter)?;
    if args.form.json {
        ui.json(&Decisions { decisions: &decisions });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(repo);
    if selection.is_everything() {
        decisions.extend(recall.lists().retirements_on(&commits)?);
    }
    match args.since {
        _ if decisions.is_empty() => ui.found_nothing(&store, "No decisions."),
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

/// The first `limit` of the commits that have something to show.
fn first_with_decisions(
    recall: &Recall<'_>,
    commits: &[Oid],
    selection: &Selection,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Oid>> {
    let mut shown =
        recall.lists().selected(recall.lists().on_commits(commits, filter)?, selection, filter)?;
    if selection.is_everything() {
        shown.extend(recall.lists().retirements_on(commits)?);
    }
    let decided: HashSet<_> = shown.iter().flat_map(|decision| &decision.commits).collect();
    Ok(commits.iter().filter(|commit| decided.contains(commit)).take(limit).copied().collect())
}

/// Prints a few commits at a time, so that the first page of a long log comes at once.
fn as_they_are_read(
    ui: &mut Ui,
    recall: &Recall<'_>,
    commits: &[Oid],
    filter: &Filter,
    detail: Detail,
) -> Result<()> {
    const AT_ONCE: usize = 200;
    let mut shown = HashSet::default();
    for commits in commits.chunks(AT_ONCE) {
        let mut decisions = recall.lists().on_commits(commits, filter)?;
        decisions.extend(recall.lists().retirements_on(commits)?);
        if detail == Detail::Oneline {
            decisions.retain(|decision| !shown.contains(&decision.id));
            ui.ranked(recall, &decisions, detail, &[])?;
        } else {
            if !shown.is_empty() && !decisions.is_empty() {
                ui.line("");
            }
            by_commit(ui, recall, commits, &decisions, detail)?;
        }
        shown.extend(decisions.iter().map(|decision| decision.id));
        ui.flush();
        if ui.has_lost_its_reader() {
            return Ok(());
        }
    }
    if shown.is_empty() {
        ui.found_nothing(recall.store, "No decisions.");
    }
    Ok(())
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
        if number > 0 && detail != Detail::Oneline {
            ui.line("");
        }
        let Some(commit) = commit else {
            ui.line("From decision files");
            decisions.iter().for_each(|decision| ui.shown(decision, "  ", &detail.into()));
            continue;
        };
        let commit = recall.store.git.shown_commit(commit)?;
        // A decision that was imported from a commit's message has its subject as a title.
        let heading = if decisions[0].title == commit.subject() {
            ui.commit_line_without_subject(&commit)
        } else {
            ui.commit_line(&commit)
        };
        ui.wrapped("", "       ", &heading);
        for decision in decisions {
            ui.shown(&without_repeats(decision, &commit), "  ", &detail.into());
        }
    }
    Ok(())
}

/// The decision, less what the heading of its commit has said.
fn without_repeats(decision: &Decision, commit: &Commit) -> Decision {
    let mut decision = Decision { commits: Vec::new(), ..decision.clone() };
    let day = |seconds: i64| seconds.div_euclid(24 * 3600);
    let is_same_day = decision.date.is_some_and(|it| day(it.timestamp()) == day(commit.authored));
    if is_same_day && decision.author.as_ref() == Some(&commit.author) {
        decision.record.author = None;
        decision.record.date = None;
    }
    decision
}
