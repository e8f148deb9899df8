//! What must hold after each step of the game.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use super::{Game, owner};
use crate::sandbox::Repo;

/// Each decision with its status, commits and lines, and where lines that are gone were.
fn answer(repo: &Repo) -> Vec<Value> {
    repo.decisions(&["why", ".", "--all"])
}

impl Game {
    pub fn check(&self) {
        let warm = answer(&self.repo);
        self.check_claims(&self.repo, &warm);

        // The warm cache is put back, so that it goes on gathering a past.
        let folder = self.repo.path.join(".git/snowball");
        fs::rename(folder.join("cache"), folder.join("warm")).unwrap();
        assert_eq!(answer(&self.repo), warm, "with no cache, after {:?}", self.log);
        fs::remove_dir_all(folder.join("cache")).unwrap();
        fs::rename(folder.join("warm"), folder.join("cache")).unwrap();

        // It has the ledger and this history, and no commit that was rewritten.
        let sandbox = &self.repo.sandbox;
        let clone = sandbox.plain_clone(&self.repo, "clone", &["--single-branch", "--template="]);
        clone.run(
            &["git", "fetch", "-q", "origin", "refs/snowball/decisions:refs/snowball/decisions"],
            "",
        );
        assert_eq!(answer(&clone), warm, "in a new clone, after {:?}", self.log);
        fs::remove_dir_all(&clone.path).unwrap();
    }

    pub fn check_model(&self, repo: &Repo) {
        self.check_claims(repo, &answer(repo));
    }

    /// Each marked line has its own decision and no other.
    fn check_claims(&self, repo: &Repo, decisions: &[Value]) {
        let mut claims = BTreeMap::<_, BTreeSet<String>>::new();
        for decision in decisions {
            for at in
                decision["matches"].as_array().unwrap().iter().filter(|at| at["state"] == "exact")
            {
                for line in at["start"].as_u64().unwrap()..=at["end"].as_u64().unwrap() {
                    let place = (at["path"].as_str().unwrap().to_owned(), line);
                    claims
                        .entry(place)
                        .or_default()
                        .insert(decision["title"].as_str().unwrap().to_owned());
                }
            }
        }
        for file in repo.git(&["ls-files", "*.txt"]).lines() {
            for (text, line) in
                repo.read(file).lines().zip(1..).filter(|(text, _)| text.contains("_("))
            {
                let said = claims.remove(&(file.to_owned(), line)).unwrap_or_default();
                let expected = BTreeSet::from_iter(owner(text));
                let is_right =
                    said == expected || (said.is_empty() && expected.is_subset(&self.loose));
                assert!(
                    is_right,
                    "{file}:{line} {text:?} has {said:?} in {:?} after {:?}",
                    repo.path, self.log
                );
            }
        }
    }

    /// Each decision is on a branch, or is reported as unplaced.
    pub fn check_none_is_lost(&self) {
        let branches = ["main", "topic"].iter();
        let mut known: BTreeSet<_> =
            branches.flat_map(|branch| self.repo.titles(&["log", branch])).collect();
        self.repo.run(&["git", "update-ref", "-d", "refs/remotes/origin/topic"], "");
        let status = self.repo.json(&["status"]);
        let unplaced = status["unplaced"].as_array().unwrap().iter();
        known.extend(unplaced.map(|lost| lost["title"].as_str().unwrap().to_owned()));
        assert_eq!(known, self.recorded, "after {:?}", self.log);

        let mut counts = BTreeMap::<String, usize>::new();
        for decision in self.repo.decisions(&["log"]) {
            *counts.entry(decision["status"].as_str().unwrap().to_owned()).or_default() += 1;
        }
        assert_eq!(status["counts"], serde_json::json!(counts), "after {:?}", self.log);
    }
}
