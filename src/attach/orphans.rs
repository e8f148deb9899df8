//! Links whose commits are not in a history, indexed to be found from a commit's content.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::subject::{Subject, stamp};
use crate::git::{Commit, TreeChange};
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, weight};
use crate::model::sketch::name_print;
use crate::store::{Cache, Holder, LinkRef, Sought, View};

/// Keys of this weight make a link worth a closer look.
const WORTH_A_LOOK: u32 = 38;

#[derive(Default)]
pub struct Orphans {
    links: Vec<(LinkRef, u32)>,
    by_key: HashMap<LineHash, Vec<usize>>,
    by_stamp: HashMap<u32, Vec<usize>>,
    branches: HashMap<LineHash, Vec<i64>>,
    names: HashSet<LineHash>,
}

/// The links and branch sketches that a commit may hold.
#[derive(Default)]
pub struct Candidates {
    pub links: Vec<LinkRef>,
    pub branches: Vec<i64>,
}

impl Candidates {
    pub fn is_empty(&self) -> bool {
        self.links.is_empty() && self.branches.is_empty()
    }
}

pub fn is_orphan(link: &LinkRef, view: &View) -> bool {
    link.holder == Holder::Ledger && !view.counts(link)
}

impl Orphans {
    /// Indexes the given links, to be held against many commits.
    pub fn of(cache: &Cache, links: &[LinkRef]) -> Result<Self> {
        let (mut orphans, mut branches) = (Self::default(), HashSet::default());
        for &link in links {
            orphans.add(link, cache.sought(link.number)?);
            branches.extend(cache.branches_with(link.commit)?);
        }
        for number in branches {
            let branch = cache.branch(number)?;
            branch
                .keys()
                .into_iter()
                .for_each(|key| orphans.branches.entry(key).or_default().push(number));
            orphans.names.extend(branch.change.names.iter());
        }
        Ok(orphans)
    }

    /// Asks the cache about one commit, at a cost that follows the commit and not the ledger.
    pub fn near(cache: &Cache, view: &View, subject: &Subject) -> Result<Self> {
        let (mut orphans, mut numbers) = (Self::default(), HashSet::default());
        for key in keys(subject) {
            for owner in cache.owners(key)? {
                if owner < 0 {
                    orphans.branches.entry(key).or_default().push(-owner);
                } else {
                    numbers.insert(owner);
                }
            }
        }
        numbers.extend(cache.links_stamped(stamp(&subject.commit))?.iter().map(|link| link.number));
        for number in numbers {
            if let Some(link) = cache.link_ref(number)?.filter(|link| is_orphan(link, view)) {
                orphans.add(link, cache.sought(number)?);
            }
        }
        Ok(orphans)
    }

    fn add(&mut self, link: LinkRef, Sought { stamp, keys, names }: Sought) {
        keys.iter().for_each(|&key| self.by_key.entry(key).or_default().push(self.links.len()));
        self.by_stamp.entry(stamp).or_default().push(self.links.len());
        self.names.extend(names.iter());
        self.links.push((link, weight(&keys)));
    }

    pub fn has_stamp_of(&self, commit: &Commit) -> bool {
        self.by_stamp.contains_key(&stamp(commit))
    }

    /// Whether a changed file could hold an orphan's lines. A new file may be one renamed since.
    pub fn may_be_in(&self, file: &TreeChange) -> bool {
        file.old.is_none() || self.names.contains(&name_print(&file.path))
    }

    /// Where a commit deletes one of the orphans' files, any file that it adds may be its new name.
    pub fn follow_renames(&mut self, files: &[TreeChange]) {
        if files.iter().any(|file| file.new.is_none() && self.may_be_in(file)) {
            self.names.extend(
                files.iter().filter(|file| file.old.is_none()).map(|file| name_print(&file.path)),
            );
        }
    }

    pub fn candidates(&self, subject: &Subject) -> Candidates {
        let (mut hits, mut branches) = (HashMap::<usize, u32>::default(), Vec::new());
        for key in keys(subject) {
            self.by_key
                .get(&key)
                .into_iter()
                .flatten()
                .for_each(|&link| *hits.entry(link).or_default() += key.weight());
            branches.extend(self.branches.get(&key).into_iter().flatten());
        }
        hits.retain(|&link, &mut hit| hit >= WORTH_A_LOOK || hit * 2 >= self.links[link].1);
        hits.extend(
            self.by_stamp.get(&stamp(&subject.commit)).into_iter().flatten().map(|&link| (link, 0)),
        );
        branches.sort_unstable();
        branches.dedup();
        Candidates { links: hits.into_keys().map(|link| self.links[link].0).collect(), branches }
    }
}

fn keys(subject: &Subject) -> impl Iterator<Item = LineHash> {
    subject
        .outline
        .added
        .union(&subject.outline.removed)
        .copied()
        .chain([blob_hash(subject.commit.tree)])
}
