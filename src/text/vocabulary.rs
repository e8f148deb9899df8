//! What the words of a decision document mean, in each language of `vocabulary.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A meaning, named as in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term(&'static str);

/// Each meaning's phrases, as [`fold`] gives them.
static TABLE: LazyLock<HashMap<&str, Vec<String>>> = LazyLock::new(|| {
    let mut table = HashMap::<_, Vec<_>>::default();
    let mut meaning = "";
    for line in include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            meaning = name.trim_end_matches(']');
        } else if let Some((_language, phrases)) = line.split_once(':') {
            table.entry(meaning).or_default().extend(phrases.split(',').map(fold));
        }
    }
    table
});

macro_rules! terms {
    ($($name:ident = $meaning:literal,)+) => {
        impl Term {
            $(pub const $name: Self = Self($meaning);)+
            #[cfg(test)]
            const ALL: &[Self] = &[$(Self::$name),+];
        }
    };
}

terms! {
    ACTIVE = "active",
    PROPOSED = "proposed",
    REJECTED = "rejected",
    SUPERSEDED = "superseded",
    RETIRED = "retired",
    NOT = "not",
    YET = "yet",
    PARTLY = "partly",
    SUPERSEDES = "supersedes",
    SUPERSEDED_BY = "superseded by",
    QUALIFIER = "qualifier",
    TITLE = "title",
    STATUS = "status",
    DATE = "date",
    AUTHOR = "author",
    OTHER_FIELD = "other field",
    CONTEXT = "context",
    DECISION = "decision",
    PROPOSAL = "proposal",
    SUMMARY = "summary",
    RATIONALE = "rationale",
    PROS_AND_CONS = "pros and cons",
    LINKS = "links",
    CHANGELOG = "changelog",
    ASIDE = "aside",
    OPTIONS = "options",
    ALTERNATIVES = "alternatives",
    LOST = "lost",
    WON = "won",
    FAVOURED = "favoured",
    OPTION = "option",
    AGAINST = "against",
    REMARK = "remark",
    RATHER_THAN = "rather than",
    FILLER = "filler",
}

/// Every method takes text as [`fold`] gives it.
impl Term {
    pub fn phrases(self) -> impl Iterator<Item = &'static str> {
        TABLE[self.0].iter().map(String::as_str)
    }

    /// Whether the text is one of the phrases.
    pub fn is(self, text: &str) -> bool {
        self.phrases().any(|phrase| phrase == text)
    }

    /// What follows the longest phrase that opens the text.
    pub fn strip(self, text: &str) -> Option<&str> {
        let rests = self.phrases().filter_map(|phrase| text.strip_prefix(phrase));
        let whole_words = rests.filter(|rest| rest.is_empty() || rest.starts_with(' '));
        whole_words.min_by_key(|rest| rest.len()).map(str::trim_start)
    }

    pub fn opens(self, text: &str) -> bool {
        self.strip(text).is_some()
    }

    /// The text before and after the first phrase in it.
    pub fn split(self, text: &str) -> Option<(&str, &str)> {
        word_starts(text).find_map(|at| Some((text[..at].trim_end(), self.strip(&text[at..])?)))
    }

    pub fn is_in(self, text: &str) -> bool {
        self.split(text).is_some()
    }
}

/// Whether the text is nothing but phrases of these meanings.
pub fn is_made_of(mut text: &str, terms: &[Term]) -> bool {
    while !text.is_empty() {
        let rests = terms.iter().filter_map(|term| term.strip(text));
        match rests.min_by_key(|rest| rest.len()) {
            Some(rest) => text = rest,
            None => return false,
        }
    }
    true
}

/// The English name of a month that is spelled otherwise in another language.
pub fn month(word: &str) -> Option<&'static str> {
    const MONTHS: [&str; 10] = [
        "january",
        "february",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "december",
    ];
    MONTHS.into_iter().find(|month| Term(month).is(word))
}

/// Where each word of a folded text starts.
pub fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(text.match_indices(' ').map(|(at, _)| at + 1))
}

/// The text's words in lower case and without accents, with one space between them.
/// Chinese and Japanese have no spaces, so each of their characters counts as a word.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let mut in_word = false;
    for c in text.nfkd().filter(|&c| !is_combining_mark(c)) {
        if !c.is_alphanumeric() {
            in_word = false;
            continue;
        }
        let stands_alone = matches!(c, '\u{3040}'..='\u{9fff}');
        if (stands_alone || !in_word) && !folded.is_empty() {
            folded.push(' ');
        }
        folded.extend(c.to_lowercase());
        in_word = !stands_alone;
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_term_has_phrases_and_none_is_empty() {
        for term in Term::ALL {
            assert!(term.phrases().all(|phrase| !phrase.is_empty()), "{term:?}");
        }
    }

    #[test]
    fn phrases_match_whole_words_in_any_spelling() {
        assert!(Term::DECISION.is(&fold("**DÉCISION** :")));
        assert!(Term::ALTERNATIVES.is_in(&fold("検討した代替案")));
        assert_eq!(Term::LOST.split("redis was ruled out today"), Some(("redis was", "today")));
        assert!(!Term::AGAINST.opens("context"));
    }
}
