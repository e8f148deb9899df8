//! Times every command, git hook, harness event and MCP tool, warm and cold, with peak memory,
//! and the language server.
//!
//! `cargo bench -- --help` lists the options, and `docs/performance.md` explains the method.
#![cfg_attr(not(unix), allow(unused))]

#[cfg(unix)]
mod editor;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod interfaces;
#[cfg(unix)]
mod lab;
#[cfg(unix)]
mod scenarios;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
pub struct Options {
    /// A repository to measure on, which is only read [default: a generated one]
    #[arg(long)]
    repository: Option<PathBuf>,
    /// The commit of that repository to measure at
    #[arg(long, default_value = "HEAD", requires = "repository")]
    commit: String,
    /// The sizes of ledger to measure at
    #[arg(long, value_delimiter = ',', default_value = "1000,10000,100000")]
    decisions: Vec<usize>,
    /// Only the rows whose name has one of these texts
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the runs without a cache, each of which rebuilds it
    #[arg(long)]
    warm: bool,
    /// The program to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_git-snowball"))]
    program: PathBuf,
    /// Make the repositories in this folder, and leave them there
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    #[cfg(unix)]
    for &decisions in &options.decisions {
        println!("\n## {decisions} decisions\n");
        let bench = history::prepare(&options, decisions);
        interfaces::measure(&bench);
        editor::measure(&bench);
        scenarios::measure(&bench);
    }
}
