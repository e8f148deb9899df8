use super::*;
use crate::model::lines::{LineHash, LineHashes};
use crate::model::{Confidence, Mechanism, Rejected, Span, Status};

fn retry() -> Filed {
    let mut record = Record::new("Retry three times", Mechanism::Manual);
    record.why = "The gateway already limits our rate, so waiting longer gains nothing.".into();
    record.rejected = vec![Rejected::parse("exponential backoff: it breaks the latency target")];
    record.author = Some("Ada <ada@example.com>".into());
    record.date = "2027-01-02T09:30:00Z".parse().ok();
    record.confidence = Some(Confidence::High);
    record.supersedes = vec![Id::of(b"older")];
    record.replaces = Some(Id::of(b"draft"));
    let span = Span { start: 10, len: 5, lines: LineHashes(vec![LineHash(77)]), ..Span::default() };
    let anchor = Anchor { path: "src/client.py".into(), spans: vec![span], ..Anchor::default() };
    let commits = vec![Oid::from_bytes(&[0x11; 20]).unwrap()];
    Filed { id: Id::of(b"retry"), record, commits, anchors: vec![anchor], is_overlay: false }
}

fn read(text: &str) -> Filed {
    parse("a.md", text.as_bytes()).unwrap().remove(0)
}

fn hostile(dice: &mut fastrand::Rng) -> String {
    #[rustfmt::skip]
    let pieces = [
        "\n", "\n\n", " ", "    ", "\t", "---", "===", "#", "## Decision Outcome", "```", "`", "~~~",
        "```verbatim\n", "*", "**", "_", "- ", "1. ", "> ", "\\", "<br>", "<!--", "<script>", "&amp;",
        "&", "[a]", "[a]: b", "![a](b)", "|", "|-|", "—", ":", ".", "\"", "'", "(chosen)", "word", "日本",
        "Chose **x**.", "No context was recorded.", "status: rejected", "\u{2028}", "\u{a0}", "null",
        "<<<<<<< a", "\n=======\n",
    ];
    (0..dice.usize(..7)).map(|_| pieces[dice.usize(..pieces.len())]).collect()
}

#[test]
fn any_text_round_trips() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let [title, why, context, option, reason, other] = [(); 6].map(|()| hostile(&mut dice));
        let mut filed = retry();
        filed.anchors[0].path = format!("{other}\u{85}\u{7f}\u{ffff}");
        let rejected = vec![Rejected { option, reason }];
        let (tags, author) = (vec![other.clone()], Some(other));
        filed.record =
            Record { title, why, context, rejected, tags, author, ..filed.record }.inert();
        if !filed.record.title.is_empty() {
            assert_eq!(read(&render(&filed)), filed, "{}", render(&filed));
            let filed = [filed];
            assert_eq!(parse("a.jsonl", render_lines(&filed).as_bytes()).unwrap(), filed);
        }
    }
}

#[test]
fn editors_and_formatters_change_nothing() {
    let filed = retry();
    let text = render(&filed);
    let formatted = text
        .replace("our rate, ", "our rate,\n")
        .replace("it breaks ", "it breaks\n  ")
        .replace("\n- ", "\n* ")
        .replace("\":", "\": ")
        .replace('"', "'");
    for saved in [format!("\u{feff}{}", text.replace('\n', "\r\n")), formatted] {
        assert_eq!(read(&saved), filed, "{saved}");
    }
}

#[test]
fn edits_to_the_prose_are_read() {
    let text = render(&retry());
    let edited = text
        .replace("# Retry three", "# Retry four")
        .replace("gains nothing.", "gains little.")
        .replace("latency target", "latency target\n- a queue: too much to run")
        .replace("status: accepted", "status: Deprecated");
    let record = read(&edited).record;
    assert_eq!((&*record.title, record.status), ("Retry four times", Status::Retired));
    assert!(record.why.ends_with("gains little."));
    assert_eq!(record.rejected[1], Rejected::parse("a queue: too much to run"));
    assert_eq!(read(&text.replacen("three", "five", 1)).record.title, "Retry five times");
}

