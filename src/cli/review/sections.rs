//! A review's findings, worded once for every format.

use crate::history::Retried;
use crate::model::{Decision, Kind, Oid, Status};
use crate::review::{ChangedWords, Excerpt, Excerpts, Override, Review};
use crate::text::{count, one_line, shorten};

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Alarm,
    Caution,
    Quiet,
}

pub struct Section<'a> {
    pub heading: &'static str,
    /// Its size in a few words, such as "2 decisions overridden".
    pub tally: String,
    pub tone: Tone,
    pub findings: Vec<Finding<'a>>,
    /// What to do about them, with code between backticks.
    pub advice: Option<&'static str>,
}

impl Section<'_> {
    /// Such a section comes before the commits, and any other after them.
    pub fn needs_attention(&self) -> bool {
        self.tone != Tone::Quiet
    }
}

pub struct Finding<'a> {
    pub decision: Option<&'a Decision>,
    pub remark: String,
    pub excerpts: Option<&'a Excerpts>,
}

/// The sections that have something to say, the most pressing first.
pub fn sections(review: &Review) -> Vec<Section<'_>> {
    let all = [
        overridden(review),
        taken_up(review),
        retried(review),
        rivals(review),
        ended(review),
        related(review),
    ];
    all.into_iter().filter(|section| !section.findings.is_empty()).collect()
}

fn overridden(review: &Review) -> Section<'_> {
    let mut findings = Vec::new();
    for Override { overridden, by } in &review.overridden {
        let mut remark = format!("Its lines are changed by {}.", commits_named(review, by));
        if !overridden.binding {
            remark += " This alone does not fail `--strict`.";
        }
        findings.push(Finding {
            decision: Some(&overridden.decision),
            remark,
            excerpts: Some(&overridden.excerpts),
        });
    }
    Section {
        heading: "Earlier decisions overridden",
        tally: format!("{} overridden", count(findings.len(), "decision")),
        tone: Tone::Alarm,
        findings,
        advice: Some(
            "If one still holds, run `git snowball confirm ID --commit HEAD`. If not, use `record --supersedes ID` or `retire ID`, also with `--commit HEAD`.",
        ),
    }
}

fn commits_named(review: &Review, ids: &[Oid]) -> String {
    const MOST_NAMED: usize = 2;
    let commits = review.commits.iter().filter(|commit| ids.contains(&commit.id));
    let mut names: Vec<_> = commits
        .take(MOST_NAMED)
        .map(|commit| format!("{} \"{}\"", commit.id.short(), shorten(&commit.subject, 72)))
        .collect();
    if ids.len() > MOST_NAMED {
        names.push(count(ids.len() - MOST_NAMED, "later commit"));
    }
    if names.is_empty() { "this range".to_owned() } else { names.join(" and ") }
}

fn taken_up(review: &Review) -> Section<'_> {
    let mut findings = Vec::new();
    for found in &review.taken_up {
        let options: Vec<_> = found.options.iter().map(|it| format!("\"{}\"", it.option)).collect();
        findings.push(Finding {
            decision: Some(&found.decision),
            remark: format!("This change takes up {}.", options.join(" and ")),
            excerpts: Some(&found.excerpts),
        });
    }
    Section {
        heading: "Rejected options taken up",
        tally: format!("{} taken up", count(findings.len(), "rejected option")),
        tone: Tone::Caution,
        findings,
        advice: None,
    }
}

fn retried(review: &Review) -> Section<'_> {
    let mut findings = Vec::new();
    for Retried { paths, revert } in &review.retried {
        let Some(tried) = &revert.tried else { continue };
        let mut remark = format!(
            "The change to `{}` was tried in {} \"{}\" and reverted in {}.",
            paths[0],
            tried.commit.short(),
            shorten(&tried.subject, 72),
            revert.told.commit.short()
        );
        if !revert.told.body.is_empty() {
            remark += &format!(" The reason: {}", shorten(&one_line(&revert.told.body), 600));
        }
        findings.push(Finding { decision: None, remark, excerpts: None });
    }
    Section {
        heading: "Reverted changes applied again",
        tally: format!("{} applied again", count(findings.len(), "reverted change")),
        tone: Tone::Caution,
        findings,
        advice: None,
    }
}

