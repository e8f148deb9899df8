//! How much two files have in common.

use foldhash::HashSet;
use miette::Result;

use crate::git::Repo;
use crate::model::Oid;
use crate::model::lines::{LineHash, hashes};
use crate::track::locate::CONVINCING;

/// The share of telling lines that two files have in common, in percent. If `then` is not
/// `whole`, the share of it that the other has.
pub(super) fn likeness(then: &[LineHash], now: &HashSet<LineHash>, whole: bool) -> u64 {
    let total = |prints: &mut dyn Iterator<Item = &LineHash>| {
        prints
            .filter(|print| print.is_telling())
            .map(|print| u64::from(print.weight()))
            .sum::<u64>()
    };
    let then: HashSet<_> = then.iter().copied().collect();
    let (shared, size) = (total(&mut then.intersection(now)), total(&mut then.iter()));
    match whole {
        true => shared * 100 / size.max(total(&mut now.iter())).max(1),
        false if shared * 5 >= size * 4 && size >= u64::from(CONVINCING) => 100,
        false => 0,
    }
}

/// Whether two blobs could be versions of one file.
pub(super) fn are_alike(repo: &Repo, then: Option<Oid>, now: Option<Oid>) -> Result<bool> {
    share(repo, then, now, 50)
}

/// Whether two blobs have so many percent of their lines in common.
pub(super) fn share(
    repo: &Repo,
    then: Option<Oid>,
    now: Option<Oid>,
    percent: u64,
) -> Result<bool> {
    let Some((then, now)) = then.zip(now) else { return Ok(false) };
    let read = |blob| repo.objects().local_text(blob).map(|text| hashes(&text.unwrap_or_default()));
    Ok(then == now || likeness(&read(then)?, &read(now)?.into_iter().collect(), true) >= percent)
}
