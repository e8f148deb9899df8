//! Takes Markdown documents apart, and writes text into them so that it stays text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The text without a byte order mark, and with line feeds for line endings.
pub fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// The YAML between the opening `---` lines, if there is any, and the rest of the document.
pub fn front_matter(text: &str) -> (Option<&str>, &str) {
    let Some(yaml) = front_matter_range(text) else { return (None, text) };
    let rest = text[yaml.end..].split_once('\n').map_or("", |(_closing, rest)| rest);
    (Some(&text[yaml]), rest)
}

/// Where that YAML stands, for changing it in place.
pub fn front_matter_range(text: &str) -> Option<Range<usize>> {
    let (opening, rest) = text.trim_start_matches('\u{feff}').trim_start().split_once('\n')?;
    if opening.trim_end() != "---" {
        return None;
    }
    let start = text.len() - rest.len();
    let mut end = start;
    for line in rest.split_inclusive('\n') {
        if matches!(line.trim_end(), "---" | "...") {
            return Some(start..end);
        }
        end += line.len();
    }
    None
}

pub fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter()
}

/// A heading, and what stands under it up to the next heading of its level or a higher one.
#[derive(Debug)]
pub struct Section<'a> {
    pub level: usize,
    pub heading: String,
    /// Where the heading starts in the document.
    pub start: usize,
    pub body: &'a str,
}

/// Every section in order, nested ones too. Headings in code, quotations and lists do not count.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut headings = Vec::new();
    let mut depth = 0;
    let mut events = events(text);
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let inside = events.by_ref().map(|(event, _)| event);
                let inside = inside.take_while(|e| !matches!(e, Event::End(TagEnd::Heading(_))));
                headings.push((level as usize, flatten(inside), range));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let mut next_start = [text.len(); 7];
    let backwards = headings.into_iter().rev().map(|(level, heading, range)| {
        let body = &text[range.end..next_start[level].max(range.end)];
        next_start[level..].fill(range.start);
        Section { level, heading, start: range.start, body }
    });
    let mut sections: Vec<_> = backwards.collect();
    sections.reverse();
    sections
}

/// One of the outermost pieces of a document.
#[derive(Debug)]
pub enum Block<'a> {
    Heading,
    Paragraph,
    /// Each item's Markdown, with its bullet or number.
    List(Vec<&'a str>),
    /// Each row's cells as plain text, the header first.
    Table(Vec<Vec<String>>),
    /// Code, a quotation, HTML or a rule.
    Other,
}

/// The outermost blocks, with their places in the text.
pub fn blocks(text: &str) -> Vec<(Block<'_>, Range<usize>)> {
    let mut blocks = Vec::new();
    let mut depth = 0;
    let mut events = events(text);
    while let Some((event, range)) = events.next() {
        let current = blocks.last_mut().map(|(block, _)| block);
        match (&event, current) {
            (_, _) if depth == 0 => blocks.push((empty_block(&event), range)),
            (Event::Start(Tag::Item), Some(Block::List(items))) if depth == 1 => {
                items.push(&text[range]);
            }
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(Block::Table(rows))) => {
                rows.push(Vec::new());
            }
            (Event::Start(Tag::TableCell), Some(Block::Table(rows))) => {
                let inside = events.by_ref().map(|(event, _)| event);
                let cell = flatten(inside.take_while(|e| *e != Event::End(TagEnd::TableCell)));
                if let Some(row) = rows.last_mut() {
                    row.push(cell);
                }
                continue;
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

fn empty_block<'a>(opening: &Event) -> Block<'a> {
    match opening {
        Event::Start(Tag::Heading { .. }) => Block::Heading,
        Event::Start(Tag::Paragraph) => Block::Paragraph,
        Event::Start(Tag::List(_)) => Block::List(Vec::new()),
        Event::Start(Tag::Table(_)) => Block::Table(Vec::new()),
        _ => Block::Other,
    }
}

/// An item of a list, without its markup.
#[derive(Debug, Default)]
pub struct Item {
    /// The bold words that it opens with.
    pub label: Option<String>,
    pub text: String,
}

/// The items of the outermost lists. A nested list is part of its item's text.
pub fn items(text: &str) -> Vec<Item> {
    let mut items: Vec<Vec<Event>> = Vec::new();
    let mut depth = 0;
    for (event, _) in events(text) {
        depth += i32::from(event == Event::Start(Tag::Item));
        depth -= i32::from(event == Event::End(TagEnd::Item));
        match (event, items.last_mut()) {
            (Event::Start(Tag::Item), _) if depth == 1 => items.push(Vec::new()),
            (Event::Start(Tag::Paragraph), _) => {}
            (event, Some(item)) if depth > 0 => item.push(event),
            _ => {}
        }
    }
    items.into_iter().map(|events| labelled(events.into_iter())).collect()
}

/// A paragraph, read as an item of a list is.
pub fn paragraph(text: &str) -> Item {
    labelled(events(text).map(|(event, _)| event).skip(1))
}

fn labelled<'a>(events: impl Iterator<Item = Event<'a>>) -> Item {
    let mut events = events.peekable();
    let label = events
        .next_if_eq(&Event::Start(Tag::Strong))
        .map(|_| flatten(events.by_ref().take_while(|event| *event != Event::End(TagEnd::Strong))));
    Item { label, text: flatten(events) }
}

/// The text with each fenced block of code cut to its first lines. With none, the block goes.
pub fn with_short_code_blocks(text: &str, most_lines: usize) -> String {
    let mut short = String::new();
    let mut copied = 0;
    for (event, range) in events(text) {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event {
            short.push_str(&text[copied..range.start]);
            let inside = text[range.clone()].lines().skip(1);
            let code = inside.filter(|line| !line.trim_start().starts_with("```"));
            short.extend(code.take(most_lines).flat_map(|line| ["    ", line, "\n"]));
            copied = range.end;
        }
    }
    short + &text[copied..]
}

/// What stands in backticks, line by line.
pub fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('`').skip(1).step_by(2))
}

