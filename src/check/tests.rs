use super::*;
use crate::model::lines::Hunk;
use crate::model::{FileChange, Mechanism};

struct Case {
    /// The index of its decision.
    decision: usize,
    takes: bool,
    text: String,
}

fn read_set(set: &str) -> (Vec<Record>, Vec<Case>) {
    let (mut records, mut cases) = (Vec::new(), Vec::new());
    for (decision, section) in set.split("\ndecision: ").skip(1).enumerate() {
        let mut parts = section.split("\n== ");
        let mut head = parts.next().unwrap().lines();
        let mut record = Record::new(head.next().unwrap(), Mechanism::Manual);
        for line in head {
            match line.split_once(": ").unwrap() {
                ("why", why) => record.why = why.to_owned(),
                (_, option) => record.rejected.push(Rejected::parse(option)),
            }
        }
        records.push(record);
        for part in parts {
            let (label, body) = part.split_once('\n').unwrap();
            let text = match label.split_once(' ') {
                Some((_, path)) => format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{body}"),
                None => body.to_owned(),
            };
            cases.push(Case { decision, takes: label.starts_with("takes"), text });
        }
    }
    (records, cases)
}

/// For a decision that was made on these files, each a path and its text.
fn uptakes(proposal: &Proposal, record: &Record, files: &[(&str, &str)]) -> Vec<Uptake> {
    let paths = || files.iter().map(|file| file.0.to_owned()).collect();
    let read = |path: &str| Some(files.iter().find(|file| file.0 == path)?.1.to_owned());
    takes_up(proposal, record, &Home::new(&paths, &read))
}

/// What the cache's index holds of the record.
fn indexed(record: &Record) -> Vec<Needs> {
    record.rejected.iter().flat_map(|it| Needs::of(&it.option, &record.title)).collect()
}

/// Precision and recall. An alarm from another case's decision counts as false.
fn score(name: &str, set: &str) -> (f64, f64) {
    let (records, cases) = read_set(set);
    let (mut right, mut wrong) = (0, 0);
    let needs: Vec<_> = records.iter().map(indexed).collect();
    for case in &cases {
        let proposal = Proposal::parse(&case.text);
        let shown = proposal.hashes();
        for (index, record) in records.iter().enumerate() {
            let expected = case.takes && index == case.decision;
            let is_offered = needs[index].iter().any(|needs| needs.are_among(&shown));
            if !is_offered && index != case.decision {
                continue;
            }
            let found = uptakes(&proposal, record, &[]);
            assert!(is_offered || found.is_empty(), "the index misses {}", record.title);
            match (found.first(), expected) {
                (Some(_), true) => right += 1,
                (Some(Uptake { rejected, evidence, .. }), false) => {
                    wrong += 1;
                    println!("{name}: false alarm: {}: {evidence}", rejected.option);
                }
                (None, true) => println!("{name}: missed: {}: {:?}", record.title, case.text),
                (None, false) => {}
            }
        }
    }
    let takes = cases.iter().filter(|case| case.takes).count();
    let (precision, recall) =
        (f64::from(right) / f64::from(right + wrong), f64::from(right) / takes as f64);
    println!(
        "{name} in all: {} decisions, {} cases, {right} of {takes} found, {wrong} false alarms, \
         precision {precision:.3}, recall {recall:.3}",
        records.len(),
        cases.len()
    );
    (precision, recall)
}

#[test]
fn accuracy_on_the_tuning_set() {
    let (precision, recall) = score("tuning", include_str!("../../tests/data/check/tuning.txt"));
    assert!(precision >= 0.95 && recall >= 0.70);
}

#[test]
fn accuracy_on_the_held_out_set() {
    let (precision, recall) =
        score("held out", include_str!("../../tests/data/check/held-out.txt"));
    assert!(precision >= 0.9 && recall >= 0.55);
}

