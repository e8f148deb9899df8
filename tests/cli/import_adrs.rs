//! `import FOLDER` and `import --commits`.

use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::Repo;

const FIRST: &str = "doc/adr/0001-floats.md";

fn nygard(heading: &str, status: &str, decision: &str) -> String {
    format!(
        "# {heading}\n\nDate: 2021-03-14\n\n## Status\n\n{status}\n\n## Context\n\nPrices.\n\n## Decision\n\n{decision}\n"
    )
}

fn with_adr() -> (Repo, String) {
    let repo = started();
    repo.write(FIRST, nygard("1. Use floats", "Accepted", "In `src/shop.py` and `src/tax.py`."));
    let commit = repo.commit("Decide");
    (repo, commit)
}

fn titled(repo: &Repo, title: &str) -> Value {
    repo.decisions(&["log"]).into_iter().find(|decision| decision["title"] == title).expect(title)
}

#[test]
fn an_adr_joins_the_commit_that_added_it_and_the_paths_it_names() {
    let (repo, added) = with_adr();
    repo.write("src/tax.py", "RATE = 0.2\n");
    repo.write("doc/adr/README.md", "# Decisions\n\n- [Floats](0001-floats.md)\n");
    repo.write("doc/adr/template.md", nygard("TITLE", "proposed | accepted | rejected", "..."));
    repo.commit("Later");
    let said = repo.sb(&["import", "doc/adr"]);
    assert!(said.contains("an index") && said.contains("doc/adr/template.md"), "{said}");
    let adr = titled(&repo, "Use floats");
    assert_eq!((&adr["commits"], &adr["source"]["file"]), (&json!([added]), &json!(FIRST)));
    for path in [FIRST, FILE, "src/tax.py"] {
        assert_eq!(repo.titles(&["why", path]), ["Use floats"], "{path}");
    }
    assert_eq!(repo.titles(&["why", "README.md"]), NONE);
    repo.sb(&["finish"]);
    assert!(!repo.path.join("docs").exists());
}

#[test]
fn importing_again_adds_only_edits() {
    let (repo, _) = with_adr();
    let added = || repo.json(&["import", "doc/adr"])["added"].as_u64().unwrap();
    assert_eq!(added(), 1);
    let text = repo.read(FIRST);
    let resaved = text.replace("2021-03-14", "14 March 2021").replace("Accepted", "APPROVED");
    repo.write(FIRST, format!("\u{feff}{}", resaved.replace('\n', "\r\n")));
    assert_eq!(added(), 0);
    for title in ["Use doubles", "Use floats"] {
        repo.write(FIRST, text.replace("Use floats", title));
        assert_eq!((added(), added()), (1, 0));
        repo.commit("Edit");
        assert_eq!((added(), repo.titles(&["log"])), (0, vec![title.to_owned()]));
    }
    repo.sb(&["edit", titled(&repo, "Use floats")["id"].as_str().unwrap(), "--title", "Mine"]);
    assert_eq!(added(), 0);
    repo.sb(&["forget", titled(&repo, "Mine")["id"].as_str().unwrap(), "--yes"]);
    assert_eq!(added(), 0);
}

#[test]
fn a_moved_adr_replaces_its_older_self() {
    let (repo, _) = with_adr();
    repo.sb(&["import", "doc/adr"]);
    repo.git(&["mv", "doc", "notes"]);
    repo.commit("Move");
    repo.sb(&["import", "notes/adr"]);
    assert_eq!(repo.titles(&["log"]), ["Use floats"]);
    assert_eq!(titled(&repo, "Use floats")["source"]["file"], "notes/adr/0001-floats.md");
}

