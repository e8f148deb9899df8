//! What an ADR's headings mean, in the templates that people use.

use crate::text::markdown::{self, Section};
use crate::text::vocabulary::{Term, fold, is_made_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A status, a date or the like, under a heading of its own.
    Field,
    Summary,
    Context,
    /// All the options, the winner among them.
    Options,
    /// The options that lost, though some authors list the winner here too.
    Alternatives,
    /// Only options that lost.
    Rejected,
    ProsAndCons,
    Decision,
    Proposal,
    Rationale,
    Links,
    Changelog,
    /// Known, and so no title, but not kept.
    Aside,
}

/// The level of the headings that stand for labels such as `**Status:**`.
pub const LABEL_LEVEL: usize = 6;

const FIELDS: [Term; 6] = [
    Term::STATUS,
    Term::DATE,
    Term::AUTHOR,
    Term::OTHER_FIELD,
    Term::SUPERSEDES,
    Term::SUPERSEDED_BY,
];

const PLAIN_PARTS: [(Term, Part); 8] = [
    (Term::DECISION, Part::Decision),
    (Term::CONTEXT, Part::Context),
    (Term::SUMMARY, Part::Summary),
    (Term::PROPOSAL, Part::Proposal),
    (Term::RATIONALE, Part::Rationale),
    (Term::LINKS, Part::Links),
    (Term::CHANGELOG, Part::Changelog),
    (Term::ASIDE, Part::Aside),
];

/// What a heading over options is put together from, as in "Rejected or deferred alternatives".
const ABOUT_OPTIONS: [Term; 10] = [
    Term::OPTIONS,
    Term::OPTION,
    Term::ALTERNATIVES,
    Term::LOST,
    Term::PROS_AND_CONS,
    Term::DECISION,
    Term::RATIONALE,
    Term::REMARK,
    Term::AGAINST,
    Term::FILLER,
];

impl Part {
    pub fn of(heading: &str) -> Option<Self> {
        let name = fold(heading.split([':', '：', '(', '（']).next().unwrap_or(heading));
        let name = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
        let name = name.strip_prefix("the ").unwrap_or(name);
        if FIELDS.iter().any(|field| field.is(name)) {
            return Some(Self::Field);
        }
        // "Preferred option", "Chosen approach"
        let after_verdict = Term::WON.strip(name).or(Term::FAVOURED.strip(name));
        if !Term::PROPOSAL.is(name)
            && after_verdict.is_some_and(|rest| {
                Term::OPTION.is_in(rest) && is_made_of(rest, &[Term::OPTION, Term::FILLER])
            })
        {
            return Some(Self::Decision);
        }
        if let Some(part) = Self::over_options(name) {
            // "Alternative: poll" names one option.
            let is_one = Term::OPTION.is(name) && heading.trim_end_matches(':').contains(':');
            return if is_one { None } else { Some(part) };
        }
        // A compound such as "Context and Problem Statement" plays the part of its first half.
        let halves = [Term::FILLER, Term::CONTEXT, Term::RATIONALE, Term::ASIDE, Term::SUMMARY];
        let plays = |term: Term| term.strip(name).is_some_and(|rest| is_made_of(rest, &halves));
        PLAIN_PARTS.iter().find(|(term, _)| plays(*term)).map(|&(_, part)| part)
    }

    fn over_options(name: &str) -> Option<Self> {
        if !is_made_of(name, &ABOUT_OPTIONS) {
            None
        } else if Term::PROS_AND_CONS.is_in(name) {
            Some(Self::ProsAndCons)
        } else if Term::AGAINST.opens(name) && !Term::ALTERNATIVES.is_in(name) {
            // "Why rejected" stands over the reasons against one option.
            None
        } else if Term::LOST.is_in(name) {
            Some(Self::Rejected)
        } else if Term::ALTERNATIVES.is_in(name) {
            Some(Self::Alternatives)
        } else if Term::OPTIONS.is_in(name) {
            Some(Self::Options)
        } else {
            None
        }
    }

    pub fn lists_options(self) -> bool {
        matches!(self, Self::Options | Self::Alternatives | Self::Rejected | Self::ProsAndCons)
    }
}

pub struct Outline<'a> {
    pub text: &'a str,
    pub title: Option<String>,
    /// What stands before the first section.
    pub preamble: &'a str,
    /// Each with the part that it plays.
    pub sections: Vec<(Section<'a>, Option<Part>)>,
}

impl<'a> Outline<'a> {
    /// `is_named` says that a field gives the title, so a heading is one only if it stands alone
    /// above all the others.
    pub fn of(text: &'a str, is_named: bool) -> Self {
        let mut sections = markdown::sections(text);
        let mut title = None;
        if let [first, rest @ ..] = &sections[..] {
            // "Decision: use Postgres" is a title at the top level, and a section below it.
            let is_free = Part::of(&first.heading).is_none()
                || first.level == 1 && first.heading.contains(": ");
            let is_above_all = rest.iter().all(|section| section.level > first.level);
            let opens_the_text = text[..first.start].trim().is_empty() && first.level == 1;
            if is_free && (!is_named || is_above_all || opens_the_text) {
                title = Some(sections.remove(0).heading);
            }
        }
        let preamble = &text[..sections.first().map_or(text.len(), |section| section.start)];
        let with_part = |section: Section<'a>| {
            let part = Part::of(&section.heading);
            (section, part)
        };
        Self { text, title, preamble, sections: sections.into_iter().map(with_part).collect() }
    }

    pub fn playing(&self, part: Part) -> impl Iterator<Item = &Section<'a>> {
        self.sections.iter().filter(move |(_, own)| *own == Some(part)).map(|(section, _)| section)
    }

    /// The outermost sections that play this part.
    pub fn all(&self, part: Part) -> Vec<&Section<'a>> {
        let mut playing: Vec<_> = self.playing(part).collect();
        let level = playing.iter().map(|section| section.level).min();
        playing.retain(|section| Some(section.level) == level);
        playing
    }

    pub fn body(&self, part: Part) -> Option<&'a str> {
        self.all(part).iter().map(|section| section.body.trim()).find(|body| !body.is_empty())
    }
}

/// The text before its first heading.
pub fn lead(text: &str) -> &str {
    &text[..markdown::sections(text).first().map_or(text.len(), |section| section.start)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_known_by_their_words() {
        for (heading, part) in [
            ("Context and Problem Statement", Some(Part::Context)),
            ("2. The Decision", Some(Part::Decision)),
            ("Decision Drivers", Some(Part::Aside)),
            ("Deferred/Rejected Ideas", Some(Part::Rejected)),
            ("Options considered and ruled out", Some(Part::Rejected)),
            ("Rationale and alternatives", Some(Part::Alternatives)),
            ("Pros and Cons of the Options", Some(Part::ProsAndCons)),
            ("Betrachtete Optionen", Some(Part::Options)),
            ("Alternatives écartées", Some(Part::Rejected)),
            ("検討した代替案", Some(Part::Alternatives)),
            ("Shell options", None),
            ("Why rejected", None),
            ("Alternative: poll", None),
            ("Decision tables", None),
        ] {
            assert_eq!(Part::of(heading), part, "{heading}");
        }
    }
}
