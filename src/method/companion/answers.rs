//! The screens shown in a worktree and the clicks on them. They are on disk, and outlive a server.

use chrono::{DateTime, TimeDelta, Utc};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use crate::model::Id;

const MOST_SCREENS: usize = 100;
/// After this long, only a screen with the same heading can be a revision.
const ONE_CONVERSATION: TimeDelta = TimeDelta::hours(24);

#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// The screen that was seen last comes last.
    screens: Vec<Asked>,
}

/// One question, through all its revisions.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asked {
    pub key: Id,
    /// As last seen.
    pub outline: Outline,
    seen: DateTime<Utc>,
    pub answer: Option<Answer>,
}

/// The click that stands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub choice: Choice,
    /// The screen as it was when the user clicked.
    pub clicked: Outline,
    /// Where the option stands in the screen as last seen, if it is still offered.
    pub position: Option<usize>,
    /// An agent has been told of it.
    pub collected: bool,
}

/// A click, which has been recorded as the decision `id`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    pub question: String,
    pub question_id: Option<String>,
    pub option: String,
    pub option_id: Option<String>,
    /// What the user typed with it.
    pub note: String,
    pub id: Id,
    /// The earlier choice that this one takes the place of.
    pub replaces: Option<Replaced>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Replaced {
    pub question: String,
    pub option: String,
    pub id: Id,
}

/// The clicks that an agent has not been told of.
#[derive(Default, Serialize)]
pub struct News {
    /// On the screen as it is now.
    pub choice: Option<Choice>,
    /// On other screens, or on this one before it was revised.
    pub earlier: Vec<Choice>,
}

impl News {
    pub fn is_empty(&self) -> bool {
        self.choice.is_none() && self.earlier.is_empty()
    }
}

impl Answers {
    pub fn last(&mut self) -> Option<&mut Asked> {
        self.screens.last_mut()
    }

    /// Notes that this screen is showing, and returns the question that it asks.
    pub fn see(&mut self, outline: Outline) -> &mut Asked {
        let now = Utc::now();
        // An id such as `layout`, or a file's name, is soon used again for something else.
        let last_where = |test: &dyn Fn(&Asked) -> bool| {
            self.screens.iter().rposition(|asked| {
                let same_heading = asked.outline.question.title == outline.question.title;
                (same_heading || now - asked.seen < ONE_CONVERSATION) && test(asked)
            })
        };
        let is_revised = |asked: &Asked| asked.outline.is_revised_by(&outline);
        let found = last_where(&|asked| asked.outline.is_same(&outline))
            // An unanswered screen must not hide an answered one that this also revises.
            .or_else(|| last_where(&|asked| asked.answer.is_some() && is_revised(asked)))
            .or_else(|| last_where(&is_revised));
        let asked = match found {
            Some(position) => self.screens.remove(position).revised(outline),
            None => Asked::new(outline, None),
        };
        if self.screens.len() >= MOST_SCREENS {
            let unanswered = self.screens.iter().position(|asked| asked.answer.is_none());
            self.screens.remove(unanswered.unwrap_or(0));
        }
        self.screens.push_mut(asked)
    }

    /// The user says that the last screen asks another question than the one they answered.
    pub fn keep_apart(&mut self) {
        let Some(mut answer) = self.last().and_then(|asked| asked.answer.take()) else { return };
        let outline = answer.clicked.clone();
        answer.position = answer.position_clicked();
        let earlier = Asked::new(outline, Some(answer));
        self.screens.insert(self.screens.len() - 1, earlier);
    }

    /// Drops the words of the decisions that `exists` denies, and says whether there were any.
    pub fn drop_forgotten(&mut self, exists: impl Fn(Id) -> Result<bool>) -> Result<bool> {
        let mut found = false;
        for mut asked in std::mem::take(&mut self.screens) {
            if let Some(Answer { choice, .. }) = &mut asked.answer {
                if !exists(choice.id)? {
                    found = true;
                    continue;
                }
                if let Some(earlier) = &choice.replaces
                    && !exists(earlier.id)?
                {
                    found = true;
                    choice.replaces = None;
                }
            }
            self.screens.push(asked);
        }
        Ok(found)
    }

    /// What an agent has not been told yet. `showing` is the version of the screen that shows.
    pub fn collect(&mut self, showing: Option<Id>) -> News {
        let mut news = News::default();
        for answer in self.screens.iter_mut().filter_map(|asked| asked.answer.as_mut()) {
            if answer.collected {
                continue;
            }
            answer.collected = true;
            if showing == Some(answer.clicked.version) {
                news.choice = Some(answer.choice.clone());
            } else {
                news.earlier.push(answer.choice.clone());
            }
        }
        news
    }
}

impl Answer {
    fn position_clicked(&self) -> Option<usize> {
        self.clicked.options.iter().position(|option| option.title == self.choice.option)
    }
}

impl Asked {
    fn new(outline: Outline, answer: Option<Answer>) -> Self {
        Self { key: Id::random(), outline, seen: Utc::now(), answer }
    }

    fn revised(mut self, outline: Outline) -> Self {
        if let Some(answer) = &mut self.answer {
            // An option that went for a while, as in a half-written file, may have come back.
            let followed = answer.position.and_then(|old| self.outline.follow(old, &outline));
            answer.position =
                followed.or_else(|| answer.clicked.follow(answer.position_clicked()?, &outline));
        }
        self.outline = outline;
        self.seen = Utc::now();
        self
    }

    /// Whether it was answered as another screen, which this one only seems to revise.
    pub fn is_in_doubt(&self) -> bool {
        let Some(Answer { clicked, .. }) = &self.answer else { return false };
        !clicked.is_same(&self.outline) || clicked.question.title != self.outline.question.title
    }
}

#[cfg(test)]
mod tests {
    use super::super::screen::Screen;
    use super::*;

    #[test]
    fn an_id_that_comes_back_days_later_under_another_heading_is_another_question() {
        let outline = |text| Outline::of(&Screen::parse(text).unwrap(), "screen.md".as_ref());
        let mut answers = Answers::default();
        let first = answers.see(outline("# Inbox layout? {#layout}\n## Panes")).key;
        let reworded = answers.see(outline("# How should mail look? {#layout}\n## Tabs"));
        assert_eq!(reworded.key, first);
        reworded.seen -= TimeDelta::days(3);
        assert_ne!(answers.see(outline("# Invoice layout? {#layout}\n## Grid")).key, first);
    }
}
