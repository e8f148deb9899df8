//! Keeps a decision about a whole file off a later file that only has its name.

use miette::Result;

use super::Recall;
use super::likeness::{are_alike, share};
use crate::model::{Anchor, Oid};
use crate::store::AnchorRef;
use crate::track::locate::Haystack;

impl Recall<'_> {
    /// Whether the file that an anchor was about was deleted, and another one took its name.
    pub(super) fn has_lost_its_name(
        &self,
        of: &AnchorRef,
        anchor: &Anchor,
        file: &Haystack,
    ) -> Result<bool> {
        let repo = &self.store.git;
        let kept = anchor.sample.iter().filter(|&&print| file.has(print)).count();
        let is_in_doubt = kept * 2 <= anchor.sample.len() && repo.objects().has(of.link.commit);
        let Some((tip, blob)) = self.tip.zip(anchor.blob).filter(|_| is_in_doubt) else {
            return Ok(false);
        };
        let blob_at = |commit| repo.objects().blob_at(repo.objects().tree_of(commit)?, &of.path);
        if blob_at(tip)? == Some(blob) {
            return Ok(false);
        }
        let name = format!("name of {}", of.number);
        let is_behind = |&(at, _): &(Oid, bool)| repo.graph().is_ancestor(at, tip).unwrap_or(false);
        let known = self.store.memo(&name, is_behind)?;
        let is_lost = match known {
            Some((at, is_lost)) if at == tip => return Ok(is_lost),
            // Much cheaper than asking history, and enough for a file that has only grown old.
            _ if share(repo, Some(blob), blob_at(tip)?, 25)? => false,
            Some((at, is_lost))
                if repo.graph().comings_and_goings(&of.path, at, tip).is_empty() =>
            {
                is_lost
            }
            _ => match repo.graph().comings_and_goings(&of.path, of.link.commit, tip)[..] {
                [] => false,
                [_] => blob_at(tip)?.is_none(),
                [went, .., came] => {
                    let before = repo.objects().commit(went)?.parents.first().copied().map(blob_at);
                    !are_alike(repo, before.transpose()?.flatten(), blob_at(came)?)?
                }
            },
        };
        self.memos.add(name, &(tip, is_lost));
        Ok(is_lost)
    }
}
