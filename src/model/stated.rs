//! Statuses and dates as people spell them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use super::Status;
use crate::text::vocabulary::{self, Term, fold, word_starts};

const STATUSES: [(Term, Status); 5] = [
    (Term::ACTIVE, Status::Active),
    (Term::PROPOSED, Status::Proposed),
    (Term::REJECTED, Status::Rejected),
    (Term::SUPERSEDED, Status::Superseded),
    (Term::RETIRED, Status::Retired),
];

/// The status that the first telling word names, as in "✅ Accepted" or "Superseded by ADR 7".
pub fn status(text: &str) -> Option<Status> {
    let text = fold(text);
    let starts: Vec<_> = word_starts(&text).collect();
    for (number, &at) in starts.iter().enumerate() {
        let Some((status, after)) = opening_status(&text[at..]) else { continue };
        let words_before = |count| &text[starts[number.saturating_sub(count)]..at];
        let is_denied = Term::NOT.is_in(words_before(2));
        return Some(match status {
            Status::Active if is_denied && Term::YET.is_in(words_before(2)) => Status::Proposed,
            Status::Active if is_denied => Status::Rejected,
            Status::Active | Status::Proposed => status,
            _ if is_denied => continue,
            // What has only partly ended still holds.
            _ if Term::PARTLY.is_in(words_before(5)) || Term::PARTLY.opens(after) => Status::Active,
            _ => status,
        });
    }
    None
}

/// The status whose name opens a folded text, and the words after it.
pub fn opening_status(text: &str) -> Option<(Status, &str)> {
    let named = STATUSES.iter().filter_map(|&(term, status)| Some((status, term.strip(text)?)));
    named.min_by_key(|(_, after)| after.len())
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
    let text = fold(text);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !matches!(*word, "" | "of" | "de")).map(|word| {
        let word = vocabulary::month(word).unwrap_or(word);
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
            "24 de setembro de 2020",
            "24. September 2020",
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
            ("Not superseded", None),
            ("Superseded in part by 9", Some(Status::Active)),
            ("Overridden by 9", Some(Status::Superseded)),
            ("Noch nicht entschieden", Some(Status::Proposed)),
            ("Rejetée", Some(Status::Rejected)),
            ("不採用", Some(Status::Rejected)),
            ("承認待ち", Some(Status::Proposed)),
            ("已被 ADR-9 取代", Some(Status::Superseded)),
        ] {
            assert_eq!(status(text), expected, "{text}");
        }
    }
}