#[test]
fn supersession_is_read_from_either_side_and_an_uncommitted_adr_waits() {
    let (repo, _) = with_adr();
    repo.write(
        "doc/adr/0002-cents.md",
        nygard("2. Use cents", "Superseded by ADR-3\n\nSupersedes [1](0001-floats.md)", "Cents."),
    );
    repo.commit("Rethink");
    repo.write("doc/adr/0003-decimals.md", nygard("3. Use decimals", "Accepted", "Decimals."));
    assert_eq!(repo.json(&["import", "doc/adr"])["pending"], 1);
    let commit = repo.commit("Rethink again");
    let [floats, cents, decimals] =
        ["Use floats", "Use cents", "Use decimals"].map(|t| titled(&repo, t));
    assert_eq!((&floats["status"], &cents["status"]), (&json!("superseded"), &json!("superseded")));
    assert_eq!(
        (&decimals["supersedes"], &decimals["commits"]),
        (&json!([cents["id"]]), &json!([commit]))
    );
}

#[test]
fn an_adr_holds_again_when_its_successor_no_longer_claims_to_supersede_it() {
    let (repo, _) = with_adr();
    for (status, floats) in [("Accepted\n\nSupersedes ADR-1", "superseded"), ("Accepted", "active")]
    {
        repo.write("doc/adr/0002-cents.md", nygard("2. Use cents", status, "Cents."));
        repo.commit("Rethink");
        repo.sb(&["import", "doc/adr"]);
        assert_eq!(titled(&repo, "Use floats")["status"], floats);
    }
}

#[test]
fn a_quoted_name_reaches_the_one_file_that_defines_it() {
    let repo = started();
    repo.write("lib/queue.py", "class MailQueue:\n    pass\n");
    repo.write("tests/test_queue.py", "class MailQueue:\n    pass\n");
    repo.write("lib/a.go", "func (t *Till) openDrawer() {}\ntype Error struct{}\n");
    repo.write("lib/b.rs", "pub fn round_down() {}\n");
    repo.write("lib/c.rs", "pub(crate) fn round_down() {}\n// class MailQueue\n");
    repo.write("lib/tax/rates.py", "RATE = 1\n");
    for (number, decision) in [
        (1, "`MailQueue.push()` blocks."),
        (2, "`openDrawer` is slow."),
        (3, "`round_down` gives an `Error`, as all in `lib/` does."),
        (4, "All of `lib/tax/` is exact."),
        (5, "Be exact.\n\n## Consequences\n\nWe once lost `lib/tax/`."),
    ] {
        let heading = format!("{number}. Rule {number}");
        repo.write(format!("doc/adr/000{number}-rule.md"), nygard(&heading, "Accepted", decision));
    }
    repo.commit("Decide");
    let imported = repo.json(&["import", "doc/adr"]);
    assert_eq!(imported["without_code"], json!(["doc/adr/0003-rule.md", "doc/adr/0005-rule.md"]));
    assert_eq!(repo.titles(&["why", "lib/queue.py"]), ["Rule 1"]);
    assert_eq!(repo.titles(&["why", "lib/a.go"]), ["Rule 2"]);
    assert_eq!(repo.titles(&["why", "lib/tax/rates.py"]), ["Rule 4"]);
    for path in ["lib/b.rs", "lib/c.rs", "tests/test_queue.py"] {
        assert_eq!(repo.titles(&["why", path]), NONE, "{path}");
    }
}

#[test]
fn each_entry_of_a_file_has_its_own_commit_and_successor() {
    let repo = started();
    let first = "# Decisions\n\n## ADR-1: Use floats\n\n**Decision:** Floats.\n";
    repo.write("DECISIONS.md", first);
    let added = repo.commit("Decide");
    let second = "\n## ADR-2: Use cents\n\n**Supersedes:** ADR-1\n**Decision:** Cents.\n";
    repo.write("DECISIONS.md", format!("{first}{second}"));
    let extended = repo.commit("Decide again");
    assert_eq!(repo.json(&["import", "DECISIONS.md"])["added"], 2);
    let floats = titled(&repo, "Use floats");
    assert_eq!((&floats["commits"], &floats["status"]), (&json!([added]), &json!("superseded")));
    let cents = titled(&repo, "Use cents");
    assert_eq!((&cents["commits"], &cents["tags"]), (&json!([extended]), &json!(["ADR-2"])));
    assert_eq!(repo.json(&["import", "DECISIONS.md"])["added"], 0);
}

