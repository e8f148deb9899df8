//! The ledger as JSON Lines: one entry a line, as stored, with its id put first.

use foldhash::{HashMap, HashSet};
use miette::{IntoDiagnostic, Result};

use crate::model::entry::Stored;
use crate::model::{Entry, Id};
use crate::store::{Store, is_erased};

/// Gives each line of the dump to `emit`.
pub fn export(store: &Store, mut emit: impl FnMut(&str)) -> Result<()> {
    for files in store.ledger_changes(None, store.ledger_tip()?)?.chunks(4096) {
        for (Stored { id, entry, .. }, _) in store.entries(files)? {
            let json = String::from_utf8(Stored::from(entry).bytes).expect("JSON is UTF-8");
            emit(&format!("{{\"id\":\"{id}\",{}", &json[1..]));
        }
    }
    Ok(())
}

/// Gives the lines of a dump, each with its id, to `add` as they may be stored.
///
/// Redacting a record, or an edit to the dump, gives it another id, so what names it is renamed too.
pub(super) fn each_cleaned(
    mut lines: Vec<(Id, &str)>,
    forgotten: &HashSet<Id>,
    mut add: impl FnMut(Stored) -> Result<()>,
) -> Result<()> {
    let mut waiting: HashMap<_, _> = lines.iter().map(|(id, _)| (*id, None)).collect();
    while !lines.is_empty() {
        let (before, mut later) = (lines.len(), Vec::new());
        for (id, line) in lines {
            if forgotten.contains(&id) {
                waiting.remove(&id);
                continue;
            }
            let mut entry = Stored::parse(line.into()).into_diagnostic()?.entry;
            if references(&mut entry).any(|other| *other != id && waiting.get(other) == Some(&None))
            {
                later.push((id, line));
                continue;
            }
            for other in references(&mut entry) {
                *other = waiting.get(other).copied().flatten().unwrap_or(*other);
            }
            let stored = match entry {
                Entry::Record(record) => Stored::from(record.cleaned()?),
                other => other.into(),
            };
            waiting.insert(id, Some(stored.id));
            if !is_erased(&stored.path(), forgotten) {
                add(stored)?;
            }
        }
        miette::ensure!(later.len() < before, "the dump's entries name each other in a circle");
        lines = later;
    }
    Ok(())
}

fn references(entry: &mut Entry) -> impl Iterator<Item = &mut Id> {
    let ids: Vec<_> = match entry {
        Entry::Record(record) => record
            .supersedes
            .iter_mut()
            .chain(&mut record.retires)
            .chain(&mut record.replaces)
            .chain(&mut record.amends)
            .chain(&mut record.amended)
            .collect(),
        Entry::Link(link) => [&mut link.record]
            .into_iter()
            .chain(&mut link.from)
            .chain(&mut link.overrides)
            .collect(),
        Entry::Detach(detach) => vec![&mut detach.record],
        Entry::Forget { record, .. } => vec![record],
        Entry::Branch(_) => Vec::new(),
    };
    ids.into_iter()
}
