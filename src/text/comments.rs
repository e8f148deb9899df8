//! Source code without its comments, to tell whether a change can alter what a program does.
//!
//! In doubt, text is kept: then a comment counts as code, which only costs a test run.

#[rustfmt::skip]
const WITH_SLASHES: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "dart", "go", "groovy", "h", "hpp", "java", "js", "jsx",
    "kt", "mjs", "mts", "php", "rs", "scala", "swift", "ts", "tsx",
];
const WITH_HASHES: &[&str] = &["py", "rb", "ex", "exs", "toml"];

/// Comments that a compiler or a test runner reads.
#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "#!", "# -*-", "# frozen_string_literal", "# type:", "//go:", "//export", "// +build",
    "// @", "/** @", "/// <",
];

/// The text without comments and empty lines. `None` if its language is not known.
pub fn without_comments(path: &str, text: &str) -> Option<String> {
    let extension = path.rsplit_once('.')?.1;
    let has_slashes = WITH_SLASHES.contains(&extension);
    // Such comments hold C code, or the output that a test expects.
    let runs_comments =
        extension == "go" && (text.contains("import \"C\"") || text.contains("\nfunc Example"));
    if runs_comments || !(has_slashes || WITH_HASHES.contains(&extension)) {
        return None;
    }
    let mut code = String::new();
    let mut in_example = false;
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let may_open = code.is_empty() || code.ends_with(char::is_whitespace);
        let comment = if may_open { comment_at(rest, has_slashes) } else { None };
        if let Some(comment) = comment {
            let is_doc =
                extension == "rs" && ["///", "//!"].iter().any(|it| comment.starts_with(it));
            in_example ^= is_doc && comment.contains("```");
            if (is_doc && in_example) || DIRECTIVES.iter().any(|it| comment.starts_with(it)) {
                code.push_str(comment);
            }
            rest = &rest[comment.len()..];
        } else if next == '\n' {
            code.truncate(code.trim_end().len());
            if !code.is_empty() {
                code.push('\n');
            }
            rest = &rest[1..];
        } else {
            let length = literal_at(rest).map_or(next.len_utf8(), str::len);
            code.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    Some(code.trim_end().to_owned())
}

/// Whether a line is a comment in one of the usual notations, whatever its language.
pub fn is_comment(line: &str) -> bool {
    let mark = line.split_whitespace().next().unwrap_or_default();
    ["//", "///", "//!", "#", "/*", "/**", "*", "--"].contains(&mark)
}

fn comment_at(text: &str, has_slashes: bool) -> Option<&str> {
    if has_slashes && text.starts_with("/*") {
        return text[2..].find("*/").map(|end| &text[..end + 4]);
    }
    // Ruby and Elixir put code in `#{}`.
    let opens = if has_slashes { text.starts_with("//") } else { text.starts_with('#') };
    (opens && !text.starts_with("#{")).then(|| text.lines().next().unwrap_or(text))
}

/// The string that the text starts with. A lone apostrophe, as of a lifetime, starts none.
fn literal_at(text: &str) -> Option<&str> {
    let quotes = ["\"\"\"", "'''", "r#\"", "\"", "'", "`"];
    let opener = quotes.into_iter().find(|quote| text.starts_with(quote))?;
    let closer = if opener == "r#\"" { "\"#" } else { opener };
    let mut characters = text.char_indices().skip(opener.len());
    while let Some((at, character)) = characters.next() {
        if text[at..].starts_with(closer) {
            return Some(&text[..at + closer.len()]);
        } else if character == '\\' {
            characters.next();
        } else if character == '\n' && opener == "'" {
            return None;
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(path: &str, old: &str, new: &str) -> bool {
        without_comments(path, old).is_some_and(|old| Some(old) == without_comments(path, new))
    }

    #[test]
    fn comments_and_empty_lines_are_no_code() {
        assert!(is_same(
            "a.py",
            "if a:\n  b()\n",
            "# Why.\nif a:  # It's so.\r\n\n  # And.\n  b()"
        ));
        assert!(is_same("a.go", "a := 1\n", "/* One\n * two */\na := 1 // \"Why\n"));
        assert!(is_same("a.rs", "fn a(b: &'c u8) {}\n", "/// Does it.\nfn a(b: &'c u8) {}\n"));
    }

    #[test]
    fn what_only_looks_like_a_comment_is_code() {
        for (path, old, new) in [
            ("a.py", "if a:\n  b()\n", "if a:\nb()\n"),
            ("a.py", "a = '''\n# one\n'''", "a = '''\n# two\n'''"),
            ("a.js", "a = \"x // one\"", "a = \"x // two\""),
            ("a.go", "//go:build linux\n", "//go:build darwin\n"),
            ("a.rs", "/// ```\n/// a(1)\n/// ```\n", "/// ```\n/// a(2)\n/// ```\n"),
            ("a.yml", "# one\n", "# two\n"),
        ] {
            assert!(!is_same(path, old, new), "{new}");
        }
    }
}
