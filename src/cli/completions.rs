use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;
use miette::Result;

use super::{Cli, Ui};

/// Print a shell's completion script
///
/// In bash, zsh and fish it also completes after `git snowball`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git snowball completions bash \\\n      > ~/.local/share/bash-completion/completions/git-snowball
  git snowball completions zsh > ~/.zfunc/_git-snowball
  git snowball completions fish > ~/.config/fish/completions/git-snowball.fish")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "git-snowball", &mut script);
    let mut script = String::from_utf8_lossy(&script).into_owned();
    // Git's completion in zsh and fish finds the script for `git-snowball` by itself.
    if args.shell == Shell::Bash {
        // clap_complete spells a hyphen in the program's name in two ways, which then never match.
        script = script.replace("git__subcmd__snowball", "git__snowball");
        script += include_str!("completions/git.bash");
    }
    ui.line(script.trim_end());
    Ok(ExitCode::SUCCESS)
}
