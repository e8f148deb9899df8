//! Undoes what a history filter does to our refs when it is run on all of them.

use foldhash::HashSet;
use miette::Result;

use super::Store;
use super::cache::{Cache, Json};
use super::peers::TRACKING_REFS;
use crate::model::entry::Stored;
use crate::model::{Entry, Oid};

impl Store {
    /// A filter that keeps only some paths empties the ledger's commits, and deletes its ref.
    /// Then the cache has the last copy of every entry.
    pub(super) fn restore_deleted_ledger(&self) -> Result<()> {
        let cache = self.unindexed_cache()?;
        let Some(known) = cache.meta::<Oid>("ledger")? else { return Ok(()) };
        // A ref that someone deleted by hand leaves its commit behind.
        let was_filtered =
            !self.git.objects().has(known) || self.git.common_dir().join("filter-repo").is_dir();
        if was_filtered && self.ledger_tip()?.is_none() && !self.is_read_only()? {
            self.append(cache.entries()?.into_iter().map(Stored::from).collect())?;
        }
        Ok(())
    }

    /// A filter that moves the code into a subfolder moves our files too. This moves them back.
    pub(super) fn restore_moved_files(&self) -> Result<()> {
        let query = "SELECT path FROM problems WHERE path GLOB '*/??/?/*.record' AND cause LIKE '%its name%'";
        let misnamed: Option<String> = self.cache()?.value(query, [])?;
        let Some(path) = misnamed.filter(|_| !self.is_read_only().unwrap_or(true)) else {
            return Ok(());
        };
        let (_lock, prefix) =
            (self.lock()?, format!("{}/", path.rsplitn(4, '/').last().unwrap_or_default()));
        for (name, tip) in self.git.refs().refs_under("refs/snowball/")? {
            let files = self.git.objects().files(self.git.objects().tree_of(tip)?)?;
            let moves = files.iter().filter_map(|(path, blob)| {
                Some([(path.clone(), None), (path.strip_prefix(&prefix)?.to_owned(), Some(*blob))])
            });
            match name.starts_with(TRACKING_REFS) {
                true => self.git.refs().delete_ref(&name)?,
                false => self.rewrite(&name, moves.flatten().collect(), &HashSet::default())?,
            }
        }
        self.indexed.set(false);
        Ok(())
    }
}

impl Cache {
    /// The ledger's entries, as they were indexed.
    fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries: Vec<_> =
            self.forgotten()?.into_iter().map(|record| Entry::Forget { record }).collect();
        entries.extend(
            self.column("SELECT body FROM records WHERE place = 0", [])?
                .into_iter()
                .map(|Json(record)| Entry::Record(record)),
        );
        entries.extend(
            self.column("SELECT body FROM detaches", [])?
                .into_iter()
                .map(|Json(detach)| Entry::Detach(detach)),
        );
        entries.extend(
            self.column("SELECT body FROM branches WHERE NOT held", [])?
                .into_iter()
                .map(|Json(branch)| Entry::Branch(branch)),
        );
        for number in self.column("SELECT link FROM links WHERE holder = 0", [])? {
            entries.push(Entry::Link(Box::new(self.link(number)?)));
        }
        Ok(entries)
    }
}
