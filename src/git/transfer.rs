//! History as a push sends it: with no replacements or grafts, which stay in this clone.

use std::fmt::Write;

use foldhash::HashSet;
use miette::Result;

use super::Remotes;
use super::program::{output_of, succeeded};
use crate::model::Oid;

/// A commit and its true parents.
pub struct Node {
    pub id: Oid,
    pub parents: Vec<Oid>,
}

impl Remotes<'_> {
    /// Which of these commits a repository has, if it has `tips`.
    pub fn reached_by(&self, tips: &[Oid], commits: &[Oid]) -> Result<HashSet<Oid>> {
        let tips: HashSet<Oid> = tips.iter().copied().collect();
        let commits: HashSet<Oid> = commits.iter().copied().collect();
        let mut reached: HashSet<Oid> = commits.intersection(&tips).copied().collect();
        let others = self.present(commits.difference(&tips));
        if others.is_empty() {
            return Ok(reached);
        }
        let tips = self.present(&tips);
        let beyond = self.history(&others, &tips)?;
        let doubted: HashSet<Oid> = beyond.iter().map(|node| node.id).collect();
        reached.extend(others.iter().filter(|commit| !doubted.contains(commit)));

        // Git ends that walk by dates, so under a wrong clock it lists too much. A walk down from
        // the tips settles it: whatever that one lists is reached, and it need not go below a
        // commit that all the doubted ones descend from.
        let is_oldest = |node: &&Node| !node.parents.iter().any(|parent| doubted.contains(parent));
        let oldest: Vec<Oid> = beyond.iter().filter(is_oldest).map(|node| node.id).collect();
        if oldest.is_empty() || tips.is_empty() {
            return Ok(reached);
        }
        let mut revisions = revisions(&tips, &[]);
        if let Some(floor) = self.common_ancestor(&oldest) {
            let _ = writeln!(revisions, "^{floor}^@");
        }
        let listed = self.unreplaced(&["rev-list", "--stdin"], &revisions)?;
        let listed = listed.lines().filter_map(|id| id.parse().ok());
        reached.extend(listed.filter(|id| commits.contains(id)));
        Ok(reached)
    }

    /// The commits that `tips` have and `bases` lack, each before its parents.
    pub fn history(&self, tips: &[Oid], bases: &[Oid]) -> Result<Vec<Node>> {
        let args = ["rev-list", "--date-order", "--parents", "--stdin"];
        let parse = |row: &str| {
            let mut ids = row.split(' ').filter_map(|id| id.parse().ok());
            Some(Node { id: ids.next()?, parents: ids.collect() })
        };
        Ok(self.unreplaced(&args, &revisions(tips, bases))?.lines().filter_map(parse).collect())
    }

    /// Whether any commit of this history deletes a file.
    pub fn ever_deletes(&self, tip: Oid) -> Result<bool> {
        let mut args = vec!["-c", "log.follow=false", "log", "-1", "-s", "--format=%H", "--stdin"];
        args.extend(["--no-show-signature", "--no-renames", "--diff-filter=D"]);
        Ok(!self.unreplaced(&args, &revisions(&[tip], &[]))?.is_empty())
    }

    fn present<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) -> Vec<Oid> {
        ids.into_iter().copied().filter(|&id| self.repo.objects().has(id)).collect()
    }

    fn common_ancestor(&self, commits: &[Oid]) -> Option<Oid> {
        // Few enough for the shortest command line, which is that of Windows.
        const AT_ONCE: usize = 400;
        let mut ancestor = *commits.first()?;
        for chunk in commits[1..].chunks(AT_ONCE) {
            let ids: Vec<String> = chunk.iter().chain([&ancestor]).map(Oid::to_string).collect();
            let mut args = vec!["merge-base", "--octopus"];
            args.extend(ids.iter().map(String::as_str));
            ancestor = self.unreplaced(&args, "").ok()?.trim().parse().ok()?;
        }
        Some(ancestor)
    }

    fn unreplaced(&self, args: &[&str], input: &str) -> Result<String> {
        let mut command = self.repo.command();
        command.env("GIT_NO_REPLACE_OBJECTS", "1");
        command.env("GIT_GRAFT_FILE", self.repo.common_dir.join("info/no-grafts"));
        let output = succeeded(args, output_of(command, args, input.as_bytes())?)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

fn revisions(tips: &[Oid], bases: &[Oid]) -> String {
    let wanted = tips.iter().map(|tip| format!("{tip}\n"));
    wanted.chain(bases.iter().map(|base| format!("^{base}\n"))).collect()
}
