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

pub fn choose_broker(claude: &Claude) {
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
fn an_answer_about_process_is_not_stored() {
    let claude = Claude::new(&quiet(), "one");
    answer(
        &claude,
        &question("Merge it, or open a pull request?", "Finish", &["Merge", "Pull request"]),
        "Merge",
        json!({}),
    );
    claude.write("orders.py", "producer = open_producer(settings)\n");
    claude.repo.commit("Send orders");
    assert_eq!(claude.repo.titles(&["log"]), NONE);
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
fn a_conversations_own_decision_is_held_against_its_code_but_not_its_talk() {
    let claude = Claude::new(&quiet(), "one");
    choose_broker(&claude);
    let prompt = "Use Kafka for the orders";
    assert_eq!(claude.prompt(prompt), "");
    assert!(Claude::new(&claude.repo, "two").prompt(prompt).contains("was rejected"));
    let said = claude.write("orders.py", "import kafka\nproducer = kafka.KafkaProducer()\n");
    assert!(said.text.contains("was rejected"), "{said:?}");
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
fn a_decision_takes_the_lines_of_its_turn_that_bear_on_it() {
    let claude = Claude::new(&quiet(), "one");
    let repo = &claude.repo;
    claude.write("earlier.py", "RABBITMQ_WAS_HERE = True\n");
    claude.prompt("Now the orders");
    choose_broker(&claude);
    repo.write("till.py", "RABBITMQ_BY_A_PERSON = 2\n");
    claude.edit(FILE, "sku.strip().upper()", "sku.strip().lower()");
    claude.write(FILE, &repo.read(FILE).replace("# stock\n", "# stock\nRABBITMQ_QUEUE = 'a'\n"));
    claude.shell("echo 'RABBITMQ_EXCHANGE = 1' > exchange.py");
    repo.write("gen.sh", "echo 'RABBITMQ_ROUTES = []' > routing.py\n");
    claude.shell("sh gen.sh");
    claude.prompt("And the next thing");
    claude.write("later.py", "RABBITMQ_LATER = True\n");
    repo.commit("Everything");
    for (file, line) in [(FILE, "QUEUE"), ("exchange.py", "EXCHANGE"), ("routing.py", "ROUTES")] {
        assert_eq!(repo.why(file, line), [BROKER], "{line}");
    }
    assert_eq!(repo.why(FILE, "lower()"), NONE);
    for file in ["earlier.py", "till.py", "gen.sh", "later.py"] {
        assert_eq!(repo.why(file, "RABBITMQ"), NONE, "{file}");
    }
}

#[test]
fn a_decision_that_bears_on_none_of_a_large_change_goes_with_it_on_no_line() {
    let claude = Claude::new(&quiet(), "one");
    choose_broker(&claude);
    claude.write("till.py", "DRAWER_COUNT = 2\n");
    claude.write("door.py", "OPENS_AT_HOUR = 9\n");
    claude.repo.commit("Other things");
    assert_eq!(claude.repo.titles(&["log"]), [BROKER]);
    assert_eq!(claude.repo.titles(&["why", "."]), NONE);
}

#[test]
fn a_plan_handed_to_a_fresh_context_is_stored_once_with_or_without_its_prompt() {
    let prompt = "Implement the following plan:\n\n# Archive old orders\n\nThe table is too slow.";
    for has_hook in [true, false] {
        let claude = Claude::new(&quiet(), "one");
        if has_hook {
            claude.prompt(prompt);
        }
        claude.say("user", prompt);
        claude.write("archive.py", "def archive(orders):\n    orders.move_to_cold_storage()\n");
        claude.stop("Done.");
        claude.repo.commit("Archive");
        assert_eq!(claude.repo.why("archive.py", "cold"), ["Archive old orders"]);
    }
}

#[test]
fn a_pick_among_listed_options_rejects_the_others() {
    let claude = Claude::new(&quiet(), "one");
    claude.stop("How are prices kept?\n\nA) **Floats** - drift\nB) **Cents** - exact\n\nThoughts?");
    claude.prompt("b please");
    let [found] = &claude.repo.decisions(&["status"])[..] else { panic!("not one decision") };
    assert_eq!(found["title"], "How are prices kept? Cents");
    assert_eq!(found["rejected"][0]["option"], "Floats");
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
    claude.stop("The risk is pretty low in practice. Want me to fix this?");
    claude.prompt("ok go ahead");
    assert_eq!(claude.repo.titles(&["status"]), NONE);
    claude.stop("One tenant can starve the rest. Shall I give each tenant a queue?");
    claude.prompt("ok go ahead");
    assert_eq!(claude.repo.titles(&["status"]), ["Give each tenant a queue"]);
}
