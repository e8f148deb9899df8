//! What the store has to say about a moment in a session.

use miette::Result;
use serde::{Deserialize, Serialize};

use super::notice::{Notice, Seen};
use crate::check::Proposal;
use crate::git::settings;
use crate::materialize::summary;
use crate::model::{Decision, FileChange, Kind, LineRange, Match, MatchState, Target};
use crate::recall::{Filter, Finding, Recall};

/// Of a branch that changes more files, only its own decisions are recalled.
const MAX_BRANCH_FILES: usize = 150;
const MAX_BRANCH_COMMITS: usize = 500;
/// More than fit in the start's budget.
const MAX_BRANCH_DECISIONS: usize = 60;
/// How many decisions a prompt may draw.
const MAX_DRAWN: usize = 3;
const SUMMARY_BYTES: usize = 2800;

/// A question that can be put off, if the answer is late.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lookup {
    Introduction,
    Files(Vec<Target>),
}

impl Lookup {
    pub fn answer(&self, recall: &Recall, seen: &Seen, ranking: &[String]) -> Result<Vec<Notice>> {
        match self {
            Self::Introduction => introduction(recall, seen),
            Self::Files(targets) => Ok(vec![on_files(recall, targets, seen, ranking)?]),
        }
    }
}

fn introduction(recall: &Recall, seen: &Seen) -> Result<Vec<Notice>> {
    let (repo, filter) = (&recall.store.git, Filter::default());
    let excerpt = summary::excerpt(recall.store, recall, SUMMARY_BYTES)?;
    let summary =
        Notice::new("This project's summary.", "git snowball summary").with_prose(&excerpt);

    let mut decisions = recall.lists().pending()?;
    decisions.retain(|found| {
        found.kind != Kind::Lesson && found.retires.is_none() && found.status.in_force()
    });
    decisions.reverse();
    let mut rest = "git snowball status".to_owned();
    if let Some(tip) = recall.tip()
        && let Some(base) = repo.refs().branch_base(tip)?.filter(|&base| base != tip)
    {
        let files = repo.diffs().tree_changes(
            Some(repo.objects().tree_of(base)?),
            Some(repo.objects().tree_of(tip)?),
        )?;
        let mut around = if files.len() <= MAX_BRANCH_FILES {
            recall.changes().touched_since(Some(base), &filter)?
        } else {
            let commits = repo.graph().difference(&[base], &[tip])?.gained;
            recall.lists().on_commits(&commits[..commits.len().min(MAX_BRANCH_COMMITS)], &filter)?
        };
        // Their line numbers are the base's, which would mislead.
        around
            .iter_mut()
            .flat_map(|found| &mut found.matches)
            .for_each(|at| at.state = MatchState::File);
        around.sort_by_key(|found| found.kind);
        decisions.extend(around);
        rest = format!("git snowball recall {}..HEAD", base.short());
    }
    let mut listed = foldhash::HashSet::default();
    decisions.retain(|found| !found.is_about_process() && listed.insert(found.id));
    let gone = recall.staleness().gone(&decisions[..decisions.len().min(MAX_BRANCH_DECISIONS)])?;
    decisions.retain(|found| !gone.contains(&found.id));
    let branch = Notice::new("Decisions around this branch's work.", rest).with_decisions(
        &decisions,
        seen,
        repo.config().bytes(&settings::START_BUDGET),
    );
    Ok(vec![summary, branch])
}

/// The decisions of some files, with those on the targets' lines first, and then those that bear
/// on the task. `ranking` has their short ids, best first.
fn on_files(
    recall: &Recall,
    targets: &[Target],
    seen: &Seen,
    ranking: &[String],
) -> Result<Notice> {
    let paths = targets.iter().map(|target| target.path.as_str());
    let mut decisions = in_files(recall, paths.clone())?;
    let is_read = |at: &Match| {
        let on_lines =
            |lines: LineRange| at.state != MatchState::File && lines.overlaps(at.lines());
        targets.iter().any(|target| target.path == at.path && target.lines.is_some_and(on_lines))
    };
    decisions.iter_mut().for_each(|found| found.matches.sort_by_key(|at| !is_read(at)));
    decisions.sort_by_cached_key(|found| {
        let id = found.id.short();
        let rank = ranking.iter().position(|ranked| *ranked == id);
        (!found.matches.first().is_some_and(is_read), rank.unwrap_or(usize::MAX))
    });
    Ok(Notice::new("Why this code is as it is.", why_command(paths)).with_decisions(
        &decisions,
        seen,
        recall.store.git.config().bytes(&settings::BUDGET),
    ))
}

