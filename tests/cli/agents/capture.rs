use serde_json::{Value, json};

use super::{Claude, quiet};
use crate::project::{FILE, NONE};

const BROKER: &str = "Broker: RabbitMQ";
const PROPOSAL: &str =
    "I propose keeping prices as integer cents, because floats drift. Shall I go ahead?";

fn question(text: &str, header: &str, labels: &[&str]) -> Value {
    let options: Vec<_> = labels
        .iter()
        .map(|label| json!({ "label": label, "description": format!("About {label}") }))
        .collect();
    json!({ "question": text, "header": header, "options": options, "multiSelect": labels.len() > 2 })
}

fn answer(claude: &Claude, question: &Value, answer: &str, mut response: Value) {
    response["questions"] = json!([question]);
    response["answers"] = json!({ question["question"].as_str().unwrap(): answer });
    claude.tool("AskUserQuestion", json!({ "questions": [question] }), || response);
}

fn broker() -> Value {
    question("How do orders reach the warehouse?", "Broker", &["RabbitMQ", "Kafka"])
}

fn choose_broker(claude: &Claude) {
    answer(claude, &broker(), "RabbitMQ", json!({}));
}

#[test]
fn an_answer_is_one_decision_however_often_it_comes() {
    let claude = Claude::new(&quiet(), "one");
    choose_broker(&claude);
    choose_broker(&claude);
    claude.stop(PROPOSAL);
    claude.prompt("lgtm");
    let [found] = &claude.repo.decisions(&["status"])[..] else { panic!("not one decision") };
    assert_eq!((&found["title"], &found["why"]), (&json!(BROKER), &json!("About RabbitMQ")));
    assert_eq!(found["rejected"][0]["option"], "Kafka");
    assert_eq!(found["source"]["mechanism"], "question");
}

#[test]
fn answers_that_no_person_gave_are_dropped() {
    let claude = Claude::new(&quiet(), "one");
    let skipped = json!({ "annotations": { broker()["question"].as_str().unwrap(): { "unanswered": "skipped" } } });
    answer(&claude, &broker(), "Kafka", json!({ "afkTimeoutMs": 60000 }));
    answer(&claude, &broker(), "Kafka", skipped);
    answer(&claude, &broker(), "[No preference]", json!({}));
    assert_eq!(claude.repo.titles(&["status"]), NONE);
}

