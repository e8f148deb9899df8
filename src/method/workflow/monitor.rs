//! Turns one event into moves of the cycle, the phases and the gate.

use std::path::Path;

use miette::Result;

use super::advice::{WRITE_OUTSIDE_DOCS, coded, quoted};
use super::cycle::Cycle;
use super::gate::{self, Line};
use super::phases::Phase;
use super::plan::Plan;
use super::runners::Verdict;
use super::saved::Saved;
use super::shipping::Shipment;
use super::steering::{self, Handoff};
use super::{Mode, State, edits, runs_our};
use crate::agent::capture::asks_to_build;
use crate::agent::event::{Change, Event, Exit, Moment, Reach, Reply, Start, Tool};
use crate::git::Repo;
use crate::model::paths;
use crate::shell::Command;
use crate::store::Store;

/// Using one of these shows that designing is over, even with no document written.
const BUILDING_SKILLS: &[&str] = &["test-driven-development", "systematic-debugging"];
#[rustfmt::skip]
const INVESTIGATING_PROGRAMS: &[&str] = &[
    "cat", "bat", "nl", "head", "tail", "less", "sed", "awk", "grep", "rg", "ag", "find", "fd", "ls",
    "tree", "diff", "jq", "env", "printenv", "python", "python3", "node", "ruby", "php", "gdb",
    "lldb", "strace", "curl", "psql", "sqlite3", "Get-Content", "Select-String",
];
const INVESTIGATING_VERBS: &[&str] =
    &["log", "diff", "show", "blame", "grep", "bisect", "why", "recall", "search"];
/// Parts of the names of language-server, code-graph and search tools.
const INVESTIGATING_TOOLS: &[&str] =
    &["lsp", "read", "search", "find", "fetch", "symbol", "reference", "diagnostic", "graph"];

pub struct Monitor<'a> {
    pub store: &'a Store,
    pub event: &'a Event,
    pub state: &'a mut State,
    pub mode: Mode,
    pub reach: Reach,
    /// Empty unless the event is a shell command's.
    pub line: Line<'a>,
}

