//! A review as a comment on a pull request: within the size limit, and notifying no one.

use super::sections::{self, Finding};
use crate::model::Decision;
use crate::review::{Excerpts, Review, ReviewedCommit};
use crate::text::markdown;
use crate::text::{count, one_line, printable, shorten};

/// GitHub refuses a comment of more than 65,536 characters, and GitLab allows more.
const MOST_BYTES: usize = 60_000;
/// Kept free for headings, and for saying what was left out.
const RESERVED_BYTES: usize = 2_000;
const LONGEST_LINE: usize = 300;
const LONGEST_REASON: usize = 1_500;

/// How the CI job finds its earlier comment.
const MARKER: &str = "<!-- git-snowball review -->";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Titles,
    Reasons,
    Hunks,
}

pub fn render(review: &Review) -> String {
    let sections = sections::sections(review);
    let range = code(&shorten(&sections::range(review), LONGEST_LINE));
    let head = format!(
        "{MARKER}\n## Decisions in {range}\n\n{}\n\n",
        sections::summary(review, &sections)
    );
    let mut room = MOST_BYTES - RESERVED_BYTES;
    // The findings matter most, so they take their room first.
    let mut before_commits = String::new();
    let mut after_commits = String::new();
    for (nth, section) in sections.iter().enumerate() {
        let share = room / (sections.len() - nth + 1).min(3);
        let text = fit(&section.findings, share, "finding", finding);
        room = room.saturating_sub(text.len());
        let advice = section.advice.map(|advice| format!("{advice}\n\n")).unwrap_or_default();
        let part = if section.needs_attention() { &mut before_commits } else { &mut after_commits };
        *part += &format!("### {}\n\n{advice}{text}", section.heading);
    }
    // Of a long range, the commits without decisions are the first to go.
    let mut entries: Vec<_> =
        review.commits.iter().flat_map(|each| entries(review, each)).collect();
    let all = entries.len();
    if entries.iter().map(|each| entry(each, Detail::Hunks).len()).sum::<usize>() > room {
        entries.retain(|entry| entry.decision.is_some());
    }
    let mut listed = fit(&entries, room, "decision", entry);
    if let bare @ 1.. = all - entries.len() {
        listed += &format!("_Left out: {} without decisions._\n\n", count(bare, "commit"));
    }
    if !before_commits.is_empty() {
        before_commits += "### Commits\n\n";
    }
    (head + &before_commits + &listed + &after_commits).trim_end().to_owned()
}

/// The items in as much detail as `room` allows, and whole: a cut would leave a fence open.
fn fit<T>(items: &[T], room: usize, noun: &str, render: impl Fn(&T, Detail) -> String) -> String {
    const WHERE: &str = "`git snowball review` shows everything._\n\n";
    for (detail, left_out) in
        [(Detail::Hunks, ""), (Detail::Reasons, "hunks"), (Detail::Titles, "hunks and reasons")]
    {
        let text: String = items.iter().map(|item| render(item, detail)).collect();
        if text.len() <= room {
            return if left_out.is_empty() {
                text
            } else {
                format!("{text}_Left out to fit: {left_out}. {WHERE}")
            };
        }
    }
    let (mut text, mut left) = (String::new(), 0);
    for item in items.iter().map(|item| render(item, Detail::Titles)) {
        if left == 0 && text.len() + item.len() <= room {
            text += &item;
        } else {
            left += 1;
        }
    }
    format!("{text}_Left out to fit: hunks, reasons and {}. {WHERE}", count(left, noun))
}

/// A decision with the commit above it and the hunks below it, or a commit that has none.
struct Entry<'a> {
    commit: Option<&'a ReviewedCommit>,
    decision: Option<&'a Decision>,
    excerpts: Option<&'a Excerpts>,
}

fn entries<'a>(review: &'a Review, commit: &'a ReviewedCommit) -> Vec<Entry<'a>> {
    let (mut entries, mut heading) = (Vec::new(), Some(commit));
    for explained in &commit.explained {
        for (nth, decision) in review.decisions_of(explained).enumerate() {
            let excerpts = (nth + 1 == explained.decisions.len()).then_some(&explained.excerpts);
            entries.push(Entry { commit: heading.take(), decision: Some(decision), excerpts });
        }
    }
    entries.extend(heading.map(|_| Entry { commit: heading, decision: None, excerpts: None }));
    entries
}

fn entry(entry: &Entry<'_>, detail: Detail) -> String {
    let level = if entry.decision.is_some() { "#### " } else { "" };
    // Forges link a bare commit id, and that notifies no one.
    let commit = entry.commit.map(|commit| {
        format!("{level}{} {}\n\n", commit.id.short(), prose(&commit.subject, LONGEST_LINE))
    });
    let decision = entry.decision.map(|each| decision(each, detail));
    let hunks = entry.excerpts.map(|excerpts| hunks(excerpts, detail));
    [commit, decision, hunks].into_iter().flatten().collect()
}

