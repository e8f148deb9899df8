use std::process::ExitCode;

use miette::Result;

use super::{Role, Ui};
use crate::method::skills;

/// Print a guide or template that the skills refer to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git snowball reference debug-tracing")]
pub struct Args {
    /// The topic to print; without one, all are listed
    topic: Option<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    match args.topic {
        Some(topic) => ui.line(skills::reference(&topic)?.trim_end()),
        None => {
            let references = skills::references();
            let width = references.iter().map(|(topic, _)| topic.len()).max().unwrap_or(0);
            for (topic, text) in references {
                let heading = text.lines().next().unwrap_or_default().trim_start_matches("# ");
                ui.line(format!("{}  {heading}", ui.paint(Role::Id, format!("{topic:width$}"))));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
