//! The protocol has no way to ask for text. So a decision is typed in a file, as a commit's message
//! is, and saving that file records it.

use std::path::{Path, PathBuf};

use gen_lsp_types::MessageType;
use lsp_server::{RequestId, Response};
use miette::Result;
use serde_json::json;
use tempfile::TempDir;

use super::transport::{self, describe, guarded};
use super::uri;
use crate::editing::actions::Selection;
use crate::model::{Id, Record, draft};
use crate::os::files::{self, IoContext};
use crate::text::one_line;

/// What some words are for.
pub struct Intent {
    pub selection: Selection,
    pub purpose: Purpose,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    Record { supersedes: Option<Id> },
    Retire(Id),
}

impl Intent {
    /// Stores the words, in place of the record `earlier` if there is one, and says so.
    pub fn carry_out(&self, words: Record, earlier: Option<Id>) -> Result<Id> {
        let redacted = words.redacted_lines();
        let id = match (earlier, self.purpose) {
            (Some(earlier), _) => self.selection.reword(earlier, words)?,
            (None, Purpose::Record { supersedes }) => self.selection.record(words, supersedes)?,
            (None, Purpose::Retire(id)) => self.selection.retire(id, &words.why)?,
        };
        let done = match self.purpose {
            Purpose::Record { .. } => {
                format!("recorded {} on {}", id.short(), self.selection.target())
            }
            Purpose::Retire(retired) => format!("retired {}", retired.short()),
        };
        transport::show(MessageType::Info, &format!("{done}. That goes with your next commit."));
        if let Some(notice) = crate::redact::notice(&redacted) {
            transport::show(MessageType::Warning, &notice);
        }
        Ok(id)
    }

    fn guide(&self) -> Result<String> {
        let title = |id| self.selection.decision(id).map(|decision| one_line(&decision.title));
        let place = one_line(&self.selection.target().to_string());
        let opening = match self.purpose {
            Purpose::Record { supersedes: None } => {
                format!("# A decision on {place}\n{}", draft::FORMAT)
            }
            Purpose::Record { supersedes: Some(id) } => {
                format!(
                    "# A decision on {place}, in place of \"{}\"\n{}",
                    title(id)?,
                    draft::FORMAT
                )
            }
            Purpose::Retire(id) => format!("# Say above why \"{}\" no longer holds.\n", title(id)?),
        };
        Ok(opening
            + "# Saving this file records it, and saving again rewords it. These lines are left out.\n")
    }
}

struct Draft {
    intent: Intent,
    guide: String,
    /// What is typed is not redacted yet, so the folder is private, and goes with the draft.
    folder: TempDir,
    path: PathBuf,
    /// The file's text when it was last read, and the record made of it.
    text: String,
    recorded: Option<Id>,
    /// Its last words could not be stored, so the file is all that has them.
    has_failed: bool,
    /// The request that the editor open it.
    showing: RequestId,
}

#[derive(Default)]
pub struct Drafts(Vec<Draft>);

impl Drafts {
    pub fn open(&mut self, intent: Intent) -> Result<()> {
        let guide = intent.guide()?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder =
            builder.prefix("snowball-").tempdir().doing("write in", &std::env::temp_dir())?;
        let path = folder.path().join("DECISION.txt");
        let text = format!("\n\n{guide}");
        files::replace(&path, text.as_bytes())?;
        let params = json!({ "uri": uri::of_path(&path), "takeFocus": true });
        let showing = transport::request("window/showDocument", params);
        let recorded = None;
        self.0.push(Draft {
            intent,
            guide,
            folder,
            path,
            text,
            recorded,
            has_failed: false,
            showing,
        });
        Ok(())
    }

    /// Where the editor did not open a draft, the person can.
    pub fn answered(&self, response: &Response) {
        let Some(draft) = self.0.iter().find(|draft| draft.showing == response.id) else { return };
        if !response.response_result.as_ref().is_ok_and(|result| result["success"] == true) {
            let said = format!("write it in {} and save that file", draft.path.display());
            transport::show(MessageType::Warning, &said);
        }
    }

    /// Records the drafts that were saved, and returns whether any was. The files are looked at,
    /// since an editor tells a server only of the kinds of file that it was set up for.
    pub fn take_saved(&mut self) -> bool {
        let mut has_recorded = false;
        for draft in &mut self.0 {
            match guarded(|| draft.take()) {
                Ok(is_recorded) => has_recorded |= is_recorded,
                Err(error) => {
                    let place = draft.path.display();
                    transport::show(
                        MessageType::Error,
                        &format!("{}. Your text is in {place}", describe(&error)),
                    );
                }
            }
        }
        has_recorded
    }

    /// Forgets a draft that the editor has closed. Returns whether the file was one.
    pub fn close(&mut self, path: &Path) -> bool {
        let before = self.0.len();
        let real = path.canonicalize().ok();
        self.0.retain(|draft| draft.has_failed || draft.path.canonicalize().ok() != real);
        self.0.len() < before
    }
}

impl Draft {
    fn take(&mut self) -> Result<bool> {
        // An editor may save by moving the old file away first.
        let Ok(bytes) = std::fs::read(&self.path) else { return Ok(false) };
        let text = String::from_utf8_lossy(&bytes);
        if text == self.text {
            return Ok(false);
        }
        self.text = text.into_owned();
        let typed: Vec<_> = draft::typed_lines(&self.text, &self.guide).collect();
        let typed = typed.join("\n").trim().to_owned();
        self.has_failed = !typed.is_empty();
        if typed.is_empty() {
            return Ok(false);
        }
        let words = match self.intent.purpose {
            Purpose::Record { .. } => draft::read(&self.text, &self.guide, Record::default()),
            Purpose::Retire(_) => Record { why: typed, ..Record::default() },
        };
        self.recorded = Some(self.intent.carry_out(words, self.recorded)?);
        self.has_failed = false;
        Ok(true)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.folder.disable_cleanup(self.has_failed);
    }
}
