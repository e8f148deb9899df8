//! A screen: a question and its options, written as Markdown.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use maud::Markup;
use miette::{Diagnostic, Result, WrapErr};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Tag};
use thiserror::Error;

use super::reasons::Reasons;
use crate::agent::capture::{Captured, question};
use crate::agent::event::{Choice, Question};
use crate::model::{Id, Mechanism};
use crate::os::input::read_bounded;
use crate::text::{html, markdown, one_line, printable};

const MAX_SCREEN_BYTES: usize = 1024 * 1024;

#[derive(Debug, Error, Diagnostic)]
#[diagnostic(help("`git snowball reference companion-screens` shows the format"))]
enum ScreenError {
    #[error("it must start with its question, as a `#` heading")]
    NoQuestion,
    #[error("it has a second `#` heading; a screen asks one question")]
    SecondQuestion,
    #[error("each `##` option needs a name and an id of its own, and {0:?} is not one")]
    BadName(String),
    #[error("the code block that starts on line {0} is never closed")]
    OpenFence(usize),
}

#[derive(Debug)]
pub struct Screen {
    /// Changes with the text, so that a click on an outdated page can be told apart.
    pub version: Id,
    pub question: Section,
    pub options: Vec<Section>,
}

#[derive(Debug, Default)]
pub struct Section {
    /// Given as `{#id}` at the end of the heading.
    pub id: Option<String>,
    pub title: String,
    pub parts: Vec<Part>,
    pub reasons: Reasons,
}

#[derive(Debug)]
pub enum Part {
    Prose(Markup),
    /// HTML or SVG as the agent wrote it, which belongs in a sandboxed frame.
    Mockup(String),
}

/// The events of one block at the top level of a document.
type Block<'a> = Vec<(Event<'a>, Range<usize>)>;

impl Screen {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_bounded(path, MAX_SCREEN_BYTES)?;
        Self::parse(&text).wrap_err_with(|| format!("cannot show {}", path.display()))
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let text = markdown::normalized(text);
        let text = printable(&text);
        let mut options = sections(&text)?;
        if options.first().is_none_or(|question| question.title.is_empty()) {
            return Err(ScreenError::NoQuestion.into());
        }
        let question = options.remove(0);
        let mut names = HashSet::new();
        let mut ids = HashSet::new();
        for option in &options {
            let id_is_taken = option.id.as_ref().is_some_and(|id| !ids.insert(id));
            if option.title.is_empty() || !names.insert(&option.title) || id_is_taken {
                return Err(ScreenError::BadName(option.title.clone()).into());
            }
        }
        Ok(Self { version: Id::of(text.trim().as_bytes()), question, options })
    }

    /// The decision made by choosing one of the options. `note` is the user's own reason.
    pub fn decision(&self, chosen: &Section, note: &str) -> Captured {
        let offer = |option: &Section| Choice {
            label: option.title.clone(),
            description: option.reasons.description(),
        };
        let answered = Question {
            text: self.question.title.clone(),
            options: self.options.iter().map(offer).collect(),
            answer: vec![chosen.title.clone()],
            note: note.to_owned(),
            ..Question::default()
        };
        let mut captured = question::capture(&answered).expect("an offered option is a choice");
        let record = &mut captured.record;
        record.source.mechanism = Mechanism::Companion;
        record.context = format!("{}\n{}", record.context, self.question.reasons.everything());
        for lost in &mut record.rejected {
            // Its name may have lost a "(recommended)".
            let namesakes = self.options.iter().filter(|it| it.title.starts_with(&lost.option));
            let Some(option) = namesakes.min_by_key(|option| option.title.len()) else { continue };
            let drawbacks = option.reasons.drawbacks();
            if !drawbacks.is_empty() {
                lost.reason = drawbacks;
            }
        }
        captured
    }
}

impl Section {
    fn headed(heading: &Block<'_>) -> Self {
        let text = one_line(&text_of(heading));
        let with_id = text.strip_suffix('}').and_then(|text| text.rsplit_once("{#"));
        match with_id {
            Some((title, id)) if !id.is_empty() && !id.contains(' ') => Self {
                id: Some(id.to_owned()),
                title: title.trim_end().to_owned(),
                ..Self::default()
            },
            _ => Self { title: text, ..Self::default() },
        }
    }
}

