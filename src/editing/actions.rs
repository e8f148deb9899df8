//! Recording, confirming and ending decisions from an editor. Each waits for the next commit, as
//! it does from the command line.

use miette::{Result, ensure};

use super::source::Source;
use crate::attach::{self, Place};
use crate::model::target::is_within;
use crate::model::{
    Decider, Decision, Id, LineRange, Match, MatchState, Mechanism, Record, Target,
};
use crate::recall::Recall;
use crate::setup::global::join;
use crate::store::Store;

/// Lines of a file, with the text that it had when they were chosen.
pub struct Selection {
    pub source: Source,
    pub text: Vec<u8>,
    pub lines: LineRange,
}

impl Selection {
    pub fn target(&self) -> Target {
        // An empty file, or one that is too large, has no lines to name.
        let lines = if self.text.is_empty() { None } else { Some(self.lines) };
        Target { path: self.source.path.clone(), lines }
    }

    fn store(&self) -> Result<Store> {
        let store = Store::from(self.source.repo_with(&self.text)?);
        attach::refresh(&store)?;
        Ok(store)
    }

    /// The decision with this id, which must be in force.
    pub fn decision(&self, id: Id) -> Result<Decision> {
        in_force(&self.store()?, id)
    }

    /// Records a decision on the lines, with the title, reason and rejected options of `words`.
    pub fn record(&self, words: Record, supersedes: Option<Id>) -> Result<Id> {
        let store = self.store()?;
        let mut record = with_words(Record::new("", Mechanism::Manual), words);
        if let Some(id) = supersedes {
            record.supersedes.push(in_force(&store, id)?.id);
        }
        let place = Place::At(vec![self.target()]);
        let recorded = attach::record(&store, attach::authored(&store, record), place)?;
        let _ = join::after_recording(&store).inspect_err(|error| store.log(error));
        Ok(recorded.id)
    }

    /// Returns the id of the retirement.
    pub fn retire(&self, id: Id, why: &str) -> Result<Id> {
        ensure!(
            !why.trim().is_empty(),
            help = "say why the decision no longer holds",
            "a retirement needs a reason"
        );
        let store = self.store()?;
        attach::retire(&store, in_force(&store, id)?.id, why, None)
    }

    /// Gives other words to what was just recorded or retired. Returns the id that it then has.
    pub fn reword(&self, id: Id, words: Record) -> Result<Id> {
        let store = self.store()?;
        let id = attach::latest_wording(&store, store.resolve(&id.to_string())?)?;
        let record = store.record(id)?.unwrap_or_default();
        let wording = match record.retires {
            Some(_) => Record { why: words.why, ..record },
            None => with_words(record, words),
        };
        attach::edit(&store, id, wording)
    }

    /// Confirms a decision where its lines are. If it has none left in this file, the selected ones
    /// take their place.
    pub fn confirm(&self, id: Id) -> Result<Decision> {
        let store = self.store()?;
        let decision = in_force(&store, id)?;
        let mut matches = Recall::open(&store, None)?.places().to_hand_on(decision.id)?;
        let path = &self.source.path;
        if !matches.iter().any(|at| is_within(path, &at.path)) {
            let LineRange { start, end } = self.lines;
            let state = MatchState::Exact;
            matches.push(Match {
                path: path.clone(),
                start,
                end,
                state,
                given: true,
                narrow: true,
            });
        }
        attach::confirm_matches(&store, decision.id, &matches, Decider::Person)?;
        Ok(decision)
    }
}

fn with_words(record: Record, words: Record) -> Record {
    Record { title: words.title, why: words.why, rejected: words.rejected, ..record }
}

/// An editor may offer an action long before it is taken.
fn in_force(store: &Store, id: Id) -> Result<Decision> {
    let id = attach::latest_wording(store, store.resolve(&id.to_string())?)?;
    let decision = Recall::open(store, None)?.decision(id)?;
    let status = decision.status;
    ensure!(status.in_force(), "decision {} is {status} here", id.short());
    Ok(decision)
}
