//! Reads source code in any language, far enough to tell what runs from what is only said.

use std::ops::Range;

use super::words::{Mood, Words, among};
use crate::text::terms::is_stop_word;

/// Stands in for a message that is taken out of a line.
const DROPPED_TEXT: &str = "\"\"";

/// A file's type says nothing of its subject.
pub fn without_extension(path: &str) -> &str {
    let is_extension = |(stem, end): &(&str, &str)| !stem.is_empty() && !end.contains('/');
    path.rsplit_once('.').filter(is_extension).map_or(path, |(stem, _)| stem)
}

/// Takes comments and messages out of a file's lines, one after another.
#[derive(Clone, Debug)]
pub struct Reader {
    line_comments: &'static [&'static str],
    has_block_comments: bool,
    /// What ends the comment or docstring that is open.
    closer: Option<&'static str>,
    /// Whether a docstring may start on the next line.
    expects_docstring: bool,
    /// Whether messages and other literals stay, so that only comments go.
    keeps_text: bool,
}

impl Reader {
    /// `language` is a path, or the name on a fence.
    pub fn new(language: &str) -> Self {
        const SLASHES: &str = "c h cc cpp hpp cs java kt kts scala go rs rust js jsx mjs cjs ts tsx \
            javascript typescript swift dart css scss less proto zig vue svelte gradle json prisma";
        const HASHES: &str = "py python rb ruby sh bash zsh yml yaml toml ex exs pl r dockerfile \
            makefile gemfile";
        let extension = language.rsplit(['.', '/']).next().unwrap_or_default().to_lowercase();
        let hashes = among(&extension, HASHES);
        let line_comments: &[&str] = match &extension {
            _ if hashes => &["#"],
            extension if among(extension, SLASHES) => &["//"],
            extension if among(extension, "sql lua hs elm") => &["--"],
            extension if among(extension, "clj el lisp scm ini") => &[";", "# "],
            _ => &["//", "# ", "-- ", "#!"],
        };
        Self {
            line_comments,
            has_block_comments: !hashes,
            closer: None,
            expects_docstring: true,
            keeps_text: false,
        }
    }

    pub fn keeping_text(language: &str) -> Self {
        Self { keeps_text: true, ..Self::new(language) }
    }

    /// Reads past a line that is not wanted. Few can open or close a comment.
    pub fn skip(&mut self, line: &str) {
        let bytes = line.as_bytes();
        let opens_comment = |at: usize| matches!(bytes[at..], [b'/', b'*', ..] | [b'<', b'!', ..]);
        let opens_docstring =
            matches!(bytes.trim_ascii_start(), [b'r', b'"' | b'\'', ..] | [b'"' | b'\'', ..]);
        let may_turn = match self.closer {
            Some(closer) => line.contains(closer),
            None => opens_docstring || memchr::memchr2_iter(b'/', b'<', bytes).any(opens_comment),
        };
        if may_turn {
            self.code(line);
        } else if !line.trim_end().is_empty() {
            self.expects_docstring = line.trim_end().ends_with(':');
        }
    }

    /// The part of the line that does something.
    pub fn code(&mut self, line: &str) -> String {
        /// What a comment or a literal may start with.
        const MARKS: [u8; 8] = *b"/<#-;\"'`";
        let mut rest = line.trim();
        let mut code = String::with_capacity(rest.len());
        if rest.is_empty() {
            return code;
        }
        if self.closer.is_none() {
            let docstring = rest.trim_start_matches('r');
            let quotes = ["\"\"\"", "'''"].into_iter().find(|q| docstring.starts_with(q));
            // Bare quotes may be closing what opened above the hunk.
            if let Some(quotes) = quotes.filter(|_| self.expects_docstring || docstring.len() > 5) {
                (self.closer, rest) = (Some(quotes), &docstring[3..]);
            } else if rest.starts_with("* ") {
                return code;
            } else if !self.keeps_text && is_label(rest) {
                return DROPPED_TEXT.to_owned();
            }
        }
        while let Some(next) = rest.chars().next() {
            if let Some(closer) = self.closer {
                let Some((_, after)) = rest.split_once(closer) else { break };
                (self.closer, rest) = (None, after);
                continue;
            }
            let plain = rest.bytes().take_while(|byte| !MARKS.contains(byte)).count();
            if plain > 0 {
                code.push_str(&rest[..plain]);
                rest = &rest[plain..];
                continue;
            }
            let after_blank = code.is_empty() || code.ends_with([' ', '\t', ';', '{', '(', '>']);
            let blocks = [("/*", "*/"), ("<!--", "-->")];
            let block = blocks.iter().find(|(open, _)| after_blank && rest.starts_with(open));
            if let Some((open, close)) = block.filter(|_| self.has_block_comments) {
                (self.closer, rest) = (Some(*close), &rest[open.len()..]);
            } else if after_blank && self.line_comments.iter().any(|c| rest.starts_with(c)) {
                break;
            } else if let Some(literal) = literal(rest, &code) {
                // A condition looks for a name, often to refuse it.
                let is_sought = ["if ", "elif ", "} else if ", "case ", "assert"]
                    .iter()
                    .any(|start| code.starts_with(start));
                let is_dropped = !self.keeps_text && (is_sought || is_message(literal, 3));
                code.push_str(if is_dropped { DROPPED_TEXT } else { literal });
                rest = &rest[literal.len()..];
            } else {
                code.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
        self.expects_docstring = code.trim_end().ends_with(':');
        // Text in markup, or in a comment that opened above the hunk.
        let pieces = || code.split_inclusive(['<', '>']);
        if self.keeps_text || !pieces().any(is_sentence) {
            return code;
        }
        pieces().filter(|piece| !is_sentence(piece)).collect()
    }
}

/// The string literal that the text starts with, quotes and all.
fn literal<'a>(text: &'a str, before: &str) -> Option<&'a str> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    // An apostrophe or a lifetime.
    if quote == '\''
        && before.ends_with(|c: char| c.is_alphanumeric() && c != 'f' || "&<".contains(c))
    {
        return None;
    }
    let mut ends = text.match_indices(quote).skip(1).map(|(end, _)| end);
    Some(ends.find(|&end| !text[..end].ends_with('\\')).map_or(text, |end| &text[..=end]))
}

