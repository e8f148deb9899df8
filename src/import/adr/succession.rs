//! Which ADRs take the place of which. A wrong answer ends a decision that holds, so only a plain
//! statement about a whole ADR counts.

use std::sync::LazyLock;

use regex::Regex;

use super::fields::{Fields, whole_lines};
use super::outline::{Outline, Part};
use super::pattern;
use crate::model::stated;
use crate::text::vocabulary::{Term, fold, is_made_of};

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \[ (?<text> (?: [^\[\]] | \[[^\[\]]*\] )* ) \] \( <? (?<link> [^\s)>]* ) [^)]* \)
             | (?<date> [0-9]{4}-[0-9]{2}-[0-9]{2} ) (?: [^\w-] | $ )
             | (?<path> [\w./-]* (?: \.(?:md|rst|adoc|html) | (?: [0-9]{3,} | /[0-9]+ ) -[a-z][\w./-]* ) )
             | (?: (?<prefix> [A-Za-z][A-Za-z-]*? ) [\ \#_-]{0,2} )? (?<number> [0-9]+ ) (?-u:\b)",
    )
});

/// Another ADR, as a document names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reference {
    /// A link's target, or a file's name.
    pub path: Option<String>,
    pub number: Option<u32>,
    /// The folded word before the number, such as `adr` or `pep`.
    pub prefix: String,
}

#[derive(Debug, Default)]
pub struct Succession {
    pub supersedes: Vec<Reference>,
    pub superseded_by: Vec<Reference>,
}

impl Succession {
    pub fn of(fields: &Fields, outline: &Outline) -> Self {
        let mut succession = Self::default();
        for value in fields.all(Term::SUPERSEDES) {
            succession.supersedes.extend(whole_adrs(value));
        }
        for value in fields.all(Term::SUPERSEDED_BY) {
            succession.superseded_by.extend(whole_adrs(value));
        }
        let passages =
            fields.all(Term::STATUS).chain([outline.preamble]).chain(outline.body(Part::Links));
        for line in passages.flat_map(whole_lines) {
            succession.read_line(&line);
        }
        succession
    }

    /// Takes the successor from the words of a status that says the ADR is superseded. That has
    /// ended it already, so they may be in any order, as in "Superseded (May 2020) by ADR 7".
    pub fn read_ending(&mut self, status: &str) {
        for line in whole_lines(status) {
            if self.superseded_by.is_empty() && Term::SUPERSEDED.is_in(&fold(&line)) {
                let mut named =
                    REFERENCE.captures_iter(&line).filter_map(|found| reference(&found));
                self.superseded_by.extend(named.find(|it| it.path.is_some() || it.is_of_an_adr()));
            }
        }
    }

    fn read_line(&mut self, line: &str) {
        const MOST_WORDS_BEFORE: usize = 12;
        let mut sentence = 0;
        let mut words = 0;
        for (at, gap) in line.match_indices([' ', ':']) {
            words += 1;
            let said = &line[sentence..at];
            // The colon after the verb has been seen.
            if said.trim_end_matches(['*', '_']).ends_with(':') {
                continue;
            }
            if said.ends_with(['.', ';', '·']) {
                sentence = at;
                words = 0;
            } else if words <= MOST_WORDS_BEFORE {
                let named = &line[at + gap.len()..];
                if ends_with_verb(said, Term::SUPERSEDED_BY) {
                    self.superseded_by.extend(whole_adrs(named));
                } else if ends_with_verb(said, Term::SUPERSEDES) {
                    self.supersedes.extend(whole_adrs(named));
                }
            }
        }
    }
}

impl Reference {
    fn is_of_an_adr(&self) -> bool {
        self.prefix.split(' ').any(|word| matches!(word, "adr" | "decision" | "d"))
    }

    /// Whether its number may be that of the document at `path`. "RFC 2119" is no ADR's.
    pub fn may_number(&self, path: &str) -> bool {
        self.prefix.is_empty()
            || self.is_of_an_adr()
            || fold(path).split(' ').any(|word| word.trim_end_matches('s') == self.prefix)
    }
}

/// Whether the words end in the verb, with this ADR as its subject and nothing that weakens it.
fn ends_with_verb(words: &str, verb: Term) -> bool {
    let folded = fold(words);
    let Some((before, "")) = verb.split(&folded) else { return false };
    let is_dated = stated::date(words).is_some();
    let before = before.split(' ').filter(|word| !(is_dated && word.parse::<u32>().is_ok()));
    let harmless = [Term::FILLER, Term::STATUS, Term::ACTIVE, Term::PROPOSED, Term::DECISION];
    is_made_of(&before.collect::<Vec<_>>().join(" "), &harmless)
}

