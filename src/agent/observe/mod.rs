//! Draws observations from a session's transcript, in a detached process and at a bounded cost.

mod cursor;
mod extraction;

use std::path::PathBuf;
use std::time::Duration;

use miette::{Result, bail};
use serde::{Deserialize, Serialize};

use cursor::Cursor;
use extraction::Observation;

use super::event::{Event, Harness, Moment, Speaker, Transcript};
use super::headless::{Headless, OBSERVER_VARIABLE};
use super::session::State;
use super::{background, transcript};
use crate::attach;
use crate::git::settings;
use crate::model::Source;
use crate::os::files::{self, IoContext, Lock};
use crate::store::Store;
use crate::text::shorten;

/// Less than this waits for more, unless the context is about to go.
const BATCH_BYTES: usize = 4_000;
/// The most that one run is sent.
const REGION_BYTES: usize = 48_000;
/// Of a longer backlog, only the end is sent.
const MAX_REGIONS: usize = 3;
const TRANSCRIPT_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub harness: String,
    session: String,
    began: i64,
    transcript: Transcript,
    flush: bool,
    files: Vec<String>,
}

/// Starts a worker if this is a moment for one.
pub fn consider(
    store: &Store,
    event: &Event,
    harness: &dyn Harness,
    state: &mut State,
) -> Result<()> {
    let flush = match event.moment {
        Moment::Stop { .. } => false,
        Moment::BeforeCompaction | Moment::SessionEnd => true,
        _ => return Ok(()),
    };
    let Some(source) = event.transcript.as_ref().filter(|_| event.subagent.is_none()) else {
        return Ok(());
    };
    let size = transcript::size(source);
    let is_due = flush || size.abs_diff(state.offered_bytes) >= BATCH_BYTES as u64;
    if !is_due
        || !store.git.config().flag(&settings::OBSERVE)
        || extractor(store, harness).is_none()
    {
        return Ok(());
    }
    state.offered_bytes = size;
    let job = Job {
        harness: harness.name().to_owned(),
        session: event.session.clone(),
        began: state.began.unwrap_or_default(),
        transcript: source.clone(),
        flush,
        files: state.writing.paths.iter().cloned().collect(),
    };
    background::Job::start(&job, store)
}

/// The command, and the folder to run it in if it needs the project's.
fn extractor(store: &Store, harness: &dyn Harness) -> Option<(Headless, Option<PathBuf>)> {
    match store.git.config().trusted_setting(&settings::OBSERVE_COMMAND) {
        Some(line) => {
            Some((Headless::new("sh", &["-c", &line]), Some(store.git.work_dir().ok()?.to_owned())))
        }
        None => Some((harness.observer()?, None)),
    }
}

impl background::Job for Job {
    const NAME: &'static str = "observe";
}

impl Job {
    pub fn run(&self, store: &Store, harness: &dyn Harness) -> Result<()> {
        let Some((command, folder)) = extractor(store, harness) else { return Ok(()) };
        let command = command.with_variable(OBSERVER_VARIABLE, "1");
        let timeout =
            Duration::from_secs(store.git.config().number(&settings::OBSERVE_TIMEOUT).min(3600));
        // A flush is the last chance, so it waits for a worker that is busy.
        let patience = if self.flush { timeout * (MAX_REGIONS as u32 + 1) } else { Duration::ZERO };
        let Some(mut cursor) = Cursor::lock(&store.folder(), &self.session, patience)? else {
            return Ok(());
        };
        self.await_transcript();

        let turns = transcript::turns(&self.transcript, harness, TRANSCRIPT_BYTES)?;
        let (mut start, mut unread) = (turns.len(), Vec::new());
        let mut size = 0;
        for turn in turns[cursor.position(&turns)..].iter().rev() {
            let quoted = extraction::quoted(turn);
            size += quoted.len();
            if size > REGION_BYTES * MAX_REGIONS {
                break;
            }
            start -= 1;
            unread.push(quoted);
        }
        while !unread.is_empty() {
            let (mut region, mut end) = (String::new(), start);
            while let Some(turn) =
                unread.pop_if(|turn| region.is_empty() || region.len() + turn.len() <= REGION_BYTES)
            {
                region.push_str(&turn);
                end += 1;
            }
            let has_substance = turns[start..end].iter().any(|turn| turn.speaker == Speaker::Agent);
            if unread.is_empty() && (!has_substance || (!self.flush && region.len() < BATCH_BYTES))
            {
                break;
            }
            spend_a_run(store)?;
            cursor.attempt(&turns, end)?;
            let scratch = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
            let prompt = extraction::prompt(&region, &self.files);
            let ran = command.run(&prompt, folder.as_deref().unwrap_or(scratch.path()), timeout)?;
            match ran.succeeded {
                Some(true) => cursor.advance(&turns, end)?,
                // Its output may quote the transcript, so only the start of its complaint is kept.
                Some(false) => bail!(
                    "the observation command failed: {}",
                    shorten(ran.stderr.lines().next().unwrap_or("no message"), 200)
                ),
                None => bail!("the observation command took over {} seconds", timeout.as_secs()),
            }
            for observation in extraction::believed(&ran.stdout, &region) {
                self.keep(store, observation).unwrap_or_else(|error| store.log(error));
            }
            start = end;
        }
        Ok(())
    }

    /// A harness may write the end of a turn, or the whole file, only after its hook has run.
    fn await_transcript(&self) {
        for _ in 0..10 {
            let before = transcript::size(&self.transcript);
            std::thread::sleep(Duration::from_millis(200));
            if before > 0 && transcript::size(&self.transcript) == before {
                return;
            }
        }
    }

    fn keep(&self, store: &Store, Observation { mut record, at }: Observation) -> Result<()> {
        let root = store.git.work_dir()?;
        let mut targets: Vec<_> =
            at.iter().filter_map(|text| store.git.work_tree().target(root, text).ok()).collect();
        targets.retain(|target| !target.path.is_empty());
        let paths = targets.iter().map(|target| target.path.as_str());
        let title = record.title.to_lowercase();
        let parts: Vec<_> = ["observation", &title].into_iter().chain(paths).collect();
        (record.source.key, record.source.session) =
            (Some(Source::key_of(&parts)), Some(self.session.clone()));
        attach::record_late(
            store,
            attach::authored(store, record),
            &self.session,
            self.began,
            &targets,
        )
    }
}

/// Counts a run against today's limit, which all of a repository's sessions share.
fn spend_a_run(store: &Store) -> Result<()> {
    let path = store.folder().join("observed");
    let _lock = Lock::acquire(&path.with_extension("lock"), Duration::from_secs(5))?;
    let today = chrono::Utc::now().date_naive().to_string();
    let stored = files::read_text(&path).ok().flatten().unwrap_or_default();
    let runs: u64 =
        stored.strip_prefix(&today).and_then(|runs| runs.trim().parse().ok()).unwrap_or(0);
    if runs >= store.git.config().number(&settings::OBSERVE_LIMIT) {
        bail!("no observations: today's {runs} runs have reached {}", settings::OBSERVE_LIMIT.key);
    }
    files::replace(&path, format!("{today} {}\n", runs + 1).as_bytes())
}
