//! What an edit amounts to: a test, a change of behaviour, or neither.

use std::path::{Path, PathBuf};

use miette::Result;

use crate::agent::event::{Change, Replacement};
use crate::git::Repo;
use crate::model::paths::{Class, classify, stem, tested_stem};
use crate::shell::{Command, literal_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Test,
    Behaviour,
    /// It only adds printing, which is a way to investigate.
    Probe,
    /// Comments, imports, layout, a deletion, or no code at all.
    Trivial,
}

const RUST_TEST_MARKS: &[&str] = &["#[test]", "::test]", "::test(", "#[rstest]", "proptest!"];
#[rustfmt::skip]
const INERT_STARTS: &[&str] = &[
    "//", "/*", "* ", "*/", "# ", "import ", "from ", "use ", "pub use ", "using ", "package ",
    "require ", "require_relative ", "export * from ", "<?php",
];
/// A call whose name has one of these words prints: `fmt.Fprintf`, `logger.debug`, `dbg!`.
#[rustfmt::skip]
const PRINTING_WORDS: &[&str] = &[
    "print", "printf", "println", "eprint", "eprintln", "fprint", "fprintf", "fprintln", "dbg",
    "console", "puts", "dump", "log", "logf", "logger", "logging", "slog", "debug", "stderr",
    "writeline",
];

/// `change` is `None` for an edit made by a shell command. The file has been changed already.
pub fn effect(repo: &Repo, path: &str, change: Option<&Change>) -> Result<Effect> {
    let class = classify(path);
    Ok(match change {
        Some(Change::Delete) => Effect::Trivial,
        _ if class == Class::Test => Effect::Test,
        _ if class != Class::Source => Effect::Trivial,
        Some(Change::Replace(replacements)) => {
            let in_tests = is_rust(path) && edits_rust_tests(&text(repo, path)?, replacements);
            let effects = replacements.iter().map(|edit| compare(&edit.old, &edit.new));
            if in_tests { Effect::Test } else { strongest(effects) }
        }
        Some(Change::Write(_)) | None => {
            let old = repo
                .refs()
                .head()?
                .map(|head| repo.objects().file_at(head, path))
                .transpose()?
                .flatten();
            let (old, new) = (old.unwrap_or_default(), text(repo, path)?);
            let old = String::from_utf8_lossy(&old);
            let adds_tests = is_rust(path) && rust_tests(&new) > rust_tests(&old);
            if adds_tests { Effect::Test } else { compare(&old, &new) }
        }
    })
}

fn strongest(effects: impl Iterator<Item = Effect>) -> Effect {
    effects.min_by_key(|&effect| effect as u8).unwrap_or(Effect::Trivial)
}

fn compare(old: &str, new: &str) -> Effect {
    let (old, new) = (statements(old), statements(new));
    let without_printing =
        |all: &[String]| all.iter().filter(|it| !prints(it)).cloned().collect::<String>();
    if old.concat() == new.concat() {
        Effect::Trivial
    } else if without_printing(&old) == without_printing(&new) {
        Effect::Probe
    } else {
        Effect::Behaviour
    }
}

/// The lines that do something, without blanks. A call that prints is one, however it is wrapped.
fn statements(text: &str) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    let is_open =
        |call: &str| prints(call) && call.matches('(').count() > call.matches(')').count();
    for line in text.lines().map(str::trim) {
        let is_inert = INERT_STARTS.iter().any(|start| line.starts_with(start))
            || line.trim_start_matches("pub ").starts_with("mod ")
            // One of the names in a Go import block.
            || (line.starts_with('"') && line.ends_with('"') && !line.contains(' '));
        let code: String = line.split_whitespace().collect();
        match statements.last_mut() {
            Some(last) if is_open(last) => last.push_str(&code),
            _ if is_inert => {}
            _ => statements.push(code),
        }
    }
    statements
}

fn prints(statement: &str) -> bool {
    let callee = statement.split(['(', '"', '\'']).next().unwrap_or_default();
    let is_a_call = callee.len() < statement.len() && !callee.contains(['=', '{']);
    let mut parts = callee.split(['.', ':', '!']).map(str::to_ascii_lowercase);
    is_a_call && parts.any(|part| PRINTING_WORDS.contains(&part.trim_start_matches("var_")))
}

fn text(repo: &Repo, path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&repo.work_tree().work_file(path)?.unwrap_or_default()).into_owned())
}

fn is_rust(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension == "rs")
}

fn rust_tests(text: &str) -> usize {
    RUST_TEST_MARKS.iter().map(|mark| text.matches(mark).count()).sum()
}