fn finding(finding: &Finding<'_>, detail: Detail) -> String {
    let about = finding.decision.map(|each| decision(each, detail)).unwrap_or_default();
    let hunks = finding.excerpts.map(|excerpts| hunks(excerpts, detail)).unwrap_or_default();
    let mut text = format!("{about}→ {}\n\n{hunks}", prose(&finding.remark, LONGEST_REASON));
    // A forge marks no words in a fenced diff.
    if !hunks.is_empty()
        && let Some(changed) =
            finding.excerpts.and_then(|it| sections::changed_words(&it.brief().hunks))
    {
        text += &format!("{changed}\n\n");
    }
    text
}

/// No line starts with someone's text, which could be a heading or one of GitLab's quick actions.
fn decision(decision: &Decision, detail: Detail) -> String {
    let labels: String =
        sections::labels(decision).iter().map(|label| format!(" _{label}_")).collect();
    let mut text = format!(
        "> `{}` <b>{}</b>{labels}\n",
        decision.id.short(),
        prose(&decision.title, LONGEST_LINE)
    );
    if detail >= Detail::Reasons {
        if !decision.why.is_empty() {
            text += &format!("> - Why: {}\n", prose(&decision.why, LONGEST_REASON));
        }
        for rejected in &decision.rejected {
            text += &format!("> - Rejected: {}\n", prose(&rejected.to_string(), LONGEST_REASON));
        }
    }
    text + "\n"
}

fn hunks(excerpts: &Excerpts, detail: Detail) -> String {
    if detail < Detail::Hunks || excerpts.hunks.is_empty() {
        return String::new();
    }
    let excerpts = &excerpts.brief();
    let mut rows = Vec::new();
    for excerpt in &excerpts.hunks {
        rows.push(format!("@@ {} @@", one_line(&excerpt.place())));
        rows.extend(excerpt.lines.iter().map(|line| format!("{}{}", line.sign(), line.text)));
        rows.extend(sections::more_lines(excerpt));
    }
    rows.extend(sections::more_hunks(excerpts));
    let diff = rows.join("\n");
    let fence = "`".repeat(longest_ticks(&diff).max(2) + 1);
    format!("{fence}diff\n{diff}\n{fence}\n\n")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn code(text: &str) -> String {
    let (text, ticks) = (one_line(text), longest_ticks(text));
    let (fence, pad) = ("`".repeat(ticks + 1), if ticks > 0 { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Someone's text, for the middle of a line. A word that a forge would act on becomes code,
/// which forges leave alone and people can still copy.
fn prose(text: &str, bytes: usize) -> String {
    let line = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let runs = words.chunk_by(|a, b| !is_reference(a) && !is_reference(b));
        let run = |run: &[&str]| match run {
            [word] if is_reference(word) => code(&word.replace('`', "")),
            _ => markdown::inline(&run.join(" ")),
        };
        runs.map(run).collect::<Vec<_>>().join(" ")
    };
    printable(&shorten(text, bytes)).lines().map(line).collect::<Vec<_>>().join("<br>")
}

/// Whether the word may mention a person or team, refer to an issue, or be a link.
fn is_reference(word: &str) -> bool {
    let refers = |(sign, next): (char, char)| match sign {
        '@' | '$' => true,
        '#' | '!' | '&' | '%' | '~' | '^' => next.is_alphanumeric() || next == '"',
        _ => false,
    };
    let lower = word.to_lowercase();
    word.chars().zip(word.chars().skip(1)).any(refers)
        || ["://", "www.", "gh-"].iter().any(|part| lower.contains(part))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser};

    use super::*;

    #[test]
    fn mentions_and_markup_come_out_as_code_or_text() {
        let text = "Ask @ann (or @org/team) on #12, !3, GH-4 and https://example.com/1 \\\n\
            `@a ` b` <img src=x> [x](y) **b** &#64;bob `open";
        let (mut read, markdown) = (String::new(), prose(text, 1000));
        for event in Parser::new(&markdown) {
            match event {
                Event::Text(text) => {
                    assert!(!text.contains(['@', '#', '!']) && !text.contains("://"), "{text}");
                    read += &text;
                }
                Event::Code(text) => read += &text,
                Event::InlineHtml(tag) if &*tag == "<br>" => read.push('\n'),
                Event::Start(pulldown_cmark::Tag::Paragraph) | Event::End(_) => {}
                other => panic!("{other:?}"),
            }
        }
        assert_eq!(read.replace('`', ""), text.replace('`', ""));
    }

    #[test]
    fn what_cannot_fit_is_counted() {
        let text = fit(&[0; 10], 35, "commit", |_, _| "ten bytes\n".to_owned());
        assert!(text.starts_with(&"ten bytes\n".repeat(3)) && text.contains("7 commits"), "{text}");
    }
}
