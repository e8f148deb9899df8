//! The command line. Each command has a file, with its help beside its arguments.

mod code_view;
pub mod git_hook;
pub mod help;
mod listing;
mod page;
mod paragraphs;
mod progress;
mod report;
mod ui;
mod view;
mod wording;

// The commands. They are not declared by the macro below, since rustfmt would not find them there.
mod argdown;
mod attach;
mod blame;
mod check;
mod companion;
mod completions;
mod confirm;
mod detach;
mod dispatch;
mod doctor;
mod edit;
mod export;
mod finish;
mod forget;
mod history_view;
mod hook;
mod import;
mod import_sessions;
mod init;
mod list;
mod log;
mod lsp;
mod manual;
mod mcp;
mod plan;
mod recall;
mod record;
mod reference;
mod retire;
mod review;
mod search;
mod show;
mod site;
mod stale;
mod status;
mod summary;
mod sync;
mod uninstall;
mod why;
mod workflow;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use miette::Result;

pub use ui::{Role, Ui, current_folder};

/// Remember why: decisions attached to commits, recalled from the lines they explain
#[derive(Parser)]
#[command(name = "git-snowball", bin_name = "git snowball", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// After `init --global`, these leave no file in a repository that has no decisions.
const READERS: &[&str] = &[
    "why", "blame", "recall", "search", "status", "list", "log", "show", "stale", "check",
    "review", "site", "export",
];

/// Lists the commands. Its module has `Args` and `run`.
macro_rules! commands {
    ($($module:ident => $variant:ident,)*) => {
        // Building the arguments of every command took 6% of a `why`.
        #[derive(Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            fn run(self, ui: &mut Ui) -> Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => {
                        crate::method::dispatch::barred::check(stringify!($module))?;
                        ui.only_reads = READERS.contains(&stringify!($module));
                        $module::run(args, ui)
                    })*
                }
            }
        }
    };
}

commands! {
    // Setting up
    init => Init,
    doctor => Doctor,
    uninstall => Uninstall,
    completions => Completions,
    manual => Manual,

    // Recording
    record => Record,
    edit => Edit,
    retire => Retire,
    confirm => Confirm,
    stale => Stale,
    attach => Attach,
    detach => Detach,
    forget => Forget,

    // Recalling
    why => Why,
    blame => Blame,
    recall => Recall,
    search => Search,
    status => Status,
    list => List,
    log => Log,
    show => Show,

    // Checking
    check => Check,

    // Finishing
    finish => Finish,
    summary => Summary,

    // Reviewing
    review => Review,
    site => Site,

    // Sharing
    sync => Sync,
    export => Export,
    import => Import,

    // The method
    plan => Plan,
    workflow => Workflow,
    dispatch => Dispatch,

    // Skills
    reference => Reference,
    argdown => Argdown,
    companion => Companion,

    // For programs
    hook => Hook,
    mcp => Mcp,
    lsp => Lsp,
}

pub fn main() -> ExitCode {
    crate::os::platform::withhold_inherited_handles();
    let is_a_server = std::env::args_os().nth(1).is_some_and(|name| name == "lsp" || name == "mcp");
    if !is_a_server {
        crate::os::tuning::keep_freed_memory();
    }
    if let Some(code) = hook::shortcut() {
        return code;
    }
    // SAFETY: the program has started no thread yet.
    unsafe { crate::os::tuning::stop_counting_sqlite_memory() };
    let mut ui = Ui::default();
    let outcome = Cli::try_parse().unwrap_or_else(|error| help::exit(error)).command.run(&mut ui);
    ui.join_after_command();
    ui.finish(outcome)
}