/// What a reader sees, with a line for each block. Code keeps its backticks.
pub fn plain(text: &str) -> String {
    flatten(events(text).map(|(event, _)| event))
}

fn flatten<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut text = String::new();
    for event in events {
        match event {
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                text.push('\n');
            }
            Event::InlineHtml(tag) if tag.starts_with("<!--") => {}
            Event::Text(part) | Event::InlineHtml(part) => text.push_str(&part),
            Event::Code(code) => text.extend(["`", &code, "`"]),
            Event::SoftBreak | Event::End(TagEnd::TableCell) => text.push(' '),
            Event::HardBreak => text.push('\n'),
            Event::Start(Tag::Item)
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::Heading(_)
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) if !text.ends_with('\n') => text.push('\n'),
            _ => {}
        }
    }
    text.trim().to_owned()
}

/// Markdown for the middle of a line, which [`plain`] reads back as `text`.
pub fn inline(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    let is_code = |part: &&str| part.trim() == *part && !part.contains('\n');
    let has_code_spans = parts.len() % 2 == 1
        && parts.iter().skip(1).step_by(2).all(is_code)
        && !text.contains("``");
    if !has_code_spans {
        return escaped(text);
    }
    let part = |(at, part)| if at % 2 == 0 { escaped(part) } else { format!("`{part}`") };
    parts.into_iter().enumerate().map(part).collect()
}

fn escaped(text: &str) -> String {
    let mut markdown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '&' => !after.starts_with(' '),
            '#' => after.is_empty(),
            _ => false,
        };
        match c {
            '\n' => markdown.push_str("<br>"),
            _ if is_markup => markdown.extend(['\\', c]),
            _ => markdown.push(c),
        }
    }
    markdown
}

/// The text with each wrapped paragraph on one line.
pub fn unwrapped(text: &str) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut copied = 0;
    let mut events = events(text).peekable();
    while let Some((event, range)) = events.next() {
        if event == Event::SoftBreak && range.start >= copied {
            joined.extend([text[copied..range.start].trim_end_matches([' ', '\t']), " "]);
            // The next line's indentation and quotation marks go too.
            let next = events.peek().map_or(0, |(_, next)| next.start).max(range.end);
            copied = next - usize::from(text[range.end..next].ends_with('\\'));
        }
    }
    joined + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_nest_and_ignore_code() {
        let found = sections("# A\n\n## B\nb\n```\n## no\n```\n### C\nc\n\nD\n-\nd");
        let found: Vec<_> = found.iter().map(|s| (s.level, &*s.heading, s.body.len())).collect();
        assert_eq!(found, [(1, "A", 36), (2, "B", 25), (3, "C", 3), (2, "D", 1)]);
    }

    #[test]
    fn ordinary_words_need_no_escapes() {
        let text = "Use `Vec<T>` & snake_case for #12 (it's 3.5x faster)";
        assert_eq!(inline(text), text);
        assert_eq!(inline("<img src=x> ![a](b)"), r"\<img src=x> !\[a\](b)");
    }

    #[test]
    fn only_paragraphs_are_unwrapped() {
        let text = "a\nb\n\n- c\n  \\*d\n- e\n\n> f\n> g\n\n```\nh\ni\n```";
        assert_eq!(unwrapped(text), "a b\n\n- c \\*d\n- e\n\n> f g\n\n```\nh\ni\n```");
    }
}
