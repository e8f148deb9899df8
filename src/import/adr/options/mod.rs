//! Which options an ADR turned down, and why.
//!
//! [`shapes`] finds the options, and [`winner`] tells which of them won. To call the winner
//! rejected is worse than to say nothing, so a list whose winner is unclear stays text.

mod candidate;
mod in_passing;
mod prose;
mod shapes;
#[cfg(test)]
mod tests;
mod winner;

pub use prose::is_y_statement;

use super::outline::{Outline, Part};
use crate::model::Rejected;
use crate::text::vocabulary::{Term, fold};
use candidate::{Candidate, Verdict};
use winner::Choice;

const MOST_OPTIONS: usize = 20;
/// A longer list is a catalogue, and comparing each with each would be slow.
const MOST_CANDIDATES: usize = 100;

pub struct Weighed<'a> {
    pub rejected: Vec<Rejected>,
    /// Sections about options that gave none.
    pub unread: Vec<&'a str>,
}

pub fn weigh<'a>(outline: &Outline<'a>, title: &str) -> Weighed<'a> {
    let decision = outline.body(Part::Decision).or(outline.body(Part::Proposal));
    // A heading such as "Decision: use cents" names the winner best.
    let headings = outline.all(Part::Decision);
    let in_heading = headings.first().and_then(|section| section.heading.split_once(": "));
    let decision = in_heading.map(|(_, winner)| winner).or(decision);
    let choice = Choice::of(decision.unwrap_or_default(), title, outline.text);
    let mut tally = Tally { choice, lost: Vec::new(), won: Vec::new() };
    let details = outline.body(Part::ProsAndCons).map(shapes::subsections).unwrap_or_default();
    let mut unread = Vec::new();
    let mut has_list = false;
    let mut has_numbers = false;
    for (section, heading_part) in &outline.sections {
        let Some(mut part) = heading_part.filter(|part| part.lists_options()) else { continue };
        let heading = fold(&section.heading);
        if part == Part::ProsAndCons {
            let is_of_several = Term::OPTIONS.is_in(&heading) || Term::ALTERNATIVES.is_in(&heading);
            if has_list || !is_of_several {
                continue;
            }
            part =
                if Term::ALTERNATIVES.is_in(&heading) { Part::Alternatives } else { Part::Options };
        }
        // Under "Rationale and alternatives", most headings and bullets are arguments.
        let mut candidates = if Term::RATIONALE.is_in(&heading) {
            shapes::put_forward(section.body)
        } else {
            shapes::candidates(section.body)
        };
        has_numbers |= candidates.iter().any(|candidate| candidate.number.is_some())
            || candidate::numbers(section.body).next().is_some();
        has_list |= !candidates.is_empty();
        if *heading_part != Some(Part::ProsAndCons) {
            shapes::add_details(&mut candidates, &details);
        }
        if !tally.add(part, candidates) && !Term::REMARK.is(&fold(section.body)) {
            unread.push(section.body.trim());
        }
    }
    // "Option 1" and "Option 2" need no heading to say what they are.
    let numbered = if has_numbers { Vec::new() } else { shapes::numbered(outline.text) };
    if numbered.len() > 1 {
        tally.add(Part::Options, numbered);
    } else if !has_list {
        tally.add_from_prose(outline);
    }
    let Tally { mut lost, won, .. } = tally;
    lost.retain(|loser| !won.iter().any(|winner| winner.is_same(loser)));
    let rejected = lost.into_iter().take(MOST_OPTIONS).map(Candidate::into_rejected).collect();
    Weighed { rejected, unread }
}

struct Tally<'a> {
    choice: Choice<'a>,
    lost: Vec<Candidate>,
    won: Vec<Candidate>,
}

impl Tally<'_> {
    /// Sorts one list's options into winners and losers. False if it could not.
    fn add(&mut self, mut part: Part, mut candidates: Vec<Candidate>) -> bool {
        if candidates.is_empty()
            || candidates.len() > MOST_CANDIDATES
            || self.lost.len() >= MOST_OPTIONS
        {
            return false;
        }
        // In a list of all the options, "option 2" is the second.
        if part == Part::Options && candidates.iter().all(|it| it.number.is_none()) {
            for (number, candidate) in (1..).zip(&mut candidates) {
                candidate.number = Some(u32::to_string(&number));
            }
        }
        let mut winners = Vec::new();
        if part != Part::Rejected {
            winners = self.choice.sure_winners(&candidates);
        }
        // If one alternative repeats the decision, the list is of all the options.
        if winners.is_empty() && part == Part::Alternatives && self.choice.is_among(&candidates) {
            part = Part::Options;
        }
        if winners.is_empty() && part == Part::Options {
            winners = self.choice.likely_winners(&candidates);
        }
        let is_clear = part != Part::Options || !winners.is_empty();
        for (position, candidate) in candidates.into_iter().enumerate() {
            let is_new = !self.lost.iter().any(|known| known.is_same(&candidate));
            if winners.contains(&position) {
                self.won.push(candidate);
            } else if is_new && (is_clear || candidate.verdict() == Some(Verdict::Lost)) {
                self.lost.push(candidate);
            }
        }
        is_clear
    }

    /// For a document with no section of options.
    fn add_from_prose(&mut self, outline: &Outline) {
        self.add(Part::Rejected, prose::neglected(outline.text));
        for (part, candidates) in in_passing::groups(outline) {
            self.add(part, candidates);
        }
        let argued = [Part::Context, Part::Decision, Part::Rationale];
        let argued = argued.into_iter().filter_map(|part| outline.body(part));
        self.add(Part::Alternatives, argued.flat_map(prose::considered_and_dropped).collect());
        if self.lost.is_empty() {
            for pair in prose::either_or(outline.body(Part::Context).unwrap_or_default()) {
                self.add(Part::Options, pair);
            }
        }
    }
}
