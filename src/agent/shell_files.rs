//! The files that a shell command shows, and those that it may write.

use std::path::{Path, PathBuf};

use super::event::FileRead;
use crate::model::LineRange;
use crate::os::files;
use crate::shell::{Command, literal_path};

/// The most files that one command line is taken to concern.
const MAX_FILES: usize = 32;

#[rustfmt::skip]
const VIEWERS: &[&str] = &[
    "cat", "bat", "batcat", "nl", "tac", "less", "more", "head", "tail", "sed", "awk", "gawk",
    "Get-Content", "gc",
];

/// They change no file, unless their output is redirected.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "", ":", "true", "false", "test", "[", "[[", "cd", "pwd", "echo", "printf", "ls", "tree", "stat",
    "file", "du", "df", "wc", "grep", "egrep", "rg", "fd", "diff", "cmp", "cut", "tr", "uniq", "jq",
    "which", "type", "date", "sleep", "export", "set", "mkdir", "chmod", "ps", "gh", "git-snowball",
];

/// What the commands print, for a line that starts in `start`. Some of the paths may name no file.
pub fn reads(commands: &[Command], start: &Path) -> Vec<FileRead> {
    let mut reads = Vec::new();
    for command in commands.iter().filter(|command| shows_files(command)) {
        let Some(folder) = command.acts_in(start) else { continue };
        let lines = window(command);
        let words = command.arguments().iter().chain(&command.reads);
        let paths =
            words.filter(|word| !word.starts_with('-')).flat_map(|word| expanded(word, &folder));
        reads.extend(paths.map(|path| FileRead { path, lines }));
    }
    reads.truncate(MAX_FILES);
    reads
}

/// The paths that a word stands for, if it is plain or has one `*` in its last part.
fn expanded(word: &str, folder: &Path) -> Vec<PathBuf> {
    let Some((before, end)) = word.split_once('*') else {
        return literal_path(word).map(|path| folder.join(path)).into_iter().collect();
    };
    let (parent, start) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
    let fits = |name: &str| {
        name.starts_with('.') == start.starts_with('.')
            && name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    };
    let listed = literal_path(parent).and_then(|parent| files::list(&folder.join(parent)).ok());
    let mut paths = listed.unwrap_or_default();
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(fits));
    paths
}

/// Whether the agent's own text could end up in a file. Git only moves other people's about.
pub fn may_write(command: &Command) -> bool {
    let redirected = command.writes.iter().any(|path| !path.starts_with("/dev/"));
    let harmless = match command.git() {
        Some(arguments) => arguments.first().is_none_or(|subcommand| subcommand != "apply"),
        None => HARMLESS.contains(&command.program()) || shows_files(command),
    };
    redirected || !harmless
}

/// Everything that looks like a file's name in the commands that may write, scripts included.
pub fn named_by_writers(commands: &[Command], start: &Path) -> Vec<PathBuf> {
    let is_in_name = |c: char| c.is_alphanumeric() || "./_-+@".contains(c);
    let has_extension = |word: &&str| {
        let extension = Path::new(word).extension().and_then(|extension| extension.to_str());
        extension.is_some_and(|text| text.len() <= 8 && text.starts_with(char::is_alphabetic))
    };
    let mut paths = Vec::new();
    for command in commands.iter().filter(|command| may_write(command)) {
        let Some(folder) = command.acts_in(start) else { continue };
        let mut add = |path: PathBuf| {
            if paths.len() < MAX_FILES && !paths.contains(&path) {
                paths.push(path);
            }
        };
        command
            .writes
            .iter()
            .filter_map(|word| literal_path(word))
            .for_each(|path| add(folder.join(path)));
        if HARMLESS.contains(&command.program()) || command.program() == "cat" {
            continue;
        }
        let operands = command.arguments().iter().filter(|word| !word.starts_with('-'));
        let whole = operands.filter_map(|word| literal_path(word)).map(|path| folder.join(path));
        whole.take(4 * MAX_FILES).filter(|path| path.is_file()).for_each(&mut add);
        let texts = command.arguments().iter().chain(&command.input);
        let inner = texts.flat_map(|text| text.split(|c| !is_in_name(c))).filter(has_extension);
        inner.take(4 * MAX_FILES).for_each(|word| add(folder.join(word)));
    }
    paths
}

