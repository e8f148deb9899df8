//! Home directories, which give away a login name.

use super::{Spans, ends_a_word, leading, near, span_of};

/// Folders beside the homes that belong to nobody.
const SHARED: [&str; 4] = ["Shared", "Public", "Default", "linuxbrew"];

pub fn find(text: &str) -> Spans {
    let mut spans = Spans::new();
    for at in memchr::memchr2_iter(b'/', b'\\', text.as_bytes()) {
        let drive = matches!(text.as_bytes()[..at], [.., letter, b':'] if letter.is_ascii_alphabetic())
            && ends_a_word(&text[..at - 2]);
        let path = near(&text[at..]);
        let (start, home) = if drive { (at - 2, windows(path)) } else { (at, unix(path)) };
        if let Some(home) = home.filter(|_| starts_a_path(&text[..start])) {
            spans.push(start..span_of(text, home).end);
        }
    }
    spans
}

/// Not `src/home/page` or `example.com/home/page`.
fn starts_a_path(before: &str) -> bool {
    let after_flag = ["file://", "file:///", " -I", " -L"].iter().any(|s| before.ends_with(s));
    after_flag
        || (ends_a_word(before) && !before.ends_with(['/', '.', '~', '_', '}', ')', ']', '*']))
}

/// The last part of the home directory that the path starts with.
fn unix(path: &str) -> Option<&str> {
    if path.starts_with("/root/") {
        return Some(&path[.."/root".len()]);
    }
    let parents = ["/home/", "/Users/", "/var/home/", "/usr/home/", "/mnt/c/Users/", "/c/Users/"];
    login(parents.iter().find_map(|parent| path.strip_prefix(parent))?)
}

fn windows(path: &str) -> Option<&str> {
    const SEPARATORS: [char; 2] = ['\\', '/'];
    let (parent, rest) = path.trim_start_matches(SEPARATORS).split_once(SEPARATORS)?;
    let rest = parent.eq_ignore_ascii_case("users").then(|| rest.trim_start_matches(SEPARATORS))?;
    let first = login(rest)?;
    // `C:\Users\Ada Lovelace\notes`
    let surname = rest[first.len()..].strip_prefix(' ').and_then(login);
    let in_path = |name: &&str| rest[span_of(rest, name).end..].starts_with(SEPARATORS);
    surname.filter(in_path).or(Some(first))
}

fn login(path: &str) -> Option<&str> {
    let name = leading(path, |c| c.is_alphanumeric() || "._-".contains(c)).trim_end_matches('.');
    (name.starts_with(char::is_alphanumeric) && !SHARED.contains(&name)).then_some(name)
}