#[test]
fn several_choices_and_free_text_are_split_and_redacted() {
    let claude = Claude::new(&quiet(), "one");
    let formats = question("Which exports?", "Exports", &["CSV, zipped", "PDF", "XML"]);
    answer(&claude, &formats, r#""CSV, zipped", PDF, "a feed, password=Vq83kdhTw02x""#, json!({}));
    let [found] = &claude.repo.decisions(&["status"])[..] else { panic!("not one decision") };
    assert!(found["title"].as_str().unwrap().starts_with("Exports: CSV, zipped, PDF, a feed"));
    assert_eq!(found["rejected"].as_array().unwrap().len(), 1);
    assert_eq!(claude.repo.run(&["grep", "-ri", "Vq83kdhTw02x", ".git"], "").stdout, "");
}

#[test]
fn a_change_of_mind_supersedes_the_first_answer() {
    let claude = Claude::new(&quiet(), "one");
    choose_broker(&claude);
    answer(&claude, &broker(), "Kafka", json!({}));
    claude.write("orders.py", "producer = open_producer(settings)\n");
    claude.repo.commit("Send orders");
    assert_eq!(claude.repo.why("orders.py", "producer"), ["Broker: Kafka"]);
}

#[test]
fn a_process_answer_is_kept_but_never_recalled() {
    let claude = Claude::new(&quiet(), "one");
    answer(
        &claude,
        &question("Merge it, or open a pull request?", "Finish", &["Merge", "Pull request"]),
        "Merge",
        json!({}),
    );
    claude.write("orders.py", "producer = open_producer(settings)\n");
    claude.repo.commit("Send orders");
    assert!(claude.repo.note("HEAD").contains("Finish: Merge"));
    assert_eq!(claude.repo.titles(&["why", "orders.py"]), NONE);
    assert_eq!(Claude::new(&claude.repo, "two").prompt("Open a pull request to finish"), "");
}

#[test]
fn only_a_plain_typed_approval_records_the_proposal() {
    let claude = Claude::new(&quiet(), "one");
    for prompt in [
        "no",
        "fine, but in pence",
        "is it approved?",
        "<task-notification>lgtm</task-notification>",
    ] {
        claude.stop(PROPOSAL);
        claude.prompt(prompt);
    }
    claude.send("UserPromptSubmit", json!({ "prompt": "lgtm", "source": "loop_wakeup" }));
    claude.subagent("helper").prompt("lgtm");
    assert_eq!(claude.repo.titles(&["status"]), NONE);
    claude.prompt("Yes, go ahead");
    let [found] = &claude.repo.decisions(&["status"])[..] else { panic!("not one decision") };
    assert_eq!(
        (&found["title"], &found["why"]),
        (&json!("Keeping prices as integer cents"), &json!("Floats drift."))
    );
}

#[test]
fn the_transcript_gives_a_proposal_that_the_harness_did_not() {
    let claude = Claude::new(&quiet(), "one");
    claude.say("assistant", PROPOSAL);
    claude.say("user", "lgtm");
    claude.prompt("lgtm");
    assert_eq!(claude.repo.titles(&["status"]), ["Keeping prices as integer cents"]);
}

#[test]
fn a_plan_counts_when_a_person_approves_it() {
    let claude = Claude::new(&quiet(), "one");
    for (plan, by_agent) in
        [("# Shard the till\n", true), ("# Archive old orders\n\nThe table is slow.\n", false)]
    {
        claude.tool("ExitPlanMode", json!({}), || json!({ "plan": plan, "isAgent": by_agent }));
    }
    assert_eq!(claude.repo.titles(&["status"]), ["Archive old orders"]);
}

#[test]
fn a_decision_takes_the_sessions_lines_and_not_a_persons() {
    let claude = Claude::new(&quiet(), "one");
    let repo = &claude.repo;
    choose_broker(&claude);
    repo.write("till.py", "DRAWER_COUNT = 2\n");
    repo.commit("A person's own commit");
    repo.replace(FILE, "copies=2", "copies=3");
    claude.edit(FILE, "sku.strip().upper()", "sku.strip().lower()");
    claude.write(FILE, &repo.read(FILE).replace("# stock\n", "# stock\nORDER_QUEUE = 'orders'\n"));
    claude.shell("echo 'EXCHANGE_NAME = \"shop\"' > exchange.py");
    repo.write("gen.sh", "echo 'ROUTING_KEYS = []' > routing.py\n");
    claude.shell("sh gen.sh");
    repo.commit("Everything");
    for (file, line) in [
        (FILE, "lower()"),
        (FILE, "ORDER_QUEUE"),
        ("exchange.py", "EXCHANGE"),
        ("routing.py", "ROUTING"),
    ] {
        assert_eq!(repo.why(file, line), [BROKER], "{line}");
    }
    for (file, line) in [(FILE, "copies=3"), ("till.py", "DRAWER"), ("gen.sh", "echo")] {
        assert_eq!(repo.why(file, line), NONE, "{line}");
    }
}

#[test]
fn a_command_that_writes_and_commits_is_credited() {
    let claude = Claude::new(&quiet(), "one");
    choose_broker(&claude);
    claude.repo.replace(FILE, "copies=2", "copies=3");
    claude.shell("echo 'ORDER_QUEUE = 1' > orders.py && git add -A && git commit -qm Orders");
    assert_eq!(claude.repo.why("orders.py", "ORDER_QUEUE"), [BROKER]);
    assert_eq!(claude.repo.why(FILE, "copies=3"), NONE);
}

#[test]
fn a_design_decision_finds_later_hunks_by_its_terms() {
    let claude = Claude::new(&quiet(), "one");
    let repo = &claude.repo;
    repo.git(&["branch", "other"]);
    repo.git(&["switch", "-qc", "feature"]);
    choose_broker(&claude);
    claude.write("docs/design.md", "Orders go through a broker.\n");
    repo.commit("Design");
    assert_eq!(repo.titles(&["status"]), NONE);
    repo.replace(FILE, "# stock\n", "# stock\nchannel = RabbitMQChannel(url)\n");
    repo.replace(FILE, "copies=2", "copies=3");
    repo.commit("Carry it out, in another session");
    assert_eq!(repo.why(FILE, "RabbitMQ"), [BROKER]);
    assert_eq!(repo.why(FILE, "copies=3"), NONE);
    repo.git(&["switch", "-q", "other"]);
    repo.write("else.py", "import rabbitmq\n");
    repo.commit("Another branch");
    assert_eq!(repo.why("else.py", "rabbitmq"), NONE);
}

#[test]
fn go_ahead_approves_only_what_was_put_forward() {
    let claude = Claude::new(&quiet(), "one");
    claude.stop("The parser lives in three files. Most of it is the tokenizer.");
    claude.prompt("ok go ahead");
    assert_eq!(claude.repo.titles(&["status"]), NONE);
    claude.stop("Each tenant gets a queue. I'll start once you approve.");
    claude.prompt("ok go ahead");
    assert_eq!(claude.repo.titles(&["status"]), ["Each tenant gets a queue"]);
}
