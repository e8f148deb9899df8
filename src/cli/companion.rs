use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use miette::Result;

use super::{Role, Ui};
use crate::method::companion::{self, Choice, Companion, News};
use crate::store::Store;

/// Show options or mock-ups in the browser, and record the user's click
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git snowball companion show /tmp/layouts.md\n  \
    git snowball companion wait\n\n`git snowball reference companion-screens` describes the file.")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Serve a screen on the loopback address, print the page's address, and return
    Show {
        /// Markdown with a `#` question and `##` options; the page follows edits to it
        file: PathBuf,
        /// End the server after this long without an edit, a visit, a click or a wait
        #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
        #[arg(value_parser = clap::value_parser!(u64).range(1..))]
        idle: u64,
    },
    /// Print the user's choice as soon as there is one, or fail if the screen is broken
    Wait {
        /// Give up after this long, which is not an error
        #[arg(long, value_name = "SECONDS", default_value_t = 50)]
        timeout: u64,
        /// Print `{"choice": ..., "earlier": [...]}`; the choice is null if there is none yet
        #[arg(long)]
        json: bool,
    },
    /// End the server
    Stop,
    /// Run the server in the foreground, as `show` does in the background
    #[command(hide = true)]
    Serve,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = Store::open(Path::new("."))?;
    let companion = Companion::of(&store)?;
    match args.action {
        Action::Show { file, idle } => {
            // A teammate may have erased one.
            companion::drop_forgotten(&store)?;
            let shown = companion.show(&file, Duration::from_secs(idle))?;
            ui.line(shown.address);
            ui.remark("Open this address. `git snowball companion wait` returns the choice.");
            if let Some(Choice { option, question, .. }) = shown.standing {
                ui.remark(format!(
                    "A click here replaces the choice of \"{option}\" for \"{question}\". \
                    If this is another question, give it an id of its own, as in `# Which font? {{#body}}`."
                ));
            }
        }
        Action::Wait { timeout, json } => {
            let news = companion.wait(Duration::from_secs(timeout))?;
            if json {
                ui.json(&news);
            } else {
                print_news(&news, ui);
                if news.choice.is_none() {
                    ui.line(
                        "No choice yet on this screen. Wait again, or ask in the conversation.",
                    );
                }
            }
        }
        Action::Stop => {
            let was_running = companion.stop()?;
            print_news(&companion.uncollected()?, ui);
            ui.remark(if was_running {
                "Stopped the companion."
            } else {
                "The companion was not running."
            });
        }
        Action::Serve => {
            drop(store);
            companion::serve(companion)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print_news(news: &News, ui: &mut Ui) {
    for choice in &news.earlier {
        ui.line("On an earlier screen, or before this one changed:");
        print_choice(choice, ui);
        ui.line("");
    }
    if let Some(choice) = &news.choice {
        print_choice(choice, ui);
    }
}

fn print_choice(choice: &Choice, ui: &mut Ui) {
    ui.line(format!("Question: {}", ui.paint(Role::Faint, &choice.question)));
    ui.line(format!("Chosen: {}", ui.paint(Role::Heading, &choice.option)));
    if !choice.note.is_empty() {
        ui.line(format!("Their reason: {}", ui.paint(Role::Faint, &choice.note)));
    }
    if let Some(earlier) = &choice.replaces {
        let answer = format!("{} {}", earlier.question, earlier.option);
        ui.line(format!("Replaces: {}", ui.paint(Role::Faint, answer)));
    }
    ui.line(format!("Recorded as {}", ui.paint(Role::Id, choice.id.short())));
}
