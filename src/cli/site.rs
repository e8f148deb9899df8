use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;

use super::progress::Progress;
use super::{Ui, page};
use crate::review::site::{self, Catalogue};
use crate::review::site_folder::SiteFolder;
use crate::text::{count, printable};

/// A browser takes seconds to lay out a longer file.
const LONGEST_SOURCE: usize = 1024 * 1024;

/// The page's modules, each after those that it imports.
const MODULES: [&str; 8] = [
    include_str!("page/dom.js"),
    include_str!("page/catalogue.js"),
    include_str!("page/parts.js"),
    include_str!("page/chains.js"),
    include_str!("page/decisions.js"),
    include_str!("page/timeline.js"),
    include_str!("page/files.js"),
    include_str!("page/main.js"),
];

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
    let sources = store.git.in_parallel(&catalogue.files, |repo, file| {
        let wanted = !args.no_source && !file.notes.is_empty();
        let text = if wanted { repo.objects().file_at(revision, &file.path)? } else { None };
        let text = text.filter(|text| (1..=LONGEST_SOURCE).contains(&text.len()));
        text.map(|text| folder.add_source(&source_script(&text))).transpose()
    })?;
    for (file, source) in catalogue.files.iter_mut().zip(&sources) {
        file.source.clone_from(source);
    }
    let sources = || sources.iter().flatten().map(String::as_str);
    folder.finish(&index_page(&catalogue), sources())?;
    drop(progress);
    ui.line(printable(&format!(
        "Wrote {} with {} and the text of {}.",
        folder.index().display(),
        count(catalogue.decisions.len(), "decision"),
        count(sources().count(), "file"),
    )));
    Ok(ExitCode::SUCCESS)
}

fn source_script(text: &[u8]) -> String {
    let text = serde_json::Value::from(printable(&String::from_utf8_lossy(text)));
    format!(
        "document.currentScript.dispatchEvent(new CustomEvent(\"source\", {{ detail: {text} }}));\n"
    )
}

fn index_page(catalogue: &Catalogue) -> String {
    // Modules cannot be imported from disk, so they become one.
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script = lines.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n");
    // With no `<` in it, nothing in the data can end its element.
    let data = serde_json::to_string(catalogue)
        .expect("a catalogue is plain data")
        .replace('<', "\\u003c");
    let frame = include_str!("page/site.html");
    let body =
        format!("{frame}<script type=\"application/json\" id=\"catalogue\">{data}</script>\n");
    let title = format!("Decision log · {}", catalogue.project);
    page::document(&title, include_str!("page/site.css"), &body, Some(&script))
}
