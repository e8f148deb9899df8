//! A document's prose: the part that people read, and may edit.

use pulldown_cmark::{Event, Tag};
use serde::{Deserialize, Serialize};

use super::{Filed, conflict};
use crate::model::{Record, Rejected};
use crate::text::markdown::{self, Item, inline};
use crate::text::one_line;

const CONTEXT: &str = "Context and Problem Statement";
const OPTIONS: &str = "Considered Options";
const OUTCOME: &str = "Decision Outcome";
const LINKS: &str = "Links";
/// What version 0.1.0 wrote in a section that had nothing to say.
const NO_CONTEXT: &str = "No context was recorded.";
/// The language of a code block that only keeps its text from being read as Markdown.
const VERBATIM: &str = "verbatim";
const PLACES_LISTED: usize = 3;

/// What a line break inside a paragraph means.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Breaks {
    /// The record has none, so an editor or a formatter made it.
    Wrapping,
    Kept,
}

impl Breaks {
    pub fn of(record: &Record) -> Self {
        let has_breaks = |text: &&String| markdown::unwrapped(text) != **text;
        if [&record.why, &record.context].iter().any(has_breaks) {
            Self::Kept
        } else {
            Self::Wrapping
        }
    }
}

pub fn render(filed: &Filed) -> String {
    let record = &filed.record;
    let title = inline(&record.title);
    let options = record.rejected.iter().map(|rejected| {
        match (inline(&rejected.option).as_str(), inline(&rejected.reason).as_str()) {
            ("", reason) => format!("\n- — {reason}").trim_end().to_owned(),
            (option, "") => format!("\n- **{option}**"),
            (option, reason) => format!("\n- **{option}** — {reason}"),
        }
    });
    let mut options: String = options.collect();
    if !options.is_empty() {
        options = format!("- **{title}** (chosen){options}");
    }
    let sections = [
        (CONTEXT, block(&record.context)),
        (OPTIONS, options),
        (OUTCOME, block(&record.why)),
        (LINKS, links(filed)),
    ];
    let mut text = format!("# {title}\n");
    for (heading, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        text += &format!("\n## {heading}\n\n{body}\n");
    }
    text
}

/// Says to people what the front matter says to programs.
fn links(filed: &Filed) -> String {
    let quoted = |text: String| inline(&format!("`{}`", one_line(&text)));
    let places: Vec<_> = filed.anchors.iter().flat_map(|anchor| anchor.targets()).collect();
    let mut listed: Vec<_> =
        places.iter().take(PLACES_LISTED).map(|at| quoted(at.to_string())).collect();
    if places.len() > PLACES_LISTED {
        listed.push(format!("and {} more", places.len() - PLACES_LISTED));
    }
    let mut links = Vec::new();
    if !listed.is_empty() {
        links.push(format!("- Applies to {}", listed.join(", ")));
    }
    links.extend(filed.record.supersedes.iter().map(|id| format!("- Supersedes `{}`", id.short())));
    links.extend(filed.record.argument.clone().map(|path| format!("- Argued in {}", quoted(path))));
    links.join("\n")
}

/// The text as it is where that is harmless Markdown, and otherwise in a code block.
fn block(text: &str) -> String {
    // A heading after it shows whether the text leaves a block open.
    let followed = format!("{text}\n\n# end");
    let mut structure = markdown::events(&followed).filter(|(event, _)| match event {
        Event::Start(tag) => {
            matches!(tag, Tag::Heading { .. } | Tag::Image { .. } | Tag::HtmlBlock)
        }
        event => matches!(event, Event::InlineHtml(_)),
    });
    let harmless = structure.next().is_some_and(|(_, range)| range.start == text.len() + 2)
        && !text.contains("]:")
        && !text.contains(conflict::OPENING)
        && unfenced(text).is_none()
        && split_outcome(text).0.is_none()
        && one_line(text) != NO_CONTEXT;
    if harmless || text.is_empty() {
        return text.to_owned();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{VERBATIM}\n{text}\n{fence}")
}

fn unfenced(text: &str) -> Option<&str> {
    let (opening, rest) = text.split_once('\n')?;
    let fence = opening.trim_end().strip_suffix(VERBATIM).filter(|f| f.starts_with("```"))?;
    rest.strip_suffix(fence)
}

/// Fills in the prose. The record comes with the title of the front matter, if that has one.
pub fn read_into(record: &mut Record, body: &str, breaks: Breaks) {
    let sections = markdown::sections(body);
    let section = |name| {
        let named = sections.iter().find(|s| s.level > 1 && s.heading.eq_ignore_ascii_case(name));
        named.map_or("", |section| section.body.trim())
    };
    let prose = |text: &str| match (unfenced(text), breaks) {
        (Some(text), _) => text.to_owned(),
        (None, Breaks::Kept) => text.to_owned(),
        (None, Breaks::Wrapping) => markdown::unwrapped(text),
    };
    let (chosen, why) = split_outcome(section(OUTCOME));
    // In an older file the title stands in three places, and the one that differs was edited.
    let heading = sections.iter().find(|s| s.level == 1).map(|section| section.heading.clone());
    let edited = heading.filter(|h| Some(h) != chosen.as_ref() || record.title.is_empty());
    if let Some(title) = edited.filter(|title| !title.is_empty()) {
        record.title = title;
    }
    record.why = prose(why.trim());
    if one_line(section(CONTEXT)) != NO_CONTEXT {
        record.context = prose(section(CONTEXT));
    }
    let options = markdown::items(section(OPTIONS)).into_iter();
    record.rejected = options.filter(|item| item.text != "(chosen)").map(rejected).collect();
}

/// The sections that people added to a document, ready to be appended to its next wording.
pub fn additions(document: &str) -> String {
    let document = markdown::normalized(document);
    let is_ours = |heading: &str| {
        [CONTEXT, OPTIONS, OUTCOME, LINKS].iter().any(|ours| ours.eq_ignore_ascii_case(heading))
    };
    let sections = markdown::sections(markdown::front_matter(&document).1);
    let theirs = sections.iter().filter(|section| section.level == 2 && !is_ours(&section.heading));
    theirs
        .map(|section| format!("\n## {}\n\n{}\n", inline(&section.heading), section.body.trim()))
        .collect()
}

/// What an older file's opening `Chose **…**.` names, and the reason after it.
fn split_outcome(text: &str) -> (Option<String>, &str) {
    let bold = markdown::events(text).find(|(event, _)| *event == Event::Start(Tag::Strong));
    match bold.filter(|(_, range)| text[..range.start].trim_end() == "Chose") {
        Some((_, range)) => {
            let rest = &text[range.end..];
            (Some(markdown::plain(&text[range])), rest.strip_prefix('.').unwrap_or(rest))
        }
        None => (None, text),
    }
}

fn rejected(item: Item) -> Rejected {
    let split = item.text.split_once('—');
    match (item.label, split) {
        (Some(option), _) => {
            let reason = item.text.strip_prefix(['—', '–', '-', ':']).unwrap_or(&item.text);
            Rejected { option, reason: reason.to_owned() }
        }
        (None, Some((option, reason))) => Rejected { option: option.into(), reason: reason.into() },
        (None, None) => Rejected::parse(&item.text),
    }
}
