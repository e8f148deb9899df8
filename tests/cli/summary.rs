//! The project summary.

use crate::project::*;
use crate::sandbox::Repo;

const PATH: &str = ".snowball/adr.md";
const PROSE: &str = "## TRADEOFFS\n\nExactness over speed.\n\n## PHILOSOPHY\n\nMoney adds up.\n";

fn write(repo: &Repo, prose: &str) -> i32 {
    repo.run(&["git-snowball", "summary", "--write", "-"], prose).code
}

#[test]
fn is_derived_between_what_people_wrote() {
    let repo = started();
    let (before, after) =
        ("Note.\r\n\r\n## PURPOSE\r\nOurs. \r\n\r\n", "\r\n## Later\r\nOurs too.");
    repo.write(PATH, format!("{before}## TRADEOFFS\r\nOld.\r\n## PHILOSOPHY\r\nOld.{after}"));
    feature(&repo);
    assert_eq!(repo.json(&["summary"])["state"], "stale");
    repo.sb(&["finish"]);
    let text = repo.read(PATH);
    assert!(text.starts_with(before) && text.ends_with(after) && !text.contains("Old."), "{text}");
    let summary = repo.json(&["summary"]);
    assert_eq!(summary["state"], "current");
    assert!(summary["tradeoffs"].as_str().unwrap().contains("floating point: it drifts"));
    assert!(summary["philosophy"].as_str().unwrap().contains(HOLD));
}

#[test]
fn written_prose_stands_until_the_decisions_change() {
    let repo = started();
    let id = write_hold(&repo);
    assert_eq!(repo.titles(&["summary", "--sources"]), [HOLD]);
    for bad in [
        "Words.",
        "## TRADEOFFS\nOne only.",
        &format!("{PROSE}## PURPOSE\nMine."),
        &format!("{PROSE}```"),
    ] {
        assert_eq!(write(&repo, bad), 1, "{bad}");
    }
    assert_eq!(write(&repo, PROSE), 0);
    repo.commit("Hold");
    repo.sb(&["finish"]);
    assert!(repo.read(PATH).starts_with(PROSE));
    repo.sb(&["retire", &id, "--why", "Over."]);
    repo.sb(&["finish"]);
    assert!(!repo.read(PATH).contains("Money") && !repo.read(PATH).contains(HOLD));
}

#[test]
fn a_tracked_summary_is_rewritten_only_on_the_default_branch() {
    let repo = started();
    repo.write(PATH, "## PURPOSE\n\nShared.\n");
    repo.git(&["add", "-f", PATH]);
    repo.commit("Track the summary");
    feature(&repo);
    repo.sb(&["finish"]);
    assert_eq!((write(&repo, PROSE), repo.read(PATH)), (1, "## PURPOSE\n\nShared.\n".into()));
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "feature"]);
    repo.record("Not shared yet", &["--at", "README.md"]);
    repo.sb(&["finish"]);
    let committed = repo.git(&["show", &format!("HEAD:{PATH}")]);
    assert!(committed.contains(HOLD) && !committed.contains("Not shared"), "{committed}");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