/// The decisions on the lines that changes are about to alter, and on their files as a whole.
/// Each keeps only those matches.
pub fn under_changes(recall: &Recall, changes: &[FileChange]) -> Result<Vec<Decision>> {
    let mut touched = recall.changes().touched_by(changes, None, &Filter::default())?;
    let mut decisions = std::mem::take(&mut touched.decisions);
    for decision in &mut decisions {
        decision.matches.retain(|at| touched.has(at));
    }
    Decision::sort_by_bearing(&mut decisions);
    Ok(decisions)
}

/// Whether a decision says enough about its lines to be worth stopping an edit for.
pub fn guards(decision: &Decision) -> bool {
    decision.matches.iter().any(|at| decision.binds(at))
}

/// The rejected options that an edit takes up.
pub fn on_edit(recall: &Recall, changes: &[FileChange], seen: &Seen) -> Result<Notice> {
    let findings = recall.checks().check(recall.checks().proposal(changes), &Filter::default())?;
    Ok(reminders(&findings, "This edit", seen))
}

/// The rejected options that a plan takes up.
pub fn on_plan(recall: &Recall, text: &str, seen: &Seen, made_here: &Seen) -> Result<Notice> {
    let findings = uptakes_in_prose(recall, Proposal::prose(text), made_here)?;
    Ok(reminders(&findings, "This plan", seen))
}

/// A conversation goes on using the words of the options that it has just weighed, so its own
/// decisions are held only against its code.
fn uptakes_in_prose(recall: &Recall, prose: Proposal, made_here: &Seen) -> Result<Vec<Finding>> {
    let mut findings = recall.checks().check(prose, &Filter::default())?;
    findings.retain(|Finding { decision, .. }| {
        let first_wording = decision.replaces.unwrap_or(decision.id);
        !made_here.contains(&first_wording.short())
    });
    Ok(findings)
}

fn reminders(findings: &[Finding], what: &str, seen: &Seen) -> Notice {
    let heading = format!("{what} seems to take up an option that was rejected.");
    let mut notice = Notice::new(heading, "git snowball check");
    for finding in findings {
        notice.add_uptake(finding, seen);
    }
    notice
}

/// The rejected options that a prompt takes up, and the decisions on the very thing that it asks
/// for. Words cannot tell whether it goes against those, so the model is left to.
pub fn on_prompt(
    recall: &Recall,
    text: &str,
    seen: &Seen,
    made_here: &Seen,
) -> Result<[Notice; 2]> {
    let proposal = Proposal::prose(text);
    let filter = Filter { all: false, kind: Some(Kind::Decision) };
    let related = recall.checks().on_requests(&proposal, &filter)?;
    let findings = uptakes_in_prose(recall, proposal, made_here)?;
    let mut drawn: Vec<Decision> = Vec::new();
    for decision in related {
        let mut told = findings.iter().map(|finding| &finding.decision).chain(&drawn);
        if !told.any(|other| other.id == decision.id) && !decision.is_about_process() {
            drawn.push(decision);
        }
    }
    drawn.truncate(MAX_DRAWN);
    let heading =
        "Earlier decisions on what this request asks for. If it goes against one, say so.";
    let budget = recall.store.git.config().bytes(&settings::BUDGET);
    let drawn =
        Notice::new(heading, "git snowball search WORDS").with_decisions(&drawn, seen, budget);
    Ok([reminders(&findings, "This request", seen), drawn])
}

pub fn why_command<'a>(paths: impl Iterator<Item = &'a str>) -> String {
    let mut paths: Vec<_> = paths.take(3).collect();
    paths.dedup();
    let dashes = paths.iter().any(|path| path.starts_with('-')).then_some("--");
    let paths = shlex::try_join(dashes.into_iter().chain(paths)).unwrap_or_default();
    format!("git snowball why {paths}")
}

fn in_files<'a>(recall: &Recall, paths: impl Iterator<Item = &'a str>) -> Result<Vec<Decision>> {
    let root = recall.store.git.work_dir()?;
    let files: Vec<_> = paths.filter(|path| root.join(path).is_file()).map(Target::whole).collect();
    recall.places().why(&files, &Filter::default())
}
