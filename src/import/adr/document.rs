//! The ADRs in one file, read into records.

use std::sync::LazyLock;

use clap::ValueEnum;
use regex::Regex;

use super::fields::{Fields, whole_lines};
use super::mentions::Mentions;
use super::outline::{Outline, Part, lead};
use super::succession::Succession;
use super::title::{self, Title};
use super::{markup, options, pattern};
use crate::model::{Confidence, Mechanism, Record, Status, stated};
use crate::text::markdown::{self, Section, plain};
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

/// The ADRs in a file, or what the file is instead. `metadata` is YAML from a file beside it.
pub fn read(path: &str, text: &str, metadata: Option<&str>) -> Result<Vec<Adr>, &'static str> {
    // A no-break space after `#`, easily typed or pasted, would hide the heading.
    let text = markdown::normalized(text).replace('\u{a0}', " ");
    let (front_matter, body) = markdown::front_matter(&text);
    let body = markup::to_markdown(path, body);
    let name = Name::of(path);
    if name.is_template() {
        return Err("a template");
    }
    if !name.is_numbered() {
        let entries = entries(path, &body, &name);
        if !entries.is_empty() {
            return Ok(entries);
        }
    }

    let mut fields = Fields::default();
    for yaml in front_matter.into_iter().chain(metadata) {
        fields.add_yaml(&yaml.replace('\u{a0}', " "));
    }
    fields.add_lines(lead(&body));
    let is_named = fields.get(Term::TITLE).is_some() || fields.named("start date").is_some();
    let body = with_headings(&body);
    let outline = Outline::of(&body, is_named);
    fields.add_sections(&outline);
    let title = match outline.title.as_deref().or(fields.get(Term::TITLE)) {
        Some(heading) => Title::of(&heading.replace("``", "`"), name.number()),
        None => Title::of(&title::from_name(name.text), None),
    };
    let parts = Parts { outline, fields, title };
    if parts.is_template() {
        return Err("a template");
    }
    if name.is_index && metadata.is_none() && !parts.is_more_than_an_index() {
        return Err("an index");
    }
    let is_argued = parts.has(Part::Context) || parts.has(Part::Summary);
    let is_adr = parts.is_decided() || (name.is_numbered() && is_argued);
    if !is_adr {
        return Err("no status and no decision");
    }
    let lacks_status = metadata.is_some() && parts.status_text().is_none();
    let mut adr = parts.into_adr(path, &text, name.number());
    if lacks_status {
        adr.doubts.push("took it as active, since its kep.yaml gives no status".to_owned());
    }
    Ok(vec![adr])
}

/// The decisions of a file that gives each a section, or none if it is not such a file.
fn entries(path: &str, body: &str, name: &Name) -> Vec<Adr> {
    let sections = markdown::sections(body);
    let part = |section: &Section| Part::of(&section.heading).filter(|_| is_bare(section));
    for level in 1..=4 {
        // These make it one ADR, whose subsections are no decisions of their own.
        let own_parts = sections.iter().filter(|section| section.level == level).filter_map(part);
        let own_parts: Vec<_> = own_parts.collect();
        if own_parts.contains(&Part::Decision) && own_parts.contains(&Part::Context)
            || own_parts.iter().any(|part| *part == Part::Field || part.lists_options())
        {
            break;
        }
        let free = sections.iter().filter(|it| it.level == level && part(it).is_none());
        let entries: Vec<_> = free.filter_map(|section| entry(path, section, name)).collect();
        let are_numbered = entries.iter().all(|adr| adr.number.is_some());
        if entries.len() > 1 || entries.len() == 1 && level > 1 && are_numbered {
            return entries;
        }
    }
    Vec::new()
}

/// Whether a heading names its part and no more, unlike "Decision: use cents".
fn is_bare(section: &Section) -> bool {
    section.heading.split_once(':').is_none_or(|(_, rest)| rest.trim().is_empty())
}

