//! Which linked commits have been reverted.
//!
//! The rows are facts about commits, the same at every revision. A revert has a slot, so a
//! revision's bits say which of the facts hold there.

use foldhash::HashSet;
use miette::Result;

use super::{Cache, LinkRef, Reachable, Slot, Store};
use crate::git::{Commit, Lineage, Skimmed};
use crate::model::Oid;
use crate::model::revert::Claim;

impl Cache {
    /// The commit that reverts this one in a history, unless that has been undone in turn.
    pub fn revert_of(&self, commit: Oid, history: &Reachable) -> Result<Option<Oid>> {
        let reverts = "SELECT slot, revert FROM reverts JOIN slots ON object = revert \
            WHERE undone = ? ORDER BY revert";
        let twins = "SELECT slot, twin FROM reapplied JOIN slots ON object = twin \
            WHERE undone = ? AND revert = ?";
        let holds = |(slot, commit): (Slot, Oid)| -> Result<bool> {
            Ok(history.has(slot) && self.revert_of(commit, history)?.is_none())
        };
        for (slot, revert) in self.rows(reverts, [commit], |row| row.try_into())? {
            let mut is_reverted = holds((slot, revert))?;
            for twin in self.rows(twins, [commit, revert], |row| row.try_into())? {
                is_reverted = is_reverted && !holds(twin)?;
            }
            if is_reverted {
                return Ok(Some(revert));
            }
        }
        Ok(None)
    }

    /// What undid a link's change: a revert of its commit, or that commit itself, if it is a
    /// squash of both the change and its revert.
    pub fn undoing(&self, link: &LinkRef, history: &Reachable) -> Result<Option<Oid>> {
        let within = r#"SELECT squash FROM squashed_reverts JOIN links ON "commit" = undone
            WHERE squash = ? AND record = ?"#;
        match self.revert_of(link.commit, history)? {
            None if link.carried => self.value(within, (link.commit, link.record)),
            revert => Ok(revert),
        }
    }
}

impl Store {
    /// Takes note of the reverts among some commits, which come before their parents.
    pub(super) fn index_reverts(
        &self,
        cache: &Cache,
        lineage: &mut Lineage<'_>,
        commits: &[Oid],
    ) -> Result<()> {
        if commits.is_empty() {
            return Ok(());
        }
        lineage.read_ahead(commits)?;
        let undone_dates = || cache.column::<i64>("SELECT authored FROM reverts", []);
        let mut dates: HashSet<_> = undone_dates()?.into_iter().collect();
        for &id in commits.iter().rev() {
            let &Skimmed { authored, says_it_reverts, .. } = lineage.skimmed(id)?;
            if says_it_reverts {
                self.index_revert(cache, lineage, &self.git.objects().commit(id)?)?;
                dates.extend(undone_dates()?);
            }
            if !dates.contains(&authored) {
                continue;
            }
            let same_date = "SELECT undone, revert FROM reverts WHERE authored = ?";
            for (undone, revert) in cache.rows(same_date, [authored], |row| row.try_into())? {
                if self.is_picked_again(id, undone, revert)? {
                    cache.slot(id, true)?;
                    let insert = "INSERT OR IGNORE INTO reapplied VALUES (?, ?, ?)";
                    cache.execute(insert, [undone, revert, id])?;
                }
            }
        }
        Ok(())
    }

    fn index_revert(
        &self,
        cache: &Cache,
        lineage: &mut Lineage<'_>,
        revert: &Commit,
    ) -> Result<()> {
        let Some(claim) = Claim::of(&revert.message) else { return Ok(()) };
        let graph = self.git.graph();
        let mut ancestors = Vec::new();
        for reverted in lineage.reverted_by(revert)? {
            ancestors.extend(graph.undone_with(&reverted)?);
        }
        // A commit that gets its slot later has its descendants read again then.
        for &undone in &ancestors {
            if cache.slot_of(undone)?.is_some() {
                let authored = self.git.objects().commit(undone)?.authored;
                cache.slot(revert.id, true)?;
                let insert = "INSERT OR IGNORE INTO reverts VALUES (?, ?, ?)";
                cache.execute(insert, (undone, revert.id, authored))?;
            }
        }
        // A squash quotes its branch's messages, which do not say what a second revert undid.
        if revert.message.contains("Reapply \"") || revert.message.contains("Revert \"Revert ") {
            return Ok(());
        }
        for undone in claim.named.iter().filter_map(|named| named.id.parse().ok()) {
            if !ancestors.contains(&undone) {
                let insert = "INSERT OR IGNORE INTO squashed_reverts VALUES (?, ?)";
                cache.execute(insert, [revert.id, undone])?;
            }
        }
        Ok(())
    }

    /// Whether a commit with the author date of a reverted one is a cherry-pick of it, made after the revert.
    fn is_picked_again(&self, commit: Oid, undone: Oid, revert: Oid) -> Result<bool> {
        let objects = self.git.objects();
        let Some(original) = objects.try_commit(undone)? else { return Ok(false) };
        let twin = objects.commit(commit)?;
        Ok(twin.email == original.email
            && twin.subject() == original.subject()
            && commit != revert
            && self.git.graph().is_ancestor(revert, commit)?)
    }
}
