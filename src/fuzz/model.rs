//! The formats that records and maps are written in, and the handling of free text.

use super::{fuzz, fuzz_bytes, seeds};
use crate::check::{Home, Needs, Proposal, takes_up};
use crate::model::entry::{self, Stored};
use crate::model::madr::{self, Filed};
use crate::model::{Anchor, Id, Mechanism, Oid, Record, Rejected, Span, Target, note, stated};
use crate::redact::redact;
use crate::text::terms::terms;
use crate::{argdown, setup};

fn filed() -> Filed {
    let record = Record {
        nonce: "fixed".into(),
        why: "The gateway limits our rate.\n\n- It says *so*.\n\n```\ncode\n```".into(),
        context: "Sends fail at noon.".into(),
        rejected: vec![
            Rejected::parse("exponential backoff: too slow"),
            Rejected::parse("`Redis`"),
        ],
        tags: vec!["network".into()],
        date: "2027-01-02T09:30:00Z".parse().ok(),
        supersedes: vec![Id::of(b"older")],
        ..Record::new("Retry three times", Mechanism::Manual)
    };
    let lines: [&[u8]; 3] =
        [b"def send(frame):\n", b"    retry(frame, times=3)\n", b"    return True\n"];
    let anchor =
        Anchor { path: "a.py".into(), spans: vec![Span::over(&lines, 1..2)], ..Anchor::default() };
    let commits = vec![Oid::from_bytes(&[0xab; 20]).unwrap()];
    Filed { id: Id::of(b"retry"), record, commits, anchors: vec![anchor], is_overlay: false }
}

/// What readers go on to do with anchors that parsed.
fn use_anchors(anchors: &[Anchor]) {
    anchors.iter().for_each(|anchor| drop(crate::track::keys::of_anchor(anchor)));
    for span in anchors.iter().flat_map(|anchor| &anchor.spans) {
        let _ = (crate::track::Block::from(span), span.indexes(), span.context());
    }
    note::render(&[(
        Id::of(b""),
        filed().record,
        anchors.iter().map(|a| Anchor { given: true, ..a.clone() }).collect(),
    )]);
}

#[test]
fn targets() {
    fuzz(2000, &["src/a.py:12-20", "a b/c#L3-L9", "C:\\x:1", "."], |text| {
        let target = Target::split(text);
        if let Some(lines) = target.lines.filter(|_| target.check_lines(100).is_ok()) {
            assert!(!lines.indexes().is_empty(), "a range without lines");
            assert_eq!(Target::split(&target.to_string()).lines, Some(lines));
        }
    });
}

#[test]
fn ledger_entries() {
    let Filed { id, record, commits, anchors, .. } = filed();
    let link = serde_json::json!({
        "v": 1, "type": "link", "record": id, "commit": commits[0], "time": 1800000000, "tick": 2,
        "stamp": 7, "origin": "fresh", "anchors": anchors,
    });
    let forget = Stored::from(entry::Entry::Forget { record: id, author: None, date: None });
    assert!(Stored::parse(link.to_string().into()).is_ok());
    fuzz_bytes(
        1500,
        &[Stored::from(record).bytes, link.to_string().into(), forget.bytes],
        |bytes| {
            let Ok(stored) = Stored::parse(bytes.to_vec()) else { return };
            assert!(entry::owner_of(&stored.path()).is_some(), "no owner");
            if let entry::Entry::Link(link) = &stored.entry {
                crate::track::keys::of_link(link);
                assert!(
                    link.anchors.iter().all(Anchor::has_safe_path),
                    "a path leaves the repository"
                );
                use_anchors(&link.anchors);
            }
            let again = Stored::parse(Stored::from(stored.entry.clone()).bytes).unwrap();
            assert_eq!(again.entry, stored.entry);
        },
    );
    fuzz(500, &[entry::link_path(id, id)], |path| {
        assert!(entry::owner_of(path).is_none() || path.len() > 20, "an owner from nothing");
    });
}

#[test]
fn notes() {
    let block = note::render(&[(Id::of(b""), filed().record, Vec::new())]);
    fuzz_bytes(1000, &[format!("Mine\n\n{block}Also mine\n")], |bytes| {
        let spliced = note::splice(bytes, &block);
        assert!(spliced == note::splice(&spliced, &block), "splicing twice differs");
        assert_eq!(
            String::from_utf8_lossy(&spliced).matches(&block).count().min(1),
            1,
            "the block is missing"
        );
    });
}

