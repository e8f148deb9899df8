//! Merges members into JSON or JSONC, in the file's own layout.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::{Edit, Obstacle, newline_of, unparsable};
use crate::setup::harness::command;

/// The paths of the members that we added, outermost first. Hooks are known by their command.
pub type Added = Vec<Vec<String>>;

/// The name of our MCP server: a member that is added and removed whole.
const SERVER: &str = "snowball";
const EMPTY_FILE: &str = "{}\n";

pub fn merge(text: &str, members: &Value, added: &mut Added) -> Edit {
    let mut file = File::parse(text.to_owned())?;
    if hooks_in(&file.value) != hooks_in(members) {
        file.remove_hooks()?;
    }
    if file.top.is_none() {
        file = File::parse(file.text + EMPTY_FILE)?;
        added.push(Vec::new());
    }
    file.merge(&[], members, added)?;
    Ok(file.text)
}

pub fn strip(text: &str, added: &Added) -> Edit {
    let mut file = File::parse(text.to_owned())?;
    file.remove_hooks()?;
    let is_container = |value: &Value| value.is_object() || value.is_array();
    for path in added.iter().rev() {
        let empty = file.get(path).is_some_and(|value| *value == json!({}) || *value == json!([]));
        if empty || path.last().is_some_and(|key| key == SERVER) {
            file.remove(path)?;
        }
    }
    // A setting such as a format's version stays while the user's own entries may rely on it.
    if !added.iter().any(|path| !path.is_empty() && file.get(path).is_some_and(is_container)) {
        for path in added.iter().rev().filter(|path| !path.is_empty()) {
            file.remove(path)?;
        }
    }
    let bare = file.text.strip_suffix(EMPTY_FILE).filter(|_| added.contains(&Vec::new()));
    Ok(bare.unwrap_or(&file.text).to_owned())
}

/// Whether the value is a handler of ours, or a group of nothing else.
fn is_our_hook(value: &Value) -> bool {
    let command = value["command"].as_str().or(value["bash"].as_str());
    match value["hooks"].as_array() {
        Some(group) => !group.is_empty() && group.iter().all(is_our_hook),
        None => command.is_some_and(command::is_ours),
    }
}

/// Our hooks, each with its path.
fn find_hooks<'a>(value: &'a Value, path: &[String]) -> Vec<(Vec<String>, &'a Value)> {
    let children: Vec<(String, &Value)> = match value {
        _ if is_our_hook(value) => return vec![(path.to_vec(), value)],
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(key, child)| find_hooks(child, &join(path, &key))).collect()
}

/// Our hooks by event, wherever they stand among the user's.
fn hooks_in(value: &Value) -> Vec<(Option<String>, &Value)> {
    let by_event = |(path, hook): (Vec<String>, _)| (path.into_iter().nth(1), hook);
    let mut hooks: Vec<_> = find_hooks(value, &[]).into_iter().map(by_event).collect();
    hooks.sort_by(|a, b| a.0.cmp(&b.0));
    hooks
}

fn join(path: &[String], key: &str) -> Vec<String> {
    [path, &[key.to_owned()]].concat()
}

/// Where a value and its members lie in the text. An array's members are named by position.
struct Layout {
    span: Range<usize>,
    members: Vec<(String, Range<usize>, Layout)>,
}

impl Layout {
    fn of(node: &Node) -> Self {
        let members = match node {
            Node::Object(object) => (object.properties.iter())
                .map(|p| (p.name.as_str().to_owned(), p.start()..p.end(), Self::of(&p.value)))
                .collect(),
            Node::Array(array) => (array.elements.iter().enumerate())
                .map(|(index, item)| (index.to_string(), item.start()..item.end(), Self::of(item)))
                .collect(),
            _ => Vec::new(),
        };
        Self { span: node.start()..node.end(), members }
    }

    /// Of two members with one name the last counts, as it does for the harnesses.
    fn position(&self, key: &str) -> Option<usize> {
        self.members.iter().rposition(|(name, ..)| name == key)
    }
}

struct File {
    text: String,
    value: Value,
    top: Option<Layout>,
    commas: Vec<usize>,
}

