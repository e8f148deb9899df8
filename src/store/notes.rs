//! The notes tree, rendered from the ledger for people with stock git.

use foldhash::HashMap;
use miette::Result;

use super::{Cache, KeptIn, LinkRef, LinkRow, Store};
use crate::git::{Batch, Repo, TreeEntry};
use crate::model::{Oid, note};

pub const NOTES_REF: &str = "refs/snowball/notes";
/// Where `git log --notes=snowball` looks first, and where a reader with stock git fetches them to.
/// We keep nothing there, because a push of `refs/notes/*` would send it.
pub const STOCK_NOTES_REF: &str = "refs/notes/snowball";
/// Where it looks next, by git's rules for short names.
pub const NOTES_ALIAS: &str = "refs/refs/notes/snowball";

const MARK_ALL_STALE: &str =
    r#"INSERT OR IGNORE INTO stale_notes SELECT "commit" FROM links WHERE kept_in = 0"#;

impl Cache {
    /// Marks the notes of the links and the records that were added after these.
    pub(super) fn mark_notes_stale(&self, last_link: LinkRow, last_wording: u32) -> Result<()> {
        self.execute(&format!("{MARK_ALL_STALE} AND link > ?"), [last_link])?;
        if last_link != LinkRow::default() {
            let new_records = "SELECT id FROM records WHERE rowid > ?";
            self.execute(
                &format!("{MARK_ALL_STALE} AND record IN ({new_records})"),
                [last_wording],
            )?;
        }
        Ok(())
    }
}

impl Store {
    /// As [`Store::render_notes`], unless that is enough work to hold up a question. The next hook
    /// or command that writes then does it.
    pub fn render_few_notes(&self) -> Result<()> {
        const FEW: u32 = 1000;
        let cache = self.cache()?;
        let has_many = cache.value::<Oid>("SELECT * FROM stale_notes LIMIT 1 OFFSET ?", [FEW])?;
        if has_many.is_some() && cache.meta("purge notes")? != Some(true) {
            return Ok(());
        }
        self.render_notes()
    }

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
            let old = self.git.refs().read_ref(NOTES_REF)?;
            if old.is_none() {
                // The ref may have been deleted since the cache last looked.
                cache.execute(MARK_ALL_STALE, [])?;
            }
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
        self.transaction(|cache| cache.execute(MARK_ALL_STALE, []))?;
        self.render_notes()?;
        self.link_notes_alias()
    }

    /// Makes the alias name the notes if there are any, and removes it if it would dangle.
    pub fn link_notes_alias(&self) -> Result<()> {
        let _lock = self.lock()?;
        let refs = self.git.refs();
        let has_notes = refs.read_ref(NOTES_REF)?.is_some();
        let is_linked = refs.symbolic_target(NOTES_ALIAS)?.as_deref() == Some(NOTES_REF);
        if has_notes && !is_linked {
            refs.set_symbolic_ref(NOTES_ALIAS, NOTES_REF)?;
        } else if is_linked && !has_notes {
            refs.delete_ref(NOTES_ALIAS)?;
        }
        if self.has_stock_notes()? {
            self.take_notes_by_hand(refs.read_exact_ref(STOCK_NOTES_REF)?)?;
            refs.delete_ref(STOCK_NOTES_REF)?;
        }
        Ok(())
    }

    /// Whether [`STOCK_NOTES_REF`] hides our notes. Version 0.1.0 had its alias there.
    pub fn has_stock_notes(&self) -> Result<bool> {
        let refs = self.git.refs();
        if refs.symbolic_target(STOCK_NOTES_REF)?.as_deref() == Some(NOTES_REF) {
            return Ok(true);
        }
        Ok(refs.read_exact_ref(STOCK_NOTES_REF)?.is_some() && refs.read_ref(NOTES_REF)?.is_some())
    }

    /// Whether any of these notes has text outside our markers.
    pub fn has_notes_by_hand(&self, notes: Option<Oid>) -> Result<bool> {
        Ok(!self.notes_by_hand(notes)?.is_empty())
    }

    fn notes_by_hand(&self, notes: Option<Oid>) -> Result<Vec<(Oid, Vec<u8>)>> {
        let Some(tree) = self.tree(notes)? else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for (path, blob) in self.git.objects().files(tree)? {
            let text = note::splice(&self.git.objects().blob(blob)?, "");
            if let Ok(commit) = path.replace('/', "").parse()
                && !text.trim_ascii().is_empty()
            {
                found.push((commit, text.trim_ascii().to_vec()));
            }
        }
        Ok(found)
    }

    /// Adds to our notes what people wrote in another copy of them.
    fn take_notes_by_hand(&self, theirs: Option<Oid>) -> Result<()> {
        let ours = self.git.refs().read_ref(NOTES_REF)?;
        let Some(tree) = self.tree(ours)? else { return Ok(()) };
        let top = self.git.objects().children(tree)?;
        let mut batch = self.git.objects().batch();
        let mut edits = Vec::new();
        for (commit, text) in self.notes_by_hand(theirs)? {
            let (_, path, old) = existing_notes(&self.git, &top, &[commit])?.remove(0);
            if memchr::memmem::find(&old, &text).is_none() {
                // Their copy usually began as ours, and then has what ours has by hand.
                let own = note::splice(&old, "");
                let mut new = old;
                let added = text.strip_prefix(own.trim_ascii()).unwrap_or(&text).trim_ascii();
                if !new.is_empty() {
                    new.push(b'\n');
                }
                new.extend_from_slice(added);
                new.push(b'\n');
                edits.push((path, Some(batch.blob(new)?)));
            }
        }
        if edits.is_empty() {
            return Ok(());
        }
        let tree = batch.tree(Some(tree), &edits)?;
        batch.save(tree, ours, "Add notes by hand")?.move_ref(NOTES_REF, ours)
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
                    if link.kept_in == KeptIn::Ledger
                        && admit(&link)?
                        && let Some(record) = cache.ledger_record(link.record)?
                    {
                        decisions.push((link.record, record, cache.anchors_of(link.row)?));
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
