//! A record's words as a person types them in a text file.

use super::{Record, Rejected};

/// The lines of a guide that say how a draft is read.
pub const FORMAT: &str = "\
# The first line says what was chosen, and the lines after it say why.
# A line such as \"Rejected: OPTION: REASON\" names an option that lost.
";
const OPTION_LABEL: &str = "rejected:";

/// The record's title, reason and rejected options, with a guide under them.
pub fn write(record: &Record, guide: &str) -> String {
    let mut text = format!("{}\n\n{}\n\n", record.title, record.why);
    for rejected in &record.rejected {
        text += &format!("Rejected: {}\n", rejected.to_string().replace('\n', " "));
    }
    text + guide
}

/// The record with the title, reason and rejected options of a draft.
pub fn read(text: &str, guide: &str, record: Record) -> Record {
    let mut lines = typed_lines(text, guide).skip_while(|line| line.trim().is_empty());
    let title = lines.next().unwrap_or_default().to_owned();
    let mut why = Vec::new();
    let mut rejected = Vec::new();
    for line in lines {
        match line.split_at_checked(OPTION_LABEL.len()) {
            Some((label, option)) if label.eq_ignore_ascii_case(OPTION_LABEL) => {
                rejected.push(Rejected::parse(option));
            }
            _ => why.push(line),
        }
    }
    Record { title, why: why.join("\n").trim().to_owned(), rejected, ..record }
}

/// The lines that are not the guide's. Any other line that starts with `#` is kept.
pub fn typed_lines<'a>(text: &'a str, guide: &'a str) -> impl Iterator<Item = &'a str> {
    let is_guide = |line: &str| guide.lines().any(|own| own.trim_end() == line.trim_end());
    text.trim_start_matches('\u{feff}').lines().filter(move |line| !is_guide(line))
}
