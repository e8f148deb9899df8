//! One document that the editor has open.

use gen_lsp_types::{
    Code, Diagnostic, DiagnosticSeverity, InlayHint, Label, MessageType, PublishDiagnosticsParams,
    Range, TextDocumentContentChangeEvent as Change, TextDocumentItem, Tooltip, Uri,
};
use miette::Result;

use super::buffer::Buffer;
use super::client::Client;
use super::transport::{self, describe, guarded};
use super::{prose, uri};
use crate::editing::{Cause, Hint, OpenFile, Source};
use crate::model::{LineRange, Target};
use crate::os::platform::release_memory;

pub struct Document {
    uri: Uri,
    client: Client,
    version: i32,
    pub buffer: Buffer,
    /// `None` outside a work tree.
    pub file: Option<OpenFile>,
    /// The buffer has edits that `file` has not been told of.
    is_edited: bool,
    /// It was edited since typing last paused.
    pub is_unsettled: bool,
    /// What the editor shows. `None` if that must be sent again, even if it is the same.
    published: Option<Vec<Diagnostic>>,
    /// The repository's digest at the last look at it.
    last_digest: u64,
}

/// Failures that the person has been told of, each once.
#[derive(Default)]
pub struct Troubles(Vec<String>);

impl Troubles {
    pub fn tell(&mut self, trouble: String) {
        const MOST_KEPT: usize = 64;
        if !self.0.contains(&trouble) {
            transport::show(MessageType::Warning, &trouble);
            self.0.insert(0, trouble);
            self.0.truncate(MOST_KEPT);
        }
    }

    /// Does some work, and tells of its failure or panic.
    pub fn attempt(&mut self, work: impl FnOnce() -> Result<()>) {
        if let Err(error) = guarded(work) {
            self.tell(describe(&error));
        }
    }
}

impl Document {
    pub fn new(item: TextDocumentItem, client: Client) -> Self {
        Self {
            uri: item.uri,
            client,
            version: item.version,
            buffer: Buffer::new(item.text, client.encoding),
            file: None,
            is_edited: false,
            is_unsettled: false,
            published: None,
            last_digest: 0,
        }
    }

    /// For a document that was just opened or saved. Its folder may have become a repository.
    pub fn find_file(&mut self) -> Result<()> {
        self.file = None;
        if let Some(path) = uri::to_path(&self.uri)
            && let Some(source) = Source::find(&path)?
        {
            source.join_if_due();
            self.file = Some(OpenFile::new(source, self.buffer.text()));
        }
        self.is_edited = false;
        Ok(())
    }

    pub fn edit(&mut self, version: i32, changes: Vec<Change>) {
        for change in changes {
            match change {
                Change::TextDocumentContentChangePartial(part) => {
                    self.buffer.replace(part.range, &part.text);
                }
                Change::TextDocumentContentChangeWholeDocument(whole) => {
                    self.buffer = Buffer::new(whole.text, self.client.encoding);
                }
            }
        }
        self.version = version;
        self.is_edited = true;
        self.is_unsettled = true;
        self.published = None;
    }

    pub fn is_unpublished(&self) -> bool {
        self.published.is_none()
    }

    /// Whether the repository has changed, and was the same at the last look. One that is still
    /// changing is in the midst of a git command, whose hooks are about to do the same work.
    pub fn has_come_to_rest(&mut self) -> bool {
        let Some(file) = &self.file else { return false };
        let digest = file.source.digest();
        let is_at_rest = std::mem::replace(&mut self.last_digest, digest) == digest;
        is_at_rest && !file.is_at(digest)
    }

    /// Brings the answers up to the text and the repository, and publishes the hints.
    pub fn update(&mut self, troubles: &mut Troubles) {
        let mut is_new = false;
        if let Some(file) = &mut self.file {
            let edited = std::mem::take(&mut self.is_edited).then(|| self.buffer.text());
            match guarded(|| file.update(edited)) {
                Ok(None) => {}
                Ok(Some(refreshed)) => {
                    is_new = true;
                    // Nothing is published unseen, also where no hook ran.
                    for attached in refreshed.attached {
                        let commit = attached.commit.short();
                        let said = format!("attached \"{}\" to commit {commit}", attached.title);
                        transport::show(MessageType::Info, &said);
                    }
                    if let Some(trouble) = refreshed.trouble {
                        troubles.tell(format!("some decisions may be missing: {trouble}"));
                    }
                }
                Err(error) => troubles.tell(describe(&error)),
            }
        }
        if is_new || self.is_unpublished() {
            self.publish(troubles);
        }
        if is_new {
            self.client.refresh_marks();
            release_memory();
        }
    }

    /// Typing has paused.
    pub fn settle(&mut self, troubles: &mut Troubles) {
        self.is_unsettled = false;
        self.update(troubles);
        let before = self.marked_lines();
        if let Some(file) = &mut self.file {
            troubles.attempt(|| file.settle());
        }
        self.publish(troubles);
        if self.marked_lines() != before {
            self.client.refresh_marks();
        }
        release_memory();
    }

    fn marked_lines(&self) -> Vec<(u32, usize)> {
        let marks = self.file.iter().flat_map(|it| it.marks(LineRange { start: 1, end: u32::MAX }));
        marks.map(|mark| (mark.line, mark.decisions.len())).collect()
    }

    fn publish(&mut self, troubles: &mut Troubles) {
        let mut diagnostics = Vec::new();
        troubles.attempt(|| {
            let hints = self.file.iter().flat_map(OpenFile::hints);
            diagnostics = hints.map(|hint| self.diagnostic(&hint)).collect();
            Ok(())
        });
        if self.published.as_ref() != Some(&diagnostics) {
            self.published = Some(diagnostics.clone());
            publish(self.uri.clone(), Some(self.version), diagnostics);
        }
    }

    pub fn close(self) {
        publish(self.uri, None, Vec::new());
    }

    fn diagnostic(&self, hint: &Hint<'_>) -> Diagnostic {
        let severity = match hint.cause {
            Cause::TakesUp(_) => DiagnosticSeverity::Warning,
            Cause::Edited { binds: true } => DiagnosticSeverity::Information,
            Cause::Edited { binds: false } => DiagnosticSeverity::Hint,
        };
        Diagnostic {
            range: self.buffer.range_of(hint.lines),
            severity: Some(severity),
            code: Some(Code::String(hint.decision.id.short())),
            source: Some("snowball".to_owned()),
            message: prose::hint(hint).into(),
            ..Diagnostic::default()
        }
    }

    pub fn marks(&self, range: Range) -> Vec<InlayHint> {
        let Some(file) = &self.file else { return Vec::new() };
        let mut hints = Vec::new();
        for mark in file.marks(self.buffer.lines_in(range)) {
            let lines = LineRange { start: mark.line, end: mark.line };
            let mut label = format!("◆ {}", prose::label(mark.decisions[0]));
            if mark.decisions.len() > 1 {
                label += &format!(" +{}", mark.decisions.len() - 1);
            }
            let target = Target { path: file.source.path.clone(), lines: Some(lines) };
            let tooltip = prose::decisions(&mark.decisions, &[], &target);
            hints.push(InlayHint {
                position: self.buffer.range_of(lines).end,
                label: Label::String(label),
                tooltip: Some(Tooltip::MarkupContent(prose::markup(tooltip, self.client))),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                data: None,
            });
        }
        hints
    }
}

fn publish(uri: Uri, version: Option<i32>, diagnostics: Vec<Diagnostic>) {
    let params = PublishDiagnosticsParams { uri, version, diagnostics };
    transport::notify("textDocument/publishDiagnostics", params);
}
