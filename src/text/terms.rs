//! Words as search sees them.

use std::borrow::Cow;

use indexmap::IndexSet;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// The text's lower-cased stems, in order and without English stop words.
///
/// Identifiers are split. One that is short or in two parts, such as `WebSocket`
/// or `sha256`, also gives its whole, since people spell those either way. Scripts written
/// without spaces give overlapping pairs of characters. No term holds a space or punctuation.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for run in runs(&normalized(text)).flat_map(by_script) {
        let mut parts = Vec::new();
        each_part(run, &mut |part| parts.push(part.to_owned()));
        let is_one_name = parts.len() == 2 || (parts.len() > 2 && run.len() <= 6);
        let whole = (is_one_name && !run.contains(is_unspaced)).then(|| parts.concat());
        let words = parts.into_iter().chain(whole).filter(|word| !is_stop_word(word));
        terms.extend(words.map(stem));
    }
    terms
}

/// The terms that a question is searched by: each once. A limit on their number bounds the cost.
pub fn question_terms(text: &str) -> IndexSet<String> {
    const MOST_TERMS: usize = 64;
    let mut distinct: IndexSet<_> = terms(text).into_iter().collect();
    distinct.truncate(MOST_TERMS);
    distinct
}

/// The text's lower-cased words with identifiers split, and nothing stemmed or dropped.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each_word(text, |word| words.push(word.to_owned()));
    words
}

/// As [`words`], without keeping them.
pub fn each_word(text: &str, mut visit: impl FnMut(&str)) {
    runs(&normalized(text)).for_each(|run| each_part(run, &mut visit));
}

/// The stem of a lower-cased word.
pub fn stem(word: String) -> String {
    if word.len() < 3 || word.len() > 40 || !word.bytes().all(|b| b.is_ascii_lowercase()) {
        return word;
    }
    match Stemmer::create(Algorithm::English).stem(&word) {
        Cow::Owned(stem) => stem,
        Cow::Borrowed(_) => word,
    }
}

#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "also" | "am" | "an" | "and" | "any" | "are" | "aren" | "as" | "at" | "be"
        | "because" | "been" | "being" | "but" | "by" | "can" | "cannot" | "could" | "couldn"
        | "did" | "didn" | "do" | "does" | "doesn" | "don" | "for" | "from" | "had" | "has"
        | "hasn" | "have" | "haven" | "he" | "her" | "here" | "his" | "how" | "i" | "if" | "in"
        | "into" | "is" | "isn" | "it" | "its" | "just" | "me" | "might" | "must" | "my" | "no"
        | "nor" | "not" | "of" | "on" | "onto" | "or" | "our" | "please" | "shall" | "she"
        | "should" | "shouldn" | "so" | "some" | "such" | "than" | "that" | "the" | "their"
        | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "to" | "too" | "us"
        | "very" | "was" | "wasn" | "we" | "were" | "what" | "when" | "where" | "which" | "while"
        | "who" | "whom" | "whose" | "why" | "will" | "with" | "would" | "wouldn" | "you" | "your"
    )
}

/// One spelling for full-width, composed and decomposed forms. Latin and Greek letters lose their
/// accents; in other scripts a mark makes another letter, so it stays.
fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let unaccented = |c: char| match c {
        '\u{c0}'..='\u{24f}' | '\u{386}'..='\u{3ce}' | '\u{1e00}'..='\u{1fff}' => {
            let mut base = None;
            decompose_canonical(c, |part| base = base.or(Some(part)));
            base.unwrap_or(c)
        }
        '’' => '\'',
        _ => c,
    };
    text.nfkc().map(unaccented).collect::<String>().replace('ß', "ss").into()
}

/// Unbroken runs of letters and digits, without the endings of English contractions.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '\'' || is_mark(c);
    text.split(move |c| !in_word(c)).filter(|word| !word.is_empty()).flat_map(|word| {
        let is_ending = |run: &str| {
            ["s", "t", "d", "m", "re", "ve", "ll"].iter().any(|end| run.eq_ignore_ascii_case(end))
        };
        let runs = word.split('\'').filter(|run| run.contains(char::is_alphanumeric)).enumerate();
        runs.filter(move |&(index, run)| index == 0 || !is_ending(run)).map(|(_, run)| run)
    })
}

