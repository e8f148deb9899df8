//! Values that a name beside them marks as secret: `DB_PASSWORD=…`, `--token …`, `Bearer …`.

use super::value::{
    has, is_reference, is_stand_in, looks_like_commit, looks_made_up, looks_random,
};
use super::{Spans, languages, leading, line_before, near, span_of};

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    /// People choose these, so any word may be one.
    Password,
    /// Machines make these.
    Token,
    /// Most keys and signatures are not secret.
    Doubtful,
}

/// How surely the value is given to the name.
#[derive(Clone, Copy, PartialEq)]
enum Bond {
    /// `name="value"`, `NAME=value`: a literal.
    Literal,
    /// `name: value`, `name = value`: a literal, code or prose.
    Assigned,
    /// `name is value`, `name value`: mostly prose.
    Beside,
}

const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];

pub fn find(text: &str, spans: &mut Spans) {
    let mut done = 0;
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    for word in text.split(|c| !in_name(c)).filter(|word| word.len() >= 2) {
        let span = span_of(text, word);
        if span.start < done {
            continue;
        }
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let secret = name_kind(word, before)
            .and_then(|kind| named_value(kind, word, before, after))
            .or_else(|| command_value(word, before, after));
        if let Some(secret) = secret {
            done = span_of(text, secret).end;
            spans.push(span_of(text, secret));
        }
    }
}

pub fn name_kind(name: &str, before: &str) -> Option<Name> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '_' | '-'));
    let name = ["prod", "production", "staging", "dev", "value", "base", "data"]
        .iter()
        .find_map(|qualifier| strip_word(name, qualifier))
        .unwrap_or(name);
    let ends = |name: &str, ends: &[&str]| ends.iter().any(|end| strip_end(name, end).is_some());
    // As a word of its own: not `bypass` or `oauth`.
    let last_word = |end: &&str| {
        strip_end(name, end).is_some_and(|rest| {
            rest.is_empty()
                || rest.ends_with(['_', '-'])
                || (rest.ends_with(char::is_lowercase)
                    && name[rest.len()..].starts_with(char::is_uppercase))
        })
    };
    if strip_end(name, "secret").is_some_and(|rest| ends(rest, &["existing", "pull"])) {
        // Kubernetes: the name of an object.
        None
    } else if ends(
        name,
        &[
            "password",
            "passwd",
            "passphrase",
            "passcode",
            "secret",
            "sshpass",
            "storepass",
            "keypass",
        ],
    ) || languages::NAMES.iter().any(last_word)
    {
        Some(Name::Password)
    } else if ["pass", "pwd", "pw"].iter().any(last_word) {
        Some(if name.len() > 4 || name == "Pwd" { Name::Password } else { Name::Token })
    } else if let Some(owner) = strip_word(name, "key") {
        let owner = if owner.is_empty() { before.strip_suffix(' ').unwrap_or("") } else { owner };
        #[rustfmt::skip]
        let secret = [
            "api", "access", "secret", "private", "signing", "encryption", "master", "account",
            "auth", "license", "app", "client", "subscription",
        ];
        let public = ["public", "pub", "cache", "idempotency", "primary", "partition", "host"];
        let kind = if ends(owner, &secret) { Name::Token } else { Name::Doubtful };
        (!ends(owner, &public)).then_some(kind)
    } else if ends(name, &["token", "credential", "credentials", "authorization", "bearer"]) {
        Some(Name::Token)
    } else {
        let doubtful = ["auth", "sig", "signature", "cookie", "sessionid", "sid", "pat", "pepper"];
        doubtful.iter().any(last_word).then_some(Name::Doubtful)
    }
}

fn strip_word<'a>(name: &'a str, word: &str) -> Option<&'a str> {
    strip_end(name, word).map(|rest| rest.trim_end_matches(['_', '-']))
}

/// Blind to case.
fn strip_end<'a>(name: &'a str, end: &str) -> Option<&'a str> {
    let (rest, last) = name.split_at_checked(name.len().checked_sub(end.len())?)?;
    last.eq_ignore_ascii_case(end).then_some(rest)
}

