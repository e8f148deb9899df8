//! An edit that the user turned down with a few words, and the second try that took them up.
//!
//! The two edits name the choice: a line that was written, instead of one that was not.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::approval::MAX_REPLY_BYTES;
use super::plan::MAX_TITLE_BYTES;
use super::wording::{capitalized, split_at};
use super::{Captured, reason};
use crate::agent::event::{Change, FileEdit, Speaker, Turn};
use crate::model::paths::{Class, classify};
use crate::model::{Decider, Mechanism, Record};
use crate::text::comments::is_comment;
use crate::text::distinctive::distinctive_terms;
use crate::text::terms::terms;
use crate::text::{one_line, shorten};

const EXPLANATION_BYTES: usize = 400;

/// An edit that the user has turned down since their last prompt.
pub struct TurnedDown<'a> {
    edit: &'a FileEdit,
    /// What the user said to it.
    words: String,
    /// What has been said since.
    later: &'a [Turn],
}

/// An edit's redacted lines, without indentation and without those that are only punctuation.
struct Lines {
    old: Vec<String>,
    new: Vec<String>,
}

impl<'a> TurnedDown<'a> {
    /// The latest one to the same file as `second_try`.
    pub fn find(turns: &'a [Turn], second_try: &FileEdit) -> Option<Self> {
        for (index, turn) in turns.iter().enumerate().rev() {
            if turn.speaker == Speaker::User {
                break;
            }
            if let Some(edit) = turn.turned_down.iter().find(|it| it.path == second_try.path) {
                let words = one_line(&reason::readable(&turn.text));
                return Some(Self { edit, words, later: &turns[index + 1..] });
            }
        }
        None
    }

    /// Whether an edit is at the same place, and replaces mostly the same lines. The agent may first
    /// prepare other places, such as the imports.
    pub fn is_retried_by(&self, edit: &FileEdit) -> bool {
        let first: HashSet<String> = Lines::of(self.edit).old.into_iter().collect();
        let second: HashSet<String> = Lines::of(edit).old.into_iter().collect();
        let common = first.intersection(&second).count();
        first == second || 2 * common > first.len().min(second.len())
    }

    /// The decision, if the second try has a word of the user's that the lines it drops lacked.
    /// Otherwise the user spoke of something else, such as the branch. `path` is in the repository.
    pub fn decision(&self, path: &str, second_try: &FileEdit) -> Option<Captured> {
        let is_code = !matches!(classify(path), Class::Docs | Class::Data | Class::Litter);
        if !is_code || self.words.len() > MAX_REPLY_BYTES {
            return None;
        }
        let first = Lines::of(self.edit);
        let second = Lines::of(second_try);
        let gained = second.gained_over(&first);
        let lost = first.lost_to(&second);

        let said = term_set(&self.words);
        let asked_for = &said - &term_set(&lost.join("\n"));
        let takers: Vec<&str> =
            gained.iter().copied().filter(|line| shared(line, &asked_for) > 0).collect();
        let chosen = takers
            .iter()
            .copied()
            .min_by_key(|line| (is_comment(line), Reverse(shared(line, &said)), line.len()))?;

        let objected_to = &said - &term_set(&gained.join("\n"));
        let like_chosen = term_set(chosen);
        let dropped = lost.iter().copied().filter(|line| !is_comment(line)).min_by_key(|line| {
            (Reverse(shared(line, &objected_to)), Reverse(shared(line, &like_chosen)))
        })?;

        let mut statements = self.statements();
        // The dropped line lost only in this place. As a rejected option, it would be held against
        // every file in the project.
        let mut why = format!("The programmer turned down a first version: “{}”", self.words);
        let title = if is_comment(chosen) {
            // No code names the choice, so the agent's last word on it must.
            let last = statements.iter().rposition(|it| shared(it, &asked_for) > 0)?;
            capitalized(&statements.remove(last))
        } else {
            why += &format!("\nIt had {}, where there is now {}.", quoted(dropped), quoted(chosen));
            let file = path.rsplit('/').next().unwrap_or(path);
            format!("{} in {file}", contrast(chosen, dropped))
        };
        if title.len() > MAX_TITLE_BYTES {
            return None;
        }
        let explanation = reason::about(&self.words, &statements, EXPLANATION_BYTES);
        let mut record = Record::new(title, Mechanism::Approval);
        record.why = format!("{why}\n{explanation}").trim_end().to_owned();
        // The user said what was wrong. What to write instead was the agent's choice.
        record.source.decided_by = Some(Decider::Agent);
        Some(Captured { record, process: false, terms: distinctive_terms(chosen) })
    }

    /// What the agent has stated since the objection.
    fn statements(&self) -> Vec<String> {
        let mut statements = Vec::new();
        for turn in self.later.iter().filter(|turn| turn.speaker == Speaker::Agent) {
            statements.extend(reason::statements(&without_courtesy(&reason::readable(&turn.text))));
        }
        statements
    }
}

/// A reply to an objection often opens with a word or two and a dash: "Good call - ".
fn without_courtesy(reply: &str) -> String {
    match split_at(reply, &[" - ", " — "]) {
        Some((opening, rest)) if opening.split_whitespace().count() < reason::FEWEST_WORDS => {
            capitalized(rest)
        }
        _ => reply.to_owned(),
    }
}

