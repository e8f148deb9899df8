//! Sorts an option's text into its description and its drawbacks.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use crate::text::one_line;

const WORDS: &str = "drawbacks?|downsides?|disadvantages?|cons?";

/// A label such as "Drawback:", with the few words before it in its sentence.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        format!(r"(?i)(\b(the|its|one|a) )?(\b(main|only|big) )?\b({WORDS})( ?[:：]| [-–—] )");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A heading, a cell or a line that says nothing but "Drawbacks".
static LONE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?i)^\W*({WORDS})\W*$")).expect("the pattern is valid"));

/// A line of a paragraph that opens with some other label, such as "Benefit:".
static OTHER_LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\n\p{Lu}\w*( \w+)?:").expect("the pattern is valid"));

/// The plain text of a section, a line for each paragraph, item or row.
#[derive(Debug, Default)]
pub struct Reasons {
    description: Vec<String>,
    drawbacks: Vec<String>,
    everything: Vec<String>,
    /// The last heading was "Drawbacks".
    under_heading: bool,
    /// The last block ended in a label, so the next one holds the drawbacks.
    announced: bool,
}

impl Reasons {
    pub fn description(&self) -> String {
        self.description.join("\n")
    }

    pub fn drawbacks(&self) -> String {
        self.drawbacks.join("\n")
    }

    pub fn everything(&self) -> String {
        self.everything.join("\n")
    }

    /// Takes in the next block.
    pub fn read<'a>(&mut self, block: impl Iterator<Item = &'a Event<'a>>) {
        let all_drawbacks = std::mem::take(&mut self.announced);
        // How deep in lists the text is, and how deep the item is whose children are drawbacks.
        let mut depth = 0;
        let mut drawback_depth = None;
        let mut text = String::new();
        let mut table: Vec<Vec<String>> = Vec::new();
        for event in block {
            match event {
                Event::Text(more) | Event::Code(more) | Event::InlineHtml(more) => {
                    text.push_str(more)
                }
                Event::SoftBreak | Event::HardBreak => text.push('\n'),
                Event::Start(Tag::TableHead | Tag::TableRow) => table.push(Vec::new()),
                Event::End(TagEnd::TableCell) => {
                    if let Some(row) = table.last_mut() {
                        row.push(std::mem::take(&mut text));
                    }
                }
                Event::End(TagEnd::Table) => {
                    self.add_table(&std::mem::take(&mut table), all_drawbacks)
                }
                Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => text.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    let heading = std::mem::take(&mut text);
                    self.under_heading = LONE_LABEL.is_match(&heading);
                    if LABEL.is_match(&heading) {
                        self.add(&heading, false);
                    }
                }
                Event::Start(Tag::List(_) | Tag::CodeBlock(_))
                | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                    let is_drawback = all_drawbacks || drawback_depth.is_some();
                    if self.add(&std::mem::take(&mut text), is_drawback) && depth > 0 {
                        drawback_depth.get_or_insert(depth);
                    }
                }
                _ => {}
            }
            match event {
                Event::Start(Tag::Item) => depth += 1,
                Event::End(TagEnd::Item) => {
                    if drawback_depth == Some(depth) {
                        drawback_depth = None;
                    }
                    depth -= 1;
                }
                _ => {}
            }
        }
    }

    /// A row, or a whole column, may be labelled as drawbacks.
    fn add_table(&mut self, rows: &[Vec<String>], all_drawbacks: bool) {
        let Some(head) = rows.first() else { return };
        for (number, row) in rows.iter().enumerate() {
            let labelled_row = row.first().is_some_and(|cell| LONE_LABEL.is_match(cell));
            let mut described = Vec::new();
            for (cell, heading) in row.iter().zip(head) {
                if number == 0 || cell.is_empty() || LONE_LABEL.is_match(cell) {
                    continue;
                }
                if labelled_row || LONE_LABEL.is_match(heading) {
                    self.add(cell, true);
                } else {
                    described.push(cell.as_str());
                }
            }
            self.add(&described.join(": "), all_drawbacks);
        }
    }

    /// Adds a paragraph or an item, and says whether it has a label.
    fn add(&mut self, text: &str, is_drawback: bool) -> bool {
        if text.trim().is_empty() {
            return false;
        }
        push(&mut self.everything, text);
        self.announced = LONE_LABEL.is_match(text);
        if self.announced {
            return true;
        }
        let mut pieces = LABEL.split(text);
        let opening = pieces.next().unwrap_or_default();
        if is_drawback || self.under_heading {
            push(&mut self.drawbacks, opening);
        } else {
            push(&mut self.description, opening);
        }
        let mut has_label = false;
        for piece in pieces {
            let end = OTHER_LABEL.find(piece).map_or(piece.len(), |label| label.start());
            push(&mut self.drawbacks, &piece[..end]);
            push(&mut self.description, &piece[end..]);
            self.announced =
                end == piece.len() && (piece.trim().is_empty() || piece.ends_with(':'));
            has_label = true;
        }
        has_label
    }
}

fn push(lines: &mut Vec<String>, text: &str) {
    if !text.trim().is_empty() {
        lines.push(one_line(text));
    }
}
