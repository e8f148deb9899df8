//! What the headless commands of several harnesses have in common.

use crate::agent::headless::{Headless, Permit, Waiver};

/// The commands that a reviewer may run, where the harness can limit its shell. Each is a prefix,
/// so `git snowball` alone would allow `forget`.
pub const READING_COMMANDS: [&str; 12] = [
    "git diff",
    "git log",
    "git show",
    "git status",
    "git snowball why",
    "git snowball blame",
    "git snowball recall",
    "git snowball search",
    "git snowball show",
    "git snowball log",
    "git snowball check",
    "git snowball status",
];

const KINDS: [&str; 5] = ["read", "search", "edit", "write", "shell"];

/// The permitted tools, given the harness's names for reading, searching, editing, writing and
/// the shell. Each may be several names, joined by commas.
pub fn tools<'a>(permit: &'a Permit, own_names: [&'a str; 5]) -> Vec<&'a str> {
    let asked: Vec<&str> = permit.tools.iter().map(String::as_str).collect();
    let asked = if asked.is_empty() { &KINDS[..] } else { &asked };
    let own = |tool: &&'a str| KINDS.iter().position(|k| k == tool).map_or(*tool, |i| own_names[i]);
    let changes_files = |name: &&str| own_names[2..4].contains(name);
    let permitted = asked.iter().map(own).filter(|name| !(permit.read_only && changes_files(name)));
    permitted.flat_map(|names| names.split(',')).collect()
}

/// Whether a harness that has no list of tools can run the agent: as a writer it gets a shell.
pub fn fits_without_list(permit: &Permit) -> bool {
    permit.read_only || permit.has_shell()
}

/// Whether the agent may change files, and the user has waived the approval of that.
pub fn edits_unasked(permit: &Permit) -> bool {
    !permit.read_only && permit.waiver >= Waiver::Edits
}

/// Whether the agent may change files, and the user has waived every approval.
pub fn all_unasked(permit: &Permit) -> bool {
    !permit.read_only && permit.waiver == Waiver::All
}

/// The command, with `--model` if the permit names one.
pub fn command(program: &str, arguments: &[&str], permit: &Permit) -> Headless {
    let model = permit.model.iter().flat_map(|model| ["--model", model]);
    Headless::new(program, &arguments.iter().copied().chain(model).collect::<Vec<_>>())
}

/// The command, ending in `flags` and then the prompt.
pub fn ending_in_prompt(mut command: Headless, flags: &[&str]) -> Headless {
    command.arguments.extend(flags.iter().map(|&flag| flag.to_owned()));
    Headless { prompt_as_argument: true, ..command }
}
