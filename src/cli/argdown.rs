use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::Result;

use super::{Role, Ui};
use crate::argdown::{self, Extension, MAX_MAP_BYTES, Map, NodeKind, Problem};
use crate::os::input::read_bounded;
use crate::text::{count, one_line, shorten};

/// Check an argument map, and see which claims survive
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  git snowball argdown check docs/snowball/specs/sessions.argdown"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Parse an Argdown file and compute its grounded extension; exit 1 if it has errors
    Check {
        /// The map, or `-` for standard input
        file: PathBuf,
        /// Print the statements, arguments, relations, errors and verdicts as JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let Action::Check { file, json } = args.action;
    let text = read_bounded(&file, MAX_MAP_BYTES)?;
    let map = argdown::check(&text);
    if json {
        ui.json(&map);
    } else {
        for (severity, problems) in [("error", &map.errors), ("warning", &map.warnings)] {
            problems.iter().for_each(|problem| ui.remark(point(severity, problem, &file, &text)));
        }
        if let Some(extension) = &map.extension {
            print_verdicts(&map, extension, ui);
        }
    }
    Ok(if map.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A problem in the form that editors jump to, with the text at fault.
fn point(
    severity: &str,
    Problem { message, help, span }: &Problem,
    file: &Path,
    text: &str,
) -> String {
    let mut lines =
        vec![format!("{}:{}:{}: {severity}: {message}", file.display(), span.line, span.column)];
    if span.length > 0 {
        lines.push(format!("  | {}", shorten(&text[span.offset..][..span.length], 100)));
    }
    lines.push(format!("  help: {help}"));
    lines.join("\n")
}

fn print_verdicts(map: &Map, extension: &Extension, ui: &mut Ui) {
    let statements = map.statements.iter().map(|it| ((NodeKind::Statement, &it.title), &it.text));
    let arguments = map.arguments.iter().map(|it| ((NodeKind::Argument, &it.title), &it.text));
    let texts: HashMap<_, _> = statements.chain(arguments).collect();
    ui.line(format!(
        "{}, {}, {}",
        count(map.statements.len(), "statement"),
        count(map.arguments.len(), "argument"),
        count(map.relations.len(), "relation"),
    ));
    for (verdict, role, nodes) in [
        ("accepted ", Role::Good, &extension.accepted),
        ("defeated ", Role::Bad, &extension.defeated),
        ("undecided", Role::Warning, &extension.undecided),
    ] {
        for node in nodes {
            let text = shorten(texts[&(node.kind, &node.title)], 72);
            let line =
                format!("{} {}", ui.paint(role, verdict), one_line(&format!("{node} {text}")));
            ui.line(line);
        }
    }
}
