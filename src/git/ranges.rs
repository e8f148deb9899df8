//! Reads the ranges and dates by which people name commits.

use miette::Result;

use super::{GitError, Graph};
use crate::model::{Oid, stated};

impl Graph<'_> {
    /// The commits of a range such as `main..topic`, or all of a revision's, newest first.
    pub fn commits(&self, range: &str) -> Result<Vec<Oid>> {
        let args = ["rev-list", "--date-order", "--end-of-options", range, "--"];
        let listed = self.repo.run(&args).map_err(|error| match error.downcast_ref() {
            Some(GitError::Failed { said, .. }) if said.contains("revision") => {
                GitError::UnknownRevision(range.to_owned()).into()
            }
            _ => error,
        })?;
        Ok(listed.lines().filter_map(|id| id.parse().ok()).collect())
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
