//! Shapes that several harnesses share. Every field is optional, and unknown ones are ignored.

use serde_json::{Value, json};

use crate::agent::event::{
    Choice, Event, Moment, Question, Reach, Reply, Speaker, Start, Transcript, Turn,
};
use crate::agent::headless::Model;
use crate::agent::transcript;
use crate::model::LineRange;

pub const ONLY_AT_START: Reach = Reach { at_prompt: false, after_tool: false, ..Reach::USUAL };

/// The string, or an empty one for anything else.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The string, unless it is empty or not one.
pub fn given(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The elements, or none for anything but an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The lines read, from a first line counted from 1 and a number of lines.
pub fn window(offset: &Value, limit: &Value) -> Option<LineRange> {
    let number = |value: &Value| value.as_u64().map(|n| u32::try_from(n).unwrap_or(u32::MAX));
    let (offset, limit) = (number(offset), number(limit));
    offset.or(limit)?;
    let start = offset.unwrap_or(1).max(1);
    let end = limit.map_or(u32::MAX, |limit| start.saturating_add(limit.saturating_sub(1)));
    Some(LineRange { start, end })
}

/// Reads `{question, header, options: [{label, description}]}`, with no answer yet.
pub fn question(value: &Value) -> Question {
    let choice = |option: &Value| Choice {
        label: given(option).unwrap_or_else(|| text(&option["label"])),
        description: text(&option["description"]),
    };
    Question {
        text: text(&value["question"]),
        header: text(&value["header"]),
        options: items(&value["options"]).iter().map(choice).collect(),
        ..Question::default()
    }
}

/// Splits answers joined by commas. Labels and quoted items keep their own commas, as does free text.
pub fn split_answer(joined: &str, options: &[Choice]) -> Vec<String> {
    let mut answer = Vec::new();
    let mut rest = joined.trim();
    while !rest.is_empty() {
        let ends_item = |after: &&str| after.is_empty() || after.starts_with(',');
        let labels = options.iter().map(|option| option.label.as_str());
        let label = labels
            .filter(|label| !label.is_empty())
            .filter_map(|label| Some((label, rest.strip_prefix(label).filter(ends_item)?)))
            .max_by_key(|(label, _)| label.len());
        let quoted = || rest.strip_prefix('"')?.split_once('"').filter(|(_, a)| ends_item(a));
        let (item, after) = label.or_else(quoted).unwrap_or((rest, ""));
        answer.push(item.to_owned());
        rest = after.trim_start_matches([',', ' ']);
    }
    answer
}

/// The values of a JSON Lines text. Lines that are cut or damaged are skipped.
pub fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter_map(|line| serde_json::from_str(line).ok())
}

/// What `find` gives for the last line of a JSON Lines text that has something to give.
pub fn last_in<T>(text: &str, find: impl Fn(&Value) -> Option<T>) -> Option<T> {
    text.lines().rev().find_map(|line| find(&serde_json::from_str(line).ok()?))
}

/// A message's text: a string, or the `text` of each of its blocks.
pub fn prose(content: &Value) -> String {
    let blocks = || items(content).iter().filter_map(|block| block["text"].as_str());
    given(content).unwrap_or_else(|| blocks().collect::<Vec<_>>().join("\n"))
}

/// A reply in the `hookSpecificOutput` dialect, which Claude Code began.
pub fn hook_specific_output(event_name: &str, reply: &Reply) -> String {
    let output = if reply.refuses {
        json!({
            "hookEventName": event_name,
            "permissionDecision": "deny",
            "permissionDecisionReason": reply.text,
        })
    } else {
        json!({ "hookEventName": event_name, "additionalContext": reply.text })
    };
    json!({ "hookSpecificOutput": output }).to_string()
}

/// The reply for our own shims.
pub fn shim_reply(reply: &Reply) -> String {
    json!({ "text": reply.text, "refuses": reply.refuses }).to_string()
}

/// An event from a payload with Claude Code's common fields.
pub fn event(payload: &Value, moment: Moment) -> Event {
    Event {
        session: text(&payload["session_id"]),
        subagent: given(&payload["agent_id"]),
        cwd: text(&payload["cwd"]).into(),
        transcript: transcript_file(&payload["transcript_path"]),
        model: given(&payload["model"]).map(Model::named),
        moment,
    }
}

pub fn transcript_file(path: &Value) -> Option<Transcript> {
    given(path).map(|path| Transcript::File(path.into()))
}

pub fn session_start(source: &Value) -> Moment {
    Moment::SessionStart(match source.as_str() {
        Some("resume" | "reload") => Start::Resumed,
        Some("compact") => Start::Compacted,
        _ => Start::Fresh,
    })
}

/// A value that may have been encoded once more, as a JSON string.
pub fn decoded(value: &Value) -> Value {
    let inner = value.as_str().and_then(|text| serde_json::from_str(text).ok());
    inner.unwrap_or_else(|| value.clone())
}

/// The strings in an array.
pub fn strings(value: &Value) -> Vec<String> {
    items(value).iter().filter_map(given).collect()
}

/// The questions of a tool's input, each with what `answer` finds for its position and its value.
pub fn questions(input: &Value, answer: impl Fn(usize, &Value) -> Vec<String>) -> Vec<Question> {
    let answered = |(index, asked)| Question { answer: answer(index, asked), ..question(asked) };
    items(&input["questions"]).iter().enumerate().map(answered).collect()
}

/// A turn, if the role is that of the user or the model and something was said.
pub fn turn(role: &str, text: String) -> Option<Turn> {
    if text.trim().is_empty() {
        return None;
    }
    match (role, transcript::handed_plan(&text)) {
        ("user", Some(plan)) => Some(Turn::new(Speaker::Plan, plan)),
        ("user", None) => Some(Turn::new(Speaker::User, text)),
        ("assistant", _) => Some(Turn::new(Speaker::Agent, text)),
        _ => None,
    }
}

/// The events in a session's life, under the names that Claude Code gave them and others took up.
pub fn session_moment(name: &str, payload: &Value) -> Option<Moment> {
    match name {
        "SessionStart" => Some(session_start(&payload["source"])),
        "Stop" => Some(Moment::Stop { last_message: given(&payload["last_assistant_message"]) }),
        "PreCompact" => Some(Moment::BeforeCompaction),
        "SessionEnd" => Some(Moment::SessionEnd),
        _ => None,
    }
}
