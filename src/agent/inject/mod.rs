//! Puts decisions in front of a model: when it starts, reads, edits, or takes up a rejected option.

mod asking;
mod lookup;
mod notice;
mod retries;

use std::sync::Arc;

use miette::Result;
use serde::{Deserialize, Serialize};

use asking::{Asked, ask, ask_without_index};
pub use asking::{Warming, follow_files, in_place_of_index};
use lookup::Lookup;
use notice::{Notice, Seen};
pub use retries::Indexing;

use super::background::{Deadline, Job};
use super::event::Reply;
use crate::git::settings;
use crate::model::{FileChange, Id, Target};
use crate::recall::Recall;
use crate::store::Store;

const MAX_RANKED: usize = 60;
const MAX_REFUSALS: u8 = 3;
/// How often a lookup is late before it is given up.
const MAX_DELAYS: u8 = 3;

const REFUSAL: &str = "This edit was not made, because it changes lines under a decision that you have not seen. \
    If the edit is still right, repeat it and it will go through. If it overturns the decision, tell the user, \
    and record that with `git snowball record --supersedes ID`.";

/// What one model's context window has been given, and what it is owed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    seen: Seen,
    /// Decisions that have stopped an edit, even if they did not fit in its reason.
    stopped: Seen,
    /// Decisions that were made in this context.
    made_here: Seen,
    refusals: u8,
    due: Vec<Notice>,
    put_off: Vec<Lookup>,
    delays: u8,
    /// Hashes of the paths that were answered for while the ledger had no index.
    sifted: Seen,
    /// The short ids of the records that bear on the latest prompts, best first. No words are kept.
    ranking: Vec<String>,
}

impl Briefing {
    /// The context knows this decision, because it was made there.
    pub fn knows(&mut self, id: Id) {
        self.seen.insert(id.short());
        self.made_here.insert(id.short());
    }

