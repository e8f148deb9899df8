//! Blanks out what carries no argument: front matter, comments and `{data}`.

use std::ops::Range;

use serde::Deserialize;

use super::map::{Fault, Problems};

const FENCE: &str = "===";

pub struct Masked {
    /// Has the offsets and line feeds of the original.
    pub text: String,
    /// Whether the front matter asks for logical relations between statements.
    pub strict: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: ModelSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelSettings {
    mode: String,
}

pub fn mask(source: &str, problems: &mut Problems) -> Masked {
    let mut masked = Masked { text: source.to_owned(), strict: false };
    masked.blank(0..source.len() - source.trim_start_matches('\u{feff}').len());
    masked.front_matter(problems);
    masked.comments(problems);
    masked.data();
    masked
}

impl Masked {
    fn blank(&mut self, range: Range<usize>) {
        let bytes = self.text[range.clone()].bytes();
        let spaces: String = bytes.map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        self.text.replace_range(range, &spaces);
    }

    fn front_matter(&mut self, problems: &mut Problems) {
        let rest = self.text.trim_start();
        if !rest.starts_with(FENCE) {
            return;
        }
        let start = self.text.len() - rest.len();
        let fence = start..start + FENCE.len();
        let Some((yaml, after)) = rest.trim_start_matches('=').split_once("\n===") else {
            problems.error(Fault::Unclosed(FENCE), fence);
            return self.blank(start..self.text.len());
        };
        match serde_saphyr::from_str::<Option<Settings>>(yaml) {
            Ok(settings) => self.strict = settings.is_some_and(|it| it.model.mode == "strict"),
            Err(error) => {
                let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
                problems.error(Fault::FrontMatter(cause), fence);
            }
        }
        self.blank(start..self.text.len() - after.trim_start_matches('=').len());
    }

    fn comments(&mut self, problems: &mut Problems) {
        let mut from = 0;
        while let Some(found) = self.text[from..].find(['/', '<']) {
            let start = from + found;
            let (before, rest) = self.text.split_at(start);
            // The slashes of `https://host` and `src/*.rs` are text.
            let apart = before.chars().next_back().is_none_or(char::is_whitespace);
            let (opening, closing) = match rest.as_bytes() {
                [b'/', b'/', ..] if apart => (2, "\n"),
                [b'/', b'*', ..] if apart => (2, "*/"),
                [b'<', b'!', b'-', b'-', ..] => (4, "-->"),
                _ => {
                    from = start + 1;
                    continue;
                }
            };
            let length = rest[opening..].find(closing).map(|at| opening + at + closing.len());
            if length.is_none() && closing != "\n" {
                problems.error(Fault::Unclosed(closing), start..start + opening);
            }
            from = start + length.unwrap_or(rest.len());
            self.blank(start..from);
        }
    }

    /// Braces are data when they end a line or an inference, and text anywhere else.
    fn data(&mut self) {
        let mut found = Vec::new();
        let (mut start, mut depth) = (0, 0usize);
        for (at, mark) in self.text.match_indices(['{', '}', '\n']) {
            let rest = self.text[at + 1..].trim_start_matches([' ', '\t']);
            let ends_line = rest.is_empty() || rest.starts_with('\n');
            match (mark, depth) {
                ("{", 0) if self.text[..at].ends_with('\\') => {}
                ("{", 0) => (start, depth) = (at, 1),
                ("{", _) => depth += 1,
                ("}", 1) if ends_line || rest.starts_with("--") => {
                    found.push(start..at + 1);
                    depth = 0;
                }
                ("}", _) => depth = depth.saturating_sub(1),
                _ if ends_line => depth = 0,
                _ => {}
            }
        }
        found.into_iter().for_each(|range| self.blank(range));
    }
}
