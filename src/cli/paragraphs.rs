//! Prepares a decision's prose for a terminal.

/// At most `bytes` of a text. It is cut after a sentence or a paragraph, or else between words.
pub fn opening(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let short = &text[..text.floor_char_boundary(bytes)];
    let sentence_ends = [". ", ".\n", "\n\n"].map(|end| short.rfind(end).map(|at| at + 1));
    let keeps_enough = |end: &usize| *end > bytes / 2;
    let sentence_end = sentence_ends.into_iter().flatten().max().filter(keeps_enough);
    let word_end = short.rfind(char::is_whitespace).filter(keeps_enough);
    let end = sentence_end.or(word_end).unwrap_or(short.len());
    // A no-break space, so that the mark is never alone on a line.
    format!("{}\u{a0}…", short[..end].trim_end())
}

/// Joins the lines that an editor broke, as in a commit message, which wrapping again would fray.
pub fn unwrapped(text: &str) -> String {
    const FULL_LINE: std::ops::RangeInclusive<usize> = 55..=100;
    let mut joined = String::new();
    let mut was_full = false;
    for line in text.lines() {
        // Two blanks continue a list item or a trailer. More would be code.
        let words = line.strip_prefix("  ").unwrap_or(line);
        if was_full && continues_a_sentence(words) {
            joined.push(' ');
            joined.push_str(words);
        } else {
            if !joined.is_empty() {
                joined.push('\n');
            }
            joined.push_str(line);
        }
        was_full = FULL_LINE.contains(&line.chars().count());
    }
    joined
}

/// A list item or a trailer such as `Limit: ...` starts a line of its own.
fn continues_a_sentence(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    let is_label = first_word.starts_with(char::is_uppercase) && first_word.ends_with(':');
    let is_item = first_word
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.bytes().all(|digit| digit.is_ascii_digit()));
    let is_issue = first_word.strip_prefix('#').is_some_and(|it| it.starts_with(char::is_numeric));
    let is_word = line.starts_with(|c: char| c.is_alphanumeric() || "`\"(".contains(c));
    !is_label
        && !is_item
        && (is_word || is_issue || (line.starts_with("--") && !line.starts_with("---")))
}