    /// The context has read this output of ours, and so knows the decisions that it names.
    pub fn has_read(&mut self, output: &str) {
        let is_id = |word: &&str| {
            (8..=32).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_hexdigit())
        };
        let ids = output.split(|c: char| !c.is_alphanumeric()).filter(is_id).take(200);
        self.seen.extend(ids.map(|id| id[..8].to_owned()));
    }

    pub fn introduce(&mut self) {
        self.put_off.insert(0, Lookup::Introduction);
    }

    pub fn files_read(&mut self, targets: Vec<Target>) {
        if !targets.is_empty() {
            self.put_off.insert(0, Lookup::Files(targets));
        }
    }

    /// Drops text that will never be delivered.
    pub fn close(&mut self) {
        self.due.clear();
    }

    /// Takes a prompt as the task at hand, and looks for decisions that it may go against.
    pub fn prompted(&mut self, store: &Store, deadline: Deadline, text: &str) -> Result<()> {
        let (text, seen) = (text.to_owned(), self.seen.clone());
        let made_here = self.made_here.clone();
        let look = move |recall: &Recall| {
            let notices = lookup::on_prompt(recall, &text, &seen, &made_here)?;
            Ok((notices, recall.words().ranking_for(&text, MAX_RANKED)?))
        };
        let Asked::Answer((notices, ranking)) = ask(store, deadline, look)? else {
            return Warming::default().start(store);
        };
        self.owe(notices);
        // A prompt such as "go on" leaves the task what it was.
        let ranking: Vec<_> = ranking.iter().map(|id| id.short()).collect();
        self.ranking.retain(|earlier| !ranking.contains(earlier));
        self.ranking.splice(0..0, ranking);
        self.ranking.truncate(2 * MAX_RANKED);
        Ok(())
    }

    /// Looks for rejected options in a plan.
    pub fn check_plan(&mut self, store: &Store, deadline: Deadline, text: &str) -> Result<()> {
        let (text, seen) = (text.to_owned(), self.seen.clone());
        let made_here = self.made_here.clone();
        let check = move |recall: &Recall| lookup::on_plan(recall, &text, &seen, &made_here);
        let Asked::Answer(notice) = ask(store, deadline, check)? else {
            return Warming::default().start(store);
        };
        self.owe([notice]);
        Ok(())
    }

    /// Refuses an edit, once, that alters lines under an unseen decision. Others arrive with its result.
    pub fn before_edit(
        &mut self,
        store: &Store,
        deadline: Deadline,
        changes: Vec<FileChange>,
        budget: usize,
    ) -> Result<Reply> {
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let seen = self.seen.clone();
        let look = move |recall: &Recall| {
            let uptakes = lookup::on_edit(recall, &changes, &seen)?;
            let retries = retries::notice(recall.store, &changes).unwrap_or_else(|error| {
                recall.store.log(error);
                Notice::default()
            });
            Ok((lookup::under_changes(recall, &changes)?, uptakes, retries))
        };
        let look = Arc::new(look);
        let again = Arc::clone(&look);
        let asked = ask(store, deadline, move |recall| look(recall))?;
        let is_whole = matches!(asked, Asked::Answer(_));
        let answer = match asked {
            Asked::Answer(answer) => Some(answer),
            Asked::Late => None,
            Asked::NoIndex => {
                self.sifted.extend(paths.iter().map(|path| mark_of(path)));
                ask_without_index(store, deadline, paths.clone(), move |recall| again(recall))?
            }
        };
        if !is_whole {
            self.files_read(paths.iter().map(Target::whole).collect());
            Warming::for_an_agent(paths.clone()).start(store)?;
        }
        let Some((decisions, uptakes, retries)) = answer else { return Ok(Reply::default()) };
        let rest = lookup::why_command(paths.iter().map(String::as_str));
        let is_new = |id: String| !self.seen.contains(&id) && !self.stopped.contains(&id);
        let guarding: Vec<_> =
            decisions.iter().filter(|d| lookup::guards(d) && is_new(d.id.short())).collect();
        if !guarding.is_empty()
            && self.refusals < MAX_REFUSALS
            && store.git.config().flag(&settings::GUARD)
        {
            let reason = Notice::new(REFUSAL, &rest).with_decisions(
                guarding.iter().copied(),
                &self.seen,
                budget,
            );
            let known = self.seen.len();
            let reason = reason.deliver(budget, &mut self.seen);
            // In a very small budget no decision fits, and a refusal without one only puzzles.
            if self.seen.len() > known {
                self.refusals += 1;
                self.stopped.extend(guarding.iter().map(|decision| decision.id.short()));
                return Ok(Reply::refusal(reason));
            }
        }
        let under = Notice::new("Decisions on the code that this edit changes.", rest);
        self.owe([uptakes, retries, under.with_decisions(&decisions, &self.seen, budget)]);
        Ok(Reply::default())
    }

    /// Answers the open lookups, and gives all that is due in at most `budget` bytes.
    pub fn deliver(&mut self, store: &Store, deadline: Deadline, budget: usize) -> String {
        self.look_up(store, deadline).unwrap_or_else(|error| store.log(error));
        let mut reply = Reply::default();
        for notice in std::mem::take(&mut self.due) {
            let room = budget.saturating_sub(reply.size_with_gap());
            reply = reply.and(Reply::context(notice.deliver(room, &mut self.seen)));
        }
        reply.text
    }

    fn look_up(&mut self, store: &Store, deadline: Deadline) -> Result<()> {
        let lookups = std::mem::take(&mut self.put_off);
        if lookups.is_empty() {
            return Ok(());
        }
        let asked = ask(store, deadline, self.answering(lookups.clone()))?;
        if let Asked::Answer(notices) = asked {
            self.owe(notices);
            self.delays = 0;
            self.sifted.clear();
            return Ok(());
        }
        let mut targets = Vec::new();
        for lookup in &lookups {
            if let Lookup::Files(own) = lookup {
                targets.extend(own.iter().cloned());
            }
        }
        let paths_of =
            |targets: &[Target]| Vec::from_iter(targets.iter().map(|it| it.path.clone()));
        let warming = Warming::for_an_agent(paths_of(&targets));
        targets.retain(|target| !self.sifted.contains(&mark_of(&target.path)));
        if matches!(asked, Asked::NoIndex) && !targets.is_empty() {
            let paths = paths_of(&targets);
            self.sifted.extend(paths.iter().map(|path| mark_of(path)));
            let question = self.answering(vec![Lookup::Files(targets)]);
            self.owe(ask_without_index(store, deadline, paths, question)?.unwrap_or_default());
        }
        // The start of a session needs the whole index, and a sifted answer may have been late.
        if self.delays < MAX_DELAYS {
            self.put_off = lookups;
            self.delays += 1;
        } else {
            self.delays = 0;
        }
        warming.start(store)
    }

    fn answering(
        &self,
        lookups: Vec<Lookup>,
    ) -> impl FnOnce(&Recall) -> Result<Vec<Notice>> + use<> {
        let seen = self.seen.clone();
        let ranking = self.ranking.clone();
        move |recall| {
            let mut notices = Vec::new();
            for lookup in lookups {
                notices.extend(lookup.answer(recall, &seen, &ranking)?);
            }
            Ok(notices)
        }
    }

    fn owe(&mut self, notices: impl IntoIterator<Item = Notice>) {
        const MAX_DUE: usize = 8;
        self.due.extend(notices.into_iter().filter(|notice| !notice.is_empty()));
        self.due.truncate(MAX_DUE);
    }
}

fn mark_of(path: &str) -> String {
    Id::of(path.as_bytes()).short()
}
