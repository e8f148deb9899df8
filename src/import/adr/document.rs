//! One ADR, read into a record.

use std::sync::LazyLock;

use clap::ValueEnum;
use regex::Regex;

use super::fields::Fields;
use super::outline::{Outline, Part, words};
use super::{markup, options};
use crate::model::{Confidence, Mechanism, Record, Status, stated};
use crate::text::markdown::{self, plain};
use crate::text::{one_line, shorten};

/// The document stays the place to read a long passage in full.
const PASSAGE_BYTES: usize = 3000;
const DATES: [&str; 7] =
    ["date", "decision date", "decided", "decided on", "date decided", "created", "revdate"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ (?: \[? (?:[a-z]+-)? (?:adr|architectur(?:e|al)\ decision\ record|decision(?:\ record)?)
                      (?: [\s\#_-]* (?:[a-z]+-)? [0-9]+ \b \]? | \]? \s* : | \] | \ [–—-]\  )
                    | [0-9]{4}-[0-9]{2}-[0-9]{2} \b
                    | \[? [0-9]{1,4} \s* [\].:)–—-] \s
                    | 0[0-9]+ \b
                  ) [\s:.–—-]*",
    )
});
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
static STRUCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)~~[^~]+~~|<(?:del|s|strike)>.*?</(?:del|s|strike)>"));
static SUCCESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(part(?:ial)?ly )?(?:super[sc]edes|replaces|((?:super[sc]eded|replaced) by))\b(.*)",
    )
});

#[derive(Debug)]
pub struct Adr {
    pub record: Record,
    /// The words that name the ADRs which this one takes the place of.
    pub supersedes: Vec<String>,
    pub superseded_by: Vec<String>,
    /// What the document states but could not be understood.
    pub doubts: Vec<String>,
}

/// The ADR in a file, or what the file is instead.
pub fn read(file_name: &str, text: &str) -> Result<Adr, &'static str> {
    let stem = words(file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem));
    // A no-break space after `#`, easily typed or pasted, would hide the heading.
    let text = markdown::normalized(text).replace('\u{a0}', " ");
    let (front_matter, body) = markdown::front_matter(&text);
    let body = markup::to_markdown(file_name, &COMMENT.replace_all(body, ""));
    let outline = Outline::of(&body);
    let fields = Fields::of(front_matter, &outline);
    let title = outline.title.as_deref().or(fields.get(&["title"])).unwrap_or(&stem);
    let title =
        Some(NUMBERING.replace(title, "")).filter(|t| !t.is_empty()).unwrap_or(title.into());
    let status = fields.get(&["status", "state"]).map(|text| plain(&STRUCK.replace_all(text, "")));
    if is_template(&stem, &title, status.as_deref().unwrap_or_default()) {
        return Err("a template");
    }
    let is_index = matches!(&*stem, "readme" | "index" | "toc" | "summary" | "contributing");
    let decision = outline.body(Part::Decision);
    let is_numbered =
        stem.split(' ').take(4).any(|word| word.ends_with(|c: char| c.is_ascii_digit()));
    let has_context = outline.body(Part::Context).is_some();
    match (status.is_some(), decision.is_some()) {
        (true, true) => {}
        _ if is_index => return Err("an index"),
        (false, false) if !(is_numbered && has_context) => return Err("no status and no decision"),
        _ => {}
    }

    let mut adr = Adr {
        record: Record::new(title, Mechanism::Adr),
        supersedes: fields
            .all("supersedes")
            .chain(fields.all("replaces"))
            .map(Into::into)
            .collect(),
        superseded_by: fields.all("superseded by").map(Into::into).collect(),
        doubts: Vec::new(),
    };
    adr.read_prose(&outline);
    adr.read_succession(
        fields.all("status").chain([outline.preamble]).chain(outline.body(Part::Links)),
    );
    adr.read_fields(&fields, status.as_deref());
    if fields.get(&DATES).is_none() && adr.record.date.is_none() {
        let log = outline.body(Part::Changelog).map(plain).unwrap_or_default();
        adr.record.date = log.lines().map(stated::date).min().flatten();
    }
    Ok(adr)
}

fn is_template(stem: &str, title: &str, status: &str) -> bool {
    let is_filler = |word: &str| {
        matches!(
            word,
            "adr" | "madr" | "decision" | "record" | "short" | "long" | "minimal" | "bare"
        ) || word.chars().all(|c| c.is_ascii_digit() || matches!(c, 'x' | 'n'))
    };
    let only_says = |text: &str, word| text.split(' ').filter(|w| !is_filler(w)).eq([word]);
    let is_placeholder = |text: &str| {
        [('{', '}'), ('[', ']'), ('<', '>')].iter().any(|&(open, close)| {
            text.starts_with(open) && text.find(close) == Some(text.len() - 1)
        })
    };
    let offered =
        status.lines().next().unwrap_or_default().split(['|', '/']).filter_map(stated::status);
    only_says(stem, "template")
        || stem.ends_with("000 template")
        || only_says(&words(title), "title")
        || is_placeholder(title)
        || offered.count() > 2
}

