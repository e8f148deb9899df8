//! Statuses and dates as people spell them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use super::Status;

/// The status that the first telling word names, as in "✅ Accepted" or "Superseded by ADR 7".
pub fn status(text: &str) -> Option<Status> {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).collect();
    words.iter().enumerate().find_map(|(at, &word)| {
        let negated = words[at.saturating_sub(2)..at].contains(&"not");
        Some(match word {
            "accepted" | "approved" | "adopted" | "decided" | "agreed" if negated => {
                if words[at - 1] == "yet" { Status::Proposed } else { Status::Rejected }
            }
            // What is only partly superseded still holds.
            _ if at > 0 && matches!(words[at - 1], "partially" | "partly") => Status::Active,
            "accepted" | "approved" | "adopted" | "active" | "decided" | "agreed" | "final"
            | "implemented" | "done" | "completed" | "amended" => Status::Active,
            "proposed" | "proposal" | "draft" | "pending" | "open" | "review" | "discussion"
            | "wip" | "rfc" | "deferred" | "postponed" | "provisional" | "progress" => {
                Status::Proposed
            }
            "rejected" | "declined" | "withdrawn" | "abandoned" | "cancelled" | "canceled" => {
                Status::Rejected
            }
            "superseded" | "superceded" | "superseeded" | "replaced" => Status::Superseded,
            "deprecated" | "retired" | "obsolete" | "obsoleted" | "archived" | "reverted" => {
                Status::Retired
            }
            _ => return None,
        })
    })
}

/// The first date in the text. One without a time is midnight, and one without a zone is UTC.
/// `03/04/2020` could be either of two days, so it is no date.
pub fn date(text: &str) -> Option<DateTime<Utc>> {
    let text = text.trim();
    let zoned = text.parse::<DateTime<Utc>>().ok();
    let zoned = zoned.or_else(|| Some(DateTime::parse_from_rfc2822(text).ok()?.to_utc()));
    let timed = || {
        let formats = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"];
        formats.iter().find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())
    };
    zoned.or_else(|| Some(timed().or_else(|| Some(day(text)?.and_time(NaiveTime::MIN)))?.and_utc()))
}

fn day(text: &str) -> Option<NaiveDate> {
    let dotted = text.matches('.').count() >= 2 && !text.contains(['/', '-']);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !matches!(*word, "" | "of")).map(|word| {
        // Drops the "th" of "4th", and the time of "04T10".
        let digits = word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len());
        if digits > 0 { &word[..digits] } else { word.get(..3).unwrap_or(word) }
    });
    let words: Vec<_> = words.take(40).collect();
    let read = |text: &str, format| {
        NaiveDate::parse_from_str(text, format)
            .ok()
            .filter(|day| (1970..2200).contains(&day.year()))
    };
    let spelled = words.windows(3).find_map(|three| {
        let text = three.join(" ");
        let plain = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d"];
        plain.into_iter().find_map(|format| read(&text, format)).or_else(|| {
            match (read(&text, "%d %m %Y"), read(&text, "%m %d %Y")) {
                (Some(one), Some(other)) => (dotted || one == other).then_some(one),
                (one, other) => one.or(other),
            }
        })
    });
    spelled.or_else(|| words.iter().filter(|w| w.len() == 8).find_map(|word| read(word, "%Y%m%d")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_day_in_many_spellings() {
        for text in [
            "2020-09-24",
            "2020/9/24",
            "20200924",
            "24.09.2020",
            "24/09/2020",
            "9/24/2020",
            "24-Sep-2020",
            "Sept. 24, 2020",
            "Thursday, 24th of September 2020",
            "2020年9月24日",
            "Accepted on 2020-09-24, amended 2021-01-01",
            "2020-09-24T00:00:00.000Z",
            "2020-09-24 02:00:00 +02:00",
            "Thu, 24 Sep 2020 00:00:00 GMT",
        ] {
            assert_eq!(date(text), "2020-09-24T00:00:00Z".parse().ok(), "{text}");
        }
    }

    #[test]
    fn a_date_is_never_guessed() {
        for text in ["", "YYYY-MM-DD", "03/04/2020", "May 2020", "2020-13-45", "1.2.3"] {
            assert_eq!(date(text), None, "{text}");
        }
    }

    #[test]
    fn statuses() {
        for (text, expected) in [
            ("✅ **ACCEPTED**", Some(Status::Active)),
            ("Superceded by [7](0007.md)", Some(Status::Superseded)),
            ("Partially superseded by 9", Some(Status::Active)),
            ("not accepted", Some(Status::Rejected)),
            ("Not yet decided", Some(Status::Proposed)),
            ("In review", Some(Status::Proposed)),
            ("Supersedes 3", None),
        ] {
            assert_eq!(status(text), expected, "{text}");
        }
    }
}