fn shows_files(command: &Command) -> bool {
    let in_place = |word: &String| match word.strip_prefix("--") {
        Some(long) => long.starts_with("in-place"),
        None => {
            word.starts_with('-') && word.split('.').next().is_some_and(|flags| flags.contains('i'))
        }
    };
    let edits = matches!(command.program(), "sed" | "awk" | "gawk")
        && command.arguments().iter().any(in_place);
    VIEWERS.contains(&command.program())
        && !edits
        && command.writes.iter().all(|path| path.starts_with("/dev/"))
}

/// The lines that `head` or `sed -n` picks, where that is plain to see.
fn window(command: &Command) -> Option<LineRange> {
    let mut arguments = command.arguments().iter().map(String::as_str);
    match command.program() {
        "head" if !command.has(&["-c"]) => {
            let count = |word: &str| {
                word.trim_start_matches(['-', 'n']).trim_start_matches("lines=").parse().ok()
            };
            Some(LineRange { start: 1, end: arguments.find_map(count).unwrap_or(10) })
        }
        "sed" => arguments.find_map(|script| {
            let address = script.strip_suffix('p')?;
            let (start, end) = address.split_once(',').unwrap_or((address, address));
            let start: u32 = start.parse().ok()?;
            let end = match end.strip_prefix('+') {
                Some(more) => start.saturating_add(more.parse().ok()?),
                None if end == "$" => u32::MAX,
                None => end.parse().ok()?,
            };
            Some(LineRange { start, end })
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::commands;

    #[test]
    fn viewers_read_their_files() {
        for (line, wanted) in [
            ("cat a.rs", Some("")),
            ("nl -ba a.rs | tail -5", Some("")),
            ("sed -n '10,20p' a.rs", Some("10-20")),
            ("sed -n 7,+3p < a.rs 2>/dev/null", Some("7-10")),
            ("head -n 30 a.rs", Some("1-30")),
            ("cd src && cat a.rs", None),
            ("sed -i.bak s/x/y/ a.rs", None),
            ("cat a.rs > b.rs", None),
            ("echo 'cat a.rs'", None),
        ] {
            let reads = reads(&commands(line), Path::new("/top"));
            let read = reads.iter().find(|read| read.path == Path::new("/top/a.rs"));
            let lines =
                read.map(|read| read.lines.map(|lines| lines.to_string()).unwrap_or_default());
            assert_eq!(lines.as_deref(), wanted, "{line}");
        }
    }

    #[test]
    fn a_star_stands_for_the_files_that_it_fits() {
        let top = tempfile::tempdir().unwrap();
        for name in ["a.rs", "b.rs", "c.py", ".d.rs"] {
            files::replace(&top.path().join("src").join(name), b"").unwrap();
        }
        let reads = reads(&commands("cat src/*.rs"), top.path());
        let names: Vec<_> = reads.iter().filter_map(|read| read.path.file_name()).collect();
        assert_eq!(names, ["a.rs", "b.rs"]);
    }

    #[test]
    fn writers_name_their_files() {
        for (line, names_it) in [
            ("echo x >> a.rs", true),
            ("sed -i s/x/y/ a.rs", true),
            ("python3 - <<'END'\nopen('a.rs', 'w').write('x')\nEND", true),
            ("cat a.rs > b.rs", false),
            ("git checkout a.rs", false),
            ("grep x a.rs", false),
        ] {
            let paths = named_by_writers(&commands(line), Path::new("/top"));
            assert_eq!(paths.contains(&"/top/a.rs".into()), names_it, "{line}");
        }
    }
}
