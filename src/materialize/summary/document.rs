//! The summary's text: two sections of ours among whatever people wrote.

use std::ops::Range;

use crate::text::markdown;

pub const TRADEOFFS: &str = "TRADEOFFS";
pub const PHILOSOPHY: &str = "PHILOSOPHY";

const MARKER: &str = "<!-- snowball:decisions-digest:sha256:";

/// The two sections that follow the decisions.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Prose {
    pub tradeoffs: String,
    pub philosophy: String,
}

impl Prose {
    pub fn of(text: &str) -> Self {
        Self { tradeoffs: section(text, TRADEOFFS), philosophy: section(text, PHILOSOPHY) }
    }
}

/// Where a section's text lies: up to the next heading of any name, or through the digest.
fn locate(text: &str, name: &str) -> Option<(usize, Range<usize>)> {
    let marked = text.strip_prefix('\u{feff}').unwrap_or(text);
    let sections = markdown::sections(marked);
    let section = sections.iter().find(|section| section.level == 2 && section.heading == name)?;
    let start = text.len() - marked.len() + section.start;
    let body = section.body.as_ptr().addr() - text.as_ptr().addr();
    let marker = section.body.find(MARKER).filter(|_| name == PHILOSOPHY);
    let end = marker.and_then(|at| Some(at + section.body[at..].find("-->")? + "-->".len()));
    let end = body + end.unwrap_or(section.body.len());
    Some((start, body..end))
}

/// A section's text without the digest; empty if there is no such section.
pub fn section(text: &str, name: &str) -> String {
    let body = locate(text, name).map_or("", |(_, body)| &text[body]);
    markdown::normalized(body.split(MARKER).next().unwrap_or(body).trim())
}

/// The digest of the decisions that the two sections were written from.
pub fn digest(text: &str) -> Option<&str> {
    let (_, body) = locate(text, PHILOSOPHY)?;
    text[body].split_once(MARKER)?.1.split_whitespace().next()
}

/// The text with new prose. Every byte outside the two sections stays.
pub fn rewritten(text: &str, prose: &Prose, digest: &str) -> String {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let philosophy = format!("{}\n\n{MARKER}{digest} -->", prose.philosophy);
    let (text, unclosed) = text.split_at(unclosed_block(text).unwrap_or(text.len()));
    let mut text = text.to_owned();
    for (name, body) in [(TRADEOFFS, &prose.tradeoffs), (PHILOSOPHY, &philosophy)] {
        let section = format!("## {name}\n\n{body}").replace('\n', ending);
        if let Some((start, body)) = locate(&text, name) {
            let end = text[..body.end].trim_end().len();
            // An underlined heading straight after the prose would become part of it.
            let is_tight = text[end..].lines().nth(1).is_some_and(|next| !next.trim().is_empty());
            let gap = if name == TRADEOFFS && is_tight { ending } else { "" };
            text.replace_range(start..end, &(section + gap));
        } else if let Some((start, _)) = locate(&text, PHILOSOPHY) {
            text.insert_str(start, &[&section, ending, ending].concat());
        } else {
            while !text.is_empty() && !text.ends_with(&ending.repeat(2)) {
                text += ending;
            }
            text.extend([&section, ending]);
        }
    }
    text + unclosed
}

/// Where a fence or an HTML block starts that is never closed, and so hides every later heading.
fn unclosed_block(text: &str) -> Option<usize> {
    let mark = text.len() - text.trim_start_matches('\u{feff}').len();
    let probe = format!("{}\n\n## End", &text[mark..]);
    let (_, last) = markdown::events(&probe).last()?;
    let line = probe[..last.start].rfind('\n').map_or(0, |end| end + 1);
    Some(mark + line).filter(|&start| start < text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_byte_is_kept() {
        let prose = Prose { tradeoffs: "New.".into(), philosophy: "Newer.".into() };
        let text = |tradeoffs, philosophy, digest| {
            format!(
                "\u{feff}Intro  \r\n## PURPOSE\r\n```\r\n## TRADEOFFS\r\n```\r\n\
                 ## TRADEOFFS\r\n\r\n{tradeoffs}\r\n\r\n\r\n## Notes\r\nMine.\r\n\
                 ## PHILOSOPHY\r\n\r\n{philosophy}\r\n\r\n{MARKER}{digest} -->\r\nAlso mine."
            )
        };
        let new = rewritten(&text("Old.", "Older.", "00"), &prose, "11");
        assert_eq!(new, text("New.", "Newer.", "11"));
        assert_eq!((Prose::of(&new), digest(&new)), (prose, Some("11")));
    }

    #[test]
    fn an_unclosed_block_does_not_swallow_the_sections() {
        let prose = Prose { tradeoffs: "A.".into(), philosophy: "B.".into() };
        let ours = rewritten("Mine.", &prose, "11");
        for open in ["```\ncode\n", "<!-- note"] {
            let once = rewritten(&format!("Mine.\n\n{open}"), &prose, "11");
            assert_eq!(once, format!("{ours}{open}"));
            assert_eq!(rewritten(&once, &prose, "11"), once);
        }
    }

    #[test]
    fn an_underlined_heading_after_our_section_stays_a_heading() {
        let prose = Prose { tradeoffs: "- A.".into(), philosophy: "B.".into() };
        let once = rewritten("## TRADEOFFS\nMine\n----\n", &prose, "11");
        assert!(once.contains("- A.\n\nMine\n----\n"), "{once}");
        assert_eq!(rewritten(&once, &prose, "11"), once);
    }

    #[test]
    fn missing_sections_are_added_in_order() {
        let prose = Prose { tradeoffs: "A.".into(), philosophy: "B.".into() };
        let ours = format!("## TRADEOFFS\n\nA.\n\n## PHILOSOPHY\n\nB.\n\n{MARKER}11 -->\n");
        assert_eq!(rewritten("", &prose, "11"), ours);
        assert_eq!(rewritten("## PHILOSOPHY\n", &prose, "11"), ours);
        assert_eq!(rewritten("Mine.", &prose, "11"), format!("Mine.\n\n{ours}"));
    }
}
