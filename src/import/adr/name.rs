//! What a document's path says of it.

use crate::model::stated;
use crate::text::vocabulary::fold;

/// What a document is called: its file's stem, or its folder's name if it is that folder's README.
pub struct Name<'a> {
    pub text: &'a str,
    pub is_index: bool,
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

    pub fn is_numbered(&self) -> bool {
        fold(self.text).split(' ').take(4).any(|word| word.ends_with(|c: char| c.is_ascii_digit()))
    }

    pub fn is_template(&self) -> bool {
        let name = fold(self.text);
        only_says(&name, "template") || name.ends_with("000 template")
    }
}

pub fn first_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// Whether a folded name is this word, but for words and numbers that any template might have.
pub fn only_says(name: &str, wanted: &str) -> bool {
    const FILLERS: [&str; 9] =
        ["adr", "madr", "kep", "decision", "record", "short", "long", "minimal", "bare"];
    let is_filler = |word: &str| {
        FILLERS.contains(&word) || word.chars().all(|c| c.is_ascii_digit() || "xn".contains(c))
    };
    name.split(' ').filter(|word| !is_filler(word)).eq([wanted])
}
