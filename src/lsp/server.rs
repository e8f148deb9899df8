//! Answers each message, and does what is due between messages.

use std::collections::HashMap;

use gen_lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, DidSaveTextDocumentParams, ExecuteCommandParams, HoverParams,
    InlayHintParams, MessageType, Uri,
};
use lsp_server::{ErrorCode, Message, Notification, Request};
use miette::{Diagnostic, Result, bail, miette};
use serde::de::DeserializeOwned;
use serde_json::Value;
use thiserror::Error;

use super::actions::{self, Argument};
use super::buffer::Buffer;
use super::client::{CONFIRM, Client, RECORD, RETIRE};
use super::document::{Document, Troubles};
use super::drafts::{Drafts, Intent, Purpose};
use super::hover::Hovers;
use super::transport::{self, describe, guarded};
use super::{prose, uri};
use crate::editing::actions::Selection;
use crate::model::{Record, Rejected};

#[derive(Debug, Error, Diagnostic)]
#[error("the editor sent parameters that cannot be read")]
struct BadParams(#[source] serde_json::Error);

fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    Ok(serde_json::from_value(params).map_err(BadParams)?)
}

pub struct Server {
    client: Client,
    documents: HashMap<Uri, Document>,
    hovers: Hovers,
    drafts: Drafts,
    troubles: Troubles,
}

