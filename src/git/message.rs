//! The message of a commit that is being made.

use std::path::Path;

use miette::Result;

use super::WorkTree;
use crate::os::files;

impl WorkTree<'_> {
    /// Whether git would refuse the message as empty, or as the template left unedited.
    pub fn is_blank_message(&self, file: &Path) -> Result<bool> {
        let stripped = |file: &Path| {
            const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";
            let text = files::read(file)?.unwrap_or_default();
            let end = memchr::memmem::find(&text, SCISSORS).unwrap_or(text.len());
            let text = self.repo.run_with(&["stripspace", "--strip-comments"], &text[..end])?;
            let text = String::from_utf8_lossy(&text);
            let lines = text
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with("Signed-off-by: "));
            Ok::<String, miette::Report>(lines.collect())
        };
        let message = stripped(file)?;
        let template = self.repo.ask(&["config", "--type=path", "commit.template"]);
        let template = template.map(|path| stripped(Path::new(&path))).transpose()?;
        Ok(message.is_empty() || Some(message) == template)
    }

    /// Adds the trailers that the message lacks, where git would put them.
    pub fn add_trailers(&self, file: &Path, trailers: &[String]) -> Result<()> {
        let file = file.to_string_lossy();
        let mut args =
            vec!["interpret-trailers", "--in-place", "--no-divider", "--if-exists=addIfDifferent"];
        args.extend(trailers.iter().flat_map(|trailer| ["--trailer", trailer]));
        args.extend(["--", &file]);
        self.repo.run(&args).map(drop)
    }
}
