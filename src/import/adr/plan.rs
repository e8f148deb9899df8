//! Compares the ADRs that were read with those imported before.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::document::entry_number;
use super::folder::{Found, Version};
use super::mentions::file_name;
use super::name::Name;
use super::references;
use crate::import::{Imported, Note, keyed};
use crate::model::target::is_within;
use crate::model::{Decision, Id, Mechanism, Record, Source};
use crate::recall::{Filter, Recall};
use crate::store::Store;

/// What would bring the ledger in line with the files.
#[derive(Default)]
pub struct Plan {
    /// ADRs that are new or changed, each after those that it supersedes.
    pub new: Vec<(Id, Found)>,
    /// ADRs that the ledger has, but only on other branches.
    pub elsewhere: Vec<Id>,
    /// Retirements of the ADRs that are gone.
    pub endings: Vec<Record>,
}

/// ADRs imported before.
struct Earlier {
    standing: Vec<Decision>,
    /// Those that were retired when their text was deleted.
    deleted: Vec<Decision>,
}

impl Plan {
    /// `is_due` says which ADRs may be added or ended. The others are read only for references.
    pub fn make(
        store: &Store,
        version: Version,
        path: &str,
        mut found: Vec<Found>,
        is_due: &dyn Fn(&str) -> bool,
        report: &mut Imported,
    ) -> Result<Self> {
        let earlier = Earlier::at(store, version)?;
        references::resolve(&mut found, earlier.standing.iter().map(file_of));
        let mut gone = HashSet::default();
        for file in earlier.standing.iter().map(file_of) {
            if version.read(&store.git, file)?.is_none() {
                gone.insert(file);
            }
        }
        let olders = pair(store, &found, &earlier.standing, &gone)?;

        // A file that is there but gave no ADR may only be unreadable, so it ends nothing.
        let read: HashSet<_> = found.iter().map(|adr| adr.file.as_str()).collect();
        let paired: HashSet<_> = olders.iter().flatten().map(|older| older.id).collect();
        let mut endings = Vec::new();
        let mut all_files = None;
        for old in earlier.standing.iter().filter(|old| !paired.contains(&old.id)) {
            let file = file_of(old);
            if !old.status.in_force() || !is_within(file, path) || !is_due(file) {
                continue;
            }
            if read.contains(file) {
                endings.push(ending(old, format!("{file} no longer holds it."))?);
            } else if gone.contains(file) {
                if all_files.is_none() {
                    all_files = Some(version.files(&store.git, "")?);
                }
                if !has_moved_away(file, path, all_files.as_deref().unwrap_or_default()) {
                    endings.push(ending(old, format!("{file} was deleted."))?);
                }
            }
        }
        let paired = found.into_iter().zip(olders).collect();
        Ok(Self { endings, ..additions(store, paired, &earlier, is_due, report)? })
    }
}

impl Earlier {
    fn at(store: &Store, version: Version) -> Result<Self> {
        let revision = match version {
            Version::WorkTree => None,
            Version::Commit(commit) => Some(commit),
        };
        let everything = Filter { all: true, ..Filter::default() };
        let mut earlier = Self { standing: Vec::new(), deleted: Vec::new() };
        for decision in Recall::open(store, revision)?.lists().all(&everything)? {
            if decision.source.mechanism != Mechanism::Adr || decision.source.file.is_none() {
                continue;
            }
            let ender = match &decision.ended_by {
                Some(ending) => store.record(ending.id)?,
                None => None,
            };
            if ender.is_some_and(|it| it.retires.is_some() && it.source.mechanism == Mechanism::Adr)
            {
                earlier.deleted.push(decision);
            } else {
                earlier.standing.push(decision);
            }
        }
        Ok(earlier)
    }
}

/// The files from which the ADRs that stand here were imported.
pub fn imported_files(store: &Store) -> Result<Vec<String>> {
    let earlier = Earlier::at(store, Version::WorkTree)?;
    Ok(earlier.standing.iter().map(|old| file_of(old).to_owned()).collect())
}

fn file_of(decision: &Decision) -> &str {
    decision.source.file.as_deref().unwrap_or_default()
}

/// Whether a file of the same name now stands outside the imported path.
fn has_moved_away(file: &str, path: &str, all_files: &[String]) -> bool {
    let name = Name::of(file).text;
    let is_namesake =
        |other: &&String| file_name(other) == file_name(file) && Name::of(other).text == name;
    all_files.iter().filter(is_namesake).any(|other| !is_within(other, path))
}

fn ending(old: &Decision, why: String) -> Result<Record> {
    let mut record = Record::new(format!("Retire: {}", old.title), Mechanism::Adr);
    record.why = why;
    record.retires = Some(old.id);
    record.source.file = old.source.file.clone();
    Ok(keyed(record, Source::key_of(&["gone", &old.id.to_string()]))?.1)
}

