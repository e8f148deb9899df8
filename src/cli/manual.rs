use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use miette::{Result, miette};

use super::{Cli, Ui, help};
use crate::git::settings;
use crate::os::files::{self, IoContext};
use crate::setup::{self, Report};

/// Install the manual pages, which `git snowball --help` opens
///
/// After `cargo install`, `init` does this for you.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball manual ~/.local/share/man/man1")]
pub struct Args {
    /// Where to write them [default: share/man/man1 beside Cargo's bin folder]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let folder = args.folder.or_else(setup::cargo_manual_folder).ok_or_else(|| {
        miette!(help = "name a folder that man searches, such as ~/.local/share/man/man1", "no folder was given, and there is no default because Cargo did not install this program")
    })?;
    write_pages(&folder)?;
    ui.remark(format!("The manual pages are in {}.", folder.display()));
    Ok(ExitCode::SUCCESS)
}

/// Supplies the pages that `cargo install` leaves out. Nothing depends on them.
pub fn keep_current(report: &mut Report) {
    let Some(folder) = setup::cargo_manual_folder() else { return };
    match write_pages(&folder) {
        Ok(true) => {
            report.done(format!("Put the pages for `git snowball --help` in {}.", folder.display()))
        }
        Ok(false) => {}
        Err(error) => {
            report.note(format!("There are no manual pages ({error}); use `git snowball help`."))
        }
    }
}

/// Says whether any page was new or different.
fn write_pages(folder: &Path) -> Result<bool> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut changed = false;
    let mut waiting = vec![&root];
    while let Some(command) = waiting.pop() {
        waiting.extend(command.get_subcommands().filter(|command| !command.is_hide_set()));
        let path = folder.join(Man::new(command.clone()).get_filename());
        let page = page(command, std::ptr::eq(command, &root)).doing("render", &path)?;
        if files::read(&path)?.as_ref() != Some(&page) {
            files::replace(&path, &page)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn page(command: &Command, is_root: bool) -> io::Result<Vec<u8>> {
    let source = concat!("git-snowball ", env!("CARGO_PKG_VERSION"));
    // An empty date would shift the fields after it.
    let man = Man::new(command.clone()).date(" ").source(source).manual("Git Snowball Manual");
    let (mut page, mut rest) = (Vec::new(), Roff::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if is_root {
        overview(command, &mut rest);
    } else {
        if command.has_subcommands() {
            man.render_subcommands_section(&mut page)?;
        }
        if let Some(after) = command.get_after_help().map(ToString::to_string) {
            let lines = after.lines().filter(|line| !matches!(*line, "Examples:" | "Example:"));
            examples(lines.map(|line| line.strip_prefix("  ").unwrap_or(line)), &mut rest);
        }
        rest.control("SH", ["SEE ALSO"]).text([bold("git-snowball"), roman("(1)")]);
    }
    rest.to_writer(&mut page)?;
    Ok(page)
}

fn overview(root: &Command, roff: &mut Roff) {
    roff.control("SH", ["COMMANDS"]);
    for (title, commands) in help::groups(root) {
        roff.control("SS", [title]);
        for command in commands {
            roff.control("TP", [])
                .text([bold(format!("git-snowball-{}", command.get_name())), roman("(1)")]);
            roff.text([roman(command.get_about().cloned().unwrap_or_default().to_string())]);
        }
    }
    examples(help::tour(root).iter().map(String::as_str), roff);
    roff.control("SH", ["CONFIGURATION"]);
    for setting in settings::ALL {
        let default = setting.default.map(|value| format!(" Default: {value}."));
        roff.control("TP", []).text([bold(setting.key)]);
        roff.text([roman(setting.about), roman(default.unwrap_or_default())]);
    }
}

fn examples<'a>(lines: impl Iterator<Item = &'a str>, roff: &mut Roff) {
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in lines {
        roff.text([roman(line)]);
    }
    roff.control("fi", []);
}
