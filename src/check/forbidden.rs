//! Code that a decision forbids. Unlike a rejected option, it is checked to the letter.

use super::code::Reader;
use super::proposal::{Passage, Proposal, Statement};
use super::words::{Mood, Phrase};

/// An added line that has the code, or a sentence that asks for it.
pub(super) fn first_place<'a>(
    proposal: &'a Proposal,
    code: &str,
) -> Option<(&'a Passage, &'a Statement)> {
    proposal.passages.iter().find_map(|passage| {
        let (_, statement) =
            passage.every_statement().enumerate().find(|&(number, statement)| {
                if !holds(&statement.text, code) {
                    return false;
                }
                if passage.role.is_none() {
                    return is_asked_for(passage, number, code);
                }
                let mut reader = Reader::keeping_text(passage.path.as_deref().unwrap_or_default());
                holds(&reader.code(&statement.text), code)
                    && !was_there(proposal, passage, statement, code)
            })?;
        Some((passage, statement))
    })
}

impl Proposal {
    /// A quick test that passes wherever the check of this forbidden code would find something.
    pub fn may_add(&self, code: &str) -> bool {
        let longest = tokens(code).max_by_key(|token| token.len()).unwrap_or_default();
        let mut statements = self.passages.iter().flat_map(Passage::every_statement);
        statements.any(|statement| statement.text.contains(longest))
    }
}

/// Whether the line only moved, or a file's uses of the code are edited without becoming more.
fn was_there(proposal: &Proposal, passage: &Passage, statement: &Statement, code: &str) -> bool {
    let mut removed = proposal.removed.iter().flat_map(|file| file.code.lines());
    if removed.any(|line| line.trim() == statement.text.trim()) {
        return true;
    }
    let own = proposal.removed.iter().filter(|file| file.path == passage.path);
    let before = own.flat_map(|file| file.code.lines()).filter(|line| holds(line, code)).count();
    passage.every_statement().filter(|added| holds(&added.text, code)).count() <= before
}

fn is_asked_for(passage: &Passage, statement: usize, code: &str) -> bool {
    let phrase = Phrase::new(&code.to_lowercase());
    let mut first_words =
        passage.words.with_phrase(&phrase).map(|run| &passage.words.list[run.start]);
    first_words.any(|word| word.statement == statement && word.mood == Mood::Affirmed)
}

/// Whether a line has the code's whole names and its symbols in order, however they are spaced.
fn holds(line: &str, code: &str) -> bool {
    let wanted: Vec<_> = tokens(code).collect();
    let line: Vec<_> = tokens(line).collect();
    !wanted.is_empty() && line.windows(wanted.len()).any(|run| run == wanted)
}

/// Each name or number, and each symbol.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let name_length = text.find(|c| !is_in_name(c)).unwrap_or(text.len());
        let (token, rest) = text.split_at(name_length.max(first.len_utf8()));
        text = rest;
        Some(token)
    })
}
