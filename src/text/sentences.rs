//! Cuts prose into sentences. The pieces keep their blanks, so together they are the whole text.

const ABBREVIATIONS: [&str; 3] = ["e.g.", "i.e.", "vs."];

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, &['.', '?', '!', '。'])
}

/// As [`sentences`], with a cut at each semicolon too.
pub fn clauses(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, &['.', '?', '!', '。', ';'])
}

fn pieces<'a>(text: &'a str, marks: &'static [char]) -> impl Iterator<Item = &'a str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let mut ends = rest.match_indices(marks).map(|(at, mark)| at + mark.len());
        let end = ends.find(|&end| is_an_end(rest, end)).unwrap_or(rest.len());
        let piece = &rest[..end];
        rest = &rest[end..];
        Some(piece)
    })
}

fn is_an_end(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    (after.starts_with(char::is_whitespace) || before.ends_with('。'))
        && !ABBREVIATIONS.iter().any(|short| before.ends_with(short))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_abbreviations_end_no_sentence() {
        let text = "Use a.py, e.g. here; not there. Why? 速い。はい";
        let expected = ["Use a.py, e.g. here; not there.", " Why?", " 速い。", "はい"];
        assert_eq!(Vec::from_iter(sentences(text)), expected);
        assert_eq!(clauses(text).next(), Some("Use a.py, e.g. here;"));
    }
}
