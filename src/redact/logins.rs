//! Passwords that follow a user's name: `admin / …`, and the lines of PostgreSQL's `.pgpass`.

use super::value::{is_literal, is_stand_in, looks_made_up, looks_scrambled};
use super::{Spans, languages, leading, line_before, near, span_of};

/// Accounts that products come with.
const USUAL_USERS: [&str; 7] =
    ["admin", "administrator", "root", "postgres", "sa", "guest", "demo"];
/// Words that announce a login.
const CUES: [&str; 11] = [
    "login",
    "log in",
    "logs in",
    "logged in",
    "sign in",
    "signs in",
    "credentials",
    "creds",
    "account",
    "user",
    "password",
];
/// What may stand between such a word and the login.
const JOINTS: [&str; 7] = [":", "=", "(", " is", " are", " with", " as"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn find(text: &str, spans: &mut Spans) {
    let mut done = 0;
    for at in memchr::memchr2_iter(b'/', b':', text.as_bytes()) {
        if at < done {
            continue;
        }
        if let Some(password) = pgpass(text, at).or_else(|| pair(text, at)) {
            done = span_of(text, password).end;
            spans.push(span_of(text, password));
        }
    }
}

/// The password of `host:port:database:user:password`, if `at` is its first colon.
fn pgpass(text: &str, at: usize) -> Option<&str> {
    let rest = text[at..].strip_prefix(':')?;
    let rest = leading(near(rest), |c| !c.is_whitespace() && !QUOTES.contains(&c));
    let mut fields = rest.splitn(4, ':');
    let port = fields.next()?;
    let names = [fields.next()?, fields.next()?];
    let password = fields.next()?.trim_end_matches(['.', ',']);

    let before = line_before(text, at);
    let host = last_name(before);
    let is_first_field = !before[..before.len() - host.len()].ends_with(':');
    let is_port = port == "*" || port.parse::<u16>().is_ok_and(|port| port >= 1024);
    let is_name = |name: &&str| {
        *name == "*" || (name.starts_with(char::is_alphabetic) && name.chars().all(in_name))
    };
    // A colon in a password is escaped, so a bare one makes a sixth field, as in an IPv6 address.
    let is_last_field = !password.replace("\\:", "").contains(':');
    let is_pgpass = is_first_field && is_port && names.iter().all(is_name) && is_last_field;
    (is_pgpass && !host.is_empty() && !is_stand_in(password)).then_some(password)
}

/// The password of `user / password`, `user/password` or `user:password`, if `at` is the sign.
fn pair(text: &str, at: usize) -> Option<&str> {
    let after = &text[at + 1..];
    if after.starts_with(char::is_whitespace) && !text[..at].ends_with(' ') {
        return None;
    }
    let line = line_before(text, at);
    let is_spaced = line.ends_with(' ') && after.starts_with(' ') && text[at..].starts_with('/');
    let (line, after) = if is_spaced { (line.trim_end(), &after[1..]) } else { (line, after) };

    let line = line.trim_end_matches(QUOTES);
    let user = last_name(line);
    let before = line[..line.len() - user.len()].trim_end_matches(QUOTES);
    let ends_value = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ",;)|".contains(c);
    let password = leading(near(after).trim_start_matches(QUOTES), |c| !ends_value(c));
    let password = password.trim_end_matches(['.', ':', '?']);
    let is_in_a_path = before.ends_with(['/', ':']) || password.contains(['/', ':']);
    if user.is_empty() || password.len() < 4 || is_in_a_path {
        return None;
    }

    let before = before.to_lowercase();
    let introduction = without_joint(&before);
    let is_usual_user = USUAL_USERS.iter().any(|usual| usual.eq_ignore_ascii_case(user));
    let is_announced = CUES.iter().any(|cue| introduction.ends_with(cue));
    // Without spaces it may be a path or an image's tag, so it takes more to be sure.
    let is_login =
        if is_spaced { is_announced || is_usual_user } else { is_announced && is_usual_user };
    let is_secret = if is_label_of_a_pair(introduction) && introduction != before.trim_end() {
        true
    } else if is_login {
        looks_made_up(password)
    } else {
        looks_scrambled(password)
            && (is_usual_user
                || CUES.iter().any(|cue| before.contains(cue))
                || languages::mentions_a_password(&before))
    };
    (is_secret && is_literal(password)).then_some(password)
}

fn without_joint(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '*']);
    let joined = JOINTS.iter().find_map(|joint| text.strip_suffix(joint));
    joined.unwrap_or(text).trim_end_matches([' ', '*', ')'])
}

/// Whether the text ends as `user / password` and `login/pass` do.
fn is_label_of_a_pair(text: &str) -> bool {
    let Some((first, second)) = text.rsplit_once('/') else { return false };
    let names_a_user =
        ["user", "name", "login", "mail"].iter().any(|end| first.trim_end().ends_with(end));
    names_a_user && matches!(second.trim_start(), "password" | "pass" | "passwd" | "pwd" | "pw")
}

fn last_name(text: &str) -> &str {
    &text[text.trim_end_matches(in_name).len()..]
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-@*".contains(c)
}
