//! Turns what ADRs say of each other into the addresses of those that each one supersedes.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::Found;
use super::mentions::{file_name, folder, joined};
use super::name::Name;
use super::succession::Reference;

/// An ADR that a reference may mean.
struct Known {
    file: String,
    number: Option<u32>,
    shares_file: bool,
}

/// `earlier_files` were imported before, and need not be among those read now.
pub fn resolve<'a>(found: &mut [Found], earlier_files: impl Iterator<Item = &'a str>) {
    let mut known = BTreeMap::new();
    for adr in found.iter() {
        let target =
            Known { file: adr.file.clone(), number: adr.number, shares_file: adr.shares_file };
        known.insert(adr.address(), target);
    }
    let read_now: BTreeSet<_> = found.iter().map(|adr| adr.file.as_str()).collect();
    for file in earlier_files.filter(|file| !read_now.contains(file)) {
        let number = Name::of(file).number();
        known.insert(file.to_owned(), Known { file: file.to_owned(), number, shares_file: false });
    }

    let mut superseded = BTreeMap::<String, BTreeSet<String>>::new();
    for adr in found.iter() {
        let meant = |reference| meant(reference, adr, &known);
        for old in adr.succession.supersedes.iter().filter_map(meant) {
            superseded.entry(adr.address()).or_default().insert(old);
        }
        for new in adr.succession.superseded_by.iter().filter_map(meant) {
            superseded.entry(new).or_default().insert(adr.address());
        }
    }
    for adr in found {
        adr.supersedes = superseded.remove(&adr.address()).into_iter().flatten().collect();
    }
}

/// The address of the one ADR that fits: by its path, else its file's name, else its number.
fn meant(reference: &Reference, from: &Found, known: &BTreeMap<String, Known>) -> Option<String> {
    let only = |fits: &dyn Fn(&Known) -> bool| {
        let mut fitting: Vec<_> = known.iter().filter(|(_, adr)| fits(adr)).collect();
        // Where several folders or files number their own ADRs, the nearest is meant.
        if fitting.len() > 1 {
            fitting.retain(|(_, adr)| folder(&adr.file) == folder(&from.file));
        }
        if fitting.len() > 1 {
            fitting.retain(|(_, adr)| adr.file == from.file);
        }
        match fitting[..] {
            [(address, _)] => Some(address.clone()),
            _ => None,
        }
    };
    let path = reference.path.as_deref().unwrap_or_default();
    let path = path.split(['#', '?']).next().unwrap_or(path).trim_end_matches('/');
    let relative = joined(folder(&from.file), path);
    let name = Name::of(path).text;
    let is_named = |adr: &Known| {
        let own = Name::of(&adr.file).text;
        !adr.shares_file && !path.is_empty() && (own == name || own == file_name(path))
    };
    let is_numbered = |adr: &Known| {
        // A link to a file that is not there may be older than a renumbering.
        path.is_empty()
            && reference.number.is_some()
            && adr.number == reference.number
            && reference.may_number(&adr.file)
    };
    let address = only(&|adr| !adr.shares_file && Some(&adr.file) == relative.as_ref())
        .or_else(|| only(&is_named))
        .or_else(|| only(&is_numbered))?;
    (address != from.address()).then_some(address)
}
