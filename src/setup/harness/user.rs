//! Wires harnesses in the user's own settings, where they serve every project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, Result, bail, miette};
use serde::{Deserialize, Serialize};

use super::catalog::{HARNESSES, Harness};
use super::edit::{self, Content, Obstacle};
use super::receipt::Entry;
use super::{check, left_alone, probe, vtcode};
use crate::os::files::{self, IoContext};
use crate::os::platform::{self, Sharing};
use crate::setup::Report;
use crate::setup::home::{Home, path_in_variable};
use crate::store::Store;

const AGAIN: &str = "run `git snowball init --global`";

/// Which harnesses were asked for, and what was changed for them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Wiring {
    harnesses: BTreeSet<String>,
    memory_only: bool,
    files: BTreeMap<PathBuf, Entry>,
    /// The folders that we made.
    folders: BTreeSet<PathBuf>,
}

/// Whether the user's own settings wire the harness, so that a project's need not.
pub fn is_wired(name: &str) -> bool {
    let wiring = Home::find().and_then(|home| Wiring::read(&home));
    wiring.is_ok_and(|wiring| wiring.harnesses.contains(name))
}

impl Wiring {
    pub fn read(home: &Home) -> Result<Self> {
        let path = Self::path(home);
        let Some(bytes) = files::read(&path)? else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes).map_err(|error| {
            miette!(
                help = "delete it, then run `git snowball init --global --harness NAME` again",
                "{} is damaged: {error}",
                path.display()
            )
        })
    }

    /// With these harnesses too. Naming none keeps the earlier choice about the method.
    pub fn with(mut self, names: &[String], memory_only: bool) -> Result<Self> {
        if names.iter().any(|name| name == "aider") {
            bail!(
                help = "run `git snowball init --harness aider` in each repository that needs it",
                "Aider cannot be wired globally: it would write a file wherever it starts"
            );
        }
        if memory_only || !names.is_empty() {
            self.memory_only = memory_only;
        }
        self.harnesses.extend(names.iter().cloned());
        Ok(self)
    }

    pub fn has_method(&self) -> bool {
        !self.memory_only
    }

    pub fn install(mut self, home: &Home, report: &mut Report) -> Result<()> {
        let outcome = self.bring_up_to_date(home, report);
        // Also after a failure, so that what was done can be undone.
        self.save(home)?;
        if self.harnesses.is_empty() {
            report.note("No agent is wired. `git snowball init --global --harness NAME` adds one.");
        } else {
            report.note(
                "Where a repository has decisions, observing sends agents' transcripts to their own \
                 models, which spends tokens. `git config --global snowball.observe false` turns it off.",
            );
        }
        outcome
    }

    pub fn uninstall(mut self, home: &Home, report: &mut Report) -> Result<()> {
        let titles: Vec<_> = self.chosen().iter().map(|harness| harness.title).collect();
        self.harnesses.clear();
        let outcome = self.bring_up_to_date(home, report);
        self.save(home)?;
        outcome?;
        if !titles.is_empty() {
            report.done(format!("Removed the wiring of {}.", titles.join(", ")));
        }
        Ok(())
    }

    pub fn check(&self, store: &Store, home: &Home, report: &mut Report) -> Result<()> {
        let silences = check::silences(store)?;
        for harness in self.chosen() {
            let title = harness.title;
            let files = self.files_of(harness, home);
            let is_in_order = |path: &Path, content| {
                let mut entry = self.files.get(path).cloned().unwrap_or_default();
                matches!(edited(path, content, &mut entry), Ok(None) | Err(Obstacle::Edited))
            };
            if let Some((path, _)) =
                files.iter().find(|(path, content)| !is_in_order(path, content))
            {
                let path = home.shown(path);
                report
                    .problem(format!("The wiring of {title} is missing or old in {path}."), AGAIN);
            } else if let Some((hooks_file, _)) = files.first()
                && probe::prove(&store.git, harness, hooks_file, report)?
            {
                let mut text =
                    format!("{title} is wired globally, and its hook answers a test event.");
                if let Some(&silence) = silences.get(harness.name) {
                    text += &format!(" It last called here {}.", check::ago(silence));
                }
                report.fine(text);
            }
        }
        Ok(())
    }

    fn bring_up_to_date(&mut self, home: &Home, report: &mut Report) -> Result<()> {
        let mut needed = BTreeSet::new();
        for harness in self.chosen() {
            let mut files = self.files_of(harness, home);
            // Harnesses have their skills in common.
            files.retain(|(path, _)| needed.insert(path.clone()));
            self.wire(harness, &files, home, report)?;
        }
        for (path, entry) in self.files.clone() {
            if needed.contains(&path) {
                continue;
            }
            match withdraw(&path, &entry)? {
                None => {}
                Some(Obstacle::Edited) => {
                    report.note(left_alone(&home.shown(&path), &Obstacle::Edited));
                }
                Some(obstacle) => {
                    let text = left_alone(&home.shown(&path), &obstacle);
                    report.problem(text, "correct it, then run this again");
                    continue;
                }
            }
            self.files.remove(&path);
        }
        // Innermost first. Removing a folder fails unless it is empty.
        for folder in self.folders.iter().rev() {
            let _ = std::fs::remove_dir(folder);
        }
        self.folders.retain(|folder| folder.exists());
        Ok(())
    }

    fn wire(
        &mut self,
        harness: &Harness,
        files: &[(PathBuf, Content)],
        home: &Home,
        report: &mut Report,
    ) -> Result<()> {
        let mut has_changed = false;
        let mut is_complete = true;
        for (path, content) in files {
            let mut entry = self.files.get(path).cloned().unwrap_or_default();
            match edited(path, content, &mut entry) {
                Ok(new) => {
                    self.files.insert(path.clone(), entry);
                    if let Some(text) = new {
                        self.write(path, &text)?;
                        has_changed = true;
                    }
                }
                Err(Obstacle::Edited) => report.note(format!(
                    "Kept {} as you have it. Delete it to get ours.",
                    home.shown(path)
                )),
                Err(obstacle) => {
                    is_complete = false;
                    let text = left_alone(&home.shown(path), &obstacle);
                    report.problem(text, format!("correct it, then {AGAIN}"));
                }
            }
        }
        let Some((hooks_file, _)) = files.first().filter(|_| is_complete) else { return Ok(()) };
        let title = harness.title;
        if !has_changed {
            report.fine(format!("{title} is wired."));
            return Ok(());
        }
        report.done(format!("Wired {title}, with its hooks in {}.", home.shown(hooks_file)));
        if harness.name == "codex" {
            report.note("Codex runs no hooks until you approve each in `/hooks`.");
        }
        Ok(())
    }

    fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        let missing = path.ancestors().skip(1).take_while(|folder| !folder.exists());
        self.folders.extend(missing.map(Path::to_owned));
        let is_new = !path.exists();
        files::replace(&real(path), text.as_bytes())?;
        if is_new {
            // A harness may later keep its keys in the same file.
            platform::share(path, Sharing::Exactly(0o600)).doing("protect", path)?;
        }
        Ok(())
    }

    fn chosen(&self) -> Vec<&'static Harness> {
        HARNESSES.iter().filter(|harness| self.harnesses.contains(harness.name)).collect()
    }

    /// The files that wire it, the one that registers its hooks first.
    fn files_of(&self, harness: &Harness, home: &Home) -> Vec<(PathBuf, Content)> {
        let places = places(harness.name, home);
        let mut files = Vec::new();
        for (in_project, content) in harness.files(false, self.has_method()) {
            for (start, place) in &places {
                if let Ok(rest) = Path::new(&in_project).strip_prefix(start) {
                    files.push((place.iter().chain(rest).collect(), content));
                    break;
                }
            }
        }
        files
    }

    fn save(&self, home: &Home) -> Result<()> {
        files::replace(&Self::path(home), &serde_json::to_vec(self).into_diagnostic()?)
    }

    fn path(home: &Home) -> PathBuf {
        home.folder.join("harnesses.json")
    }
}

