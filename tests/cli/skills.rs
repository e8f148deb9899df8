use git_snowball::cli::Cli;
use git_snowball::method::skills;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;

use crate::sandbox::Sandbox;

const TEST_RULE: &str = "Test first for new behaviour, run the existing tests when changing \
    tested code, and use judgement for trivia.";

/// The skills that are not about decisions or about skills themselves.
const WORKFLOW: [&str; 12] = [
    "brainstorming",
    "dispatching-parallel-agents",
    "executing-plans",
    "finishing-a-development-branch",
    "receiving-code-review",
    "requesting-code-review",
    "subagent-driven-development",
    "systematic-debugging",
    "test-driven-development",
    "using-git-worktrees",
    "verification-before-completion",
    "writing-plans",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    name: String,
    description: String,
}

fn named_skills() -> Vec<(&'static str, &'static str)> {
    let skill = |(path, text): (&'static str, _)| Some((path.strip_suffix("/SKILL.md")?, text));
    skills::files().into_iter().filter_map(skill).collect()
}

fn skill(name: &str) -> &'static str {
    named_skills().into_iter().find(|skill| skill.0 == name).expect(name).1
}

/// Every skill, reference and agent definition.
fn documents() -> impl Iterator<Item = (&'static str, &'static str)> {
    skills::files().into_iter().chain(skills::definitions())
}

/// The code blocks in a language.
fn blocks(markdown: &str, language: &str) -> Vec<String> {
    let mut events = Parser::new(markdown);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if event == Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language.into()))) {
            let text =
                |event| if let Event::Text(text) = event { Some(text.to_string()) } else { None };
            blocks.push(events.by_ref().map_while(text).collect());
        }
    }
    blocks
}

#[test]
fn every_skill_follows_the_agent_skills_specification() {
    assert_eq!(named_skills().len(), 18);
    for (folder, text) in named_skills() {
        let (yaml, body) = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
        let FrontMatter { name, description } = serde_saphyr::from_str(yaml).expect(folder);
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        };
        assert!(name == folder && name.len() <= 64 && name.split('-').all(is_word), "{folder}");
        assert!(description.chars().count() <= 1024 && description.contains(". Use "), "{folder}");
        assert!(body.lines().count() < 500, "{folder}");
    }
}

#[test]
fn the_bootstrap_leads_to_every_skill_and_each_has_a_gate() {
    assert!(skills::bootstrap().starts_with("# Using snowball"));
    for (name, text) in named_skills().into_iter().filter(|skill| skill.0 != "using-snowball") {
        assert!(skills::bootstrap().contains(name), "{name}");
        assert!(text.contains("\n**Gate:** "), "{name}");
    }
}

#[test]
fn the_skills_keep_to_their_budgets() {
    assert!(skill("using-snowball").len() <= 3000);
    assert!(WORKFLOW.map(|name| skill(name).len()).iter().sum::<usize>() <= 33_000);
}

#[test]
fn skills_agents_and_the_plan_template_share_one_rule_for_tests() {
    let coding = ["test-driven-development", "writing-plans", "executing-plans"].map(skill);
    let agents = skills::definitions();
    let names: Vec<_> = agents.iter().map(|agent| agent.0).collect();
    assert_eq!(names, ["code-reviewer", "implementer", "spec-reviewer", "worker"]);
    let others =
        [skill("subagent-driven-development"), skills::reference("plan-template").unwrap()];
    for text in coding.into_iter().chain(others).chain(agents.iter().map(|agent| agent.1)) {
        assert!(text.contains(TEST_RULE), "{text}");
    }
    for (path, text) in documents() {
        let wordings = text.to_lowercase().matches("test first for").count();
        assert_eq!(wordings, text.matches(TEST_RULE).count(), "{path}");
    }
}

#[test]
fn the_example_maps_parse_cleanly() {
    let maps: Vec<_> = documents().flat_map(|(_, text)| blocks(text, "argdown")).collect();
    assert!(!maps.is_empty());
    for text in maps {
        let map = git_snowball::argdown::check(&text);
        assert_eq!((map.errors, map.warnings), (vec![], vec![]), "{text}");
    }
}

#[test]
fn reference_lists_and_prints_each_topic_that_a_skill_points_to() {
    let folder = Sandbox::default().at("folder");
    let listing = folder.sb(&["reference"]);
    let topics: Vec<_> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
    let about = |subject| topics.iter().filter(|topic| topic.starts_with(subject)).count();
    assert_eq!((about("tdd-"), about("debug-")), (4, 4));
    for topic in topics {
        assert!(folder.sb(&["reference", topic]).starts_with("# "), "{topic}");
        let pointer = format!("`git snowball reference {topic}`");
        assert!(named_skills().iter().any(|(_, text)| text.contains(&pointer)), "{topic}");
    }
    assert!(folder.refused(&["reference", "tracing"]).contains("debug-tracing"));
}

/// The arguments of each `git snowball` command in a code span or a shell block.
fn quoted_commands(markdown: &str) -> Vec<Vec<String>> {
    let span = |event| if let Event::Code(code) = event { Some(code.to_string()) } else { None };
    let scripts = blocks(markdown, "sh").concat().replace("\\\n", "");
    let lines = Parser::new(markdown).filter_map(span).chain(scripts.lines().map(String::from));
    let arguments = |line: String| {
        let words = shlex::split(line.split_once("git snowball")?.1).expect(&line);
        Some(words.into_iter().take_while(|word| !word.starts_with(['<', '>', '|'])).collect())
    };
    lines.filter_map(arguments).collect()
}

#[test]
fn every_quoted_command_parses() {
    let mut refused = Vec::new();
    for (path, text) in documents() {
        let commands = quoted_commands(text);
        assert_eq!(commands.len(), text.matches("git snowball").count(), "unread in {path}");
        for words in commands {
            let line = ["git-snowball"].into_iter().chain(words.iter().map(String::as_str));
            if let Err(error) = <Cli as clap::Parser>::try_parse_from(line) {
                refused.push(format!("{path}: {words:?}: {error}"));
            }
            if let [command, topic] = &words[..]
                && command == "reference"
            {
                skills::reference(topic).expect(path);
            }
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}
