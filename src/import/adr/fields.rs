//! An ADR's metadata, wherever it stands: front matter, lines, bullets, tables or sections.

use pulldown_cmark::{Event, Tag};
use serde_json::Value;

use super::outline::{Outline, Part, lead, words};
use crate::text::markdown;

/// Names as [`words`] gives them, and values as Markdown. Earlier ones outrank later ones.
#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn of(front_matter: Option<&str>, outline: &Outline) -> Self {
        let mut fields = Self::default();
        if let Some(yaml) = front_matter {
            match serde_saphyr::from_str(yaml) {
                Ok(value) => fields.add_value("", &value),
                // Such as a title with a colon and no quotes.
                Err(_) => fields.add_lines(yaml),
            }
        }
        fields.add_lines(outline.preamble);
        for section in outline.all(Part::Field) {
            let body = lead(section.body).trim();
            let (name, value) = section.heading.split_once(':').unwrap_or((&section.heading, ""));
            fields.add(name, if value.trim().is_empty() { body } else { value });
            fields.add_lines(body);
        }
        fields
    }

    /// The value under the first of these names that has one.
    pub fn get(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.all(name).next())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    fn add(&mut self, name: &str, value: &str) {
        if !matches!(words(value).as_str(), "" | "n a" | "na" | "none" | "null" | "tbd") {
            self.0.push((words(name), value.trim().to_owned()));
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

    fn add_lines(&mut self, text: &str) {
        let text = without_code(text);
        let mut rows: Vec<Vec<&str>> = Vec::new();
        for line in text.lines().map(str::trim).chain([""]) {
            if line.starts_with('|') || line.contains(" | ") && !line.contains(':') {
                let cells = line.strip_prefix('|').unwrap_or(line).split_terminator('|');
                rows.push(cells.map(str::trim).collect());
                continue;
            }
            self.add_table(&std::mem::take(&mut rows));
            for field in line.split(" | ").flat_map(|part| part.split(" · ")) {
                let field = field.trim_start_matches([':', '-', '*', '+', '>', ' ']);
                if let Some((name, value)) = field.split_once([':', '：']) {
                    self.add(name, value.trim_start_matches(['*', '_', ':']));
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
