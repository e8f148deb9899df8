//! Shapes that several harnesses share. Every field is optional, and unknown ones are ignored.

use serde_json::{Value, json};

use crate::agent::event::{Choice, Question, Reply};
use crate::model::LineRange;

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
