//! A record's wording, from flags or from git's editor.

use std::io::Write;

use miette::{Result, bail};

use super::current_folder;
use crate::model::{Kind, Record, Rejected, Status, draft};
use crate::os::files::{self, IoContext};
use crate::os::platform;
use crate::store::Store;

const GUIDE_END: &str = "# These three lines are left out, and an empty title aborts.\n";

#[derive(clap::Args, Default, PartialEq)]
pub struct Wording {
    /// The reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: Option<String>,
    /// An option that lost, and why; may be repeated
    #[arg(long, value_name = "OPTION: REASON", allow_hyphen_values = true)]
    rejected: Vec<String>,
    /// Code whose addition `check` reports, such as 'time.sleep('; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = code)]
    forbid: Vec<String>,
    /// The problem or question behind it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// What sort of record it is; a new one is a decision
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,
    /// Its stated status; a new record is active
    #[arg(long, ignore_case = true)]
    status: Option<Status>,
    /// A label; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// An Argdown map that argues the case
    #[arg(long, value_name = "PATH")]
    argument: Option<String>,
}

fn code(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is blank"),
        code if code.contains('\n') => Err("it must fit in one line of code"),
        code => Ok(code.to_owned()),
    }
}

impl Wording {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The record with what the flags give put in.
    pub fn over(self, store: &Store, record: Record) -> Result<Record> {
        let argument = self.argument.map(|path| {
            std::fs::metadata(&path).doing("read", path.as_ref())?;
            store.git.work_tree().relative(&current_folder()?, path)
        });
        let rejected: Vec<_> = self.rejected.iter().map(|text| Rejected::parse(text)).collect();
        Ok(Record {
            why: self.why.unwrap_or(record.why),
            context: self.context.unwrap_or(record.context),
            kind: self.kind.unwrap_or(record.kind),
            status: self.status.unwrap_or(record.status),
            argument: argument.transpose()?.or(record.argument),
            rejected: if rejected.is_empty() { record.rejected } else { rejected },
            forbid: if self.forbid.is_empty() { record.forbid } else { self.forbid },
            tags: if self.tags.is_empty() { record.tags } else { self.tags },
            ..record
        })
    }
}

/// The record with its title, reason and rejected options as the user leaves them in the editor.
pub fn in_editor(store: &Store, record: Record) -> Result<Record> {
    let guide = format!("{}{GUIDE_END}", draft::FORMAT);
    let first_text = draft::write(&record, &guide);
    // What is typed there is not redacted yet, so the file is private and short-lived.
    let folder = std::env::temp_dir();
    let mut file = tempfile::Builder::new()
        .prefix("DECISION-")
        .suffix(".txt")
        .tempfile()
        .doing("write in", &folder)?;
    file.write_all(first_text.as_bytes()).doing("write in", &folder)?;
    let (path, editor) = (file.into_temp_path(), store.git.editor()?);
    let status = platform::shell(&format!("{editor} \"$@\""))
        .arg(&editor)
        .arg(&path)
        .status()
        .doing("run", editor.as_ref())?;
    if !status.success() {
        bail!(help = "nothing was recorded", "the editor {editor:?} failed");
    }
    let text = files::read_text(&path)?.unwrap_or_default();
    // Otherwise the reason would be taken for the title that was left empty.
    if text == first_text {
        return Ok(record);
    }
    Ok(draft::read(&text, &guide, record))
}
