//! The strings, conditions and words of a line in any language.
//!
//! Compiling a regular expression for this would take a tenth of the time of a whole question.

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Without its quotes.
    String(&'a [u8]),
    Operator(&'a [u8]),
    /// A number or a truth value.
    Value(&'a [u8]),
    Name(&'a [u8]),
}

pub fn tokens(line: &[u8]) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < line.len() {
        match string(line, at).or_else(|| operator(line, at)).or_else(|| word(&line[at..])) {
            Some((token, length)) => {
                found.push(token);
                at += length;
            }
            None => at += 1,
        }
    }
    found
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The string that starts here, and its length. An apostrophe beside a letter starts or ends none.
fn string(line: &[u8], at: usize) -> Option<(Token<'_>, usize)> {
    let opening = match line[at..] {
        [b'"' | b'`', ..] => at,
        [b'\'', ..] if !line[..at].last().is_some_and(is_in_word) => at,
        [b'b' | b'f' | b'r' | b'u', b'\'' | b'"', ..] => at + 1,
        _ => return None,
    };
    let quote = line[opening];
    let mut end = opening + 1;
    while *line.get(end)? != quote {
        end += if line[end] == b'\\' && quote != b'`' { 2 } else { 1 };
    }
    if quote == b'\'' && line.get(end + 1).is_some_and(is_in_word) {
        return None;
    }
    Some((Token::String(&line[opening + 1..end]), end + 1 - at))
}

/// A sign that also marks pointers, types or options is an operator only between spaces.
fn operator(line: &[u8], at: usize) -> Option<(Token<'_>, usize)> {
    let is_after_space = line[..at].last().is_some_and(u8::is_ascii_whitespace);
    let rest = &line[at..];
    let length = match rest {
        [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
        [b'<' | b'>' | b'=' | b'!', b'=', more @ ..] => {
            2 + more.iter().take_while(|&&byte| byte == b'=').count()
        }
        [b'<' | b'>' | b'*' | b'/' | b'%' | b'+' | b'-', next, ..]
            if is_after_space && next.is_ascii_whitespace() =>
        {
            1
        }
        [b'!', ..] => 1,
        _ => return None,
    };
    Some((Token::Operator(&rest[..length]), length))
}

fn word(text: &[u8]) -> Option<(Token<'_>, usize)> {
    let word = &text[..text.iter().take_while(|byte| is_in_word(byte)).count()];
    let is_truth = word.eq_ignore_ascii_case(b"true") || word.eq_ignore_ascii_case(b"false");
    let token = if is_truth || word.first()?.is_ascii_digit() {
        Token::Value(word)
    } else if matches!(word, b"not" | b"and" | b"or") {
        Token::Operator(word)
    } else {
        Token::Name(word)
    };
    Some((token, word.len()))
}

#[cfg(test)]
mod tests {
    use super::Token::{Name, Operator, String, Value};
    use super::tokens;

    #[test]
    fn a_line_comes_apart() {
        assert_eq!(
            tokens(br#"if not a*b <= 3: say(f'it\'s', "x - y", True)"#),
            [
                Name(b"if"),
                Operator(b"not"),
                Name(b"a"),
                Name(b"b"),
                Operator(b"<="),
                Value(b"3"),
                Name(b"say"),
                String(br"it\'s"),
                String(b"x - y"),
                Value(b"True"),
            ]
        );
    }

    #[test]
    fn apostrophes_and_open_quotes_are_no_strings() {
        assert_eq!(tokens(b"&'a x, &'b"), [Name(b"a"), Name(b"x"), Name(b"b")]);
        assert_eq!(tokens(b"don't \"end\\"), [Name(b"don"), Name(b"t"), Name(b"end")]);
    }
}
