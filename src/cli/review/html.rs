//! A review as one page, which has no script: the browser itself folds and unfolds it.

use std::collections::BTreeMap;
use std::ops::Range;

use maud::{Markup, html};

use super::sections::{self, Finding, Section, Tone};
use crate::cli::page;
use crate::model::Decision;
use crate::review::{ChangedWords, Excerpt, Excerpts, Line, Review, ReviewedCommit};
use crate::text::html::{prose, title};
use crate::text::{count, printable};

/// Where a section has more decisions than this, they start out folded.
const MOST_UNFOLDED: usize = 5;
/// What shows of a long section or hunk until more is asked for.
const FIRST_ROWS: usize = 25;
/// What shows of a decision's code until more is asked for.
const FIRST_HUNKS: usize = 3;
/// More commits without decisions in a row are folded into one line.
const MOST_BARE_COMMITS: usize = 3;

pub fn render(review: &Review) -> String {
    let sections = sections::sections(review);
    let (first, last): (Vec<_>, Vec<_>) =
        sections.iter().enumerate().partition(|(_, section)| section.needs_attention());
    let body = html! {
        header.masthead { div.column {
            p.kicker { "Decision review" }
            h1 { (printable(&sections::range(review))) }
            p.tallies {
                @if review.overridden.is_empty() { span.badge.active { (sections::NONE_OVERRIDDEN) } }
                @for &(number, section) in &first { (tally(number, section)) }
                a.badge.quiet href="#commits" { (sections::size(review)) }
                @for &(number, section) in &last { (tally(number, section)) }
            }
        } }
        div.column.layout {
            nav aria-label="Contents" {
                h2.kicker { "Contents" }
                @for &(number, section) in &first { (section_index(number, section)) }
                (commit_index(review))
                @for &(number, section) in &last { (section_index(number, section)) }
            }
            main {
                @for &(number, section) in &first { (findings(number, section)) }
                (commits(review))
                @for &(number, section) in &last { (findings(number, section)) }
            }
        }
    };
    let style = include_str!("../page/review.css");
    page::document(&format!("Review of {}", sections::range(review)), style, &body, None)
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Alarm => "alarm",
        Tone::Caution => "caution",
        Tone::Quiet => "quiet",
    }
}

fn tally(number: usize, section: &Section<'_>) -> Markup {
    html! { a.badge.(class(section.tone)) href={ "#findings-" (number) } { (section.tally) } }
}

fn section_index(number: usize, section: &Section<'_>) -> Markup {
    let size = section.findings.len();
    html! {
        @if section.findings[0].decision.is_none() {
            p { a href={ "#findings-" (number) } { (section.heading) } " " span.faint { (size) } }
        } @else {
            details open[size <= MOST_UNFOLDED] {
                summary { (section.heading) " " span.faint { (size) } }
                ol {
                    @for (nth, decision) in section.findings.iter().filter_map(|it| it.decision).enumerate() {
                        li { a href={ "#finding-" (number) "-" (nth) } { (title(&decision.title)) } }
                    }
                }
            }
        }
    }
}

