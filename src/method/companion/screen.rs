//! A screen: a question and its options, written as Markdown.

use std::collections::HashSet;
use std::path::Path;

use miette::{Diagnostic, Result, WrapErr};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};
use serde::Serialize;
use thiserror::Error;

use crate::agent::capture::{Captured, question};
use crate::agent::event::{Choice, Question};
use crate::model::{Id, Mechanism};
use crate::os::input::read_bounded;
use crate::text::one_line;

const MAX_SCREEN_BYTES: usize = 1024 * 1024;
const DRAWBACK: &str = "drawback:";

#[derive(Debug, Error, Diagnostic)]
#[diagnostic(help("`git snowball reference companion-screens` shows the format"))]
enum ScreenError {
    #[error("it must start with its question, as a `#` heading")]
    NoQuestion,
    #[error("it has a second `#` heading; a screen asks one question")]
    SecondQuestion,
    #[error("each `##` option needs a name of its own, and {0:?} is not one")]
    BadName(String),
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Screen {
    /// Changes with the text, so that a click on an outdated page can be told apart.
    pub version: String,
    pub question: Section,
    pub options: Vec<Section>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Section {
    pub title: String,
    pub parts: Vec<Part>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Part {
    pub kind: PartKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    Prose,
    Drawback,
    Code,
    Mockup,
}

impl Screen {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_bounded(path, MAX_SCREEN_BYTES)?;
        Self::parse(&text).wrap_err_with(|| format!("cannot show {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut sections = sections(text.trim_start_matches('\u{feff}'))?.into_iter();
        let question = sections.next().filter(|it| !it.title.is_empty());
        let question = question.ok_or(ScreenError::NoQuestion)?;
        let options: Vec<_> = sections.collect();
        let mut names = HashSet::from([""]);
        if let Some(option) = options.iter().find(|option| !names.insert(&option.title)) {
            return Err(ScreenError::BadName(option.title.clone()).into());
        }
        Ok(Self { version: Id::of(text.as_bytes()).to_string(), question, options })
    }

    /// The decision made by choosing one of the options. `note` is the user's own reason.
    pub fn decision(&self, chosen: &Section, note: &str) -> Captured {
        let offer = |option: &Section| Choice {
            label: option.title.clone(),
            description: option.text(PartKind::Prose),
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
        record.context = format!("{}\n{}", record.context, self.question.text(PartKind::Prose));
        for lost in &mut record.rejected {
            // Its name may have lost a "(recommended)".
            let namesakes = self.options.iter().filter(|it| it.title.starts_with(&lost.option));
            let option = namesakes.min_by_key(|option| option.title.len());
            let drawback = option.map(|option| option.text(PartKind::Drawback));
            if let Some(drawback) = drawback.filter(|drawback| !drawback.is_empty()) {
                lost.reason = drawback;
            }
        }
        captured
    }
}

impl Section {
    fn text(&self, kind: PartKind) -> String {
        let parts = self.parts.iter().filter(|part| part.kind == kind);
        parts.map(|part| part.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    fn add(&mut self, kind: PartKind, text: &str) {
        let (kind, text) = match text.split_at_checked(DRAWBACK.len()) {
            _ if kind != PartKind::Prose => (kind, text.trim_end().to_owned()),
            Some((label, rest)) if label.eq_ignore_ascii_case(DRAWBACK) => {
                (PartKind::Drawback, one_line(rest))
            }
            _ => (kind, one_line(text)),
        };
        self.parts.push(Part { kind, text });
    }
}

/// The question, then each option.
fn sections(markdown: &str) -> Result<Vec<Section>, ScreenError> {
    use HeadingLevel::{H1, H2};
    let mut sections: Vec<Section> = Vec::new();
    let (mut kind, mut text) = (PartKind::Prose, String::new());
    for event in Parser::new(markdown) {
        match event {
            Event::Text(more) | Event::Code(more) | Event::Html(more) | Event::InlineHtml(more) => {
                text.push_str(&more);
            }
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::End(TagEnd::Heading(level @ (H1 | H2))) => match (level, sections.is_empty()) {
                (H1, false) => return Err(ScreenError::SecondQuestion),
                (H2, true) => return Err(ScreenError::NoQuestion),
                _ => {
                    let title = one_line(&std::mem::take(&mut text));
                    sections.push(Section { title, parts: Vec::new() });
                }
            },
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            // Any other event is the edge of a block.
            edge => {
                if !text.trim().is_empty() {
                    sections.last_mut().ok_or(ScreenError::NoQuestion)?.add(kind, &text);
                }
                text.clear();
                kind = opens(&edge);
            }
        }
    }
    Ok(sections)
}

fn opens(event: &Event) -> PartKind {
    match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
            if ["html", "svg"].iter().any(|markup| language.eq_ignore_ascii_case(markup)) =>
        {
            PartKind::Mockup
        }
        Event::Start(Tag::HtmlBlock) => PartKind::Mockup,
        Event::Start(Tag::CodeBlock(_)) => PartKind::Code,
        _ => PartKind::Prose,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rejected;

    const SCREEN: &str = "# Which *layout*?\n\nFor laptops.\n\n## Two panes\n\nThe list\nstays.\n\n\
        ```html\n<b>List</b>\n## not an option\n```\n\n## One `Vec<T>`\n\n- Simple.\n\
        - **Drawback:** more clicks.\n\n```\na  b\n```\n";

    #[test]
    fn a_screen_has_prose_drawbacks_code_and_mockups() {
        let screen = Screen::parse(SCREEN).unwrap();
        let [panes, column] = &screen.options[..] else { panic!("{screen:?}") };
        assert_eq!(panes.text(PartKind::Mockup), "<b>List</b>\n## not an option");
        assert_eq!(column.text(PartKind::Code), "a  b");
        let decision = screen.decision(panes, "We all use laptops.").record;
        assert_eq!(decision.title, "Which layout? Two panes");
        assert_eq!(decision.why, "The list stays.\nWe all use laptops.");
        assert_eq!(decision.context, "Which layout?\nFor laptops.");
        assert_eq!(decision.rejected, [Rejected::parse("One Vec<T>: more clicks.")]);
    }

    #[test]
    fn a_file_saved_on_windows_gives_the_same_screen() {
        let windows = Screen::parse(&format!("\u{feff}{}", SCREEN.replace('\n', "\r\n"))).unwrap();
        let clean = Screen::parse(SCREEN).unwrap();
        assert_eq!((windows.question, windows.options), (clean.question, clean.options));
    }

    #[test]
    fn malformed_screens_are_refused_with_the_cause() {
        for (text, cause) in [
            ("", "must start"),
            ("Hello\n\n# Q", "must start"),
            ("## A", "must start"),
            ("# Q\n# R", "second"),
            ("# Q\n## A\n## A", "\"A\""),
            ("# Q\n##", "\"\""),
        ] {
            assert!(Screen::parse(text).unwrap_err().to_string().contains(cause), "{text:?}");
        }
    }
}
