use std::process::ExitCode;

use miette::Result;

use super::Ui;

/// Serve decisions to an editor over the Language Server Protocol
///
/// Talks on the standard streams. It gives hovers, marks, hints on unsaved text, and actions to
/// record, confirm, supersede and retire. Each file is answered from its own repository.
#[derive(clap::Args)]
#[command(
    after_help = "Example, for Neovim:\n  vim.lsp.config('snowball', { cmd = { 'git-snowball', 'lsp' } })\n  vim.lsp.enable('snowball')"
)]
pub struct Args {
    /// Changes nothing; some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args, _: &mut Ui) -> Result<ExitCode> {
    // An editor that git started inherits these, which would make every file one repository's.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"] {
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::remove_var(name) };
    }
    Ok(if crate::lsp::serve() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
