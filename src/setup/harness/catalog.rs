//! Which files wire each harness. Their contents are in `hooks/` and `skills/`.

use serde_json::Value;

use super::command;
use super::edit::Content;
use crate::setup::skills;

pub struct Harness {
    pub name: &'static str,
    pub title: &'static str,
    /// Paths that show that a project uses it.
    pub signs: &'static [&'static str],
    parts: &'static [Part],
    /// The parts that `--memory-only` leaves out.
    method: &'static [Part],
    /// What the user must do before the harness runs its hooks.
    pub trust: Option<&'static str>,
}

/// Most are a path and what goes there.
enum Part {
    Whole(&'static str, &'static str),
    Block(&'static str, &'static str),
    Json(&'static str, &'static str),
    Toml(&'static str, &'static str),
    Yaml(&'static str, &'static str),
    Skills(&'static str),
    /// Subagent definitions, with Claude Code's names for the tools.
    Agents(&'static str),
}

use Part::{Agents, Block, Json, Skills, Toml, Whole, Yaml};

macro_rules! hooks {
    ($path:literal) => {
        include_str!(concat!("../../../hooks/", $path))
    };
}

/// Claude Code alone has one settings file for a person and another for the team.
const CLAUDE_PERSONAL: &str = ".claude/settings.local.json";
const CLAUDE_SHARED: &str = ".claude/settings.json";
/// Written each time that Aider starts.
pub const AIDER_CONTEXT: &str = ".aider.snowball.md";

const MCP: &str = hooks!("mcp/servers.json");
const SPAWNER: &str = hooks!("snowball/program.ts");
const SKILLS: Part = Skills(".agents/skills");
/// For harnesses whose hooks cannot do the whole job.
const FALLBACK: Part = Block("AGENTS.md", hooks!("context.md"));

pub static HARNESSES: [Harness; 11] = [
    Harness {
        name: "claude-code",
        title: "Claude Code",
        signs: &[".claude", "CLAUDE.md"],
        parts: &[Json(CLAUDE_PERSONAL, hooks!("claude-code.json")), Json(".mcp.json", MCP)],
        method: &[Skills(".claude/skills"), Agents(".claude/agents")],
        trust: Some("trust this folder; it asks about the `snowball` MCP server too"),
    },
    Harness {
        name: "codex",
        title: "Codex",
        signs: &[".codex"],
        parts: &[
            Json(".codex/hooks.json", hooks!("codex.json")),
            Toml(".codex/config.toml", hooks!("mcp/codex.toml")),
            Whole(".codex/rules/snowball.rules", hooks!("codex.rules")),
        ],
        method: &[SKILLS],
        trust: Some("trust this project, then approve each hook in `/hooks`"),
    },
    Harness {
        name: "gemini",
        title: "Gemini CLI",
        signs: &[".gemini", "GEMINI.md"],
        parts: &[
            Json(".gemini/settings.json", hooks!("gemini.json")),
            Json(".gemini/settings.json", MCP),
        ],
        method: &[SKILLS],
        trust: Some("trust this folder when it asks, or with `/permissions trust`"),
    },
    Harness {
        name: "copilot",
        title: "Copilot CLI",
        signs: &[".github/copilot-instructions.md", ".github/hooks"],
        parts: &[
            Json(".github/hooks/snowball.json", hooks!("copilot.json")),
            Json(".github/mcp.json", MCP),
        ],
        method: &[SKILLS],
        trust: Some("trust this folder when it asks, or pass `--trust-folder` with `-p`"),
    },
    Harness {
        name: "pi",
        title: "Pi",
        signs: &[".pi"],
        parts: &[
            Whole(".pi/extensions/snowball.ts", hooks!("pi/memory.ts")),
            Whole(".pi/snowball/program.ts", SPAWNER),
            Json(".pi/mcp.json", hooks!("mcp/pi.json")),
        ],
        method: &[SKILLS, Whole(".pi/extensions/snowball-method.ts", hooks!("pi/method.ts"))],
        trust: Some("trust this project when it asks, or pass `--approve` with `-p`"),
    },
    Harness {
        name: "opencode",
        title: "OpenCode",
        signs: &[".opencode", "opencode.json", "opencode.jsonc"],
        parts: &[
            Whole(".opencode/plugins/snowball.ts", hooks!("opencode/plugin.ts")),
            Whole(".opencode/snowball/program.ts", SPAWNER),
            Json(".opencode/opencode.json", hooks!("mcp/opencode.json")),
        ],
        method: &[SKILLS],
        trust: None,
    },
    Harness {
        name: "cursor",
        title: "Cursor",
        signs: &[".cursor", ".cursorrules"],
        parts: &[
            Json(".cursor/hooks.json", hooks!("cursor.json")),
            Json(".cursor/mcp.json", MCP),
            Whole(
                ".cursor/rules/snowball.mdc",
                concat!("---\nalwaysApply: true\n---\n\n", hooks!("context.md")),
            ),
        ],
        method: &[SKILLS],
        trust: Some("trust this workspace; enable the `snowball` MCP server too"),
    },
    Harness {
        name: "vtcode",
        title: "VTCode",
        signs: &["vtcode.toml", ".vtcode"],
        parts: &[Toml("vtcode.toml", hooks!("vtcode.toml")), FALLBACK],
        method: &[SKILLS],
        trust: Some("approve the workspace's hook commands when it asks"),
    },
    Harness {
        name: "junie",
        title: "Junie",
        signs: &[".junie"],
        parts: &[
            Json(".junie/config.json", hooks!("junie.json")),
            Json(".junie/mcp/mcp.json", MCP),
            FALLBACK,
        ],
        method: &[SKILLS],
        trust: Some("start it with `--config-location .junie/config.json`"),
    },
    Harness {
        name: "duo",
        title: "GitLab Duo",
        signs: &[".gitlab/duo"],
        parts: &[
            Json(".gitlab/duo/hooks.json", hooks!("duo.json")),
            Json(".gitlab/duo/mcp.json", MCP),
            FALLBACK,
        ],
        method: &[SKILLS],
        trust: Some("pass `--enable-project-hooks`, or set `GITLAB_ENABLE_PROJECT_HOOKS=true`"),
    },
    Harness {
        name: "aider",
        title: "Aider",
        signs: &[".aider.conf.yml", ".aider.chat.history.md"],
        parts: &[
            Yaml(".aider.conf.yml", hooks!("aider/settings.yml")),
            Whole(".aider.snowball.load", hooks!("aider/start.load")),
        ],
        method: &[],
        trust: None,
    },
];

impl Harness {
    /// The files that wire it, the one that registers its hooks first.
    pub fn files(&self, shared: bool, method: bool) -> Vec<(String, Content)> {
        let mut files = Vec::new();
        for part in self.parts.iter().chain(if method { self.method } else { &[] }) {
            match *part {
                Whole(path, text) => files.push((path.into(), Content::Whole(text.into()))),
                Block(path, text) => files.push((path.into(), Content::Block(text.into()))),
                Toml(path, text) => files.push((path.into(), Content::Toml(text.into()))),
                Yaml(path, text) => files.push((path.into(), Content::Yaml(text.into()))),
                Json(path, text) => {
                    let path = if shared && path == CLAUDE_PERSONAL { CLAUDE_SHARED } else { path };
                    let members = serde_json::from_str(text).expect("our own JSON is valid");
                    match files.last_mut() {
                        Some((last, Content::Json(Value::Object(earlier)))) if last == path => {
                            earlier.extend(members);
                        }
                        _ => files.push((path.into(), Content::Json(Value::Object(members)))),
                    }
                }
                Skills(folder) => {
                    files.extend(skills::files().into_iter().map(|(path, text)| {
                        (format!("{folder}/{path}"), Content::Whole(text.into()))
                    }))
                }
                Agents(folder) => {
                    files.extend(skills::definitions().into_iter().map(|(name, text)| {
                        (format!("{folder}/{name}.md"), Content::Whole(with_claude_tools(text)))
                    }));
                }
            }
        }
        if command::must_be_portable(self.name, shared) {
            files.iter_mut().for_each(|(_, content)| make_portable(content));
        }
        files
    }
}

fn make_portable(content: &mut Content) {
    match content {
        Content::Json(members) => command::make_portable(members),
        Content::Whole(text) | Content::Yaml(text) if text.contains("| git-snowball hook ") => {
            *text = command::with_portable_lines(text);
        }
        _ => {}
    }
}

fn with_claude_tools(definition: &str) -> String {
    let own_name = |tool: &str| match tool.trim() {
        "read" => "Read, Grep, Glob",
        "write" => "Write",
        "edit" => "Edit",
        _ => "Bash",
    };
    let translate = |line: &str| match line.strip_prefix("tools:") {
        Some(tools) => {
            format!("tools: {}\n", tools.split(',').map(own_name).collect::<Vec<_>>().join(", "))
        }
        None => format!("{line}\n"),
    };
    definition.lines().map(translate).collect()
}
