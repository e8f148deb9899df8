use std::process::ExitCode;

use miette::Result;

use super::{Ui, git_hook};

/// Entry point for git's hooks and for agent harnesses
#[derive(clap::Args)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(args: Args, _: &mut Ui) -> Result<ExitCode> {
    if let [caller, name, rest @ ..] = &args.words[..]
        && caller == "git"
    {
        git_hook::run(name, rest);
    }
    Ok(ExitCode::SUCCESS)
}
