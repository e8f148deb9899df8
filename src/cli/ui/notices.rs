//! Short messages that several commands give.

use super::Ui;
use crate::attach::Attached;
use crate::model::{Decision, Target, lines};
use crate::store::{Problem, ProblemKind, Store};
use crate::text::{one_line, printable, shorten};
use crate::{redact, sync};

impl Ui {
    /// After an answer that found nothing, says where decisions may be that this clone lacks.
    pub fn hint_at_missing_refs(&mut self, store: &Store) {
        if let Some(hint) = sync::missing_refs_hint(store) {
            self.say(&printable(&hint));
        }
    }

    /// Beside an answer about the whole project, says so if it rests on decision files alone.
    pub fn warn_if_only_from_files(&mut self, store: &Store) {
        if matches!(store.ledger_tip(), Ok(None))
            && let Some(hint) = sync::missing_refs_hint(store)
        {
            self.remark(format!("snowball: there may be more. {hint}"));
        }
    }

    /// Says that nothing was found, and where else to look.
    pub fn found_nothing(&mut self, store: &Store, sentence: &str) {
        self.say(sentence);
        self.hint_at_missing_refs(store);
    }

    /// Names the damaged files that an answer may lack decisions for. The ledger's entries are left
    /// to `status`, because nobody can mend them.
    pub fn warn_of(&mut self, problems: &[Problem]) {
        const MOST_NAMED: usize = 3;
        let mendable = problems.iter().filter(|problem| problem.kind != ProblemKind::Entry);
        for problem in mendable.take(MOST_NAMED) {
            let problem = one_line(&problem.to_string());
            self.remark(format!("snowball: cannot read {problem}; see `git snowball doctor`"));
        }
    }

    /// Blank lines cannot be followed, so a decision on nothing else is about its whole file.
    /// More often the number is off by one. `targets` are in the work tree.
    pub fn warn_of_blank_lines(&mut self, store: &Store, targets: &[Target]) {
        for target in targets {
            if let Some(range) = target.lines
                && let Ok(Some(text)) = store.git.work_tree().work_file(&target.path)
                && let Some(named) = lines::list(&text).get(range.indexes())
                && named.iter().all(|line| line.trim_ascii().is_empty())
            {
                self.remark(format!(
                    "snowball: {target} is blank, so it stands for the whole file"
                ));
            }
        }
    }

    /// Says which records found their commit, so that nothing is published unseen.
    pub fn attached(&mut self, attached: &[Attached]) {
        for on_commit in attached.chunk_by(|a, b| a.commit == b.commit) {
            let titles: Vec<_> =
                on_commit.iter().map(|one| format!("\"{}\"", shorten(&one.title, 80))).collect();
            self.remark(format!(
                "snowball: attached {} to {}",
                titles.join(", "),
                on_commit[0].commit.short()
            ));
        }
    }

    /// Shows the lines of a record from which a secret or a home directory was taken.
    pub fn redacted(&mut self, lines: &[String]) {
        if let Some(notice) = redact::notice(lines) {
            self.remark(format!("snowball: {notice}"));
        }
    }

    /// Says in one line whose lines a commit has changed.
    pub fn changed_lines_of(&mut self, decisions: &[Decision]) {
        let Some(first) = decisions.first() else { return };
        let others = match decisions.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        self.remark(format!(
            "snowball: changed the lines of {} \"{}\"{others}; see `git snowball stale`",
            first.id.short(),
            shorten(&first.title, 60)
        ));
    }
}
