//! Picks the orphans that a commit may hold. It is the same for one commit and for a whole history.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::Hints;
use super::branches::squashed_into;
use super::commit_diff::{CommitDiff, commit_identity};
use super::placed::{Placed, Placements, own_telling_lines};
use crate::git::Repo;
use crate::model::anchor::blob_hash;
use crate::model::lines::LineHash;
use crate::model::{Link, Oid, Origin, Sketch};
use crate::store::{BranchRow, LinkRef};
use crate::track::similarity::Share;

/// An orphan, with what is known of it and a commit before its lines are looked for.
pub struct Candidate {
    pub of: LinkRef,
    pub link: Rc<Link>,
    /// What its record has in this history already.
    pub placed: Rc<Placed>,
    /// The commit has the same author, date and subject as the link's, or amended it.
    pub is_same_commit: bool,
    /// If the commit is a squash of a branch that had the link: what it left out of that branch.
    pub left_out_by_squash: Option<Rc<Sketch>>,
}

impl Candidate {
    pub fn is_squashed(&self) -> bool {
        self.left_out_by_squash.is_some()
    }
}

/// The candidates for a commit, oldest commit first.
pub fn candidates(
    repo: &Repo,
    placements: &mut Placements<'_>,
    hints: &Hints,
    diff: &CommitDiff,
    may_hold: &dyn Fn(&LinkRef) -> bool,
) -> Result<Vec<Candidate>> {
    let cache = placements.cache;
    let identity = commit_identity(&diff.commit);
    let amended = hints.amended_into(diff.commit.id);
    let mut links = cache.orphans_with_identity(identity)?;
    if let Some(old) = amended {
        links.extend(cache.links_on(old)?);
    }
    let mut branches = cache.branches_with_key(blob_hash(diff.commit.tree))?;
    let mut by_content = Vec::new();
    if repo.objects().shallow_boundary()?.contains(&diff.commit.id) {
        // It stands for all of the history behind it, deletions included.
        by_content = cache.all_links()?;
    } else {
        for &key in diff.lines.added.union(&diff.lines.removed) {
            by_content.extend(cache.orphans_with_key(key)?);
            branches.extend(cache.branches_with_key(key)?);
        }
    }
    links.retain(|link| placements.is_orphan(link));
    by_content.retain(may_hold);
    links.extend(open_ones(placements, by_content)?);

    // A commit that is a copy of one commit is no squash of that commit's branch.
    let mut is_a_copy = false;
    for link in &links {
        let link = placements.link(link.row)?;
        is_a_copy |= link.commit_identity == identity && link.change == *diff.sketch();
    }
    let suggested: HashSet<_> = links.iter().map(|link| link.commit).collect();
    if !is_a_copy {
        for &commit in &suggested {
            branches.extend(cache.branches_with(commit)?);
        }
    }
    let related = related_commits(repo, placements, diff, branches, &suggested)?;
    let kin = related.kin.iter().filter(|_| !is_a_copy);
    for &commit in kin.chain(related.squashed.keys()) {
        links.extend(open_ones(placements, cache.links_on(commit)?)?);
    }
    links.retain(|link| {
        related.squashed.contains_key(&link.commit) || !related.left_behind.contains(&link.commit)
    });
    links.sort_by_key(|link| link.id);
    links.dedup_by_key(|link| link.id);

    let mut candidates = Vec::new();
    for of in links {
        let link = placements.link(of.row)?;
        candidates.push(Candidate {
            of,
            placed: placements.of(of.record)?,
            is_same_commit: link.commit_identity == identity || amended == Some(of.commit),
            left_out_by_squash: related.squashed.get(&of.commit).cloned(),
            link,
        });
    }
    Ok(best_versions(diff, candidates))
}

/// Those of the links that are open orphans, each once.
pub fn open_ones(placements: &mut Placements<'_>, mut links: Vec<LinkRef>) -> Result<Vec<LinkRef>> {
    links.sort_by_key(|link| link.row);
    links.dedup_by_key(|link| link.row);
    let mut open = Vec::new();
    for link in links {
        if placements.is_orphan(&link) && placements.is_open(&link)? {
            open.push(link);
        }
    }
    Ok(open)
}

/// What sketched branches say of a commit.
#[derive(Default)]
struct Related {
    /// The commits that it is a squash of, each with what it left out of their branch.
    squashed: HashMap<Oid, Rc<Sketch>>,
    /// The other commits of those branches. The trees show that it does not hold them.
    left_behind: HashSet<Oid>,
    /// The commits of other branches that have a suggested commit.
    kin: HashSet<Oid>,
}

fn related_commits(
    repo: &Repo,
    placements: &mut Placements<'_>,
    diff: &CommitDiff,
    mut rows: Vec<BranchRow>,
    suggested: &HashSet<Oid>,
) -> Result<Related> {
    rows.sort_unstable();
    rows.dedup();
    let mut related = Related::default();
    for row in rows {
        let branch = placements.branch(row)?;
        let Some(range) = squashed_into(repo, &branch, diff)? else {
            if branch.commits.iter().any(|commit| suggested.contains(commit)) {
                related.kin.extend(&branch.commits);
            }
            continue;
        };
        let is_whole = range.len() == branch.commits.len();
        let left_out = Rc::new(if is_whole {
            branch.change.lacking_in(&diff.lines)
        } else {
            Sketch::default()
        });
        for &commit in &branch.commits[range] {
            // Of several sketches of a commit, the one that fits best, whichever came first.
            let rank =
                |sketch: &Sketch| (sketch.weight(), sketch.added.to_vec(), sketch.removed.to_vec());
            let known = related.squashed.entry(commit).or_insert_with(|| left_out.clone());
            if rank(&left_out) < rank(known) {
                *known = left_out.clone();
            }
        }
        related.left_behind.extend(&branch.commits);
    }
    Ok(related)
}

/// Each amend and rebase leaves another link behind. Keeps the one that fits best, and any other
/// whose lines are mostly different ones.
fn best_versions(diff: &CommitDiff, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let present = |candidate: &Candidate| -> HashSet<LineHash> {
        own_telling_lines(&candidate.link.anchors)
            .filter(|line| diff.lines.added.contains(line))
            .collect()
    };
    candidates.sort_by_cached_key(|candidate| {
        (
            Reverse(present(candidate).len()),
            !candidate.is_squashed(),
            !candidate.is_same_commit,
            candidate.link.change.lacking_in(&diff.lines).weight(),
            candidate.link.origin == Origin::Content,
            Reverse(candidate.of.order),
        )
    });
    let mut chosen = HashMap::<_, HashSet<LineHash>>::default();
    candidates.retain(|candidate| {
        let lines = present(candidate);
        let purpose = (candidate.of.record, candidate.link.confirms);
        if let Some(known) = chosen.get(&purpose) {
            let share = Share::of(lines.iter().copied(), |it| known.contains(&it));
            if lines.is_empty() || share.is_most() {
                return false;
            }
        }
        chosen.entry(purpose).or_default().extend(lines);
        true
    });
    candidates.sort_by_key(|candidate| (candidate.of.order, candidate.of.commit));
    candidates
}
