//! The words by which code that carries out a decision can be known.

use crate::redact::redact;
use crate::text::terms::{is_stop_word, stem, terms};

const MAX_TERMS: usize = 8;

/// Found in any program, or in any decision.
const COMMON: &str = "use add make keep set get put run new old one two all each every per only both \
    none yes now later first last default option approach simple plain single separate same other own \
    existing current instead rather custom standard manual automatic basic full minimal small large fast \
    file folder directory path line code data value type name key string number list map array object \
    class function method module package library field table database store storage server client service \
    user request response error result state status config setting test check return import index item \
    time count size input output read write create update delete remove change move handle support build \
    local global static public private async true false null self main app api log message event model";

/// The text's uncommon words, stemmed. A compound such as `WebSocket` stays whole.
pub fn distinctive_terms(text: &str) -> Vec<String> {
    let common: Vec<_> = COMMON.split(' ').map(|word| stem(word.to_owned())).collect();
    let text = redact(text).replace(crate::redact::MARK, " ").to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !is_stop_word(word) && word.starts_with(char::is_alphabetic));
    let words =
        words.filter(|word| word.len() >= 3 || word.ends_with(|c: char| c.is_ascii_digit()));
    let stems = words.map(|word| stem(word.to_owned())).filter(|stem| !common.contains(stem));
    stems.collect::<indexmap::IndexSet<_>>().into_iter().take(MAX_TERMS).collect()
}

/// The indexes of the terms that some code uses.
pub fn used(wanted: &[String], code: &str) -> Vec<usize> {
    let own = terms(code);
    // A long term cannot be part of another word by chance: `sqlite` is in `SQLiteStore`.
    let joined = code.to_lowercase().replace(['_', '-'], "");
    let is_used = |term: &String| own.contains(term) || (term.len() >= 6 && joined.contains(term));
    (0..wanted.len()).filter(|&index| is_used(&wanted[index])).collect()
}

/// Whether it uses enough of them to be about the same thing.
pub fn uses(wanted: &[String], code: &str) -> bool {
    let needed = match wanted.len() {
        0 => return false,
        1 => 1,
        2..=5 => 2,
        _ => 3,
    };
    used(wanted, code).len() >= needed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_known_by_uncommon_words() {
        for (choice, code, about_it) in [
            ("An SQLite database", "db = SQLiteStore(path)", true),
            ("An SQLite database", "database = open_file(path)", false),
            ("WebSockets", "let feed = web_socket::connect(url);", true),
            ("Stream uploads in chunks", "for chunk in upload.parts():", true),
            ("Stream uploads in chunks", "stream = sys.stdout", false),
            ("Redis", "redistribute(load)", false),
            ("A single file", "single_file = true", false),
        ] {
            assert_eq!(uses(&distinctive_terms(choice), code), about_it, "{choice}: {code}");
        }
    }
}
