//! Options that stand under no heading of their own, as they often do in an ADR's context.
//!
//! A list, a table or a run of subsections holds options if the words before it say so, or if
//! its members each have their pros and cons.

use super::candidate::Candidate;
use super::{prose, shapes};
use crate::import::adr::outline::{Outline, Part, lead};
use crate::text::markdown::{self, Block, plain};
use crate::text::vocabulary::{Term, fold};

pub fn groups(outline: &Outline) -> Vec<(Part, Vec<Candidate>)> {
    let mut groups = in_blocks(outline.text);
    let mut aside_until = 0;
    for (section, part) in &outline.sections {
        // The parts of a decision, and its consequences, have pros and cons too.
        if matches!(part, Some(Part::Decision | Part::Aside)) {
            aside_until = aside_until.max(section.start + section.body.len());
        }
        if section.start < aside_until {
            continue;
        }
        let mut subsections = shapes::subsections(section.body);
        let opening = plain(lead(section.body));
        let last_line = opening.lines().last().unwrap_or_default();
        let is_announced = last_line.ends_with(':') && announced(last_line).is_some();
        if !is_announced {
            subsections.retain(Candidate::has_pros_or_cons);
        }
        if subsections.len() > 1 {
            groups.push((Part::Options, subsections));
        }
    }
    groups
}

fn in_blocks(text: &str) -> Vec<(Part, Vec<Candidate>)> {
    let mut groups = Vec::new();
    let mut introduced = None;
    for (block, range) in markdown::blocks(text) {
        let part = introduced.take();
        match block {
            Block::Paragraph => {
                let words = plain(&text[range]);
                let (label, rest) = words.split_once([':', '：']).unwrap_or((&words, ""));
                match Part::of(label).filter(|part| part.lists_options()) {
                    Some(part) if rest.trim().is_empty() => introduced = Some(part),
                    Some(part) => groups.push((part, shapes::candidates(rest.trim()))),
                    None => introduced = announced(&words),
                }
            }
            Block::List(items) => {
                let candidates = shapes::list(&items);
                let are_weighed = candidates.iter().filter(|it| it.has_pros_or_cons()).count() > 1;
                if part.is_some() || are_weighed {
                    groups.push((part.unwrap_or(Part::Options), candidates));
                }
            }
            Block::Table(rows) => groups.extend(part.map(|part| (part, shapes::table(&rows)))),
            Block::Heading | Block::Other => {}
        }
    }
    groups.retain(|(part, _)| *part != Part::ProsAndCons);
    groups
}

/// Whether a paragraph says that options follow. A program's options are not weighed.
fn announced(paragraph: &str) -> Option<Part> {
    const WEIGHING: [&str; 5] = ["consider", "evaluat", "discuss", "explor", "looked"];
    const CHOOSING: [&str; 8] =
        ["other", "there are", "there were", "we have", "possib", "two", "three", "four"];
    let has_any = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let sentences: Vec<_> = prose::sentences(paragraph).into_iter().map(fold).collect();
    let (first, last) = (sentences.first()?, sentences.last()?);
    let are_alternatives = last.contains("alternatives");
    let are_options = Term::OPTIONS.is_in(last);
    if (are_alternatives || are_options) && Term::LOST.is_in(last) {
        return Some(Part::Rejected);
    }
    if last.ends_with("we also considered") {
        return Some(Part::Alternatives);
    }
    let are_weighed = are_alternatives
        || are_options && (has_any(last, &WEIGHING) || has_any(last, &CHOOSING))
        || ["we considered", "we evaluated", "we looked at", "we looked into"]
            .iter()
            .any(|end| last.ends_with(end))
        || Term::OPTIONS.is_in(first)
            && has_any(first, &WEIGHING)
            && has_any(first, &["below", "following"]);
    are_weighed.then_some(Part::Options)
}