fn edits_rust_tests(file: &str, replacements: &[Replacement]) -> bool {
    let opens_module = |&(start, mark): &(usize, &str)| {
        let item = file[start + mark.len()..].trim_start().lines().next().unwrap_or_default();
        item.contains("mod ") && item.contains('{')
    };
    let module = file.match_indices("#[cfg(test)]").find(opens_module).map(|(start, _)| start);
    replacements.iter().any(|Replacement { old, new, .. }| {
        let in_module = module.zip(file.find(new)).is_some_and(|(module, edit)| edit >= module);
        in_module || rust_tests(new) > rust_tests(old)
    })
}

pub fn is_committed(repo: &Repo, path: &str) -> Result<bool> {
    let Some(head) = repo.refs().head()? else { return Ok(false) };
    Ok(repo.objects().blob_at(repo.objects().tree_of(head)?, path)?.is_some())
}

/// Whether the file holds tests, or a test is named after it or mentions it.
pub fn has_tests(repo: &Repo, path: &str) -> Result<bool> {
    let own = text(repo, path)?;
    if own.contains("#[cfg(test)]")
        || own.contains(">>> ")
        || (is_rust(path) && rust_tests(&own) > 0)
    {
        return Ok(true);
    }
    let mut parts = path.rsplit('/').map(stem);
    let name = parts.find(|name| !matches!(*name, "mod" | "index" | "__init__")).unwrap_or("index");
    if has_usual_test(repo.work_dir()?, path) {
        return Ok(true);
    }
    let mut tests = repo.work_tree().work_files("")?;
    tests.retain(|test| classify(test) == Class::Test);
    let named = |test: &String| tested_stem(test).unwrap_or(stem(test)).eq_ignore_ascii_case(name);
    // A Go test covers its whole package.
    let in_package = |test: &String| {
        test.ends_with("_test.go") && Path::new(test).parent() == Path::new(path).parent()
    };
    Ok(tests.iter().any(|test| named(test) || in_package(test))
        || repo.work_tree().any_mentions(&tests, name))
}

/// Looks in the commonest places, to spare a listing of the repository.
fn has_usual_test(top: &Path, path: &str) -> bool {
    let (name, extension) = (stem(path), path.rsplit('.').next().unwrap_or_default());
    let stems = [format!("test_{name}"), format!("{name}_test"), format!("{name}.test")];
    let beside = top.join(path).with_file_name("");
    [beside, top.join("tests"), top.join("test")]
        .iter()
        .any(|folder| stems.iter().any(|stem| folder.join(format!("{stem}.{extension}")).is_file()))
}

/// The files that a command plainly writes, for a line that starts in `start`.
pub fn written_by(command: &Command, start: &Path) -> Vec<PathBuf> {
    let Some(folder) = command.acts_in(start) else { return Vec::new() };
    let place = |word: &String| literal_path(word).map(|path| folder.join(path));
    let in_place =
        |word: &String| ["-i", "-pi", "-Ei", "--in-place"].iter().any(|o| word.starts_with(o));
    let operands =
        command.arguments().iter().filter(|word| !word.starts_with('-')).filter_map(place);
    let mut paths: Vec<_> = command.writes.iter().filter_map(place).collect();
    match command.program() {
        "tee" => paths.extend(operands),
        "sed" | "perl" if command.arguments().iter().any(in_place) => {
            paths.extend(operands.filter(|path| path.is_file()));
        }
        _ => {}
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_changes_behaviour() {
        assert_eq!(compare("a = 1\n", "# Why.\nimport os\na  =  1\n"), Effect::Trivial);
        assert_eq!(compare("", "//! Taxes.\npub mod rates;\n"), Effect::Trivial);
        assert_eq!(compare("a = 1\n", "a = 1\nprint(a)\n"), Effect::Probe);
        let wrapped = "fmt.Fprintf(os.Stderr,\n  \"a=%d\",\n  a)\nb()\n";
        assert_eq!(compare("b()\n", wrapped), Effect::Probe);
        assert_eq!(compare(wrapped, "b()\n"), Effect::Probe);
        assert_eq!(compare("", "y = math.log(x)\nlogin(y)\n"), Effect::Behaviour);
        assert_eq!(compare("a = 1\n", "a = 2\nprint(a)\n"), Effect::Behaviour);
    }

    #[test]
    fn rust_tests_are_seen_inside_their_file() {
        let file =
            "#[cfg(test)]\nuse x;\nfn a() { 1 }\n#[cfg(test)]\nmod tests {\n  assert!(b);\n}\n";
        let edit = |new: &str| [Replacement { new: new.into(), ..Replacement::default() }];
        assert!(edits_rust_tests(file, &edit("assert!(b)")));
        assert!(edits_rust_tests("", &edit("#[tokio::test]")));
        assert!(!edits_rust_tests(file, &edit("{ 1 }")));
    }
}