fn entry(path: &str, section: &Section, name: &Name) -> Option<Adr> {
    let title = Title::of(&section.heading, None);
    let subsections = markdown::sections(section.body);
    let is_numbered = |heading: &str| {
        Title::of(heading, None).numbering.is_some_and(|it| it.starts_with(char::is_alphabetic))
    };
    // A chapter, such as a year or a topic, that groups entries.
    if !is_numbered(&section.heading) && subsections.iter().any(|it| is_numbered(&it.heading)) {
        return None;
    }
    let body = format!("# Title\n\n{}", with_headings(section.body));
    let outline = Outline::of(&body, false);
    if outline.all(Part::Decision).len() > 1 {
        return None;
    }
    let mut fields = Fields::default();
    fields.add_sections(&outline);
    let mut parts = Parts { outline, fields, title };
    parts.outline.preamble = parts.outline.preamble.trim_start_matches("# Title");
    let is_entry = if name.is_index {
        parts.has(Part::Decision) && parts.is_more_than_an_index()
    } else {
        parts.is_decided() || is_numbered(&section.heading)
    };
    if !is_entry || parts.is_template() {
        return None;
    }
    let numbering = parts.title.numbering.clone().unwrap_or_default();
    let date = stated::date(&numbering);
    let number = if date.is_none() { first_number(&numbering) } else { None };
    let mut adr = parts.into_adr(path, section.body, number);
    adr.is_entry = true;
    adr.record.date = adr.record.date.or(date);
    // The file's name cannot tell its entries apart, so each keeps its number.
    adr.record.tags.splice(0..0, number.map(|number| format!("ADR-{number}")));
    Some(adr)
}

/// The number of an ADR that was imported from a file of decisions.
pub fn entry_number(record: &Record) -> Option<u32> {
    record.tags.first()?.strip_prefix("ADR-")?.parse().ok()
}

fn with_headings(body: &str) -> String {
    let is_part = |section: &Section| {
        let part = Part::of(&section.heading);
        matches!(part, Some(Part::Decision | Part::Context | Part::Summary)) && is_bare(section)
    };
    if markdown::sections(body).iter().any(is_part) {
        body.to_owned()
    } else {
        markup::labels_to_headings(body)
    }
}

/// What a document is called: its file's stem, or its folder's name if it is that folder's README.
pub struct Name<'a> {
    pub text: &'a str,
    is_index: bool,
}

impl<'a> Name<'a> {
    pub fn of(path: &'a str) -> Self {
        let mut parts = path.rsplit('/');
        let file = parts.next().unwrap_or(path);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let is_index =
            matches!(&*fold(stem), "readme" | "index" | "toc" | "summary" | "contributing");
        let text = if is_index { parts.next().unwrap_or(stem) } else { stem };
        Self { text, is_index }
    }

    /// A name that opens with a date has no number.
    pub fn number(&self) -> Option<u32> {
        if stated::date(self.text).is_some() { None } else { first_number(self.text) }
    }

    fn is_numbered(&self) -> bool {
        fold(self.text).split(' ').take(4).any(|word| word.ends_with(|c: char| c.is_ascii_digit()))
    }

    fn is_template(&self) -> bool {
        let name = fold(self.text);
        only_says(&name, "template") || name.ends_with("000 template")
    }
}

fn first_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// Whether a folded name is this word, but for words and numbers that any template might have.
fn only_says(name: &str, wanted: &str) -> bool {
    const FILLERS: [&str; 9] =
        ["adr", "madr", "kep", "decision", "record", "short", "long", "minimal", "bare"];
    let is_filler = |word: &str| {
        FILLERS.contains(&word) || word.chars().all(|c| c.is_ascii_digit() || "xn".contains(c))
    };
    name.split(' ').filter(|word| !is_filler(word)).eq([wanted])
}

/// One ADR, taken apart.
struct Parts<'a> {
    outline: Outline<'a>,
    fields: Fields,
    title: Title,
}

impl Parts<'_> {
    fn has(&self, part: Part) -> bool {
        self.outline.body(part).is_some()
    }

    fn is_decided(&self) -> bool {
        self.status_text().is_some()
            || self.has(Part::Decision)
            || self.has(Part::Proposal)
            || options::is_y_statement(self.outline.preamble)
    }

    /// A README may be an ADR, or may list ADRs and explain their format.
    fn is_more_than_an_index(&self) -> bool {
        let has_status = self.status_text().is_some_and(|text| latest_status(&text).is_some());
        let Some(decision) = self.outline.body(Part::Decision) else {
            return has_status && (self.has(Part::Summary) || self.has(Part::Context));
        };
        let lines = decision.lines().filter(|line| !line.trim().is_empty());
        let links = lines.clone().filter(|line| line.contains("](")).count();
        (has_status || self.has(Part::Context)) && links * 2 <= lines.count()
    }

    fn is_template(&self) -> bool {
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

    fn status_text(&self) -> Option<String> {
        self.fields.get(Term::STATUS).map(|text| plain(&STRUCK.replace_all(text, "")))
    }

    fn into_adr(self, path: &str, text: &str, number: Option<u32>) -> Adr {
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

#[cfg(test)]
mod tests;