/// Cuts a run where a script without spaces begins or ends, as around the name in `SQLiteを使う`.
fn by_script(mut run: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = is_unspaced(run.chars().next()?);
        let (piece, rest) =
            run.split_at(run.find(|c| is_unspaced(c) != first).unwrap_or(run.len()));
        run = rest;
        Some(piece)
    })
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

fn each_part(run: &str, visit: &mut impl FnMut(&str)) {
    if run.bytes().all(|b| b.is_ascii_lowercase()) || run.bytes().all(|b| b.is_ascii_digit()) {
        return visit(run);
    }
    let (mut chars, mut word) = (Vec::with_capacity(run.len()), String::with_capacity(run.len()));
    chars.extend(run.chars());
    let mut start = 0;
    for end in 1..=chars.len() {
        let (part, rest) = (&chars[start..end], &chars[end..]);
        if !part_ends(part, rest) {
            continue;
        }
        let width = if is_unspaced(part[0]) { part.len().min(2) } else { part.len() };
        for letters in part.windows(width) {
            word.clear();
            word.extend(letters);
            word.make_ascii_lowercase();
            if word.is_ascii() { visit(&word) } else { visit(&word.to_lowercase()) }
        }
        start = end;
    }
}

fn part_ends(part: &[char], rest: &[char]) -> bool {
    let (&[.., last], &[next, ref after @ ..]) = (part, rest) else { return true };
    if is_unspaced(last) != is_unspaced(next) {
        return true;
    }
    if next.is_ascii_digit() {
        // `sha256` is two words; `s3` and `i18n` are one.
        return part.len() >= 3 && part[part.len() - 3..].iter().all(|c| c.is_alphabetic());
    }
    if last.is_ascii_digit() && part[0].is_ascii_digit() {
        return true;
    }
    // `HTTPServer` is two words; `URLs` is one.
    let starts_a_word = match after {
        ['s', more @ ..] => more.first().is_some_and(|c| c.is_lowercase()),
        [second, ..] => second.is_lowercase(),
        [] => false,
    };
    next.is_uppercase() && (last.is_lowercase() || starts_a_word)
}

/// Whether the character's script puts no spaces between words, or joins particles to them.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' // Thai, Lao
        | '\u{3005}' | '\u{3040}'..='\u{30ff}' // Kana
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(text: &str) -> String {
        terms(text).join(" ")
    }

    #[test]
    fn words_are_stemmed_and_stop_words_go() {
        assert_eq!(joined("We don't retry the user’s Requests"), "retri user request");
        assert_eq!(terms("retries"), terms("retrying"));
        assert_eq!(joined(" -- '' ?!"), "");
    }

    #[test]
    fn identifiers_are_split() {
        for name in ["maxRetryCount", "max_retry_count", "MAX-RETRY-COUNT", "Max::retry.count"] {
            assert_eq!(joined(name), "max retri count");
        }
        assert_eq!(joined("parseHTTPHeader URLs"), "pars http header url");
        assert_eq!(joined("WebSocket"), "web socket websocket");
    }

    #[test]
    fn digits_are_kept() {
        assert_eq!(joined("sha256 UTF-8 s3 i18n 800 ms"), "sha 256 sha256 utf 8 s3 i18n 800 ms");
        assert_eq!(words("Base64Encode 30s"), ["base", "64", "encode", "30", "s"]);
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(joined("再試行はRedisで"), "再試 試行 行は redi で");
        assert_eq!(joined("保存はSQLiteで"), "保存 存は sq lite sqlite で");
        assert_eq!(terms("ｷｬｯｼｭ"), terms("キャッシュ"));
    }

    #[test]
    fn accents_go_only_where_they_are_optional() {
        assert_eq!(terms("Café Größe"), terms("cafe\u{301} grosse"));
        assert_eq!(joined("Новый हिन्दी"), "новый हिन्दी");
    }
}
