//! What counts as evidence that a commit holds a link's change. When unsure, it does not.

use std::rc::Rc;

use foldhash::HashSet;

use super::project::Fate;
use super::subject::Subject;
use crate::git::Repo;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Link, Sketch};
use crate::store::LinkRef;
use crate::track::locate::CONVINCING;

/// One link, with what is known of it before its lines are looked for.
pub struct Case {
    pub of: LinkRef,
    pub link: Rc<Link>,
    pub held: Option<Rc<HashSet<LineHash>>>,
    /// The commit has the same author, date and subject, or amended the link's.
    pub same_commit: bool,
    /// The commit is a squash of a branch that held the link. This is what it left out of that branch.
    pub squashed: Option<Rc<Sketch>>,
}

/// Whether the commit holds the link's change, on the link's own evidence.
pub fn is_sure(repo: &Repo, subject: &Subject, case: &Case, fates: &[Fate]) -> bool {
    let Case { link, same_commit, .. } = case;
    let sum = |part: fn(&Fate) -> u32| fates.iter().map(part).sum::<u32>();
    let (whole, found) = (sum(|fate| fate.weight), sum(|fate| fate.found));
    let at_home = sum(|fate| if fate.at_home { fate.found } else { 0 });
    let in_context = fates.iter().any(|fate| fate.at_home && fate.sides > 0);
    let added: u32 = subject.outline.added.iter().map(|print| print.weight()).sum();

    // A shallow clone's boundary seems to add every line, and shows no removals.
    let at_boundary = repo
        .objects()
        .shallow_boundary()
        .is_ok_and(|boundary| boundary.contains(&subject.commit.id));
    let only_moved_code = link
        .change
        .added
        .iter()
        .any(|print| print.is_telling() && link.change.removed.contains(print));
    let is_still_there = |anchor: &Anchor| {
        matches!(repo.objects().place(subject.commit.tree, &anchor.path), Ok(Some(_)))
    };
    let is_elsewhere = (at_boundary && only_moved_code)
        || (at_home == 0 && link.anchors.iter().any(is_still_there));
    let mostly = match at_home * 2 >= found {
        true => {
            found * 2 >= whole
                && (found >= 2 * CONVINCING
                    || (in_context && (found >= CONVINCING || found == whole)))
        }
        // In another file, a licence header alone would pass for most of a small one.
        false => {
            whole - found < 10
                && !is_elsewhere
                && (found >= 2 * CONVINCING || fates.iter().any(|fate| fate.in_place))
        }
    };
    // One piece of a split commit.
    let is_a_piece = at_home >= CONVINCING && found * 10 >= added * 7;
    if case.held.is_some() {
        // The record is here already. Only more of its lines, or another of its commits, add to that.
        let is_another = *same_commit && link.change.is_within(&subject.outline);
        return is_another
            || (found >= CONVINCING && (mostly || is_a_piece))
            || (found > 0 && case.squashed.is_some());
    }
    if let Some(left_out) = &case.squashed {
        let was_left_out = left_out
            .added
            .iter()
            .any(|print| link.change.added.contains(print) && print.is_telling())
            || left_out
                .removed
                .iter()
                .any(|print| link.change.removed.contains(print) && print.is_telling());
        return found > 0 || !was_left_out;
    }
    if whole > 0 {
        let in_its_place =
            fates.iter().any(|fate| fate.same_name && (fate.found > 0 || fate.edited));
        return mostly || is_a_piece || (*same_commit && in_its_place);
    }

    if at_boundary {
        return link.time <= subject.commit.committed
            && link.change.has_happened_in(&subject.outline);
    }

    // The link has no lines of its own: a deletion, old code explained, a whole file, or no code.
    let lacking = link.change.lacking_in(&subject.outline);
    let same_files = lacking.names.len() < link.change.names.len()
        || (link.change.names.is_empty() && subject.changes.is_empty());
    let same_version = |anchor: &Anchor| {
        anchor.blob.is_some()
            && subject.change(&anchor.path).is_some_and(|change| change.new_blob == anchor.blob)
    };
    (*same_commit && same_files)
        || link.anchors.iter().any(same_version)
        || (link.change.is_within(&subject.outline) && is_no_coincidence(subject, link))
}

/// A small change must be a deletion at the same place, or be most of the commit.
fn is_no_coincidence(subject: &Subject, link: &Link) -> bool {
    let context = |anchors: &[Anchor]| -> HashSet<_> {
        let places = anchors
            .iter()
            .flat_map(|anchor| &anchor.spans)
            .filter(|span| span.len == 0 && !span.old);
        places
            .flat_map(|span| span.around.iter().copied())
            .filter(|&print| print != LineHash::BLANK)
            .collect()
    };
    let ours = context(&link.anchors);
    match ours.len() {
        _ if link.change.weight() >= 2 * CONVINCING => true,
        0 => link.change.is_most_of(&subject.outline),
        places => {
            context(&Anchor::deletions(&subject.changes)).intersection(&ours).count() * 2 >= places
        }
    }
}
