use std::io::{Read, Write};
use std::panic;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use miette::{IntoDiagnostic, Result, WrapErr, bail, miette};
use serde_json::Value;

use super::{Ui, git_hook};
use crate::agent::background::Job;
use crate::agent::event::{Harness, Moment, Reach, Reply, Turn};
use crate::agent::headless::{OBSERVER_VARIABLE, Observer, PROBE_VARIABLE, SUBAGENT_VARIABLE};
use crate::agent::inject::{Indexing, Warming};
use crate::agent::observe::Observation;
use crate::agent::{handler, repositories};
use crate::harness::{self, Adapter};
use crate::method::Method;
use crate::setup::global::join;
use crate::store::Store;

const MAX_PAYLOAD_BYTES: u64 = 64 * 1024 * 1024;

/// Entry point for git's hooks and for agent harnesses
///
/// `init` registers these commands. A harness's event is read from standard input, and the reply
/// is printed in its dialect. The exit code is always 0: failures go to the log, in the `snowball`
/// folder of the git directory.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git-snowball hook git post-commit
  git-snowball hook claude-code < event.json")]
pub struct Args {
    /// `git`, or the name of a harness
    caller: String,
    /// The name of git's hook and its arguments, or the name of the harness's event
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

pub fn run(args: Args, _: &mut Ui) -> Result<ExitCode> {
    respond(&[vec![args.caller], args.arguments].concat());
    Ok(ExitCode::SUCCESS)
}

/// Runs a hook without the cost of the command line's parser, or its exit code for misuse.
pub fn shortcut() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    words.next().filter(|command| command == "hook")?;
    let words: Vec<_> = words.collect();
    if words.first().is_some_and(|word| word == "-h" || word == "--help") {
        return None;
    }
    respond(&words);
    Some(ExitCode::SUCCESS)
}

fn respond(words: &[String]) {
    panic::set_hook(Box::new(|panic| log(panic)));
    let _ = panic::catch_unwind(|| {
        let word = |index: usize| words.get(index).map(String::as_str);
        match (word(0), word(1)) {
            (Some("git"), Some("join")) => join_from_git(word(2)),
            (Some("git"), Some(name)) => git_hook::run(name, &words[2..]),
            (Some("work"), Some(job)) => work(job).unwrap_or_else(log),
            (name, event) => match name.and_then(harness::named) {
                Some(adapter) => answer(adapter, event),
                None => log(format!("`hook {}` names no harness", words.join(" "))),
            },
        }
    });
}

/// The hook that `init --global` declares for every repository.
fn join_from_git(old_commit: Option<&str>) {
    let Ok(store) = Store::open(Path::new(".")) else { return };
    if !join::is_waiting(&store.git) {
        return;
    }
    // With no commit before it, a checkout has made a clone or a worktree. A merge gives one digit.
    let is_first = old_commit.is_some_and(|id| id.len() > 1 && id.bytes().all(|byte| byte == b'0'));
    let is_cloning = is_first && store.git.git_dir() == store.git.common_dir();
    if join::for_hook(store, is_cloning).is_some() {
        Ui::default().joined();
    }
}

fn answer(adapter: &'static dyn Adapter, event_name: Option<&str>) {
    let reply = panic::catch_unwind(panic::AssertUnwindSafe(|| reply(adapter, event_name)));
    let reply = reply.ok().and_then(|reply| reply.map_err(log).ok()).flatten();
    let text = reply.as_deref().unwrap_or(adapter.silence());
    if !text.is_empty() {
        let _ = writeln!(std::io::stdout(), "{text}");
    }
}

fn reply(adapter: &'static dyn Adapter, event_name: Option<&str>) -> Result<Option<String>> {
    let mut began = Instant::now();
    let mut payload: Value =
        read_json().wrap_err_with(|| format!("ignored a payload from {}", adapter.name()))?;
    if let Ok(token) = std::env::var(PROBE_VARIABLE) {
        let event = adapter.event(&payload, event_name);
        return Ok(event.map(|event| adapter.render(&payload, &event, &Reply::context(token))));
    }
    harness::caller::complete(adapter, &mut payload).unwrap_or_else(log);
    let event = adapter
        .event(&payload, event_name)
        .filter(|_| std::env::var_os(OBSERVER_VARIABLE).is_none());
    let Some(mut event) = event else { return Ok(None) };
    event.cwd = std::path::absolute(Path::new(".").join(&event.cwd)).into_diagnostic()?;
    event.subagent = event.subagent.or_else(|| std::env::var(SUBAGENT_VARIABLE).ok());

    let is_start = matches!(event.moment, Moment::SessionStart(_));
    let repositories = repositories::concerned(&event, |store| {
        if join::is_left_alone(&store.git) {
            let joined = join::for_hook(store, false);
            // Recall has its usual time after a wait for the repository to join.
            began = Instant::now();
            return joined;
        }
        if is_start {
            let _ = join::keep_wired(&store).inspect_err(|error| store.log(error));
        }
        Some(store)
    });
    let reply = handler::handle(&repositories, &event, &Adapted(adapter), &Method, began);
    Ok(Some(adapter.answer(&payload, &event, &reply)))
}

/// Does the job that a hook left to a detached process.
fn work(name: &str) -> Result<()> {
    let store = Store::open(Path::new("."))?;
    match name {
        join::JOB => join::run_job(&store),
        Warming::NAME => read_json::<Warming>()?.run(&store),
        Indexing::NAME => {
            // It holds nothing, and a hook that was late may have ended before sending it.
            let _ = read_json::<Indexing>();
            Indexing.run(&store)
        }
        Observation::NAME => {
            let job: Observation = read_json()?;
            let adapter = harness::named(&job.harness)
                .ok_or_else(|| miette!("no harness {}", job.harness))?;
            job.run(&store, &Adapted(adapter))
        }
        _ => bail!("`hook work {name}` names no job"),
    }
}

fn read_json<T: serde::de::DeserializeOwned>() -> Result<T> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut bytes).into_diagnostic()?;
    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        bail!("it is over the limit of 64 MB");
    }
    serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
        .into_diagnostic()
}

/// Harnesses show or parse a hook's stderr, so nothing goes there.
fn log(text: impl std::fmt::Display) {
    if let Ok(store) = Store::open(Path::new(".")).and_then(join::without_files) {
        store.log(text);
    }
}

pub(super) struct Adapted(pub &'static dyn Adapter);

impl Harness for Adapted {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn reach(&self) -> Reach {
        self.0.reach()
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        self.0.turns(transcript)
    }

    fn observer(&self) -> Option<&'static Observer> {
        self.0.observer()
    }
}
