//! Turns a click into a decision.

use miette::Result;
use serde::Deserialize;

use super::answers::{Answer, Choice, Replaced};
use super::{ANSWERS, Companion, PATIENCE};
use crate::agent::capture::Captured;
use crate::agent::session::Session;
use crate::attach::{self, Place};
use crate::model::Id;
use crate::recall::PROCESS_TAG;
use crate::redact::redact;
use crate::store::Store;
use crate::text::one_line;

#[derive(Deserialize)]
pub struct Click {
    /// Of the screen that the user saw.
    version: Id,
    option: usize,
    #[serde(default)]
    note: String,
    /// The user says that their earlier choice answered another question.
    #[serde(default)]
    keep_earlier: bool,
}

pub enum Clicked {
    Recorded,
    /// The screen is no longer the one that the user saw.
    Outdated,
}

impl Companion {
    pub(super) fn click(&self, click: &Click) -> Result<Clicked> {
        let turn = self.turn()?;
        let (screen, mut answers) = self.look(&turn)?;
        if click.version != screen.version || click.option >= screen.options.len() {
            return Ok(Clicked::Outdated);
        }
        if click.keep_earlier && answers.last().is_some_and(|asked| asked.is_in_doubt()) {
            answers.keep_apart();
        }
        let asked = answers.last().expect("a screen that was looked at is remembered");
        let store = Store::open(&self.work_dir)?;
        let note = redact(&one_line(&click.note)).into_owned();
        let earlier = still_recorded(&store, asked.answer.clone())?;
        let same_option = earlier.as_ref().filter(|it| it.position == Some(click.option));
        if same_option
            .is_some_and(|it| it.clicked.version == screen.version && it.choice.note == note)
        {
            return Ok(Clicked::Recorded);
        }

        let mut captured = screen.decision(&screen.options[click.option], &note);
        let pending = store.pending()?;
        let reworded = same_option
            .and_then(|answer| pending.iter().find(|it| it.id == answer.choice.id && !it.attached));
        let id = match reworded {
            // The same choice in better words is one decision, as long as no commit has it.
            Some(old) => {
                captured.record.supersedes.clone_from(&old.record.supersedes);
                captured.record.source.clone_from(&old.record.source);
                captured.record.tags.clone_from(&old.record.tags);
                attach::edit(&store, old.id, attach::authored(&store, captured.record))?
            }
            None => {
                captured.record.supersedes.extend(earlier.as_ref().map(|answer| answer.choice.id));
                record(&store, captured)?
            }
        };

        let outline = asked.outline.clone();
        let option = &outline.options[click.option];
        let choice = Choice {
            question: outline.question.title.clone(),
            question_id: outline.question.id.clone(),
            option: option.title.clone(),
            option_id: option.id.clone(),
            note,
            id,
            replaces: earlier.map(|Answer { choice, .. }| Replaced {
                question: choice.question,
                option: choice.option,
                id: choice.id,
            }),
        };
        let position = Some(click.option);
        asked.answer = Some(Answer { choice, clicked: outline, position, collected: false });
        self.save(ANSWERS, &answers)?;
        Ok(Clicked::Recorded)
    }
}

/// The answer under the id that it has now, unless it has been forgotten.
fn still_recorded(store: &Store, answer: Option<Answer>) -> Result<Option<Answer>> {
    let Some(mut answer) = answer else { return Ok(None) };
    answer.choice.id = attach::latest_wording(store, answer.choice.id)?;
    Ok(store.record(answer.choice.id)?.map(|_| answer))
}

/// Placed as an answer in the conversation would be, if an agent's session is known here.
fn record(store: &Store, Captured { mut record, process, terms }: Captured) -> Result<Id> {
    let mut turn = None;
    if let Some(mut session) = Session::latest(&store.folder(), store.git.work_dir()?, PATIENCE)? {
        session.conversation.chose(&record.title, chrono::Utc::now().timestamp());
        session.save()?;
        record.source.session = Some(session.id.clone());
        turn = Some(session.writing.this_turn(&session.id));
    }
    let place = if process {
        record.tags.push(PROCESS_TAG.to_owned());
        Place::Nowhere
    } else if let Some(id) = turn {
        Place::Session { id, terms }
    } else {
        Place::Inferred
    };
    Ok(attach::record(store, attach::authored(store, record), place)?.id)
}
