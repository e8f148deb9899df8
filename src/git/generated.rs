//! Which files nobody writes by hand: generated and vendored ones, lock files, and those that
//! `snowball.ignore` names.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};
use gix_attributes::StateRef;
use gix_attributes::parse::Kind;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Repo, settings};

const ATTRIBUTES: [&str; 3] = ["linguist-generated", "linguist-vendored", "gitlab-generated"];
const LOCK_FILE_ENDINGS: [&str; 10] = [
    ".lock",
    ".lockb",
    ".lockfile",
    ".lock.json",
    ".lock.hcl",
    "-lock.json",
    "-lock.yaml",
    "go.sum",
    "npm-shrinkwrap.json",
    "Package.resolved",
];

/// Like git, it reads the attributes that are checked out, whichever revision is asked about.
pub struct Generated {
    /// A hash of the settings that the next two come from.
    settings: u64,
    ignored: Vec<Pattern>,
    /// Of `info/attributes`, which outranks the tracked files.
    local_rules: Vec<Rule>,
    /// By folder, which is empty or ends with a slash.
    rules: RefCell<HashMap<String, Rc<[Rule]>>>,
    /// Each of those folders, with a hash of its file.
    files: RefCell<Vec<(String, u64)>>,
}

/// All that some answers of [`Generated`] rest on, for a memo to keep.
#[derive(Serialize, Deserialize)]
pub struct RulesRead {
    settings: u64,
    files: Vec<(String, u64)>,
}

impl RulesRead {
    pub fn are_unchanged(&self, repo: &Repo) -> bool {
        let is_same = |(folder, hash): &(String, u64)| xxh3_64(&read_in(repo, folder)) == *hash;
        self.settings == Generated::new(repo).settings && self.files.iter().all(is_same)
    }
}

/// What a line of an attributes file says about one of [`ATTRIBUTES`].
struct Rule {
    pattern: Pattern,
    attribute: usize,
    /// `None` takes back what earlier lines said.
    value: Option<bool>,
}

impl Generated {
    pub fn new(repo: &Repo) -> Self {
        let globs = repo.config().all(settings::IGNORE.key);
        let local = std::fs::read(repo.common_dir.join("info/attributes")).unwrap_or_default();
        Self {
            settings: xxh3_64(&[globs.join("\n").as_bytes(), b"\0", &local].concat()),
            ignored: globs.iter().filter_map(|glob| Pattern::from_bytes(glob.as_bytes())).collect(),
            local_rules: parse(&local),
            rules: RefCell::default(),
            files: RefCell::default(),
        }
    }

    pub fn rules_read(&self) -> RulesRead {
        RulesRead { settings: self.settings, files: self.files.borrow().clone() }
    }

    pub fn has(&self, repo: &Repo, path: &str) -> bool {
        if self.is_ignored(path) {
            return true;
        }
        let mut values = [None; ATTRIBUTES.len()];
        let name_starts = path.match_indices('/').map(|(slash, _)| slash + 1);
        for start in [0].into_iter().chain(name_starts) {
            apply(&self.rules_in(repo, &path[..start]), &path[start..], &mut values);
        }
        apply(&self.local_rules, path, &mut values);
        if values.contains(&Some(true)) {
            return true;
        }
        // `-linguist-generated` is how a project says that it does write such a file.
        values[0].is_none() && LOCK_FILE_ENDINGS.iter().any(|ending| path.ends_with(ending))
    }

    /// As in `.gitignore`, a glob may name a folder, and the last one that matches decides.
    fn is_ignored(&self, path: &str) -> bool {
        let folders = || path.match_indices('/').map(|(slash, _)| &path[..slash]);
        let applies = |glob: &&Pattern| {
            matches(glob, path, false) || folders().any(|folder| matches(glob, folder, true))
        };
        self.ignored.iter().rfind(applies).is_some_and(|glob| !glob.is_negative())
    }

    fn rules_in(&self, repo: &Repo, folder: &str) -> Rc<[Rule]> {
        if let Some(known) = self.rules.borrow().get(folder) {
            return Rc::clone(known);
        }
        let text = read_in(repo, folder);
        self.files.borrow_mut().push((folder.to_owned(), xxh3_64(&text)));
        let rules: Rc<[Rule]> = parse(&text).into();
        self.rules.borrow_mut().insert(folder.to_owned(), Rc::clone(&rules));
        rules
    }
}

fn read_in(repo: &Repo, folder: &str) -> Vec<u8> {
    read(repo, &format!("{folder}.gitattributes")).unwrap_or_default()
}

fn read(repo: &Repo, path: &str) -> Option<Vec<u8>> {
    if let Some(top) = &repo.work_dir {
        let file = top.join(path);
        // Git does not follow a link here.
        if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return std::fs::read(file).ok();
        }
        if repo.config().boolean("core.sparseCheckout") != Some(true) {
            return None;
        }
    }
    let objects = repo.objects();
    let tree = objects.tree_of(repo.refs().head().ok()??).ok()?;
    objects.local_text(objects.blob_at(tree, path).ok()??).ok()?
}

/// Like git, it skips what it cannot read.
fn parse(text: &[u8]) -> Vec<Rule> {
    let mut rules = Vec::new();
    for (kind, assignments, _) in gix_attributes::parse(text).flatten() {
        let Kind::Pattern(pattern) = kind else { continue };
        for assignment in assignments.flatten() {
            let name = assignment.name.as_str();
            let Some(attribute) = ATTRIBUTES.iter().position(|known| *known == name) else {
                continue;
            };
            let value = match assignment.state {
                StateRef::Set => Some(true),
                StateRef::Unset => Some(false),
                StateRef::Value(value) => Some(value.as_bstr() != "false"),
                StateRef::Unspecified => None,
            };
            rules.push(Rule { pattern: pattern.clone(), attribute, value });
        }
    }
    rules
}

fn apply(rules: &[Rule], path: &str, values: &mut [Option<bool>]) {
    for rule in rules.iter().filter(|rule| matches(&rule.pattern, path, false)) {
        values[rule.attribute] = rule.value;
    }
}

fn matches(pattern: &Pattern, path: &str, is_folder: bool) -> bool {
    pattern.matches_repo_relative_path(
        path.into(),
        path.rfind('/').map(|slash| slash + 1),
        Some(is_folder),
        Case::Sensitive,
        wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
    )
}
