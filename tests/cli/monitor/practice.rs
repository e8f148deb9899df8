use super::*;

#[test]
fn the_branch_is_shown_once_and_checked_once_unless_it_is_a_feature_branch() {
    let repo = monitored("advise").repo;
    let at_work = Claude::new(&repo, "at work");
    assert!(at_work.start("startup").contains("You are on branch `feature`"));
    assert_eq!(at_work.read(FILE) + &at_work.write("notes.md", "None.\n").text, "");
    repo.git(&["switch", "-q", "main"]);
    let claude = Claude::new(&repo, "two");
    assert!(claude.read(FILE).contains("[current-branch]: You are on branch `main`"));
    assert_eq!(claude.read(FILE), "");
    assert_eq!(claude.write("../home/brief.md", "Outside.\n").text, "");
    assert_eq!(codes(&claude.write("notes.md", "One.\n").text), "check-branch");
    assert_eq!(claude.write("notes.md", "Two.\n").text, "");
    repo.git(&["switch", "-q", "--detach"]);
    assert!(Claude::new(&repo, "three").read(FILE).contains("detached HEAD"));
}

#[test]
fn untested_source_draws_advice_that_escalates_and_ends() {
    let claude = monitored("enforce");
    let said = ["a", "b", "c", "d"].map(|name| claude.write(&format!("src/{name}.py"), "X = 1\n"));
    assert!(said.iter().all(|said| !said.refused));
    assert!(said[..3].iter().all(|said| codes(&said.text) == "source-before-test"));
    assert!(said[1].text.contains("second") && said[2].text.contains("third"));
    assert_eq!(said[3].text, "");
}

#[test]
fn source_written_by_the_shell_counts() {
    let said = monitored("advise").shell("cd src && cat > tax.py <<'EOF'\nRATE = 3\nEOF");
    assert_eq!(codes(&said), "source-before-test");
}

#[test]
fn tested_and_trivial_changes_draw_nothing() {
    let claude = monitored("advise");
    claude.repo.write("src/till.py", "FLOAT = 1\n");
    claude.repo.write("tests/test_day.py", "from till import FLOAT\n");
    claude.repo.write("src/lib.rs", "fn a() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n}\n");
    claude.repo.commit("More");
    let said = [
        tweak(&claude),
        claude.edit("src/till.py", "1", "2"),
        claude.edit("src/lib.rs", "{ 1 }", "{ 2 }"),
        claude.write("src/__init__.py", "# The shop.\nfrom .shop import describe\n"),
        claude.write("pyproject.toml", "[project]\n"),
    ];
    assert_eq!(said.map(|said| said.text).concat(), "");
}

#[test]
fn the_cycle_is_followed_through_a_rust_file() {
    let claude = monitored("advise");
    let stage = || {
        claude.repo.sb(&["workflow", "status"]).split("TDD: ").nth(1).unwrap_or("idle").to_owned()
    };
    let source = "fn rate() -> u8 { 0 }\n#[test]\nfn is_three() { assert_eq!(rate(), 3) }\n";
    let mut said = claude.write("src/tax.rs", source).text;
    assert_eq!(stage(), "red-pending");
    said += &pretend(&claude, "cargo test", "test result: FAILED. 0 passed; 1 failed").text;
    assert_eq!(stage(), "red");
    said += &claude.edit("src/tax.rs", "{ 0 }", "{ 1 + 2 }").text;
    said += &pretend(&claude, "cargo test", "test result: ok. 1 passed; 0 failed").text;
    assert_eq!(stage(), "green");
    said += &claude.write("src/extracted.rs", "const RATE: u8 = 3;\n").text;
    assert_eq!(stage(), "refactor");
    said += &pretend(&claude, "cargo test && git commit -am Tax", "").text;
    assert_eq!((stage(), said.as_str()), ("idle".into(), ""));
}

#[test]
fn a_rerun_is_investigation_and_the_users_word_starts_the_count_again() {
    let claude = monitored("advise");
    let fail = || pretend(&claude, "pytest | tail -5", FAILED);
    fail();
    for _ in 0..3 {
        fail();
        fail();
        assert_eq!(tweak(&claude).text, "");
    }
    fail();
    claude.prompt("The totals are meant to leave out tax");
    assert_eq!(tweak(&claude).text, "");
}

#[test]
fn guessing_and_endless_fixing_are_pointed_out() {
    let claude = monitored("advise");
    let fail = || pretend(&claude, "pytest | tail -5", FAILED);
    fail();
    assert_eq!(tweak(&claude).text, "");
    fail();
    assert_eq!(codes(&tweak(&claude).text), "fix-without-investigation");
    assert_eq!(tweak(&claude).text, "");
    for expected in ["", "", "excessive-fix-attempts"] {
        fail();
        claude.shell("grep -n copies src/shop.py");
        assert_eq!(codes(&tweak(&claude).text), expected);
    }
    assert_eq!(tweak(&claude.subagent("helper")).text, "");
    pretend(&claude, "pytest", PASSED);
    assert_eq!(tweak(&claude).text, "");
}

#[test]
fn working_through_failures_one_by_one_is_no_guessing() {
    let claude = monitored("advise");
    for left in (1..6).rev() {
        pretend(&claude, "pytest", &format!("{left} failed in 0.1s"));
        assert_eq!(tweak(&claude).text, "");
    }
}

#[test]
fn off_says_nothing() {
    let claude = monitored("off");
    let said = claude.write("src/tax.py", "RATE = 3\n").text;
    assert_eq!(said + &claude.shell("git add . && git commit -qm Tax"), "");
}
