//! Records that wait for a commit, one synced file each.

use std::path::{Path, PathBuf};

use miette::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::git::{MoveKind, Repo};
use crate::model::entry::{Stored, Unreadable, VERSION};
use crate::model::lines::{LineHash, LineHashes};
use crate::model::{Anchor, Confirmation, Entry, Id, Oid, Record};
use crate::os::files;

/// Where a pending record wants to be anchored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "to", rename_all = "lowercase")]
pub enum AnchorRequest {
    /// To whatever the commit adds.
    Inferred,
    Nowhere,
    Anchors {
        anchors: Vec<Anchor>,
        /// Files anchored as a whole that had uncommitted changes.
        awaited: Vec<String>,
    },
    /// To the lines that an agent's session wrote, and to later hunks that use the terms.
    Session {
        id: String,
        terms: Vec<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    v: u32,
    /// The record's entry, byte for byte, so that its id never changes.
    entry: String,
    #[serde(skip, default = "unset")]
    pub id: Id,
    #[serde(skip)]
    pub record: Record,
    #[serde(rename = "wish")]
    pub anchoring: AnchorRequest,
    /// The record is in the ledger already, and more of its code may come.
    pub attached: bool,
    /// The record only waits for the commit from which it is confirmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirms: Option<Confirmation>,
    pub branch: Option<String>,
    /// What tells that branch from a later one of its name.
    #[serde(rename = "birth", default, skip_serializing_if = "Option::is_none")]
    branch_creation_id: Option<u64>,
    /// If HEAD was detached: the worktree's name.
    pub detached_in: Option<String>,
    /// HEAD when it was recorded.
    pub base: Option<Oid>,
    /// When it was recorded, in seconds.
    pub time: i64,
    /// The last commit that it was offered to on its own branch, and on any other.
    pub seen: Option<Oid>,
    pub seen_elsewhere: Option<Oid>,
    /// The latest stash when it was recorded.
    pub stash: Option<Oid>,
    /// The branches that existed, which it does not follow the work onto.
    others: LineHashes,
}

fn unset() -> Id {
    Id::of(&[])
}

fn branch_hash(name: &str) -> LineHash {
    LineHash::of_squeezed(name.trim_start_matches("refs/heads/").as_bytes())
}

fn worktree_name(repo: &Repo) -> String {
    repo.git_dir()
        .strip_prefix(repo.common_dir())
        .map_or_else(|_| String::new(), |name| name.to_string_lossy().into_owned())
}

impl Pending {
    /// Takes a record that has been cleaned.
    pub fn new(repo: &Repo, record: Record, anchoring: AnchorRequest) -> Result<Self> {
        let Stored { id, bytes, .. } = record.clone().into();
        let (base, branch) = (repo.refs().head()?, repo.refs().working_branch()?);
        Ok(Self {
            v: VERSION,
            entry: String::from_utf8(bytes).expect("JSON is UTF-8"),
            id,
            record,
            anchoring,
            attached: false,
            confirms: None,
            branch_creation_id: branch
                .as_ref()
                .map(|branch| repo.refs().branch_creation_id(branch))
                .transpose()?
                .flatten(),
            branch,
            detached_in: repo.refs().branch()?.is_none().then(|| worktree_name(repo)),
            base,
            time: chrono::Utc::now().timestamp(),
            seen: None,
            seen_elsewhere: None,
            stash: repo.refs().read_ref("refs/stash")?,
            others: LineHashes(
                repo.refs()
                    .refs_under("refs/heads/")?
                    .iter()
                    .map(|(name, _)| branch_hash(name))
                    .collect(),
            ),
        })
    }

    /// A wait for the commit from which a record of the ledger is confirmed.
    pub fn confirming(
        repo: &Repo,
        stored: Stored,
        anchoring: AnchorRequest,
        confirmation: Confirmation,
    ) -> Result<Self> {
        let record = match stored.entry {
            Entry::Record(record) => *record,
            _ => Record::default(),
        };
        Ok(Self {
            entry: String::from_utf8_lossy(&stored.bytes).into_owned(),
            id: stored.id,
            attached: true,
            confirms: Some(confirmation),
            ..Self::new(repo, record, anchoring)?
        })
    }

    /// The same wait, for another wording of the record.
    pub fn with_record(self, record: Record) -> Self {
        let Stored { id, bytes, .. } = record.clone().into();
        Self { entry: String::from_utf8(bytes).expect("JSON is UTF-8"), id, record, ..self }
    }

    pub fn stored(&self) -> Stored {
        Stored {
            id: self.id,
            bytes: self.entry.clone().into_bytes(),
            entry: Entry::Record(self.record.clone().into()),
        }
    }

    pub fn has_seen(&self, commit: Option<Oid>) -> bool {
        commit.is_some() && [self.base, self.seen, self.seen_elsewhere].contains(&commit)
    }

    pub fn anchors(&self) -> &[Anchor] {
        if let AnchorRequest::Anchors { anchors, .. } = &self.anchoring { anchors } else { &[] }
    }

    /// The record in a file, or why it cannot be read. `None` if the file is gone, as when another
    /// process has attached it.
    pub(super) fn read(path: &Path) -> Result<Option<Self>, String> {
        let bytes = files::read(path).map_err(|error| error.root_cause().to_string())?;
        let Some(bytes) = bytes else { return Ok(None) };
        let pending = Self::parse(&bytes).map_err(|error| error.to_string())?;
        // It could never be removed, and would be attached to every commit.
        if path.file_stem().is_none_or(|stem| *stem != *pending.id.to_string()) {
            return Err("it is damaged: its name does not match its content".into());
        }
        Ok(Some(pending))
    }

    fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let pending: Self =
            serde_json::from_slice(json).map_err(|error| Unreadable::Damaged(error.to_string()))?;
        if pending.v > VERSION {
            return Err(Unreadable::Newer(pending.v));
        }
        match Stored::parse(pending.entry.clone().into_bytes())? {
            Stored { id, entry: Entry::Record(record), .. } => {
                Ok(Self { id, record: *record, ..pending })
            }
            _ => Err(Unreadable::Damaged("it holds no record".into())),
        }
    }

    /// Whether its branch was deleted, and another one made under that name.
    pub fn has_new_namesake(&self, repo: &Repo) -> Result<bool> {
        let Some((branch, then)) = self.branch.as_ref().zip(self.branch_creation_id) else {
            return Ok(false);
        };
        if repo.refs().branch_creation_id(branch)?.is_none_or(|now| now == then) {
            return Ok(false);
        }
        // The work may have gone on under another name, which then took this one's place.
        let start = repo.refs().reflog(&format!("refs/heads/{branch}"), usize::MAX)?.pop();
        Ok(!(start.map(|first| first.to) == self.base && repo.refs().had_another_name(branch)))
    }

    /// Whether it was recorded on this branch, or on the one that this was newly started from.
    pub fn belongs_to(&self, repo: &Repo, branch: Option<&str>) -> Result<bool> {
        if branch.is_some() && branch == self.branch.as_deref() {
            return Ok(!self.has_new_namesake(repo)?);
        }
        let has_base = || match (self.base, repo.refs().head()?) {
            (Some(base), Some(head)) => repo.graph().is_ancestor(base, head),
            (base, _) => Ok(base.is_none()),
        };
        let Some(branch) = branch else {
            return self.belongs_to_detached_head(repo, has_base()?);
        };
        if self.others.contains(&branch_hash(branch)) {
            return Ok(false);
        }
        let start = repo
            .refs()
            .reflog(&format!("refs/heads/{branch}"), usize::MAX)?
            .pop()
            .map(|first| first.to);
        let home = self
            .branch
            .as_ref()
            .map(|home| repo.refs().read_ref(&format!("refs/heads/{home}")))
            .transpose()?
            .flatten();
        let upstream =
            self.branch.as_ref().zip(repo.remotes().code_remote()).map(|(home, remote)| {
                repo.refs().read_ref(&format!("refs/remotes/{remote}/{home}"))
            });
        match (start, home) {
            (Some(_), _) if start == upstream.transpose()?.flatten() && has_base()? => Ok(true),
            (Some(start), Some(home)) => Ok(start == home
                || Some(start) == self.base
                || (repo.graph().is_ancestor(start, home)? && has_base()?)),
            _ => has_base(),
        }
    }

    fn belongs_to_detached_head(&self, repo: &Repo, has_base: bool) -> Result<bool> {
        let was_detached_here = self.detached_in == Some(worktree_name(repo));
        if was_detached_here && (has_base || repo.refs().is_rebasing()) {
            return Ok(true);
        }
        // jj detaches HEAD from the branch, and rewrites the commit under the work as it goes.
        let last = repo.refs().reflog("HEAD", 1)?.pop();
        let Some(last) = last.filter(|last| last.kind == MoveKind::Unknown) else {
            return Ok(false);
        };
        if has_base {
            return Ok(true);
        }
        let Some(base) = self.base else { return Ok(false) };
        let Some(base) = repo.objects().try_commit(base)? else { return Ok(false) };
        for id in repo.graph().only_in(&[last.to], &[base.id])? {
            let commit = repo.objects().commit(id)?;
            if commit.authored == base.authored && commit.email == base.email {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Store {
    pub(super) fn pending_folder(&self) -> PathBuf {
        self.folder().join("pending")
    }

    pub(super) fn pending_path(&self, id: Id) -> PathBuf {
        self.pending_folder().join(format!("{id}.json"))
    }

    pub(super) fn pending_paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths = files::list(&self.pending_folder())?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        Ok(paths)
    }

    /// The pending records of every branch, oldest first. [`Store::problems`] names damaged ones.
    pub fn pending(&self) -> Result<Vec<Pending>> {
        let paths = self.pending_paths()?;
        let mut all: Vec<_> = paths.iter().filter_map(|path| Pending::read(path).ok()?).collect();
        all.sort_by_key(|pending| (pending.record.date, pending.id));
        Ok(all)
    }

    /// The pending records that count on the branch being worked on.
    pub fn pending_here(&self) -> Result<Vec<Pending>> {
        let (all, mut here) = (self.pending()?, Vec::new());
        let branch = if all.is_empty() { None } else { self.git.refs().working_branch()? };
        for pending in all {
            if pending.belongs_to(&self.git, branch.as_deref())? {
                here.push(pending);
            }
        }
        Ok(here)
    }

    pub fn save_pending(&self, pending: &Pending) -> Result<()> {
        files::replace_durably(
            &self.pending_path(pending.id),
            &serde_json::to_vec(pending).expect("plain data"),
        )
    }

    pub fn remove_pending(&self, id: Id) -> Result<()> {
        files::remove(&self.pending_path(id))
    }
}