/// adr-tools and people alike add a line, or an arrow, when the status changes.
fn latest_status(text: &str) -> Option<Status> {
    let steps = || text.split(['\n', '→']).flat_map(|line| line.split("->"));
    let opening = |step: &str| {
        stated::status(words(step).split(' ').find(|w| w.starts_with(char::is_alphabetic))?)
    };
    let is_entry = |step: &&str| stated::date(step).is_some() || !words(step).contains(' ');
    let ended = steps().filter_map(opening).filter(|status| !status.in_force()).last();
    let accepted = steps().filter(is_entry).filter_map(opening).find(|&it| it == Status::Active);
    ended.or(accepted).or_else(|| stated::status(text))
}

impl Adr {
    fn read_prose(&mut self, outline: &Outline) {
        let passage = |parts: &[Option<&str>]| {
            let text = parts.iter().flatten().copied().collect::<Vec<_>>().join("\n\n");
            let text = markdown::unwrapped(&text);
            let lines: Vec<_> = text.lines().map(str::trim_end).collect();
            let lines = lines.split(|line| line.is_empty()).filter(|block| !block.is_empty());
            let blocks: Vec<_> = lines.map(|block| block.join("\n")).collect();
            shorten(&blocks.join("\n\n"), PASSAGE_BYTES).into_owned()
        };
        let rejected = options::rejected(outline, &self.record.title);
        let undecided = outline.body(Part::Options).filter(|_| rejected.is_none());
        let undecided = undecided.map(|options| format!("Options considered:\n\n{options}"));
        let decision = outline.body(Part::Decision);
        let rationale = outline.body(Part::Rationale);
        let rationale =
            rationale.filter(|text| !decision.is_some_and(|whole| whole.contains(text)));
        self.record.why = passage(&[decision, rationale]);
        self.record.context = passage(&[outline.body(Part::Context), undecided.as_deref()]);
        self.record.rejected = rejected.unwrap_or_default();
    }