#[test]
fn decision_files() {
    for (name, seed) in
        [("a.md", madr::render(&filed())), ("a.jsonl", madr::render_lines(&[filed()]))]
    {
        fuzz_bytes(400, &[seed], |bytes| {
            for filed in madr::parse(name, bytes).unwrap_or_default() {
                use_anchors(&filed.anchors);
                let again = madr::parse("a.md", madr::render(&filed).as_bytes());
                assert!(
                    again.is_ok_and(|again| again[0].id == filed.id),
                    "unreadable once rewritten"
                );
            }
        });
    }
}

#[test]
fn stated_dates_and_statuses() {
    let seeds =
        ["2027-01-02 09:30 +02:00", "2nd of January, 2027", "01/02/27", "**Superseded** by 7"];
    fuzz(300, &seeds, |text| {
        let record = Record {
            date: stated::date(text),
            status: stated::status(text).unwrap_or_default(),
            ..filed().record
        };
        assert!(Stored::parse(Stored::from(record).bytes).is_ok(), "it cannot be stored");
    });
}

#[test]
fn marked_blocks() {
    let ours = setup::block::with(b"theirs\n", "files", "ours\n");
    fuzz_bytes(1000, &[ours], |bytes| {
        let once = setup::block::with(bytes, "files", "ours\n");
        assert!(setup::block::contains(&once, "files"), "the block is missing");
        assert!(setup::block::with(&once, "files", "ours\n") == once, "writing twice differs");
    });
}

#[test]
fn argdown_maps() {
    let maps = seeds("tests/argdown", "maps.txt").concat();
    let maps: Vec<_> =
        maps.split("\n%% ").filter_map(|map| Some(map.split_once('\n')?.1)).collect();
    fuzz(1000, &maps, |text| {
        let map = argdown::check(text);
        assert_eq!(map.errors.is_empty(), map.extension.is_some());
    });
}

#[test]
fn redaction() {
    let cases = seeds("tests/data/redaction", "tuning.txt").concat().replace('⏎', "\n");
    let cases = cases
        .replace("⟨⟩", "")
        .replace('⟨', "Zq7Lw2Xv9Kp4Rt6Nb3Hy8")
        .replace(['⟩', '«', '»', '‹', '›'], "");
    fuzz(2000, &cases.lines().collect::<Vec<_>>(), |text| {
        let once = redact(text);
        assert_eq!(redact(&once), once);
    });
}

#[test]
fn search_terms() {
    fuzz(
        1000,
        &["We don't parseHTTPHeader sha256 URLs", "再試行は café हिन्दी ｷｬｯｼｭ"],
        |text| {
            let is_plain = |term: &String| {
                !term.is_empty()
                    && !term.contains(|c: char| c.is_whitespace() || c.is_ascii_punctuation())
            };
            assert!(terms(text).iter().all(is_plain), "a term is not plain");
        },
    );
}

#[test]
fn diffs_plans_and_options() {
    let set = seeds("tests/data/check", "tuning.txt").concat();
    let mut cases = Vec::new();
    for section in set.split("\ndecision: ").skip(1) {
        let option =
            section.split("rejected: ").nth(1).and_then(|rest| rest.lines().next()).unwrap();
        for (label, body) in section.split("\n== ").skip(1).filter_map(|case| case.split_once('\n'))
        {
            let header = label
                .split_once(' ')
                .map(|(_, path)| format!("--- a\n+++ \"b/{path}\"\n@@ -1 +1,2 @@\n"));
            cases.push(format!("{option}\n{}{body}", header.unwrap_or_default()));
        }
    }
    fuzz(600, &cases, |text| {
        let (option, text) = text.split_once('\n').unwrap_or((text, text));
        let record = Record { rejected: vec![Rejected::parse(option)], ..filed().record };
        let proposal = Proposal::parse(text);
        let shown = proposal.hashes();
        let whole_project = || vec![String::new()];
        for found in takes_up(&proposal, &record, &Home::new(&whole_project, &|_| None)) {
            assert!(!found.evidence.contains(char::is_control), "evidence is not inert");
            let needs = Needs::of(&found.rejected.option, &record.title);
            assert!(needs.iter().any(|needs| needs.are_among(&shown)), "the index would miss it");
        }
    });
}
