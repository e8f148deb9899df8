//! Authors' names as `.mailmap` corrects them.

use std::path::Path;

use gix_mailmap::Snapshot;
use miette::Result;

use super::{Commit, Repo};
use crate::model::Oid;

impl Repo {
    /// The name that `git log` shows for a commit's author.
    pub fn author_of(&self, commit: &Commit) -> String {
        let signature = gix::actor::SignatureRef {
            name: commit.author.as_str().into(),
            email: commit.email.as_str().into(),
            time: "",
        };
        let resolved = self.mailmap().and_then(|mailmap| mailmap.try_resolve_ref(signature));
        resolved.and_then(|it| it.name).map_or_else(|| commit.author.clone(), ToString::to_string)
    }

    /// A commit to be shown, with that name as its author.
    pub fn shown_commit(&self, id: Oid) -> Result<Commit> {
        let commit = self.objects().commit(id)?;
        Ok(Commit { author: self.author_of(&commit), ..commit })
    }

    pub fn has_mailmap(&self) -> bool {
        self.mailmap().is_some()
    }

    /// From the places that git reads, in its order. Like git, it passes over what cannot be read.
    fn mailmap(&self) -> Option<&Snapshot> {
        let read = || {
            let mut texts = Vec::new();
            let mut blob = self.config().get("mailmap.blob");
            match &self.work_dir {
                Some(top) if top.join(".mailmap").is_symlink() => {}
                Some(top) => texts.extend(std::fs::read(top.join(".mailmap")).ok()),
                None => blob = blob.or(Some("HEAD:.mailmap".into())),
            }
            if let Some(id) = blob.and_then(|name| self.gix.rev_parse_single(name.as_str()).ok()) {
                texts.extend(self.objects().blob(super::from_gix(&id)).ok());
            }
            if let Ok(Some(path)) = self.gix.config_snapshot().trusted_path("mailmap.file") {
                let top = self.work_dir.as_deref().unwrap_or(Path::new(""));
                texts.extend(std::fs::read(top.join(path)).ok());
            }
            let entries = texts.iter().flat_map(|text| gix_mailmap::parse_ignore_errors(text));
            (!texts.is_empty()).then(|| Snapshot::new(entries))
        };
        self.mailmap.get_or_init(read).as_ref()
    }
}
