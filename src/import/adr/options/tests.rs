use crate::import::adr::document;

/// The options that an ADR which decides on SQLite rejects, with these sections added.
fn rejected(sections: &str) -> Vec<String> {
    rejected_in(&format!("# Sessions\n\n## Decision\n\nWe keep sessions in SQLite.\n\n{sections}"))
}

fn rejected_in(text: &str) -> Vec<String> {
    let adr = document::read("0001-a.md", text, None).unwrap().remove(0);
    adr.record.rejected.iter().map(ToString::to_string).collect()
}

#[test]
fn each_shape_gives_the_option_and_its_reason() {
    for sections in [
        "## Ruled out\n- Redis | a second server",
        "## Alternatives\n- Redis — a second server",
        "## Rejected\n**Redis.** a second server",
        "## Deferred or rejected ideas\n**Redis**\n\na second server",
        "## Alternatives\n### Redis\nPros:\n- fast\n\nCons:\n- a second server",
        "## Alternatives\n**Option 2**: Redis\n**Pros**: fast\n**Cons**: a second server",
        "## Alternatives\n### Option 1\nRedis: a second server",
        "## Alternatives\n| Option | Why not |\n|-|-|\n| Redis | a second server |",
        "## Options\n| # | Store | Pros | Cons |\n|-|-|-|-|\n| 1 | SQLite | small | |\n| 2 | Redis | fast | a second server |",
        "## Alternatives\nRedis (a second server).",
        "## Alternatives\n- SQLite: one file\n- Redis: a second server",
        "**Alternatives considered:**\n- Redis: a second server",
        "## Context\nWe have two options:\n1. Redis: a second server\n2. SQLite: one file",
        "## Context\nWe considered:\n- Redis: a second server\n- SQLite",
        "## Context\n### Redis\n- Con: a second server\n### SQLite\n- Pro: small\n### Tills\nMany.",
        "## Context\n1. Redis\n   Cons:\n   - a second server\n2. SQLite\n   Pros:\n   - small",
        "## Verworfene Alternativen\n- Redis: a second server",
        "## 备选方案\n- Redis：a second server",
    ] {
        assert_eq!(rejected(sections), ["Redis: a second server"], "{sections}");
    }
}

#[test]
fn bullets_after_an_option_in_prose_are_its_reasons() {
    let found = rejected("## Alternatives\nWe could use Redis. It has flaws:\n- Slow\n- Large");
    assert_eq!(found, ["use Redis: It has flaws: Slow Large"]);
    assert!(rejected("## Alternatives\nRedis has these flaws:\n- Slow\n- Large").is_empty());
}

#[test]
fn an_option_that_the_decision_considers_counts_only_with_an_objection() {
    assert_eq!(
        rejected("It is small. We also considered Redis, but it is big."),
        ["Redis: but it is big."]
    );
    assert!(rejected("We considered the size of each till. It is small.").is_empty());
}

#[test]
fn a_name_is_not_cut_at_an_abbreviation() {
    assert_eq!(rejected("## Rejected\n- A cache, e.g. Redis. Big"), ["A cache, e.g. Redis: Big"]);
}

#[test]
fn the_winner_is_found_by_number_mark_words_or_elimination() {
    for (second, decision) in [
        ("A local file", "We take option 2 over option 1."),
        ("A local file", "Much was said. In the end we chose the second approach."),
        ("A local file", "Chosen option:\n\n* **[Option 2] The file**"),
        ("A local file", "Chosen option `(2)`. Redis is large."),
        ("A local file", "Choose 2) as it does what 1) does without Redis."),
        ("A local file", "Selected option 2 as option 1 is large."),
        ("A local file", "We decided to look at what each would cost:\n- Redis\n\nWe go with #2."),
        ("A local file", "> Note: Redis came later.\n\nSince Redis is large, we use a local file."),
        ("A local file", "Redis is not suitable. A local file will do."),
        ("A local file", "We take option two."),
        ("A local file (chosen)", "See above."),
        ("A local file", "Each till writes files locally."),
    ] {
        let text = format!(
            "# S\n## Options\n### Option 1: Redis\n### Option 2: {second}\n## Decision\n{decision}"
        );
        assert_eq!(rejected_in(&text), ["Redis"], "{text}");
    }
    let text =
        "# S\n## Options\n### Redis\nRejected: big\n### A file\nSmall\n## Decision\nAs above.";
    assert_eq!(rejected_in(text), ["Redis: big"]);
}

#[test]
fn a_title_or_an_unmatched_number_never_makes_the_winner_a_loser() {
    let options = "Status: accepted\n## Options\n- Redis\n- A file\n";
    assert!(rejected_in(&format!("# Is Redis right\n{options}")).is_empty());
    assert!(rejected_in(&format!("# S\n{options}## Decision\nOption B beats Redis.")).is_empty());
}

#[test]
fn madr_gives_what_is_bad_about_each_option() {
    let madr = "# Money\n## Considered Options\n* Option 1: Floats\n* Option 2: Cents\n* Cents as text\n\
        ## Decision Outcome\nChosen option: \"Cents\", because floats drift.\n\
        ## Pros and Cons of the Options\n### Floats\n* Good, because fast\n* Bad, because they drift\n";
    assert_eq!(rejected_in(madr), ["Floats: they drift", "Cents as text"]);
    let earlier = "# Which\n## Considered Options\n- **A** — one\n- **B** — two\n- **C** — three\n\
        ## Decision Outcome\nChose **A, C**.";
    assert_eq!(rejected_in(earlier), ["B: two"]);
}

#[test]
fn either_or_counts_only_if_the_decision_takes_a_side() {
    assert_eq!(rejected("## Context\nWe can use either Redis or SQLite."), ["Redis"]);
    assert_eq!(rejected("## Context\nOptions: Redis, cookies, or SQLite."), ["Redis", "cookies"]);
    assert!(rejected("## Context\nA till is either open or closed.").is_empty());
}

#[test]
fn a_y_statement_rejects_what_it_neglected() {
    let text = "# S\n\nIn the context of tills, facing outages, we decided for SQLite, and neglected \
        Redis and cookies, to achieve offline sales, accepting that nothing is shared.";
    assert_eq!(rejected_in(text), ["Redis", "cookies"]);
}

#[test]
fn where_unsure_the_section_stays_text() {
    for section in
        ["## Options\n- Floats\n- Cents", "## Alternatives\nFloats came up, and then we went home."]
    {
        let text = format!("# M\n{section}\n## Decision\nAs agreed.");
        let record = document::read("a.md", &text, None).unwrap().remove(0).record;
        assert!(record.rejected.is_empty() && record.context.contains("Floats"), "{record:?}");
    }
}
