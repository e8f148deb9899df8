//! Walks over history, each as short as its question allows.

use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::{Commit, GitError, Graph, OrGit, Repo, from_gix, to_gix};
use crate::model::{Oid, stated};

/// How many commits a walk goes on past its end, in case one of them had a wrong clock.
const SLOP: usize = 100;

/// How one history differs from another. Both lists are newest first.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    pub gained: Vec<Oid>,
    pub lost: Vec<Oid>,
}

/// Commits waiting to be visited, newest first, then in the order they were met.
struct Frontier<'a> {
    repo: &'a Repo,
    graph: Option<gix::commitgraph::Graph>,
    queue: BinaryHeap<(i64, std::cmp::Reverse<usize>, Oid, Vec<Oid>)>,
    met: usize,
}

impl<'a> Frontier<'a> {
    fn new(repo: &'a Repo) -> Self {
        let graph = repo.gix.commit_graph_if_enabled().ok().flatten();
        Self { repo, graph, queue: BinaryHeap::new(), met: 0 }
    }

    /// Queues a commit, unless this clone lacks it.
    fn push(&mut self, id: Oid) -> Result<()> {
        let graph = self.graph.as_ref().filter(|_| self.repo.objects().could_have(id));
        let graphed = graph.and_then(|graph| {
            let commit = graph.commit_by_id(to_gix(id))?;
            let parents = commit.iter_parents().flatten().map(|at| from_gix(graph.id_at(at)));
            Some((commit.committer_timestamp() as i64, parents.collect()))
        });
        let read = || {
            Ok::<_, miette::Report>(
                self.repo.objects().try_commit(id)?.map(|c| (c.committed, c.parents)),
            )
        };
        if let Some((time, parents)) = graphed.map_or_else(read, |found| Ok(Some(found)))? {
            self.met += 1;
            self.queue.push((time, std::cmp::Reverse(self.met), id, parents));
        }
        Ok(())
    }

    fn tree_of(&self, id: Oid) -> Result<Oid> {
        let graphed = self.graph.as_ref().and_then(|graph| graph.commit_by_id(to_gix(id)));
        graphed.map_or_else(
            || self.repo.objects().tree_of(id),
            |commit| Ok(from_gix(commit.root_tree_id())),
        )
    }

    fn pop(&mut self) -> Option<(i64, Oid, Vec<Oid>)> {
        self.queue.pop().map(|(time, _, id, parents)| (time, id, parents))
    }
}

