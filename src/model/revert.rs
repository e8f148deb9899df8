//! What a commit's message says that it reverts, in the words of git and of the forges.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::text::one_line;

/// The fewest digits that git shortens an id to.
const SHORTEST_ID: usize = 7;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Claim {
    pub named: Vec<Named>,
    /// The reverted commit's subject, where this one's quotes it. A rebase keeps it true, and a
    /// forge's button may give nothing else.
    pub subject: Option<String>,
}

/// A reverted commit. Its ids may be shortened.
#[derive(Debug, PartialEq, Eq)]
pub struct Named {
    pub id: String,
    /// Of a merge, the parent whose side was kept.
    pub mainline: Option<String>,
}

impl Claim {
    /// A quick test, which nearly every message fails.
    pub fn may_be_in(message: &[u8]) -> bool {
        static PHRASE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("This reverts"));
        message.starts_with(b"Re") || PHRASE.find(message).is_some()
    }

    pub fn of(message: &str) -> Option<Self> {
        if !Self::may_be_in(message.as_bytes()) {
            return None;
        }
        let claim = Self {
            named: one_line(message).split("This reverts ").skip(1).filter_map(named).collect(),
            subject: reverted_subject(message.lines().next()?),
        };
        if claim == Self::default() { None } else { Some(claim) }
    }
}

/// Reads what follows "This reverts ".
fn named(text: &str) -> Option<Named> {
    let (id, rest) = leading_id(text.strip_prefix("commit ").unwrap_or(text))?;
    let mainline = rest.split_once("reversing changes made to ").and_then(|it| leading_id(it.1));
    Some(Named { id: id.to_owned(), mainline: mainline.map(|(id, _)| id.to_owned()) })
}

fn leading_id(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len());
    let (id, rest) = text.split_at(end);
    let is_id = id.len() >= SHORTEST_ID && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then_some((id, rest))
}

fn reverted_subject(subject: &str) -> Option<String> {
    let (verb, quoted) = without_number(subject).strip_suffix('"')?.split_once(" \"")?;
    match verb {
        "Revert" => Some(quoted.to_owned()),
        "Reapply" => Some(format!("Revert \"{quoted}\"")),
        _ => None,
    }
}

/// A subject without the `(#12)` that a forge puts after a pull request's title.
pub fn without_number(subject: &str) -> &str {
    let subject = subject.trim_end();
    match subject.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (#")) {
        Some((title, number)) if number.parse::<u64>().is_ok() => title,
        _ => subject,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_what_it_reverts() {
        let merge = "Undo\n\nThis reverts commit 1234567abc, reversing\nchanges made to 89abcde.";
        let named = Named { id: "1234567abc".into(), mainline: Some("89abcde".into()) };
        assert_eq!(Claim::of(merge), Some(Claim { named: vec![named], subject: None }));

        let subject = |message| Claim::of(message).and_then(|claim| claim.subject);
        assert_eq!(subject("Revert \"Pool\" (#2)\n\nReverts o/r#1").as_deref(), Some("Pool"));
        assert_eq!(subject("Reapply \"Pool\"").as_deref(), Some("Revert \"Pool\""));
    }

    #[test]
    fn a_partial_revert_or_talk_of_one_claims_nothing() {
        for message in [
            "Undo half\n\nThis partially reverts commit 1234567abc.",
            "Undo half\n\nThis reverts part of commit 1234567abc.",
            "Revert the \"fast\" flag",
            "Rename \"a\" to \"b\"",
        ] {
            assert_eq!(Claim::of(message), None, "{message}");
        }
    }
}
