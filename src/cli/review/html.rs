//! A review as one page, which has no script.

use super::sections::{self, Finding, Section, Tone};
use crate::cli::page::{self, Escaped};
use crate::model::Decision;
use crate::review::{Excerpt, Excerpts, Review, ReviewedCommit};

pub fn render(review: &Review) -> String {
    let sections = sections::sections(review);
    let tallies = each(sections.iter().enumerate(), |(nth, section)| {
        format!(
            r##"<a class="badge {}" href="#findings-{nth}">{}</a>"##,
            class(section.tone),
            section.tally
        )
    });
    let body = format!(
        r##"<header class="masthead"><div class="column">
<p class="kicker">Decision review</p><h1>{range}</h1>
<nav class="tallies" aria-label="Sections"><a class="badge active" href="#commits">{size}</a>{tallies}</nav>
</div></header>
<main class="column">
<section class="stack" id="commits"><h2>Commits</h2>
{commits}</section>
{findings}</main>"##,
        range = Escaped(&review.range),
        size = sections::size(review),
        commits = each(&review.commits, |each| commit(review, each)),
        findings = each(sections.iter().enumerate(), section),
    );
    page::document(
        &format!("Review of {}", review.range),
        include_str!("../page/review.css"),
        &body,
        None,
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> String) -> String {
    items.into_iter().map(render).collect()
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Alarm => "alarm",
        Tone::Caution => "caution",
        Tone::Quiet => "quiet",
    }
}

fn commit(review: &Review, commit: &ReviewedCommit) -> String {
    let (id, subject) =
        (format!(r#"<code class="faint">{}</code>"#, commit.id.short()), Escaped(&commit.subject));
    let date = each(commit.date, |date| format!(", {}", date.date_naive()));
    let author = format!(r#"<span class="faint">{}{date}</span>"#, Escaped(&commit.author));
    if commit.explained.is_empty() {
        return format!("<p class=\"bare\">{id} <span>{subject}</span> {author}</p>\n");
    }
    let parts = each(&commit.explained, |part| {
        beside(&each(review.decisions_of(part), decision), &excerpts(&part.excerpts))
    });
    format!(
        "<details class=\"card commit\" open><summary>{id} <h3>{subject}</h3> {author}</summary>\n{parts}</details>\n"
    )
}

fn section((nth, section): (usize, &Section<'_>)) -> String {
    let finding = |finding: &Finding<'_>| {
        let remark = format!("<p>{}</p>", with_code(&finding.remark));
        let Some(found) = finding.decision else { return remark };
        let parts = beside(&decision(found), &(remark + &each(finding.excerpts, excerpts)));
        format!("<div class=\"card finding {}\">{parts}</div>\n", class(section.tone))
    };
    let findings = each(&section.findings, finding);
    format!(
        "<section class=\"stack\" id=\"findings-{nth}\"><h2>{}</h2>\n{findings}</section>\n",
        section.heading
    )
}

/// The text, with what stands between backticks as code.
fn with_code(text: &str) -> String {
    each(text.split('`').enumerate(), |(nth, part)| match nth % 2 {
        0 => Escaped(part).to_string(),
        _ => format!("<code>{}</code>", Escaped(part)),
    })
}

fn beside(reasons: &str, code: &str) -> String {
    format!(
        r#"<div class="beside"><div class="stack reasons">{reasons}</div><div class="stack">{code}</div></div>"#
    )
}

fn decision(decision: &Decision) -> String {
    let options = each(&decision.rejected, |rejected| {
        format!("<li><b>{}</b><p>{}</p></li>", Escaped(&rejected.option), Escaped(&rejected.reason))
    });
    format!(
        r#"<article class="stack decision"><h4>{title}</h4><p class="meta">{labels}<code>{id}</code>{author}</p>{why}{options}</article>"#,
        title = Escaped(&decision.title),
        labels = each(sections::labels(decision), |label| format!(
            r#"<span class="badge {label}">{label}</span>"#
        )),
        id = decision.id.short(),
        author = each(&decision.author, |author| format!("<span>{}</span>", Escaped(author))),
        why = unless_empty(r#"<p class="prose">"#, &Escaped(&decision.why).to_string(), "</p>"),
        options = unless_empty(r#"<ul class="options">"#, &options, "</ul>"),
    )
}

fn unless_empty(open: &str, content: &str, close: &str) -> String {
    if content.is_empty() { String::new() } else { [open, content, close].concat() }
}

fn excerpts(excerpts: &Excerpts) -> String {
    let more =
        each(sections::more_hunks(excerpts), |more| format!(r#"<p class="faint">{more}</p>"#));
    each(&excerpts.hunks, excerpt) + &more
}

fn excerpt(excerpt: &Excerpt) -> String {
    let lines = each(&excerpt.lines, |line| {
        let class = match line.sign() {
            '+' => " added",
            '-' => " removed",
            _ => "",
        };
        format!(
            "<div class=\"line{class}\" data-number=\"{}\"><span>{}</span></div>\n",
            line.number(),
            Escaped(&line.text)
        )
    });
    let more = each(sections::more_lines(excerpt), |more| format!("<p>{more}</p>"));
    format!(
        "<figure class=\"excerpt\"><figcaption>{}</figcaption>\n{lines}{more}</figure>",
        Escaped(&excerpt.path)
    )
}
