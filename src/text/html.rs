//! Markdown as HTML, for every page. Raw HTML stays text, and only the web and mail are linked.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::printable;

/// The style of what [`render`] makes, inside an element of the class `prose`.
pub const STYLE: &str = include_str!("html.css");

/// Deeper nesting is flattened, so that the time taken follows the length of the text.
const DEEPEST: usize = 32;

/// A reason's own headings stand below those of the page.
const REASON_HEADING: usize = 4;

/// The events of a document, each with its place in the text.
pub fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options).into_offset_iter()
}

/// A reason or a context. A line break is kept, as in a comment on a forge.
pub fn prose(text: &str) -> Markup {
    let text = printable(text);
    let events = parse(&text).map(|(event, place)| match event {
        Event::SoftBreak => (Event::HardBreak, place),
        _ => (event, place),
    });
    render(&text, events, REASON_HEADING)
}

/// A title or the name of an option, in which only code is marked up.
pub fn title(text: &str) -> Markup {
    let text = printable(text);
    let mut spans = Vec::new();
    let mut done = 0;
    if text.contains('`') {
        for (event, place) in parse(&text) {
            if let Event::Code(code) = event {
                spans.push((&text[done..place.start], code));
                done = place.end;
            }
        }
    }
    html! {
        @for (before, code) in &spans { (before) code { (code.as_ref()) } }
        (&text[done..])
    }
}

/// Whole blocks of `source`, as [`parse`] gives them. Every heading gets the level `heading_level`.
pub fn render<'a>(
    source: &str,
    events: impl IntoIterator<Item = (Event<'a>, Range<usize>)>,
    heading_level: usize,
) -> Markup {
    // The tags that are open, each with the HTML that came before it.
    let mut open: Vec<(Tag<'a>, String)> = Vec::new();
    let mut too_deep = 0;
    let mut current = String::new();
    for (event, place) in events {
        let markup = match event {
            Event::Start(_) if open.len() == DEEPEST => {
                too_deep += 1;
                continue;
            }
            Event::End(_) if too_deep > 0 => {
                too_deep -= 1;
                continue;
            }
            Event::Start(tag) => {
                open.push((tag, std::mem::take(&mut current)));
                continue;
            }
            Event::End(_) => {
                let Some((tag, before)) = open.pop() else { continue };
                let content = PreEscaped(std::mem::replace(&mut current, before));
                let parent = open.last().map(|(parent, _)| parent);
                match tag {
                    Tag::Emphasis | Tag::Strong if is_part_of_a_name(source, &place) => {
                        html! { (&source[place]) }
                    }
                    Tag::Heading { .. } => {
                        html! { p.heading role="heading" aria-level=(heading_level) { (content) } }
                    }
                    _ => element(&tag, parent, content),
                }
            }
            leaf => leaf_element(&leaf),
        };
        current.push_str(&markup.0);
    }
    PreEscaped(current)
}

fn element(tag: &Tag<'_>, parent: Option<&Tag<'_>>, content: Markup) -> Markup {
    match tag {
        Tag::Paragraph => html! { p { (content) } },
        Tag::HtmlBlock => html! { p.verbatim { (content) } },
        Tag::BlockQuote(_) => html! { blockquote { (content) } },
        Tag::CodeBlock(_) => html! { pre tabindex="0" { code { (content) } } },
        Tag::List(Some(first)) => html! { ol start=(first) { (content) } },
        Tag::List(None) => html! { ul { (content) } },
        Tag::Item => html! { li { (content) } },
        // What may scroll sideways needs the focus, for those who have only a keyboard.
        Tag::Table(_) => html! { div.table tabindex="0" { table { (content) } } },
        Tag::TableHead => html! { thead { tr { (content) } } },
        Tag::TableRow => html! { tr { (content) } },
        Tag::TableCell if parent == Some(&Tag::TableHead) && !content.0.is_empty() => {
            html! { th { (content) } }
        }
        Tag::TableCell => html! { td { (content) } },
        Tag::Emphasis => html! { em { (content) } },
        Tag::Strong => html! { strong { (content) } },
        Tag::Strikethrough => html! { del { (content) } },
        Tag::Link { link_type: LinkType::Email | LinkType::Autolink, dest_url, .. }
            if !is_safe(dest_url) =>
        {
            content
        }
        // A page loads nothing, so an image is a link to it, unless it is in a link already.
        Tag::Image { .. } if matches!(parent, Some(Tag::Link { .. })) => content,
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => link(dest_url, content),
        _ => content,
    }
}

fn leaf_element(event: &Event<'_>) -> Markup {
    match event {
        // A table's cell has no other way to break a line.
        Event::InlineHtml(tag) if matches!(&**tag, "<br>" | "<br/>" | "<br />") => html! { br; },
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
            html! { (printable(text)) }
        }
        Event::Code(text) => html! { code { (text.as_ref()) } },
        Event::SoftBreak => html! { " " },
        Event::HardBreak => html! { br; },
        Event::Rule => html! { hr; },
        Event::TaskListMarker(true) => html! { "☑ " },
        Event::TaskListMarker(false) => html! { "☐ " },
        _ => html! {},
    }
}

