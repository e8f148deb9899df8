//! Observes sessions that are over.
//!
//! What is found waits in a file for each session, outside the ledger, so no push can send it
//! before the user has seen it. That file also says how far the session has been read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};
use miette::{IntoDiagnostic, Result, WrapErr, bail};
use serde::{Deserialize, Serialize};

use super::extraction::{Finding, Request};
use super::{excerpt, findings, worker};
use crate::agent::event::{Change, FileEdit, Harness, Speaker, Transcript, Turn};
use crate::agent::headless::Model;
use crate::agent::{session, transcript};
use crate::attach::{self, Place, Pointer, SessionWork};
use crate::model::lines::{self, LineHash};
use crate::model::{Decision, Id, Mechanism, Oid, Record, Status, Target};
use crate::os::files::{self, Lock};
use crate::recall::{Filter, Recall};
use crate::store::Store;

/// How long after a session its lines may be committed, or merged.
const COMMITTED_WITHIN: chrono::TimeDelta = chrono::TimeDelta::days(14);

/// Where one harness keeps its transcripts.
pub struct Folder {
    pub harness: &'static str,
    /// Each with the folder that its session began in.
    pub transcripts: fn() -> Vec<(PathBuf, PathBuf)>,
    pub facts: fn(&str) -> Facts,
}

/// What a transcript tells beside its turns.
#[derive(Default)]
pub struct Facts {
    pub session: Option<String>,
    pub began: Option<DateTime<Utc>>,
    pub ended: Option<DateTime<Utc>>,
    /// Where the observer cannot read it from the transcript itself.
    pub model: Option<Model>,
    pub edits: Vec<FileEdit>,
}

/// A transcript of a session in this repository.
pub struct PastSession<'a> {
    pub harness: &'a dyn Harness,
    facts: fn(&str) -> Facts,
    path: PathBuf,
    cwd: PathBuf,
    /// The top of the work tree that it ran in.
    top: PathBuf,
}

pub enum Outlook {
    /// No commit here has a line that it wrote.
    NoCommit,
    /// It has been read, while it ran or by an earlier import.
    Observed,
    Unread(Cost),
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub runs: usize,
    pub bytes: usize,
}

/// A record that waits for the user's word.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub record: Record,
    pub commit: Oid,
    pub targets: Vec<Target>,
    is_shown: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    turns_read: usize,
    found: Vec<Found>,
}

struct Opened {
    session: String,
    began: DateTime<Utc>,
    model: Option<Model>,
    text: String,
    turns: Vec<Turn>,
    work: SessionWork,
    /// The decisions on its commits.
    stored: Vec<Decision>,
}

/// The transcripts in a harness's folder whose sessions ran in one of this repository's work trees.
pub fn find<'a>(store: &Store, folder: &Folder, harness: &'a dyn Harness) -> Vec<PastSession<'a>> {
    let top_of = |cwd: &Path| {
        // The folder may be gone by now.
        let other = Store::open(cwd.ancestors().find(|folder| folder.is_dir())?).ok()?;
        let is_ours = other.git.common_dir() == store.git.common_dir();
        let top = cwd.ancestors().find(|folder| folder.join(".git").exists())?;
        is_ours.then(|| top.to_owned())
    };
    let mut tops = HashMap::default();
    let mut sessions = Vec::new();
    for (path, cwd) in (folder.transcripts)() {
        if let Some(top) = tops.entry(cwd.clone()).or_insert_with(|| top_of(&cwd)) {
            sessions.push(PastSession {
                harness,
                facts: folder.facts,
                path,
                cwd,
                top: top.clone(),
            });
        }
    }
    sessions.sort_by(|one, other| one.path.cmp(&other.path));
    sessions
}

/// Keeps two imports from paying for the same sessions.
pub fn lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&folder(store).with_extension("lock"), Duration::ZERO)
}

