//! The overview that `help`, `-h` and no arguments print, made from the commands' own help.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::error::ErrorKind;
use clap::{Command, CommandFactory};

use super::Cli;

/// Every command is in one group; a test sees to that.
pub const GROUPS: [(&str, &[&str]); 7] = [
    ("Set up", &["init", "doctor", "uninstall", "completions", "manual"]),
    (
        "Record",
        &["record", "edit", "retire", "confirm", "stale", "attach", "detach", "forget", "status"],
    ),
    ("Recall", &["why", "blame", "recall", "check", "search", "list", "log", "show"]),
    ("Finish and review", &["finish", "summary", "review", "site"]),
    ("Share", &["sync", "export", "import"]),
    (
        "The development method",
        &["plan", "workflow", "dispatch", "reference", "argdown", "companion"],
    ),
    ("For programs", &["hook", "mcp", "lsp"]),
];

/// The commands whose first examples show the main loop.
const TOUR: [&str; 4] = ["init", "record", "why", "finish"];

/// Ends the program as clap would, but with our overview. Only a failed parse pays for making it.
pub fn exit(error: clap::Error) -> ! {
    if matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    ) {
        let mut arguments: Vec<_> = std::env::args_os().collect();
        if arguments.len() == 1 {
            arguments.push("-h".into());
        }
        // The commands have their descriptions only once they are built.
        let mut built = Cli::command();
        built.build();
        Cli::command().override_help(overview(&built)).get_matches_from(arguments);
    }
    error.exit()
}

/// Each group's title and commands.
pub fn groups(root: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    let find = |name: &&str| root.find_subcommand(name);
    GROUPS.iter().map(move |(title, names)| (*title, names.iter().filter_map(find).collect()))
}

/// The first example of each command of the main loop.
pub fn tour(root: &Command) -> Vec<String> {
    let first_example = |name: &&str| {
        let after = root.find_subcommand(name)?.get_after_help()?.to_string().replace("\\\n", "");
        let example = after.lines().map(str::trim).find(|line| line.starts_with("git snowball"))?;
        Some(crate::text::one_line(example))
    };
    TOUR.iter().filter_map(first_example).collect()
}

fn overview(root: &Command) -> StyledStr {
    let (header, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let about = |command: &Command| command.get_about().cloned().unwrap_or_default();
    let width = root.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut text = format!("{}\n\n{header}Usage:{header:#} git snowball <COMMAND>\n", about(root));
    for (title, commands) in groups(root) {
        let _ = writeln!(text, "\n{header}{title}:{header:#}");
        for command in commands {
            let _ = writeln!(
                text,
                "  {literal}{:width$}{literal:#}  {}",
                command.get_name(),
                about(command)
            );
        }
    }
    let _ = writeln!(text, "\n{header}Examples:{header:#}\n  {}", tour(root).join("\n  "));
    text += "\n`git snowball help COMMAND` has each command's options and more examples.\n";
    text.into()
}
