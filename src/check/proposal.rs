//! Something that is about to be done: a diff, an edit, a prompt or a plan.

use std::iter::once;
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::code::{self, Reader};
use super::option;
use super::patch::{self, File, Hunk, Side};
use super::prose::{self, Block};
use super::words::Words;
use crate::model::paths::{Class, classify};
use crate::model::{FileChange, lines};
use crate::text::{one_line, shorten};

/// Longer lines are data, or the output of a tool.
const LONGEST_LINE: usize = 1000;
/// How many lines on each side of a change say what it is about.
const REACH: usize = 8;

#[derive(Debug, Default)]
pub struct Proposal {
    pub(super) passages: Vec<Passage>,
    pub(super) removed: Vec<Removed>,
}

/// The code that goes from one file.
#[derive(Debug)]
pub(super) struct Removed {
    pub path: Option<String>,
    pub code: Unread,
}

/// What is added to one file, or the sentences of a text.
#[derive(Debug, Default)]
pub(super) struct Passage {
    pub path: Option<String>,
    /// `None` for prose.
    pub role: Option<Class>,
    pub statements: Vec<Statement>,
    /// Lines of code that have only messages and symbols. Forbidden code may be among them.
    pub wordless: Vec<Statement>,
    pub words: Words,
    /// The code that was there already, as far as it is known.
    pub before: Unread,
    /// The path, and the lines next to the change.
    pub around: Unread,
    file_name: OnceLock<Words>,
}

/// Lines that matter only once an option's words have been found, so are read only then.
#[derive(Debug, Default)]
pub(super) struct Unread {
    /// Takes the comments out. Without one, they stay.
    reader: Option<Reader>,
    hunks: Vec<String>,
    words: OnceLock<Words>,
}

impl Unread {
    /// A whole file's code.
    pub fn file(path: &str, text: String) -> Self {
        Self { hunks: vec![text], ..Self::code(&Reader::new(path)) }
    }

    fn code(reader: &Reader) -> Self {
        Self { reader: Some(reader.clone()), ..Self::default() }
    }

    fn push<'a>(&mut self, lines: impl Iterator<Item = &'a str> + Clone) {
        let mut hunk = String::with_capacity(lines.clone().map(|line| line.len() + 1).sum());
        lines.for_each(|line| hunk.extend([line, "\n"]));
        self.hunks.push(hunk);
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| hunk.lines())
    }

    pub fn words(&self) -> &Words {
        self.words.get_or_init(|| {
            let mut words = Words::default();
            let mut numbers = 0..;
            for hunk in &self.hunks {
                let mut reader = self.reader.clone();
                for (line, number) in hunk.lines().map(legible).zip(&mut numbers) {
                    let code = reader.as_mut().map(|reader| reader.code(line));
                    let line = words.push(code.as_deref().unwrap_or(line), number);
                    code::mark_negations(&mut words, line);
                }
            }
            words
        })
    }
}

#[derive(Debug)]
pub(super) struct Statement {
    pub line: Option<u32>,
    pub text: String,
    pub imports: bool,
}

impl Statement {
    pub fn evidence(&self) -> String {
        shorten(&one_line(&self.text), 200).into_owned()
    }
}

impl Proposal {
    /// A prompt or a plan, in plain text or Markdown.
    pub fn prose(text: &str) -> Self {
        let mut proposal = Self::default();
        let mut passage = Passage::default();
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_at = |byte| u32::try_from(line_ends.partition_point(|&end| end < byte) + 1).ok();
        for block in prose::blocks(text) {
            match block {
                Block::Text(start, words) => passage.add_paragraph(&words, line_at(start)),
                Block::Code(_, language, code) if language == "diff" || patch::is_diff(&code) => {
                    patch::parse(&format!("@@\n{code}")).iter().for_each(|f| proposal.add(f, None));
                }
                Block::Code(start, language, code) => {
                    let lines = code.lines().map(|line| (Side::Added, line)).collect();
                    let hunks = vec![Hunk { start: line_at(start), lines }];
                    proposal.add(&File { hunks, ..File::default() }, Some(&language));
                }
            }
        }
        proposal.passages.insert(0, passage);
        proposal
    }

    /// An edit that puts `added` in the place of `removed`, somewhere in a file.
    pub fn code(path: &str, added: &str, removed: &str) -> Self {
        let removed = removed.lines().map(|line| (Side::Removed, line));
        let lines = removed.chain(added.lines().map(|line| (Side::Added, line))).collect();
        let mut proposal = Self::default();
        let hunks = vec![Hunk { start: None, lines }];
        proposal.add(&File { path: Some(path.to_owned()), hunks, old: None }, None);
        proposal
    }

    pub fn changes<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> Self {
        let mut proposal = Self::default();
        for change in changes.into_iter().filter(|change| !classify(&change.path).is_inert()) {
            let (old, new) = (change.old.to_str_lossy(), change.new.to_str_lossy());
            let (mut olds, mut news) = (old.lines(), new.lines());
            // From the file's start as one hunk, so that a comment opened far above is known.
            let (mut lines, mut done) = (Vec::new(), lines::Hunk { old: 0..0, new: 0..0 });
            for hunk in &change.hunks {
                olds.by_ref().take((done.old.end..hunk.old.start).len()).for_each(drop);
                lines.extend(sided(Side::Context, &mut news, (done.new.end..hunk.new.start).len()));
                lines.extend(sided(Side::Removed, &mut olds, hunk.old.len()));
                lines.extend(sided(Side::Added, &mut news, hunk.new.len()));
                done = hunk.clone();
            }
            lines.extend(sided(Side::Context, &mut news, REACH));
            let hunks = vec![Hunk { start: Some(1), lines }];
            proposal.add(&File { path: Some(change.path.clone()), hunks, old: Some(&old) }, None);
        }
        proposal
    }

