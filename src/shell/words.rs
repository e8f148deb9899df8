//! Words, quotes, substitutions and here-documents.

use super::grammar::Parser;

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    pub fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Skips spaces, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            if !self.take_here("\\\n") && !self.take_here("\\\r\n") {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    /// Skips line ends too, and the here-documents after them.
    pub fn skip_lines(&mut self) {
        while self.take("\n") {
            let after = self.after_documents.take();
            self.rest = after.filter(|after| after.len() < self.rest.len()).unwrap_or(self.rest);
        }
    }

    pub fn take(&mut self, operator: &str) -> bool {
        self.skip_blanks();
        self.take_here(operator)
    }

    fn take_here(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// The next word as it is written, if it is short enough to be a reserved one.
    pub fn keyword(&self) -> &'a str {
        let mut chars = self.rest.char_indices().take("function ".len());
        match chars.find(|&(_, c)| ends_word(c)) {
            Some((end, _)) => &self.rest[..end],
            None => Some(self.rest).filter(|rest| rest.len() <= "function".len()).unwrap_or(""),
        }
    }

    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.take_here(keyword)
    }

    /// Skips from an opening bracket to the end of its partner.
    pub fn skip_balanced(&mut self, open: u8, close: u8) {
        let mut depth = 0_isize;
        let end = self.rest.bytes().position(|byte| {
            depth += isize::from(byte == open) - isize::from(byte == close);
            byte == close && depth == 0
        });
        self.rest = end.map_or("", |end| &self.rest[end + 1..]);
    }

    /// The next word without its quotes. The commands in its substitutions are found on the way.
    pub fn word(&mut self) -> Option<String> {
        self.skip_blanks();
        let start = self.rest;
        let mut word = String::new();
        if self.take_here("<(") || self.take_here(">(") {
            self.deeper(Self::subshell);
            word.push_str(self.since(start));
        }
        while let Some(c) = self.rest.chars().next() {
            if c == '(' && word.ends_with('=') {
                // An array's values.
                self.skip_balanced(b'(', b')');
            } else if ends_word(c) {
                break;
            } else if self.take_here("'") {
                let (quoted, rest) = self.rest.split_once('\'').unwrap_or((self.rest, ""));
                word.push_str(quoted);
                self.rest = rest;
            } else if self.take_here("$'") {
                self.escaped_string(&mut word);
            } else if self.take_here("\"") {
                self.double_quoted(&mut word, Some('"'));
            } else if self.take_here("\\") {
                word.extend(self.next_char().filter(|&c| c != '\n'));
            } else {
                self.expansion_or_char(&mut word);
            }
        }
        (self.rest.len() < start.len()).then_some(word)
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn double_quoted(&mut self, word: &mut String, closer: Option<char>) {
        while let Some(c) = self.rest.chars().next() {
            if Some(c) == closer {
                self.next_char();
                return;
            } else if !self.take_here("\\") {
                self.expansion_or_char(word);
            } else if let Some(escaped) = self.next_char().filter(|&c| c != '\n') {
                if !matches!(escaped, '$' | '`' | '\\') && Some(escaped) != closer {
                    word.push('\\');
                }
                word.push(escaped);
            }
        }
    }

    fn escaped_string(&mut self, word: &mut String) {
        while let Some(c) = self.next_char().filter(|&c| c != '\'') {
            match if c == '\\' { self.next_char() } else { None } {
                None => word.push(c),
                Some('n') => word.push('\n'),
                Some('t') => word.push('\t'),
                Some(quoted @ ('\'' | '"' | '\\')) => word.push(quoted),
                Some(other) => word.extend(['\\', other]),
            }
        }
    }

    fn expansion_or_char(&mut self, word: &mut String) {
        let start = self.rest;
        if self.rest.starts_with("$((") {
            self.skip_balanced(b'(', b')');
        } else if self.rest.starts_with("${") {
            self.skip_balanced(b'{', b'}');
        } else if self.take_here("$(") {
            self.deeper(Self::subshell);
        } else if self.take_here("`") {
            let mut script = String::new();
            while let Some(c) = self.next_char().filter(|&c| c != '`') {
                let escapes = c == '\\' && self.rest.starts_with(['`', '\\', '$']);
                script.extend(if escapes { self.next_char() } else { Some(c) });
            }
            self.deeper(|parser| parser.nested(&script).script());
        } else {
            self.next_char();
        }
        word.push_str(self.since(start));
    }

    /// Reads a here-document's delimiter, and gives the body that follows this line.
    pub fn document(&mut self, strips_tabs: bool) -> String {
        let start = self.rest;
        let delimiter = self.word().unwrap_or_default();
        let is_literal = self.since(start).contains(['\'', '"', '\\']);
        let mut rest = self.after_documents.unwrap_or_else(|| {
            let mut ends = self.rest.match_indices('\n').map(|(end, _)| end);
            ends.find(|&end| !self.rest[..end].ends_with('\\'))
                .map_or("", |end| &self.rest[end + 1..])
        });
        let mut body = String::new();
        for line in rest.split_inclusive('\n') {
            rest = &rest[line.len()..];
            let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
            if line.trim_end_matches(['\r', '\n']) == delimiter {
                break;
            }
            body.push_str(line);
        }
        self.after_documents = Some(rest);
        if is_literal {
            return body;
        }
        let mut unescaped = String::new();
        self.deeper(|parser| parser.nested(&body).double_quoted(&mut unescaped, None));
        unescaped
    }
}
