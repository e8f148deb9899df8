//! One open file: what the repository says of it, kept up with its text.
//!
//! Asking the repository takes too long for each key. So it is asked when the file is opened, when
//! the repository changes and when typing pauses. In between, its answer is followed through the edits.

use std::slice;

use foldhash::HashSet;
use miette::Result;

use super::condensed::Condensed;
use super::followed::{index_after, matches_after};
use super::hints::{self, Cause, Hint};
use super::source::Source;
use super::spelling::Spelling;
use crate::attach::{self, Refreshed};
use crate::git::Repo;
use crate::model::{Decision, FileChange, Id, LineRange, Match, MatchState, lines};
use crate::recall::{Filter, Finding, Recall};
use crate::store::Store;
use crate::track::{Altered, altered_lines, diff};

pub struct OpenFile {
    pub source: Source,
    spelling: Spelling,
    /// The repository's digest when it was last asked.
    digest: Option<u64>,
    /// From the last commit to the editor's text.
    change: FileChange,
    answer: Answer,
    /// Open only while someone types.
    store: Option<Store>,
}

/// What the repository said.
#[derive(Default)]
struct Answer {
    /// False for a file that git ignores, and in a repository that has no decisions.
    applies: bool,
    /// With their matches in the last commit's text, and without those that wait.
    committed: Vec<Decision>,
    /// The indexes of the last commit's lines that are edited or deleted.
    altered: Altered,
    /// The decisions and confirmations that wait for a commit.
    waiting: HashSet<Id>,
    /// The text that was asked about, and its decisions.
    text: Vec<u8>,
    decisions: Vec<Decision>,
    /// By decision: its matches in the editor's text.
    matches: Vec<Vec<Match>>,
    findings: Vec<Finding>,
}

/// The line at which narrow decisions start, best first.
pub struct Mark<'a> {
    pub line: u32,
    pub decisions: Vec<&'a Decision>,
}

impl OpenFile {
    /// The editor has just read or written the file, and has this text.
    pub fn new(source: Source, text: &str) -> Self {
        let spelling = Spelling::of(&source.saved_text().unwrap_or_default(), text.as_bytes());
        let change = FileChange { path: source.path.clone(), ..FileChange::default() };
        let answer = Answer::default();
        let mut file = Self { source, spelling, digest: None, change, answer, store: None };
        file.change.new = file.as_saved(text);
        file
    }

    /// An editor's text of this file, as git would read it. A file that is too large has no lines.
    pub fn as_saved(&self, text: &str) -> Vec<u8> {
        if !lines::is_text(text.as_bytes()) {
            return Vec::new();
        }
        self.spelling.as_saved(text.as_bytes())
    }

    pub fn text(&self) -> &[u8] {
        &self.change.new
    }

    /// Whether the answers are of the repository with this digest.
    pub fn is_at(&self, digest: u64) -> bool {
        self.digest == Some(digest)
    }

    /// Takes the editor's text, if that was edited. If the repository has changed, it is asked
    /// afresh, and the result says what catching up did.
    pub fn update(&mut self, edited: Option<&str>) -> Result<Option<Refreshed>> {
        let mut before = None;
        if let Some(text) = edited {
            let text = self.as_saved(text);
            before = Some(std::mem::replace(&mut self.change.new, text));
        }
        let digest = self.source.digest();
        if !self.is_at(digest) {
            // Set first, so that a failure is not repeated until something changes.
            self.digest = Some(digest);
            return self.ask_afresh().map(Some);
        }
        if let Some(before) = before
            && self.answer.applies
        {
            self.follow_edit(&before)?;
        }
        Ok(None)
    }

    fn ask_afresh(&mut self) -> Result<Refreshed> {
        self.store = None;
        self.answer = Answer::default();
        if !self.source.watch.is_in_use() {
            return Ok(Refreshed::default());
        }
        let store = self.source.store()?;
        let refreshed = attach::refresh_and_report(&store)?;
        if let Some(change) = self.against_head(&store.git)? {
            self.change = change.with_hunks();
            let recall = Recall::open(&store, None)?;
            let waiting: HashSet<_> = store.pending_here()?.iter().map(|it| it.id).collect();
            let mut committed = recall.places().in_text(
                self.change.old_path(),
                &self.change.old,
                &Filter::default(),
            )?;
            committed.retain(|decision| decision.is_narrow() && !waiting.contains(&decision.id));
            self.answer = Answer { applies: true, committed, waiting, ..Answer::default() };
            self.ask_about_text(&recall)?;
        }
        Ok(refreshed)
    }

    /// `None` for a file that git ignores.
    fn against_head(&self, repo: &Repo) -> Result<Option<FileChange>> {
        let path = &self.source.path;
        let new = self.change.new.clone();
        let mut change = FileChange { path: path.clone(), new, ..FileChange::default() };
        let Some(head) = repo.refs().head()? else { return Ok(Some(change)) };
        if let Some(old) = repo.objects().file_at(head, path)? {
            change.old = old;
        } else if repo.work_dir()?.join(path).exists() {
            if repo.work_tree().work_files(path)?.is_empty() {
                return Ok(None);
            }
            // After a rename, its lines are not new.
            let uncommitted = repo.diffs().uncommitted(false)?;
            if let Some(own) = uncommitted.into_iter().find(|other| other.path == *path) {
                change.renamed_from = own.renamed_from;
                change.old = own.old;
            }
        }
        Ok(Some(change))
    }

