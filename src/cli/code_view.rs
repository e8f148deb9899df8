//! Lines of code, as people read them.

use textwrap::core::display_width;

use super::{Role, Ui};
use crate::model::LineRange;
use crate::model::lines::split;
use crate::text::{printable_code, shorten};

impl Ui {
    /// At most `most` of a file's lines.
    pub fn code_lines(&mut self, text: &[u8], range: LineRange, most: usize) {
        let lines = range.indexes();
        for (index, line) in split(text).enumerate().skip(lines.start).take(lines.len().min(most)) {
            self.excerpt_line(&(index + 1).to_string(), line);
        }
        if lines.len() > most {
            self.line(self.paint(Role::Faint, "      ┆"));
        }
    }

    /// One line of code after a number or a sign, cut to the terminal.
    pub fn excerpt_line(&mut self, label: &str, line: &[u8]) {
        let margin = format!("{label:>5} │");
        let text = String::from_utf8_lossy(line.trim_ascii_end());
        let text = self.clipped(&shorten(&printable_code(&text), 400), margin.chars().count() + 1);
        self.line(format!("{} {text}", self.paint(Role::Faint, margin)));
    }

    /// As much of a line of code as fits beside `taken` columns.
    pub fn clipped(&self, code: &str, taken: usize) -> String {
        let Some(room) = self.room_after(taken) else { return code.to_owned() };
        let mut code = code.replace('\t', "    ");
        if display_width(&code) > room {
            while display_width(&code) >= room {
                code.pop();
            }
            code.push('…');
        }
        code
    }
}