/// A key whose value describes a setting or a step.
fn is_label(line: &str) -> bool {
    let Some((key, value)) = line.split_once([':', '=']) else { return false };
    let key = key.trim_matches([' ', '-', '"']);
    among(key, "description summary title help message comment") && !value.contains('(')
        || (key == "name" && is_message(value, 3))
}

/// Whether the text is words for people, not SQL or a command.
fn is_message(text: &str, fewest_words: usize) -> bool {
    const PROGRAMS: &str = "select insert update delete create alter pragma npm npx pip cargo go \
        docker kubectl curl git apt-get yarn pnpm";
    let mut words =
        text.split_whitespace().map(|word| word.trim_matches(['"', '\'', '`', '.', ',', ':']));
    let is_plain = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let first = words.clone().next().unwrap_or_default();
    let is_capitalised =
        first.starts_with(char::is_uppercase) && first.contains(char::is_lowercase);
    let is_program = !is_capitalised && among(&first.to_lowercase(), PROGRAMS);
    !is_program
        && words.clone().filter(is_plain).count() >= fewest_words
        && words.any(|word| word.contains(char::is_lowercase))
}

fn is_sentence(text: &str) -> bool {
    let is_english = |word: &str| {
        is_stop_word(word) && !among(word, "as in if for is not from and or with while do")
    };
    !text.contains(['=', '{', '_', '['])
        && text.split_whitespace().any(is_english)
        && is_message(text, 5)
}

/// Whether the line brings in a library or an image.
pub fn imports(code: &str) -> bool {
    let first = code.split([' ', '(']).find(|word| !word.is_empty()).unwrap_or_default();
    let is_local = ["\"./", "\"../", "'./", "'../", "from .", "crate::", "super::"];
    if is_local.iter().any(|sign| code.contains(sign)) {
        return false;
    }
    among(first, "import from use using require #include include extern gem image: FROM @import")
        || ["require(", " install ", " from \"", " from '"].iter().any(|sign| code.contains(sign))
        // An entry of Go's import block.
        || (code.starts_with('"') && code.trim_end().ends_with('"') && code.contains('/'))
}

/// Marks the words that the line switches off or forbids.
pub fn mark_negations(words: &mut Words, line: Range<usize>) {
    #[rustfmt::skip]
    let is_ban = |word: &str| matches!(word,
        "restricted" | "banned" | "forbidden" | "disallowed" | "deny" | "denylist" | "blocklist"
        | "unsupported" | "uninstall"
    );
    #[rustfmt::skip]
    let is_refusal = |word: &str| matches!(word,
        "no" | "not" | "without" | "disable" | "disabled" | "skip" | "never" | "avoid" | "remove"
        | "drop" | "legacy"
    );
    let is_off = |word: &str| matches!(word, "false" | "off" | "none" | "never" | "disabled");
    // Set from a refusal to the end of its name, and from an `off` back to the start of its key.
    let (mut refused, mut name, mut previous_name) = (false, line.start, line.start);
    let bans = line.clone().any(|index| is_ban(words.spelling(index)));
    for index in line.clone() {
        if refused || bans {
            words.list[index].mood = Mood::Refused;
        }
        refused |= is_refusal(words.spelling(index));
        let is_value = index == name
            && index > line.start
            && words.symbols_after(index - 1).contains([':', '=']);
        if is_value && is_off(words.spelling(index)) {
            words.list[previous_name..index].iter_mut().for_each(|word| word.mood = Mood::Refused);
        }
        if !words.symbols_after(index).is_empty() {
            (refused, previous_name, name) = (false, name, index + 1);
        }
    }
}