impl PastSession<'_> {
    pub fn outlook(&self, store: &Store) -> Result<Outlook> {
        let Some(opened) = self.open(store)? else { return Ok(Outlook::NoCommit) };
        if opened.was_observed_live(store) {
            return Ok(Outlook::Observed);
        }
        let mut progress = Progress::read(&opened.progress_file(store))?;
        let mut cost = Cost::default();
        while let Some((request, end)) = opened.next_request(&progress) {
            cost.runs += 1;
            cost.bytes += request.prompt().len();
            progress.turns_read = end;
        }
        Ok(if cost.runs == 0 { Outlook::Observed } else { Outlook::Unread(cost) })
    }

    /// Sends what is unread to the model, and calls `step` after each run.
    pub fn observe(&self, store: &Store, step: &dyn Fn()) -> Result<()> {
        let Some(opened) = self.open(store)? else { return Ok(()) };
        let path = opened.progress_file(store);
        let mut progress = Progress::read(&path)?;
        while let Some((request, end)) = opened.next_request(&progress) {
            let reader = worker::reader(store, self.harness, &opened.text, opened.model.as_ref())?;
            let Some(reader) = reader else { bail!("{} has no observer", self.harness.name()) };
            let output = reader.ask(store, &request.prompt())?;
            for finding in request.believed(&output) {
                opened.add(store, &mut progress, finding).unwrap_or_else(|error| store.log(error));
            }
            progress.turns_read = end;
            progress.save(&path)?;
            step();
        }
        Ok(())
    }

    fn open(&self, store: &Store) -> Result<Option<Opened>> {
        let text =
            transcript::text(&Transcript::File(self.path.clone()), worker::TRANSCRIPT_BYTES)?;
        let Facts { session: Some(session), began: Some(began), ended: Some(ended), model, edits } =
            (self.facts)(&text)
        else {
            return Ok(None);
        };
        let times = began.timestamp()..(ended + COMMITTED_WITHIN).timestamp();
        let work = SessionWork::read_past(store, &self.written(&edits), times)?;
        if work.commits.is_empty() {
            return Ok(None);
        }
        let filter = Filter { all: true, kind: None };
        let stored = Recall::open(store, None)?.on_commits(&work.commits, &filter)?;
        let turns = self.harness.turns(&text);
        Ok(Some(Opened { session, began, model, text, turns, work, stored }))
    }

    /// The lines that the edits put in each file.
    fn written(&self, edits: &[FileEdit]) -> HashMap<String, HashSet<LineHash>> {
        let mut written = HashMap::<String, HashSet<LineHash>>::default();
        for edit in edits {
            let path = self.cwd.join(&edit.path);
            let Ok(path) = path.strip_prefix(&self.top) else { continue };
            let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
            let own = written.entry(names.join("/")).or_default();
            match &edit.change {
                Change::Write(text) => own.extend(lines::hashes(text.as_bytes())),
                Change::Replace(pairs) => {
                    for pair in pairs {
                        let old: HashSet<_> =
                            lines::hashes(pair.old.as_bytes()).into_iter().collect();
                        let new = lines::hashes(pair.new.as_bytes()).into_iter();
                        own.extend(new.filter(|line| !old.contains(line)));
                    }
                }
                Change::Delete => {}
            }
        }
        written
    }
}

impl Opened {
    fn progress_file(&self, store: &Store) -> PathBuf {
        folder(store).join(Id::of(self.session.as_bytes()).to_string()).with_extension("json")
    }

    fn was_observed_live(&self, store: &Store) -> bool {
        let is_its_own = |decision: &Decision| {
            decision.source.mechanism == Mechanism::Transcript
                && decision.source.session.as_ref() == Some(&self.session)
        };
        session::file(&store.folder(), &self.session, "cursor").exists()
            || (self.stored.iter().any(is_its_own) && !self.progress_file(store).exists())
    }

