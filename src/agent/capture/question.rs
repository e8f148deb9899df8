//! An answered question as a decision.

use super::process::is_about_process;
use super::wording::Wording;
use super::{Captured, free_text};
use crate::agent::event::{Choice, Question};
use crate::model::{Mechanism, Record, Rejected};
use crate::redact::redact;
use crate::text::distinctive::distinctive_terms;
use crate::text::{one_line, shorten};

pub fn capture(question: &Question) -> Option<Captured> {
    let offered = |answer: &str| question.options.iter().find(|o| label(&o.label) == label(answer));
    let marked: Vec<_> = question.options.iter().map(|option| option.label.as_str()).collect();
    let labels: Vec<_> = marked.iter().copied().map(label).collect();
    let mut answers = Vec::new();
    for answer in &question.answer {
        let meant = free_text::pointed_at(answer, &marked);
        if offered(answer).is_some() {
            answers.push(answer.as_str());
        } else if !meant.is_empty() {
            answers.extend(meant.into_iter().map(|at| labels[at]));
        } else if !free_text::chooses_nothing(answer) {
            answers.push(answer);
        }
    }
    // "All of the above" and "Both: a and b" choose the other options.
    let stands_for_all =
        |text: &str| free_text::means_all(text.split([':', '(']).next().unwrap_or(text));
    if labels.len() > 2 && answers.iter().any(|answer| stands_for_all(answer)) {
        answers = labels.iter().copied().filter(|label| !stands_for_all(label)).collect();
    }
    answers.retain(|answer| !is_a_way_out(answer));
    if answers.is_empty() {
        return None;
    }
    let chosen: Vec<&Choice> = answers.iter().filter_map(|answer| offered(answer)).collect();
    let free = answers.iter().copied().filter(|answer| offered(answer).is_none());
    let free = free.collect::<Vec<_>>().join(", ");
    let said = answers.iter().map(|answer| label(answer)).collect::<Vec<_>>().join(", ");

    let mut reasons: Vec<&str> = chosen.iter().map(|choice| choice.description.as_str()).collect();
    reasons.dedup();
    reasons.push(&question.note);
    reasons.retain(|reason| !reason.trim().is_empty());

    // "SQLite, but in WAL mode" does not reject SQLite.
    let lost = question.options.iter().zip(free_text::losers(&free, &labels));
    let lost = lost.filter(|(option, loses)| {
        let is_no_option = stands_for_all(&option.label) || is_a_way_out(&option.label);
        *loses && !chosen.contains(option) && !is_no_option
    });
    let rejected = lost.map(|(option, _)| Rejected {
        option: label(&option.label).to_owned(),
        reason: match shorten(&redact(option.description.trim()), 1000).as_ref() {
            "" => "not chosen".to_owned(),
            description => format!("not chosen. The agent had described it so: {description}"),
        },
    });

    let record = Record {
        why: shorten(&redact(&reasons.join("\n")), 8000).into_owned(),
        context: question.text.clone(),
        rejected: rejected.collect(),
        ..Record::new(title(question, &said), Mechanism::Question)
    };
    let process = is_about_process(&format!("{} {}", question.header, question.text), &labels);
    // Words that the losing options share tell nothing of the choice.
    let shared = distinctive_terms(
        &record.rejected.iter().map(|r| format!("{} ", r.option)).collect::<String>(),
    );
    let mut terms = distinctive_terms(&said);
    terms.retain(|term| !shared.contains(term));
    Some(Captured { record, process, terms })
}

fn is_a_way_out(label: &str) -> bool {
    matches!(Wording::of(label).as_str(), "other" | "something else")
}

/// The same for a question that is asked again with the same options.
pub fn identity(question: &Question) -> String {
    let labels = question.options.iter().map(|option| label(&option.label));
    std::iter::once(question.text.as_str()).chain(labels).collect::<Vec<_>>().join("\n")
}

/// An option's name without the agent's mark of favour.
pub fn label(text: &str) -> &str {
    let marks = ["(Recommended)", "(recommended)"];
    let text = text.trim();
    marks.iter().find_map(|mark| text.strip_suffix(mark)).unwrap_or(text).trim_end()
}

