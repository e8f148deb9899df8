//! After `init --global`, a repository joins once it has decisions: it is wired as `init` would.
//!
//! Until then nothing is written in it. What we note about it is kept in the user's home.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use miette::Result;

use crate::git::{Manner, Repo, settings};
use crate::model::{Id, madr};
use crate::os::files::{self, IoContext, Lock};
use crate::os::platform;
use crate::setup::home::Home;
use crate::setup::wiring::{reopen, wire};
use crate::setup::{Report, data, harness, hooks};
use crate::store::Store;
use crate::sync;

/// The job that a hook leaves to a process of its own. It runs as `hook work join`.
pub const JOB: &str = "join";

/// How long a hook waits for that job. It does so once in a clone's life.
const HOOK_PATIENCE: Duration = Duration::from_secs(2);
const COMMAND_PATIENCE: Duration = Duration::from_secs(5);
const JOB_PATIENCE: Duration = Duration::from_secs(120);
/// How long after a failure nothing is tried again, so that being offline slows only one command.
const PAUSE: Duration = Duration::from_secs(60 * 60);

/// Whether the user's hooks, which run in every repository, must do nothing in this one.
pub fn is_left_alone(repo: &Repo) -> bool {
    let config = repo.config();
    config.setting(&settings::GLOBAL).is_some() && !config.flag(&settings::INSTALLED)
}

/// Whether it will join once it has decisions.
pub fn is_waiting(repo: &Repo) -> bool {
    is_left_alone(repo) && repo.config().flag(&settings::GLOBAL) && repo.work_dir().is_ok()
}

/// The store for something that the user has asked of us. The remote is asked for decisions unless
/// it has been since the last fetch.
///
/// A failure, as in a repository that cannot be written, is logged and fails no command.
pub fn for_command(store: Store) -> Store {
    match set_up_if_due(&store) {
        Ok(changed) => changed.unwrap_or(store),
        Err(error) => {
            let _ = without_files(Store::from(store.git.clone())).map(|store| store.log(error));
            store
        }
    }
}

/// The store afresh, if its config has changed.
fn set_up_if_due(store: &Store) -> Result<Option<Store>> {
    if keep_wired(store)? {
        return reopen(store).map(Some);
    }
    if !is_waiting(&store.git) {
        return Ok(None);
    }
    let notes = Notes::of(&store.git)?;
    let guest = notes.guest(&store.git);
    if !has_decisions(store)?
        && may_ask(&store.git)
        && sync::is_behind(&guest)
        && !notes.is_paused()
    {
        notes.ask_remote(&store.git, COMMAND_PATIENCE)?;
    }
    if !has_decisions(store)? {
        return Ok(None);
    }
    join(store, COMMAND_PATIENCE).map(Some)
}

/// As [`for_command`], for one that changes no decision, and so need leave no file behind.
pub fn for_reading(store: Store) -> Result<Store> {
    without_files(for_command(store))
}

/// The store, with its cache and its log outside a repository that has no decisions.
pub fn without_files(store: Store) -> Result<Store> {
    if is_waiting(&store.git) && !has_decisions(&store)? {
        return Ok(Notes::of(&store.git)?.guest(&store.git));
    }
    Ok(store)
}

/// Follows whatever may have recorded a repository's first decision. Says whether it has joined.
pub fn after_recording(store: &Store) -> Result<bool> {
    if !is_waiting(&store.git) || !has_decisions(store)? {
        return Ok(false);
    }
    join(store, COMMAND_PATIENCE).map(|_| true)
}

/// The store, unless a hook is to do nothing there. Only a new clone's remote is asked, and once.
pub fn for_hook(store: Store, is_cloning: bool) -> Option<Store> {
    if !is_left_alone(&store.git) {
        return Some(store);
    }
    if !is_waiting(&store.git) {
        return None;
    }
    let notes = Notes::of(&store.git).ok()?;
    let is_due = if has_decisions(&store).ok()? {
        !notes.is_paused()
    } else {
        may_ask(&store.git) && !notes.was_asked() && (is_cloning || is_new_clone(&store.git))
    };
    if !is_due {
        return None;
    }
    notes.begin_attempt().ok()?;
    run_job_for_a_while(&store).ok()?;
    reopen(&store).ok().filter(|store| !is_left_alone(&store.git))
}

/// Does [`JOB`].
pub fn run_job(store: &Store) -> Result<()> {
    if !has_decisions(store)? {
        Notes::of(&store.git)?.ask_remote(&store.git, JOB_PATIENCE)?;
    }
    if has_decisions(store)? {
        join(store, JOB_PATIENCE)?;
    }
    Ok(())
}

/// Puts back the hooks of a repository that joined, where a hook manager has since displaced them.
/// Says whether it had to.
pub fn keep_wired(store: &Store) -> Result<bool> {
    let config = store.git.config();
    if !config.flag(&settings::JOINED) || !config.flag(&settings::GLOBAL) {
        return Ok(false);
    }
    // It may have been moved.
    Notes::of(&store.git)?.note_joined(&store.git)?;
    let is_half_done = !config.flag(&settings::INSTALLED);
    if !is_half_done && hooks::displaced(&store.git).is_none() {
        return Ok(false);
    }
    let _turn = take_turn(store)?;
    wire(&reopen(store)?, &mut Report::default())?;
    Ok(true)
}