fn named_value<'a>(kind: Name, name: &str, before: &str, after: &'a str) -> Option<&'a str> {
    let (mut bond, rest) = bond(name, before, after)?;
    let quoted = quoted(rest);
    let rest = without_scheme(quoted.unwrap_or_else(|| rest.trim_start_matches(QUOTES)));
    let start = if quoted.is_some() { rest } else { bare(near(rest)) };
    let following = &rest[start.len()..];
    let is_code = quoted.is_none()
        && (following.starts_with(['(', '[', '<']) && !following.starts_with("</"))
        && !looks_made_up(start);
    if is_code || is_stand_in(start) || is_stand_in(leading(near(rest), |c| !c.is_whitespace())) {
        return None;
    }
    if is_reference(start)
        && (quoted.is_none() || !start.contains(char::is_lowercase) || start.contains('/'))
    {
        return None;
    }
    // A line of YAML or INI, where a sentence would go on.
    let is_setting = before.trim_end_matches(BLANKS).bytes().last().is_none_or(|b| b == b'\n')
        && following
            .trim_start_matches(BLANKS)
            .bytes()
            .next()
            .is_none_or(|b| b"\r\n#".contains(&b))
        && (name.contains('_') || name.starts_with(char::is_lowercase));
    if bond == Bond::Assigned && (quoted.is_some() || is_setting) {
        bond = Bond::Literal;
    }
    let is_phrase = start.contains(' ');
    let is_secret = match (kind, bond) {
        (Name::Password, Bond::Literal) if is_phrase => {
            // Labels and messages start with a capital.
            !start.starts_with(char::is_uppercase) || looks_made_up(start)
        }
        _ if is_phrase => false,
        // The next assignment of a command line.
        (_, Bond::Beside) if start.trim_end_matches('=').contains('=') => false,
        (Name::Password, Bond::Literal) => start.len() >= 4,
        (Name::Password, _) if !looks_like_commit(start) => {
            looks_made_up(start) || looks_random(start)
        }
        (Name::Token, Bond::Literal) => {
            let is_long = start.len() >= 16 && !start.contains(['_', '-', '.']);
            start.len() >= 8 && (looks_made_up(start) || looks_random(start) || is_long)
        }
        (Name::Token | Name::Password, Bond::Assigned) if looks_like_commit(start) => {
            start.len() > 12
        }
        (Name::Token, Bond::Assigned) => {
            looks_random(start) || (start.len() >= 10 && looks_made_up(start))
        }
        // `STRIPE_KEY=` and `&key=` hold secrets; `key: ` holds anything.
        (Name::Doubtful, Bond::Literal)
            if before.ends_with(['?', '&']) || !has(name, u8::is_ascii_lowercase) =>
        {
            start.len() >= 16 && looks_random(start)
        }
        (Name::Doubtful, _) => {
            // Digests and fingerprints.
            let is_hex = start.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
            let is_published = ["pk_", "ssh-", "AAAA"].iter().any(|kind| start.starts_with(kind));
            !is_published && start.len() >= 20 && looks_random(start) && !is_hex
        }
        _ => start.len() >= 16 && looks_random(start) && !looks_like_commit(start),
    };
    is_secret.then(|| if quoted.is_some() { start } else { bare(rest) })
}

