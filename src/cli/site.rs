mod html;

use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::progress::Progress;
use crate::review::site::{self, Form};
use crate::review::site_folder::SiteFolder;
use crate::text::{count, printable};

/// A browser takes seconds to lay out a longer file.
const LONGEST_SOURCE: usize = 1024 * 1024;

/// Write a decision log to browse, with no server
///
/// The site has search, filters, a timeline, supersession chains, and each file with its
/// decisions in the margin. It holds the committed text of those files, so publish it only
/// where the code may be read, or give --no-source.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  git snowball site /tmp/decisions && open /tmp/decisions/index.html"
)]
pub struct Args {
    /// The folder to write into. Other files in it are left alone
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Show the decisions and files of this revision
    #[arg(long, default_value = "HEAD")]
    rev: String,
    /// Leave out the text of the files
    #[arg(long)]
    no_source: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let revision = store.git.refs().resolve(&args.rev)?;
    let folder = SiteFolder::claim(&args.folder)?;
    let progress = Progress::new("Writing the site");
    let mut catalogue = site::catalogue(&store, revision)?;
    let tree = store.git.objects().tree_of(revision)?;
    catalogue.files = store.git.in_parallel(&catalogue.files, |repo, file| {
        let mut file = file.clone();
        let text = file.read(repo, tree)?;
        if !args.no_source && (1..=LONGEST_SOURCE).contains(&text.len()) {
            file.source = Some(folder.add_source(&html::source_script(&text))?);
        }
        Ok(file)
    })?;
    let sources = || catalogue.files.iter().filter_map(|file| file.source.as_deref());
    folder.finish(&html::index_page(&catalogue, revision), sources())?;
    drop(progress);
    ui.line(printable(&format!(
        "Wrote {} with {} and the text of {}.",
        folder.index().display(),
        count(catalogue.entries.len(), "decision"),
        count(sources().count(), "file"),
    )));
    let unreadable: Vec<_> =
        catalogue.files.iter().filter(|file| file.form == Form::Unreadable).collect();
    if let Some(first) = unreadable.first() {
        ui.remark(format!(
            "The site lacks the lines of {} that this clone cannot read, starting with {}. \
            A partial clone needs its remote for them; in any other, `git fsck` says what is missing.",
            count(unreadable.len(), "file"),
            first.path,
        ));
    }
    Ok(ExitCode::SUCCESS)
}
