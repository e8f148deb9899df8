//! What is remembered of a screen, to know it and its options again after they are reworded.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, capture_diff_slices, diff_ratio};

use super::screen::{Screen, Section};
use crate::model::Id;
use crate::redact::redact;
use crate::text::shorten;
use crate::text::terms::{terms, words};

const LONGEST_TEXT: usize = 1000;

/// Names that many unrelated questions have for their options.
const STOCK_NAMES: [&str; 14] = [
    "yes", "no", "on", "off", "left", "right", "both", "neither", "other", "option", "first",
    "second", "before", "after",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub file: PathBuf,
    pub version: Id,
    pub question: Heading,
    pub options: Vec<Heading>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub id: Option<String>,
    pub title: String,
    text: String,
}

impl Outline {
    pub fn of(screen: &Screen, file: &Path) -> Self {
        Self {
            file: file.to_owned(),
            version: screen.version,
            question: Heading::of(&screen.question),
            options: screen.options.iter().map(Heading::of).collect(),
        }
    }

    /// Whether the two have the same text or the same id.
    pub fn is_same(&self, new: &Self) -> bool {
        self.version == new.version
            || (self.question.id.is_some() && self.question.id == new.question.id)
    }

    /// Whether `new` looks like a revision of this screen. The user has the last word on that.
    pub fn is_revised_by(&self, new: &Self) -> bool {
        if self.question.id.is_some() && new.question.id.is_some() {
            return self.question.id == new.question.id;
        }
        let same_file = self.file == new.file;
        let same_heading = self.question.title == new.question.title;
        let kept = self.options.iter().filter(|old| new.options.iter().any(|new| old.is_like(new)));
        let kept = kept.count();
        if !same_heading {
            // Options such as "Yes" and "No" say nothing, so the question alone has to.
            let same_names =
                self.options.iter().map(|it| &it.title).eq(new.options.iter().map(|it| &it.title));
            if same_names && one_has_all_terms(&self.question.title, &new.question.title) {
                return true;
            }
            let is_related = same_file || are_alike(&self.question.title, &new.question.title);
            return is_related && kept > 0 && kept * 2 >= self.options.len();
        }
        // A heading such as "Which do you prefer?" opens many questions.
        let same_context = are_alike(&self.question.text, &new.question.text);
        let has_context = !self.question.text.is_empty();
        let keeps_a_name =
            self.options.iter().any(|old| new.options.iter().any(|new| old.title == new.title));
        kept > 0 || (same_context && (has_context || (same_file && keeps_a_name)))
    }

    /// Where one of this screen's options stands in a revision, if it is still offered.
    pub fn follow(&self, option: usize, new: &Self) -> Option<usize> {
        let old = self.options.get(option)?;
        let position = |is_it: &dyn Fn(&Heading) -> bool| new.options.iter().position(is_it);
        let is_new_name = |new: &Heading| self.options.iter().all(|old| old.title != new.title);
        position(&|new| new.id.is_some() && new.id == old.id)
            .or_else(|| position(&|new| new.title == old.title))
            .or_else(|| position(&|new| is_new_name(new) && old.is_like(new)))
    }
}

impl Heading {
    fn of(section: &Section) -> Self {
        let stored = |text: &str| shorten(&redact(text), LONGEST_TEXT).into_owned();
        Self {
            id: section.id.as_deref().map(stored),
            title: stored(&section.title),
            text: stored(&section.reasons.everything()),
        }
    }

    /// Whether the two are one option, by more than a stock name such as "Yes" or "B".
    fn is_like(&self, other: &Self) -> bool {
        let is_stock = |word: &String| word.len() == 1 || STOCK_NAMES.contains(&word.as_str());
        if self.id.as_ref().is_some_and(|id| !is_stock(id)) && self.id == other.id {
            return true;
        }
        if !words(&self.title).iter().all(is_stock) && are_alike(&self.title, &other.title) {
            return self.title == other.title || are_alike(&self.text, &other.text);
        }
        !self.text.is_empty() && are_alike(&self.text, &other.text)
    }
}

/// Whether one text only adds to the other, as "Shall we offer a dark mode?" does to "Dark mode?".
fn one_has_all_terms(one: &str, other: &str) -> bool {
    let one: HashSet<_> = terms(one).into_iter().collect();
    let other: HashSet<_> = terms(other).into_iter().collect();
    !one.is_disjoint(&other) && (one.is_subset(&other) || other.is_subset(&one))
}

/// Whether at least half of the words are the same.
fn are_alike(one: &str, other: &str) -> bool {
    let one = words(one);
    let other = words(other);
    let changes = capture_diff_slices(Algorithm::Myers, &one, &other);
    diff_ratio(&changes, one.len(), other.len()) >= 0.5
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAYOUT: &str =
        "# Which layout?\n## Two panes\nThe list stays.\n## One column\nIt suits phones.";

    fn outline(text: &str, file: &str) -> Outline {
        Outline::of(&Screen::parse(text).unwrap(), Path::new(file))
    }

    #[test]
    fn a_rewording_is_the_same_screen() {
        for (old, new, file) in [
            (LAYOUT, &*LAYOUT.replace("Which layout?", "How should the inbox look?"), "a"),
            (
                LAYOUT,
                &LAYOUT.replace("Two panes", "Split view").replace("One column", "Stack"),
                "a",
            ),
            (LAYOUT, &LAYOUT.replace("Which layout", "Which inbox layout"), "b"),
            (LAYOUT, "# Which layout?\n## Two panes\nWide.\n## Tabs", "b"),
            ("# Dark mode?\n## Yes\n## No", "# Dark mode?\n## Yes\n## No\n## Later", "a"),
            ("# Dark mode?\n## Yes\n## No", "# Shall we offer a dark mode?\n## Yes\n## No", "a"),
            ("# One {#x}\n## A", "# Two {#x}\n## B", "b"),
        ] {
            assert!(outline(old, "a").is_revised_by(&outline(new, file)), "{new}");
        }
    }

    #[test]
    fn another_question_is_another_screen_even_in_the_same_file() {
        for (old, new) in [
            (LAYOUT, "# Which layout?\n## Grid\nFor photos.\n## Carousel"),
            (LAYOUT, "# Which font?\n## Serif\n## Sans"),
            (
                "# Shall we add a dark mode?\n## Yes\n## No",
                "# Shall we add pagination?\n## Yes\n## No",
            ),
            (
                "# Which?\nThe logo.\n## Option A\n## Option B",
                "# Which?\nA footer for print.\n## Option A\n## Option B",
            ),
            ("# Font? {#headings}\n## Serif\n## Sans", "# Font? {#body}\n## Serif\n## Sans"),
        ] {
            assert!(!outline(old, "a").is_revised_by(&outline(new, "a")), "{new}");
        }
    }

    #[test]
    fn an_option_is_followed_through_a_renaming_and_a_move() {
        let new = outline("# Which layout?\n## Tabs\n## Split view\nThe list stays.", "a");
        let old = outline(LAYOUT, "a");
        assert_eq!([old.follow(0, &new), old.follow(1, &new)], [Some(1), None]);
    }
}