    fn ask_about_text(&mut self, recall: &Recall<'_>) -> Result<()> {
        let decisions =
            recall.places().in_text(&self.source.path, self.text(), &Filter::default())?;
        self.answer.altered = altered(&self.change);
        self.answer.text = self.change.new.clone();
        self.answer.matches = decisions.iter().map(|decision| decision.matches.clone()).collect();
        self.answer.decisions = decisions;
        self.answer.findings = findings(recall, &self.change)?;
        Ok(())
    }

    fn follow_edit(&mut self, before: &[u8]) -> Result<()> {
        let answer = &mut self.answer;
        self.change.hunks = diff::between_texts(&self.change.old, &self.change.new);
        let Condensed { change: near, old_indexes } = Condensed::of(&self.change);
        answer.altered = altered(&near).renumbered(|index| old_indexes[index]);
        answer.matches = matches_after(&answer.decisions, &answer.text, &self.change.new);
        if answer.findings.is_empty() {
            let store = match self.store.take() {
                Some(store) => store,
                None => self.source.store()?,
            };
            let recall = Recall::open(self.store.insert(store), None)?;
            if !findings(&recall, &near)?.is_empty() {
                answer.findings = findings(&recall, &self.change)?;
            }
        } else {
            // To be sure of a finding, whole files are read. Once made, it only moves until the pause.
            let hunks = diff::between_texts(before, &self.change.new);
            for line in answer.findings.iter_mut().filter_map(|finding| finding.line.as_mut()) {
                *line = index_after(&hunks, *line as usize - 1) as u32 + 1;
            }
        }
        Ok(())
    }

    /// Typing has paused. From here on, the answers are those of `why` and `check` on this text.
    pub fn settle(&mut self) -> Result<()> {
        self.store = None;
        if !self.answer.applies {
            return Ok(());
        }
        self.ask_about_text(&Recall::open(&self.source.store()?, None)?)
    }

    fn located(&self) -> impl Iterator<Item = (&Decision, &[Match])> {
        self.answer.decisions.iter().zip(self.answer.matches.iter().map(Vec::as_slice))
    }

    /// The decisions on some lines, in the order of `why`. Each has all its matches in the file.
    pub fn on_lines(&self, lines: LineRange) -> Vec<Decision> {
        let mut found = Vec::new();
        for (decision, matches) in self.located() {
            let is_there = |at: &Match| at.state.is_on_lines() && at.lines().overlaps(lines);
            if matches.iter().any(is_there) {
                found.push(Decision { matches: matches.to_vec(), ..decision.clone() });
            }
        }
        Decision::sort_by_bearing(&mut found);
        found
    }

    /// The other decisions that bear on some lines: those about the file or its folder, or about
    /// code that was deleted there.
    pub fn around(&self, lines: LineRange) -> Vec<&Decision> {
        let mut found = Vec::new();
        for (decision, matches) in self.located() {
            let mut there = matches.iter().filter(|at| at.lines().overlaps(lines)).peekable();
            if there.peek().is_some() && there.all(|at| !at.state.is_on_lines()) {
                found.push(decision);
            }
        }
        found
    }

    /// In the order of the lines.
    pub fn marks(&self, within: LineRange) -> Vec<Mark<'_>> {
        let mut marks = std::collections::BTreeMap::<u32, Vec<&Decision>>::new();
        for (decision, matches) in self.located() {
            let narrow = matches.iter().filter(|at| at.narrow && at.state.is_on_lines());
            if let Some(line) = narrow.map(|at| at.start).min()
                && (within.start..=within.end).contains(&line)
            {
                marks.entry(line).or_default().push(decision);
            }
        }
        marks.into_iter().map(|(line, decisions)| Mark { line, decisions }).collect()
    }

    /// What the uncommitted edits go against, saved or not.
    pub fn hints(&self) -> Vec<Hint<'_>> {
        let changed_now = |decision: &Decision| {
            let own = self.located().filter(|(other, _)| other.id == decision.id);
            let matches = own.flat_map(|(_, matches)| matches);
            matches.filter(|at| at.state == MatchState::Changed).map(Match::lines).collect()
        };
        let Answer { committed, altered, .. } = &self.answer;
        let mut hints = hints::under_change(committed, &self.change, altered, changed_now);
        for (decision, matches) in self.located() {
            if self.answer.waiting.contains(&decision.id) {
                hints.extend(hints::since_recorded(decision, matches));
            }
        }
        for Finding { decision, rejected, line, .. } in &self.answer.findings {
            let line = line.unwrap_or(1);
            let lines = LineRange { start: line, end: line };
            hints.push(Hint { decision, lines, cause: Cause::TakesUp(rejected) });
        }
        // A deletion at the end has no line after it.
        let last = lines::count(self.text()).max(1) as u32;
        for Hint { lines, .. } in &mut hints {
            *lines = LineRange { start: lines.start.min(last), end: lines.end.min(last) };
        }
        hints
    }
}

fn altered(change: &FileChange) -> Altered {
    altered_lines(slice::from_ref(change), |_| true).remove(0)
}

fn findings(recall: &Recall<'_>, change: &FileChange) -> Result<Vec<Finding>> {
    if change.hunks.iter().all(|hunk| hunk.new.is_empty()) {
        return Ok(Vec::new());
    }
    recall.checks().check(recall.checks().proposal(slice::from_ref(change)), &Filter::default())
}
