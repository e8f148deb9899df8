//! Passwords after the word for one in a language other than English.

use std::sync::LazyLock;

use super::value::{is_literal, looks_made_up, looks_scrambled};
use super::{Spans, leading, near, span_of};

/// The words that also serve as names in code and settings, as in `DB_PASSWORT`.
pub const NAMES: [&str; 10] = [
    "passwort",
    "kennwort",
    "wachtwoord",
    "senha",
    "contrasena",
    "motdepasse",
    "passord",
    "adgangskode",
    "salasana",
    "haslo",
];

/// The others, in lower case. A word that inflects is given by its stem.
#[rustfmt::skip]
const WORDS: [&str; 29] = [
    "mot de passe", "mdp", "contraseña", "contrasenya", "clave", "palavra-passe", "parola", "parolă",
    "hasło", "heslo", "lozinka", "lösenord", "jelszó", "şifre", "kata sandi", "mật khẩu", "парол",
    "κωδικός", "パスワード", "密码", "密碼", "口令", "비밀번호", "패스워드", "كلمة المرور", "كلمة السر", "סיסמ",
    "पासवर्ड", "รหัสผ่าน",
];

static FIRST_BYTES: LazyLock<[bool; 256]> = LazyLock::new(|| {
    let mut table = [false; 256];
    for word in NAMES.iter().chain(&WORDS) {
        table[usize::from(word.as_bytes()[0])] = true;
    }
    table
});

/// What stands just before a value that is being stated: a sign, or the verb "is".
#[rustfmt::skip]
const STATING: [&str; 26] = [
    ":", "：", "=", "—", " -", " ist", " lautet", " est", " es", " é", " è", " is", " je", " to",
    " är", " er", " on", " это", " là", " adalah", "は", "是", "为", "為", "는", "คือ",
];

const OPENING: [char; 13] =
    [' ', '\t', '\u{a0}', '*', '"', '\'', '`', '«', '„', '“', '‘', '「', '『'];

pub fn find(text: &str, spans: &mut Spans) {
    for after in after_each_word(text) {
        if let Some(password) = password_in(sentence(after)) {
            // The sentence may have been cut short in the middle of it.
            let start = span_of(text, password).start;
            spans.push(span_of(text, value_at(&text[start..])));
        }
    }
}

pub fn mentions_a_password(text: &str) -> bool {
    after_each_word(text).next().is_some()
}

/// The text that follows each word for a password.
fn after_each_word(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.char_indices().filter_map(move |(at, first)| {
        // Only Latin words are sure to have a space before them.
        let is_inside_a_word = first.is_ascii() && previous.is_lowercase();
        previous = first;
        if is_inside_a_word || !first.is_alphabetic() {
            return None;
        }
        // Every word of every record comes here, so one byte rules most of them out.
        let first_byte = lower(first).encode_utf8(&mut [0; 4]).as_bytes()[0];
        if !FIRST_BYTES[usize::from(first_byte)] {
            return None;
        }
        let words = NAMES.iter().chain(&WORDS);
        let mut likely = words.filter(|word| word.as_bytes()[0] == first_byte);
        likely.find_map(|word| after_word(&text[at..], word))
    })
}

/// The rest of a text that starts with the word, in any letter case, and an ending such as `-et`.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    if !word.chars().all(|letter| rest.next().map(lower) == Some(letter)) {
        return None;
    }
    let rest = rest.as_str();
    if !word.ends_with(char::is_lowercase) {
        return Some(rest);
    }
    let ending = leading(near(rest), char::is_lowercase);
    (ending.chars().count() <= 2).then(|| &rest[ending.len()..])
}

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

fn sentence(text: &str) -> &str {
    let line = leading(near(text), |c| !matches!(c, '\n' | '。' | '|'));
    line.split(". ").next().unwrap_or(line)
}

/// Word order differs among languages, so any word of the sentence may be the password.
/// One that is not plainly stated must look like nothing else.
fn password_in(sentence: &str) -> Option<&str> {
    let mut rest = sentence;
    while let Some(start) = rest.find(|c: char| in_value(c) && !matches!(c, ':' | '=' | '*')) {
        let value = value_at(&rest[start..]);
        let before = sentence[..span_of(sentence, value).start].trim_end_matches(OPENING);
        let is_stated = before.is_empty() || STATING.iter().any(|sign| before.ends_with(sign));
        let looks_secret = if is_stated { looks_made_up(value) } else { looks_scrambled(value) };
        if looks_secret && is_literal(value) {
            return Some(value);
        }
        rest = &rest[start + value.len().max(1)..];
    }
    None
}

fn value_at(text: &str) -> &str {
    leading(text, in_value).trim_end_matches(['.', ':', '?', '*'])
}

fn in_value(c: char) -> bool {
    c.is_ascii_graphic() && !"\"'`,;()".contains(c)
}
