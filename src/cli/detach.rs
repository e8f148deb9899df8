use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::attach::Pair;
use crate::attach;

/// Take a decision off a commit and its rewrites, until `attach` puts it back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git snowball detach 3f9a1c2e HEAD")]
pub struct Args {
    #[command(flatten)]
    pair: Pair,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let (id, commit) = args.pair.resolve(&store)?;
    attach::detach(&store, id, commit)?;
    ui.say(&format!(
        "Detached {id} from commit {}. To place it again, run `git snowball attach {id} REV`.",
        commit.short(),
        id = id.short()
    ));
    Ok(ExitCode::SUCCESS)
}