/// The git folders of the repositories that have joined. Some may be gone.
pub(super) fn joined(home: &Home) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for notes in files::list(&home.folder.join("clones"))? {
        folders.extend(files::read_text(&notes.join("joined"))?.map(PathBuf::from));
    }
    Ok(folders)
}

fn join(store: &Store, patience: Duration) -> Result<Store> {
    let _turn = take_turn(store)?;
    let store = reopen(store)?;
    if !is_waiting(&store.git) {
        return Ok(store);
    }
    let notes = Notes::of(&store.git)?;
    notes.note_joined(&store.git)?;
    store.git.config().set(settings::JOINED.key, "true")?;
    // A harness whose hooks the team has committed has not had this user's yes.
    harness::save_answers(&store, &[], false)?;
    let report = &mut Report::default();
    wire(&store, report)?;
    let store = reopen(&store)?;
    data::fetch(&store, Manner::within(patience), report)?;
    notes.end_attempt()?;
    reopen(&store)
}

/// Not the writers' lock, which the steps of joining take themselves.
fn take_turn(store: &Store) -> Result<Lock> {
    Lock::acquire(&store.folder().join("joining"), JOB_PATIENCE)
}

fn run_job_for_a_while(store: &Store) -> Result<()> {
    let work_dir = store.git.work_dir()?;
    let allowed = Duration::from_millis(store.git.config().number(&settings::HOOK_TIMEOUT));
    let patience = allowed.clamp(HOOK_PATIENCE, JOB_PATIENCE);
    let run = || {
        let mut command = platform::detached_self(&["hook", "work", JOB])?;
        let mut job = command.current_dir(work_dir).env_remove("GIT_INDEX_FILE").spawn()?;
        let began = Instant::now();
        while job.try_wait()?.is_none() && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    };
    run().doing("start a background process in", work_dir)
}

/// Whether any are here: waiting for a commit, in refs, fetched, or in committed files.
fn has_decisions(store: &Store) -> Result<bool> {
    let repo = &store.git;
    Ok(repo.work_dir()?.join(madr::FOLDER).is_dir()
        || !store.pending()?.is_empty()
        || !repo.refs().refs_under("refs/snowball/")?.is_empty())
}

fn may_ask(repo: &Repo) -> bool {
    repo.config().flag(&settings::ASK_REMOTE) && sync::remote(repo).is_some()
}

/// Whether `git clone` made it after `init --global`. Before 2.54, git does not tell us when it does.
fn is_new_clone(repo: &Repo) -> bool {
    let since = Home::find().ok().and_then(|home| home.since());
    let is_new = since.zip(made_at(repo)).is_some_and(|(since, made)| made >= since);
    is_new && repo.refs().began_as_clone()
}

fn made_at(repo: &Repo) -> Option<SystemTime> {
    repo.common_dir().metadata().and_then(|folder| folder.created()).ok()
}

/// What we keep about one clone, outside it.
struct Notes {
    folder: PathBuf,
}

impl Notes {
    fn of(repo: &Repo) -> Result<Self> {
        // The time tells it from an earlier clone in the same place.
        let clone = format!("{:?} {:?}", repo.common_dir(), made_at(repo));
        let name = Id::of(clone.as_bytes()).to_string();
        Ok(Self { folder: Home::find()?.folder.join("clones").join(name) })
    }

    /// A store that keeps its cache and its log among these notes.
    fn guest(&self, repo: &Repo) -> Store {
        Store::with_folder(repo.clone(), self.folder.clone())
    }

    /// Fetches the remote's decisions. Where it has none, or cannot be reached, git writes nothing.
    fn ask_remote(&self, repo: &Repo, patience: Duration) -> Result<()> {
        let Some(remote) = sync::remote(repo) else { return Ok(()) };
        self.begin_attempt()?;
        let peer = repo.remotes().fetch_peer(&remote);
        let guest = self.guest(repo);
        match repo.remotes().fetch(&peer, &sync::refspec(&remote), Manner::within(patience)) {
            Ok(()) => {
                files::replace(&self.folder.join("fetched"), b"")?;
                self.end_attempt()
            }
            Err(error) => {
                guest.log(error);
                Ok(())
            }
        }
    }

    fn was_asked(&self) -> bool {
        self.folder.join("fetched").exists() || self.folder.join("attempt").exists()
    }

    fn begin_attempt(&self) -> Result<()> {
        files::replace(&self.folder.join("attempt"), b"")
    }

    fn end_attempt(&self) -> Result<()> {
        files::remove(&self.folder.join("attempt"))
    }

    /// Whether an attempt is under way, or has lately failed.
    fn is_paused(&self) -> bool {
        files::age(&self.folder.join("attempt")) < PAUSE
    }

    fn note_joined(&self, repo: &Repo) -> Result<()> {
        let note = self.folder.join("joined");
        if note.exists() {
            return Ok(());
        }
        files::replace(&note, repo.common_dir().to_string_lossy().as_bytes())
    }
}
