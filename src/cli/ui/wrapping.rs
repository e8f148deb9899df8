//! Fits text to the terminal.

use std::io;

use super::Ui;

/// The fewest columns in which text is still worth reading.
const LEAST_ROOM: usize = 20;

impl Ui {
    /// Prints a line after `indent`, wrapped to the terminal. Its later parts come after `hanging`.
    pub fn wrapped(&mut self, indent: &str, hanging: &str, text: &str) {
        let Some(width) = self.width else {
            return self.line(format!("{indent}{text}").trim_end());
        };
        let options = wrapping(width).initial_indent(indent).subsequent_indent(hanging);
        for line in textwrap::wrap(text, options) {
            self.line(line.trim_end());
        }
    }

    /// Prints a sentence of ours, wrapped to the terminal with its paths and commands whole.
    pub fn say(&mut self, text: &str) {
        self.say_hanging("", text);
    }

    /// As [`Ui::say`], with `hanging` before each later part.
    pub fn say_hanging(&mut self, hanging: &str, text: &str) {
        self.line(wrap_message(text, hanging, self.width));
    }

    /// How many columns are left beside `taken` ones, if text is wrapped at all.
    pub fn room_after(&self, taken: usize) -> Option<usize> {
        Some(self.width?.saturating_sub(taken).max(LEAST_ROOM))
    }

    /// As much of a plain line as fits beside `taken` columns of other text.
    pub fn fitted(&self, text: &str, taken: usize) -> String {
        let room = self.room_after(taken).unwrap_or(usize::MAX);
        if textwrap::core::display_width(text) <= room {
            return text.to_owned();
        }
        format!("{}…", textwrap::wrap(text, wrapping(room - 1))[0])
    }
}

/// Like git, it lets `COLUMNS` outrank the terminal.
pub fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || Some(usize::from(terminal_size::terminal_size_of(io::stdout())?.0.0));
    given.or_else(measured).map(|width: usize| width.max(2 * LEAST_ROOM))
}

/// Remarks are wrapped only for a person. A hook's standard output is not the terminal.
pub(super) fn remark_width() -> Option<usize> {
    let (terminal_size::Width(columns), _) = terminal_size::terminal_size_of(io::stderr())?;
    Some(usize::from(columns).max(2 * LEAST_ROOM))
}

/// Breaks no word, and nothing between backticks, so that a path or a command can be copied.
pub fn wrap_message(text: &str, hanging: &str, width: Option<usize>) -> String {
    const UNBROKEN_SPACE: &str = "\u{a0}";
    let Some(width) = width else { return text.to_owned() };
    let mut pieces: Vec<_> = text.split('`').map(str::to_owned).collect();
    // The last piece has no closing backtick.
    let closed = pieces.len() - 1;
    for quoted in pieces[..closed].iter_mut().skip(1).step_by(2) {
        *quoted = quoted.replace(' ', UNBROKEN_SPACE);
    }
    let options = wrapping(width).break_words(false).subsequent_indent(hanging);
    let glued = pieces.join("`");
    let lines: Vec<_> = glued.split('\n').map(|line| textwrap::fill(line, &options)).collect();
    lines.join("\n").replace(UNBROKEN_SPACE, " ")
}

/// Only at blanks, so that paths and flags stay whole.
fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}
