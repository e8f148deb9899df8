use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::record::targets;
use crate::attach;
use crate::model::{Id, Oid};
use crate::store::Store;

/// Attach a pending or unplaced decision to a commit, or give one more lines
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball attach 3f9a1c2e HEAD\n  git snowball attach 3f9a1c2e HEAD~ --at src/client.py:10-14"
)]
pub struct Args {
    #[command(flatten)]
    pair: Pair,
    /// Put it on these lines of that commit: PATH, PATH:12 or PATH:12-20; may be repeated [default: its own lines]
    #[arg(long, value_name = "TARGET")]
    at: Vec<String>,
}

#[derive(clap::Args)]
pub struct Pair {
    /// The decision's id, or a unique prefix
    id: String,
    /// The commit
    #[arg(value_name = "REV")]
    revision: String,
}

impl Pair {
    pub fn resolve(&self, store: &Store) -> Result<(Id, Oid)> {
        Ok((
            attach::latest_wording(store, store.resolve(&self.id)?)?,
            store.git.refs().resolve(&self.revision)?,
        ))
    }
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let (id, commit) = args.pair.resolve(&store)?;
    attach::attach(&store, id, commit, targets(&store, &args.at, Some(commit))?)?;
    ui.line(format!("Attached {} to commit {}.", id.short(), commit.short()));
    Ok(ExitCode::SUCCESS)
}
