//! Runs `git blame`, and spares it the commits that leave the file alone where it can.

use std::io::Write;

use miette::Result;
use tempfile::NamedTempFile;

use super::Diffs;
use crate::model::{Oid, Target};
use crate::os::files::IoContext;

impl Diffs<'_> {
    /// The commit that last changed each line, in order; `None` for a line not yet committed.
    pub fn blame(&self, revision: Option<Oid>, target: &Target) -> Result<Vec<Option<Oid>>> {
        let mut args = Vec::from(["blame", "-w", "--porcelain"].map(str::to_owned));
        args.extend(target.lines.map(|lines| format!("-L{},{}", lines.start, lines.end)));
        let short_cut = self.short_cut(revision, &target.path)?;
        if let Some(file) = &short_cut {
            args.extend(["-S".to_owned(), file.path().to_string_lossy().into_owned()]);
        }
        args.extend(revision.map(|id| id.to_string()));
        args.extend(["--".to_owned(), target.path.clone()]);
        let output = self.repo.run(&Vec::from_iter(args.iter().map(String::as_str)))?;
        let ids = output.split('\n').filter_map(|row| row.split_once(' ')?.0.parse::<Oid>().ok());
        Ok(ids.map(|id| Some(id).filter(|id| !id.is_null())).collect())
    }

    /// A file for `blame -S`, in which each commit that changed the path has the one before it as
    /// its parent. Among 100,000 commits, git takes ten times as long to find them itself.
    fn short_cut(&self, revision: Option<Oid>, path: &str) -> Result<Option<NamedTempFile>> {
        let refs = self.repo.refs();
        let Some(tip) = revision.or(refs.head()?).filter(|_| !refs.is_merging()) else {
            return Ok(None);
        };
        let Some(mut commits) = self.repo.graph().file_log()?.whole_straight_past(tip, path)?
        else {
            return Ok(None);
        };
        if commits[0] != tip {
            commits.insert(0, tip);
        }
        let mut text = String::new();
        for [commit, parent] in commits.array_windows() {
            text += &format!("{commit} {parent}\n");
        }
        let write = || {
            let mut file = NamedTempFile::new()?;
            file.write_all(text.as_bytes()).map(|()| file)
        };
        write().map(Some).doing("write a file in", &std::env::temp_dir())
    }
}
