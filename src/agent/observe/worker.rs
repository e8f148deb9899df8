//! Sends the unread part of a session to a model, and stores what it finds.

use std::path::PathBuf;
use std::time::Duration;

use miette::{Result, bail};
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::extraction::Request;
use super::{excerpt, findings};
use crate::agent::background::Job;
use crate::agent::event::{Harness, Speaker, Transcript, Turn};
use crate::agent::headless::{Headless, Model, OBSERVER_VARIABLE, SCRATCH_VARIABLE};
use crate::agent::transcript;
use crate::attach::SessionWork;
use crate::git::settings;
use crate::model::Id;
use crate::os::files::{self, IoContext, Lock};
use crate::store::Store;
use crate::text::shorten;

/// Less than this waits for more, unless it is flushed. Each run repeats the instructions.
pub const BATCH_BYTES: usize = 16_000;
/// With no new code, a shorter remainder is only "commit it" and "done".
const REMAINDER_BYTES: usize = 400;
/// The most that one run is sent.
const REGION_BYTES: usize = 48_000;
/// Of a longer backlog, only the end is sent.
const MAX_REGIONS: usize = 3;
pub(super) const TRANSCRIPT_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Observation {
    pub harness: String,
    pub(super) session: String,
    pub(super) work_dir: PathBuf,
    /// When the session began, in seconds.
    pub(super) began: i64,
    /// The names under which its lines were noted.
    pub(super) turns: Vec<String>,
    pub(super) transcript: Transcript,
    /// As its events named it.
    pub(super) model: Option<Model>,
    /// Stands for the variables that chose its provider.
    pub(super) provider_settings: Option<Id>,
    /// Send what there is, however little.
    pub(super) flush: bool,
}

impl Job for Observation {
    const NAME: &'static str = "observe";
}

/// A command that answers a prompt, and whether it runs in the work tree.
pub(super) struct Reader {
    command: Headless,
    in_project: bool,
}

pub fn timeout(store: &Store) -> Duration {
    Duration::from_secs(store.git.config().number(&settings::OBSERVE_TIMEOUT).min(3600))
}

impl Observation {
    pub fn run(&self, store: &Store, harness: &dyn Harness) -> Result<()> {
        // It may have been turned off since the job was left for a commit.
        if !super::is_on(store, harness) {
            return Ok(());
        }
        // A flush may be the last chance, so it waits for a worker that is busy.
        let turns_to_wait = if self.flush { MAX_REGIONS as u32 + 1 } else { 0 };
        let cursor = Cursor::lock(&store.folder(), &self.session, timeout(store) * turns_to_wait)?;
        let Some(mut cursor) = cursor else { return Ok(()) };
        self.await_transcript();

        let text = transcript::text(&self.transcript, TRANSCRIPT_BYTES)?;
        let turns = match &self.transcript {
            Transcript::Turns(turns) => turns.clone(),
            Transcript::File(_) => harness.turns(&text),
        };
        let mut start = backlog_start(&turns, cursor.position(&turns));
        while start < turns.len() {
            let (conversation, end) = region(&turns, start);
            let is_last = end == turns.len();
            let has_reply = turns[start..end].iter().any(|turn| turn.speaker != Speaker::User);
            if is_last && (!has_reply || (!self.flush && conversation.len() < BATCH_BYTES)) {
                break;
            }
            let work = SessionWork::read(store, &self.turns, self.began)?;
            let mut new_code = work.passages.clone();
            new_code.retain(|passage| !cursor.has_sent(passage));
            if start > 0 && new_code.is_empty() && conversation.len() < REMAINDER_BYTES {
                break;
            }
            let Some(reader) = self.reader(store, harness, &text)? else { break };
            let is_draft = |decision: &_| findings::is_draft(decision, &self.session);
            let request = Request {
                stored: excerpt::stored(&findings::stored(store, &work)?, is_draft),
                code: excerpt::code(&new_code, &conversation),
                overlap: excerpt::overlap(&turns[..start]),
                conversation,
            };
            spend_a_run(store)?;
            cursor.attempt(&turns, end)?;
            let output = reader.ask(store, &request.prompt())?;
            // The model took its time, and the session has gone on.
            let work = SessionWork::read(store, &self.turns, self.began)?;
            findings::keep(store, &self.session, &work, request.believed(&output))?;
            cursor.note_sent(&new_code);
            cursor.advance(&turns, end)?;
            start = end;
        }
        Ok(())
    }

    fn reader(&self, store: &Store, harness: &dyn Harness, text: &str) -> Result<Option<Reader>> {
        let has_command = store.git.config().trusted_setting(&settings::OBSERVE_COMMAND).is_some();
        // A commit in another terminal may have other variables, which lead to another provider.
        let provider_settings = harness.observer().map(|observer| observer.provider_settings());
        if !has_command && provider_settings != self.provider_settings {
            return Ok(None);
        }
        reader(store, harness, text, self.model.as_ref())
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
}

/// The user's own command, or else the harness with the session's own provider and model.
pub(super) fn reader(
    store: &Store,
    harness: &dyn Harness,
    text: &str,
    named: Option<&Model>,
) -> Result<Option<Reader>> {
    let config = store.git.config();
    if let Some(line) = config.trusted_setting(&settings::OBSERVE_COMMAND) {
        let command = Headless::new("sh", &["-c", &line]);
        return Ok(Some(Reader { command, in_project: true }));
    }
    let Some(observer) = harness.observer() else { return Ok(None) };
    let model = (observer.model)(text, named);
    let Some(mut model) = model.filter(Model::is_usable) else {
        bail!(
            "nothing was observed, because {} did not name the session's model; set {}",
            harness.name(),
            settings::OBSERVE_COMMAND.key
        );
    };
    if let Some(cheaper) = config.trusted_setting(&settings::OBSERVE_MODEL) {
        model.name = cheaper;
    }
    Ok(Some(Reader { command: (observer.command)(&model), in_project: observer.in_project }))
}

/// The first unread turn, or a later one if the backlog is too long to send.
fn backlog_start(turns: &[Turn], unread: usize) -> usize {
    let mut size = 0;
    for index in (unread..turns.len()).rev() {
        size += excerpt::turn(turns, index).len();
        if size > REGION_BYTES * MAX_REGIONS {
            return index + 1;
        }
    }
    unread
}

/// As many turns from `start` as one run takes, and the index after them.
pub(super) fn region(turns: &[Turn], start: usize) -> (String, usize) {
    let mut text = String::new();
    for index in start..turns.len() {
        let turn = excerpt::turn(turns, index);
        if text.len() + turn.len() > REGION_BYTES {
            return (text, index);
        }
        text += &turn;
    }
    (text, turns.len())
}

impl Reader {
    pub(super) fn ask(self, store: &Store, prompt: &str) -> Result<String> {
        let scratch = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
        let folder = if self.in_project { store.git.work_dir()? } else { scratch.path() };
        let command = self
            .command
            .with_variable(OBSERVER_VARIABLE, "1")
            .with_variable(SCRATCH_VARIABLE, &scratch.path().to_string_lossy());
        let ran = command.run(prompt, folder, timeout(store))?;
        match ran.succeeded {
            Some(true) => Ok(ran.stdout),
            // Its output may quote the transcript, so only the start of its complaint is kept.
            Some(false) => bail!(
                "the observation command failed: {}",
                shorten(ran.stderr.lines().next().unwrap_or("no message"), 200)
            ),
            None => bail!("the observation command took over {} seconds", timeout(store).as_secs()),
        }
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
