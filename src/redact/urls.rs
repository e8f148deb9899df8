//! Credentials in URLs and connection strings. Those in a query have names, and are found as such.

use super::value::{is_stand_in, looks_random};
use super::{Spans, leading, span_of};

/// Whoever knows the rest of the path can post.
const WEBHOOKS: [&str; 5] = [
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
];

pub fn find(text: &str, spans: &mut Spans) {
    for rest in text.split("://").skip(1) {
        let url = leading(rest, in_url);
        spans.extend(credential(url).or_else(|| webhook(url)).map(|secret| span_of(text, secret)));
    }
    // Go's MySQL driver: `user:password@tcp(host)/name`.
    for before in text.rsplit("@tcp(").skip(1) {
        let login = before.rsplit(|c| !in_url(c)).next().and_then(|login| login.split_once(':'));
        let password = login.map(|(_, password)| password).filter(|word| !is_stand_in(word));
        spans.extend(password.map(|password| span_of(text, password)));
    }
}

fn in_url(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '"' | '\'' | '`')
}

fn credential(url: &str) -> Option<&str> {
    let first = url.find('@')?;
    // People leave `@` and `/` in passwords unescaped.
    let rest = leading(&url[first..], |c| !matches!(c, '?' | ',' | ';' | ')'));
    let host = leading(rest, |c| c != '/');
    let is_whole = host.contains(['.', ':']) || !url[..first].contains(':');
    let login = &url[..first + if is_whole { host } else { rest }.rfind('@')?];
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let port = leading(password, |c| c.is_ascii_digit());
    let is_host = user.contains(['/', '?', '#'])
        || (!port.is_empty() && password[port.len()..].starts_with(['/', '?']))
        || (user.starts_with('[') && !user.ends_with(']'));
    match password {
        _ if is_host => None,
        "" | "x-oauth-basic" => looks_random(user).then_some(user),
        _ => (!is_stand_in(password)).then_some(password),
    }
}

fn webhook(url: &str) -> Option<&str> {
    let path = WEBHOOKS.iter().find_map(|hook| url.strip_prefix(hook))?;
    let path = leading(path, |c| c.is_ascii_alphanumeric() || "/_-".contains(c));
    (path.len() >= 24 && !is_stand_in(path)).then_some(path)
}