/// Where a harness keeps, for a user, what a project keeps at each path. Instructions such as
/// `AGENTS.md` have no place: they would be read in projects that have no decisions.
fn places(harness: &str, home: &Home) -> Vec<(&'static str, PathBuf)> {
    let at = |path: &str| home.path.join(path);
    let moved_by = |variable, usual: &str| path_in_variable(variable).unwrap_or_else(|| at(usual));
    let mut places = match harness {
        "claude-code" => vec![
            (
                ".claude/settings.local.json",
                moved_by("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"),
            ),
            (".claude", moved_by("CLAUDE_CONFIG_DIR", ".claude")),
            (".mcp.json", moved_by("CLAUDE_CONFIG_DIR", "").join(".claude.json")),
        ],
        "codex" => vec![(".codex", moved_by("CODEX_HOME", ".codex"))],
        "gemini" => vec![(".gemini", moved_by("GEMINI_CLI_HOME", "").join(".gemini"))],
        "copilot" => vec![
            (".github/hooks", moved_by("COPILOT_HOME", ".copilot").join("hooks")),
            (".github/mcp.json", moved_by("COPILOT_HOME", ".copilot").join("mcp-config.json")),
        ],
        "pi" => vec![(".pi", moved_by("PI_CODING_AGENT_DIR", ".pi/agent"))],
        "opencode" => vec![(".opencode", home.config_folder().join("opencode"))],
        "cursor" => vec![
            (".cursor/hooks.json", at(".cursor/hooks.json")),
            (".cursor/mcp.json", at(".cursor/mcp.json")),
        ],
        "vtcode" => Vec::from_iter(vtcode::user_file().map(|file| (vtcode::FILE, file))),
        "junie" => vec![(".junie", at(".junie"))],
        "duo" => vec![(".gitlab/duo", at(".gitlab/duo"))],
        _ => Vec::new(),
    };
    places.push((".agents/skills", at(".agents/skills")));
    places
}

