//! Tells a secret value from a word, a name in code, or a stand-in.

use super::MARK;

/// Whether the value stands for a secret: a variable, a template slot or a placeholder.
pub fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let wrapped = [("<", ">"), ("[", "]"), ("{", "}"), ("%", "%"), ("__", "__"), ("(", ")")];
    let opens = ["${", "$(", "{{", "#{", "%(", "<%", "$env:", "your", "op://", "vault:", "arn:"];
    let variable = value.strip_prefix('$').is_some_and(|name| {
        let in_one_case = !(has(name, u8::is_ascii_lowercase) && has(name, u8::is_ascii_uppercase));
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && (in_one_case || !has(name, u8::is_ascii_digit))
    });
    variable
        || value.starts_with(MARK)
        || !value.contains(|c: char| c.is_alphanumeric() && !matches!(c, 'x' | 'X'))
        || matches!(value, "%s" | "%v" | "%q")
        || wrapped.iter().any(|(open, close)| value.starts_with(open) && value.ends_with(close))
        || opens.iter().any(|open| lower.starts_with(open))
        || ["xxxxx", "***", "...", "…", "placeholder"].iter().any(|sign| lower.contains(sign))
        || is_usual_word(&lower)
}

#[rustfmt::skip]
fn is_usual_word(word: &str) -> bool {
    matches!(word,
        "true" | "false" | "null" | "none" | "nil" | "undefined" | "yes" | "no" | "on" | "off"
        | "str" | "string" | "text" | "bytes" | "bool" | "boolean" | "any" | "required"
        | "optional" | "empty" | "unset" | "hidden" | "masked" | "redacted" | "value" | "env"
        | "prompt" | "todo" | "tbd" | "password" | "passwd" | "pass" | "pwd" | "pw" | "secret"
        | "token" | "key" | "include" | "omit" | "same-origin" | "inherit" | "read" | "write"
    )
}

/// Whether the value reads as code or a location: `os.environ`, `DB_PASSWORD`, `/run/secrets/db`.
pub fn is_reference(value: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !looks_random(part)
    };
    let is_path = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    let lower = value.to_ascii_lowercase();
    let names_a_secret = ["pass", "pwd", "secret", "token", "key", "cred"]
        .iter()
        .any(|word| lower.ends_with(word) || lower.ends_with(&format!("{word}word")));
    (is_path && value.split('/').all(|part| !looks_random(part)))
        || value.contains("://")
        || (value.contains('.') && value.split('.').all(is_name))
        || (value.contains("::") && value.split("::").all(is_name))
        || (is_name(value) && !has(value, u8::is_ascii_digit) && names_a_secret)
        || (is_name(value) && value.contains('_') && !has(value, u8::is_ascii_lowercase))
}

/// Whether the value stands for itself.
pub fn is_literal(value: &str) -> bool {
    !is_stand_in(value) && !is_reference(value)
}

/// Whether the value could hardly be anything but a password, wherever it stands.
pub fn looks_scrambled(value: &str) -> bool {
    let mixes_cases = has(value, u8::is_ascii_lowercase) && has(value, u8::is_ascii_uppercase);
    let has_symbol = has(value, |b| b"!$%^&*".contains(b));
    let is_one_word = !value.contains(['/', '.', '_', '-', '=', '(', '[', '<']);
    is_one_word
        && mixes_cases
        && has(value, u8::is_ascii_digit)
        && (looks_random(value) || (has_symbol && value.len() >= 8))
}

/// Whether a machine made the value up: its kinds of character change too often for words.
pub fn looks_random(value: &str) -> bool {
    let changes = value.as_bytes().windows(2).filter(|pair| {
        let (a, b) = (pair[0], pair[1]);
        (a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
            && (a.is_ascii_digit() != b.is_ascii_digit()
                || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    });
    let needed = if has(value, u8::is_ascii_digit) { value.len() / 7 } else { value.len() / 4 };
    value.len() >= 12 && value.is_ascii() && changes.count() >= needed.clamp(4, 16)
}

/// Whether the value mixes letters with digits or symbols as passwords do and words do not.
pub fn looks_made_up(value: &str) -> bool {
    const TECHNICAL: [&str; 16] = [
        "sha", "md5", "aes", "rsa", "hs", "rs", "es", "ed25519", "base", "utf", "argon2", "pbkdf2",
        "oauth", "uuid", "x509", "hmac",
    ];
    let lower = value.to_ascii_lowercase();
    let is_term = |part: &str| {
        let rests = TECHNICAL.iter().filter_map(|term| part.strip_prefix(term));
        part.bytes().all(|b| b.is_ascii_alphabetic())
            || rests.into_iter().any(|rest| rest.len() <= 3)
    };
    let unit = lower.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_measure = (1..=4).contains(&(lower.len() - unit.len()))
        && !has(unit, u8::is_ascii_digit)
        && (unit.len() <= 5 || unit.starts_with('-'));
    value.len() >= 6
        && value.is_ascii()
        && has(value, u8::is_ascii_alphabetic)
        && has(value, |b| b.is_ascii_digit() || b"!@#$%^&*+".contains(b))
        && !is_measure
        && !lower.split(['-', '_', '/']).all(is_term)
}

/// Whether the value has the form of a git object's id, whole or abbreviated.
pub fn looks_like_commit(value: &str) -> bool {
    matches!(value.len(), 7..=12 | 40 | 64)
        && value.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn has(text: &str, kind: impl Fn(&u8) -> bool) -> bool {
    text.as_bytes().iter().any(kind)
}
