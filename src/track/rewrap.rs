//! Follows lines word by word through a hunk that replaced them.

use crate::model::{MatchState, diff};

/// Larger hunks are rewrites, in which no line is followed.
const MOST_WORDS: usize = 40_000;

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a [u8],
    line: usize,
}

/// Which old line each new line descends from: exactly if only the line breaks moved, and
/// changed if they share most of their words.
pub fn descent(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize, MatchState)> {
    let (old_words, new_words) = (words(old), words(new));
    if old_words.len() + new_words.len() > MOST_WORDS {
        return Vec::new();
    }
    let hunks = diff::between(&texts(&old_words), &texts(&new_words));
    let sizes = |words: &[Word<'_>], lines: usize| {
        let mut sizes = vec![0; lines];
        words.iter().for_each(|word| sizes[word.line] += word.text.len());
        sizes
    };
    let (old_sizes, new_sizes) = (sizes(&old_words, old.len()), sizes(&new_words, new.len()));
    // Pairs of lines that share words, with the shared length, in order on both sides.
    let mut shared: Vec<(usize, usize, usize)> = Vec::new();
    for (from, to) in diff::unchanged(&hunks, old_words.len()) {
        let (from, to, size) =
            (old_words[from].line, new_words[to].line, old_words[from].text.len());
        match shared.last_mut() {
            Some(last) if (last.0, last.1) == (from, to) => last.2 += size,
            _ => shared.push((from, to, size)),
        }
    }
    let (mut old_edited, mut new_edited) = (vec![false; old.len()], vec![false; new.len()]);
    for hunk in &hunks {
        old_words[hunk.old.clone()].iter().for_each(|word| old_edited[word.line] = true);
        new_words[hunk.new.clone()].iter().for_each(|word| new_edited[word.line] = true);
    }
    let mut descent = Vec::new();
    for group in shared.chunk_by(|a, b| a.0 == b.0 || a.1 == b.1) {
        let (first, last) = (group[0], group[group.len() - 1]);
        let size: usize = group.iter().map(|pair| pair.2).sum();
        let old_size: usize = old_sizes[first.0..=last.0].iter().sum();
        let new_size: usize = new_sizes[first.1..=last.1].iter().sum();
        // Words that came or went right beside the group may be part of the same statement.
        let is_beside = |edited: &[bool], first: usize, last: usize| {
            edited[first.saturating_sub(1)..edited.len().min(last + 2)].contains(&true)
        };
        let rewrapped = group.len() > 1
            && !is_beside(&old_edited, first.0, last.0)
            && !is_beside(&new_edited, first.1, last.1);
        for &(from, to, shared) in group {
            if rewrapped {
                descent.push((from, to, MatchState::Exact));
            } else if size * 2 >= old_size.min(new_size).max(old_size.max(new_size) / 2)
                && shared * 3 >= old_sizes[from].min(new_sizes[to])
            {
                descent.push((from, to, MatchState::Changed));
            }
        }
        // A closing bracket on a line of its own has no words, and belongs to the lines above.
        if rewrapped {
            let closers = (first.1..new.len()).take_while(|&to| to <= last.1 || new_sizes[to] == 0);
            let closers =
                closers.filter(|&to| new_sizes[to] == 0 && !new[to].trim_ascii().is_empty());
            descent.extend(closers.map(|to| (last.0, to, MatchState::Exact)));
        }
    }
    descent
}

fn texts<'a>(words: &[Word<'a>]) -> Vec<&'a [u8]> {
    words.iter().map(|word| word.text).collect()
}

/// The words and operators of the lines, without what a formatter adds or moves: brackets,
/// commas, quotes and comment marks.
fn words<'a>(lines: &[&'a [u8]]) -> Vec<Word<'a>> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut words = Vec::new();
    for (line, text) in lines.iter().enumerate() {
        let text = text.trim_ascii();
        let marks = text.iter().take_while(|byte| b"/#*!>-".contains(byte)).count();
        let is_comment = text.get(marks).is_none_or(u8::is_ascii_whitespace);
        let text = if is_comment { &text[marks..] } else { text };
        let pieces = text.chunk_by(|&a, &b| is_word(a) && is_word(b));
        let pieces =
            pieces.filter(|piece| piece[0] > b' ' && !b"(){}[],;'\"\\".contains(&piece[0]));
        words.extend(pieces.map(|text| Word { text, line }));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::split;

    fn states(old: &str, new: &str) -> Vec<(usize, usize, MatchState)> {
        descent(
            &split(old.as_bytes()).collect::<Vec<_>>(),
            &split(new.as_bytes()).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_call_spread_over_lines_is_the_same_call() {
        let found = states("send(host, port)\n", "send(\n    host,\n    port,\n)\n");
        assert_eq!(found, [0, 1, 2, 3].map(|line| (0, line, MatchState::Exact)));
    }

    #[test]
    fn an_edit_is_changed_and_other_code_is_neither() {
        assert_eq!(states("timeout = 30\n", "timeout = 45\n"), [(0, 0, MatchState::Changed)]);
        assert_eq!(states("timeout = 30\n", "print(report)\n"), []);
    }
}