fn rejecting(option: &str) -> Record {
    let rejected = vec![Rejected::parse(option)];
    Record { rejected, ..Record::new("Store sessions in SQLite", Mechanism::Manual) }
}

fn places(proposal: &Proposal) -> Vec<(Option<String>, Option<u32>)> {
    uptakes(proposal, &rejecting("Redis"), &[])
        .into_iter()
        .map(|found| (found.path, found.line))
        .collect()
}

#[test]
fn a_diff_gives_the_same_place_however_it_was_saved() {
    let diff = "diff --git a/x b/x\n--- \"a/caf\\303\\251.py\"\n+++ \"b/caf\\303\\251.py\"\n\
        @@ -7,2 +7,3 @@\n import os\n\n-import sqlite3\n+import redis\n";
    let coloured = diff.replace("\n+", "\n\x1b[32m+");
    let [crlf, cr] = ["\r\n", "\r"].map(|ending| diff.replace('\n', ending));
    for text in [diff, &crlf, &cr, &format!("\u{feff}{diff}"), &coloured] {
        assert_eq!(places(&Proposal::parse(text)), [(Some("café.py".into()), Some(9))], "{text}");
    }
}

#[test]
fn a_plan_gives_the_line_of_the_sentence() {
    let plan = "# Plan\n\nRejected:\n- Redis\n\nMeasure first.\nThen move to **Redis**.\n";
    assert_eq!(places(&Proposal::parse(plan)), [(None, Some(7))]);
}

#[test]
fn a_change_is_read_with_the_rest_of_its_file() {
    let change = |old: &str, added: &str| {
        let lines = old.lines().count();
        let hunks = vec![Hunk { old: lines..lines, new: lines..lines + 1 }];
        let (old, new) = (old.into(), format!("{old}{added}").into());
        places(&Proposal::changes(&[FileChange {
            path: "a.js".into(),
            old,
            new,
            hunks,
            ..FileChange::default()
        }]))
    };
    assert_eq!(change("// not redis\n", "redis.get(id)\n"), [(Some("a.js".into()), Some(2))]);
    assert_eq!(change("/*\n", "redis.get(id)\n"), []);
    assert_eq!(change("redis.connect()\n", "redis.get(id)\n"), []);
}

#[test]
fn code_that_only_moves_takes_nothing_up() {
    let diff = "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-import redis\n\
        --- /dev/null\n+++ b/b.py\n@@ -0,0 +1 @@\n+import redis\n";
    assert_eq!(places(&Proposal::parse(diff)), []);
}

#[test]
fn an_everyday_option_counts_in_a_file_that_the_decision_governs() {
    let (edit, record) = (Proposal::code("a.py", "pickle.dump(x, f)", ""), rejecting("pickle"));
    assert_eq!(uptakes(&edit, &record, &[]), []);
    assert_eq!(uptakes(&edit, &record, &[("a.py", "")]).len(), 1);
}

#[test]
fn one_word_of_a_description_is_not_enough() {
    let record = rejecting("Listing Node once as a prerequisite for both install paths");
    let edit = Proposal::code("a.mjs", "import { readFileSync } from 'node:fs';", "");
    assert_eq!(uptakes(&edit, &record, &[]), []);
}

#[test]
fn a_name_that_the_decisions_own_code_uses_is_no_sign() {
    let (edit, record) = (Proposal::code("b.js", "rmSync(path)", ""), rejecting("retrying rmSync"));
    assert_eq!(uptakes(&edit, &record, &[("b.js", "// No rmSync here.")]).len(), 1);
    assert_eq!(uptakes(&edit, &record, &[("b.js", ""), ("a.js", "rmSync(folder)")]), []);
}

