//! Sketches of pushed branches, by which any clone knows their squashes.

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::attach::{MOST_SKETCHED_COMMITS, sketch_branch};
use crate::git::Node;
use crate::model::entry::Stored;
use crate::model::{Entry, Oid};
use crate::store::{LinkRef, Store};

/// A branch that the remote has accepted.
#[derive(Clone, Debug)]
pub struct BranchTip {
    /// Its short name on the remote.
    pub name: String,
    pub commit: Oid,
}

/// Sketches of those branches that have a link for which `is_public` holds.
pub fn sketches(
    store: &Store,
    branches: &[BranchTip],
    is_public: impl Fn(&LinkRef) -> Result<bool>,
) -> Result<Vec<Stored>> {
    let Some(history) = Unmerged::read(store, branches)? else { return Ok(Vec::new()) };
    let mut decided = HashSet::default();
    let mut examined = HashSet::default();
    let mut sketches = Vec::new();
    for commits in branches.iter().flat_map(|branch| history.ranges(branch)) {
        for &commit in commits.iter().filter(|&&commit| examined.insert(commit)) {
            for link in store.cache()?.links_on(commit)? {
                if is_public(&link)? {
                    decided.insert(commit);
                }
            }
        }
        let has_decision = commits.iter().any(|commit| decided.contains(commit));
        if has_decision && let Some(sketch) = sketch_branch(store, &commits)? {
            sketches.push(Stored::from(Entry::Branch(sketch.into())));
        }
    }
    Ok(sketches)
}

/// The commits of the remote's branches that its default branch lacks. Git is asked once, however
/// many branches were pushed.
struct Unmerged {
    /// Each before its parents.
    nodes: Vec<Node>,
    index: HashMap<Oid, usize>,
    /// The commits that more than one branch has.
    common: HashSet<Oid>,
}

impl Unmerged {
    fn read(store: &Store, pushed: &[BranchTip]) -> Result<Option<Self>> {
        let repo = &store.git;
        let Some(code) = repo.remotes().code_remote() else { return Ok(None) };
        let defaults = repo.refs().default_branch_names(Some(&code))?;
        if pushed.iter().all(|branch| defaults.contains(&branch.name)) {
            return Ok(None);
        }
        let prefix = format!("refs/remotes/{code}/");
        let mut tips = HashMap::default();
        for (name, tip) in repo.refs().refs_under(&prefix)? {
            tips.insert(name[prefix.len()..].to_owned(), tip);
        }
        tips.extend(pushed.iter().map(|branch| (branch.name.clone(), branch.commit)));
        let bases: Vec<Oid> = defaults.iter().filter_map(|name| tips.remove(name)).collect();
        let tips: Vec<Oid> = tips.into_values().collect();
        let nodes = repo.remotes().history(&tips, &bases)?;

        // Each commit takes the number of the one branch that reaches it, or `None` for several.
        let mut owners = HashMap::<Oid, Option<usize>>::default();
        let claim = |owners: &mut HashMap<_, _>, commit: Oid, owner: Option<usize>| {
            if *owners.entry(commit).or_insert(owner) != owner {
                owners.insert(commit, None);
            }
        };
        for (number, &tip) in tips.iter().enumerate() {
            claim(&mut owners, tip, Some(number));
        }
        for node in &nodes {
            let owner = owners.get(&node.id).copied().flatten();
            for &parent in &node.parents {
                claim(&mut owners, parent, owner);
            }
        }
        Ok(Some(Self {
            index: nodes.iter().enumerate().map(|(at, node)| (node.id, at)).collect(),
            common: owners.iter().filter(|(_, owner)| owner.is_none()).map(|(&id, _)| id).collect(),
            nodes,
        }))
    }

    /// A stacked branch is squashed either together with the one below it, or after it.
    fn ranges(&self, branch: &BranchTip) -> Vec<Vec<Oid>> {
        let whole = self.range(branch.commit, &HashSet::default());
        let own = self.range(branch.commit, &self.common);
        let mut ranges: Vec<_> = whole.into_iter().chain(own).collect();
        ranges.dedup();
        ranges
    }

    /// The commits from `tip` down to `stops`, oldest first, unless they are too many to sketch.
    fn range(&self, tip: Oid, stops: &HashSet<Oid>) -> Option<Vec<Oid>> {
        let mut found = std::collections::BTreeSet::new();
        let mut waiting = vec![tip];
        while let Some(id) = waiting.pop() {
            if let Some(&at) = self.index.get(&id)
                && !stops.contains(&id)
                && found.insert(at)
            {
                waiting.extend(&self.nodes[at].parents);
            }
            if found.len() > MOST_SKETCHED_COMMITS {
                return None;
            }
        }
        Some(found.into_iter().rev().map(|at| self.nodes[at].id).collect())
    }
}
