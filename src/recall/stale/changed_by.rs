//! Chooses, for a stale decision, which of its anchors to follow and what to ask of them.

use miette::Result;

use super::MOST_FILES;
use crate::model::{Anchor, Decision, Id, LineRange, Oid, Target, lines};
use crate::recall::Staleness;
use crate::recall::culprit::{Culprits, Wording};

/// Of the commits that removed a decision's code, the latest among this many is named.
const MOST_SUSPECTS: usize = 3;

impl Staleness<'_> {
    /// The commit that changed a decision's lines at a place, or that removed the last of its code.
    pub fn changed_by(&self, decision: &Decision, place: &Target) -> Result<Option<Oid>> {
        let Some(tip) = self.recall.tip() else { return Ok(None) };
        // Broad decisions are on most lines, and blame is too slow to be asked that often.
        let may_blame = decision.is_narrow();
        self.culprit(
            &mut Culprits::new(&self.recall.store.git, tip, true),
            decision,
            place,
            may_blame,
        )
    }

    pub(super) fn culprit(
        &self,
        culprits: &mut Culprits<'_>,
        decision: &Decision,
        place: &Target,
        may_blame: bool,
    ) -> Result<Option<Oid>> {
        if decision.is_gone() {
            return self.remover(culprits, decision.id);
        }
        let text = self.recall.text(&place.path)?.unwrap_or_default();
        let range = place.lines.map(LineRange::indexes).unwrap_or_default();
        let wording = lines::list(&text).get(range.clone()).unwrap_or_default().concat();
        if !culprits.is_committed(&place.path, &wording)? {
            return Ok(None);
        }
        let mut anchors = self.anchors_in_use(decision.id)?;
        let has_moved = !anchors.iter().any(|(_, anchor)| anchor.path == place.path);
        if !has_moved {
            anchors.retain(|(_, anchor)| anchor.path == place.path);
        }
        // Lines that moved are new to their file, so there it would be the move that is found.
        if !has_moved || !decision.is_narrow() {
            let sources = if has_moved { MOST_FILES } else { 1 };
            for (made_on, anchor) in anchors.iter().take(sources) {
                let writer = culprits.of_wording(*made_on, &anchor.path, &place.path, &wording)?;
                if writer.is_some() {
                    return Ok(writer);
                }
            }
        }
        let wording = Wording { text: &wording, near: range.start };
        for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
            // The commit that first edited a broad decision may have nothing to do with these lines.
            let culprit = if decision.is_narrow() {
                culprits.of_change(*made_on, anchor)?.commit
            } else {
                culprits.of_change_beside(*made_on, anchor, wording)?
            };
            if culprit.is_some() {
                return Ok(culprit);
            }
        }
        // An amend or a squash edited the lines, and folded that into the decision's own commit.
        let was_edited = |anchor: &Anchor| anchor.spans.iter().any(|span| span.edited);
        if let Some((own, _)) = anchors.iter().find(|(_, anchor)| was_edited(anchor)) {
            return Ok(Some(*own));
        }
        match anchors.first() {
            Some((made_on, _)) if may_blame => {
                culprits.of_rewriting(*made_on, &place.path, wording)
            }
            _ => Ok(None),
        }
    }

    fn remover(&self, culprits: &mut Culprits<'_>, id: Id) -> Result<Option<Oid>> {
        let mut suspects = Vec::new();
        for (made_on, anchor) in self.anchors_in_use(id)?.iter().take(MOST_FILES) {
            if let Some(commit) = culprits.of_last_removal(*made_on, anchor)? {
                suspects.push((self.recall.store.git.objects().commit(commit)?.committed, commit));
            }
            if suspects.len() == MOST_SUSPECTS {
                break;
            }
        }
        Ok(suspects.into_iter().max().map(|(_, commit)| commit))
    }
}
