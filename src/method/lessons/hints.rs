//! The lessons that bear on a task, from the ledger and from Ogham.

use std::collections::BTreeSet;

use miette::Result;
use serde::Serialize;

use super::ogham::Ogham;
use super::{LESSONS, gist};
use crate::agent::frame::{Frame, Quote};
use crate::model::{Decision, Id};
use crate::recall::Recall;
use crate::store::Store;
use crate::text::shorten;
use crate::text::terms::terms;

const MOST_HINTS: usize = 5;
/// Ogham always answers with its nearest memories, however far away they are.
const LEAST_SIMILARITY: f64 = 0.5;
/// Words that nearly every brief has, so that sharing them shows nothing.
const COMMONPLACE: &str = "run test file code fix add use change make check before after first \
    always never new work task write read update need only all each not fail pass implement";

#[derive(Clone, Debug, Serialize)]
pub struct Hint {
    /// The start of the lesson's id.
    pub key: String,
    pub text: String,
    /// `ledger` or `ogham`.
    pub from: &'static str,
    pub date: Option<String>,
}

impl Hint {
    /// That of a short id.
    pub const KEY_LENGTH: usize = 8;

    fn new(id: Id, text: String, from: &'static str, date: Option<String>) -> Self {
        Self { key: id.short(), text, from, date }
    }

    fn of(lesson: &Decision) -> Self {
        let date = lesson.date.map(|date| date.date_naive().to_string());
        Self::new(lesson.id, super::ogham::wording(lesson), "ledger", date)
    }
}

/// At most five, best first.
pub fn relevant(store: &Store, task: &str) -> Result<Vec<Hint>> {
    let task = shorten(task, 64 * 1024);
    let commonplace = terms(COMMONPLACE);
    let wanted: BTreeSet<_> =
        terms(&task).into_iter().filter(|term| !commonplace.contains(term)).collect();
    let shared = |text: &str| BTreeSet::from_iter(terms(text)).intersection(&wanted).count();

    let recall = Recall::open(store, None)?;
    // A brief is too long a query for the index, and lessons are few.
    let lessons = recall.lists().all(&LESSONS)?;
    let score = |lesson: &Decision| {
        2 * shared(&lesson.title) + shared(&lesson.why) + shared(&lesson.context)
    };
    let mut ranked: Vec<_> = lessons.iter().map(|lesson| (score(lesson), lesson)).collect();
    ranked.retain(|&(score, _)| score >= 2);
    ranked.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    let own = ranked.into_iter().map(|(_, lesson)| Hint::of(lesson));

    let searched = Ogham::of(store).map(|ogham| ogham.search(&task, MOST_HINTS));
    let memories = searched.and_then(|found| found.inspect_err(|error| store.log(error)).ok());
    let mut theirs = Vec::new();
    for memory in memories.unwrap_or_default() {
        if memory.similarity < LEAST_SIMILARITY && shared(&memory.content) == 0 {
            continue;
        }
        // Of a lesson that it knows, the ledger says whether it holds here, and in what words.
        match memory.lesson() {
            Some(id) if store.record(id)?.is_some() || super::ogham::was_stored(store, id)? => {
                theirs.extend(lessons.iter().find(|lesson| lesson.id == id).map(Hint::of));
            }
            _ => {
                let date = memory.created_at.get(.."2000-01-01".len()).map(str::to_owned);
                theirs.push(Hint::new(
                    Id::of(memory.content.as_bytes()),
                    memory.content,
                    "ogham",
                    date,
                ));
            }
        }
    }

    // The two rankings cannot be compared, so they take turns.
    let mut hints: Vec<_> = own.enumerate().chain(theirs.into_iter().enumerate()).collect();
    hints.sort_by_key(|&(rank, _)| rank);
    let mut gists = BTreeSet::new();
    let distinct =
        hints.into_iter().map(|(_, hint)| hint).filter(|hint| gists.insert(gist(&hint.text)));
    Ok(distinct.take(MOST_HINTS).collect())
}

/// The hints as quoted data. All five fit.
pub fn framed(heading: &str, hints: &[Hint]) -> String {
    let mut frame = Frame::new(heading, 3000);
    for Hint { key, text, from, date } in hints {
        let name = if *from == "ledger" { key.as_str() } else { from };
        let text = shorten(text, 400).replace('\n', " ");
        let date = date.as_ref().map(|date| format!(", {date}")).unwrap_or_default();
        for quote in Quote::prose(&format!("{text} ({name}{date})")) {
            frame.add_quote(&quote);
        }
    }
    frame.finish("git snowball recall --kind lesson --task TASK")
}
