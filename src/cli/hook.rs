use std::io::{Read, Write};
use std::panic;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use miette::{IntoDiagnostic, Result, WrapErr, bail, miette};
use serde_json::Value;

use super::{Ui, git_hook};
use crate::agent::background::Job;
use crate::agent::event::{Harness, Reach, Reply, Turn};
use crate::agent::handler;
use crate::agent::headless::{OBSERVER_VARIABLE, Observer, PROBE_VARIABLE, SUBAGENT_VARIABLE};
use crate::agent::inject::{Indexing, Warming};
use crate::agent::observe::Observation;
use crate::harness::{self, Adapter};
use crate::method::Method;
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
            (Some("git"), Some(name)) => git_hook::run(name, &words[2..]),
            (Some("work"), Some(job)) => work(job).unwrap_or_else(log),
            (name, event) => match name.and_then(harness::named) {
                Some(adapter) => answer(adapter, event),
                None => log(format!("`hook {}` names no harness", words.join(" "))),
            },
        }
    });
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
    let began = Instant::now();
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

    let reply = handler::store_for(&event).and_then(|store| {
        let reply = handler::handle(&store, &event, &Adapted(adapter), &Method, began);
        reply.inspect_err(|error| store.log(error)).ok()
    });
    Ok(Some(adapter.answer(&payload, &event, &reply.unwrap_or_default())))
}

/// Does the job that a hook left to a detached process.
fn work(name: &str) -> Result<()> {
    let store = Store::open(Path::new("."))?;
    match name {
        Warming::NAME => read_json::<Warming>()?.run(&store),
        Indexing::NAME => read_json::<Indexing>()?.run(&store),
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
    if let Ok(store) = Store::open(Path::new(".")) {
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
