//! Reads unified diffs. Counts in hunk headers are ignored, as people and models get them wrong.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Added,
    Removed,
    Context,
}

#[derive(Debug, Default)]
pub struct File<'a> {
    pub path: Option<String>,
    pub hunks: Vec<Hunk<'a>>,
    /// All of the old text, which a diff does not give.
    pub old: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Hunk<'a> {
    /// The number of its first line in the new file.
    pub start: Option<u32>,
    pub lines: Vec<(Side, &'a str)>,
}

/// Whether the text is a diff, and not a plan that quotes one.
pub fn is_diff(text: &str) -> bool {
    let mut lines = text.lines().take_while(|line| !line.starts_with("```"));
    lines.any(|line| ["diff --git ", "@@ -", "+++ b/"].iter().any(|start| line.starts_with(start)))
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("this diff marks words, not lines")]
#[diagnostic(help("make it without --word-diff"))]
pub struct WordDiff;

/// Refuses the output of `git diff --word-diff`, which would read as a diff that adds nothing.
pub fn check_form(text: &str) -> Result<(), WordDiff> {
    let is_marked = |line: &str| line.contains("{+") && line.contains("+}");
    if !is_diff(text) || !text.lines().any(is_marked) {
        return Ok(());
    }
    let files = parse(text);
    let mut lines = files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines);
    if lines.all(|&(side, _)| side == Side::Context) { Err(WordDiff) } else { Ok(()) }
}

pub fn parse(text: &str) -> Vec<File<'_>> {
    let mut files = Vec::new();
    let mut file = File::default();
    let mut in_hunk = false;
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let header = match line.strip_prefix("+++ ") {
            Some(name) if !in_hunk => Some(name),
            _ if line.starts_with("--- ") => {
                lines.next_if(|next| next.starts_with("+++ ")).map(|next| &next[4..])
            }
            _ => None,
        };
        let side = match line.bytes().next() {
            Some(b'+') => Some(Side::Added),
            Some(b'-') => Some(Side::Removed),
            // Editors strip the space from an empty line of context.
            Some(b' ') | None => Some(Side::Context),
            _ => None,
        };
        if let Some(name) = header {
            files.push(std::mem::replace(&mut file, File { path: path(name), ..File::default() }));
            in_hunk = true;
        } else if line.starts_with("@@") {
            let start = line.split_once(" +").and_then(|(_, new)| new.split([',', ' ']).next());
            file.hunks.push(Hunk { start: start.and_then(|n| n.parse().ok()), lines: Vec::new() });
            in_hunk = true;
        } else if let Some(side) = side.filter(|_| in_hunk) {
            if file.hunks.is_empty() {
                file.hunks.push(Hunk::default());
            }
            let hunk = file.hunks.last_mut().expect("one was just added");
            hunk.lines.push((side, line.get(1..).unwrap_or_default()));
        } else if !line.starts_with('\\') {
            in_hunk = false;
        }
    }
    files.push(file);
    files.retain(|file| !file.hunks.is_empty());
    files
}

/// The path in a `+++` line, without its prefix, quoting and date.
fn path(header: &str) -> Option<String> {
    let name = header.split('\t').next()?.trim_end();
    let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    let name = quoted.map_or_else(|| name.to_owned(), unescaped);
    let bare = ["b/", "w/", "i/"].iter().find_map(|prefix| name.strip_prefix(prefix));
    (name != "/dev/null").then(|| bare.unwrap_or(&name).to_owned())
}

/// Git writes bytes outside ASCII as octal escapes.
fn unescaped(mut name: &str) -> String {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = name.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let length = if octal.is_some() { 3 } else { escape.ceil_char_boundary(1) };
        bytes.extend(octal.map_or_else(|| escape.as_bytes()[..length].to_vec(), |byte| vec![byte]));
        name = &escape[length..];
    }
    bytes.extend(name.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