    /// The next part to send, and the index of the turn after it.
    fn next_request(&self, progress: &Progress) -> Option<(Request, usize)> {
        let start = progress.turns_read;
        if self.turns.iter().skip(start).all(|turn| turn.speaker == Speaker::User) {
            return None;
        }
        let (conversation, end) = worker::region(&self.turns, start);
        let mut stored = excerpt::stored(&self.stored, |_| false);
        for found in &progress.found {
            stored += &format!("| [{}] {}\n", found.record.status, found.record.title);
        }
        let code = excerpt::code(&self.work.passages, &conversation);
        let overlap = excerpt::overlap(&self.turns[..start]);
        Some((Request { stored, code, overlap, conversation }, end))
    }

    fn add(&self, store: &Store, progress: &mut Progress, finding: Finding) -> Result<()> {
        let Finding { mut record, at, code, supersedes, .. } = finding;
        let waiting = progress.found.iter().map(|found| &found.record);
        let mut known = self.stored.iter().map(|it| &it.record).chain(waiting);
        if known.any(|known| known.title.eq_ignore_ascii_case(&record.title)) {
            return Ok(());
        }
        findings::mark_as_observed(&mut record, &self.session);
        let record =
            Record { date: Some(self.began), ..attach::authored(store, record) }.cleaned()?;
        let targets = at.iter().map(|text| Target::split(text)).collect();
        let (commit, targets) = self.work.place_in_past(&record, &Pointer { targets, code });
        // What the session itself overturned was never in force for anyone else.
        if record.status == Status::Active {
            progress.found.retain(|found| !found.record.title.eq_ignore_ascii_case(&supersedes));
        }
        progress.found.push(Found { record, commit, targets, is_shown: false });
        Ok(())
    }
}

impl Progress {
    fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = files::read(path)? else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes).into_diagnostic().wrap_err_with(|| {
            format!("{} is damaged; delete it to have its session read again", path.display())
        })
    }

    fn save(&self, path: &Path) -> Result<()> {
        files::replace_durably(path, &serde_json::to_vec(self).expect("plain data"))
    }
}

fn folder(store: &Store) -> PathBuf {
    store.folder().join("past-sessions")
}

/// Calls `change` with the waiting records of each session that has some, and saves them.
fn change_waiting(
    store: &Store,
    mut change: impl FnMut(&mut Vec<Found>) -> Result<()>,
) -> Result<()> {
    for path in files::list(&folder(store))? {
        if path.extension().is_some_and(|extension| extension == "json") {
            let mut progress = Progress::read(&path)?;
            if !progress.found.is_empty() {
                change(&mut progress.found)?;
                progress.save(&path)?;
            }
        }
    }
    Ok(())
}

/// Gives each waiting record to `show`, after which it may be kept. Returns how many there are.
pub fn show_waiting(store: &Store, mut show: impl FnMut(&Found)) -> Result<usize> {
    let mut waiting = 0;
    change_waiting(store, |all| {
        waiting += all.len();
        for found in all {
            show(found);
            found.is_shown = true;
        }
        Ok(())
    })?;
    Ok(waiting)
}

/// Puts the records that have been shown in the ledger, and returns how many were new.
pub fn keep_shown(store: &Store) -> Result<usize> {
    let mut kept = 0;
    change_waiting(store, |all| {
        let mut records = Vec::new();
        for Found { record, commit, targets, .. } in all.extract_if(.., |found| found.is_shown) {
            let place = if targets.is_empty() { Place::Nowhere } else { Place::At(targets) };
            records.push((record, commit, place));
        }
        kept += attach::record_on(store, records, &|| ())?.iter().filter(|it| it.new).count();
        Ok(())
    })?;
    Ok(kept)
}

/// Throws away the waiting records that have this title, and returns how many did.
pub fn leave_out(store: &Store, title: &str) -> Result<usize> {
    let mut left_out = 0;
    change_waiting(store, |all| {
        left_out += all.extract_if(.., |found| found.record.title == title).count();
        Ok(())
    })?;
    Ok(left_out)
}