#[test]
fn a_folder_for_each_proposal_takes_its_metadata_from_beside_the_readme() {
    let repo = started();
    let readme = |title| format!("# {title}\n\n## Summary\n\nText.\n\n## Motivation\n\nMore.\n");
    repo.write("keps/README.md", "# Proposals\n\n- [Floats](12-floats/README.md)\n");
    repo.write("keps/12-floats/README.md", readme("KEP-12: Use floats"));
    repo.write("keps/12-floats/kep.yaml", "status: implemented\ncreation-date: 2021-03-14\n");
    repo.write("keps/34-cents/README.md", readme("KEP-34: Use cents"));
    repo.write("keps/34-cents/kep.yaml", "status: implementable\nreplaces:\n  - /keps/12-floats\n");
    repo.commit("Propose");
    assert_eq!(repo.json(&["import", "keps"])["added"], 2);
    let floats = titled(&repo, "Use floats");
    assert_eq!(floats["status"], "superseded");
    assert_eq!(floats["date"], "2021-03-14T00:00:00Z");
    assert_eq!(titled(&repo, "Use cents")["status"], "active");
}

#[test]
fn a_link_to_a_missing_file_ends_no_adr_that_has_its_number() {
    let (repo, _) = with_adr();
    let status = "Accepted\n\nSupersedes [ADR 1](0001-since-renumbered.md)";
    repo.write("doc/adr/0002-cents.md", nygard("2. Use cents", status, "Cents."));
    repo.commit("Decide");
    repo.sb(&["import", "doc/adr"]);
    assert_eq!(titled(&repo, "Use floats")["status"], "active");
}

#[test]
fn what_the_first_release_imported_is_replaced_and_not_repeated() {
    let repo = started();
    let log = "# Decisions\n\n## ADR-1: Use floats\n\n### Decision\n\nFloats.\n\n\
        ## ADR-2: Use UTC\n\n### Decision\n\nNo zones.\n";
    repo.write("doc/adr/log.md", log);
    repo.write("doc/adr/0003-tills.md", nygard("3 Tills queue sales", "Accepted", "Queue."));
    repo.commit("Decide");
    repo.ok(&["git", "snowball", "import", "-"], include_str!("../fixtures/adrs-of-0.1.0.jsonl"));
    for id in ["0ce3039d2620", "14dbd41c0597"] {
        repo.sb(&["attach", id, "HEAD"]);
    }
    assert_eq!(repo.json(&["import", "doc/adr"])["replaced"], 2);
    let mut titles = repo.titles(&["log"]);
    titles.sort();
    assert_eq!(titles, ["Tills queue sales", "Use UTC", "Use floats"]);
}

#[test]
fn the_earlier_snowballs_observations_lose_their_duplicates() {
    let repo = started();
    let line = |time: &str| {
        json!({"schema_version": "1.0", "timestamp": time, "type": "constraint", "confidence": "high",
               "content": "Tills run offline", "rationale": "No network.", "related_files": ["/home/a/shop/src/shop.py"]})
    };
    let text =
        format!("{}\n{}\nbroken\n", line("2026-01-01T10:00:00Z"), line("2026-01-02T10:00:00Z"));
    repo.write("docs/snowball/decisions/observations.jsonl", text);
    repo.commit("Observe");
    assert!(repo.sb(&["import", "docs/snowball/decisions"]).contains("observations.jsonl:3"));
    assert_eq!(repo.titles(&["why", FILE, "--kind", "observation"]), ["Tills run offline"]);
    assert_eq!(repo.json(&["import", "docs/snowball/decisions"])["added"], 0);
}

