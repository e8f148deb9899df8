//! The overview that `help`, `-h` and no arguments print, made from the commands' own help.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::error::ErrorKind;
use clap::{Command, CommandFactory};

use super::Cli;
use super::ui::{self, wrap_message};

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
    // Git turns `git snowball --help` into a call of `man`, which may have no page for us.
    let command = std::env::args_os().nth(1).unwrap_or_default();
    if error.use_stderr() && Cli::command().find_subcommand(command).is_none() {
        let text = error.to_string().replace("try '--help'", "try 'git snowball help'");
        let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
        std::process::exit(error.exit_code());
    }
    error.exit()
}

/// Each group's title and commands.
pub fn groups(root: &Command) -> impl Iterator<Item = (&'static str, Vec<&Command>)> {
    let find = |name: &&str| root.find_subcommand(name);
    GROUPS.iter().map(move |(title, names)| (*title, names.iter().filter_map(find).collect()))
}

/// The first example of each command of the main loop, each on one line.
pub fn tour(root: &Command) -> Vec<String> {
    let joined = |example: &String| crate::text::one_line(&example.replace("\\\n", ""));
    tour_as_written(root).iter().map(joined).collect()
}

/// A long example goes on after a backslash.
fn tour_as_written(root: &Command) -> Vec<String> {
    let first_example = |name: &&str| {
        let after = root.find_subcommand(name)?.get_after_help()?.to_string();
        let mut lines = after.lines().skip_while(|line| !line.starts_with("  git snowball"));
        let mut example = lines.next()?.trim_start().to_owned();
        while example.ends_with('\\') {
            example = format!("{example}\n{}", lines.next()?);
        }
        Some(example)
    };
    TOUR.iter().filter_map(first_example).collect()
}

fn overview(root: &Command) -> StyledStr {
    let header = root.get_styles().get_header();
    let literal = root.get_styles().get_literal();
    let columns = ui::width();
    let about = |command: &Command| command.get_about().cloned().unwrap_or_default();
    let width = root.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let under_about = " ".repeat(width + 4);

    let mut text = wrap_message(&about(root).to_string(), "", columns);
    let _ = writeln!(text, "\n\n{header}Usage:{header:#} git snowball <COMMAND>");
    for (title, commands) in groups(root) {
        let _ = writeln!(text, "\n{header}{title}:{header:#}");
        for command in commands {
            let name = command.get_name();
            let row = format!("  {literal}{name:width$}{literal:#}  {}", about(command));
            let _ = writeln!(text, "{}", wrap_message(&row, &under_about, columns));
        }
    }
    let examples = tour_as_written(root).join("\n  ");
    let _ = writeln!(text, "\n{header}Examples:{header:#}\n  {examples}");
    text += "\n`git snowball help COMMAND` has each command's options and more examples.\n";
    text.into()
}