    /// A unified diff, or else a plan.
    pub fn parse(text: &str) -> Self {
        // `git diff --color` is a diff too.
        let text = anstream::adapter::strip_str(text.trim_start_matches('\u{feff}')).to_string();
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        if !patch::is_diff(&text) {
            return Self::prose(&text);
        }
        let mut proposal = Self::default();
        patch::parse(&text).iter().for_each(|file| proposal.add(file, None));
        proposal
    }

    /// Forgets what is done to some files.
    pub fn leave_out(&mut self, is_left_out: impl Fn(&str) -> bool) {
        self.passages.retain(|passage| !passage.path.as_deref().is_some_and(&is_left_out));
        self.removed.retain(|file| !file.path.as_deref().is_some_and(&is_left_out));
    }

    /// Whether checking it is worth several threads.
    pub fn is_large(&self) -> bool {
        self.passages.iter().map(|passage| passage.statements.len()).sum::<usize>() > 1000
    }

    pub(super) fn removed(&self) -> impl Iterator<Item = &Words> {
        self.removed.iter().map(|file| file.code.words())
    }

    fn add(&mut self, file: &File, language: Option<&str>) {
        let path = file.path.as_deref().unwrap_or_default();
        let role = classify(path);
        if role.is_inert() {
            return;
        }
        let reader = Reader::new(language.unwrap_or(path));
        let (before, mut removed) = (Unread::code(&reader), Unread::code(&reader));
        let mut passage =
            Passage { path: file.path.clone(), role: Some(role), before, ..Passage::default() };
        passage.around.push(once(code::without_extension(path)));
        for Hunk { start, lines } in &file.hunks {
            let lines = || lines.iter().map(|&(side, line)| (side, legible(line)));
            let old = || lines().enumerate().filter(|(_, (side, _))| *side != Side::Added);
            let added = lines().enumerate().filter(|(_, (side, _))| *side == Side::Added);
            let added: Vec<usize> = added.map(|(index, _)| index).collect();
            let is_near = |index: usize| {
                let next = added.get(added.partition_point(|&at| at + REACH < index));
                next.is_some_and(|&at| at < index + REACH)
            };
            removed.push(lines().filter(|(side, _)| *side == Side::Removed).map(|(_, line)| line));
            match file.old {
                Some(whole) => passage.before.hunks = vec![whole.to_owned()],
                None => passage.before.push(old().map(|(_, (_, line))| line)),
            }
            passage
                .around
                .push(old().filter(|&(index, _)| is_near(index)).map(|(_, (_, line))| line));

            let (mut reader, mut number) = (reader.clone(), *start);
            for (side, line) in lines().take(added.last().map_or(0, |last| last + 1)) {
                match side {
                    Side::Added => passage.add_code(line, &reader.code(line), number),
                    Side::Context => reader.skip(line),
                    Side::Removed => continue,
                }
                number = number.map(|number| number.saturating_add(1));
            }
        }
        self.removed.push(Removed { path: file.path.clone(), code: removed });
        if passage.every_statement().next().is_some() {
            self.passages.push(passage);
        }
    }
}

impl Passage {
    pub fn every_statement(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().chain(&self.wordless)
    }

    /// Whether the statement brings in a dependency.
    pub fn depends(&self, statement: usize) -> bool {
        self.role == Some(Class::Manifest) || self.statements[statement].imports
    }

    pub fn file_name(&self) -> &Words {
        self.file_name.get_or_init(|| {
            let name = self.path.as_deref().and_then(|path| path.rsplit('/').next());
            option::sentence(code::without_extension(name.unwrap_or_default()))
        })
    }

    fn add_code(&mut self, text: &str, code: &str, line: Option<u32>) {
        let words = self.words.push(code, self.statements.len());
        if !words.is_empty() {
            code::mark_negations(&mut self.words, words);
            self.statements.push(Statement {
                line,
                text: text.to_owned(),
                imports: code::imports(code),
            });
        } else if !code.is_empty() {
            self.wordless.push(Statement { line, text: text.to_owned(), imports: false });
        }
    }

    fn add_paragraph(&mut self, text: &str, mut line: Option<u32>) {
        for sentence in crate::text::sentences::clauses(text) {
            let breaks = |text: &str| u32::try_from(text.matches('\n').count()).unwrap_or(u32::MAX);
            let blank = &sentence[..sentence.len() - sentence.trim_start().len()];
            if prose::only_inquires(sentence) {
                self.around.push(once(sentence));
            } else {
                prose::push_sentence(&mut self.words, sentence, self.statements.len());
                let line = line.map(|line| line.saturating_add(breaks(blank)));
                self.statements.push(Statement { line, text: sentence.to_owned(), imports: false });
            }
            line = line.map(|line| line.saturating_add(breaks(sentence)));
        }
    }
}

fn legible(line: &str) -> &str {
    if line.len() > LONGEST_LINE { "" } else { line }
}

/// The next lines of a file.
fn sided<'a>(
    side: Side,
    lines: impl Iterator<Item = &'a str>,
    count: usize,
) -> impl Iterator<Item = (Side, &'a str)> {
    lines.take(count).map(move |line| (side, line))
}
