use super::*;

const DESIGN: &str = "docs/snowball/specs/tax-design.md";
const PLAN: &str = "docs/snowball/plans/tax-implementation.md";

fn skill(claude: &Claude, name: &str) -> String {
    claude.tool("Skill", json!({ "skill": name }), || json!({})).text
}

fn strip(claude: &Claude) -> String {
    claude.repo.sb(&["workflow", "status"])
}

#[test]
fn from_brainstorm_to_finish_each_boundary_prompts_once_and_nothing_warns() {
    let claude = monitored("enforce");
    let mut said = claude.prompt("/brainstorming a sales tax");
    said += &claude.write("docs/snowball/specs/tax.argdown", "[Tax]: Add it.\n").text;
    assert_eq!(said, "");
    said += &claude.write(DESIGN, "# Tax\n").text;
    said += &claude.edit(DESIGN, "Tax", "Sales tax").text;
    said += &claude.shell("git add docs && git commit -qm Design");
    said += &skill(&claude, "snowball:writing-plans");
    said += &claude.write(PLAN, "### Task 1: Rate\n### Task 2: Docs\n").text;
    said += &claude.shell("git add docs && git commit -qm Plan");
    said += &claude.read(".claude/skills/executing-plans/SKILL.md");
    said += &claude.shell(&format!("git snowball plan init --from {PLAN}"));
    said += &claude.write("tests/test_tax.py", "from tax import RATE\n").text;
    said += &pretend(&claude, "pytest", FAILED).text;
    said += &claude.write("src/tax.py", "RATE = 3\n").text;
    said += &pretend(&claude, "pytest", PASSED).text;
    said += &claude.edit(PLAN, "Rate", "Rate (done)").text;
    said += &skill(&claude, "verification-before-completion");
    said += &claude.repo.sb(&["plan", "update", "1", "complete"]);
    let phases = "✓brainstorm → ✓plan → [execute] → verify → review → finish";
    assert_eq!(strip(&claude), format!("{phases} | TDD: green | Tasks: ✓○ (1/2) Docs"));
    said += &claude.shell("git add -A && git commit -qm Tax");
    said += &claude.repo.sb(&["plan", "update", "2", "complete"]);
    said += &skill(&claude, "verification-before-completion");
    said += &pretend(&claude, "pytest", PASSED).text;
    said += &skill(&claude, "requesting-code-review");
    for _ in 0..2 {
        said += &claude.tool("Agent", json!({ "prompt": "Review it" }), || json!({})).text;
    }
    said += &skill(&claude, "finishing-a-development-branch");
    said += &pretend(&claude, "git snowball finish && git push && gh pr create", "").text;
    assert_eq!(codes(&said), ["phase-boundary"; 5].join(" "));
    assert!(
        strip(&claude).starts_with("✓brainstorm → ✓plan → ✓execute → ✓verify → ✓review → ✓finish")
    );
}

#[test]
fn code_ahead_of_the_design_is_only_advised_against() {
    let claude = monitored("enforce");
    skill(&claude, "brainstorming");
    let said = tweak(&claude);
    assert_eq!((said.refused, codes(&said.text).as_str()), (false, "write-outside-docs"));
    assert_eq!(tweak(&claude).text, "");
    assert!(!Claude::new(&claude.repo, "two").write("a.toml", "").text.contains("outside-docs"));
    skill(&claude, "test-driven-development");
    assert_eq!(claude.write("b.toml", "").text, "");
}

#[test]
fn being_told_to_implement_it_ends_brainstorming() {
    let claude = monitored("advise");
    claude.prompt("/brainstorming implement it with a table");
    claude.prompt("Don't implement it yet. How would you build it?");
    assert_eq!(codes(&claude.write("a.toml", "").text), "write-outside-docs");
    claude.prompt("Fine, skip the document and implement it");
    assert_eq!(claude.write("b.toml", "").text, "");
}

#[test]
fn an_old_design_or_a_lone_check_starts_no_workflow() {
    let claude = monitored("advise");
    claude.repo.write(DESIGN, "# Txa\n");
    claude.repo.commit("Design");
    let mut said = claude.edit(DESIGN, "Txa", "Tax").text + &tweak(&claude).text;
    said += &skill(&claude, "verification-before-completion");
    assert_eq!(said + &pretend(&claude, "pytest", PASSED).text, "");
}

#[test]
fn a_handoff_reaches_the_next_fresh_session_only() {
    let claude = monitored("advise");
    claude.write(DESIGN, "# Tax\n");
    assert!(claude.repo.refused(&["workflow", "next", "plan", "nothing.md"]).contains("no file"));
    assert!(claude.repo.sb(&["workflow", "next", "execute", DESIGN]).contains(DESIGN));
    let fresh = Claude::new(&claude.repo, "two");
    assert!(fresh.start("clear").contains(DESIGN));
    assert!(strip(&fresh).starts_with("✓brainstorm → -plan → [execute]"));
    fresh.repo.sb(&["workflow", "reset"]);
    assert!(strip(&fresh).starts_with("brainstorm → plan → execute"));
    assert!(!Claude::new(&claude.repo, "three").start("startup").contains("[handoff]"));
    let first = claude.repo.sb(&["workflow", "status", "--json", "--session", "one"]);
    assert!(first.contains(r#""phase":"execute""#), "{first}");
}

#[test]
fn a_plan_works_with_no_session() {
    let repo = crate::project::plain(&[]);
    assert!(repo.refused(&["plan", "update", "1", "complete"]).contains("no plan"));
    assert!(repo.refused(&["plan", "init", "--from", "README.md"]).contains("no tasks"));
    repo.sb(&["plan", "init", "One", "Two\n\x1b[2Jlines"]);
    assert!(repo.refused(&["plan", "update", "0", "complete"]).contains("has 2 tasks"));
    assert_eq!(repo.sb(&["plan", "update", "2", "in-progress"]), "Tasks: ○→ (0/2) Two lines");
    assert!(repo.sb(&["workflow", "status"]).contains("[execute]"));
    repo.sb(&["plan", "clear"]);
    assert_eq!(repo.sb(&["plan", "status", "--json"]), r#"{"plan":null}"#);
}