impl Monitor<'_> {
    pub fn observe(mut self, verdict: Option<Verdict>) -> Result<Reply> {
        match &self.event.moment {
            Moment::SessionStart(Start::Fresh) if self.is_main() => {
                steering::take_up(&self.store.git, &mut self.state.phases)
            }
            Moment::SessionStart(Start::Compacted) if self.is_main() => {
                self.state.branch_shown = false;
                Ok(Reply::default())
            }
            Moment::Prompt { text, typed } => {
                if *typed {
                    self.cycle().heard_from_user();
                }
                let first = text.split_whitespace().next().unwrap_or_default();
                if asks_to_build(text) {
                    self.stop_thinking();
                }
                self.used_skill(first.strip_prefix(['/', '$']).unwrap_or_default())?;
                Ok(Reply::default())
            }
            Moment::BeforeTool(_) => self.before_shell(),
            Moment::AfterTool(call, outcome) => {
                let reply = self.after_tool(&call.tool, outcome.exit, verdict)?;
                Ok(self.show_branch()?.and(reply))
            }
            _ => Ok(Reply::default()),
        }
    }

    fn is_main(&self) -> bool {
        self.event.subagent.is_none()
    }

    fn cycle(&mut self) -> &mut Cycle {
        self.state.cycles.entry(self.event.subagent.clone().unwrap_or_default()).or_default()
    }

    /// The work tree that a command acts in, unless it belongs to some other repository.
    fn repo_of(&self, command: &Command) -> Option<Repo> {
        let own = &self.store.git;
        match command.acts_in(self.line.start).filter(|folder| *folder != self.event.cwd) {
            // A folder that is not there yet is made by this line.
            Some(folder) if folder.is_dir() => Repo::discover(&folder).ok().filter(|other| {
                other.common_dir().canonicalize().ok() == own.common_dir().canonicalize().ok()
            }),
            Some(_) => None,
            None => Some(own.clone()),
        }
    }

    fn tested_repo(&self) -> Option<Repo> {
        self.repo_of(&self.line.commands[*self.line.runs.last()?])
    }

    fn before_shell(&mut self) -> Result<Reply> {
        for (position, command) in self.line.commands.iter().enumerate() {
            let waives =
                runs_our(command, &["workflow", "waive"]) && !command.has(&["--help", "-h"]);
            if waives && self.mode == Mode::Enforce {
                let text = "Only the user can waive the tests. Ask them to run this themselves.";
                return Ok(Reply::refusal(coded("waiver-is-the-users", text)));
            }
            let Some(shipment) = Shipment::of(command) else { continue };
            let Some(repo) = self.repo_of(command) else { continue };
            if self.mode == Mode::Advise && self.is_executing(&repo)? {
                continue;
            }
            let reply =
                self.state.refused.check(&repo, &self.line, (position, shipment), self.mode)?;
            if reply.refuses {
                return Ok(reply);
            }
        }
        if let Some(repo) = self.tested_repo() {
            gate::tests_start(&repo)?;
            // A harness with no event after a tool never tells the result, so the run is trusted.
            if !self.reach.after_tool {
                gate::tests_ended(&repo, &self.line, Verdict::Passed)?;
            }
        }
        Ok(Reply::default())
    }

    fn is_executing(&self, repo: &Repo) -> Result<bool> {
        Ok(self.state.phases.active() == Some(Phase::Execute)
            || Plan::load(repo)?.is_under_way(repo)?)
    }

    fn after_tool(&mut self, tool: &Tool, exit: Exit, verdict: Option<Verdict>) -> Result<Reply> {
        let mut reply = Reply::default();
        match tool {
            Tool::Shell { .. } => return self.after_shell(exit, verdict),
            _ if exit == Exit::Failure => {}
            Tool::Edit(edits) => {
                for edit in edits {
                    reply = reply.and(self.edited(&edit.path, Some(&edit.change))?);
                }
            }
            Tool::Read(reads) => {
                reads.iter().try_for_each(|read| self.read(&read.path))?;
                self.investigated();
            }
            Tool::Search => self.investigated(),
            Tool::Other(name) => {
                let name = name.to_ascii_lowercase();
                if INVESTIGATING_TOOLS.iter().any(|part| name.contains(part)) {
                    self.investigated();
                }
            }
            Tool::Skill(name) => self.used_skill(name)?,
            Tool::Dispatch(_) => {
                self.investigated();
                reply = self.boundary(Phase::Review);
            }
            Tool::Plan(_) if exit == Exit::Success => self.stop_thinking(),
            Tool::Plan(_) | Tool::Ask(_) => {}
        }
        Ok(reply)
    }

    fn after_shell(&mut self, exit: Exit, verdict: Option<Verdict>) -> Result<Reply> {
        let mut reply = Reply::default();
        let Line { commands, runs, start } = self.line;
        for (position, command) in commands.iter().enumerate() {
            let succeeded = matches!(exit, Exit::Success | Exit::Unknown);
            let written = edits::written_by(command, start);
            for path in written.iter().filter(|path| path.is_file()) {
                // A log of the tests is no edit.
                if runs.first().is_none_or(|&run| position < run) {
                    reply = reply.and(self.edited(path, None)?);
                }
            }
            if let Some(verdict) = verdict.filter(|_| runs.last() == Some(&position)) {
                reply = reply.and(self.ran_tests(verdict)?);
            } else if succeeded && Shipment::of(command) == Some(Shipment::Commit) {
                self.cycle().committed();
                if self.is_main() {
                    self.state.phases.complete_written();
                }
            } else if succeeded && runs_our(command, &["finish"]) && !command.has(&["--check"]) {
                self.state.phases.complete(Phase::Finish);
            } else if succeeded && runs_our(command, &["dispatch"]) && !command.has(&["--list"]) {
                self.investigated();
                reply = reply.and(self.boundary(Phase::Review));
            } else if runs.is_empty() && written.is_empty() && investigates(command) {
                if matches!(command.program(), "cat" | "sed" | "Get-Content") {
                    command.arguments().iter().try_for_each(|word| self.read(Path::new(word)))?;
                }
                self.investigated();
            }
        }
        Ok(reply)
    }

    fn ran_tests(&mut self, verdict: Verdict) -> Result<Reply> {
        let Some(repo) = self.tested_repo() else { return Ok(Reply::default()) };
        gate::tests_ended(&repo, &self.line, verdict)?;
        self.cycle().ran_tests(verdict);
        if verdict == Verdict::Passed {
            self.state.refused = gate::Refusals::default();
        }
        if verdict != Verdict::Passed || !self.is_main() {
            return Ok(Reply::default());
        }
        let reply = self.boundary(Phase::Verify);
        self.state.phases.complete(Phase::Verify);
        Ok(reply)
    }

    fn investigated(&mut self) {
        let context = self.event.subagent.as_deref().unwrap_or_default();
        self.state.cycles.get_mut(context).into_iter().for_each(Cycle::investigated);
    }

    /// Some harnesses load a skill by reading its file.
    fn read(&mut self, path: &Path) -> Result<()> {
        let folder = path.parent().filter(|_| path.ends_with("SKILL.md"));
        let name = folder.and_then(Path::file_name).and_then(|name| name.to_str());
        name.map_or(Ok(()), |name| self.used_skill(name))
    }

    fn used_skill(&mut self, name: &str) -> Result<()> {
        // A plugin's skills have its name in front.
        let name = name.rsplit(':').next().unwrap_or(name);
        if BUILDING_SKILLS.contains(&name) {
            self.stop_thinking();
        }
        let Some(phase) = Phase::of_skill(name).filter(|_| self.is_main()) else { return Ok(()) };
        let repo = &self.store.git;
        // Each task of a plan is verified and reviewed, which does not end the plan.
        if matches!(phase, Phase::Verify | Phase::Review) && Plan::load(repo)?.is_under_way(repo)? {
            return Ok(());
        }
        self.state.phases.enter(phase);
        Handoff::remove(repo)
    }

    fn stop_thinking(&mut self) {
        if self.is_main() {
            self.state.phases.complete(Phase::Brainstorm);
            self.state.phases.complete(Phase::Plan);
        }
    }

    fn boundary(&mut self, phase: Phase) -> Reply {
        if self.is_main() { self.state.phases.boundary(phase) } else { Reply::default() }
    }

    fn edited(&mut self, path: &Path, change: Option<&Change>) -> Result<Reply> {
        let repo = &self.store.git;
        let path = repo.work_tree().relative(&self.event.cwd, path).ok();
        let Some(path) = path.filter(|path| !path.starts_with(".git/")) else {
            return Ok(Reply::default());
        };
        let reply = self.check_branch()?;
        if let Some(phase) = Phase::of_artifact(&path).filter(|_| self.is_main()) {
            // Ticking off a plan, or correcting an old design, starts nothing.
            if Some(phase) > self.state.phases.reached() && !edits::is_committed(repo, &path)? {
                self.state.phases.enter(phase);
            }
            return Ok(reply.and(self.boundary(phase)));
        }
        let effect = edits::effect(repo, &path, change)?;
        let on_practice = self.cycle().edited(repo, &path, effect)?;
        let is_premature = self.state.phases.is_thinking()
            && !paths::in_docs_folder(&path)
            && paths::needs_testing(&path);
        if is_premature && self.state.premature.insert(path.clone()) {
            let on_timing = self.state.strikes.give(&WRITE_OUTSIDE_DOCS, &quoted(&path));
            return Ok(reply.and(on_timing).and(on_practice));
        }
        Ok(reply.and(on_practice))
    }

    fn show_branch(&mut self) -> Result<Reply> {
        if !self.is_main()
            || std::mem::replace(&mut self.state.branch_shown, true)
            || is_on_feature_branch(&self.store.git)?
        {
            return Ok(Reply::default());
        }
        let text = format!("You are on {}.", whereabouts(&self.store.git)?);
        Ok(Reply::context(coded("current-branch", &text)))
    }

    fn check_branch(&mut self) -> Result<Reply> {
        if !self.is_main()
            || std::mem::replace(&mut self.state.branch_checked, true)
            || is_on_feature_branch(&self.store.git)?
        {
            return Ok(Reply::default());
        }
        self.state.branch_shown = true;
        let text = format!(
            "Your first write went to {}. If the user did not mean that branch or worktree, \
             settle it with them before more.",
            whereabouts(&self.store.git)?
        );
        Ok(Reply::context(coded("check-branch", &text)))
    }
}

/// Work belongs there, so there is nothing to say about it.
fn is_on_feature_branch(repo: &Repo) -> Result<bool> {
    Ok(repo.refs().working_branch()?.is_some() && !repo.refs().is_on_default_branch()?)
}

pub fn whereabouts(repo: &Repo) -> Result<String> {
    Ok(match repo.refs().working_branch()? {
        Some(name) => format!("branch {}", quoted(&name)),
        None => {
            format!(
                "a detached HEAD, {}",
                repo.refs().head()?.map(|id| id.short()).unwrap_or_default()
            )
        }
    })
}

fn investigates(command: &Command) -> bool {
    match command.snowball().or_else(|| command.git()) {
        Some(words) => {
            words.first().is_some_and(|verb| INVESTIGATING_VERBS.contains(&verb.as_str()))
        }
        None => INVESTIGATING_PROGRAMS.contains(&command.program()),
    }
}
