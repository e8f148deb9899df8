use super::{document, observations};
use crate::fuzz::fuzz;
use crate::model::Record;
use crate::model::entry::Stored;

const MARKDOWN: &str = "---\nstatus: accepted\ndate: 2026-03-01\n---\n# ADR-0007: Use SQLite\n\n\
    * Deciders: Ada\n\n| Status | Supersedes [ADR 3](0003-redis.md) |\n|-|-|\n\n\
    ## Context\n\nSee `src/store.py`. <!-- note -->\n\n## Considered Options\n\n* SQLite\n* Redis\n\n\
    ## Decision Outcome\n\nChosen option: \"SQLite\", because it is one file.\n\n\
    ## Pros and Cons of the Options\n\n### Option 2: Redis\n\n* Good, because fast\n* Bad, because a server\n";
const RESTRUCTURED: &str = "7. Use SQLite\n#############\n\nStatus\n******\n\nAccepted 1 March 2026\n\n\
    Decision\n********\n\nWe use ``SQLite``, see `docs <https://example.com>`_.\n\n.. note:: One file.\n\n\
    Rejected Alternatives\n*********************\n\n#. Redis: a server\n";
const ASCIIDOC: &str =
    "= Use SQLite\n:status: proposed\n\n== Decision\n\n. One\n\n----\ncode\n----\n";
const LOG: &str = "# Log\n\n## ADR-1: [Superseded] Redis\n\n**Decision:** Option 2 — é.\n\n\
    **Alternatives:** files (slow), cookies\n\n## ADR-2: SQLite\n\nSupersedes ADR-1 §1\n\n\
    ### Options\n\n| # | Store |\n|-|-|\n| 1 | 方案A：Redis |\n\nWe could use Redis, e.g. hosted.\n";

fn assert_storable(record: Record) {
    if let Ok(record) = record.cleaned() {
        assert!(Stored::parse(Stored::from(record).bytes).is_ok(), "it cannot be read back");
    }
}

#[test]
fn documents() {
    for (name, seed) in [
        ("0007-a.md", MARKDOWN),
        ("0007-a.rst", RESTRUCTURED),
        ("0007-a.adoc", ASCIIDOC),
        ("log.md", LOG),
    ] {
        fuzz(150, &[seed], |text| {
            for adr in document::read(name, text, None).unwrap_or_default() {
                assert_storable(adr.record);
            }
        });
    }
}

#[test]
fn observations() {
    let line = r#"{"content":"Frames are small","rationale":"Vendor","timestamp":"2026-03-01T10:00:00Z","tags":["a"]}"#;
    fuzz(500, &[line], |line| {
        observations::read(line).map_or((), |(record, _)| assert_storable(record))
    });
}
