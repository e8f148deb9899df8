//! Lessons: what the orchestrating agent has learned about working here, and is told before it delegates.

mod hints;
pub mod ogham;

use std::collections::BTreeSet;
use std::path::Path;

use miette::Result;
use serde::{Deserialize, Serialize};

pub use hints::{Hint, framed, relevant};

use crate::agent::event::{Event, Moment, Reply, Start, Tool};
use crate::agent::frame::{Frame, Quote};
use crate::attach::Recorded;
use crate::model::{Kind, Record};
use crate::os::input;
use crate::recall::{Filter, Recall};
use crate::shell::{Command, literal_path};
use crate::store::Store;
use crate::text::count;
use crate::text::terms::{stem, words};

const LESSONS: Filter = Filter { all: false, kind: Some(Kind::Lesson) };

/// Stores a record with `keep`, unless it is a lesson that is in force here already.
pub fn deduplicated(
    store: &Store,
    record: Record,
    keep: impl FnOnce(Record) -> Result<Recorded>,
) -> Result<Recorded> {
    if record.kind != Kind::Lesson {
        return keep(record);
    }
    let record = record.cleaned()?;
    let lock = store.lock()?;
    let wanted = gist(&record.title);
    let lessons = Recall::open(store, None)?.lists().all(&LESSONS)?;
    let same = lessons.iter().find(|lesson| gist(&lesson.title) == wanted);
    if let Some(same) = same.filter(|_| record.supersedes.is_empty() && !wanted.is_empty()) {
        return Ok(Recorded { id: same.id, new: false });
    }
    let recorded = keep(record)?;
    drop(lock);
    ogham::catch_up_later(store);
    Ok(recorded)
}

/// The same for two wordings that differ in case, punctuation, articles or word endings.
/// Order and small words stay, since "A before B" is not "B before A", nor "never A" "A".
fn gist(text: &str) -> Vec<String> {
    let words = words(text).into_iter().filter(|word| !matches!(word.as_str(), "a" | "an" | "the"));
    words.map(stem).collect()
}

/// The keys of the hints that the orchestrator's context holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Seen(BTreeSet<String>);

/// Answers an event of the main conversation. `commands` are its shell line's, run from `start`.
pub fn observe(
    store: &Store,
    event: &Event,
    commands: &[Command],
    start: &Path,
    seen: &mut Seen,
) -> Result<Reply> {
    match &event.moment {
        Moment::SessionStart(Start::Fresh) => {
            ogham::catch_up_later(store);
            return left_pending(store);
        }
        Moment::SessionStart(Start::Compacted) | Moment::BeforeCompaction => seen.0.clear(),
        Moment::BeforeTool(call) => {
            let task = match &call.tool {
                Tool::Dispatch(task) => task.clone(),
                _ => commands.iter().filter_map(|command| briefs(command, start)).collect(),
            };
            return before_dispatch(store, &task, seen);
        }
        Moment::AfterTool(_, outcome) if commands.iter().any(shows_lessons) => {
            let words = outcome.output.split(|c: char| !c.is_ascii_alphanumeric());
            let ids = words.filter(|word| word.bytes().all(|byte| byte.is_ascii_hexdigit()));
            seen.0.extend(
                ids.filter_map(|id| id.get(..Hint::KEY_LENGTH)).take(200).map(str::to_owned),
            );
        }
        _ => {}
    }
    Ok(Reply::default())
}

fn before_dispatch(store: &Store, task: &str, seen: &mut Seen) -> Result<Reply> {
    if task.trim().is_empty() {
        return Ok(Reply::default());
    }
    let mut hints = relevant(store, task)?;
    hints.retain(|hint| seen.0.insert(hint.key.clone()));
    if hints.is_empty() {
        return Ok(Reply::default());
    }
    let heading = "[lessons] Not dispatched yet. These lessons may bear on the task, and may be out \
        of date. Verify them, put what holds into the brief, and dispatch again.";
    Ok(Reply::refusal(framed(heading, &hints)))
}

fn shows_lessons(command: &Command) -> bool {
    command.snowball().is_some() && command.has(&["lesson", "--kind=lesson"])
}

/// The text of the briefs, if this is our own `dispatch`.
fn briefs(command: &Command, start: &Path) -> Option<String> {
    let (_, arguments) =
        command.snowball()?.split_first().filter(|(verb, _)| *verb == "dispatch")?;
    if command.has(&["--list", "--help", "-h"]) {
        return None;
    }
    let (mut texts, mut files) = (Vec::new(), command.reads.clone());
    let mut arguments = arguments.iter().cloned();
    while let Some(argument) = arguments.next() {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--brief", "") => files.extend(arguments.next()),
            ("--brief", file) => files.push(file.to_owned()),
            ("--model" | "--harness" | "--timeout" | "--jobs", "") => drop(arguments.next()),
            (option, _) if option.starts_with('-') => {}
            _ => texts.push(argument),
        }
    }
    let folder = command.acts_in(start).unwrap_or_else(|| start.to_owned());
    let paths = files.iter().filter_map(|file| Some(folder.join(literal_path(file)?)));
    let read = paths
        .filter(|path| path.is_file())
        .filter_map(|path| input::read_bounded(&path, 1 << 20).ok());
    // The first operand names the agent.
    Some(
        texts
            .into_iter()
            .skip(1)
            .chain(command.input.clone())
            .chain(read)
            .map(|text| text + "\n")
            .collect(),
    )
}

fn left_pending(store: &Store) -> Result<Reply> {
    let mut lessons = store.pending_here()?;
    lessons.retain(|pending| pending.record.kind == Kind::Lesson && !pending.attached);
    if lessons.is_empty() {
        return Ok(Reply::default());
    }
    let left = count(lessons.len(), "lesson");
    let heading = format!(
        "[lessons] An earlier session left {left} pending, for a commit or `git snowball finish` to keep."
    );
    let mut frame = Frame::new(&heading, 900);
    for quote in lessons.iter().flat_map(|lesson| Quote::prose(&lesson.record.title)) {
        frame.add_quote(&quote);
    }
    Ok(Reply::context(frame.finish("git snowball status")))
}
