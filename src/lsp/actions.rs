//! The code actions that are offered, and the arguments of their commands.

use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Command, Range, Uri};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::client::{CONFIRM, RECORD, RETIRE};
use super::document::Document;
use super::prose;
use crate::editing::Cause;
use crate::model::{Decision, Id, LineRange, Match};

/// How many decisions get actions in one menu, besides those that have a hint.
const MOST_DECISIONS: usize = 3;

/// The one argument of each command. `docs/editors.md` describes it for those who write a client.
#[derive(Serialize, Deserialize)]
pub struct Argument {
    pub uri: Uri,
    pub range: Range,
    /// The lines that the range covers, for people.
    #[serde(default)]
    pub place: String,
    /// The decision to supersede, confirm or retire.
    pub decision: Option<Named>,
    /// What a client's own form has gathered. Without it, a draft is opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<Words>,
    /// The document's text when the range was chosen, if it may have changed since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Named {
    pub id: Id,
    #[serde(default)]
    pub title: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Words {
    pub title: String,
    pub why: String,
    /// Each as `OPTION: REASON`.
    pub rejected: Vec<String>,
}

struct Menu<'a> {
    document: &'a Document,
    params: &'a CodeActionParams,
    path: &'a str,
    actions: Vec<CodeAction>,
}

pub fn offered(document: &Document, params: &CodeActionParams) -> Vec<CodeAction> {
    let Some(file) = &document.file else { return Vec::new() };
    let selected = document.buffer.lines_in(params.range);
    let on_lines = file.on_lines(selected);
    let mut menu = Menu { document, params, path: &file.source.path, actions: Vec::new() };
    let mut listed = Vec::new();
    for hint in file.hints().iter().filter(|hint| hint.lines.overlaps(selected)) {
        if !listed.contains(&hint.decision.id) {
            listed.push(hint.decision.id);
            let own = on_lines.iter().find(|decision| decision.id == hint.decision.id);
            let kind = Some(CodeActionKind::QuickFix);
            // To confirm a decision says nothing for code that takes up what it rejected.
            if matches!(hint.cause, Cause::Edited { .. }) {
                menu.add_confirming(hint.decision, own.is_some(), selected, kind.clone());
            }
            menu.add_endings(hint.decision, menu.successors_lines(own, selected), kind);
        }
    }
    if !document.buffer.is_blank(selected) {
        menu.add(format!("Record a decision on {}", name(selected)), RECORD, None, selected, None);
    }
    for decision in on_lines.iter().filter(|it| !listed.contains(&it.id)).take(MOST_DECISIONS) {
        menu.add_confirming(decision, true, selected, None);
        menu.add_endings(decision, menu.successors_lines(Some(decision), selected), None);
    }
    if let Some(only) = params.context.only.as_ref().filter(|only| !only.is_empty()) {
        menu.actions.retain(|action| action.kind.as_ref().is_some_and(|kind| only.contains(kind)));
    }
    menu.actions
}

impl Menu<'_> {
    /// The selection; or with only a cursor, the stretch of the decision's lines that it is in.
    fn successors_lines(&self, decision: Option<&Decision>, selected: LineRange) -> LineRange {
        // The cursor of some editors is a selection of one character.
        let Range { start, end } = self.params.range;
        let is_cursor = start.line == end.line && end.character.abs_diff(start.character) <= 1;
        let Some(decision) = decision.filter(|_| is_cursor) else { return selected };
        let stretches = Match::joined(decision.matches.iter());
        let mut stretches = stretches.into_iter().filter_map(|target| target.lines);
        stretches.find(|lines| lines.overlaps(selected)).unwrap_or(selected)
    }

    fn add_confirming(
        &mut self,
        decision: &Decision,
        has_lines: bool,
        lines: LineRange,
        kind: Option<CodeActionKind>,
    ) {
        // One that has no commit yet cannot be confirmed.
        if decision.pending {
            return;
        }
        let mut title = format!("Confirm that \"{}\" still holds", prose::label(decision));
        if !has_lines {
            title += " here";
        }
        self.add(title, CONFIRM, Some(decision), lines, kind);
    }

    fn add_endings(&mut self, decision: &Decision, lines: LineRange, kind: Option<CodeActionKind>) {
        let label = prose::label(decision);
        let title = format!("Supersede \"{label}\" on {}", name(lines));
        self.add(title, RECORD, Some(decision), lines, kind.clone());
        self.add(format!("Retire \"{label}\""), RETIRE, Some(decision), lines, kind);
    }

    fn add(
        &mut self,
        title: String,
        command: &str,
        decision: Option<&Decision>,
        lines: LineRange,
        kind: Option<CodeActionKind>,
    ) {
        let argument = Argument {
            uri: self.params.text_document.uri.clone(),
            range: self.document.buffer.range_of(lines),
            place: format!("{}:{lines}", self.path),
            decision: decision.map(|it| Named { id: it.id, title: it.title.clone() }),
            words: None,
            text: None,
        };
        let command = Command {
            title: title.clone(),
            command: command.to_owned(),
            arguments: Some(vec![json!(argument)]),
            tooltip: None,
        };
        self.actions.push(CodeAction {
            title,
            kind,
            command: Some(command),
            ..CodeAction::default()
        });
    }
}

fn name(lines: LineRange) -> String {
    if lines.start == lines.end { format!("line {lines}") } else { format!("lines {lines}") }
}
