use super::*;
use crate::model::Status;

fn one(path: &str, text: &str) -> Adr {
    let mut adrs = read(path, text, None).expect(text);
    assert_eq!(adrs.len(), 1, "{text}");
    adrs.remove(0)
}

#[test]
fn metadata_is_found_wherever_it_stands() {
    for (name, text) in [
        (
            "a.md",
            "---\ntitle: ADR007: Use cents\nstatus: Draft\ndate: 2021-03-14\n---\n## Context\n",
        ),
        ("a.md", "# [ADR-7] Use cents\n\n* **Status:** proposed\n* **Date**: March 14, 2021\n"),
        ("a.md", "# 7 - Use cents\n\n| | |\n|-|-|\n| Date | 14/03/2021 |\n| Status | Pending |\n"),
        ("a.md", "Use cents\n=====\n\n| Status | Date |\n|-|-|\n| In review | 2021.03.14 |\n"),
        ("a.md", "## ADR 007: Use cents\n### Status\nProposed (2021-03-14)\n"),
        (
            "a.md",
            "# Decision: Use cents\n<!-- Status: accepted -->\n## Status: WIP\n## Date\n20210314",
        ),
        ("a.rst", "0007 Use cents\n####\n\n:Date: 2021-03-14\n\nStatus\n****\n\n**Provisional**\n"),
        (
            "a.rst",
            "PEP: 7\nTitle: Use cents\nStatus: Draft\nCreated: 14-Mar-2021\n\nPlan\n====\n\nA.\n",
        ),
        ("a.md", "# 7. Use cents\n\nDate : 14 mars 2021\n\n## Statut\n\nProposée\n"),
        ("a.md", "# Use cents\n\n- Estado: Propuesta\n- Fecha: 14 de marzo de 2021\n"),
        ("a.md", "# Use cents\n\n日付：2021年3月14日\n\n## ステータス\n\n提案中\n"),
        ("a.md", "# Use cents\n\n日期：2021-03-14\n\n## 状态\n\n草案\n"),
        ("a.adoc", "= 7. Use cents\n:revdate: 2021-03-14\n\n== Status\n\nProposed\n"),
    ] {
        let record = one(name, text).record;
        let expected = ("Use cents", Status::Proposed, stated::date("2021-03-14"));
        assert_eq!((&*record.title, record.status, record.date), expected, "{text}");
    }
}

#[test]
fn the_latest_status_counts() {
    for (text, status) in [
        ("~~Accepted~~ Deprecated", Status::Retired),
        ("<del>Rejected</del> Accepted", Status::Active),
        ("Proposed -> Accepted", Status::Active),
        ("Accepted → Superseded by 7", Status::Superseded),
        ("- 2020-01-02 Proposed\n- 2020-02-02 Accepted", Status::Active),
        ("Accepted\n\nDeprecated calls stay for a year.", Status::Active),
        ("Accepted (not superseded by ADR-1)", Status::Active),
        ("Proposed\n\nAccepted once the trial ends.", Status::Proposed),
    ] {
        let adr = one("a.md", &format!("# M\n## Status\n{text}\n## Decision\nCents."));
        assert_eq!(adr.record.status, status, "{text}");
    }
}

#[test]
fn trailing_spaces_change_nothing() {
    let text = "Title: Cents\nStatus: Final\n\nAbstract\n========\n\nAs in::\n\n  # code\n";
    let why = |text: &str| one("a.rst", text).record.why;
    assert_eq!(why(&text.replace('\n', " \n")), why(text));
}

#[test]
fn a_template_is_told_from_a_decision_about_templates() {
    assert!(read("0004-email-template.md", "# Email template\nStatus: accepted", None).is_ok());
    assert!(read("new.md", "# {short title}\n## Decision\nText", None).is_err());
    assert!(read("notes.md", "# Notes\nText", None).is_err());
}

#[test]
fn a_file_of_decisions_is_split_whether_headings_or_labels_mark_their_parts() {
    for text in [
        "# Log\n## ADR-1: Cents\n### Decision\nIntegers.\n## ADR-2: UTC\n### Decision\nNo zones.",
        "# Log\n## 2021\n### Cents\n**Decision:** Integers.\n### UTC\n- Decision: No zones.",
        "# Log\n## Decisions\n### D1. Cents\nIntegers.\n### D2. UTC\nNo zones.",
    ] {
        let adrs = read("DECISIONS.md", text, None).unwrap();
        let found: Vec<_> = adrs.iter().map(|adr| (&*adr.record.title, &*adr.record.why)).collect();
        assert_eq!(found, [("Cents", "Integers."), ("UTC", "No zones.")], "{text}");
    }
}

#[test]
fn one_adr_with_verdicts_on_its_options_is_not_split() {
    let text = "# Money\n## Status\nAccepted\n## Floats\nDecision: no\n## Cents\nDecision: yes";
    assert_eq!(one("money.md", text).record.title, "Money");
}

#[test]
fn an_rfc_is_named_after_its_file_and_can_be_withdrawn_whole_or_in_part() {
    for (notice, status) in [
        ("", Status::Active),
        ("## Approved, and later withdrawn\n", Status::Rejected),
        ("## Approved, but part of it later withdrawn\n", Status::Active),
    ] {
        let text = format!(
            "- Start Date: 2021-03-14\n\n{notice}## Summary\nCents.\n## Motivation\nDrift."
        );
        let record = one("text/0007-use-cents.md", &text).record;
        assert_eq!((&*record.title, &*record.why, record.status), ("Use cents", "Cents.", status));
    }
}