impl Server {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            documents: HashMap::new(),
            hovers: Hovers::start(client),
            drafts: Drafts::default(),
            troubles: Troubles::default(),
        }
    }

    pub fn handle(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                let id = request.id.clone();
                if let Err(error) = guarded(|| self.answer(request)) {
                    let code = match error.downcast_ref::<BadParams>() {
                        Some(_) => ErrorCode::InvalidParams,
                        None => ErrorCode::RequestFailed,
                    };
                    transport::refuse(id, code, describe(&error));
                }
            }
            Message::Notification(notification) => self.attempt(|it| it.take_note(notification)),
            Message::Response(response) => self.drafts.answered(&response),
        }
    }

    /// Does some work that no request waits for, and tells of its failure or panic.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = guarded(|| work(self)) {
            self.troubles.tell(describe(&error));
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        match method.as_str() {
            "textDocument/hover" => {
                let asked = parse::<HoverParams>(params)?.text_document_position_params;
                self.update(&asked.text_document.uri);
                match self.documents.get(&asked.text_document.uri) {
                    Some(document) => self.hovers.answer(id, document, asked.position),
                    None => transport::respond(id, ()),
                }
            }
            "textDocument/inlayHint" => {
                let asked: InlayHintParams = parse(params)?;
                let document = self.update(&asked.text_document.uri);
                transport::respond(id, document.map(|document| document.marks(asked.range)));
            }
            "textDocument/codeAction" => {
                let asked: CodeActionParams = parse(without_diagnostics(params))?;
                let document = self.update(&asked.text_document.uri);
                transport::respond(id, document.map(|document| actions::offered(document, &asked)));
            }
            "workspace/executeCommand" => {
                self.execute(parse(params)?)?;
                self.update_all();
                transport::respond(id, ());
            }
            _ => transport::refuse(id, ErrorCode::MethodNotFound, format!("no method {method}")),
        }
        Ok(())
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let item = parse::<DidOpenTextDocumentParams>(params)?.text_document;
                let entry = self.documents.entry(item.uri.clone());
                entry.insert_entry(Document::new(item, self.client)).into_mut().find_file()?;
            }
            "textDocument/didChange" => {
                let told: DidChangeTextDocumentParams = parse(params)?;
                let uri = &told.text_document.text_document_identifier.uri;
                if let Some(document) = self.documents.get_mut(uri) {
                    document.edit(told.text_document.version, told.content_changes);
                }
            }
            "textDocument/didSave" => {
                let uri = parse::<DidSaveTextDocumentParams>(params)?.text_document.uri;
                self.take_drafts();
                if let Some(document) = self.documents.get_mut(&uri) {
                    document.find_file()?;
                    document.update(&mut self.troubles);
                }
            }
            "textDocument/didClose" => {
                let uri = parse::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                if let Some(document) = self.documents.remove(&uri) {
                    document.close();
                }
                self.take_drafts();
                if uri::to_path(&uri).is_some_and(|path| self.drafts.close(&path)) {
                    // Neovim refreshes only what is on screen, and the draft was in front of the file.
                    self.client.refresh_marks();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn execute(&mut self, params: ExecuteCommandParams) -> Result<()> {
        let argument = params.arguments.into_iter().flatten().next().unwrap_or_default();
        let argument: Argument = parse(argument)?;
        let selection = self.selection(&argument)?;
        let id = argument.decision.map(|decision| decision.id);
        let purpose = match (params.command.as_str(), id) {
            (RECORD, supersedes) => Purpose::Record { supersedes },
            (RETIRE, Some(id)) => Purpose::Retire(id),
            (CONFIRM, Some(id)) => {
                let title = prose::label(&selection.confirm(id)?);
                let said = format!("confirmed \"{title}\". That goes with your next commit.");
                transport::show(MessageType::Info, &said);
                return Ok(());
            }
            (RETIRE | CONFIRM, None) => bail!("{} needs a decision", params.command),
            _ => bail!("there is no command {}", params.command),
        };
        let intent = Intent { selection, purpose };
        let Some(words) = argument.words else { return self.drafts.open(intent) };
        let options = words.rejected.iter().filter(|text| !text.trim().is_empty());
        let rejected = options.map(|text| Rejected::parse(text)).collect();
        let words = Record { title: words.title, why: words.why, rejected, ..Record::default() };
        intent.carry_out(words, None).map(drop)
    }

    fn selection(&mut self, argument: &Argument) -> Result<Selection> {
        let encoding = self.client.encoding;
        let document = self.update(&argument.uri).ok_or_else(|| {
            miette!(help = "open it, and try again", "{} is no longer open", argument.uri)
        })?;
        let Some(file) = &document.file else { bail!("this file is not in a git repository") };
        let earlier = argument.text.clone().map(|text| Buffer::new(text, encoding));
        let buffer = earlier.as_ref().unwrap_or(&document.buffer);
        Ok(Selection {
            source: file.source.clone(),
            text: file.as_saved(buffer.text()),
            lines: buffer.lines_in(argument.range),
        })
    }

    fn update(&mut self, uri: &Uri) -> Option<&Document> {
        let document = self.documents.get_mut(uri)?;
        document.update(&mut self.troubles);
        Some(document)
    }

    fn update_all(&mut self) {
        for document in self.documents.values_mut() {
            document.update(&mut self.troubles);
        }
    }

    pub fn take_drafts(&mut self) {
        if self.drafts.take_saved() {
            self.update_all();
        }
    }

    /// Records what was saved just before the editor quit, and removes the drafts.
    pub fn finish(mut self) {
        self.drafts.take_saved();
    }

    /// No message waits, so edits that came in a burst get their hints together.
    pub fn publish(&mut self) {
        for document in self.documents.values_mut().filter(|it| it.is_unpublished()) {
            document.update(&mut self.troubles);
        }
    }

    /// No message has come for a while.
    pub fn rest(&mut self) {
        self.take_drafts();
        for document in self.documents.values_mut() {
            if document.is_unsettled {
                document.settle(&mut self.troubles);
            } else if document.has_come_to_rest() {
                document.update(&mut self.troubles);
            }
        }
    }
}

/// They are not needed, and an editor passes on those of other servers, however odd they are.
fn without_diagnostics(mut params: Value) -> Value {
    if let Some(context) = params.get_mut("context").and_then(Value::as_object_mut) {
        context.insert("diagnostics".to_owned(), Value::Array(Vec::new()));
    }
    params
}
