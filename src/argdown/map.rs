//! What a map says, and what is wrong with it.

use std::fmt;
use std::ops::Range;

use miette::Diagnostic;
use serde::Serialize;
use thiserror::Error;

/// More errors, or more warnings, than this are not reported.
const MAX_PROBLEMS: usize = 50;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Map {
    pub statements: Vec<Statement>,
    pub arguments: Vec<Argument>,
    pub relations: Vec<Relation>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    /// Absent when there are errors: verdicts on part of a map would mislead.
    pub extension: Option<Extension>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Statement {
    pub title: String,
    /// Its last definition, or empty if it is only referred to.
    pub text: String,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Argument {
    pub title: String,
    pub text: String,
    /// Its premises and conclusions, if they are spelled out.
    pub structure: Vec<Step>,
}

/// A numbered statement in a premise-conclusion structure.
#[derive(Debug, PartialEq, Serialize)]
pub struct Step {
    pub statement: String,
    pub role: Role,
    /// The rules named by the inference that leads to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Premise,
    IntermediaryConclusion,
    MainConclusion,
}

/// A statement or an argument. The two may share a title.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Node {
    pub kind: NodeKind,
    pub title: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeKind {
    Statement,
    Argument,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            NodeKind::Statement => write!(f, "[{}]", self.title),
            NodeKind::Argument => write!(f, "<{}>", self.title),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Relation {
    pub from: Node,
    pub kind: RelationKind,
    pub to: Node,
    /// For an undercut of one inference of `to`: the position of its conclusion, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RelationKind {
    Support,
    Attack,
    Undercut,
    Contradictory,
    /// Support between statements, in strict mode.
    Entails,
    /// An attack between statements, in strict mode.
    Contrary,
}

impl RelationKind {
    pub fn is_mutual(self) -> bool {
        matches!(self, Self::Contradictory | Self::Contrary)
    }

    pub fn opposes(self) -> bool {
        !matches!(self, Self::Support | Self::Entails)
    }
}

/// The grounded extension (`accepted`), what it defeats, and the rest.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Extension {
    pub accepted: Vec<Node>,
    pub defeated: Vec<Node>,
    pub undecided: Vec<Node>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Problem {
    pub message: String,
    pub help: String,
    pub span: Span,
}

/// `offset` and `length` count bytes. `line` and `column` start at 1, and count characters.
#[derive(Debug, PartialEq, Serialize)]
pub struct Span {
    pub offset: usize,
    pub length: usize,
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Error, Diagnostic)]
pub enum Fault {
    #[error("the map is over the limit of 1 MB")]
    #[diagnostic(help("give each question a map of its own"))]
    TooLarge,
    #[error("the map has no statement or argument")]
    #[diagnostic(help("start with a line such as `[Title]: a claim`"))]
    Empty,
    #[error("this is never closed")]
    #[diagnostic(help("end it with `{0}`"))]
    Unclosed(&'static str),
    #[error("the front matter is not valid YAML settings")]
    #[diagnostic(help("{0}"))]
    FrontMatter(String),
    #[error("a new block starts here, with no blank line before it")]
    #[diagnostic(help("add a blank line, or indent it and put `+` or `-` before it"))]
    NoBlankLine,
    #[error("this relation has nothing to relate to")]
    #[diagnostic(help("indent it under a statement or argument, with no blank line between"))]
    NoParent,
    #[error("text is missing here")]
    #[diagnostic(help("write `[Title]: text` to define, or `[Title]` alone to refer"))]
    NoText,
    #[error("text follows a title that has no colon")]
    #[diagnostic(help("add `:` after the title to define it, or `@` before it to mention it"))]
    NoColon,
    #[error("only a statement can stand here")]
    #[diagnostic(help(
        "write `[Title]`; an argument cannot be a premise, a conclusion or a contradiction"
    ))]
    NotAStatement,
    #[error("this inference does not follow a numbered statement")]
    #[diagnostic(help("put its premises directly above it, as `(1) text`"))]
    NoPremise,
    #[error("these premises lead to no conclusion")]
    #[diagnostic(help("end with a line of `----` and one numbered statement, with no blank line"))]
    NoConclusion,
    #[error("an inference can only be undercut")]
    #[diagnostic(help("use `_`, or move the relation under a statement"))]
    NotAnUndercut,
    #[error("{0} already has premises and a conclusion")]
    #[diagnostic(help("give the second argument a title of its own"))]
    SecondStructure(Node),
    #[error("{0} is never defined")]
    #[diagnostic(help("check its spelling, or give it a text"))]
    Undefined(Node),
}

/// Collects faults, with their places in the text.
pub(super) struct Problems<'a> {
    text: &'a str,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl<'a> Problems<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, errors: Vec::new(), warnings: Vec::new() }
    }

    pub fn error(&mut self, fault: Fault, at: Range<usize>) {
        note(&mut self.errors, self.text, &fault, at);
    }

    pub fn warn(&mut self, fault: Fault, at: Range<usize>) {
        note(&mut self.warnings, self.text, &fault, at);
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// The errors and the warnings, each in the order of the text.
    pub fn finish(mut self) -> (Vec<Problem>, Vec<Problem>) {
        self.errors.sort_by_key(|problem| problem.span.offset);
        (self.errors, self.warnings)
    }
}

fn note(problems: &mut Vec<Problem>, text: &str, fault: &Fault, at: Range<usize>) {
    if problems.len() == MAX_PROBLEMS {
        return;
    }
    let before = text[..at.start].trim_start_matches('\u{feff}');
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    problems.push(Problem {
        message: fault.to_string(),
        help: fault.help().map(|help| help.to_string()).unwrap_or_default(),
        span: Span { offset: at.start, length: at.len(), line, column },
    });
}
