//! Looks for phrases in what people and agents say. English only.

use crate::text::distinctive::distinctive_terms;
use crate::text::terms;

/// These fit any work.
const ANY_WORK: &str = "implement fix apply refactor suggestion improvement bug";

/// A text as lower-cased words. Contractions lose their endings: "let's" is "let".
pub struct Wording(String);

impl Wording {
    pub fn of(text: &str) -> Self {
        Self(format!(" {} ", terms::words(text).join(" ")))
    }

    pub fn as_str(&self) -> &str {
        self.0.trim()
    }

    /// Whether it holds one of the phrases, which are separated by bars.
    pub fn has(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    pub fn opens_with(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.0.starts_with(&format!(" {phrase} ")))
    }

    /// Whether it consists of such phrases and nothing else.
    pub fn is_only(&self, lists: &[&str]) -> bool {
        let mut rest = self.0.trim_start();
        while !rest.is_empty() {
            let phrases = lists.iter().flat_map(|list| list.split('|'));
            let after = phrases.filter_map(|phrase| rest.strip_prefix(phrase)?.strip_prefix(' '));
            match after.min_by_key(|after| after.len()) {
                Some(after) => rest = after,
                None => return false,
            }
        }
        true
    }

    /// The words before the first of the phrases, and those from it on.
    pub fn split_before(&self, phrases: &str) -> (Vec<String>, Vec<String>) {
        let places = phrases.split('|').filter_map(|phrase| self.0.find(&format!(" {phrase} ")));
        let (before, after) = self.0.split_at(places.min().unwrap_or(self.0.len()));
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        (words(before), words(after))
    }

    pub fn includes(&self, other: &Self) -> bool {
        !other.0.trim().is_empty() && self.0.contains(&other.0)
    }
}

/// The sentences of plain text, in which each block has its own line.
pub fn sentences(text: &str) -> Vec<&str> {
    let found = text.lines().flat_map(crate::text::sentences::sentences).map(str::trim);
    found.filter(|sentence| sentence.contains(char::is_alphanumeric)).collect()
}

/// The text before and after the first of the markers, which are lower-case ASCII.
pub fn split_at<'a>(text: &'a str, markers: &[&str]) -> Option<(&'a str, &'a str)> {
    let lower = text.to_ascii_lowercase();
    let places = markers.iter().filter_map(|marker| Some((lower.find(marker)?, marker.len())));
    let (at, length) = places.min_by_key(|&(at, length)| (at, usize::MAX - length))?;
    Some((&text[..at], &text[at + length..]))
}

/// A clause made to stand alone.
pub fn capitalized(clause: &str) -> String {
    let clause = clause.trim_matches([' ', ',', ':', ';', '.', '?', '!', '—', '-']);
    let first_word = clause.split(' ').next().unwrap_or_default();
    let mut text = clause.to_owned();
    // An identifier keeps its spelling.
    if !clause.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// A step's text without "2." or "Step 2:".
pub fn without_numbering(step: &str) -> &str {
    let after_word = step.strip_prefix("Step ").unwrap_or(step);
    let after_number = after_word.trim_start_matches(|c: char| c.is_ascii_digit());
    match after_number.strip_prefix(['.', ':', ')']) {
        Some(text) if after_number.len() < after_word.len() => text.trim_start(),
        _ => step,
    }
}

/// A title's uncommon words, less those that fit any work.
pub fn own_terms(title: &str) -> Vec<String> {
    let empty_words = distinctive_terms(ANY_WORK);
    let mut terms = distinctive_terms(title);
    terms.retain(|term| !empty_words.contains(term));
    terms
}
