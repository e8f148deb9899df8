//! Owns the streams, colour and pager. Data goes to stdout and remarks to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::process::{Child, ExitCode};

use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme, Report, Result, miette};
use serde::Serialize;

use crate::model::text::printable;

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
}

pub struct Ui {
    out: BufWriter<Box<dyn Write>>,
    pager: Option<Child>,
    colour: bool,
    /// The first failure to write. Later output is dropped.
    failure: Option<io::Error>,
}

impl Default for Ui {
    fn default() -> Self {
        let out = BufWriter::new(Box::new(io::stdout()) as Box<dyn Write>);
        Self { out, pager: None, colour: false, failure: None }
    }
}

impl Ui {
    /// The text, printable and in the role's colour.
    pub fn paint(&self, role: Role, text: impl Display) -> String {
        let colour = |colour: AnsiColor| colour.on_default();
        let style = match role {
            _ if !self.colour => Style::new(),
            Role::Heading => Style::new().bold(),
            Role::Faint => Style::new().dimmed(),
            Role::Id => colour(AnsiColor::Yellow),
            Role::Path => colour(AnsiColor::Cyan),
            Role::Good => colour(AnsiColor::Green),
            Role::Warning => colour(AnsiColor::Magenta),
            Role::Bad => colour(AnsiColor::Red),
        };
        format!("{style}{}{style:#}", printable(&text.to_string()))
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
        let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.out.flush().err();
        }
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
    printable(&text).into_owned()
}