    fn read_succession<'a>(&mut self, passages: impl Iterator<Item = &'a str>) {
        for passage in passages {
            for found in SUCCESSION.captures_iter(&markdown::unwrapped(passage)) {
                let list = if found.get(2).is_some() {
                    &mut self.superseded_by
                } else {
                    &mut self.supersedes
                };
                // A table's cell ends the phrase.
                let named = found[3].trim_start_matches([':', '*', '|', ' ']).split('|').next();
                let is_whole = |named: &&str| {
                    let partial = ["some ", "part ", "parts ", "aspects ", "section ", "in part"];
                    found.get(1).is_none() && !partial.iter().any(|word| named.starts_with(word))
                };
                list.extend(named.filter(is_whole).map(str::to_owned));
            }
        }
    }

    fn read_fields(&mut self, fields: &Fields, status: Option<&str>) {
        let record = &mut self.record;
        if let Some(text) = status {
            record.status = latest_status(text).unwrap_or_else(|| {
                let text = one_line(text);
                self.doubts.push(format!("took the status {:?} as proposed", shorten(&text, 40)));
                Status::Proposed
            });
        }
        if let Some(text) = fields.get(&DATES).map(plain) {
            record.date = stated::date(&text);
            if record.date.is_none() {
                self.doubts.push(format!("left out the date {text:?}, which names no one day"));
            }
        } else {
            record.date = status.and_then(|text| stated::date(text.lines().next()?));
        }
        let author = fields.get(&["deciders", "decision makers", "authors", "author"]).map(plain);
        record.author = author.map(|names| shorten(&names.replace('\n', ", "), 200).into_owned());
        let tags = fields.get(&["tags"]).map(plain).unwrap_or_default();
        let tags = tags.split([',', '\n']).map(str::trim).filter(|tag| !tag.is_empty());
        record.tags = tags.take(20).map(str::to_owned).collect();
        record.confidence =
            fields.get(&["confidence"]).and_then(|c| Confidence::from_str(c, true).ok());
        record.source.session = fields.get(&["session id"]).map(str::to_owned);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejected(text: &str) -> Vec<String> {
        let adr = read("0001-a.md", text).unwrap();
        adr.record.rejected.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn metadata_is_found_wherever_it_stands() {
        for (name, text) in [
            (
                "a.md",
                "---\ntitle: ADR007: Use cents\nstatus: Draft\ndate: 2021-03-14\n---\n## Context\n",
            ),
            ("a.md", "# [ADR-7] Use cents\n\n* **Status:** proposed\n* **Date**: March 14, 2021\n"),
            (
                "a.md",
                "# 7 - Use cents\n\n| | |\n|-|-|\n| Date | 14/03/2021 |\n| Status | Pending |\n",
            ),
            ("a.md", "Use cents\n=====\n\n| Status | Date |\n|-|-|\n| In review | 2021.03.14 |\n"),
            ("a.md", "## ADR 007: Use cents\n### Status\nProposed (2021-03-14)\n"),
            (
                "a.md",
                "# Decision: Use cents\n<!-- Status: accepted -->\n## Status: WIP\n## Date\n20210314",
            ),
            (
                "a.rst",
                "0007 Use cents\n####\n\n:Date: 2021-03-14\n\nStatus\n****\n\n**Provisional**\n",
            ),
            ("a.adoc", "= 7. Use cents\n:revdate: 2021-03-14\n\n== Status\n\nProposed\n"),
        ] {
            let record = read(name, text).unwrap().record;
            let expected = ("Use cents", Status::Proposed, stated::date("2021-03-14"));
            assert_eq!((&*record.title, record.status, record.date), expected, "{text}");
        }
    }

    #[test]
    fn the_latest_status_counts() {
        for (text, status) in [
            ("~~Accepted~~ Deprecated", Status::Retired),
            ("<del>Rejected</del> Accepted", Status::Active),
            ("Proposed -> Accepted", Status::Active),
            ("Accepted → Superseded by 7", Status::Superseded),
            ("- 2020-01-02 Proposed\n- 2020-02-02 Accepted", Status::Active),
            ("Proposed\n\nAccepted once the trial ends.", Status::Proposed),
        ] {
            let adr = read("a.md", &format!("# M\n## Status\n{text}\n## Decision\nCents."));
            assert_eq!(adr.unwrap().record.status, status, "{text}");
        }
    }

    #[test]
    fn titles_lose_only_their_numbering() {
        for title in
            ["ADR links resolve late", "12-factor config", "3.5 is the floor", "Decision tables"]
        {
            assert_eq!(
                read("a.md", &format!("# {title}\nStatus: accepted")).unwrap().record.title,
                title
            );
        }
    }

    #[test]
    fn a_template_is_told_from_a_decision_about_templates() {
        assert!(read("0004-email-template.md", "# Email template\nStatus: accepted").is_ok());
        assert!(read("new.md", "# {short title}\n## Decision\nText").is_err());
        assert!(read("notes.md", "# Notes\nText").is_err());
    }

    #[test]
    fn the_options_that_lost_keep_their_reasons() {
        let madr = "# Money\n## Considered Options\n* Option 1: Floats\n* Option 2: Cents\n* Cents as text\n\
            ## Decision Outcome\nChosen option: \"Cents\", because floats drift.\n\
            ## Pros and Cons of the Options\n### Floats\n* Good, because fast\n* Bad, because they drift\n";
        assert_eq!(rejected(madr), ["Floats: they drift", "Cents as text"]);
        let earlier = "# Which\n## Considered Options\n- **A** — one\n- **B** — two\n- **C** — three\n\
            ## Decision Outcome\nChose **A, C**.";
        assert_eq!(rejected(earlier), ["B: two"]);
        assert_eq!(
            rejected("# M\n## Decision\nCents.\n## Alternatives\n### Floats\nThey drift."),
            ["Floats: They drift."]
        );
    }

    #[test]
    fn bold_lines_can_stand_for_headings() {
        let text = "# M\n## Decision\nCents.\n## Alternatives\n**1. Floats**\n- Finding: fast\n\
            - Rejected: they drift\n\n**Option 2**: Text\n\nIt sorts badly.";
        assert_eq!(rejected(text), ["Floats: they drift", "Text: It sorts badly."]);
    }

    #[test]
    fn superseding_a_part_ends_nothing() {
        let adr = |text| read("a.md", &format!("# M\n{text}\n## Decision\nCents.")).unwrap();
        assert_eq!(adr("Supersedes ADR-3").supersedes, ["ADR-3"]);
        assert!(adr("This supersedes some aspects of ADR-3").supersedes.is_empty());
    }

    #[test]
    fn no_option_is_called_rejected_when_the_winner_is_unclear() {
        let record = read("a.md", "# M\n## Options\n- Floats\n- Cents\n## Decision\nThe latter.")
            .unwrap()
            .record;
        assert!(record.rejected.is_empty() && record.context.contains("Floats"));
    }
}
