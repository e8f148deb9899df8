//! Weighs the links that a commit may hold against each other, and carries those that it does.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::Hints;
use super::branches::squashed_into;

use super::evidence::{Case, is_sure};
use super::orphans::{Candidates, is_orphan};
use super::project::{self, Fate, Source};
use super::subject::{Subject, stamp};
use crate::git::{Commit, Move, MoveKind};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Branch, Detach, Id, Link, Oid, Origin, Sketch};
use crate::store::{Cache, Holder, Store, View};
use crate::track::locate::CONVINCING;

pub struct Judge<'a> {
    store: &'a Store,
    cache: &'a Cache,
    view: &'a View,
    pub hints: &'a Hints,
    /// HEAD's latest moves, read when first needed.
    moves: Option<Vec<Move>>,
    links: HashMap<i64, Rc<Link>>,
    branches: HashMap<i64, Rc<Branch>>,
    /// For each record that counts here already, the telling lines that it holds.
    held: HashMap<Id, Option<Rc<HashSet<LineHash>>>>,
    pub carried: Vec<Link>,
}

impl<'a> Judge<'a> {
    pub fn new(store: &'a Store, view: &'a View, hints: &'a Hints) -> Result<Self> {
        let (links, branches, held) = Default::default();
        Ok(Self {
            store,
            cache: store.cache()?,
            view,
            hints,
            moves: None,
            links,
            branches,
            held,
            carried: Vec::new(),
        })
    }

    /// Carries to the subject those of the candidates, and of their branches' links, that it holds.
    pub fn examine(&mut self, subject: &Subject, candidates: Candidates) -> Result<()> {
        let mut cases = self.cases(subject, candidates)?;
        if cases.is_empty() {
            return Ok(());
        }
        let fates = project(subject, &cases, false);
        let is_sure: Vec<_> = cases
            .iter()
            .zip(&fates)
            .map(|(case, fates)| is_sure(&self.store.git, subject, case, fates))
            .collect();
        // Once a commit is known to hold part of a branch, less is asked of the branch's other links.
        let mut kin = HashSet::default();
        for (case, _) in cases.iter().zip(&is_sure).filter(|(_, sure)| **sure) {
            kin.extend(self.cache.branches_with(case.of.commit)?);
        }
        let mut verdicts = Vec::new();
        for ((case, fates), sure) in cases.iter().zip(&fates).zip(is_sure) {
            let survives = fates
                .iter()
                .any(|fate| fate.found >= CONVINCING || (fate.found >= 10 && fate.sides > 0));
            let is_kin = || {
                Ok::<_, miette::Report>(
                    self.cache
                        .branches_with(case.of.commit)?
                        .iter()
                        .any(|branch| kin.contains(branch)),
                )
            };
            verdicts.push((sure || (survives && is_kin()?)) && !self.is_barred(subject, case)?);
        }
        let mut verdicts = verdicts.into_iter();
        cases.retain(|_| verdicts.next() == Some(true));
        // Again without the losers, which may have taken lines from the winners.
        for (case, fates) in cases.iter().zip(project(subject, &cases, true)) {
            self.carry(subject, case, &fates)?;
        }
        Ok(())
    }

    fn cases(
        &mut self,
        subject: &Subject,
        Candidates { mut links, mut branches }: Candidates,
    ) -> Result<Vec<Case>> {
        let (id, stamp) = (subject.commit.id, stamp(&subject.commit));
        let amended = self.amended_into(id);
        links
            .extend(amended.map(|old| self.cache.links_on(old)).transpose()?.into_iter().flatten());

        let mut is_one_commit = false;
        for link in &links {
            is_one_commit |= self
                .link(link.number)
                .map(|link| link.stamp == stamp && link.change == *subject.sketch())?;
        }
        if !is_one_commit {
            for link in &links {
                branches.extend(self.cache.branches_with(link.commit)?);
            }
        }
        branches.sort_unstable();
        branches.dedup();
        let (mut squashed, mut commits, mut outside) =
            (HashMap::default(), HashSet::default(), HashSet::default());
        let candidate_commits: HashSet<_> = links.iter().map(|link| link.commit).collect();
        for number in branches {
            let branch = self.branch(number)?;
            if let Some(range) = squashed_into(&self.store.git, &branch, subject)? {
                let whole = range.len() == branch.commits.len();
                let left_out = Rc::new(if whole {
                    branch.change.lacking_in(&subject.outline)
                } else {
                    Sketch::default()
                });
                outside.extend(branch.commits.iter().copied());
                squashed
                    .extend(branch.commits[range].iter().map(|&commit| (commit, left_out.clone())));
            } else if !is_one_commit
                && branch.commits.iter().any(|commit| candidate_commits.contains(commit))
            {
                commits.extend(branch.commits.iter().copied());
            }
        }
        for &commit in commits.iter().chain(squashed.keys()) {
            links.extend(self.cache.links_on(commit)?);
        }
        // The trees show exactly which of a branch's commits these are, and so which they are not.
        links.retain(|link| {
            is_orphan(link, self.view)
                && (squashed.contains_key(&link.commit) || !outside.contains(&link.commit))
        });
        links.sort_by_key(|link| link.number);
        links.dedup_by_key(|link| link.number);

        let mut cases = Vec::new();
        for of in links {
            let link = self.link(of.number)?;
            let same_commit = link.stamp == stamp || amended == Some(of.commit);
            cases.push(Case {
                of,
                link,
                held: self.held(of.record)?,
                same_commit,
                squashed: squashed.get(&of.commit).cloned(),
            });
        }
        Ok(best_versions(subject, cases))
    }

