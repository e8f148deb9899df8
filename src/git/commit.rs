//! Committing a few files for the user, and asking history about files and messages.

use std::io::{Seek, Write};

use foldhash::HashMap;
use miette::Result;

use super::program::succeeded;
use super::{GitError, Graph, WorkTree};
use crate::model::Oid;

/// A file that differs from HEAD, in the index or the work tree.
pub struct Dirty {
    pub path: String,
    pub is_tracked: bool,
}

/// The commits in which a file began, and last changed.
#[derive(Clone, Copy)]
pub struct FileHistory {
    pub added: Oid,
    pub changed: Oid,
}

impl WorkTree<'_> {
    /// The files at or under these paths that differ from HEAD. Ignored files are left out.
    pub fn dirty(&self, paths: &[&str]) -> Result<Vec<Dirty>> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"];
        let listed = self.repo.run(&[&args, paths].concat())?;
        let rows = listed.split_terminator('\0').filter_map(|row| row.split_at_checked(3));
        Ok(rows
            .map(|(state, path)| Dirty { path: path.into(), is_tracked: state != "?? " })
            .collect())
    }

    /// The files at or under a path that git tracks and leaves off the disk, as a sparse checkout
    /// does, each with its blob in the index.
    pub fn left_out(&self, path: &str) -> Result<Vec<(String, Oid)>> {
        let listed = self.repo.run(&["ls-files", "-z", "-t", "--stage", "--", path])?;
        let top = self.repo.work_dir()?;
        let skipped = |row: &str| {
            // `S MODE BLOB STAGE<tab>PATH`, for ordinary files only.
            let (facts, path) = row.strip_prefix("S 100")?.split_once('\t')?;
            Some((path.to_owned(), facts.split(' ').nth(1)?.parse().ok()?))
        };
        let files = listed.split_terminator('\0').filter_map(skipped);
        Ok(files.filter(|(path, _)| top.join(path).symlink_metadata().is_err()).collect())
    }

    /// Makes git look at the disk again for files that it [left out](Self::left_out).
    pub fn stop_leaving_out(&self, paths: &[&str]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let list: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let args = ["update-index", "--no-skip-worktree", "-z", "--stdin"];
        self.repo.run_with(&args, list.as_bytes()).map(drop)
    }

    /// Commits these files as the work tree has them, with the user's hooks and signature.
    /// Whatever else is staged stays staged.
    pub fn commit_only(
        &self,
        files: &[Dirty],
        message: &str,
        amend: bool,
        reflog_action: &str,
    ) -> Result<()> {
        let run = |args: &[&str], files: &[&Dirty]| self.run_on(args, files, reflog_action);
        let untracked: Vec<_> = files.iter().filter(|file| !file.is_tracked).collect();
        run(&["add", "--sparse", "--intent-to-add"], &untracked)?;
        let files: Vec<_> = files.iter().collect();
        let mut args = vec!["commit", "--quiet", "--only", "--message", message];
        if amend {
            args.extend(["--amend", "--allow-empty"]);
        }
        run(&args, &files).inspect_err(|_| {
            let _ = run(&["reset", "--quiet"], &untracked);
        })
    }

    /// Takes the branch back one commit, and leaves the index and the files alone.
    pub fn undo_commit(&self, reflog_action: &str) -> Result<()> {
        self.repo.run(&["update-ref", "-m", reflog_action, "HEAD", "HEAD^"]).map(drop)
    }

    /// Makes a commit that changes no file.
    pub fn commit_nothing(&self, message: &str, reflog_action: &str) -> Result<()> {
        let args = ["commit", "--quiet", "--only", "--allow-empty", "--message", message];
        let mut command = self.repo.command();
        command
            .args(args)
            .env_remove("GIT_LITERAL_PATHSPECS")
            .env("GIT_REFLOG_ACTION", reflog_action);
        super::program::succeeded(&args, command.output().map_err(super::GitError::NoProgram)?)
            .map(drop)
    }

    fn run_on(&self, args: &[&str], files: &[&Dirty], reflog_action: &str) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let run = || {
            let mut list = tempfile::tempfile()?;
            let paths: String =
                files.iter().map(|file| format!(":(literal){}\0", file.path)).collect();
            list.write_all(paths.as_bytes())?;
            list.rewind()?;
            let mut command = self.repo.command();
            command.args(args).args(["--pathspec-from-file=-", "--pathspec-file-nul"]).stdin(list);
            // The user's hooks would inherit it, and lose their patterns.
            command.env_remove("GIT_LITERAL_PATHSPECS");
            command.env("GIT_REFLOG_ACTION", reflog_action).output()
        };
        let mut output = run().map_err(GitError::NoProgram)?;
        output.stderr.extend(&output.stdout);
        succeeded(args, output).map(drop)
    }
}