/// The decisions under each file that they are about, and the commits that have any.
fn commit_index(review: &Review) -> Markup {
    let decided: Vec<_> = review.commits.iter().filter(|it| !it.explained.is_empty()).collect();
    let mut files = BTreeMap::<&str, Vec<(String, &Decision)>>::new();
    for commit in &decided {
        for (nth, explained) in commit.explained.iter().enumerate() {
            for hunks in explained.excerpts.hunks.chunk_by(|a, b| a.path == b.path) {
                let linked = review.decisions_of(explained).map(|it| (anchor(commit, nth), it));
                files.entry(&hunks[0].path).or_default().extend(linked);
            }
        }
    }
    html! {
        @if decided.is_empty() {
            p { a href="#commits" { "Commits" } " " span.faint { (review.commits.len()) } }
        } @else {
            details open[decided.len() <= MOST_UNFOLDED] {
                summary { "Commits with decisions " span.faint { (decided.len()) } }
                ol {
                    @for commit in &decided {
                        li { a href={ "#" (anchor(commit, 0)) } { (title(&commit.subject)) } }
                    }
                }
            }
        }
        @if !files.is_empty() {
            details {
                summary { "Decisions by file " span.faint { (files.len()) } }
                @for (path, decisions) in &files {
                    details {
                        summary { code { (printable(path)) } " " span.faint { (decisions.len()) } }
                        ol {
                            @for (anchor, decision) in decisions {
                                li { a href={ "#" (anchor) } { (title(&decision.title)) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// It names something inside the fold, which a link to it therefore opens.
fn anchor(commit: &ReviewedCommit, nth: usize) -> String {
    format!("commit-{}-{nth}", commit.id)
}

fn commits(review: &Review) -> Markup {
    let unfolded = review.decisions.len() <= MOST_UNFOLDED;
    let runs: Vec<_> =
        review.commits.chunk_by(|a, b| a.explained.is_empty() && b.explained.is_empty()).collect();
    let (first, rest) = runs.split_at(first_rows(runs.len()));
    let rows = |runs: &[&[ReviewedCommit]]| html! { @for run in runs { (commit_row(review, run, unfolded)) } };
    html! {
        section.stack #commits {
            h2 { "Commits" }
            (rows(first))
            (more(rest.iter().map(|run| run.len()).sum(), "more commit", &rows(rest)))
            @if review.commits.is_empty() { p.faint { "The range has no commits." } }
        }
    }
}

/// A fold that hides only a few rows saves no room.
fn first_rows(all: usize) -> usize {
    if all > FIRST_ROWS + 4 { FIRST_ROWS } else { all }
}

/// A fold around the rest of a list, if there is a rest.
fn more(number: usize, noun: &str, rest: &Markup) -> Markup {
    html! { @if number > 0 { details.more { summary { (count(number, noun)) } div.stack { (rest) } } } }
}

/// One commit with decisions, or a run of commits without.
fn commit_row(review: &Review, run: &[ReviewedCommit], unfolded: bool) -> Markup {
    html! {
        @if !run[0].explained.is_empty() {
            (decided_commit(review, &run[0], unfolded))
        } @else if run.len() <= MOST_BARE_COMMITS {
            (bare_commits(run))
        } @else {
            details.bare {
                summary.faint { (count(run.len(), "commit")) " without decisions" }
                (bare_commits(run))
            }
        }
    }
}

fn bare_commits(commits: &[ReviewedCommit]) -> Markup {
    html! {
        ul.bare {
            @for commit in commits {
                li { code.faint { (commit.id.short()) } " " (title(&commit.subject)) " " span.faint { (credit(commit)) } }
            }
        }
    }
}

fn credit(commit: &ReviewedCommit) -> Markup {
    html! { (commit.author) @if let Some(date) = commit.date { ", " (date.date_naive()) } }
}

fn decided_commit(review: &Review, commit: &ReviewedCommit, unfolded: bool) -> Markup {
    let decisions = commit.explained.iter().map(|explained| explained.decisions.len()).sum();
    html! {
        details.card.fold.commit open[unfolded] {
            summary {
                h3 { (title(&commit.subject)) }
                span.faint { (count(decisions, "decision")) " · " code { (commit.id.short()) } " · " (credit(commit)) }
            }
            @for (nth, explained) in commit.explained.iter().enumerate() {
                div.beside id=(anchor(commit, nth)) {
                    div.stack.reasons tabindex="0" {
                        @for decision in review.decisions_of(explained) {
                            article.stack.decision { h4 { (title(&decision.title)) } (reasons(decision)) }
                        }
                    }
                    div.stack { (excerpts(&explained.excerpts)) }
                }
            }
        }
    }
}

fn findings(number: usize, section: &Section<'_>) -> Markup {
    let all = section.findings.len();
    let shown = first_rows(all);
    let rows =
        |wanted: Range<usize>| html! { @for nth in wanted { (finding(number, section, nth)) } };
    html! {
        section.stack id={ "findings-" (number) } {
            h2 { (section.heading) }
            @if let Some(advice) = section.advice { p.faint { (title(advice)) } }
            (rows(0..shown))
            (more(all - shown, "more decision", &rows(shown..all)))
        }
    }
}

fn finding(number: usize, section: &Section<'_>, nth: usize) -> Markup {
    let Finding { decision, remark, excerpts: code } = &section.findings[nth];
    let Some(decision) = decision else { return html! { p { (title(remark)) } } };
    html! {
        details.card.fold.finding.(class(section.tone)) open[section.findings.len() <= MOST_UNFOLDED] {
            summary { h3 { (title(&decision.title)) } span.faint { (title(remark)) } }
            div.beside id={ "finding-" (number) "-" (nth) } {
                div.stack.reasons tabindex="0" { div.stack.decision { (reasons(decision)) } }
                @if let Some(code) = code { div.stack { (excerpts(code)) } }
            }
        }
    }
}

fn reasons(decision: &Decision) -> Markup {
    html! {
        p.meta {
            @for label in sections::labels(decision) { span.badge.(label) { (label) } }
            code { (decision.id.short()) }
            @if let Some(author) = &decision.author { span { (author) } }
        }
        @if !decision.why.is_empty() { div.prose { (prose(&decision.why)) } }
        @if !decision.rejected.is_empty() {
            ul.options {
                @for rejected in &decision.rejected {
                    li { b { (title(&rejected.option)) } div.prose { (prose(&rejected.reason)) } }
                }
            }
        }
    }
}

fn excerpts(excerpts: &Excerpts) -> Markup {
    let (first, rest) = excerpts.split(FIRST_HUNKS);
    let folded = html! {
        @for hunk in &rest { (excerpt(hunk)) }
        @if let Some(left_out) = sections::more_hunks(excerpts) { p.faint { (left_out) ", not in this page" } }
    };
    html! {
        @for hunk in first { (excerpt(hunk)) }
        (more(rest.len(), "more hunk", &folded))
    }
}

fn excerpt(excerpt: &Excerpt) -> Markup {
    let words = ChangedWords::of(&excerpt.lines);
    let mut rows =
        excerpt.lines.iter().enumerate().map(|(index, line)| row(line, &words.pieces(index, line)));
    let length = excerpt.lines.len();
    let shown = first_rows(length);
    html! {
        figure.excerpt {
            figcaption { (printable(&excerpt.path)) }
            @for row in rows.by_ref().take(shown) { (row) }
            @if shown < length {
                details.more {
                    summary { (count(length - shown, "more line")) }
                    @for row in rows { (row) }
                    @if let Some(more) = sections::more_lines(excerpt) { p { (more) ", not in this page" } }
                }
            }
        }
    }
}

fn row(line: &Line, pieces: &[(&str, bool)]) -> Markup {
    html! {
        div.line.added[line.sign() == '+'].removed[line.sign() == '-'] data-number=(line.number()) {
            span { @for &(text, changed) in pieces { @if changed { mark { (text) } } @else { (text) } } }
        }
    }
}
