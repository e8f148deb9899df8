//! A review's findings, worded once for every format.

use crate::model::{Decision, Status};
use crate::review::{Excerpt, Excerpts, Review};
use crate::text::count;

#[derive(Clone, Copy)]
pub enum Tone {
    Alarm,
    Caution,
    Quiet,
}

pub struct Section<'a> {
    pub heading: &'static str,
    /// Its size in a few words, such as "2 overridden decisions".
    pub tally: String,
    pub tone: Tone,
    pub findings: Vec<Finding<'a>>,
}

pub struct Finding<'a> {
    pub decision: Option<&'a Decision>,
    pub remark: String,
    pub excerpts: Option<&'a Excerpts>,
}

/// The sections that have something to say.
pub fn sections(review: &Review) -> Vec<Section<'_>> {
    let about = |decision, remark, excerpts| Finding { decision: Some(decision), remark, excerpts };
    let named = |decision: &Decision| format!("\"{}\" ({})", decision.title, decision.id.short());
    let overridden = review.overridden.iter().map(|found| {
        let id = found.decision.id.short();
        let remark = format!("Its lines change here. If it no longer holds, record a decision with `--supersedes {id} --commit REV`, or retire it.");
        about(&found.decision, remark, Some(&found.excerpts))
    });
    let taken_up = review.taken_up.iter().map(|found| {
        let options: Vec<_> =
            found.options.iter().map(|rejected| format!("\"{}\"", rejected.option)).collect();
        about(
            &found.decision,
            format!("This change takes up {}.", options.join(" and ")),
            Some(&found.excerpts),
        )
    });
    let rivals = review.rivals.iter().map(|found| {
        let successors: Vec<_> = found.successors.iter().map(named).collect();
        let remark = format!(
            "{} each supersede it, and all stay in force. Retire one, or supersede them together.",
            successors.join(" and ")
        );
        about(&found.decision, remark, None)
    });
    let ended = review.superseded.iter().map(|decision| {
        let remark = match &decision.ended_by {
            Some(by) if decision.status == Status::Retired => format!("Retired: {}", by.why),
            Some(by) => format!("Superseded by \"{}\" ({}).", by.title, by.id.short()),
            None => format!("Now {}.", decision.status),
        };
        about(decision, remark, None)
    });
    let companions = review.companions.iter().map(|file| {
        let remark = format!(
            "`{}` changed in {} of the last {} to `{}`.",
            file.path,
            file.together,
            count(file.of, "commit"),
            file.with
        );
        Finding { decision: None, remark, excerpts: None }
    });
    let section = |heading, noun, rest: &str, tone, findings: Vec<_>| Section {
        heading,
        tally: format!("{} {rest}", count(findings.len(), noun)),
        tone,
        findings,
    };
    let all = [
        section(
            "Earlier decisions overridden",
            "decision",
            "overridden",
            Tone::Alarm,
            overridden.collect(),
        ),
        section(
            "Rejected options taken up",
            "rejected option",
            "taken up",
            Tone::Caution,
            taken_up.collect(),
        ),
        section(
            "Rival successors",
            "decision",
            "with rival successors",
            Tone::Caution,
            rivals.collect(),
        ),
        section("Superseded or retired", "decision", "ended", Tone::Quiet, ended.collect()),
        section(
            "Files that usually change too",
            "related file",
            "unchanged",
            Tone::Quiet,
            companions.collect(),
        ),
    ];
    all.into_iter().filter(|section| !section.findings.is_empty()).collect()
}

pub fn size(review: &Review) -> String {
    format!(
        "{} in {}",
        count(review.decisions.len(), "decision"),
        count(review.commits.len(), "commit")
    )
}

/// The size of the review and of each section, as a sentence.
pub fn summary(review: &Review, sections: &[Section<'_>]) -> String {
    let tallies = sections.iter().map(|section| format!("; {}", section.tally));
    format!("{}{}.", size(review), tallies.collect::<String>())
}

/// The decision's kind and status, where they are not the usual ones.
pub fn labels(decision: &Decision) -> impl Iterator<Item = &'static str> {
    let kind = (decision.kind != Default::default()).then(|| decision.kind.as_str());
    kind.into_iter().chain((decision.status != Status::Active).then(|| decision.status.as_str()))
}

pub fn more_lines(excerpt: &Excerpt) -> Option<String> {
    (excerpt.more_lines > 0).then(|| format!("… {}", count(excerpt.more_lines, "more line")))
}

pub fn more_hunks(excerpts: &Excerpts) -> Option<String> {
    (excerpts.more_hunks > 0).then(|| format!("… {}", count(excerpts.more_hunks, "more hunk")))
}
