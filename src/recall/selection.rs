//! Narrows a listing by path, tag, author and status.

use foldhash::HashSet;
use miette::Result;

use super::{Filter, Lists, RecallError};
use crate::model::target::is_within;
use crate::model::{Decision, Id, Status, Target};

/// A decision must have one of the values of each list that is not empty.
#[derive(Debug, Default, PartialEq)]
pub struct Selection {
    /// Files or folders that it was made on, or bears on now.
    pub paths: Vec<String>,
    pub tags: Vec<String>,
    /// Any part of the name, in any case.
    pub authors: Vec<String>,
    pub statuses: Vec<Status>,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    fn admits(&self, decision: &Decision) -> bool {
        let author = decision.author.as_deref().unwrap_or_default().to_lowercase();
        let is_author = |name: &String| author.contains(&name.to_lowercase());
        let has_tag = |tag: &String| decision.tags.iter().any(|own| own.eq_ignore_ascii_case(tag));
        (self.tags.is_empty() || self.tags.iter().any(has_tag))
            && (self.authors.is_empty() || self.authors.iter().any(is_author))
            && (self.statuses.is_empty() || self.statuses.contains(&decision.status))
    }
}

impl Lists<'_> {
    /// Those of the decisions that are selected. `filter` is the one that they were listed with.
    pub fn selected(
        &self,
        mut decisions: Vec<Decision>,
        selection: &Selection,
        filter: &Filter,
    ) -> Result<Vec<Decision>> {
        decisions.retain(|decision| selection.admits(decision));
        if selection.paths.is_empty() {
            return Ok(decisions);
        }
        let there_now = self.bearing_on(&selection.paths, filter)?;
        let is_selected = |file: &String| selection.paths.iter().any(|path| is_within(file, path));
        let mut selected = Vec::new();
        for decision in decisions {
            if there_now.contains(&decision.id)
                || self.recall.revision.anchored_paths(decision.id)?.iter().any(is_selected)
            {
                selected.push(decision);
            }
        }
        Ok(selected)
    }

    /// Like `git log`, this takes a path that no longer exists.
    fn bearing_on(&self, paths: &[String], filter: &Filter) -> Result<HashSet<Id>> {
        let mut ids = HashSet::default();
        for path in paths {
            match self.recall.places().why(&[Target::whole(path)], filter) {
                Err(error) if error.downcast_ref::<RecallError>().is_some() => {}
                found => ids.extend(found?.iter().map(|decision| decision.id)),
            }
        }
        Ok(ids)
    }
}