    fn carry(&mut self, subject: &Subject, case: &Case, fates: &[Fate]) -> Result<()> {
        let (repo, record) = (&self.store.git, case.of.record);
        let anchors = project::anchors(repo, subject, &case.link.anchors, fates)?;
        let is_there = |link: &Link| link.record == record && link.commit == subject.commit.id;
        let on_commit = self
            .cache
            .links_on(subject.commit.id)?
            .iter()
            .any(|link| link.record == record && link.holder != Holder::File);
        let adds_lines = fates.iter().any(|fate| fate.found > 0);
        let lost_its_code =
            anchors.is_empty() && !case.link.anchors.is_empty() && case.squashed.is_none();
        if lost_its_code || !adds_lines && (on_commit || self.carried.iter().any(is_there)) {
            return Ok(());
        }
        let is_ours = self.is_own_rewrite(&subject.commit, case)?;
        let link = subject.link(
            repo,
            record,
            if is_ours { Origin::Rewrite } else { Origin::Content },
            anchors,
        )?;
        let mut held = self.held(record)?.as_deref().cloned().unwrap_or_default();
        held.extend(telling(&link.anchors));
        self.held.insert(record, Some(Rc::new(held)));
        self.carried.push(Link {
            from: Some(case.of.id),
            overrides: case.link.overrides.clone(),
            ..link
        });
        Ok(())
    }

