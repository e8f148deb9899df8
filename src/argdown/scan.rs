//! Cuts a map into blocks of items, and an item into its title and text.

use std::ops::Range;

use super::map::{Fault, Node, NodeKind, Problems, RelationKind};

/// A line that starts with a marker or follows a blank one, with the lines that continue it.
pub struct Item<'a> {
    pub marker: Marker,
    pub indent: usize,
    /// What follows the marker.
    pub body: &'a str,
    /// Its first line.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    None,
    Heading,
    Bullet,
    Number,
    Inference,
    Relation(RelationKind, Direction),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToParent,
    FromParent,
}

/// A longer symbol comes before any that it starts with.
const RELATIONS: [(&str, RelationKind, Direction); 10] = [
    ("+>", RelationKind::Support, Direction::FromParent),
    ("->", RelationKind::Attack, Direction::FromParent),
    ("_>", RelationKind::Undercut, Direction::FromParent),
    ("><", RelationKind::Contradictory, Direction::FromParent),
    ("<+", RelationKind::Support, Direction::ToParent),
    ("<-", RelationKind::Attack, Direction::ToParent),
    ("<_", RelationKind::Undercut, Direction::ToParent),
    ("+", RelationKind::Support, Direction::ToParent),
    ("-", RelationKind::Attack, Direction::ToParent),
    ("_ ", RelationKind::Undercut, Direction::ToParent),
];

/// Only a line that is blank in `source` ends a block: one that held a comment does not.
pub fn blocks<'a>(source: &str, masked: &'a str, problems: &mut Problems) -> Vec<Vec<Item<'a>>> {
    let mut blocks = Vec::new();
    let mut block: Vec<Item> = Vec::new();
    let (mut offset, mut body_start) = (0, 0);
    for whole in masked.split_inclusive('\n') {
        let line = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        let span = offset + indent..offset + indent + line.len();
        let blank = source[offset..offset + whole.len()].trim().is_empty();
        offset += whole.len();
        if blank && !block.is_empty() {
            blocks.push(std::mem::take(&mut block));
        }
        if line.is_empty() {
            continue;
        }
        let (marker, body) = marker(line);
        match block.last_mut() {
            Some(item) if item.is_open_inference() || item.continues_with(marker, line) => {
                item.body = &masked[body_start..span.end];
            }
            _ => {
                body_start = span.end - body.len();
                block.push(Item { marker, indent, body, span });
            }
        }
    }
    blocks.extend((!block.is_empty()).then_some(block));
    for item in blocks.iter().flatten().filter(|item| item.is_open_inference()) {
        problems.error(Fault::Unclosed("--"), item.span.clone());
    }
    blocks
}

fn marker(line: &str) -> (Marker, &str) {
    let after_digits = |text| {
        let rest = str::trim_start_matches(text, |c: char| c.is_ascii_digit());
        (rest.len() < text.len()).then_some(rest)
    };
    let number = || after_digits(line.strip_prefix('(')?)?.strip_prefix(')');
    let bullet = || line.strip_prefix("* ").or_else(|| after_digits(line)?.strip_prefix(". "));
    let heading = || line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ');
    let relation = |&(symbol, kind, direction): &(&str, _, _)| {
        Some((Marker::Relation(kind, direction), line.strip_prefix(symbol)?))
    };
    (line.strip_prefix("--").map(|body| (Marker::Inference, body)))
        .or_else(|| RELATIONS.iter().find_map(relation))
        .or_else(|| Some((Marker::Number, number()?)))
        .or_else(|| Some((Marker::Bullet, bullet()?)))
        .or_else(|| Some((Marker::Heading, heading()?)))
        .unwrap_or((Marker::None, line))
}

/// A statement or an argument, as written in one place.
pub struct Phrase {
    pub title: Option<Node>,
    /// Empty for a reference.
    pub text: String,
}

impl Item<'_> {
    fn is_open_inference(&self) -> bool {
        self.marker == Marker::Inference && !self.body.ends_with("--")
    }

    fn continues_with(&self, marker: Marker, line: &str) -> bool {
        marker == Marker::None
            && self.marker != Marker::Inference
            && (self.body.is_empty() || !matches!(title(line), Ok(Some(_))))
    }

    /// The rules that an inference names.
    pub fn rules(&self) -> Vec<String> {
        let rules = self.body.trim_matches('-').split(',').map(plain);
        rules.filter(|rule| !rule.is_empty()).collect()
    }

    pub fn phrase(&self) -> Result<Phrase, Fault> {
        let body = self.body.trim();
        let (title, text) = match title(body)? {
            None => (None, body),
            Some((title, rest)) => match rest.strip_prefix(':') {
                Some(text) => (Some(title), text),
                None if only_tags(rest) => {
                    return Ok(Phrase { title: Some(title), text: String::new() });
                }
                None => return Err(Fault::NoColon),
            },
        };
        let text = plain(text);
        if text.is_empty() { Err(Fault::NoText) } else { Ok(Phrase { title, text }) }
    }
}

/// The `[title]` or `<title>` that the text starts with, and the rest.
fn title(text: &str) -> Result<Option<(Node, &str)>, Fault> {
    let (kind, closing) = match text.chars().next() {
        Some('[') => (NodeKind::Statement, "]"),
        Some('<') => (NodeKind::Argument, ">"),
        _ => return Ok(None),
    };
    let line = text.lines().next().unwrap_or_default();
    let first = line.find(closing).ok_or(Fault::Unclosed(closing))?;
    // A title may hold its own bracket, as `<Use Vec<u8>>` does.
    let nested = line[1..first].contains(&text[..1]);
    let inner = line[first + 1..].find(closing).filter(|_| nested);
    let end = inner.map_or(first, |second| first + 1 + second);
    let (title, rest) = (&text[1..end], &text[end + 1..]);
    if kind == NodeKind::Statement && rest.starts_with('(') {
        // A link.
        return Ok(None);
    }
    if title.trim().is_empty() {
        return Err(Fault::NoText);
    }
    Ok(Some((Node { kind, title: title.to_owned() }, rest)))
}

/// Whether the text is made of `#tag` and `#(longer tag)`.
fn only_tags(text: &str) -> bool {
    let mut parts = text.split('#').map(str::trim_end);
    let is_tag = |tag: &str| !tag.contains(' ') || (tag.starts_with('(') && tag.ends_with(')'));
    parts.next() == Some("") && parts.all(is_tag)
}

/// The text on one line, with its backslash escapes resolved.
fn plain(text: &str) -> String {
    let joined = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut chars = joined.chars();
    let unescaped = || chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c });
    std::iter::from_fn(unescaped).collect()
}