/// For each ADR that was read, its earlier import.
fn pair<'a>(
    store: &Store,
    found: &[Found],
    earlier: &'a [Decision],
    gone: &HashSet<&str>,
) -> Result<Vec<Option<&'a Decision>>> {
    let mut unpaired = HashMap::<&str, Vec<&Decision>>::default();
    for old in earlier {
        // All that have lost their file are kept together, since any may have moved.
        let file = if gone.contains(file_of(old)) { "" } else { file_of(old) };
        unpaired.entry(file).or_default().push(old);
    }
    type Sign<'s> = &'s dyn Fn(&Found, &Decision) -> Result<bool>;
    // From the surest sign to the weakest.
    let signs: [Sign; 5] = [
        &|adr, old| Ok(adr.record.title == old.title && is_unchanged(store, old, adr.content())?),
        &|adr, old| Ok(adr.record.title == old.title),
        &|adr, old| Ok(adr.shares_file && adr.number.is_some() && adr.number == entry_number(old)),
        &|adr, old| {
            // An entry may have been part of one record for its whole file.
            let is_part = file_of(old) == adr.file && old.why.contains(&adr.record.why);
            Ok(!adr.record.why.is_empty() && (is_part || adr.record.why == old.why))
        },
        &|adr, old| Ok(!adr.shares_file && file_of(old) == adr.file),
    ];
    let mut olders = vec![None; found.len()];
    for has_moved in [false, true] {
        for sign in signs {
            for (adr, older) in found.iter().zip(&mut olders) {
                if older.is_some() || adr.record.source.mechanism != Mechanism::Adr {
                    continue;
                }
                let file = if has_moved { "" } else { adr.file.as_str() };
                let Some(candidates) = unpaired.get_mut(file) else { continue };
                for position in 0..candidates.len() {
                    if sign(adr, candidates[position])? {
                        *older = Some(candidates.remove(position));
                        break;
                    }
                }
            }
        }
    }
    Ok(olders)
}

/// Finds the ADRs not imported before. Each comes after those it supersedes, whose ids it needs.
fn additions(
    store: &Store,
    mut waiting: Vec<(Found, Option<&Decision>)>,
    earlier: &Earlier,
    is_due: &dyn Fn(&str) -> bool,
    report: &mut Imported,
) -> Result<Plan> {
    let forgotten = store.cache()?.forgotten()?;
    let mut ids: HashMap<_, _> =
        earlier.standing.iter().map(|old| (file_of(old).to_owned(), old.id)).collect();
    ids.extend(waiting.iter().filter_map(|(adr, older)| Some((adr.address(), (*older)?.id))));
    let mut plan = Plan::default();
    let mut keys = HashSet::default();
    while !waiting.is_empty() {
        let addresses: HashSet<_> = waiting.iter().map(|(adr, _)| adr.address()).collect();
        let is_ready = |adr: &Found| !adr.supersedes.iter().any(|old| addresses.contains(old));
        let mut ready: Vec<_> = waiting.extract_if(.., |(adr, _)| is_ready(adr)).collect();
        if ready.is_empty() {
            // They supersede each other in a circle, which one of them must break.
            ready.push(waiting.remove(0));
        }
        for (mut adr, older) in ready {
            let content = adr.content();
            if !is_due(&adr.file) && !adr.supersedes.iter().any(|old| is_due(old)) {
                continue;
            }
            if let Some(older) = older
                && is_unchanged(store, older, content)?
            {
                report.known += 1;
                continue;
            }
            adr.record.replaces = older.map(|older| older.id);
            adr.record.supersedes =
                adr.supersedes.iter().filter_map(|old| ids.get(old)).copied().collect();
            // A new wording would stay retired, so an ADR that is put back succeeds its old self.
            let is_put_back = |old: &&Decision| {
                older.is_none() && file_of(old) == adr.file && old.title == adr.record.title
            };
            let restored = earlier.deleted.iter().find(is_put_back).map(|old| old.id);
            adr.record.supersedes.extend(restored);
            let key = key(content, adr.record.replaces.or(restored));
            let address = adr.address();
            let (id, record) = keyed(adr.record, key)?;
            if forgotten.contains(&id) {
                report.skipped.push(Note::new(address, "forgotten"));
            } else if !keys.insert(key) {
                report.known += 1;
            } else if let Some(known) = store.by_key(key)? {
                report.known += 1;
                if record.source.mechanism == Mechanism::Adr {
                    ids.insert(address, known);
                    plan.elsewhere.push(known);
                }
            } else {
                ids.insert(address, id);
                plan.new.push((id, Found { record, ..adr }));
            }
        }
    }
    Ok(plan)
}

/// Includes the record that it follows, so that an edit which is undone counts as one more edit.
fn key(content: Id, follows: Option<Id>) -> Id {
    Source::key_of(&[&content.to_string(), &follows.map(|id| id.to_string()).unwrap_or_default()])
}

/// `git snowball edit` keeps a record's key, so the wording that was imported may lie further back.
fn is_unchanged(store: &Store, older: &Record, content: Id) -> Result<bool> {
    const MOST_WORDINGS: usize = 64;
    let has_key = |follows| older.source.key == Some(key(content, follows));
    if older.supersedes.last().is_some_and(|&restored| has_key(Some(restored))) {
        return Ok(true);
    }
    let mut replaces = older.replaces;
    for _ in 0..MOST_WORDINGS {
        if has_key(replaces) {
            return Ok(true);
        }
        let Some(id) = replaces else { break };
        replaces = store.record(id)?.and_then(|record| record.replaces);
    }
    Ok(false)
}