impl File {
    fn parse(text: String) -> Result<Self, Obstacle> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        // Spaces of the same length keep the offsets.
        let unmarked = text.replace('\u{feff}', "   ");
        let collect = CollectOptions { tokens: true, ..CollectOptions::default() };
        let parsed = parse_to_ast(&unmarked, &collect, &options).map_err(unparsable)?;
        let tokens = parsed.tokens.iter().flatten();
        let commas = tokens.filter(|t| t.token == Token::Comma).map(|t| t.range.start).collect();
        let top = parsed.value.as_ref().map(Layout::of);
        let value = parsed.value.map_or(json!({}), Value::from);
        if !value.is_object() {
            return Err(unparsable("it is not an object"));
        }
        Ok(Self { text, value, top, commas })
    }

    fn get(&self, path: &[String]) -> Option<&Value> {
        path.iter().try_fold(&self.value, |value, key| value.get(key))
    }

    fn layout(&self, path: &[String]) -> Option<&Layout> {
        let top = self.top.as_ref()?;
        path.iter().try_fold(top, |layout, key| Some(&layout.members[layout.position(key)?].2))
    }

    fn comma_within(&self, range: Range<usize>) -> Option<usize> {
        self.commas.iter().copied().find(|comma| range.contains(comma))
    }

    fn merge(&mut self, path: &[String], ours: &Value, added: &mut Added) -> Result<(), Obstacle> {
        match (ours, self.get(path).cloned().unwrap_or_default()) {
            (Value::Object(ours), Value::Object(theirs)) => {
                for (key, value) in ours {
                    let inner = join(path, key);
                    if !theirs.contains_key(key) {
                        self.append(path, Some(key), value)?;
                        note_added(inner, value, added);
                    } else if key != SERVER {
                        self.merge(&inner, value, added)?;
                    }
                }
            }
            (Value::Array(ours), Value::Array(theirs)) => {
                for item in ours.iter().filter(|item| !theirs.contains(item)) {
                    self.append(path, None, item)?;
                }
            }
            (Value::Object(_) | Value::Array(_), _) => return Err(Obstacle::Taken(path.join("."))),
            _ => {}
        }
        Ok(())
    }

    fn append(
        &mut self,
        path: &[String],
        key: Option<&str>,
        value: &Value,
    ) -> Result<(), Obstacle> {
        let container = self.layout(path).ok_or_else(|| unparsable("it ends in a comment"))?;
        let (text, close) = (&self.text, container.span.end - 1);
        let end = text[..close].trim_end().len();
        let is_blank = end == container.span.start + 1;
        let last = container.members.last().map(|(_, span, _)| span);

        let first = self.top.as_ref().and_then(|top| top.members.first());
        let unit = first.map(|(_, span, _)| indent_at(text, span.start)).filter(|s| !s.is_empty());
        let (unit, outer) = (unit.unwrap_or("  "), indent_at(text, container.span.start));
        let name = key.map(|key| format!("{}: ", json!(key))).unwrap_or_default();
        let mut member = if is_blank || text[container.span.clone()].contains('\n') {
            let lines = format!("\n{name}{}", pretty(value, unit));
            lines.replace('\n', &format!("{}{outer}{unit}", newline_of(text)))
        } else {
            format!(" {name}{value}")
        };
        if is_blank {
            member = member + newline_of(text) + outer;
        }

        let mut text = text.clone();
        text.insert_str(end, &member);
        if let Some(last) = last {
            let has_trailing_comma = self.comma_within(last.end..close).is_some();
            text.insert(if has_trailing_comma { end + member.len() } else { last.end }, ',');
        }
        *self = Self::parse(text)?;
        Ok(())
    }

    /// The inverse of [`Self::append`].
    fn remove(&mut self, path: &[String]) -> Result<(), Obstacle> {
        let Some((key, parent)) = path.split_last() else { return Ok(()) };
        let Some(container) = self.layout(parent) else { return Ok(()) };
        let Some(index) = container.position(key) else { return Ok(()) };
        let span = |index: usize| container.members.get(index).map(|(_, span, _)| span);
        let member = &container.members[index].1;
        let start = self.text[..member.start].trim_end().len();
        let next = span(index + 1).map_or(container.span.end, |next| next.start);

        let mut text = self.text.clone();
        if let Some(comma) = self.comma_within(member.end..next) {
            text.remove(comma);
            text.replace_range(start..member.end, "");
        } else if let Some(previous) = index.checked_sub(1).and_then(span) {
            text.replace_range(start..member.end, "");
            text.remove(self.comma_within(previous.end..start).expect("members have commas"));
        } else {
            let closing = [newline_of(&text), indent_at(&text, container.span.start)].concat();
            let alone =
                start == container.span.start + 1 && text[member.end..].starts_with(&closing);
            text.replace_range(start..member.end + if alone { closing.len() } else { 0 }, "");
        }
        *self = Self::parse(text)?;
        Ok(())
    }

    fn remove_hooks(&mut self) -> Result<(), Obstacle> {
        let paths: Vec<_> = find_hooks(&self.value, &[]).into_iter().map(|hook| hook.0).collect();
        paths.iter().rev().try_for_each(|path| self.remove(path))
    }
}

fn note_added(path: Vec<String>, value: &Value, added: &mut Added) {
    if !added.contains(&path) {
        added.push(path.clone());
    }
    if path.last().is_some_and(|key| key != SERVER) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            note_added(join(&path, key), inner, added);
        }
    }
}

/// The indentation of the line that holds `offset`.
fn indent_at(text: &str, offset: usize) -> &str {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn pretty(value: &Value, indent: &str) -> String {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    let written = value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter));
    written.expect("a value can be written to memory");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