fn rivals(review: &Review) -> Section<'_> {
    let named = |decision: &Decision| format!("\"{}\" ({})", decision.title, decision.id.short());
    let mut findings = Vec::new();
    for found in &review.rivals {
        let successors: Vec<_> = found.successors.iter().map(named).collect();
        let remark =
            format!("{} each supersede it, and all stay in force.", successors.join(" and "));
        findings.push(Finding { decision: Some(&found.decision), remark, excerpts: None });
    }
    Section {
        heading: "Rival successors",
        tally: format!("{} with rival successors", count(findings.len(), "decision")),
        tone: Tone::Caution,
        findings,
        advice: Some("Retire all but one successor, or supersede them together."),
    }
}

fn ended(review: &Review) -> Section<'_> {
    let mut findings = Vec::new();
    for decision in &review.superseded {
        let remark = match &decision.ended_by {
            Some(by) if decision.status == Status::Retired => format!("Retired: {}", by.why),
            Some(by) => format!("Superseded by \"{}\" ({}).", by.title, by.id.short()),
            None => format!("Now {}.", decision.status),
        };
        findings.push(Finding { decision: Some(decision), remark, excerpts: None });
    }
    Section {
        heading: "Superseded or retired",
        tally: format!("{} ended", count(findings.len(), "decision")),
        tone: Tone::Quiet,
        findings,
        advice: None,
    }
}

fn related(review: &Review) -> Section<'_> {
    let mut findings = Vec::new();
    for file in &review.related_files {
        let commits = count(file.of, "commit");
        let remark = format!(
            "`{}` changed in {} of the last {commits} to `{}`.",
            file.path, file.together, file.with
        );
        findings.push(Finding { decision: None, remark, excerpts: None });
    }
    Section {
        heading: "Files that usually change too",
        tally: format!("{} unchanged", count(findings.len(), "related file")),
        tone: Tone::Quiet,
        findings,
        advice: None,
    }
}

/// The range as a title gives it, with any full commit ids shortened.
pub fn range(review: &Review) -> String {
    let characters: Vec<_> = review.range.chars().collect();
    let mut name = String::new();
    for run in characters.chunk_by(|a, b| a.is_ascii_hexdigit() && b.is_ascii_hexdigit()) {
        let run = String::from_iter(run);
        name += &run.parse::<Oid>().map_or(run, |id| id.short());
    }
    name
}

pub fn size(review: &Review) -> String {
    let commits = count(review.commits.len(), "commit");
    format!("{} in {commits}", count(review.decisions.len(), "decision"))
}

/// Said in so many words, since a missing section could mean that nothing was checked.
pub const NONE_OVERRIDDEN: &str = "none overridden";

/// The size of the review and of each section, as a sentence.
pub fn summary(review: &Review, sections: &[Section<'_>]) -> String {
    let mut parts = vec![size(review)];
    if review.overridden.is_empty() {
        parts.push(NONE_OVERRIDDEN.to_owned());
    }
    parts.extend(sections.iter().map(|section| section.tally.clone()));
    format!("{}.", parts.join("; "))
}

/// The decision's kind and status, where they are not the usual ones.
pub fn labels(decision: &Decision) -> Vec<&'static str> {
    let mut labels = Vec::new();
    if decision.kind != Kind::Decision {
        labels.push(decision.kind.as_str());
    }
    if decision.status != Status::Active {
        labels.push(decision.status.as_str());
    }
    labels
}

/// The changed words spelled out, for where they cannot be marked. Many or long ones are noise.
pub fn changed_words(hunks: &[Excerpt]) -> Option<String> {
    const MOST_CHANGES: usize = 4;
    const LONGEST_CHANGE: usize = 40;
    let quoted = |text: &str| format!("`{}`", text.replace('`', "'"));
    let mut changes = Vec::new();
    for (old, new) in hunks.iter().flat_map(|hunk| ChangedWords::of(&hunk.lines).changes) {
        if old.len().max(new.len()) > LONGEST_CHANGE {
            return None;
        }
        let change = if old.is_empty() {
            format!("{} added", quoted(&new))
        } else if new.is_empty() {
            format!("{} removed", quoted(&old))
        } else {
            format!("{} → {}", quoted(&old), quoted(&new))
        };
        if !changes.contains(&change) {
            changes.push(change);
        }
    }
    if changes.is_empty() || changes.len() > MOST_CHANGES {
        return None;
    }
    Some(format!("Changed words: {}", changes.join(", ")))
}

pub fn more_lines(excerpt: &Excerpt) -> Option<String> {
    (excerpt.more_lines > 0).then(|| format!("… {}", count(excerpt.more_lines, "more line")))
}

pub fn more_hunks(excerpts: &Excerpts) -> Option<String> {
    (excerpts.more_hunks > 0).then(|| format!("… {}", count(excerpts.more_hunks, "more hunk")))
}
