//! Lists, pipelines, compound commands and redirections.

use std::path::PathBuf;

use super::wrappers::{self, Inner};
use super::{Command, literal_path, operands};

/// Past either limit, the rest of the line is ignored.
const MAX_DEPTH: usize = 40;
const MAX_COMMANDS: usize = 1000;

const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Longest first, so that the first match is the whole operator.
const REDIRECTIONS: &[&str] =
    &["<<<", "<<-", "&>>", "<<", ">>", "&>", ">&", "<&", ">|", "<>", ">", "<"];

/// The positions of the commands that have succeeded if a construct has.
type Proven = Vec<usize>;

/// What a subshell inherits and does not hand back.
#[derive(Clone, Default)]
pub(super) struct Scope {
    folder: Option<PathBuf>,
    needs: Proven,
    pipefail: bool,
    errexit: bool,
}

pub(super) struct Parser<'a> {
    /// The text that is still to be read.
    pub rest: &'a str,
    /// Where to go on after this line, because here-documents follow it.
    pub after_documents: Option<&'a str>,
    pub scope: Scope,
    depth: usize,
    found: &'a mut Vec<Command>,
}

pub(super) fn parse(line: &str) -> Vec<Command> {
    let mut found = Vec::new();
    let scope = Scope { folder: Some(PathBuf::new()), ..Scope::default() };
    let mut parser =
        Parser { rest: line, after_documents: None, scope, depth: 0, found: &mut found };
    for position in parser.script() {
        found[position].decides_status = true;
    }
    found
}

