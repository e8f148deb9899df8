//! Owns the streams, colour and pager. Data goes to stdout and remarks to stderr.

mod notices;
mod opening;
mod wrapping;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::{Child, ExitCode, Stdio};

use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme, Report, Result, miette};
use serde::Serialize;

pub use opening::current_folder;
pub use wrapping::{width, wrap_message};

use crate::git::Repo;
use crate::os::files::IoContext;
use crate::os::platform;
use crate::text::printable;
use wrapping::remark_width;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy)]
pub enum Role {
    Heading,
    Id,
    Path,
    Faint,
    Good,
    Warning,
    Bad,
    /// The words of a line that changed.
    Marked,
}

pub struct Ui {
    out: BufWriter<Box<dyn Write>>,
    pager: Option<Child>,
    colour: bool,
    /// The columns that text is wrapped to. `None` where a program may be reading.
    width: Option<usize>,
    /// The first failure to write. Later output is dropped.
    failure: Option<io::Error>,
    /// The command changes no decision.
    pub only_reads: bool,
    /// The repository will be set up once it has decisions.
    is_waiting: bool,
}

impl Default for Ui {
    fn default() -> Self {
        let out = BufWriter::with_capacity(1 << 16, Box::new(io::stdout()) as Box<dyn Write>);
        Self {
            out,
            pager: None,
            colour: false,
            width: width(),
            failure: None,
            only_reads: false,
            is_waiting: false,
        }
    }
}

impl Ui {
    /// Sends the data that follows through git's pager, if a person is reading.
    pub fn page(&mut self, repo: &Repo) {
        let Some(line) = io::stdout().is_terminal().then(|| repo.pager()).flatten() else { return };
        let mut command = platform::shell(&line);
        for (name, value) in [("LESS", "FRX"), ("LV", "-c")]
            .into_iter()
            .filter(|(name, _)| std::env::var_os(name).is_none())
        {
            command.env(name, value);
        }
        // Like git, do without the default pager where it is not installed.
        let is_missing = line == "less"
            && !platform::shell("command -v less")
                .output()
                .is_ok_and(|found| found.status.success());
        if !is_missing && let Ok(mut pager) = command.stdin(Stdio::piped()).spawn() {
            self.flush();
            self.out = BufWriter::new(Box::new(pager.stdin.take().expect("stdin is piped")));
            self.pager = Some(pager);
        }
    }

    /// The text, printable and in the role's colour.
    pub fn paint(&self, role: Role, text: impl Display) -> String {
        let colour = |colour: AnsiColor| colour.on_default();
        let style = match role {
            _ if !self.colour => Style::new(),
            Role::Heading => Style::new().bold(),
            Role::Marked => Style::new().invert(),
            Role::Faint => Style::new().dimmed(),
            Role::Id => colour(AnsiColor::Yellow),
            Role::Path => colour(AnsiColor::Cyan),
            Role::Good => colour(AnsiColor::Green),
            Role::Warning => colour(AnsiColor::Magenta),
            Role::Bad => colour(AnsiColor::Red),
        };
        let text = text.to_string();
        match printable(&text) {
            Cow::Borrowed(_) if style.is_plain() => text,
            text => format!("{style}{text}{style:#}"),
        }
    }

    /// Prints a line of data as it is. Pass other people's text through [`Ui::paint`] or `printable`.
    pub fn line(&mut self, text: impl Display) {
        if self.failure.is_none() {
            self.failure = writeln!(self.out, "{text}").err();
        }
    }

    /// Prints a value as one line of JSON.
    pub fn json(&mut self, value: &impl Serialize) {
        self.line(serde_json::to_string(value).expect("output is plain data"));
    }

    /// Tells the user something that is not the command's data.
    pub fn remark(&mut self, text: impl Display) {
        self.flush();
        let text = wrap_message(&printable(&text.to_string()), "  ", remark_width());
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// Asks the person at the terminal. Anything but a yes is a no.
    pub fn confirm(&mut self, question: &str) -> Result<bool> {
        self.remark(format!("{question} [y/N]"));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).doing("read", Path::new("the answer"))?;
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.out.flush().err();
        }
    }

    /// Whether output is being dropped, as after the pager was closed.
    pub fn has_lost_its_reader(&self) -> bool {
        self.failure.is_some()
    }

    /// Closes the streams, reports an error, and picks the exit code.
    pub fn finish(mut self, outcome: Result<ExitCode>) -> ExitCode {
        self.flush();
        drop(self.out);
        if let Some(mut pager) = self.pager {
            let _ = pager.wait();
        }
        let outcome = match self.failure {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(miette!("cannot write the output: {error}"))
            }
            _ => outcome,
        };
        outcome.unwrap_or_else(|error| {
            let _ = io::stderr().write_all(diagnostic(&error).as_bytes());
            ExitCode::FAILURE
        })
    }
}

fn diagnostic(error: &Report) -> String {
    let mut text = String::new();
    let theme = if io::stderr().is_terminal() {
        GraphicalTheme::unicode_nocolor()
    } else {
        GraphicalTheme::none()
    };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let _ = handler.render_report(&mut text, error.as_ref());
    // Errors quote their input.
    wrap_message(&printable(&text), "    ", remark_width())
}
