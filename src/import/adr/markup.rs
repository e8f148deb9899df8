//! Brings reStructuredText and AsciiDoc near enough to Markdown to find headings, fields and lists.

/// Whether a file of this name can hold an ADR.
pub fn is_readable(name: &str) -> bool {
    converter(name).is_some()
}

pub fn to_markdown(name: &str, text: &str) -> String {
    converter(name).map_or_else(String::new, |convert| convert(text))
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
    let adornment = |line: &str| {
        let first = line.chars().next().filter(|&c| "=-~#*^\"'+`".contains(c))?;
        (line.len() > 2 && line.trim_end().chars().all(|c| c == first)).then_some(first)
    };
    // A heading's level is the order in which its style first appears.
    let mut styles = Vec::new();
    let mut markdown = String::new();
    let mut lines = text.lines().peekable();
    let mut overlined = false;
    while let Some(line) = lines.next() {
        let is_rule = adornment(line).is_some();
        let underline = lines.peek().and_then(|next| adornment(next));
        if let Some(underline) = underline.filter(|_| !is_rule && !line.trim().is_empty()) {
            lines.next();
            let style = (underline, overlined);
            if !styles.contains(&style) {
                styles.push(style);
            }
            let level = styles.iter().take_while(|&&known| known != style).count() + 1;
            markdown += &format!("{} {}\n", "#".repeat(level.min(6)), line.trim());
        } else if !is_rule && !line.starts_with(".. ") {
            let item = line.strip_prefix("#. ").map(|item| format!("1. {item}"));
            markdown.extend([&item.as_deref().unwrap_or(line).replace("``", "`"), "\n"]);
        }
        overlined = is_rule;
    }
    markdown
}

fn from_asciidoc(text: &str) -> String {
    let line = |line: &str| match line.split_once(' ') {
        Some((marks, heading)) if !marks.is_empty() && marks.bytes().all(|mark| mark == b'=') => {
            format!("{} {heading}\n", "#".repeat(marks.len()))
        }
        Some((".", item)) => format!("1. {item}\n"),
        _ if line.trim_end() == "----" => "```\n".to_owned(),
        _ if line.starts_with("//") || line.starts_with("|===") => String::new(),
        _ => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}