    /// Whether the commit was detached from the record, or came before the link's own commit.
    fn is_barred(&mut self, subject: &Subject, case: &Case) -> Result<bool> {
        let (repo, commit) = (&self.store.git, &subject.commit);
        let reported = self.hints.rewritten.contains(&(case.of.commit, commit.id));
        // A squash may hold the detached commit and, in its own right, the one that the record belongs to.
        let stands_apart = |detach: &Detach| {
            case.squashed.is_some()
                || (case.link.origin == Origin::Manual && case.link.change != detach.change)
        };
        for (id, detach) in self.cache.detaches(case.of.record)? {
            let is_its_rewrite = !reported
                && !stands_apart(&detach)
                && (detach.change.is_within(&subject.outline) || detach.change.weight() == 0);
            if !case.link.overrides.contains(&id) && (detach.commit == commit.id || is_its_rewrite)
            {
                return Ok(true);
            }
        }
        if case.squashed.is_some() || commit.committed > case.link.time {
            return Ok(false);
        }
        // Picking a reverted commit again makes a twin of its own ancestor.
        if case.same_commit {
            return repo.graph().is_ancestor(commit.id, case.of.commit);
        }
        let mut known = vec![Some(case.of.commit), case.link.parent];
        for number in self.cache.branches_with(case.of.commit)? {
            let branch = self.branch(number)?;
            known.extend([
                branch.base,
                branch.commits.iter().find(|&&own| own == commit.id).copied(),
            ]);
        }
        for later in known.into_iter().flatten() {
            if repo.graph().is_ancestor(commit.id, later)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn moves(&mut self) -> Result<&[Move]> {
        const RECENT: usize = 2048;
        if self.moves.is_none() {
            self.moves = Some(self.store.git.refs().reflog("HEAD", RECENT)?);
        }
        Ok(self.moves.as_deref().unwrap_or_default())
    }

    /// Whether the commit is the link's author's own rewrite, which may be the first to publish the record.
    fn is_own_rewrite(&mut self, commit: &Commit, case: &Case) -> Result<bool> {
        if case.link.origin == Origin::Content || case.link.stamp == stamp(commit) {
            return Ok(case.link.origin != Origin::Content);
        }
        // Once someone else is known to have made the same change, this may be a rewrite of theirs.
        for other in self.cache.links_of(case.of.record)? {
            if other.carried && self.link(other.number)?.origin == Origin::Content {
                return Ok(false);
            }
        }
        let repo = &self.store.git;
        let Some(source) = repo
            .objects()
            .try_commit(case.of.commit)?
            .filter(|source| source.email == commit.email)
        else {
            return Ok(false);
        };
        let keeps_its_date = source.authored == commit.authored || case.squashed.is_some();
        let is_hinted = self.hints.committed && repo.refs().head()? == Some(commit.id);
        let made = self.moves()?.iter().rfind(|step| step.to == commit.id).map(|step| step.kind);
        Ok(match made {
            Some(MoveKind::Commit | MoveKind::Revert) => true,
            Some(MoveKind::Amend | MoveKind::Replay) => keeps_its_date || case.same_commit,
            Some(MoveKind::Jump) | None => is_hinted,
        })
    }

    /// The commit that `commit` is an amend of.
    fn amended_into(&self, commit: Oid) -> Option<Oid> {
        let hinted =
            self.hints.rewritten.iter().find(|&&(_, new)| self.hints.amended && new == commit);
        hinted.map(|&(old, _)| old)
    }

    fn link(&mut self, number: i64) -> Result<Rc<Link>> {
        if !self.links.contains_key(&number) {
            self.links.insert(number, self.cache.link(number)?.into());
        }
        Ok(self.links[&number].clone())
    }

    fn branch(&mut self, number: i64) -> Result<Rc<Branch>> {
        if !self.branches.contains_key(&number) {
            self.branches.insert(number, self.cache.branch(number)?.into());
        }
        Ok(self.branches[&number].clone())
    }

    fn held(&mut self, record: Id) -> Result<Option<Rc<HashSet<LineHash>>>> {
        if !self.held.contains_key(&record) {
            let mut held = None::<HashSet<_>>;
            for link in self.cache.links_of(record)? {
                if link.holder != Holder::File && self.view.counts(&link) {
                    held.get_or_insert_default()
                        .extend(telling(&self.cache.anchors_of(link.number)?));
                }
            }
            self.held.insert(record, held.map(Rc::new));
        }
        Ok(self.held[&record].clone())
    }
}

fn telling(anchors: &[Anchor]) -> impl Iterator<Item = LineHash> {
    anchors.iter().flat_map(Anchor::own_lines).filter(|print| print.is_telling())
}

/// Each amend and rebase leaves another link behind. Keeps the one that fits best, oldest commit first.
fn best_versions(subject: &Subject, mut cases: Vec<Case>) -> Vec<Case> {
    let present = |case: &Case| -> HashSet<_> {
        telling(&case.link.anchors).filter(|print| subject.outline.added.contains(print)).collect()
    };
    cases.sort_by_cached_key(|case| {
        let lacking = case.link.change.lacking_in(&subject.outline).weight();
        (
            Reverse(present(case).len()),
            case.squashed.is_none(),
            !case.same_commit,
            lacking,
            case.link.origin == Origin::Content,
            Reverse((case.of.order, case.of.number)),
        )
    });
    let mut chosen = HashMap::<Id, HashSet<LineHash>>::default();
    cases.retain(|case| {
        let (lines, is_first) = (present(case), !chosen.contains_key(&case.of.record));
        let known = chosen.entry(case.of.record).or_default();
        let keep = is_first || lines.difference(known).count() * 2 > lines.len();
        known.extend(lines.into_iter().filter(|_| keep));
        keep
    });
    cases.sort_by_key(|case| (case.of.order, case.of.commit));
    cases
}

fn project(subject: &Subject, cases: &[Case], accepted: bool) -> Vec<Vec<Fate>> {
    let nothing = HashSet::default();
    let groups = cases.chunk_by(|a, b| a.of.commit == b.of.commit).enumerate();
    let sources = groups
        .flat_map(|(group, cases)| cases.iter().map(move |case| (group, case)))
        .map(|(group, case)| Source {
            anchors: &case.link.anchors,
            order: group,
            is_held: accepted,
            trusting: accepted || case.same_commit || case.squashed.is_some(),
            own_rewrite: case.same_commit && case.squashed.is_none(),
            held: case.held.as_deref().unwrap_or(&nothing),
        });
    project::own_spans(subject, &sources.collect::<Vec<_>>())
}
