//! Making a record fit to store and to show.

use std::collections::HashSet;

use chrono::SubsecRound;
use miette::Diagnostic;
use thiserror::Error;

use super::{Record, Source, Status};
use crate::redact::redact;
use crate::text::{one_line, printable};

/// The most that a stored record may take.
pub const MAX_RECORD_BYTES: usize = 64 * 1024;

#[derive(Debug, Error, Diagnostic)]
pub enum RecordError {
    #[error("a decision needs a title")]
    #[diagnostic(help("say in one line what was chosen"))]
    NoTitle,
    #[error("the record takes {0} bytes, over the limit of 64 KB")]
    #[diagnostic(help("keep the reason here, and point to a document for the rest"))]
    TooLarge(usize),
    #[error("`reverted` is not a status that a record can state")]
    #[diagnostic(help(
        "reverting its commit gives it that status; `git snowball retire` ends it by hand"
    ))]
    StatedReverted,
}

impl Record {
    /// The record as it may be stored: redacted, printable and within the limit.
    pub fn cleaned(mut self) -> Result<Self, RecordError> {
        // Measured first, so that a huge record is refused before it is scanned.
        self.check_size()?;
        self.each_text(|text| redact(&printable(text)).into_owned());
        self = self.inert();
        self.date = self.date.map(|date| date.trunc_subsecs(0));
        if self.title.is_empty() {
            return Err(RecordError::NoTitle);
        }
        if self.status == Status::Reverted {
            return Err(RecordError::StatedReverted);
        }
        self.check_size()?;
        Ok(self)
    }

    /// The lines of its title and prose that [`Record::cleaned`] redacts, as they are stored.
    pub fn redacted_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        // Such a record is refused, and is not worth scanning.
        if self.check_size().is_err() {
            return lines;
        }
        for text in [self.title.as_str()].into_iter().chain(self.prose()).map(printable) {
            let written: HashSet<_> = text.lines().collect();
            let redacted = redact(&text);
            let changed = redacted.lines().filter(|line| !written.contains(line));
            lines.extend(changed.map(str::to_owned));
        }
        lines
    }

    /// The record as it may be shown, whoever wrote it.
    pub fn inert(mut self) -> Self {
        self.each_text(|text| printable(text).trim().to_owned());
        let options = self.rejected.iter_mut().map(|rejected| &mut rejected.option);
        let lines = options
            .chain([&mut self.title])
            .chain(&mut self.tags)
            .chain(&mut self.forbid)
            .chain(&mut self.author)
            .chain(&mut self.reworded_by);
        lines.for_each(|text| *text = one_line(text));
        self.forbid.retain(|code| !code.is_empty());
        self
    }

    fn each_text(&mut self, change: impl Fn(&str) -> String) {
        let Source { session, evidence, file, .. } = &mut self.source;
        let optional =
            [&mut self.author, &mut self.reworded_by, &mut self.argument, session, evidence, file];
        let rejected = self.rejected.iter_mut().flat_map(|r| [&mut r.option, &mut r.reason]);
        [&mut self.title, &mut self.why, &mut self.context]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(rejected)
            .chain(&mut self.tags)
            .chain(&mut self.forbid)
            .for_each(|text| *text = change(text));
    }

    fn check_size(&self) -> Result<(), RecordError> {
        match serde_json::to_vec(self).expect("a record is plain data").len() {
            bytes if bytes > MAX_RECORD_BYTES => Err(RecordError::TooLarge(bytes)),
            _ => Ok(()),
        }
    }
}
