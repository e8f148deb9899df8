//! Home directories, which give away a login name.

use super::{Spans, ends_a_word, leading, line_before, near, span_of};

/// Folders beside the homes that belong to nobody.
const SHARED: [&str; 4] = ["Shared", "Public", "Default", "linuxbrew"];

/// Names of a site's pages. Sites keep these from being taken as logins, and nobody is called by one.
const PAGES: &str = "about account activity alerts analytics archive billing bookmarks browse \
    calendar cart categories chat checkout comments contact dashboard details discover drafts edit \
    events explore faq favorites favourites feed following friends gallery groups help history \
    home inbox index latest library list login logout main members menu messages new news \
    notifications onboarding orders overview people popular posts preferences pricing privacy \
    products profile recent register reports saved search settings signin signup start stats \
    stories summary tasks terms timeline trending welcome";

pub fn find(text: &str) -> Spans {
    let mut spans = Spans::new();
    for at in memchr::memchr2_iter(b'/', b'\\', text.as_bytes()) {
        let drive = matches!(text.as_bytes()[..at], [.., letter, b':'] if letter.is_ascii_alphabetic())
            && ends_a_word(&text[..at - 2]);
        let path = near(&text[at..]);
        let (start, home) = if drive { (at - 2, windows(path)) } else { (at, unix(path)) };
        if let Some(home) = home
            && starts_a_path(&text[..start])
            && (drive || !is_route(line_before(text, at), path, home))
        {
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

/// Whether a path such as `/Users/42` or `/home/feed` is a web route. `name` is the part of `rest`
/// that would be the login, and `before` is the line so far.
fn is_route(before: &str, rest: &str, name: &str) -> bool {
    const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    const NOUNS: [&str; 7] = ["route", "router", "endpoint", "url", "href", "redirect", "page"];
    let path = leading(rest, |c| !c.is_whitespace() && !"\"'`),".contains(c));
    let words_before = before.rsplit(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty());

    let follows_a_method = words_before.clone().next().is_some_and(|word| METHODS.contains(&word));
    let is_an_id = name.starts_with(|c: char| c.is_ascii_digit()) || is_uuid(name) || name == "me";
    let has_query = path.split_once('?').is_some_and(|(_, query)| query.contains('='));
    let has_slot = path.contains("/{id}") || path.contains("/:id");
    if follows_a_method || has_query || has_slot {
        return true;
    }
    // A hidden folder or a file's extension outweighs what follows.
    if path.trim_end_matches('.').contains('.') {
        return false;
    }
    let is_noun =
        |word: &str| NOUNS.iter().any(|noun| noun.eq_ignore_ascii_case(word.trim_end_matches('s')));
    let next_word = leading(rest[path.len()..].trim_start_matches([' ', '`']), char::is_alphabetic);
    let is_a_page = PAGES.split(' ').any(|page| page.eq_ignore_ascii_case(name));
    is_an_id || is_a_page || is_noun(next_word) || words_before.take(3).any(is_noun)
}

fn is_uuid(name: &str) -> bool {
    name.len() == 36 && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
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
