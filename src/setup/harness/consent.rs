//! Which harnesses the user has said yes to. One that `init` only detected gets recall and capture,
//! but not the method, which changes how an agent works, nor the observer, which spends tokens.

use miette::Result;

use super::catalog::{HARNESSES, Harness};
use super::receipt::Receipt;
use crate::git::{Repo, settings};
use crate::setup::Report;
use crate::store::Store;

/// What takes a yes: its setting, and how to name it to the user.
const EXTRAS: [(&settings::Setting, &str); 2] = [
    (&settings::METHOD, "the method's skills and workflow monitor"),
    (&settings::OBSERVE, "the observer, which spends tokens on agents' transcripts"),
];

/// What is worth asking about, since neither a setting nor a flag has said yes or no.
pub fn undecided_extras(repo: &Repo, memory_only: bool) -> Vec<&'static str> {
    let is_undecided = |setting: &settings::Setting| {
        let is_declined = memory_only && setting.key == settings::METHOD.key;
        !is_declined && repo.config().boolean(setting.key).is_none()
    };
    EXTRAS.iter().filter(|(setting, _)| is_undecided(setting)).map(|(_, words)| *words).collect()
}

/// The harnesses whose files the project has, and which are not wired yet, here or globally.
pub fn detected(store: &Store) -> Result<Vec<&'static Harness>> {
    let Ok(top) = store.git.work_dir() else { return Ok(Vec::new()) };
    let wired = Receipt::read(store)?.harnesses;
    let is_new = |harness: &&Harness| {
        !wired.contains_key(harness.name)
            && harness.signs.iter().any(|sign| top.join(sign).exists())
            && !super::user::is_wired(harness.name)
    };
    Ok(HARNESSES.iter().filter(is_new).collect())
}

/// Notes the answers in git's config, where hooks find them at no cost. It must be read again.
pub fn save_answers(store: &Store, named: &[&str], memory_only: bool) -> Result<()> {
    let config = store.git.config();
    let known = config.all(settings::DETECTED.key);
    let is_known = |name: &str| known.iter().any(|known| known == name);
    // Also those that will not be wired: the team may have committed their hooks.
    for harness in detected(store)? {
        if !named.contains(&harness.name) && !is_known(harness.name) {
            config.add(settings::DETECTED.key, harness.name)?;
        }
    }
    for name in named.iter().filter(|name| is_known(name)) {
        config.unset(settings::DETECTED.key, Some(name))?;
    }
    if memory_only && config.flag(&settings::METHOD) {
        Receipt::update(store, |receipt| {
            receipt.turned_method_off = true;
            config.set(settings::METHOD.key, "false")
        })?;
    }
    Ok(())
}

/// Says what the wired harnesses get beyond recall and capture, and how to change that.
pub fn report(repo: &Repo, wired: &[&Harness], report: &mut Report) {
    let config = repo.config();
    if !config.flag(&settings::METHOD) {
        report.note(
            "The skills and the workflow monitor are left out. To add them, run \
             `git config --unset snowball.method`, then `git snowball init`.",
        );
    }
    for Harness { name, title, .. } in wired {
        let withheld: Vec<_> = EXTRAS
            .iter()
            .filter(|(setting, _)| config.flag(setting) && !config.allows(setting, name))
            .map(|(_, description)| *description)
            .collect();
        if !withheld.is_empty() {
            report.note(format!(
                "{title} was only detected, so it gets recall and capture. \
                 `git snowball init --harness {name}` adds {}.",
                withheld.join(", and ")
            ));
        }
    }
    if wired.iter().any(|harness| config.allows(&settings::OBSERVE, harness.name)) {
        report.note(
            "Observing sends agents' transcripts to their own models, which spends tokens. \
             `git config snowball.observe false` turns it off.",
        );
    }
}