#[test]
fn trailers_become_decisions_on_their_commits_lines() {
    let repo = started();
    repo.replace(FILE, "# stock\n", &format!("# stock\n{HOLD_CODE}"));
    repo.commit("Hold stock\n\nBaskets were\nemptied.\n\nRuled-out: a lock | it blocks\n  other tills\nLimit: ten minutes\nRecord-Id: r-hold");
    repo.write("README.md", "Prose.\n");
    repo.commit("Explain\n\nThe gateway has a\nlimit: it is low.");
    assert_eq!(repo.json(&["import", "--commits"])["added"], 1);
    assert_eq!(
        (repo.why(FILE, HOLD_LINE), repo.why(FILE, PLAIN_LINE)),
        (vec!["Hold stock".into()], vec![])
    );
    let hold = titled(&repo, "Hold stock");
    assert_eq!(hold["rejected"], json!([{"option": "a lock", "reason": "it blocks other tills"}]));
    assert_eq!(hold["why"], "Limit: ten minutes\n\nBaskets were emptied.");

    repo.write("queue.py", ROUNDING_CODE);
    repo.commit("Queue instead\n\nSupersedes: r-hold");
    repo.sb(&["import", "--commits", "HEAD~.."]);
    assert_eq!(titled(&repo, "Hold stock")["status"], "superseded");
    repo.git(&["rebase", "-q", "--force-rebase", "--root"]);
    assert_eq!(repo.json(&["import", "--commits"])["added"], 0);
    repo.write("till.py", BASE);
    repo.commit("Add a till\n\nRejected: a drawer: it jams\nLimit: one till");
    assert_eq!(repo.json(&["import", "--commits"])["added"], 1);
    for (trailers, added) in
        [("Rejected: a drawer: it jams\nLimit: one till", 0), ("Limit: two", 1)]
    {
        repo.git(&["commit", "-q", "--amend", "-m", &format!("Open a till\n\n{trailers}")]);
        assert_eq!(repo.json(&["import", "--commits"])["added"], added);
    }
    assert!(repo.refused(&["import", "--commits", "nowhere"]).contains("nowhere"));
}

#[test]
fn a_trailer_supersedes_a_reworded_commit_and_guesses_nothing_in_a_squash() {
    let repo = started();
    let commit = |name: &str, code: &str, message: &str| {
        repo.write(name, code);
        repo.commit(message);
        repo.sb(&["import", "--commits", "HEAD~.."]);
    };
    commit("a.py", HOLD_CODE, "Use A\n\nRejected: redis | heavy\nRecord-Id: r-a");
    commit("b.py", ROUNDING_CODE, "Use B\n\nRejected: kafka | heavy\nRecord-Id: r-b");
    repo.with_env("GIT_SEQUENCE_EDITOR", "sed -i.old 2s/pick/squash/")
        .git(&["rebase", "-qi", "HEAD~2"]);
    commit("c.py", BASE, "Use C\n\nLimit: one till\nSupersedes: r-b");
    assert_eq!(repo.json(&["import", "--commits"])["added"], 0);
    assert_eq!(titled(&repo, "Use A")["status"], "active");

    repo.git(&["commit", "-q", "--amend", "-m", "Reworded\n\nLimit: one till"]);
    commit(
        "d.py",
        "d = 1\n",
        &format!("Use D\n\nSupersedes: {}", repo.git(&["rev-parse", "HEAD"])),
    );
    assert_eq!(titled(&repo, "Use C")["status"], "superseded");
}

#[test]
fn colour_codes_go_whole_from_every_kind_of_source() {
    let green = |text: &str| format!("\x1b[32m{text}\x1b[0m");
    let repo = started();
    repo.write(
        FIRST,
        nygard(&green("1. Use floats"), &green("Proposed"), &green("In `src/shop.py`.")),
    );
    let commit =
        repo.commit(&format!("{}\n\nRejected: {} | slow", green("One till"), green("two")));
    repo.sb(&["import", "doc/adr"]);
    repo.sb(&["import", "--commits"]);
    let line = json!({"title": green("From a line"), "why": green("Because."), "commit": commit});
    repo.ok(&["git", "snowball", "import", "-"], &line.to_string());
    repo.record(&green("By hand"), &["--rejected", &(green("cash:") + " it is heavy")]);

    assert_eq!(titled(&repo, "Use floats")["status"], "proposed");
    assert_eq!(titled(&repo, "One till")["rejected"][0]["option"], "two");
    assert_eq!(titled(&repo, "From a line")["why"], "Because.");
    let pending = &repo.decisions(&["status"])[0];
    assert_eq!([&pending["title"], &pending["rejected"][0]["option"]], ["By hand", "cash"]);
    assert!(!repo.sb(&["log", "--full"]).contains("[32m"));
}
