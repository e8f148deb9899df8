//! What the observing model is asked, and which of its answers are believed.

use serde_json::Value;

use crate::model::{Decider, Kind, Mechanism, Record, Rejected, Status};
use crate::redact::redact;
use crate::text::shorten;

/// A shorter quotation could be found in any conversation.
const MIN_EVIDENCE_BYTES: usize = 12;
/// Less code than this is in every file.
const MIN_FORBID_BYTES: usize = 5;
const MAX_FINDINGS: usize = 16;
const MAX_REJECTED: usize = 8;
/// The types of observation, which become tags.
const TYPES: [&str; 4] = ["constraint", "implementation-choice", "hypothesis", "observation"];

/// The parts of a prompt. Each is quoted already.
#[derive(Default)]
pub struct Request {
    pub stored: String,
    pub code: String,
    pub overlap: String,
    pub conversation: String,
}

impl Request {
    pub fn prompt(&self) -> String {
        let mut prompt = include_str!("instructions.txt").to_owned();
        for (heading, part) in [
            ("Already stored", &self.stored),
            ("Code that the agent changed, a line of each passage", &self.code),
            ("The end of the last part, which has been read", &self.overlap),
            ("The conversation", &self.conversation),
        ] {
            if !part.is_empty() {
                prompt += &format!("\n{heading}:\n{part}");
            }
        }
        prompt
    }

    /// The findings in a model's output that give a reason, and whose evidence was really said.
    pub fn believed(&self, output: &str) -> Vec<Finding> {
        let lines = self.overlap.lines().chain(self.conversation.lines());
        let said: Vec<_> = lines.map(|line| line.strip_prefix('|').unwrap_or("\0")).collect();
        let said = comparable(&said.join(" "));
        let found = objects(output).into_iter().filter_map(|object| finding(&object, &said));
        found.take(MAX_FINDINGS).collect()
    }
}

#[derive(Debug)]
pub struct Finding {
    pub record: Record,
    /// Targets, as the model spelled them.
    pub at: Vec<String>,
    /// A line or a symbol that embodies it.
    pub code: String,
    /// The titles of stored records, or empty.
    pub rewords: String,
    pub supersedes: String,
}

/// Models wrap JSON Lines in fences, prose or an array, and indent them.
fn objects(mut output: &str) -> Vec<Value> {
    let mut found = Vec::new();
    // The bound keeps a flood of braces from costing quadratic time.
    for _ in 0..1000 {
        let Some(start) = output.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&output[start..]).into_iter::<Value>();
        let object =
            values.next().and_then(Result::ok).filter(|value| value.get("title").is_some());
        output = &output[start + if object.is_some() { values.byte_offset() } else { 1 }..];
        found.extend(object);
    }
    found
}

fn finding(object: &Value, said: &str) -> Option<Finding> {
    let field = |name: &str| object[name].as_str().unwrap_or_default().trim();
    let is = |name: &str, value: &str| field(name).eq_ignore_ascii_case(value);
    let evidence = field("evidence").trim_matches(['"', '“', '”']).replace("\n| ", "\n");
    let evidence = evidence.trim_start_matches(['|', ' ']);
    let quotation = comparable(evidence);
    if field("title").is_empty()
        || field("why").is_empty()
        || quotation.len() < MIN_EVIDENCE_BYTES
        || !said.contains(&quotation)
    {
        return None;
    }
    let mut record = Record::new(bounded(field("title"), 200), Mechanism::Transcript);
    record.why = bounded(field("why"), 2000);
    record.rejected = listed(&object["rejected"]).iter().filter_map(rejected).collect();
    record.rejected.truncate(MAX_REJECTED);
    // Forbidden code is checked to the letter, so a model may not make any up.
    let forbid = listed(&object["forbid"]).iter().filter_map(Value::as_str).map(str::trim);
    let was_said = |code: &&str| code.len() >= MIN_FORBID_BYTES && said.contains(&comparable(code));
    record.forbid = forbid.filter(was_said).take(MAX_REJECTED).map(|it| bounded(it, 200)).collect();
    record.confidence = clap::ValueEnum::from_str(field("confidence"), true).ok();
    record.source.evidence = Some(bounded(evidence, 600));
    if is("type", "decision") {
        let decider = if is("by", "programmer") { Decider::Person } else { Decider::Agent };
        record.source.decided_by = Some(decider);
    } else {
        record.kind = Kind::Observation;
        record.confidence.get_or_insert_default();
        record.tags.extend(TYPES.into_iter().find(|kind| is("type", kind)).map(str::to_owned));
    }
    if is("status", "proposed") {
        record.status = Status::Proposed;
    }
    let at = listed(&object["at"]).iter().filter_map(Value::as_str).take(20);
    Some(Finding {
        record,
        at: at.map(str::to_owned).collect(),
        code: field("code").to_owned(),
        rewords: field("rewords").to_owned(),
        supersedes: field("supersedes").to_owned(),
    })
}

fn rejected(value: &Value) -> Option<Rejected> {
    let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
    let lost = match value.as_str() {
        Some(both) => Rejected::parse(both),
        None => Rejected { option: text(&value["option"]), reason: text(&value["reason"]) },
    };
    (!lost.option.is_empty()).then(|| Rejected {
        option: bounded(&lost.option, 200),
        reason: bounded(&lost.reason, 600),
    })
}

/// Models give one item without its list.
fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Redacted before it is cut: half a secret would not be recognised.
fn bounded(text: &str, bytes: usize) -> String {
    shorten(&redact(text), bytes).into_owned()
}

/// Blind to wrapping, to emphasis and to the style of quotation marks.
pub fn comparable(text: &str) -> String {
    let text = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace(['*', '`'], "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(output: &str) -> Vec<String> {
        let conversation = "Agent:\n| The **driver** can’t share\n| a handle between threads.\n";
        let request = Request { conversation: conversation.to_owned(), ..Request::default() };
        request.believed(output).into_iter().map(|found| found.record.title).collect()
    }

    #[test]
    fn evidence_must_be_a_quotation() {
        let line = |title, evidence| {
            format!(r#"{{"title": "{title}", "why": "It crashes.", "evidence": "{evidence}"}}"#)
        };
        let output = [
            line("quoted", "driver can't share a handle"),
            line("reworded", "the driver is not thread-safe"),
            line("too short", "handle"),
            line("ours", "Agent: The driver can't"),
            line("", "driver can't share a handle"),
        ];
        assert_eq!(titles(&output.join("\n")), ["quoted"]);
    }

    #[test]
    fn objects_are_found_however_they_are_wrapped() {
        let object = "{\n  \"title\": \"x\", \"why\": \"y\",\n  \"evidence\": \"a handle between threads\"\n}";
        for output in [
            format!("Here {{ they are:\n```json\n{object}\n```"),
            format!("\u{feff}[{object}]\r\n"),
            format!("{{\"observations\": [{object}]}}"),
        ] {
            assert_eq!(titles(&output), ["x"], "{output}");
        }
        assert!(titles(&"{".repeat(100_000)).is_empty());
    }
}
