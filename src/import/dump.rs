//! The ledger as JSON Lines: one entry a line, as stored, with its id put first.

use foldhash::HashMap;
use miette::Result;

use crate::model::entry::Stored;
use crate::model::{Entry, Id};
use crate::store::Store;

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

/// The entries of a dump as they may be stored.
///
/// Redacting a record, or an edit to the dump, gives it another id, so what names it is renamed too.
pub(super) fn cleaned(entries: Vec<(Id, Entry)>) -> Result<Vec<Stored>> {
    let mut waiting: HashMap<_, _> = entries.iter().map(|(id, _)| (*id, None)).collect();
    let (mut entries, mut stored) = (entries, Vec::new());
    while !entries.is_empty() {
        let (before, mut later) = (entries.len(), Vec::new());
        for (id, mut entry) in entries {
            if references(&mut entry).any(|other| *other != id && waiting.get(other) == Some(&None))
            {
                later.push((id, entry));
                continue;
            }
            for other in references(&mut entry) {
                *other = waiting.get(other).copied().flatten().unwrap_or(*other);
            }
            let entry = match entry {
                Entry::Record(record) => Stored::from(record.cleaned()?),
                other => other.into(),
            };
            waiting.insert(id, Some(entry.id));
            stored.push(entry);
        }
        miette::ensure!(later.len() < before, "the dump's entries name each other in a circle");
        entries = later;
    }
    Ok(stored)
}

fn references(entry: &mut Entry) -> impl Iterator<Item = &mut Id> {
    let ids: Vec<_> = match entry {
        Entry::Record(record) => record
            .supersedes
            .iter_mut()
            .chain(&mut record.retires)
            .chain(&mut record.replaces)
            .collect(),
        Entry::Link(link) => [&mut link.record]
            .into_iter()
            .chain(&mut link.from)
            .chain(&mut link.overrides)
            .collect(),
        Entry::Detach(detach) => vec![&mut detach.record],
        Entry::Forget { record } => vec![record],
        Entry::Branch(_) => Vec::new(),
    };
    ids.into_iter()
}
