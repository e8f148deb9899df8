//! Text between comment markers. The closing marker carries a hash of the text, so any clone can
//! tell an older version of ours from one that a person has edited.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::{Edit, Obstacle, newline_of};

/// How a format opens and closes a comment.
#[derive(Debug, Clone, Copy)]
pub struct Comment(&'static str, &'static str);

impl Comment {
    pub const HASH: Self = Self("# ", "");

    pub fn of(path: &str) -> Self {
        match path.rsplit('.').next() {
            Some("md" | "mdc" | "html") => Self("<!-- ", " -->"),
            Some("ts" | "argdown") => Self("// ", ""),
            _ => Self::HASH,
        }
    }

    fn opening(self) -> String {
        format!("{}git-snowball wiring begins{}", self.0, self.1)
    }

    fn closing_prefix(self) -> String {
        format!("{}git-snowball wrote the above: ", self.0)
    }

    fn closing(self, body: &str) -> String {
        // Git may have converted the line ends on checkout.
        let hash = xxh3_64(body.replace("\r\n", "\n").as_bytes()) as u32;
        format!("{}{hash:08x}{}", self.closing_prefix(), self.1)
    }
}

/// The text with a block at `offset`. The body ends in a line feed.
pub fn insert(text: &str, offset: usize, body: &str, comment: Comment) -> String {
    let gap = if offset == 0 { "" } else { "\n" };
    let block = format!("{gap}{}\n{body}{}\n", comment.opening(), comment.closing(body));
    [&text[..offset], &block.replace('\n', newline_of(text)), &text[offset..]].concat()
}

pub fn append(text: &str, body: &str, comment: Comment) -> String {
    if body.is_empty() { text.to_owned() } else { insert(text, text.len(), body, comment) }
}

pub fn strip(text: &str, comment: Comment) -> Edit {
    let mut text = text.to_owned();
    while let Some((block, _)) = last_block(&text, comment)? {
        let (before, after) = (&text[..block.start], &text[block.end..]);
        let without_gap = before.strip_suffix(newline_of(&text[block.clone()]));
        // The gap stays when it has become the only thing between two of the user's lines.
        let without_gap =
            without_gap.filter(|rest| after.is_empty() || rest.ends_with(['\n', '[']));
        text = [without_gap.unwrap_or(before), after].concat();
    }
    Ok(text)
}

/// What the intact blocks say, in a form fit for comparing.
pub fn bodies(mut text: &str, comment: Comment) -> Vec<String> {
    let mut bodies = Vec::new();
    while let Ok(Some((block, body))) = last_block(text, comment) {
        bodies.push(body.replace("\r\n", "\n"));
        text = &text[..block.start];
    }
    bodies.sort();
    bodies
}

fn last_block(text: &str, comment: Comment) -> Result<Option<(Range<usize>, &str)>, Obstacle> {
    let Some(start) = text.rfind(&comment.opening()) else { return Ok(None) };
    let body_start = end_of_line(text, start);
    let length = text[body_start..].find(&comment.closing_prefix()).ok_or(Obstacle::Edited)?;
    let (body, rest) = text[body_start..].split_at(length);
    if !rest.starts_with(&comment.closing(body)) {
        return Err(Obstacle::Edited);
    }
    Ok(Some((start..end_of_line(text, body_start + length), body)))
}

/// The offset of the next line.
pub fn end_of_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |length| offset + length + 1)
}

/// A whole file has no opening marker, which would displace its front matter.
pub fn replace_whole(text: &str, body: &str, comment: Comment) -> Edit {
    let body = format!("{}\n\n", body.replace("\r\n", "\n").trim_end());
    let stamped = format!("{body}{}\n", comment.closing(&body));
    if text.replace("\r\n", "\n") == stamped {
        return Ok(text.to_owned());
    }
    check_whole(text, comment).map(|()| stamped)
}

pub fn check_whole(text: &str, comment: Comment) -> Result<(), Obstacle> {
    let (body, last) = text.split_at(text.rfind(&comment.closing_prefix()).unwrap_or(0));
    let intact = text.is_empty() || last.trim_end() == comment.closing(body);
    if intact { Ok(()) } else { Err(Obstacle::Edited) }
}