fn link(address: &str, label: Markup) -> Markup {
    if !is_safe(address) {
        return html! { (label) " (" (printable(address)) ")" };
    }
    html! {
        a href=(address) target="_blank" rel="noopener noreferrer" {
            @if label.0.is_empty() { (address) } @else { (label) }
        }
    }
}

fn is_safe(address: &str) -> bool {
    let address = address.to_ascii_lowercase();
    ["https://", "http://", "mailto:"].iter().any(|scheme| address.starts_with(scheme))
}

/// Whether what Markdown takes for emphasis is code, as in `__init__`, `2*3*4` or two globs.
fn is_part_of_a_name(source: &str, place: &Range<usize>) -> bool {
    let written = &source[place.clone()];
    let is_dunder = written.starts_with("__") && !written.contains(char::is_whitespace);
    let follows_a_word =
        source[..place.start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/');
    is_dunder || follows_a_word || written.trim_end_matches('*').ends_with('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_tables_code_and_links_are_rendered() {
        let text = "**Fast** and `small`\nsee [this](https://example.com/?a&b)\n\n- one\n\n| A |\n|-|\n| 1 |";
        let page = prose(text).0;
        for part in [
            "<strong>Fast</strong> and <code>small</code><br>see",
            r#"<a href="https://example.com/?a&amp;b""#,
            "<ul><li>one</li></ul>",
            "<thead><tr><th>A</th></tr></thead><tr><td>1</td></tr>",
        ] {
            assert!(page.contains(part), "{part} in {page}");
        }
    }

    #[test]
    fn raw_html_and_unsafe_links_stay_text() {
        for (text, shown) in [
            ("a Vec<T> <img src=x>", "<p>a Vec&lt;T&gt; &lt;img src=x&gt;</p>"),
            ("<script>x</script>", r#"<p class="verbatim">&lt;script&gt;x&lt;/script&gt;</p>"#),
            ("[a](javascript:go)", "<p>a (javascript:go)</p>"),
            ("[a](//example.com) ![b](c.png)", "<p>a (//example.com) b (c.png)</p>"),
            ("<javascript:go>", "<p>javascript:go</p>"),
            ("a&#x202e;b", "<p>ab</p>"),
        ] {
            assert_eq!(prose(text).0, shown);
        }
    }

    #[test]
    fn names_and_globs_keep_their_stars_and_underscores() {
        for text in ["__init__.py", "src/*.ts and dist/*.js", "2*3*4", "a/**/b and c/**/d"] {
            assert_eq!(prose(text).0, format!("<p>{text}</p>"));
        }
    }

    #[test]
    fn a_title_has_only_code() {
        assert_eq!(
            title("1. *Use* `Vec<T>` & <b>").0,
            "1. *Use* <code>Vec&lt;T&gt;</code> &amp; &lt;b&gt;"
        );
    }

    #[test]
    fn deep_nesting_is_flattened() {
        let page = prose(&format!("{} deep", ">".repeat(10_000))).0;
        assert_eq!(page.matches("<blockquote>").count(), DEEPEST);
        assert!(page.contains("deep"));
    }
}
