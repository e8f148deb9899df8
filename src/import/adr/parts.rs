//! Reads the title, fields and sections of one ADR into a record.

use std::sync::LazyLock;

use clap::ValueEnum;
use regex::Regex;

use super::fields::{Fields, whole_lines};
use super::mentions::Mentions;
use super::name::only_says;
use super::outline::{Outline, Part};
use super::succession::Succession;
use super::title::Title;
use super::{options, pattern};
use crate::model::{Confidence, Mechanism, Record, Status, stated};
use crate::text::markdown::{self, plain};
use crate::text::vocabulary::{Term, fold};
use crate::text::{one_line, shorten};

/// The document stays the place to read a long passage in full.
const PASSAGE_BYTES: usize = 3000;

static STRUCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)~~[^~]+~~|<(?:del|s|strike)>.*?</(?:del|s|strike)>"));

#[derive(Debug)]
pub struct Adr {
    pub record: Record,
    /// What other ADRs call it by.
    pub number: Option<u32>,
    /// It is one section of a file of decisions.
    pub is_entry: bool,
    pub succession: Succession,
    pub mentions: Mentions,
    /// What the document states but could not be understood.
    pub doubts: Vec<String>,
}

/// One ADR, taken apart.
pub struct Parts<'a> {
    pub outline: Outline<'a>,
    pub fields: Fields,
    pub title: Title,
}

