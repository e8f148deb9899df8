//! Which matches are narrow, and which count for nothing because their file is generated.

use foldhash::HashMap;
use miette::Result;

use super::locate::Matched;
use super::revision::Revision;
use crate::model::{Decision, Id, MatchState};

impl Revision<'_> {
    /// Those of a file's matches that count, with the narrow ones marked.
    pub fn weigh(&self, path: &str, mut matches: Matched) -> Result<Matched> {
        if !matches.is_empty() && self.is_generated(path) {
            matches.retain(|(_, at)| at.given);
        }
        let mut has_few_lines = HashMap::default();
        for (id, at) in &mut matches {
            if at.state == MatchState::File {
                continue;
            }
            if !at.given && !has_few_lines.contains_key(id) {
                has_few_lines.insert(*id, self.claims_few_lines(*id)?);
            }
            at.narrow = at.given || has_few_lines[id];
        }
        Ok(matches)
    }

    /// Whether a file is generated, and no decision was ever put on it by name.
    pub fn has_only_inferred_output(&self, path: &str) -> Result<bool> {
        if !self.is_generated(path) {
            return Ok(false);
        }
        Ok(!self.cache.has_given_anchor(path)?)
    }

    /// Whether a record claims few enough lines, in all its files, to be narrow wherever it is.
    pub fn claims_few_lines(&self, id: Id) -> Result<bool> {
        let mut counts = Vec::new();
        for link in self.links(id)? {
            counts.extend(self.cache.line_counts(link.row)?);
        }
        let pending = self.waiting(id).into_iter().flat_map(|pending| pending.anchors());
        counts.extend(pending.map(|anchor| (anchor.path.clone(), anchor.line_count())));

        // A cherry-pick or a decision file repeats lines, so a file counts once, at its largest.
        counts.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        counts.dedup_by(|a, b| a.0 == b.0);
        let mut total = 0_u32;
        for (path, lines) in counts {
            if lines > 0 && !self.is_generated(&path) {
                total = total.saturating_add(lines);
            }
            if total > Decision::MOST_NARROW_LINES {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
