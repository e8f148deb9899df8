//! Reads one old session, and puts each record on the commit that has the session's lines.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use miette::Result;

use super::waiting::{Found, Progress};
use super::{Cost, Outlook, PastSession, Recording, written};
use crate::agent::capture::{self, Captured};
use crate::agent::event::Speaker;
use crate::agent::observe::extraction::{Finding, Request};
use crate::agent::observe::worker::{self, Reader};
use crate::agent::observe::{excerpt, findings};
use crate::agent::session;
use crate::attach::{self, Pointer, SessionWork};
use crate::git::settings;
use crate::model::{Decision, Mechanism, Record, Status, Target};
use crate::recall::{Filter, Recall};
use crate::store::Store;

/// How long after a session its lines may be committed, or merged.
const COMMITTED_WITHIN: chrono::TimeDelta = chrono::TimeDelta::days(14);

pub struct Reading<'a> {
    store: &'a Store,
    session: &'a PastSession<'a>,
    recording: Recording,
    work: SessionWork,
    /// The decisions on its commits.
    stored: Vec<Decision>,
    progress: Progress,
    progress_file: PathBuf,
}

impl<'a> Reading<'a> {
    /// `None` if no commit has a line that the session wrote.
    pub fn open(store: &'a Store, session: &'a PastSession<'a>) -> Result<Option<Self>> {
        let recording = session.recording()?;
        let Some(times) = &recording.steps.times else { return Ok(None) };
        let latest = times.end.timestamp() + COMMITTED_WITHIN.num_seconds();
        let written =
            written::lines(&recording.steps.all, &session.transcript.cwd, session.work_trees);
        let work = SessionWork::read_past(store, &written, times.start.timestamp()..latest)?;
        if work.commits.is_empty() {
            return Ok(None);
        }
        let filter = Filter { all: true, kind: None };
        let stored = Recall::open(store, None)?.lists().on_commits(&work.commits, &filter)?;
        let progress_file = Progress::path(store, &session.transcript);
        let progress = Progress::read(&progress_file)?;
        let mut reading = Self { store, session, recording, work, stored, progress, progress_file };
        if !reading.progress_file.exists() {
            reading.skip_what_was_read_live();
        }
        Ok(Some(reading))
    }

    fn skip_what_was_read_live(&mut self) {
        let id = &self.session.transcript.session;
        let sources = self.stored.iter().map(|decision| &decision.record.source);
        let own: Vec<_> = sources.filter(|source| source.session.as_ref() == Some(id)).collect();
        let was_observed = session::file(&self.store.folder(), id, "cursor").exists()
            || own.iter().any(|source| source.mechanism == Mechanism::Transcript);
        if was_observed {
            self.progress.turns_read = self.recording.turns.len();
        }
        if was_observed || !own.is_empty() {
            self.progress.steps_read = self.recording.steps.all.len();
        }
    }

    pub fn outlook(mut self) -> Result<Outlook> {
        let mut cost = Cost::default();
        if self.reader().is_some() {
            while let Some((request, end)) = self.next_request() {
                cost.runs += 1;
                cost.bytes += request.prompt().len();
                self.progress.turns_read = end;
            }
        }
        Ok(if cost.runs > 0 {
            Outlook::Unread(cost)
        } else if self.progress.steps_read < self.recording.steps.all.len() {
            Outlook::Free
        } else {
            Outlook::Read
        })
    }

    pub fn apply_rules(&mut self) -> Result<()> {
        let PastSession { harness, transcript, .. } = self.session;
        let steps = &self.recording.steps.all;
        let all = capture::past::captured(
            self.store,
            *harness,
            &transcript.session,
            &transcript.cwd,
            steps,
        )?;
        for (step, captured) in all {
            if step >= self.progress.steps_read {
                self.add_captured(step, captured).unwrap_or_else(|error| self.store.log(error));
            }
        }
        self.progress.steps_read = self.recording.steps.all.len();
        self.progress.save(&self.progress_file)
    }

