//! An ADR's metadata, wherever it stands: front matter, lines, bullets, tables or sections.

use pulldown_cmark::{Event, Tag};
use serde_json::Value;

use super::outline::{LABEL_LEVEL, Outline, Part, lead};
use crate::text::markdown;
use crate::text::vocabulary::{Term, fold};

/// Folded names, and values as Markdown. Earlier ones outrank later ones.
#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn add_yaml(&mut self, yaml: &str) {
        match serde_saphyr::from_str(yaml) {
            Ok(value) => self.add_value("", &value),
            // Such as a title with a colon and no quotes.
            Err(_) => self.add_lines(yaml),
        }
    }

    pub fn add_sections(&mut self, outline: &Outline) {
        self.add_lines(outline.preamble);
        let labels = outline.playing(Part::Field).filter(|section| section.level == LABEL_LEVEL);
        for section in outline.all(Part::Field).into_iter().chain(labels) {
            let body = lead(section.body).trim();
            let (name, value) = section.heading.split_once(':').unwrap_or((&section.heading, ""));
            self.add(name, if value.trim().is_empty() { body } else { value });
            self.add_lines(body);
        }
    }

    /// The value under the first of the term's names that has one.
    pub fn get(&self, term: Term) -> Option<&str> {
        term.phrases().find_map(|name| self.named(name))
    }

    pub fn named(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn all(&self, term: Term) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(name, _)| term.is(name)).map(|(_, value)| value.as_str())
    }

    fn add(&mut self, name: &str, value: &str) {
        if !matches!(fold(value).as_str(), "" | "n a" | "na" | "none" | "null" | "tbd") {
            self.0.push((fold(name), value.trim().to_owned()));
        }
    }

    fn add_value(&mut self, name: &str, value: &Value) {
        let scalar =
            |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match value {
            Value::Object(map) => map.iter().for_each(|(name, value)| self.add_value(name, value)),
            Value::Array(list) => {
                self.add(name, &list.iter().map(scalar).collect::<Vec<_>>().join(", "))
            }
            _ => self.add(name, &scalar(value)),
        }
    }

    pub fn add_lines(&mut self, text: &str) {
        let lines = whole_lines(text);
        let mut rows: Vec<Vec<&str>> = Vec::new();
        for line in lines.iter().map(|line| line.trim()).chain([""]) {
            if line.starts_with('|') || line.contains(" | ") && !line.contains(':') {
                let cells = line.strip_prefix('|').unwrap_or(line).split_terminator('|');
                rows.push(cells.map(str::trim).collect());
                continue;
            }
            self.add_table(&std::mem::take(&mut rows));
            // A bar stands between fields, or within a value such as a title.
            let has_several = line.split(" | ").skip(1).any(|part| part.contains(':'));
            let fields = if has_several { line.split(" | ").collect() } else { vec![line] };
            for field in fields.into_iter().flat_map(|part| part.split(" · ")) {
                let field = field.trim_start_matches([':', '-', '*', '+', '>', ' ']);
                if let Some((name, value)) = field.split_once([':', '：']) {
                    self.add(name, after_label(value));
                }
            }
        }
    }

    /// Names run along the top row, or down the first column.
    fn add_table(&mut self, rows: &[Vec<&str>]) {
        let is_name = |cell: &&&str| Part::of(cell) == Some(Part::Field);
        match rows {
            [names, _, values, ..]
                if names.len() > 2 || names.iter().filter(is_name).count() > 1 =>
            {
                names.iter().zip(values).for_each(|(name, value)| self.add(name, value));
            }
            _ => rows.iter().filter(|row| row.len() > 1).for_each(|row| self.add(row[0], row[1])),
        }
    }
}

/// A value without the marks that close its label, as in `**Status:** Accepted`.
pub fn after_label(value: &str) -> &str {
    value.trim_start_matches(['*', '_', ':'])
}

/// The lines outside code blocks, with those that were wrapped joined again. Markdown would also
/// join `Status: …` and `Date: …`, so a line continues only if it looks unfinished.
pub fn whole_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in without_code(text).lines() {
        let line = line.strip_prefix("> ").unwrap_or(line);
        let words = line.trim();
        let is_new = words.is_empty()
            || words.starts_with(['|', '#'])
            || ["- ", "* ", "+ "].iter().any(|bullet| words.starts_with(bullet))
            || words.split_once(':').is_some_and(|(name, _)| Part::of(name).is_some());
        let is_label = words.split(' ').next().is_some_and(|word| word.ends_with(':'));
        let goes_on = line.starts_with(' ') || words.starts_with(char::is_lowercase) && !is_label;
        match lines.last_mut() {
            Some(last) if !is_new && !last.is_empty() && (goes_on || last.ends_with(',')) => {
                last.extend([" ", words]);
            }
            _ => lines.push(words.to_owned()),
        }
    }
    lines
}

fn without_code(text: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for (event, range) in markdown::events(text) {
        if matches!(event, Event::Start(Tag::CodeBlock(_))) {
            kept += &text[from..range.start];
            from = range.end;
        }
    }
    kept + &text[from..]
}
