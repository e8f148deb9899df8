//! Commits for a forge's eyes, which its rules may want from a known person, and signed.

use std::time::{Duration, Instant};

use gix::objs::Kind;
use miette::Result;

use super::network::online;
use super::new_objects::NewObjects;
use super::program::succeeded;
use super::{Batch, Manner, OrGit, Remotes, Saved};
use crate::model::Oid;
use crate::os::files;

/// How long a hook waits for a signature. A key that needs a touch takes longer.
const SIGNING_PATIENCE: Duration = Duration::from_secs(3);

/// Runs GnuPG so that it fails where it would ask for a passphrase.
const SILENT_GPG: &str = "#!/bin/sh\nexec \"$SNOWBALL_GPG\" --pinentry-mode error \"$@\"\n";

impl<'a> Batch<'a> {
    /// As [`Batch::save`], with the commit that `git commit` would make: in the user's name, and
    /// signed if their commits are and the manner allows it.
    pub fn save_as_user(
        self,
        tree: Oid,
        parent: Option<Oid>,
        subject: &str,
        manner: Manner,
    ) -> Result<Saved<'a>> {
        let repo = self.repo;
        let content = self.save(tree, parent, subject)?;
        let Some(commit) = repo.remotes().commit_as_user(tree, parent, subject, manner) else {
            return Ok(content);
        };
        let mut objects = NewObjects::new(repo);
        objects.add(Kind::Commit, repo.objects().object(commit, Kind::Commit)?)?;
        let mut saved = Saved::write(objects, commit)?;
        saved.content = Some(Box::new(content));
        Ok(saved)
    }
}

impl Remotes<'_> {
    /// `None` if git knows no name for the user.
    fn commit_as_user(
        &self,
        tree: Oid,
        parent: Option<Oid>,
        subject: &str,
        manner: Manner,
    ) -> Option<Oid> {
        let tree = tree.to_string();
        let parent = parent.map(|parent| parent.to_string());
        let mut args = vec!["commit-tree", &tree, "-m", subject];
        if let Some(parent) = &parent {
            args.extend(["-p", parent]);
        }
        if self.repo.config().boolean("commit.gpgSign") == Some(true)
            && let Ok(signed) = self.signed(&args, manner)
        {
            return signed.trim().parse().ok();
        }
        self.repo.ask(&args)?.parse().ok()
    }

    fn signed(&self, commit_tree: &[&str], manner: Manner) -> Result<String> {
        let mut command = self.repo.command();
        // In the git folder, because the system's temporary one may forbid running programs.
        let folder = tempfile::tempdir_in(self.repo.common_dir()).or_git()?;
        let mut manner = manner;
        if let Manner::Unattended { deadline } = &mut manner {
            *deadline = (*deadline).min(Instant::now() + SIGNING_PATIENCE);
            if let Some((format, program)) = self.gpg_program() {
                let wrapper = folder.path().join("gpg");
                files::replace_program(&wrapper, SILENT_GPG.as_bytes())?;
                command.env("SNOWBALL_GPG", program);
                command.arg("-c").arg(format!("gpg.{format}.program={}", wrapper.display()));
            } else {
                // ssh-keygen then signs with a key that is open or in the agent, or else fails.
                command.env("SSH_ASKPASS_REQUIRE", "never");
            }
        }
        let args = [commit_tree, &["--gpg-sign"]].concat();
        let output = succeeded(&args, online(command, &args, &[], manner)?)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// The signature's format and the program that makes it, unless that is ssh.
    fn gpg_program(&self) -> Option<(&'static str, String)> {
        let config = self.repo.config();
        match config.get("gpg.format").as_deref() {
            Some("ssh") => None,
            Some("x509") => {
                Some(("x509", config.get("gpg.x509.program").unwrap_or("gpgsm".into())))
            }
            _ => {
                let named = config.get("gpg.openpgp.program").or_else(|| config.get("gpg.program"));
                Some(("openpgp", named.unwrap_or("gpg".into())))
            }
        }
    }
}
