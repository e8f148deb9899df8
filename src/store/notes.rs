//! The notes tree, rendered from the ledger for people with stock git.

use foldhash::HashMap;
use miette::Result;

use super::{Holder, LinkRef, Store};
use crate::git::{Batch, Repo, TreeEntry};
use crate::model::{Oid, note};

pub const NOTES_REF: &str = "refs/snowball/notes";
/// The name under which `git log --notes=snowball` finds them.
pub const NOTES_ALIAS: &str = "refs/notes/snowball";

impl Store {
    /// Brings the local notes in step with the ledger.
    pub fn render_notes(&self) -> Result<()> {
        let cache = self.cache()?;
        let is_due = || {
            Ok::<_, miette::Report>(
                cache.value::<Oid>("SELECT * FROM stale_notes LIMIT 1", [])?.is_some()
                    || cache.meta("purge notes")? == Some(true),
            )
        };
        if !is_due()? || self.is_read_only()? {
            return Ok(());
        }
        self.transaction(|cache| {
            let old = self.adopt_notes()?;
            let purge = cache.meta("purge notes")? == Some(true);
            let mut commits: Vec<Oid> = cache.column("SELECT * FROM stale_notes", [])?;
            if purge {
                commits.extend(self.noted_commits(old)?);
            }
            let mut batch = self.git.objects().batch();
            let tree = self.notes_tree(&mut batch, old, commits, |_| Ok(true))?;
            if purge || Some(tree) != self.tree(old)? {
                let parent = if purge { None } else { old };
                batch.save(tree, parent, "Render notes")?.move_ref(NOTES_REF, old)?;
            }
            if purge {
                [NOTES_REF, NOTES_ALIAS]
                    .into_iter()
                    .for_each(|name| self.git.refs().expire_reflog(name));
            }
            self.link_notes_alias()?;
            cache.execute("DELETE FROM stale_notes", [])?;
            cache.set_meta("purge notes", false)
        })
    }

    /// Renders every note again, and points the alias at them.
    pub fn repair_notes(&self) -> Result<()> {
        self.cache()?;
        self.transaction(|cache| {
            cache.execute(
                r#"INSERT OR IGNORE INTO stale_notes SELECT "commit" FROM links WHERE holder = 0"#,
                [],
            )
        })?;
        self.render_notes()?;
        self.link_notes_alias()
    }

    /// The notes to build on. Someone who read them with stock git first has them under the alias.
    fn adopt_notes(&self) -> Result<Option<Oid>> {
        if let Some(ours) = self.git.refs().read_ref(NOTES_REF)? {
            return Ok(Some(ours));
        }
        // The ref may have been deleted since the cache last looked.
        self.unindexed_cache()?.execute(
            r#"INSERT OR IGNORE INTO stale_notes SELECT "commit" FROM links WHERE holder = 0"#,
            [],
        )?;
        let theirs = self.git.refs().read_ref(NOTES_ALIAS)?;
        theirs.map_or(Ok(()), |theirs| self.git.refs().move_ref(NOTES_REF, None, theirs))?;
        Ok(theirs)
    }

    /// Makes the alias name the notes if there are any, and removes it if it would dangle.
    fn link_notes_alias(&self) -> Result<()> {
        let linked = self.git.refs().symbolic_target(NOTES_ALIAS)?.as_deref() == Some(NOTES_REF);
        match self.git.refs().read_ref(NOTES_REF)? {
            None if linked => self.git.refs().delete_ref(NOTES_ALIAS),
            Some(ours) if !linked => {
                if let Some(theirs) = self.git.refs().read_ref(NOTES_ALIAS)?
                    && !self.git.graph().is_ancestor(theirs, ours)?
                {
                    let kept = format!("{NOTES_ALIAS}-before-{}", theirs.short());
                    self.git.refs().move_ref(&kept, self.git.refs().read_ref(&kept)?, theirs)?;
                }
                self.git.refs().set_symbolic_ref(NOTES_ALIAS, NOTES_REF)
            }
            _ => Ok(()),
        }
    }

    pub fn noted_commits(&self, notes: Option<Oid>) -> Result<Vec<Oid>> {
        let files =
            self.tree(notes)?.map_or(Ok(Vec::new()), |tree| self.git.objects().files(tree))?;
        Ok(files.into_iter().filter_map(|(path, _)| path.replace('/', "").parse().ok()).collect())
    }

    /// The notes of `base` with those of `commits` rendered from the links that `admit` lets in.
    pub fn notes_tree(
        &self,
        batch: &mut Batch<'_>,
        base: Option<Oid>,
        mut commits: Vec<Oid>,
        admit: impl Fn(&LinkRef) -> Result<bool>,
    ) -> Result<Oid> {
        let (cache, base, mut edits) = (self.cache()?, self.tree(base)?, Vec::new());
        commits.sort_unstable();
        commits.dedup();
        let top =
            base.map(|tree| self.git.objects().children(tree)).transpose()?.unwrap_or_default();
        let folders: Vec<_> = commits.chunk_by(|a, b| a.as_bytes()[0] == b.as_bytes()[0]).collect();
        let existing = folders.chunks(32).map(|folders| {
            self.git.in_parallel(folders, |repo, commits| existing_notes(repo, &top, commits))
        });
        for notes in existing {
            for (commit, path, old) in notes?.into_iter().flatten() {
                let mut decisions = Vec::new();
                for link in cache.links_on(commit)? {
                    if link.holder == Holder::Ledger
                        && admit(&link)?
                        && let Some(record) = cache.ledger_record(link.record)?
                    {
                        decisions.push((link.record, record, cache.anchors_of(link.number)?));
                    }
                }
                let new = note::splice(&old, &note::render(&decisions));
                if new != old {
                    edits.push((path, (!new.is_empty()).then(|| batch.blob(new)).transpose()?));
                }
            }
        }
        batch.tree(base, &edits)
    }
}

/// The path and text of each commit's note. The commits' ids start alike, and `top` is the notes' tree.
fn existing_notes(
    repo: &Repo,
    top: &HashMap<String, TreeEntry>,
    commits: &[Oid],
) -> Result<Vec<(Oid, String, Vec<u8>)>> {
    let folder = |entry: Option<&TreeEntry>| Some(entry.filter(|entry| entry.is_folder)?.id);
    let file = |entry: Option<&TreeEntry>| Some(entry.filter(|entry| !entry.is_folder)?.id);
    let start = commits[0].to_string()[..2].to_owned();
    let within = folder(top.get(&start))
        .map(|tree| repo.objects().children(tree))
        .transpose()?
        .unwrap_or_default();
    let note = |&commit: &Oid| {
        // `git notes` picks its own depth of folders.
        let name = commit.to_string();
        let (rest, (middle, end)) = (&name[2..], name[2..].split_at(2));
        let deep =
            folder(within.get(middle)).map(|tree| repo.objects().blob_at(tree, end)).transpose()?;
        let (path, blob) = match (file(within.get(rest)), deep.flatten(), file(top.get(&name))) {
            (None, Some(blob), _) => (format!("{start}/{middle}/{end}"), Some(blob)),
            (None, None, Some(blob)) => (name, Some(blob)),
            (blob, ..) => (format!("{start}/{rest}"), blob),
        };
        Ok((
            commit,
            path,
            blob.map(|blob| repo.objects().blob(blob)).transpose()?.unwrap_or_default(),
        ))
    };
    commits.iter().map(note).collect()
}
