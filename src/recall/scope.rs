//! The decisions behind what is being touched, or relevant to a task.

use miette::Result;

use super::{Filter, Recall};
use crate::model::Decision;
use crate::store::Store;

const MOST_FOR_A_TASK: usize = 10;

/// With nothing set, the uncommitted changes.
pub struct Scope<'a> {
    pub range: Option<&'a str>,
    pub staged: bool,
    pub task: Option<&'a str>,
}

impl Scope<'_> {
    /// Best first.
    pub fn decisions(&self, store: &Store, filter: &Filter) -> Result<Vec<Decision>> {
        let (repo, here) = (&store.git, Recall::open(store, None)?);
        let mut decisions =
            match self.range.map(|range| repo.graph().range_ends(range)).transpose()? {
                Some((base, tip)) => {
                    Recall::open(store, Some(tip))?.changes().touched_since(base, filter)?
                }
                None if self.task.is_some() && !self.staged => Vec::new(),
                None => here
                    .changes()
                    .behind_uncommitted(&repo.diffs().uncommitted(self.staged)?, filter)?,
            };
        if let Some(task) = self.task {
            let mut relevant = here.words().for_task(task, filter, MOST_FOR_A_TASK)?;
            let rank =
                |decision: &Decision| relevant.iter().position(|other| other.id == decision.id);
            decisions.sort_by_key(|decision| rank(decision).unwrap_or(usize::MAX));
            relevant.retain(|other| !decisions.iter().any(|decision| decision.id == other.id));
            decisions.extend(relevant);
        }
        Ok(decisions)
    }
}
