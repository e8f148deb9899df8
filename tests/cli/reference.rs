//! Help, manual pages, completions and `docs/commands.md`, which all come from the commands' definitions.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use git_snowball::cli::{Cli, help};
use git_snowball::git::settings;

use crate::project::plain;
use crate::sandbox::Sandbox;

const REWRITE: &str = "SNOWBALL_REWRITE_DOCS";

#[test]
fn every_command_is_in_one_group() {
    let root = Cli::command();
    root.clone().debug_assert();
    let mut grouped: Vec<_> =
        help::groups(&root).flat_map(|(_, commands)| commands).map(Command::get_name).collect();
    let mut all: Vec<_> = root
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(Command::get_name)
        .collect();
    grouped.sort_unstable();
    all.sort_unstable();
    assert_eq!(grouped, all, "list each command in GROUPS, in src/cli/help.rs");
}

#[test]
fn every_way_of_asking_gives_the_grouped_help() {
    let home = Sandbox::default().at("home");
    let overview = home.sb(&["help"]);
    assert!(
        overview.contains("Recall:\n  why ") && overview.contains("\n  git snowball record "),
        "{overview}"
    );
    for args in [&[][..], &["-h"], &["--help"]] {
        assert_eq!(home.sb(args), overview);
    }
    assert!(home.sb(&["help", "doctor"]).contains("--fix"));
    assert!(home.refused(&["docter"]).contains("doctor"));
}

#[test]
fn init_supplies_the_manual_that_cargo_leaves_out() {
    let repo = plain(&[]);
    let root = repo.sandbox.at(".");
    repo.sb(&["init"]);
    assert!(!root.path.join("share").exists());
    assert!(repo.refused(&["manual"]).contains("folder"));
    root.write(".crates.toml", "");
    assert!(repo.sb(&["init"]).contains("share/man/man1"));
    assert!(root.read("share/man/man1/git-snowball.1").contains("snowball.remote"));
    assert!(
        root.read("share/man/man1/git-snowball-doctor.1").contains("git snowball doctor \\-\\-fix")
    );
    assert!(!repo.sb(&["init"]).contains("done"));
}

#[test]
fn bash_completes_when_git_hands_over() {
    let home = Sandbox::default().at("home");
    home.write("script", home.sb(&["completions", "bash"]));
    let line = "source ./script; words=(git -C . snowball doctor --f) cword=5 __git_cmd_idx=3 cur=--f prev=doctor; \
        _git_snowball; echo \"${COMPREPLY[*]}\"";
    assert_eq!(home.ok(&["bash", "-c", line], ""), "--fix");
}

#[test]
fn the_command_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/commands.md");
    let wanted = reference();
    if std::env::var_os(REWRITE).is_some() {
        std::fs::write(&path, &wanted).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(wanted.lines());
    assert!(
        is_current,
        "docs/commands.md is behind: run `{REWRITE}=1 cargo test --test cli reference`"
    );
}

fn reference() -> String {
    let mut root = Cli::command().disable_help_subcommand(true).disable_help_flag(true);
    root.build();
    let mut page = format!(
        "# Commands and settings\n\n<!-- Generated: `{REWRITE}=1 cargo test --test cli reference` -->\n\n\
        | Group | Commands |\n|---|---|\n"
    );
    for (title, commands) in help::groups(&root) {
        let links = commands.iter().map(|command| format!("[`{0}`](#{0})", command.get_name()));
        writeln!(page, "| {title} | {} |", links.collect::<Vec<_>>().join(", ")).unwrap();
    }
    for (title, commands) in help::groups(&root) {
        writeln!(page, "\n## {title}").unwrap();
        commands.into_iter().for_each(|command| describe(command, 3, &mut page));
    }
    page += "\n## Settings\n\nThese are git config keys: `git config KEY VALUE`.\n\n| Key | Default | Meaning |\n|---|---|---|\n";
    for setting in settings::ALL {
        let default = setting.default.map(|value| format!("`{value}`")).unwrap_or_default();
        writeln!(page, "| `{}` | {default} | {} |", setting.key, cell(setting.about)).unwrap();
    }
    page
}

fn describe(command: &Command, depth: usize, page: &mut String) {
    let name = command.get_bin_name().unwrap().trim_start_matches("git snowball ");
    let about = command.get_long_about().or(command.get_about()).expect(name);
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ").replace("\n       ", "\n");
    writeln!(page, "\n{} {name}\n\n{about}\n\n```text\n{usage}\n```", "#".repeat(depth)).unwrap();
    let rows: String = command.get_arguments().filter(|arg| !arg.is_hide_set()).map(row).collect();
    if !rows.is_empty() {
        write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
    }
    if let Some(after) = command.get_after_help() {
        writeln!(page, "\n```text\n{after}\n```").unwrap();
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        describe(inner, depth + 1, page);
    }
}

fn row(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help()).map(ToString::to_string).unwrap_or_default();
    let mut meaning = help.trim_end_matches('.').to_owned();
    if arg.get_action().takes_values() {
        let choices = arg.get_possible_values().into_iter().filter(|value| !value.is_hide_set());
        let choices: Vec<_> = choices.map(|value| format!("`{}`", value.get_name())).collect();
        if !choices.is_empty() {
            write!(meaning, ". One of {}", choices.join(", ")).unwrap();
        }
        if let Some(default) = arg.get_default_values().first().filter(|value| !value.is_empty()) {
            write!(meaning, ". Default: `{}`", default.display()).unwrap();
        }
    }
    let short = arg.get_short().filter(|_| arg.get_long().is_some());
    let short = short.map(|letter| format!("`-{letter}`, ")).unwrap_or_default();
    format!(
        "| {short}`{}` | {} |\n",
        cell(&arg.to_string()),
        cell(meaning.trim_start_matches(". "))
    )
}

fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}
