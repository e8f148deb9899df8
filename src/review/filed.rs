//! Decisions known only from the files that a range adds, as in a fork's pull request.
//!
//! After a rebase such a file names commits that are gone, so its lines say where it belongs.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::Result;

use super::commits::Anchored;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Decision, FileChange, Oid, madr};
use crate::recall::Recall;

/// The records that are new in these decision files, and have no commit in this history.
pub fn without_commits(after: &Recall<'_>, files: &[FileChange]) -> Result<Vec<Decision>> {
    // `status` and `finish --check` report a file that cannot be read.
    let ids = |path: &str, text: &[u8]| {
        madr::parse(path, text).unwrap_or_default().into_iter().map(|filed| filed.id)
    };
    let known: HashSet<_> = files.iter().flat_map(|file| ids(file.old_path(), &file.old)).collect();
    let added: IndexSet<_> = files.iter().flat_map(|file| ids(&file.path, &file.new)).collect();
    let mut found = Vec::new();
    for id in added.into_iter().filter(|id| !known.contains(id)) {
        // A forgotten one has no link.
        if !after.anchors(id)?.is_empty() {
            found.extend(Some(after.decision(id)?).filter(|decision| decision.commits.is_empty()));
        }
    }
    Ok(found)
}

/// The imported decisions that these files give new words, which the ledger does not have.
/// Each comes with the last of its commits that the range has, or else with the range's last.
pub fn rewordings(
    after: &Recall<'_>,
    files: &[FileChange],
    commits: &[Oid],
) -> Result<Vec<(Oid, Decision)>> {
    let parse = |path: &str, text: &[u8]| madr::parse(path, text).unwrap_or_default();
    let files = || files.iter().filter(|file| !madr::is_named_as_document(&file.path));
    let earlier = files().flat_map(|file| parse(file.old_path(), &file.old));
    let known: HashSet<_> = earlier.filter_map(|filed| filed.record.amended).collect();
    let mut found = Vec::new();
    for filed in files().flat_map(|file| parse(&file.path, &file.new)) {
        if let Some(amendment) = filed.record.amended.filter(|_| filed.is_overlay)
            && !known.contains(&amendment)
            && after.store.cache()?.amended_by(amendment)?.is_none()
            && !after.anchors(filed.id)?.is_empty()
            && let Some(&commit) =
                commits.iter().rfind(|commit| filed.commits.contains(commit)).or(commits.last())
        {
            found.push((commit, after.decision(filed.id)?));
        }
    }
    Ok(found)
}

/// Puts each decision on the commit that added most of its lines, or else on the last one.
pub fn place(
    after: &Recall<'_>,
    strays: &[Decision],
    commits: &[Oid],
    anchored: &mut Anchored,
) -> Result<()> {
    if strays.is_empty() {
        return Ok(());
    }
    let added = after.store.git.diffs().changes_of_each(commits, |commit, changes| {
        let mut lines_by_path = HashMap::<_, HashSet<LineHash>>::default();
        for change in changes {
            let lines = change.added().into_iter().collect();
            lines_by_path.insert(change.path, lines);
        }
        (commit, lines_by_path)
    })?;
    for stray in strays {
        let anchors: Vec<_> =
            after.anchors(stray.id)?.into_iter().flat_map(|(_, anchors)| anchors).collect();
        let evidence = |files: &HashMap<String, HashSet<LineHash>>| -> u64 {
            let in_file = |anchor: &Anchor| {
                let added = files.get(&anchor.path)?;
                let lines = anchor.spans.iter().flat_map(|span| span.lines.iter());
                Some(
                    1 + lines
                        .filter(|line| added.contains(line))
                        .map(|line| u64::from(line.weight()))
                        .sum::<u64>(),
                )
            };
            anchors.iter().filter_map(in_file).sum()
        };
        if let Some(&(commit, _)) = added.iter().max_by_key(|(_, files)| evidence(files)) {
            anchored.entry(commit).or_default().push((stray.id, anchors));
        }
    }
    Ok(())
}