impl Graph<'_> {
    /// Visits the commits that `tips` reach, newest first, back to about the time `since`,
    /// for as long as `visit` returns true.
    pub fn walk_since(
        &self,
        tips: &[Oid],
        since: i64,
        mut visit: impl FnMut(Oid, i64) -> bool,
    ) -> Result<()> {
        let (mut frontier, mut seen) = (Frontier::new(self.repo), HashSet::default());
        let (mut next, mut older) = (tips.to_vec(), 0);
        loop {
            for id in next.into_iter().filter(|&id| seen.insert(id)) {
                frontier.push(id)?;
            }
            let Some((time, id, parents)) = frontier.pop() else { return Ok(()) };
            older = if time < since { older + 1 } else { 0 };
            if older > SLOP || !visit(id, time) {
                return Ok(());
            }
            next = parents;
        }
    }

    /// The trees before and after each of the newest commits, less merges and first commits.
    pub fn recent_steps(&self, tip: Oid, commits: usize) -> Result<Vec<(Oid, Oid)>> {
        let (mut frontier, mut seen) = (Frontier::new(self.repo), HashSet::default());
        let mut steps = Vec::new();
        frontier.push(tip)?;
        for _ in 0..commits {
            let Some((_, id, parents)) = frontier.pop() else { break };
            if let [parent] = parents[..]
                && self.repo.objects().has(parent)
            {
                steps.push((frontier.tree_of(parent)?, frontier.tree_of(id)?));
            }
            parents
                .into_iter()
                .filter(|&id| seen.insert(id))
                .try_for_each(|id| frontier.push(id))?;
        }
        Ok(steps)
    }

    /// A commit and its first parents with their times, newest first, back to the first one older than `since`.
    pub fn first_parents(&self, tip: Oid, since: i64) -> Result<Vec<(Oid, i64)>> {
        let (mut frontier, mut chain) = (Frontier::new(self.repo), Vec::new());
        frontier.push(tip)?;
        while let Some((time, id, parents)) = frontier.pop() {
            chain.push((id, time));
            if let Some(&parent) = parents.first().filter(|_| time >= since) {
                frontier.push(parent)?;
            }
        }
        Ok(chain)
    }

    /// Which of these commits, each given with its time, `tips` reach.
    pub fn reachable(&self, tips: &[Oid], commits: &[(Oid, i64)]) -> Result<HashSet<Oid>> {
        const DAY: i64 = 24 * 60 * 60;
        let (mut wanted, mut found) = (HashMap::default(), HashSet::default());
        for &(id, time) in commits {
            if tips.contains(&id) {
                found.insert(id);
            } else if self.repo.objects().has(id) {
                wanted.insert(id, time);
            }
        }
        if let Some(&oldest) = wanted.values().min() {
            self.walk_since(tips, oldest.saturating_sub(DAY), |id, _| {
                if wanted.remove(&id).is_some() {
                    found.insert(id);
                }
                !wanted.is_empty()
            })?;
        }
        Ok(found)
    }

    /// The commits that only `new` reaches, and those that only `old` does.
    pub fn difference(&self, old: &[Oid], new: &[Oid]) -> Result<Difference> {
        const OLD: u8 = 1;
        const NEW: u8 = 2;
        const BOTH: u8 = 3;
        match (old, new) {
            _ if old == new => return Ok(Difference::default()),
            (&[_], &[tip]) if self.repo.objects().commit(tip)?.parents == old => {
                return Ok(Difference { gained: vec![tip], lost: Vec::new() });
            }
            _ => {}
        }
        let (mut frontier, mut paint) = (Frontier::new(self.repo), HashMap::<Oid, u8>::default());
        let mut next: Vec<_> =
            old.iter().map(|&id| (id, OLD)).chain(new.iter().map(|&id| (id, NEW))).collect();
        let (mut visited, mut oldest_apart, mut slop) = (Vec::new(), i64::MAX, SLOP / 10);
        loop {
            for (id, colour) in next {
                let painted = paint.entry(id).or_default();
                if *painted | colour != *painted {
                    *painted |= colour;
                    frontier.push(id)?;
                }
            }
            let Some((time, id, parents)) = frontier.pop() else { break };
            let colour = paint[&id];
            if colour != BOTH {
                visited.push(id);
                oldest_apart = oldest_apart.min(time);
            } else if time < oldest_apart
                && frontier.queue.iter().all(|entry| paint[&entry.2] == BOTH)
            {
                slop -= 1;
                if slop == 0 {
                    break;
                }
            }
            next = parents.into_iter().map(|parent| (parent, colour)).collect();
        }
        let only = |colour| visited.iter().copied().filter(|id| paint[id] == colour).collect();
        Ok(Difference { gained: only(NEW), lost: only(OLD) })
    }

    /// Whether `ancestor` is `tip` or in its history.
    pub fn is_ancestor(&self, ancestor: Oid, tip: Oid) -> Result<bool> {
        Ok(ancestor == tip || self.merge_base(ancestor, tip)? == Some(ancestor))
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        if !self.repo.objects().has(one) || !self.repo.objects().has(other) {
            return Ok(None);
        }
        let bases = self.repo.gix.merge_bases_many(to_gix(one), &[to_gix(other)]).or_git()?;
        Ok(bases.first().map(|base| from_gix(base)))
    }

    /// How many first-parent ancestors share the commit's second. With the time, this orders
    /// the commits of a rebase or a script.
    pub fn tick(&self, commit: &Commit) -> Result<u32> {
        const FURTHEST: usize = 5000;
        let mut ticks = self.repo.ticks.borrow_mut();
        let (mut chain, mut tick) = (vec![commit.id], 0);
        let mut parent = commit.parents.first().copied();
        while let Some(id) = parent.filter(|_| chain.len() < FURTHEST) {
            let Some(earlier) =
                self.repo.objects().try_commit(id)?.filter(|c| c.committed == commit.committed)
            else {
                break;
            };
            if let Some(known) = ticks.get(&id) {
                tick = known + 1;
                break;
            }
            chain.push(id);
            parent = earlier.parents.first().copied();
        }
        ticks.extend(chain.into_iter().rev().zip(tick..));
        Ok(ticks[&commit.id])
    }

    /// The commits of a range such as `main..topic`, or all of a revision's, newest first.
    pub fn commits(&self, range: &str) -> Result<Vec<Oid>> {
        let listed = self.repo.ask(&["rev-list", "--date-order", "--end-of-options", range, "--"]);
        let listed = listed.ok_or_else(|| GitError::UnknownRevision(range.to_owned()))?;
        Ok(listed.lines().filter_map(|id| id.parse().ok()).collect())
    }

    /// The commits that `tip` has and `bases` lack, oldest first, unless there are more than `most`.
    pub fn commits_beyond(&self, tip: Oid, bases: &[Oid], most: usize) -> Result<Option<Vec<Oid>>> {
        let input: String = [format!("{tip}\n")]
            .into_iter()
            .chain(bases.iter().map(|base| format!("^{base}\n")))
            .collect();
        let args = ["rev-list", "--stdin", "--reverse", &format!("-n{}", most + 1)];
        let listed =
            String::from_utf8_lossy(&self.repo.run_with(&args, input.as_bytes())?).into_owned();
        let commits: Vec<_> = listed.lines().filter_map(|id| id.parse().ok()).collect();
        Ok((commits.len() <= most).then_some(commits))
    }

    /// The commits after `since`, oldest first, that added or deleted a file at or under a path.
    /// None where this clone would have to fetch their trees.
    pub fn comings_and_goings(&self, path: &str, since: Oid, tip: Oid) -> Vec<Oid> {
        let filter = |remote: &String| {
            self.repo.config().get(&format!("remote.{remote}.partialclonefilter"))
        };
        if self
            .repo
            .remotes()
            .names()
            .iter()
            .filter_map(filter)
            .any(|filter| filter.contains("tree:"))
        {
            return Vec::new();
        }
        let range = format!("{since}..{tip}");
        let log = ["-c", "log.follow=false", "log", "-s", "--format=%H", "--no-show-signature"];
        let which = ["--first-parent", "--no-renames", "--diff-filter=AD", &range, "--", path];
        let listed = self.repo.ask(&[&log[..], &which].concat()).unwrap_or_default();
        listed.lines().rev().filter_map(|id| id.parse().ok()).collect()
    }

    /// The two ends of a range for a diff: `a..b` and `a...b` from where they parted, and one
    /// revision from its parent.
    pub fn range_ends(&self, range: &str) -> Result<(Option<Oid>, Oid)> {
        let (from, tip) = self.range_tips(range)?;
        Ok((self.range_base(from, tip)?, tip))
    }

    /// The commits that a range names. One revision has no first.
    pub fn range_tips(&self, range: &str) -> Result<(Option<Oid>, Oid)> {
        let Some((from, to)) = range.split_once("...").or_else(|| range.split_once("..")) else {
            return Ok((None, self.repo.refs().resolve(range)?));
        };
        let end =
            |name: &str| self.repo.refs().resolve(if name.is_empty() { "HEAD" } else { name });
        Ok((Some(end(from)?), end(to)?))
    }

    pub fn range_base(&self, from: Option<Oid>, tip: Oid) -> Result<Option<Oid>> {
        match from {
            Some(from) => self.merge_base(from, tip),
            None => Ok(self.repo.objects().commit(tip)?.parents.first().copied()),
        }
    }

    /// Reads a date such as 2027-01-31 or "2 weeks ago" into seconds.
    pub fn date(&self, text: &str) -> Result<i64> {
        let (now, has_time) = (gix::date::ZonedDateTime::now(), text.contains(':'));
        // Git gives a bare day the present time, and guesses which day 03/04/2021 is.
        let now = match stated::date(text) {
            _ if has_time => Some(now),
            Some(_) => now.in_tz("UTC").and_then(|now| now.start_of_day()).ok(),
            None => Some(now).filter(|_| !text.contains('/')),
        };
        let parsed =
            now.and_then(|now| gix::date::parse(text, Some(now)).ok()).map(|it| it.seconds);
        parsed.ok_or_else(|| {
            miette::miette!(help = "write 2027-01-31 or \"2 weeks ago\"", "{text:?} is not a date")
        })
    }
}