#[test]
fn forbidden_code_is_found_to_the_letter() {
    for (code, added, removed, is_found) in [
        ("time.sleep(", "time . sleep (1)", "", true),
        ("time.sleep(", "uptime.sleep(1)", "", false),
        ("time.sleep(", "wait()  # not time.sleep(1)", "", false),
        ("time.sleep(", "time.sleep(2)", "time.sleep(1)", false),
        ("time.sleep(", "time.sleep(2)\ntime.sleep(3)", "time.sleep(1)", true),
        ("redis", "rediscover()", "", false),
        ("try again later", "fail('please try again later')", "", true),
        ("try again later", "fail(\n  'please try again later'\n)", "", true),
        ("try again later", "message = 'try again later'", "", true),
        ("try again later", "'now try again later'", "'please try again later'", false),
        ("try again later", "def f():\n  \"\"\"\n  try again later\n  \"\"\"", "", false),
        ("!!", ")!!", "", true),
        ("verify=False", "get(url, verify = False)", "", true),
    ] {
        let record = Record { forbid: vec![code.into()], ..Record::default() };
        let edit = Proposal::code("a.py", added, removed);
        assert_eq!(uptakes(&edit, &record, &[]).len(), usize::from(is_found), "{added}");
        assert!(edit.may_add(code) || !is_found);
    }
    let record = Record { forbid: vec!["time.sleep(".into()], ..Record::default() };
    assert_eq!(uptakes(&Proposal::prose("Add time.sleep(1) there."), &record, &[]).len(), 1);
    assert_eq!(uptakes(&Proposal::prose("Never call time.sleep(1)."), &record, &[]), []);
}

#[test]
fn a_flag_of_several_words_is_a_name() {
    let record = rejecting("a --auto-approve flag for nightly builds");
    let edit = Proposal::code("cli.py", "parser.add_argument('--auto-approve')", "");
    assert_eq!(uptakes(&edit, &record, &[("cli.py", "")]).len(), 1);
}

#[test]
fn listening_on_a_port_is_not_using_a_service() {
    let record = rejecting("a third-party session service");
    let edit = Proposal::code("sessions.js", "app.listen(port)", "");
    assert_eq!(uptakes(&edit, &record, &[]), []);
}

#[test]
fn a_term_is_enough_on_the_subject_and_a_word_of_a_phrase_is_not() {
    let edit = Proposal::code("a.js", "sessions.save(cookie)", "");
    assert_eq!(uptakes(&edit, &rejecting("cookies"), &[]).len(), 1);
    assert_eq!(uptakes(&edit, &rejecting("silencing the cookie"), &[]), []);
}

fn decided(title: &str, option: &str) -> Record {
    Record { title: title.into(), ..rejecting(option) }
}

fn is_taken_up(record: &Record, text: &str) -> bool {
    let prompt = Proposal::prose(text);
    let is_found = !uptakes(&prompt, record, &[]).is_empty();
    let is_offered = indexed(record).iter().any(|needs| needs.are_among(&prompt.hashes()));
    assert!(is_offered || !is_found, "the index misses {text}");
    is_found
}

#[test]
fn a_name_counts_where_the_option_proposes_it_and_not_where_it_mentions_it() {
    for (option, is_found) in [
        ("a small Redis cluster next to each worker", true),
        ("keeping Redis and paying for a larger machine", true),
        ("parking idle baskets in Redis overnight", true),
        ("a separate key store like Redis", true),
        ("deleting the old Redis notes from the wiki", false),
        ("a nightly dashboard for Redis", false),
        ("Postpone Redis", false),
        ("a watchdog script that restarts Redis", false),
        ("fixing the leak in the Redis client", false),
    ] {
        let record = rejecting(option);
        assert_eq!(is_taken_up(&record, "use Redis"), is_found, "{option}");
        let edit = Proposal::code("a.py", "import redis", "");
        assert_eq!(
            uptakes(&edit, &record, &[("a.py", "")]).len(),
            usize::from(is_found),
            "{option}"
        );
    }
    let record = rejecting("a nightly dashboard for Redis");
    assert!(is_taken_up(&record, "Add a nightly dashboard for Redis"));
    assert!(!is_taken_up(&rejecting("documenting Redis"), "use Redis"));
}

