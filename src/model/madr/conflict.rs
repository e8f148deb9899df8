//! Conflict markers that someone committed in a document.

use pulldown_cmark::{Event, Tag};

use crate::text::markdown;

pub const OPENING: &str = "<<<<<<< ";

/// The document with the first side of each conflict, if it has any. Markers in a code block are
/// its text, unless the conflict began outside.
pub fn first_side(document: &str) -> Option<String> {
    if !document.contains(OPENING) {
        return None;
    }
    let prose = markdown::front_matter(document).1;
    let prose_start = document.len() - prose.len();
    let mut code_blocks = markdown::events(prose)
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|(_, block)| prose_start + block.start..prose_start + block.end)
        .peekable();

    let mut kept = String::new();
    let mut place = Place::Outside;
    let mut offset = 0;
    for line in document.split_inclusive('\n') {
        while code_blocks.next_if(|block| block.end <= offset).is_some() {}
        let is_code = code_blocks.peek().is_some_and(|block| block.contains(&offset));
        offset += line.len();
        match place {
            Place::Outside if line.starts_with(OPENING) && !is_code => place = Place::FirstSide,
            Place::FirstSide if line.starts_with("|||||||") || line.trim_end() == "=======" => {
                place = Place::OtherSide;
            }
            Place::FirstSide | Place::OtherSide if line.starts_with(">>>>>>>") => {
                place = Place::Outside;
            }
            Place::Outside | Place::FirstSide => kept.push_str(line),
            Place::OtherSide => {}
        }
    }
    (kept.len() < document.len()).then_some(kept)
}

enum Place {
    Outside,
    FirstSide,
    OtherSide,
}
