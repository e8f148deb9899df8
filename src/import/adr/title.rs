//! An ADR's title, without its number or a status marked in it.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::model::Status;
use crate::model::stated;
use crate::text::vocabulary::{Term, fold};

/// Numbering that can be nothing else.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ (?: \[? (?:[a-z]+-)? (?:adr|architectur(?:e|al)\ decision\ record|decision(?:\ record)?|(?-i:KEP))
                      (?: [\s\#_-]* (?:[a-z]+-)? [0-9]+ (?:-[0-9]{2}-[0-9]{2})? \b \]? | \]? \s* : | \] | \ [–—-]\  )
                    | \[? [0-9]{4}-[0-9]{2}-[0-9]{2} \b \]?
                    | \[? [0-9]{1,4} \s* [\].:)–—-] \s
                    | (?-i:[A-Z]{0,4}) -? 0[0-9]+ \b
                    | title :
                    | (?-i:D) -? [0-9]+ [\s:.]
                  ) [\s:：.·|–—-]*",
    )
});
/// A number that is numbering only if it is the file's own: "30 second timeouts" keeps its 30.
static ANY_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[A-Z]+[ #-]*([0-9]+)(?:[:：]|\.? [–—-]|\.) |([0-9]+)[:：. ])[\s:.–—-]*")
});
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[\[(]([^\])]+)[\])][\s:–—-]*|^(\p{Lu}+): +|[\s–—-]*[\[(]([^\])]+)[\])]$")
});

pub struct Title {
    pub text: String,
    /// Such as `ADR-012`.
    pub numbering: Option<String>,
    /// A status in brackets, with its words.
    pub mark: Option<(Status, String)>,
}

impl Title {
    pub fn of(heading: &str, own_number: Option<u32>) -> Self {
        let mut title = Self { text: heading.trim().to_owned(), numbering: None, mark: None };
        // The mark may stand on either side of the number.
        title.take_mark();
        title.take_numbering(own_number);
        title.take_mark();
        title
    }

    fn take_numbering(&mut self, own_number: Option<u32>) {
        let own = ANY_NUMBER.captures(&self.text).filter(|found| {
            let number = found.get(1).or(found.get(2)).and_then(|it| it.as_str().parse().ok());
            own_number.is_some() && number == own_number
        });
        let Some(found) = NUMBERING.find(&self.text).or_else(|| own?.get(0)) else { return };
        if found.end() < self.text.len() {
            let numbering = found.as_str().trim_matches(|c: char| !c.is_alphanumeric());
            self.numbering = Some(numbering.to_owned());
            self.text = self.text[found.end()..].to_owned();
        }
    }

    fn take_mark(&mut self) {
        let marked = MARK.captures_iter(&self.text).find_map(|found| {
            let words = found.iter().skip(1).flatten().next()?.as_str();
            let folded = fold(words);
            let (status, after) = stated::opening_status(&folded)?;
            let is_mark = after.is_empty() || Term::SUPERSEDED_BY.opens(&folded);
            is_mark.then(|| (status, words.to_owned(), found.get_match().range()))
        });
        if let Some((status, words, range)) = marked
            && range.len() < self.text.len()
        {
            self.text.replace_range(range, "");
            // "RFC:" says what kind of document it is, whatever became of it.
            if words != "RFC" {
                self.mark = Some((status, words));
            }
        }
    }
}

/// A title for a document that has none but its file's name: `0007-use-cents` is "Use cents".
pub fn from_name(name: &str) -> String {
    let words = name.trim_start_matches(|c: char| c.is_ascii_digit() || "-_ ".contains(c));
    let words = if words.is_empty() { name.to_owned() } else { words.replace(['-', '_'], " ") };
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_loses_only_its_numbering_and_its_mark() {
        for heading in [
            "7 Use cents",
            "RFC 7: Use cents",
            "ADR 2021-03-14: Use cents",
            "TITLE: Use cents",
            "D-012 — Use cents",
            "Use cents (draft)",
        ] {
            assert_eq!(Title::of(heading, Some(7)).text, "Use cents", "{heading}");
        }
        for heading in [
            "ADR links resolve late",
            "12-factor config",
            "3.5 is the floor",
            "30 second timeouts",
            "Decision tables",
            "UTF-8 everywhere",
            "ISO 12 codes",
            "Drop Python 2 (deprecated upstream)",
        ] {
            assert_eq!(Title::of(heading, Some(12)).text, heading);
        }
        let title = Title::of("1. [Superseded] Use floats", None);
        assert_eq!((&*title.text, title.mark.unwrap().0), ("Use floats", Status::Superseded));
    }
}
