//! What an ADR's headings mean, in the templates that people use.

use crate::text::markdown::{self, Section};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A status, a date or the like, under a heading of its own.
    Field,
    Context,
    /// All the options, the winner among them.
    Options,
    /// The options that lost.
    Alternatives,
    ProsAndCons,
    Decision,
    Rationale,
    Links,
    Changelog,
    /// Known, and so no title, but not kept.
    Aside,
}

impl Part {
    pub fn of(heading: &str) -> Option<Self> {
        let name = words(heading.split([':', '(']).next().unwrap_or(heading));
        Some(match name.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ') {
            "status" | "state" | "date" | "deciders" | "decision makers" | "author" | "authors"
            | "metadata" | "tags" | "supersedes" | "superseded by" => Self::Field,
            "context"
            | "context and problem statement"
            | "background"
            | "problem"
            | "issue"
            | "problem statement"
            | "motivation"
            | "why"
            | "context and problem" => Self::Context,
            "options" | "considered options" | "options considered" | "positions" => Self::Options,
            "alternatives"
            | "alternatives considered"
            | "considered alternatives"
            | "rejected"
            | "rejected alternatives"
            | "alternatives rejected"
            | "rejected options"
            | "alternative approaches"
            | "alternative solutions"
            | "other options"
            | "other options considered"
            | "ruled out" => Self::Alternatives,
            "pros and cons of the options" | "pros and cons" => Self::ProsAndCons,
            "decision" | "decisions" | "decision outcome" | "outcome" | "proposal" | "solution"
            | "proposed solution" | "the decision" | "resolution" | "what" => Self::Decision,
            "rationale" | "justification" | "reasoning" | "argument" => Self::Rationale,
            "links" | "more information" | "related" | "related decisions" | "references" => {
                Self::Links
            }
            "changelog" => Self::Changelog,
            "consequences" | "summary" | "abstract" | "decision drivers" => Self::Aside,
            _ => return None,
        })
    }
}

/// The text in lower case, with one space for each run of anything but letters and digits.
pub fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

pub struct Outline<'a> {
    /// The first heading, unless it opens one of the usual parts.
    pub title: Option<String>,
    /// What stands before the first section.
    pub preamble: &'a str,
    sections: Vec<Section<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut sections = markdown::sections(text);
        // "Decision: use Postgres" is a title at the top level, and a section below it.
        let is_title = |first: &Section| {
            Part::of(&first.heading).is_none() || first.level == 1 && first.heading.contains(": ")
        };
        let title = sections.first().is_some_and(is_title).then(|| sections.remove(0).heading);
        let preamble = &text[..sections.first().map_or(text.len(), |section| section.start)];
        Self { title, preamble, sections }
    }

    /// The outermost sections that play this part.
    pub fn all(&self, part: Part) -> impl Iterator<Item = &Section<'a>> {
        let playing =
            move || self.sections.iter().filter(move |s| Part::of(&s.heading) == Some(part));
        let level = playing().map(|section| section.level).min();
        playing().filter(move |section| Some(section.level) == level)
    }

    pub fn body(&self, part: Part) -> Option<&'a str> {
        self.all(part).map(|section| section.body.trim()).find(|body| !body.is_empty())
    }
}

/// The text before its first heading.
pub fn lead(text: &str) -> &str {
    &text[..markdown::sections(text).first().map_or(text.len(), |section| section.start)]
}