impl Parts<'_> {
    pub fn has(&self, part: Part) -> bool {
        self.outline.body(part).is_some()
    }

    pub fn is_decided(&self) -> bool {
        self.status_text().is_some()
            || self.has(Part::Decision)
            || self.has(Part::Proposal)
            || options::is_y_statement(self.outline.preamble)
    }

    /// A README may be an ADR, or may list ADRs and explain their format.
    pub fn is_more_than_an_index(&self) -> bool {
        let has_status = self.status_text().is_some_and(|text| latest_status(&text).is_some());
        let Some(decision) = self.outline.body(Part::Decision) else {
            return has_status && (self.has(Part::Summary) || self.has(Part::Context));
        };
        let lines = decision.lines().filter(|line| !line.trim().is_empty());
        let links = lines.clone().filter(|line| line.contains("](")).count();
        (has_status || self.has(Part::Context)) && links * 2 <= lines.count()
    }

    pub fn is_template(&self) -> bool {
        let title = &self.title.text;
        let is_placeholder = [('{', '}'), ('[', ']'), ('<', '>')].iter().any(|&(open, close)| {
            title.starts_with(open) && title.find(close) == Some(title.len() - 1)
        });
        let status = self.status_text().unwrap_or_default();
        let choices = status.lines().next().unwrap_or_default().split(['|', '/']);
        is_placeholder
            || only_says(&fold(title), "title")
            || choices.filter_map(stated::status).count() > 2
    }

    pub fn status_text(&self) -> Option<String> {
        self.fields.get(Term::STATUS).map(|text| plain(&STRUCK.replace_all(text, "")))
    }

    pub fn into_adr(self, path: &str, text: &str, number: Option<u32>) -> Adr {
        let mut record = Record::new(&self.title.text, Mechanism::Adr);
        let mut doubts = Vec::new();
        self.read_prose(&mut record);
        self.read_status(&mut record, &mut doubts);
        self.read_date(&mut record, &mut doubts);
        self.read_other_fields(&mut record);
        let mut succession = Succession::of(&self.fields, &self.outline);
        if record.status == Status::Superseded {
            let mark = self.title.mark.as_ref().map(|(_, words)| words.as_str());
            for status in self.fields.all(Term::STATUS).chain(mark) {
                succession.read_ending(status);
            }
        }
        let decision = self.outline.body(Part::Decision).unwrap_or_default();
        let mentions = Mentions::of(text, decision, path);
        Adr { record, number, is_entry: false, succession, mentions, doubts }
    }

    fn read_prose(&self, record: &mut Record) {
        let body = |part| self.outline.body(part);
        let mut why: Vec<_> = match body(Part::Decision) {
            Some(decision) => vec![decision],
            None => body(Part::Summary).into_iter().chain(body(Part::Proposal)).collect(),
        };
        if let Some(rationale) = body(Part::Rationale)
            && !why.iter().any(|passage| passage.contains(rationale))
        {
            why.push(rationale);
        }
        record.why = if why.is_empty() { self.opening_prose() } else { passage(&why) };

        let weighed = options::weigh(&self.outline, &record.title);
        let context = body(Part::Context).unwrap_or_default();
        record.context = passage(&[context]);
        let unread = weighed.unread.iter().filter(|text| !context.contains(**text));
        let unread = passage(&unread.copied().collect::<Vec<_>>());
        if !unread.is_empty() {
            record.context += &format!("\n\nOptions considered:\n\n{unread}");
        }
        record.rejected = weighed.rejected;
    }

    /// What an ADR without sections says below its title and its fields.
    fn opening_prose(&self) -> String {
        let is_field = |line: &str| {
            line.split_once([':', '：']).is_some_and(|(name, _)| name.split(' ').count() <= 3)
        };
        let paragraphs = markdown::blocks(self.outline.preamble).into_iter();
        let paragraphs = paragraphs
            .filter(|(block, _)| {
                matches!(block, markdown::Block::Paragraph | markdown::Block::List(_))
            })
            .map(|(_, range)| &self.outline.preamble[range]);
        let prose = paragraphs.filter(|text| !whole_lines(text).iter().all(|line| is_field(line)));
        passage(&prose.collect::<Vec<_>>())
    }

    fn read_status(&self, record: &mut Record, doubts: &mut Vec<String>) {
        let marked = self.title.mark.as_ref().map(|&(status, _)| status);
        record.status = match (marked, self.status_text()) {
            // Who marks a title often forgets the field.
            (Some(marked), _) if !marked.in_force() => marked,
            (_, Some(text)) => latest_status(&text).unwrap_or_else(|| {
                let text = one_line(&text);
                doubts.push(format!("took the status {:?} as proposed", shorten(&text, 40)));
                Status::Proposed
            }),
            (marked, None) => marked.or_else(|| self.notice()).unwrap_or_default(),
        };
    }

    /// The status in a heading put above a document without a title, such as "Since withdrawn".
    fn notice(&self) -> Option<Status> {
        let (first, part) = self.outline.sections.first()?;
        if self.outline.title.is_some() || part.is_some() {
            return None;
        }
        stated::status(first.heading.rsplit(',').next()?)
    }

    fn read_date(&self, record: &mut Record, doubts: &mut Vec<String>) {
        if let Some(text) = self.fields.get(Term::DATE).map(plain) {
            record.date = stated::date(&text);
            if record.date.is_none() {
                doubts.push(format!("left out the date {text:?}, which names no one day"));
            }
            return;
        }
        let beside_status = self.status_text().and_then(|text| stated::date(text.lines().next()?));
        let log = self.outline.body(Part::Changelog).map(plain).unwrap_or_default();
        record.date = beside_status.or_else(|| log.lines().map(stated::date).min().flatten());
    }

    fn read_other_fields(&self, record: &mut Record) {
        let fields = &self.fields;
        let author = fields.get(Term::AUTHOR).map(plain);
        record.author = author.map(|names| shorten(&names.replace('\n', ", "), 200).into_owned());
        let tags = fields.named("tags").map(plain).unwrap_or_default();
        let tags = tags.split([',', '\n']).map(str::trim).filter(|tag| !tag.is_empty());
        record.tags = tags.take(20).map(str::to_owned).collect();
        record.confidence =
            fields.named("confidence").and_then(|word| Confidence::from_str(word, true).ok());
        record.source.session = fields.named("session id").map(str::to_owned);
    }
}

/// The texts as one, with each paragraph on a line.
fn passage(texts: &[&str]) -> String {
    let text = markdown::unwrapped(&texts.join("\n\n"));
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let blocks = lines.split(|line| line.is_empty()).filter(|block| !block.is_empty());
    let blocks: Vec<_> = blocks.map(|block| block.join("\n")).collect();
    shorten(&blocks.join("\n\n"), PASSAGE_BYTES).into_owned()
}

/// adr-tools and people alike add a line, or an arrow, when the status changes.
fn latest_status(text: &str) -> Option<Status> {
    let mut latest = None;
    for step in text.split(['\n', '→']).flat_map(|line| line.split("->")) {
        let folded = fold(step);
        let words = folded.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
        let Some((_, after)) = stated::opening_status(words) else { continue };
        // "Accepted once the trial ends" and "Deprecated calls stay" are remarks.
        let is_entry =
            after.is_empty() || stated::date(step).is_some() || Term::SUPERSEDED_BY.opens(words);
        match stated::status(step) {
            Some(status) if is_entry && !status.in_force() => latest = Some(status),
            Some(Status::Active) if is_entry => latest = latest.or(Some(Status::Active)),
            _ => {}
        }
    }
    latest.or_else(|| stated::status(text))
}
