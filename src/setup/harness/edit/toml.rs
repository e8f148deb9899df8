//! Merges tables into TOML as marked blocks, placed where the syntax lets them go.

use toml_edit::{Document, DocumentMut, Item, Table};

use super::marked::{self, Comment};
use super::{Edit, Obstacle, unparsable};

pub fn merge(text: &str, tables: &str) -> Edit {
    let theirs = Document::parse(text).map_err(unparsable)?;
    let ours: DocumentMut = tables.parse().expect("our own TOML is valid");
    let mut merger = Merger { text, inside: Vec::new(), at_end: String::new() };
    merger.table("", ours.as_table(), Some(theirs.as_item()))?;

    let mut merged = text.to_owned();
    merger.inside.sort();
    for (offset, body) in merger.inside.iter().rev() {
        merged = marked::insert(&merged, *offset, body, Comment::HASH);
    }
    let merged = marked::append(&merged, &merger.at_end, Comment::HASH);
    Document::parse(merged.as_str()).map_err(unparsable)?;
    Ok(merged)
}

struct Merger<'a> {
    text: &'a str,
    /// Lines for the user's own tables and arrays, by offset.
    inside: Vec<(usize, String)>,
    at_end: String,
}

impl Merger<'_> {
    fn table(&mut self, name: &str, ours: &Table, theirs: Option<&Item>) -> Result<(), Obstacle> {
        let taken = |name: &str| Obstacle::Taken(name.to_owned());
        let theirs = theirs.map(|item| item.as_table().ok_or_else(|| taken(name))).transpose()?;
        let their = |key: &str| theirs.and_then(|table| table.get(key));

        // A value that the user has set stands.
        let values = assignments(ours, |key| their(key).is_none());
        match theirs.filter(|table| !table.is_implicit()).and_then(Table::span) {
            _ if values.is_empty() => {}
            Some(header) => {
                self.inside.push((marked::end_of_line(self.text, header.start), values))
            }
            None => self.at_end += &format!("[{name}]\n{values}"),
        }

        for (key, item) in ours {
            let name = if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
            match (item, their(key)) {
                (Item::Table(table), theirs) => self.table(&name, table, theirs)?,
                (Item::ArrayOfTables(tables), None | Some(Item::ArrayOfTables(_))) => {
                    for table in tables {
                        self.at_end += &format!("[[{name}]]\n{}", assignments(table, |_| true));
                    }
                }
                (Item::ArrayOfTables(tables), Some(theirs)) => {
                    let array = theirs.as_array().and_then(|array| array.span());
                    let array = array.ok_or_else(|| taken(&name))?;
                    let inline =
                        |table: &Table| format!("{},\n", table.clone().into_inline_table());
                    self.inside.push((array.start + 1, tables.iter().map(inline).collect()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn assignments(table: &Table, wanted: impl Fn(&str) -> bool) -> String {
    let values = table.iter().filter(|(key, item)| item.is_value() && wanted(key));
    values.map(|(key, value)| format!("{key} = {}\n", value.to_string().trim())).collect()
}
