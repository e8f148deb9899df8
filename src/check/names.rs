//! Tells names from ordinary words by how they are written.

use super::lexicon;
use super::words::among;

/// What the option puts in backticks or spells as an identifier. Of a call, that is its name.
pub fn in_code(option: &str) -> impl Iterator<Item = &str> {
    let quoted = option.split('`').skip(1).step_by(2);
    let is_alone = !option.trim().contains(' ');
    let spelled = option.split([' ', '`']).filter(move |word| {
        let is_humped =
            word.contains(char::is_lowercase) && word.chars().skip(1).any(char::is_uppercase);
        let is_numbered = word.starts_with(char::is_alphabetic) && word.ends_with(char::is_numeric);
        let is_long_flag = word.strip_prefix("--").is_some_and(|name| name.contains('-'));
        is_humped
            || is_long_flag
            || is_numbered
            || word.trim_matches(['.', ':']).contains(['_', '.', ':'])
            || (is_alone && word.contains('-'))
            || (is_compound(word) && word.split('-').any(is_known_product))
    });
    let names = quoted.chain(spelled).filter_map(|name| name.split(['(', '<']).next());
    names.map(|name| name.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// A capital says little at the start of a phrase, and an acronym such as CSV names no product.
/// A word that is the whole option names one, unless it ends as English nouns do.
pub fn is_proper(option: &str, word: &str) -> bool {
    let written = option.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_english = ["ing", "ion", "ance", "ment", "ity", "ies", "ts", "es", "rs"]
        .iter()
        .any(|end| word.ends_with(end));
    let is_alone = written.clone().count() == 1;
    let is_known = || lexicon::concepts().any(|concept| concept.signs.contains(&word));
    let mut spellings =
        written.enumerate().filter(|(_, written)| written.eq_ignore_ascii_case(word));
    spellings.any(|(index, written)| {
        let is_acronym = written.len() <= 4 && !written.contains(char::is_lowercase);
        let is_capitalised = written.starts_with(char::is_uppercase);
        !is_acronym && ((is_alone && !is_english) || (is_capitalised && (index > 0 || is_known())))
    })
}

/// The names that have several parts, each of which could be another name. A path is not one:
/// its parts are where it lies.
pub fn compounds(text: &str) -> impl Iterator<Item = &str> {
    let hyphenated = text.split([' ', '`', ',']).filter(|word| is_compound(word));
    in_code(text).chain(hyphenated).filter(|name| !name.contains('/'))
}

/// `libgit2/isomorphic-git` is two packages, while `actions/setup-node` and `src/a-b.rs` are one name.
pub fn split_at_slashes(text: &str) -> Vec<&str> {
    let is_package = |part: &str| {
        !part.contains([' ', '.', '@']) && (is_compound(part) || part.ends_with(char::is_numeric))
    };
    if text.split('/').all(is_package) { text.split('/').collect() } else { vec![text] }
}

/// Whether the word is spelled as packages are: `node-redis`, but not "redis-backed".
fn is_compound(word: &str) -> bool {
    let Some((_, last)) = word.rsplit_once('-') else { return false };
    let is_adjective =
        last.ends_with("ed") || among(last, "only style like specific native side compatible");
    !is_adjective && !word.contains(char::is_uppercase)
}

fn is_known_product(word: &str) -> bool {
    lexicon::concepts().any(|concept| !concept.is_everyday && concept.names.contains(&word))
}
