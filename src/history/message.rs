//! The part of a commit's message that explains something.

use serde::Serialize;

use crate::git::Commit;
use crate::model::Oid;

/// A commit as it is told of.
#[derive(Clone, Debug, Serialize)]
pub struct Told {
    pub commit: Oid,
    pub subject: String,
    pub body: String,
    pub author: String,
    pub date: chrono::DateTime<chrono::Utc>,
}

impl From<&Commit> for Told {
    fn from(commit: &Commit) -> Self {
        Self {
            commit: commit.id,
            subject: commit.subject().trim().to_owned(),
            body: body(&commit.message),
            author: commit.author.clone(),
            date: chrono::DateTime::from_timestamp(commit.authored, 0).unwrap_or_default(),
        }
    }
}

impl Told {
    /// For a revert: without git's own sentence, which gives no reason.
    pub fn of_revert(commit: &Commit) -> Self {
        let mut told = Self::from(commit);
        let is_formula = |paragraph: &&str| {
            let is_id = |word: &str| word.trim_end_matches(['.', ',']).parse::<Oid>().is_ok();
            let words: Vec<_> = paragraph.split_whitespace().filter(|word| !is_id(word)).collect();
            ["This reverts commit", "This reverts commit reversing changes made to"]
                .contains(&words.join(" ").as_str())
        };
        let paragraphs: Vec<_> = told.body.split("\n\n").filter(|it| !is_formula(it)).collect();
        told.body = paragraphs.join("\n\n");
        told
    }
}

/// What follows the subject, without sign-offs. Trailers that name an issue or a link stay.
pub fn body(message: &str) -> String {
    let mut body = String::with_capacity(message.len());
    for line in message.lines().skip(1).map(str::trim_end) {
        let is_second_blank = line.is_empty() && body.ends_with("\n\n");
        if !is_second_blank && !is_sign_off(line) {
            body.push_str(line);
            body.push('\n');
        }
    }
    body.trim_matches('\n').to_owned()
}

fn is_sign_off(line: &str) -> bool {
    let Some((key, _)) = line.split_once(": ") else { return false };
    if key.contains(' ') {
        return false;
    }
    let key = key.to_ascii_lowercase();
    key.ends_with("-by") || key == "cc" || key == "change-id"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sign_offs_go_and_references_stay() {
        let message = "Wait\r\n\r\nShips are slow.\r\n\r\nFixes: #12\r\nSigned-off-by: A <a@b>\r\n";
        assert_eq!(body(message), "Ships are slow.\n\nFixes: #12");
        assert_eq!(body("Wait\n\nReviewed-By: B <b@c>\nChange-Id: I12\n"), "");
    }
}
