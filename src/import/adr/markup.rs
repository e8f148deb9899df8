//! Brings a document near enough to plain Markdown to find its headings, fields and lists.

use std::sync::LazyLock;

use regex::Regex;

use super::fields::after_label;
use super::outline::{LABEL_LEVEL, Part};
use super::pattern;
use crate::text::markdown::{self, Block};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
static BOLD_LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([^\n])\n(\*\*[^*\n]{1,60}(?:[:：]\*\*|\*\*[:：]|\*\* *\n))"));
static RST_LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"`([^`<]+?)\s*<([^`>\s]+)>`__?"));
static RST_NUMBERED_ROLE: LazyLock<Regex> = LazyLock::new(|| pattern(r":(pep|rfc):`([0-9]+)`"));
static RST_ROLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?::[a-z]+)+:`[~!]?([^`<]+?)(?:\s*<[^`>]+>)?`"));

/// Whether a file of this name can hold an ADR.
pub fn is_readable(name: &str) -> bool {
    converter(name).is_some()
}

pub fn to_markdown(name: &str, text: &str) -> String {
    let Some(convert) = converter(name) else { return String::new() };
    let text = convert(&COMMENT.replace_all(text, ""));
    // Authors mean each `**Label:** text` as a line of its own, which Markdown would join.
    BOLD_LABEL.replace_all(&text, "$1\n\n$2").into_owned()
}

/// Makes headings of labels such as `**Decision:** text`, which short ADRs use in their place.
pub fn labels_to_headings(text: &str) -> String {
    let code: Vec<_> = markdown::blocks(text)
        .into_iter()
        .filter_map(|(block, range)| matches!(block, Block::Other).then_some(range))
        .collect();
    let mut code = code.iter().peekable();
    let mut converted = String::new();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        while code.next_if(|range| range.end <= at).is_some() {}
        let in_code = code.peek().is_some_and(|range| range.contains(&at));
        match label(line) {
            Some((name, rest)) if !in_code => {
                converted += &format!("\n{} {name}\n\n{rest}\n", "#".repeat(LABEL_LEVEL))
            }
            _ => converted += line,
        }
        at += line.len();
    }
    converted
}

/// The name of a part that opens the line, and what follows it.
fn label(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("- ").or(line.strip_prefix("* ")).unwrap_or(line).trim_end();
    if line.starts_with([' ', '#', '|', '>']) {
        return None;
    }
    let (name, rest) = match line.strip_prefix("**").and_then(|bold| bold.split_once("**")) {
        Some((name, rest)) if !name.trim_end_matches(':').contains(':') => (name, rest),
        _ => line.split_once([':', '：'])?,
    };
    let name = name.trim_matches(['*', '_', ':', '：', '.']);
    Part::of(name)?;
    Some((name, after_label(rest).trim_start_matches(['：', '—', ' '])))
}

fn converter(name: &str) -> Option<fn(&str) -> String> {
    match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "md" | "markdown" | "mdx" => Some(str::to_owned),
        "rst" => Some(from_rst),
        "adoc" | "asciidoc" => Some(from_asciidoc),
        _ => None,
    }
}

fn from_rst(text: &str) -> String {
    let text = RST_LINK.replace_all(text, "[$1]($2)");
    let text = RST_NUMBERED_ROLE.replace_all(&text, |role: &regex::Captures| {
        format!("{} {}", role[1].to_uppercase(), &role[2])
    });
    let text = RST_ROLE.replace_all(&text, "`$1`");
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A heading's level is the order in which its style first appears.
    let mut styles = Vec::new();
    let mut markdown = String::new();
    let mut lines = text.lines().map(str::trim_end).peekable();
    let mut overlined = false;
    while let Some(line) = lines.next() {
        let is_rule = adornment(line).is_some();
        let underline = lines.peek().and_then(|next| adornment(next));
        let is_directive = line.trim_start().starts_with(".. ");
        if let Some(underline) = underline
            && !is_rule
            && !line.trim().is_empty()
        {
            lines.next();
            let style = (underline, overlined);
            if !styles.contains(&style) {
                styles.push(style);
            }
            let level = styles.iter().take_while(|&&known| known != style).count() + 1;
            markdown += &format!("{} {}\n", "#".repeat(level.min(6)), line.trim());
        } else if !is_rule && !is_directive {
            let item = line.strip_prefix("#. ").map(|item| format!("1. {item}"));
            let prose = item.as_deref().unwrap_or(line).replace("``", "`");
            let prose = prose.strip_suffix("::").map_or(prose.clone(), |lead| format!("{lead}:"));
            markdown.extend([&prose, "\n"]);
        }
        overlined = is_rule;

        let opens_code = if is_directive { line.contains("code") } else { line.ends_with("::") };
        if opens_code {
            let margin = " ".repeat(indent(line));
            markdown += &format!("\n{margin}```\n");
            let is_inside = |next: &&str| next.trim().is_empty() || indent(next) > indent(line);
            while let Some(code) = lines.next_if(is_inside) {
                markdown.extend([code, "\n"]);
            }
            markdown += &format!("{margin}```\n\n");
        }
    }
    markdown
}

/// The character of a line that underlines a reStructuredText heading.
fn adornment(line: &str) -> Option<char> {
    let first = line.chars().next().filter(|&c| "=-~#*^\"'+`".contains(c))?;
    (line.len() > 2 && line.trim_end().chars().all(|c| c == first)).then_some(first)
}

fn from_asciidoc(text: &str) -> String {
    let line = |line: &str| match line.split_once(' ') {
        Some((marks, heading)) if !marks.is_empty() && marks.bytes().all(|mark| mark == b'=') => {
            format!("{} {heading}\n", "#".repeat(marks.len()))
        }
        Some((".", item)) => format!("1. {item}\n"),
        Some(("**", item)) => format!("  * {item}\n"),
        _ if line.trim_end() == "----" => "```\n".to_owned(),
        _ if line.starts_with("//") || line.starts_with("|===") => String::new(),
        _ => format!("{line}\n"),
    };
    text.lines().map(str::trim_end).map(line).collect()
}