/// Two lines set against each other, by the functions that they call if those differ.
fn contrast(chosen: &str, dropped: &str) -> String {
    match (first_call(chosen), first_call(dropped)) {
        (Some(new), Some(old)) if new != old => format!("Use `{new}` instead of `{old}`"),
        _ => format!("Use {} instead of {}", quoted(chosen), quoted(dropped)),
    }
}

fn first_call(line: &str) -> Option<&str> {
    let (before, _) = line.split_once('(')?;
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':' | '!');
    before.rsplit(|c| !is_in_name(c)).next().filter(|name| !name.is_empty())
}

impl Lines {
    fn of(edit: &FileEdit) -> Self {
        let mut old = String::new();
        let mut new = String::new();
        match &edit.change {
            Change::Write(text) => new.push_str(text),
            Change::Replace(pairs) => {
                for pair in pairs {
                    old.extend([&pair.old, "\n"]);
                    new.extend([&pair.new, "\n"]);
                }
            }
            Change::Delete => {}
        }
        Self { old: worded_lines(&old), new: worded_lines(&new) }
    }

    /// What this edit adds and the other would not have.
    fn gained_over(&self, other: &Self) -> Vec<&str> {
        let is_gained = |line: &&String| !self.old.contains(line) && !other.new.contains(line);
        self.new.iter().filter(is_gained).map(String::as_str).collect()
    }

    /// What the file would have after this edit, and lacks after the other.
    fn lost_to(&self, other: &Self) -> Vec<&str> {
        let is_lost = |line: &&String| {
            let stays_untouched = self.old.contains(line) && !other.old.contains(line);
            !stays_untouched && !other.new.contains(line)
        };
        self.new.iter().filter(is_lost).map(String::as_str).collect()
    }
}

fn worded_lines(text: &str) -> Vec<String> {
    let text = reason::readable(text);
    let lines = text.lines().filter(|line| line.contains(char::is_alphanumeric));
    lines.map(|line| line.trim().to_owned()).collect()
}

fn term_set(text: &str) -> HashSet<String> {
    terms(text).into_iter().collect()
}

fn shared(line: &str, wanted: &HashSet<String>) -> usize {
    term_set(line).intersection(wanted).count()
}

fn quoted(code: &str) -> String {
    let code = code.trim_end_matches([',', ';', '{', ' ']).replace('`', "'");
    format!("`{}`", shorten(&code, MAX_TITLE_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::event::Replacement;

    const PLACE: &str = "receipt = printer.print_receipt(order)";

    fn adding(lines: &str) -> FileEdit {
        let pair = Replacement { old: PLACE.into(), new: format!("{PLACE}\n{lines}"), all: false };
        FileEdit { path: "till.py".into(), change: Change::Replace(vec![pair]) }
    }

    fn title(path: &str, first: &str, words: &str, second: &str) -> Option<String> {
        let turns =
            [Turn { turned_down: vec![adding(first)], ..Turn::new(Speaker::Refusal, words) }];
        let second = adding(second);
        let turned_down = TurnedDown::find(&turns, &second)?;
        assert!(turned_down.is_retried_by(&second));
        Some(turned_down.decision(path, &second)?.record.title)
    }

    #[test]
    fn the_title_sets_the_line_that_was_asked_for_against_the_one_objected_to() {
        let first = "count += 1\ntime.sleep(2)";
        let second = "# Poll the printer.\ntally()\nprinter.poll_status()";
        let expected = "Use `printer.poll_status` instead of `time.sleep` in till.py";
        for words in ["could we poll rather than sleep?", "lieber poll statt sleep"] {
            assert_eq!(title("src/till.py", first, words, second).as_deref(), Some(expected));
        }
    }

    #[test]
    fn where_only_a_comment_takes_up_the_words_the_agent_must_state_the_choice() {
        let words = "doesn't the driver do that?";
        let second = "# The driver waits by itself.\nflush()";
        assert_eq!(title("till.py", "time.sleep(2)", words, second), None);

        let turned_down = vec![adding("time.sleep(2)")];
        let turns = [
            Turn { turned_down, ..Turn::new(Speaker::Refusal, words) },
            Turn::new(Speaker::Agent, "Good call - the till should leave the wait to the driver."),
        ];
        let second = adding(second);
        let found = TurnedDown::find(&turns, &second).unwrap().decision("till.py", &second);
        assert_eq!(found.unwrap().record.title, "The till should leave the wait to the driver");
    }

    #[test]
    fn words_that_the_second_try_does_not_take_up_decide_nothing() {
        let pasted_log = "poll failed\n".repeat(40);
        for (path, words, second) in [
            ("till.py", "cut a branch first", "printer.poll()"),
            ("till.py", "why sleep?", "time.sleep(2)"),
            ("till.py", "why sleep?", "time.sleep(3)"),
            ("till.py", "poll as well", "time.sleep(2)\nprinter.poll()"),
            ("till.py", &pasted_log, "printer.poll()"),
            ("README.md", "poll instead", "printer.poll()"),
        ] {
            assert_eq!(title(path, "time.sleep(2)", words, second), None, "{words}: {second}");
        }
    }

    #[test]
    fn a_new_prompt_ends_the_wait_for_a_second_try() {
        let refusal = Turn { turned_down: vec![adding("a")], ..Turn::new(Speaker::Refusal, "no") };
        let turns = [refusal, Turn::new(Speaker::User, "Now the drawer")];
        assert!(TurnedDown::find(&turns, &adding("b")).is_none());
    }
}