#[test]
fn a_file_has_no_empty_section() {
    let record = Record::new("Retry three times", Mechanism::Manual);
    let filed = Filed { record, anchors: Vec::new(), ..retry() };
    let text = render(&filed);
    assert!(text.ends_with("---\n\n# Retry three times\n"), "{text}");
    assert_eq!((text.lines().count(), read(&text)), (8, filed));
}

#[test]
fn the_longer_form_of_the_first_release_is_read() {
    let id = retry().id;
    let text = format!(
        "---\ntitle: \"Retry\"\nstatus: accepted\nsnowball:\n  schema_version: \"2.0\"\n  id: \"{id}\"\n  \
         source: \"operator\"\n---\n\n# Retry\n\n## Context and Problem Statement\n\nNo context was recorded.\n\n\
         ## Considered Options\n\n- **Retry** (chosen)\n\n## Decision Outcome\n\nChose **Retry**.\n\nIt is cheap.\n"
    );
    let expected =
        Record { title: "Retry".into(), why: "It is cheap.".into(), ..Record::default() };
    assert_eq!(read(&text).record, expected);
    assert_eq!(read(&text.replacen("Retry", "Try again", 1)).record.title, "Try again");
}

#[test]
fn restating_touches_one_line() {
    let text = render(&retry()).replace('\n', "\r\n") + "status: mine\r\n";
    let expected = text.replace("status: accepted", "status: superseded");
    assert_eq!(restate(&text, Status::Superseded), expected);
    let unstated = text.replace("status: accepted\r\n", "");
    assert_eq!(read(&restate(&unstated, Status::Retired)).record.status, Status::Retired);
}

#[test]
fn other_files_hold_nothing_and_newer_ones_say_so() {
    for (name, text) in [
        ("README.md", "# Decisions"),
        ("a.md", "---\n: [broken\n---\n"),
        ("a.md", "---\nsnowball:\n  schema_version: '1.1'\n---\n# Old"),
        ("observations.jsonl", "{\"schema_version\":\"1.0\"}\nbroken\n"),
    ] {
        assert_eq!(parse(name, text.as_bytes()).unwrap(), []);
    }
    let newer = render(&retry()).replace("\"2.1\"", "\"3.0\"");
    assert!(matches!(parse("a.md", newer.as_bytes()), Err(MadrError::Newer { version: 3, .. })));
}

#[test]
fn a_line_without_a_title_is_refused() {
    let line = render_lines(&[retry()]);
    let title = format!("\"title\":\"{}\",", retry().record.title);
    for blank in ["", "\"title\":\" \","] {
        let error = parse("a.jsonl", (line.clone() + &line.replace(&title, blank)).as_bytes());
        assert_eq!(error.unwrap_err().to_string(), "cannot read a.jsonl: line 2: it has no title");
    }
}

#[test]
fn names_are_safe_and_distinct() {
    let name = |title, id| document_name(Id::of(id), &Record { title, ..retry().record });
    assert_eq!(name("../Up & away".into(), b""), "2027-01-02T0930-up-away-e3b0c44298fc.md");
    assert_eq!(name("再試行".into(), b""), "2027-01-02T0930-e3b0c44298fc.md");
    assert_ne!(name("再試行".into(), b"a"), name("再試行".into(), b"b"));
}

#[test]
fn the_front_matter_has_madrs_fields_and_the_older_ones_are_read() {
    let filed = retry();
    let text = render(&filed);
    assert!(text.contains("\ndate: \"2027-01-02\"\ndecision-makers: [\"Ada"), "{text}");
    let older = text
        .replace("time: \"2027-01-02T09:30:00Z\", ", "")
        .replace("\"2027-01-02\"\ndecision-makers", "\"2027-01-02T09:30:00Z\"\ndeciders");
    assert_eq!(read(&older), filed);
    let edited = read(&text.replace("date: \"2027-01-02\"", "date: 2027-02-03"));
    assert_eq!(edited.record.date.unwrap().date_naive().to_string(), "2027-02-03");
}