/// What joins the name to its value, and the text from the value on.
fn bond<'a>(name: &str, before: &str, after: &'a str) -> Option<(Bond, &'a str)> {
    if before.ends_with('<') {
        return after.strip_prefix('>').map(|rest| (Bond::Literal, rest));
    }
    let closed = after.trim_start_matches(['"', '\'', '`', '\\', ']', '*']);
    let spaced = closed.trim_start_matches(BLANKS);
    let operator =
        ["=>", ":=", "?=", "==", "::", "=", ":"].iter().find(|o| spaced.starts_with(**o));
    if let Some(&operator) = operator {
        let rest = &spaced[operator.len()..];
        let value = rest.trim_start_matches("** ").trim_start_matches(BLANKS);
        // `password: &str = "…"`
        let typed = leading(near(value), |c| c.is_alphanumeric() || "&'_ ".contains(c));
        let initial = value[typed.len()..].strip_prefix("= ").filter(|v| v.starts_with(QUOTES));
        return match operator {
            "::" => None,
            "==" => Some((Bond::Assigned, value.trim_start_matches(['=', ' ']))),
            "=" if after.len() == value.len() + 1 => Some((Bond::Literal, value)),
            ":" => Some((Bond::Assigned, initial.unwrap_or(value))),
            _ => Some((Bond::Assigned, value)),
        };
    }
    // `setPassword("…")`, `set("password", "…")`, `key="password" value="…"`
    let argument = ["(", ", ", ",", " value="].iter().find_map(|joint| closed.strip_prefix(joint));
    if let Some(value) = argument.filter(|value| value.starts_with(QUOTES)) {
        return Some((Bond::Beside, value));
    }
    // Kubernetes: `name: DB_PASSWORD`, and `value: …` on the next line.
    if let Some(value) = closed.trim_start().strip_prefix("value: ") {
        return Some((Bond::Assigned, value));
    }
    if spaced.len() == closed.len() {
        return None;
    }
    let verbs = ["is now ", "is set to ", "is still ", "is: ", "is ", "was ", "set to ", "to "];
    // "The password for the replica is …"
    let owner = spaced.strip_prefix("for ").or_else(|| spaced.strip_prefix("of "));
    let owner =
        owner.map(|owner| leading(near(owner), |c| c.is_alphanumeric() || " -_".contains(c)));
    let verb = owner.and_then(|owner| Some(span_of(spaced, owner).start + owner.find(" is ")? + 1));
    let spaced = &spaced[verb.unwrap_or(0)..];
    let value = verbs.iter().find_map(|verb| spaced.strip_prefix(verb)).unwrap_or(spaced);
    let is_sql = name == "PASSWORD" && value.starts_with('\'');
    let is_stated = spaced.starts_with("is ") && value.starts_with(['"', '\'']);
    Some((if is_sql || is_stated { Bond::Literal } else { Bond::Beside }, value))
}

/// Secrets that a command or statement takes without naming them.
fn command_value<'a>(word: &'a str, before: &str, after: &'a str) -> Option<&'a str> {
    let line = || line_before(before, before.len());
    let runs = |programs: &[&str]| programs.iter().any(|program| line().contains(program));
    let is_sql = || word == "BY" || runs(&["user ", "grant ", "role "]);
    let argument = || {
        let rest = after.strip_prefix([' ', '='])?;
        Some(quoted(rest).unwrap_or_else(|| bare(near(rest))))
    };
    let value = match word {
        "-u" | "--user" if runs(&["curl "]) => argument()?.split_once(':')?.1,
        "auth" | "HTTPBasicAuth" => {
            let pair = after.trim_start_matches('=').strip_prefix('(')?;
            quoted(near(pair).split_once(',')?.1.trim_start())?
        }
        "-p" if runs(&["sshpass", " login "]) => argument()?,
        "-a" if runs(&["redis-cli "]) => argument()?,
        "BY" | "by" if strip_end(before, "identified ").is_some() && is_sql() => {
            quoted(after.strip_prefix(' ')?)?
        }
        _ if word.starts_with("-p") && runs(&["mysql ", "mysqldump ", "mariadb "]) => {
            return quoted(after).or(Some(&word[2..]).filter(|value| !is_stand_in(value)));
        }
        _ => return None,
    };
    (!is_stand_in(value)).then_some(value)
}

/// The inside of the quotes that the text starts with, if they close on the line.
fn quoted(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['b', 'r']).filter(|t| t.starts_with('"')).unwrap_or(text);
    let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = &text[quote.len()..];
    let inside = &inside[..inside.floor_char_boundary(4096)];
    let mut ends = inside.match_indices(quote).map(|(end, _)| &inside[..end]);
    ends.find(|value| !value.ends_with('\\')).filter(|value| !value.contains('\n'))
}

/// An unquoted value, without the punctuation of the sentence or code around it.
fn bare(text: &str) -> &str {
    let mut value = leading(text, |c| !c.is_whitespace() && !"\"'`,;()[<\\、。".contains(c));
    // The next parameter of a query.
    let is_parameter = |rest: &str| {
        let name = leading(rest, |c| c.is_ascii_alphanumeric() || "_-".contains(c));
        rest[name.len()..].starts_with('=')
    };
    if let Some((end, _)) = value.match_indices('&').find(|(at, _)| is_parameter(&value[at + 1..]))
    {
        value = &value[..end];
    }
    let closers: &[char] =
        if value.contains('{') { &['.', ':'] } else { &['.', ':', '?', '}', ']'] };
    value.trim_end_matches(closers)
}

fn without_scheme(value: &str) -> &str {
    let schemes = ["Bearer ", "bearer ", "Basic ", "Token ", "token ", "Bot "];
    schemes.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value)
}