fn title(question: &Question, said: &str) -> String {
    // Redacted before it is cut: half a secret would not be recognised.
    let brief = |text: &str| shorten(&one_line(&redact(text)), 120).into_owned();
    let needs_the_question = Wording::of(said).opens_with("yes|no|both|neither|none|all")
        || Wording::of(said).has("it|this|that|current");
    // A question that would be cut short is in the record's context in full.
    let needs_the_question =
        needs_the_question && (question.text.len() <= 120 || !said.contains(' '));
    match (brief(&question.header), brief(&question.text)) {
        (header, text) if header.is_empty() || needs_the_question => {
            format!("{text} {}", brief(said))
        }
        (header, _) => format!("{header}: {}", brief(said)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(answer: &[&str]) -> Option<(String, Vec<String>)> {
        let choice = |label: &str| Choice { label: label.to_owned(), description: String::new() };
        let question = Question {
            text: "Which queue?".to_owned(),
            header: "Queue".to_owned(),
            options: ["NATS (Recommended)", "Kafka", "SQS"].map(choice).into(),
            answer: answer.iter().map(|&text| text.to_owned()).collect(),
            note: String::new(),
        };
        let record = capture(&question)?.record;
        Some((record.title, record.rejected.into_iter().map(|lost| lost.option).collect()))
    }

    #[test]
    fn the_title_says_what_won_and_the_rest_lost() {
        for (answer, title, lost) in [
            (&["NATS (Recommended)"][..], "Queue: NATS", "Kafka SQS"),
            (&["Kafka", "SQS"], "Queue: Kafka, SQS", "NATS"),
            (&["Kafka, with one partition"], "Queue: Kafka, with one partition", "NATS SQS"),
            (&["None, use a table"], "Which queue? None, use a table", "NATS Kafka SQS"),
            (&["Kafka, not SQS"], "Queue: Kafka, not SQS", "NATS SQS"),
            (&["Anything but Kafka"], "Queue: Anything but Kafka", "Kafka"),
            (&["Not Kafka"], "Queue: Not Kafka", "Kafka"),
            (&["the second one"], "Queue: Kafka", "NATS SQS"),
            (&["3"], "Queue: SQS", "NATS Kafka"),
            (&["all of them"], "Queue: NATS, Kafka, SQS", ""),
            (&["go with your recommendation"], "Queue: NATS", "Kafka SQS"),
        ] {
            let (found, rejected) = answered(answer).unwrap();
            assert_eq!((found.as_str(), rejected.join(" ").as_str()), (title, lost));
        }
    }

    #[test]
    fn an_option_that_stands_for_all_rejects_none() {
        for all in ["All of the above", "Both", "Both: size and type (Recommended)"] {
            let choice = |label: &str| Choice { label: label.to_owned(), ..Choice::default() };
            let question = Question {
                header: "Checks".to_owned(),
                options: ["Size", "Type", all].map(choice).into(),
                answer: vec![all.to_owned()],
                ..Question::default()
            };
            let record = capture(&question).unwrap().record;
            assert_eq!((record.title.as_str(), record.rejected.len()), ("Checks: Size, Type", 0));
        }
    }

    #[test]
    fn an_option_that_is_named_loosely_did_not_lose() {
        for (text, labels, lost) in [
            ("postgres please", ["PostgreSQL", "SQLite"], [false, true]),
            ("use sqlite", ["Use Postgres", "SQLite with WAL"], [true, false]),
            ("no cache for now", ["No cache", "Redis"], [false, false]),
        ] {
            assert_eq!(free_text::losers(text, &labels), lost, "{text}");
        }
        assert!(free_text::pointed_at("2", &["3 retries", "5 retries"]).is_empty());
    }

    #[test]
    fn an_answer_that_chooses_nothing_is_no_decision() {
        for answer in [
            &[][..],
            &["What is NATS?"],
            &["I don't know"],
            &["you decide"],
            &["is it durable? I can't tell"],
            &["Like so:\nerror: no broker"],
            &[" "],
            &["wait, explain them first"],
        ] {
            assert_eq!(answered(answer), None, "{answer:?}");
        }
    }
}