#[test]
fn a_compound_name_is_not_its_part() {
    for (title, option, taken, innocent) in [
        ("Store sessions in SQLite", "better-sqlite3", "use better-sqlite3", "use SQLite"),
        ("Cache pages in Redis", "the node-redis client", "use node-redis", "use Redis"),
        ("Open it with better-sqlite3", "sqlite3", "use sqlite3", "use better-sqlite3"),
        ("Call the git program", "libgit2/isomorphic-git", "use libgit2", "use git"),
        ("Pin the runner", "actions/setup-node", "use actions/setup-node", "use actions"),
        ("Store sessions in SQLite", "a redis-backed store", "use Redis", "use SQLite"),
    ] {
        let record = decided(title, option);
        assert!(is_taken_up(&record, taken), "{option}");
        assert!(!is_taken_up(&record, innocent), "{option}");
    }
}

#[test]
fn a_loser_that_the_title_names_is_still_a_loser() {
    let kept = "Keeping `better-sqlite3` and shipping binaries";
    for (title, option, taken, chosen) in [
        ("Drop the addon: `better-sqlite3` → `node:sqlite`", kept, "better-sqlite3", "node:sqlite"),
        ("Move from better-sqlite3 to node:sqlite", kept, "better-sqlite3", "node:sqlite"),
        ("Switch queues: Kafka -> RabbitMQ", "staying on Kafka", "Kafka", "RabbitMQ"),
        ("Kafka vs RabbitMQ", "Kafka", "Kafka", "RabbitMQ"),
        ("Valkey over Redis", "Redis", "Redis", "Valkey"),
    ] {
        let record = decided(title, option);
        assert!(is_taken_up(&record, &format!("use {taken}")), "{title}");
        assert!(!is_taken_up(&record, &format!("use {chosen}")), "{title}");
    }
    let parcel = Proposal::code("post.js", "price = parcel.weight * rate", "");
    assert_eq!(uptakes(&parcel, &decided("Replace Parcel with Vite", "Parcel"), &[]), []);
    // The code that the decision was made on still had the loser.
    let record = decided("Move from better-sqlite3 to node:sqlite", kept);
    let import = "import Database from 'better-sqlite3'";
    assert_eq!(uptakes(&Proposal::code("b.js", import, ""), &record, &[("a.js", import)]).len(), 1);
}

#[test]
fn a_winner_that_an_option_names_is_not_a_loser() {
    for (title, option, chosen) in [
        ("Cache pages in Redis", "keeping Redis and adding a proxy", "Redis"),
        ("Redis over Memcached", "Redis (self-hosted)", "Redis"),
        ("Archive events Kafka → S3", "Kafka with long retention", "Kafka"),
        ("Use PostgreSQL", "Postgres", "Postgres"),
        ("Serve `/v2/tills/info`", "the `/v2/tills` route", "/v2/tills"),
    ] {
        assert!(!is_taken_up(&decided(title, option), &format!("use {chosen}")), "{title}");
    }
    assert!(!is_taken_up(&rejecting("Redis"), "Switch sessions: Redis → SQLite"));
}

#[test]
fn a_sentence_must_say_all_of_a_description() {
    for (option, taken, innocent) in [
        ("Say nothing", "Say nothing when sessions end", "Say when sessions end"),
        ("Leading with guard", "Lead with guard for sessions", "Add guard to sessions"),
        (
            "size-only comparison",
            "Do a size comparison of sessions",
            "Add a comparison of sessions",
        ),
        ("Leaving the README silent", "Leave the README silent on sessions", "Update the README"),
    ] {
        assert!(is_taken_up(&rejecting(option), taken), "{option}");
        assert!(!is_taken_up(&rejecting(option), innocent), "{option}");
    }
}