impl Parser<'_> {
    /// A parser for text that this line holds, such as the argument of `sh -c`.
    pub fn nested<'b>(&'b mut self, text: &'b str) -> Parser<'b> {
        let (scope, depth) = (self.scope.clone(), self.depth + 1);
        Parser { rest: text, after_documents: None, scope, depth, found: self.found }
    }

    pub fn script(&mut self) -> Proven {
        loop {
            let proven = self.list();
            if self.rest.is_empty() {
                return proven;
            }
            // A closer that nothing opened.
            let length = self.keyword().len().max(1);
            self.rest = self.rest.get(length..).unwrap_or_default();
        }
    }

    /// A list in a subshell, with its closing parenthesis.
    pub fn subshell(&mut self) -> Proven {
        let outer = self.scope.clone();
        let proven = self.list();
        self.scope = outer;
        self.take(")");
        proven
    }

    /// Runs `read` one level down, or gives up on the line if that is too deep.
    pub fn deeper<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH || self.found.len() >= MAX_COMMANDS {
            (self.rest, self.after_documents) = ("", None);
            return T::default();
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn list(&mut self) -> Proven {
        let inherited = self.scope.needs.len();
        let mut last = Proven::new();
        loop {
            self.skip_lines();
            let closes = [")", ";;", ";&"].iter().any(|closer| self.rest.starts_with(closer));
            if self.rest.is_empty() || closes || CLOSERS.contains(&self.keyword()) {
                break;
            }
            if self.take(";") {
                continue;
            }
            let (first, folder) = (self.found.len(), self.scope.folder.clone());
            let ends_on_failure;
            (last, ends_on_failure) = self.and_or();
            if self.take("&") {
                self.found[first..].iter_mut().for_each(|command| command.in_background = true);
                self.scope.folder = folder;
                last.clear();
            } else if ends_on_failure {
                self.scope.needs.append(&mut last);
            }
        }
        last.extend(self.scope.needs.drain(inherited..));
        last
    }

    /// Also says whether the shell ends if this fails.
    fn and_or(&mut self) -> (Proven, bool) {
        let mut proven = self.pipeline();
        let mut ends_on_failure = self.scope.errexit;
        loop {
            if self.take("&&") {
                self.skip_lines();
                let next = self.given(&proven, Self::pipeline);
                proven.extend(next);
                ends_on_failure = false;
            } else if self.take("||") {
                self.skip_lines();
                let first = self.found.len();
                self.pipeline();
                let fails = |last: &Command| last.program() == "exit" && !last.has(&["0"]);
                ends_on_failure = self.found[first..].last().is_some_and(fails);
                if !ends_on_failure {
                    proven.clear();
                }
            } else {
                return (proven, ends_on_failure);
            }
        }
    }

    /// Reads commands that run only once `proven` have succeeded.
    fn given(&mut self, proven: &[usize], read: fn(&mut Self) -> Proven) -> Proven {
        let inherited = self.scope.needs.len();
        self.scope.needs.extend(proven);
        let next = read(self);
        self.scope.needs.truncate(inherited);
        next
    }

    fn pipeline(&mut self) -> Proven {
        self.take_keyword("time");
        let negated = self.take_keyword("!");
        let folder = self.scope.folder.clone();
        let mut proven = self.deeper(Self::command);
        self.skip_blanks();
        while !self.rest.starts_with("||") && (self.take("|&") || self.take("|")) {
            self.skip_lines();
            if !self.scope.pipefail {
                proven.clear();
            }
            proven.extend(self.deeper(Self::command));
            // Each part of a pipeline is a subshell.
            self.scope.folder.clone_from(&folder);
            self.skip_blanks();
        }
        if negated { Proven::new() } else { proven }
    }

    fn command(&mut self) -> Proven {
        self.skip_blanks();
        let mut proven = Proven::new();
        if self.rest.starts_with("((") {
            self.skip_balanced(b'(', b')');
        } else if self.take("(") {
            proven = self.subshell();
        } else if self.take_keyword("{") {
            proven = self.list();
            self.take_keyword("}");
        } else if self.take_keyword("if") {
            self.conditional();
        } else if self.take_keyword("while") || self.take_keyword("until") {
            self.list();
            self.loop_body();
        } else if self.take_keyword("for") || self.take_keyword("select") {
            self.skip_blanks();
            if self.rest.starts_with("((") {
                self.skip_balanced(b'(', b')');
            }
            while self.word().is_some() {}
            self.list();
            self.loop_body();
        } else if self.take_keyword("case") {
            self.cases();
        } else if self.take_keyword("[[") {
            while !self.take_keyword("]]") && !self.rest.is_empty() {
                if self.word().is_none() {
                    self.next_char();
                }
            }
        } else if self.take_keyword("function") {
            self.word();
            self.take("()");
        } else {
            return self.simple_command();
        }
        let mut redirections = Command::default();
        while self.redirection(&mut redirections) {}
        self.keep(redirections);
        proven
    }

    fn conditional(&mut self) {
        loop {
            let condition = self.list();
            self.take_keyword("then");
            self.given(&condition, Self::list);
            if !self.take_keyword("elif") {
                break;
            }
        }
        if self.take_keyword("else") {
            self.list();
        }
        self.take_keyword("fi");
    }

    fn loop_body(&mut self) {
        self.take_keyword("do");
        self.list();
        self.take_keyword("done");
    }

    fn cases(&mut self) {
        self.word();
        self.skip_lines();
        self.take_keyword("in");
        loop {
            self.skip_lines();
            self.take("(");
            if self.take_keyword("esac") {
                return;
            }
            while self.word().is_some() || self.take("|") {}
            if !self.take(")") {
                return;
            }
            self.list();
            let _ = self.take(";;&") || self.take(";;") || self.take(";&");
        }
    }

    fn simple_command(&mut self) -> Proven {
        let mut command = Command::default();
        loop {
            if self.redirection(&mut command) {
                continue;
            }
            let Some(word) = self.word() else { break };
            command.words.push(word);
        }
        if self.take("()") {
            // A function's name. Its body comes next, and is taken to run.
            return Proven::new();
        }
        let shell_script = match wrappers::unwrap(&mut command) {
            Inner::Program => None,
            Inner::Script { text, options } => Some((text, options)),
        };
        if let Some((text, options)) = shell_script {
            self.keep(Command { writes: command.writes, ..Command::default() });
            let mut parser = self.nested(&text);
            parser.set_options(&options);
            return parser.script();
        }
        let target = operands(command.arguments(), &[]).first().filter(|target| *target != "-");
        let target = target.and_then(|target| literal_path(target)).map(PathBuf::from);
        let moves = matches!(command.program(), "cd" | "pushd" | "popd");
        if command.program() == "set" {
            self.set_options(command.arguments());
        }
        let position = self.keep(command);
        if moves {
            self.scope.folder = match target {
                Some(target) if target.has_root() => Some(target),
                target => self.scope.folder.as_ref().zip(target).map(|(from, to)| from.join(to)),
            };
        }
        Proven::from_iter(position)
    }

    fn set_options(&mut self, options: &[String]) {
        let mut on = false;
        for option in options {
            if let Some(letters) = option.strip_prefix(['-', '+']) {
                on = option.starts_with('-');
                if letters.contains('e') && !letters.starts_with('-') {
                    self.scope.errexit = on;
                }
            } else if option == "errexit" {
                self.scope.errexit = on;
            } else if option == "pipefail" {
                self.scope.pipefail = on;
            }
        }
    }

    /// Adds the command, if it does anything, and gives its position.
    fn keep(&mut self, mut command: Command) -> Option<usize> {
        if command.words.is_empty() && command.writes.is_empty() && command.reads.is_empty() {
            return None;
        }
        command.folder.clone_from(&self.scope.folder);
        command.needs.clone_from(&self.scope.needs);
        self.found.push(command);
        Some(self.found.len() - 1)
    }

    fn redirection(&mut self, command: &mut Command) -> bool {
        self.skip_blanks();
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operator = REDIRECTIONS.iter().find(|&operator| rest.starts_with(operator));
        let is_substitution = rest.starts_with("<(") || rest.starts_with(">(");
        let Some(&operator) = operator.filter(|_| !is_substitution) else { return false };
        self.rest = &rest[operator.len()..];
        if matches!(operator, "<<" | "<<-") {
            command.input = Some(self.document(operator == "<<-"));
            return true;
        }
        let Some(target) = self.word() else { return true };
        let is_descriptor = target == "-" || target.bytes().all(|byte| byte.is_ascii_digit());
        match operator {
            "<<<" => command.input = Some(target + "\n"),
            ">&" | "<&" if is_descriptor => {}
            _ if target.starts_with("/dev/") => {}
            "<" | "<>" => command.reads.push(target),
            _ => command.writes.push(target),
        }
        true
    }
}