/// The text that the file should hold, unless it holds that already.
fn edited(path: &Path, content: &Content, entry: &mut Entry) -> Result<Option<String>, Obstacle> {
    let old = read(path)?;
    entry.whole = matches!(content, Content::Whole(_));
    if old.is_none() {
        entry.created = true;
        entry.added.clear();
    }
    let name = path.to_string_lossy();
    let new = edit::apply(&name, old.as_deref().unwrap_or(""), content, &mut entry.added)?;
    Ok(if old.as_ref() == Some(&new) { None } else { Some(new) })
}

/// Takes our part out of a file, or says what is in the way.
fn withdraw(path: &Path, entry: &Entry) -> Result<Option<Obstacle>> {
    if !path.exists() {
        return Ok(None);
    }
    let undo = |old: Option<String>| {
        edit::undo(&path.to_string_lossy(), &old.unwrap_or_default(), entry.whole, &entry.added)
    };
    match read(path).and_then(undo) {
        Err(obstacle) => return Ok(Some(obstacle)),
        Ok(rest) if rest.is_empty() && (entry.created || entry.whole) => files::remove(path)?,
        Ok(rest) => files::replace(&real(path), rest.as_bytes())?,
    }
    Ok(None)
}

fn read(path: &Path) -> Result<Option<String>, Obstacle> {
    if path.is_symlink() && !path.exists() {
        return Err(Obstacle::Unparsable("it is a link to nothing".to_owned()));
    }
    files::read_text(path).map_err(|error| Obstacle::Unparsable(error.root_cause().to_string()))
}

/// Settings are often links into a repository of dotfiles, and must stay so.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