/// The question, then each option.
fn sections(text: &str) -> Result<Vec<Section>, ScreenError> {
    let mut sections: Vec<Section> = Vec::new();
    let mut follows_html = false;
    for block in blocks(text) {
        let (first, place) = &block[0];
        let written = &text[place.clone()];
        let is_html = *first == Event::Start(Tag::HtmlBlock);
        if is_html && written.starts_with("<!--") && written.trim_end().ends_with("-->") {
            continue;
        }
        if is_open_fence(&block, written) {
            return Err(ScreenError::OpenFence(text[..place.start].matches('\n').count() + 1));
        }
        let level = match first {
            Event::Start(Tag::Heading { level, .. }) => Some(*level),
            _ => None,
        };
        let heading_level = if sections.len() == 1 { 2 } else { 3 };
        match (level, sections.last_mut()) {
            (Some(HeadingLevel::H1), Some(_)) => return Err(ScreenError::SecondQuestion),
            (Some(HeadingLevel::H1), None) | (Some(HeadingLevel::H2), Some(_)) => {
                sections.push(Section::headed(&block));
            }
            (_, None) => return Err(ScreenError::NoQuestion),
            (_, Some(section)) => match section.parts.last_mut() {
                // Markdown ends a block of HTML at a blank line, where its author did not.
                Some(Part::Mockup(markup)) if is_html && follows_html => markup.push_str(written),
                _ if is_html || is_mockup_fence(first) => {
                    section.parts.push(Part::Mockup(text_of(&block)));
                }
                _ => {
                    section.reasons.read(block.iter().map(|(event, _)| event));
                    section.parts.push(Part::Prose(html::render(text, block, heading_level)));
                }
            },
        }
        follows_html = is_html;
    }
    Ok(sections)
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks = Vec::new();
    let mut block = Block::new();
    let mut depth = 0;
    for (event, place) in html::parse(text) {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        block.push((event, place));
        if depth == 0 {
            blocks.push(std::mem::take(&mut block));
        }
    }
    blocks
}

fn text_of(block: &Block<'_>) -> String {
    let mut text = String::new();
    for (event, _) in block {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                text.push_str(part);
            }
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    text
}

fn is_mockup_fence(event: &Event<'_>) -> bool {
    let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return false };
    let language = info.split_whitespace().next().unwrap_or_default();
    language.eq_ignore_ascii_case("html") || language.eq_ignore_ascii_case("svg")
}

/// Markdown lets such a block swallow the rest of the file, options and all.
fn is_open_fence(block: &Block<'_>, written: &str) -> bool {
    let is_fenced = matches!(block[0].0, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    // A closed block has two lines more than its content.
    is_fenced && written.lines().count() < text_of(block).lines().count() + 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rejected;

    const SCREEN: &str = "# Which *layout*? {#inbox}\n\nFor laptops.\n\n## Two panes\n\nThe list\nstays.\n\n\
        ```html\n<b>List</b>\n## not an option\n```\n\n## One `Vec<T>` {#one}\n\n- Simple.\n\
        - **Drawback:** more clicks.\n\n```\na  b\n```\n";

    #[test]
    fn a_screen_has_ids_prose_drawbacks_and_mockups() {
        let screen = Screen::parse(SCREEN).unwrap();
        let [panes, column] = &screen.options[..] else { panic!("{screen:?}") };
        let ids = [&screen.question, panes, column].map(|section| section.id.as_deref());
        assert_eq!(ids, [Some("inbox"), None, Some("one")]);
        assert!(
            matches!(&panes.parts[1], Part::Mockup(it) if it == "<b>List</b>\n## not an option\n")
        );
        let decision = screen.decision(panes, "We all use laptops.").record;
        assert_eq!(decision.title, "Which layout? Two panes");
        assert_eq!(decision.why, "The list stays.\nWe all use laptops.");
        assert_eq!(decision.context, "Which layout?\nFor laptops.");
        assert_eq!(decision.rejected, [Rejected::parse("One Vec<T>: more clicks.")]);
    }

    #[test]
    fn a_drawback_is_never_the_reason_to_choose() {
        for text in [
            "Fast.\nDrawback: costly.",
            "Fast. Drawback: costly.",
            "Fast. The main drawback: costly.",
            "**Drawback**: costly.\n\nFast.",
            "Fast.\n\n> DRAWBACK: costly.",
            "Fast.\n\nDrawbacks:\n\n- costly.",
            "**Drawback:**\n\ncostly.\n\nFast.",
            "Fast.\n\n**Cons**\n- costly.",
            "Fast.\n\n### Drawbacks\n\ncostly.",
            "- Drawbacks:\n  - costly.\n- Fast.",
            "- Drawbacks:\n\n  - costly.\n\n- Fast.",
            "Fast.\n\n| | |\n|-|-|\n| Drawback | costly. |",
            "| | Cons |\n|-|-|\n| Fast. | costly. |",
            "Fast.\nDrawback - costly.",
        ] {
            let screen = Screen::parse(&format!("# Q\n## A\n{text}\n\n## B\n")).unwrap();
            let reasons = &screen.options[0].reasons;
            assert_eq!(
                [reasons.description(), reasons.drawbacks()],
                ["Fast.", "costly."],
                "{text}"
            );
        }
    }

    #[test]
    fn a_file_saved_on_windows_gives_the_same_screen() {
        let windows = Screen::parse(&format!("\u{feff}{}", SCREEN.replace('\n', "\r\n"))).unwrap();
        assert_eq!(format!("{windows:?}"), format!("{:?}", Screen::parse(SCREEN).unwrap()));
    }

    #[test]
    fn malformed_screens_are_refused_with_the_cause() {
        for (text, cause) in [
            ("", "must start"),
            ("Hello\n\n# Q", "must start"),
            ("## A", "must start"),
            ("# Q\n# R", "second"),
            ("# Q\n## A\n## A", "\"A\""),
            ("# Q\n## A {#a}\n## B {#a}", "\"B\""),
            ("# Q\n##", "\"\""),
            ("# Q\n## A\n```html\n<p>\n## B\n", "line 3 is never closed"),
        ] {
            assert!(Screen::parse(text).unwrap_err().to_string().contains(cause), "{text:?}");
        }
    }
}