/// The ADRs that the text opens with, unless it goes on to narrow them to a part.
fn whole_adrs(text: &str) -> Vec<Reference> {
    let mut named = Vec::new();
    let mut end = 0;
    for found in REFERENCE.captures_iter(text) {
        let Some(reference) = reference(&found) else { continue };
        let whole = found.get_match();
        let gap = without_brackets(&text[end..whole.start()]);
        let is_listed = is_made_of(&fold(&gap), &[Term::FILLER]) && !gap.contains(['.', '§']);
        // In "ADR-8 decision 3", the 3 is a part of ADR-8.
        let is_part =
            !named.is_empty() && gap.trim().is_empty() && !whole.as_str().starts_with("and ");
        if is_part {
            return Vec::new();
        }
        if !is_listed {
            break;
        }
        if is_narrowed(&text[end..whole.start()]) || whole.as_str().contains('§') {
            return Vec::new();
        }
        named.push(reference);
        end = whole.end();
    }
    let rest = &text[end..];
    // A word straight after the name makes it part of a longer phrase: "ADR-3 decision 2".
    let next = rest.trim_start_matches(['*', '`', '_', ' ']);
    let goes_on = next.starts_with(char::is_lowercase)
        && !Term::FILLER.opens(&fold(next))
        && !next.starts_with("on ");
    if goes_on || next.starts_with(['\'', '’', '#']) || is_narrowed(rest) {
        return Vec::new();
    }
    named
}

fn is_narrowed(text: &str) -> bool {
    let folded = fold(text);
    text.contains('§') || Term::QUALIFIER.is_in(&folded) || Term::PARTLY.is_in(&folded)
}

/// The text without what stands in round brackets.
fn without_brackets(text: &str) -> String {
    let mut depth = 0_i32;
    let outside = |&c: &char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    text.chars().filter(outside).collect()
}

fn reference(found: &regex::Captures) -> Option<Reference> {
    if let Some(link) = found.name("link") {
        let in_text = REFERENCE.captures(&found["text"]).and_then(|found| reference(&found));
        // The number in a link to another site is that of another project's ADR.
        let numbered = in_text.filter(|_| !link.as_str().contains("://")).unwrap_or_default();
        return Some(Reference { path: Some(link.as_str().to_owned()), ..numbered });
    }
    if let Some(path) = found.name("path") {
        return Some(Reference { path: Some(path.as_str().to_owned()), ..Reference::default() });
    }
    let number = found.name("number")?.as_str().parse().ok()?;
    let prefix = found.name("prefix").map(|prefix| fold(prefix.as_str())).unwrap_or_default();
    let prefix = if matches!(&*prefix, "and" | "und" | "et") { String::new() } else { prefix };
    Some(Reference { path: None, number: Some(number), prefix })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn superseded(line: &str) -> Vec<u32> {
        let mut succession = Succession::default();
        succession.read_line(line);
        let named = succession.supersedes.iter().filter(|it| it.may_number("docs/adr/a.md"));
        named.filter_map(|reference| reference.number).collect()
    }

    #[test]
    fn whole_adrs_are_superseded() {
        for line in [
            "- **Supersedes:** ADR-0003, ADR-0004",
            "Accepted. This decision replaces ADR 3 (floats) and ADR 4.",
            "Accepted 2021-03-14, supersedes 3 and 4",
            "Supersedes [3. Only floats](0003-a.md) and [ADR-4](0004-b.md) entirely",
            "Ersetzt ADR-3 und ADR-4",
        ] {
            assert_eq!(superseded(line), [3, 4], "{line}");
        }
    }

    #[test]
    fn supersession_is_never_invented() {
        for line in [
            "Supersedes ADR-0008 §1",
            "Supersedes: ADR-8's choice of name",
            "Supersedes: [ADR-8](0008-a.md) (the name only)",
            "Supersedes ADR-8 decision 3",
            "Supersedes the name chosen in ADR-8",
            "Supersedes ADR-8; its licence remains",
            "Partially supersedes ADR-8",
            "ADR-5 supersedes ADR-8",
            "This never supersedes ADR-8",
            "Supersedes nothing. Amends ADR-8",
            "Replaces 3 services",
            "Replaces Python 2",
            "Replaces 2020-01-02",
            "Supersedes [ADR-8](https://example.com/other/adr/8)",
        ] {
            assert_eq!(superseded(line), [0; 0], "{line}");
        }
    }
}
