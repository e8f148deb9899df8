//! The other ADRs, and the repository's paths, that a text names.

use indexmap::IndexSet;

use super::outline::words;

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let tokens = text.split(|c: char| !c.is_alphanumeric() && !"._-/@+".contains(c));
    tokens.map(|token| token.trim_end_matches('.')).filter(|token| !token.is_empty())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What may be paths from the repository's root: each one as written, and as a link from `file`.
pub fn paths(text: &str, file: &str) -> IndexSet<String> {
    let named = tokens(text).filter(|token| token.contains(['/', '.']) && !token.starts_with("//"));
    let from = |start: &str, token: &str| {
        let mut parts = Vec::new();
        for part in start.split('/').chain(token.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        (!parts.is_empty()).then(|| parts.join("/"))
    };
    let linked =
        |token: &str| token.starts_with("../").then(|| from(folder(file), token)).flatten();
    named.filter_map(|token| linked(token).or_else(|| from("", token))).collect()
}

/// Which of `all` the text names: by file name, or else by the numbers that it opens with.
pub fn adrs<'a>(text: &str, from: &str, all: &[&'a str]) -> Vec<&'a str> {
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut fitting: Vec<_> =
            all.iter().copied().filter(|&path| path != from && fits(path)).collect();
        if fitting.len() > 1 {
            fitting.retain(|path| folder(path) == folder(from));
        }
        fitting.pop().filter(|_| fitting.is_empty())
    };
    let is_named = |path: &str, token: &str| {
        let (name, token) = (file_name(path), file_name(token));
        name == token
            || token.contains('-') && name.rsplit_once('.').is_some_and(|(stem, _)| stem == token)
    };
    let named: IndexSet<_> =
        tokens(text).filter_map(|token| only(&|path| is_named(path, token))).collect();
    if !named.is_empty() {
        return named.into_iter().collect();
    }
    let leading = text.split(|c: char| !c.is_alphanumeric()).take_while(|word| {
        let is_filler =
            !word.contains(char::is_lowercase) || matches!(*word, "adr" | "and" | "doc" | "ref");
        // A year begins a date, whose month and day are not numbers of ADRs.
        is_filler && number(word).is_none_or(|number| number < 1900)
    });
    let numbered =
        |wanted| only(&|path| words(file_name(path)).split(' ').find_map(number) == Some(wanted));
    leading.filter_map(number).filter_map(numbered).collect::<IndexSet<_>>().into_iter().collect()
}

fn number(word: &str) -> Option<u32> {
    word.to_lowercase().trim_start_matches("adr").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adrs_by_link_or_number() {
        let all = ["a/0001-one.md", "a/adr-002-two.md", "b/0001-other.md", "a/0003-three.md"];
        let found = |text| adrs(text, "a/0003-three.md", &all);
        assert_eq!(found("[2. Two](./0001-one.md#top)"), ["a/0001-one.md"]);
        assert_eq!(
            found("ADR-0001 and ADR002, which had 3 flaws"),
            ["a/0001-one.md", "a/adr-002-two.md"]
        );
        assert!(found("the plan of version 2").is_empty() && found("2020-01-02").is_empty());
    }

    #[test]
    fn paths_from_the_root_or_the_file() {
        let text = "See `src/a.py:3`, [b](../../lib/b.rs) and ../../../out. Not https://x.org/y.";
        assert_eq!(Vec::from_iter(paths(text, "docs/adr/1.md")), ["src/a.py", "lib/b.rs"]);
    }
}