impl Graph<'_> {
    /// The history of each file under a folder, from one walk.
    pub fn file_histories(&self, tip: Oid, folder: &str) -> Result<HashMap<String, FileHistory>> {
        let (tip, folder) = (tip.to_string(), if folder.is_empty() { "." } else { folder });
        let shape = ["-c", "log.follow=false", "log", "-z", "--format=%H", "--no-show-signature"];
        let walk = ["--name-status", "--no-renames", "--root", "-c", "--topo-order", "--reverse"];
        let listed = self.repo.run(&[&shape[..], &walk, &[&tip, "--", folder]].concat())?;
        let mut histories = HashMap::<_, FileHistory>::default();
        let mut words = listed.split('\0').map(str::trim_start).filter(|word| !word.is_empty());
        let mut current = None;
        while let Some(word) = words.next() {
            if let Ok(commit) = word.parse::<Oid>() {
                current = Some(commit);
            } else if let (Some(changed), Some(path)) = (current, words.next()) {
                let known = histories.get(path).filter(|_| word != "A");
                let added = known.map_or(changed, |history| history.added);
                histories.insert(path.to_owned(), FileHistory { added, changed });
            }
        }
        Ok(histories)
    }

    /// The commits that `tip` has and `bases` lack which change something at or under a path,
    /// oldest first. Bases that no longer exist are passed over.
    pub fn commits_changing(&self, tip: Oid, bases: &[Oid], path: &str) -> Result<Vec<Oid>> {
        let mut revisions = vec![tip.to_string()];
        revisions.extend(bases.iter().map(|base| format!("^{base}")));
        let mut args = vec!["rev-list", "--ignore-missing", "--topo-order", "--reverse"];
        args.extend(revisions.iter().map(String::as_str));
        args.extend(["--", if path.is_empty() { "." } else { path }]);
        Ok(self.repo.run(&args)?.lines().filter_map(|id| id.parse().ok()).collect())
    }

    /// The commits of a range with a line that starts with one of these keys and a colon,
    /// oldest first.
    pub fn commits_with_keys(&self, range: &str, keys: &[&str]) -> Result<Vec<Oid>> {
        let pattern = format!("--grep=^({}):", keys.join("|"));
        let walk = ["rev-list", "--topo-order", "--reverse", "-i", "-E", &pattern];
        let listed = self.repo.ask(&[&walk[..], &["--end-of-options", range, "--"]].concat());
        let listed = listed.ok_or_else(|| GitError::UnknownRevision(range.to_owned()))?;
        Ok(listed.lines().filter_map(|id| id.parse().ok()).collect())
    }

    /// The commits up to `tip` whose message has one of these phrases, in any letter case.
    pub fn commits_saying(&self, tip: Oid, phrases: &[String]) -> Result<Vec<Oid>> {
        let mut args = vec!["rev-list".to_owned(), "-i".into(), "-F".into(), tip.to_string()];
        args.extend(phrases.iter().map(|phrase| format!("--grep={phrase}")));
        let listed =
            self.repo.run(&args.iter().map(String::as_str).chain(["--"]).collect::<Vec<_>>())?;
        Ok(listed.lines().filter_map(|id| id.parse().ok()).collect())
    }
}