    fn add_captured(
        &mut self,
        step: usize,
        Captured { mut record, terms, .. }: Captured,
    ) -> Result<()> {
        // What the session itself overturned was never in force for anyone else.
        for key in std::mem::take(&mut record.supersedes) {
            self.progress.found.retain(|found| found.record.source.key != Some(key));
        }
        if let Some(key) = record.source.key
            && self.store.by_key(key)?.is_some()
        {
            return Ok(());
        }
        let steps = &self.recording.steps;
        let record = self.authored(record, steps.all[step].time)?;
        let written = written::lines(
            steps.exchange_of(step),
            &self.session.transcript.cwd,
            self.session.work_trees,
        );
        let (commit, targets) = self.work.place_captured_in_past(&record, &terms, &written);
        self.progress.found.push(Found {
            record,
            commit,
            targets,
            is_draft: true,
            is_shown: false,
        });
        Ok(())
    }

    /// Sends what is unread to the model, and saves what it finds after each run.
    pub fn observe(&mut self, after_run: &dyn Fn()) -> Result<()> {
        while let Some(reader) = self.reader()
            && let Some((request, end)) = self.next_request()
        {
            let output = reader.ask(self.store, &request.prompt())?;
            for finding in request.believed(&output) {
                self.add_observed(finding).unwrap_or_else(|error| self.store.log(error));
            }
            self.progress.turns_read = end;
            self.progress.save(&self.progress_file)?;
            after_run();
        }
        Ok(())
    }

    /// None where observing is off, the harness has no observer, or the transcript names no model.
    fn reader(&self) -> Option<Reader> {
        if self.store.git.config().boolean(settings::OBSERVE.key) == Some(false) {
            return None;
        }
        let Recording { text, model, .. } = &self.recording;
        worker::reader(self.store, self.session.harness, text, model.as_ref()).ok()?
    }

    /// The next part to send, and the index of the turn after it.
    fn next_request(&self) -> Option<(Request, usize)> {
        let turns = &self.recording.turns;
        let start = self.progress.turns_read;
        if turns.iter().skip(start).all(|turn| turn.speaker == Speaker::User) {
            return None;
        }
        let (conversation, end) = worker::region(turns, start);
        let mut stored = excerpt::stored(&self.stored, |_| false);
        for Found { record, is_draft, .. } in &self.progress.found {
            let mark = if *is_draft { "draft" } else { record.status.as_str() };
            stored += &format!("| [{mark}] {}\n", record.title);
        }
        let code = excerpt::code(&self.work.passages, &conversation);
        let overlap = excerpt::overlap(&turns[..start]);
        Some((Request { stored, code, overlap, conversation }, end))
    }

    fn add_observed(&mut self, finding: Finding) -> Result<()> {
        let Finding { mut record, at, code, rewords, supersedes } = finding;
        let is_the_same = |known: &Record| {
            findings::has_title(known, &rewords) || findings::has_title(known, &record.title)
        };
        if let Some(known) = self.progress.found.iter_mut().find(|found| is_the_same(&found.record))
        {
            if known.is_draft {
                known.record = findings::reworded(&known.record, record).cleaned()?;
                known.is_draft = false;
                known.is_shown = false;
            }
            return Ok(());
        }
        if self.stored.iter().any(|decision| is_the_same(&decision.record)) {
            return Ok(());
        }
        findings::mark_as_observed(&mut record, &self.session.transcript.session);
        let began = self.recording.steps.all.iter().find_map(|step| step.time);
        let record = self.authored(record, began)?;
        let targets = at.iter().map(|text| Target::split(text)).collect();
        let (commit, targets) = self.work.place_in_past(&record, &Pointer { targets, code });
        if record.status == Status::Active {
            self.progress.found.retain(|found| !findings::has_title(&found.record, &supersedes));
        }
        self.progress.found.push(Found {
            record,
            commit,
            targets,
            is_draft: false,
            is_shown: false,
        });
        Ok(())
    }

    fn authored(&self, record: Record, date: Option<DateTime<Utc>>) -> Result<Record> {
        Ok(Record { date, ..attach::authored(self.store, record) }.cleaned()?)
    }
}
