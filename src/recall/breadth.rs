//! Which matches are narrow, and which count for nothing because their file is generated.

use miette::Result;

use super::locate::Matched;
use super::revision::Revision;
use crate::model::{Decision, Id, Match, MatchState};
use crate::store::Claim;

impl Revision<'_> {
    /// Those of a file's matches that count.
    pub fn counted_in(&self, path: &str, mut matches: Matched) -> Matched {
        if !matches.is_empty() && self.is_generated(path) {
            matches.retain(|(_, at)| at.given);
        }
        matches
    }

    /// Marks which of a record's matches are narrow.
    pub fn mark_narrow(&self, id: Id, matches: &mut [Match]) -> Result<()> {
        let is_inferred = |at: &Match| at.state != MatchState::File && !at.given;
        let has_few_lines = matches.iter().any(is_inferred) && self.has_few_lines(id)?;
        for at in matches {
            at.narrow = at.state != MatchState::File && (at.given || has_few_lines);
        }
        Ok(())
    }

    /// Whether a record claims few enough lines to be narrow wherever they are.
    pub fn has_few_lines(&self, id: Id) -> Result<bool> {
        Ok(self.are_few(self.claims(id)?))
    }

    /// Whether a file is generated, and no decision was ever put on it by name.
    pub fn has_only_inferred_output(&self, path: &str) -> Result<bool> {
        if !self.is_generated(path) {
            return Ok(false);
        }
        Ok(!self.cache.has_given_anchor(path)?)
    }

    /// Whether a record was made on lines that were given, or on few.
    pub fn is_narrow_anywhere(&self, id: Id) -> Result<bool> {
        let claims = self.claims(id)?;
        let has_given_lines = claims.iter().any(|claim| claim.given && claim.lines > 0);
        Ok(has_given_lines || (claims.iter().any(|claim| claim.lines > 0) && self.are_few(claims)))
    }

    fn claims(&self, id: Id) -> Result<Vec<Claim>> {
        let mut claims = Vec::new();
        for link in self.links(id)? {
            claims.extend(self.cache.claims(link.row)?);
        }
        for anchor in self.waiting(id).into_iter().flat_map(|pending| pending.anchors()) {
            let path = anchor.path.clone();
            claims.push(Claim { path, given: anchor.given, lines: anchor.line_count() });
        }
        Ok(claims)
    }

    /// Whether they have few enough lines, in all their files, to be narrow wherever they are.
    fn are_few(&self, mut claims: Vec<Claim>) -> bool {
        // A cherry-pick or a decision file repeats lines, so a file counts once, at its largest.
        claims.sort_unstable_by(|a, b| a.path.cmp(&b.path).then(b.lines.cmp(&a.lines)));
        claims.dedup_by(|a, b| a.path == b.path);
        let mut total = 0_u32;
        for Claim { path, lines, .. } in claims {
            if lines > 0 && !self.is_generated(&path) {
                total = total.saturating_add(lines);
            }
            if total > Decision::MOST_NARROW_LINES {
                return false;
            }
        }
        true
    }
}
