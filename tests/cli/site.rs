//! What `site` writes. `tests/pages` drives it in a browser.

use serde_json::Value;

use crate::project::*;
use crate::sandbox::Repo;

fn catalogue(site: &Repo) -> Value {
    let page = site.read("index.html");
    let data = page.split_once(r#"id="catalogue">"#).unwrap().1.split_once('<').unwrap().0;
    serde_json::from_str(data).unwrap()
}

#[test]
fn the_site_holds_committed_decisions_with_their_lines() {
    let repo = started();
    feature(&repo);
    repo.record("</script><!--", &["--kind", "lesson", "--commit", "HEAD", "--at", "README.md"]);
    repo.record("Still pending", &[]);
    repo.replace(FILE, "copies=2", "uncommitted");
    repo.sb(&["site", "../site"]);
    let site = repo.sandbox.at("site");
    let data = catalogue(&site);
    let decisions = data["decisions"].as_array().unwrap();
    let mut titles: Vec<_> = decisions.iter().map(|each| each["title"].as_str().unwrap()).collect();
    titles.sort_unstable();
    assert_eq!(titles, ["&lt;/script&gt;&lt;!--", HOLD, ROUNDING]);
    let file = &data["files"][1];
    assert_eq!(
        (&file["path"], &file["notes"][0][1]),
        (&FILE.into(), &repo.line(FILE, "def total").into())
    );
    assert!(site.read(file["source"].as_str().unwrap()).contains("copies=2"));
}

#[test]
fn other_files_in_the_folder_are_never_replaced_or_removed() {
    let repo = started();
    feature(&repo);
    let site = repo.sandbox.at("site");
    site.write("index.html", "Mine");
    assert!(repo.refused(&["site", "../site"]).contains("index.html"));
    assert_eq!(site.ok(&["ls"], ""), "index.html");

    site.ok(&["mv", "index.html", "mine.html"], "");
    site.write("snowball-sources/mine.js", "Mine");
    repo.sb(&["site", "../site"]);
    assert_eq!(site.ok(&["ls", "snowball-sources"], "").lines().count(), 2);
    repo.sb(&["site", "../site", "--no-source"]);
    assert_eq!(site.ok(&["ls", "snowball-sources"], ""), "mine.js");
    assert_eq!(site.read("mine.html"), "Mine");
    assert_eq!(catalogue(&site)["files"][0]["source"], Value::Null);
}

#[test]
fn a_missing_blob_costs_only_that_files_lines() {
    let repo = started();
    feature(&repo);
    repo.write("lost.py", "limit = measure()\n");
    repo.record("Measure the limit", &[]);
    repo.commit("Add a limit");
    let blob = repo.git(&["rev-parse", "HEAD:lost.py"]);
    std::fs::remove_file(repo.path.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    let outcome = repo.run(&["git-snowball", "site", "../site"], "");
    assert!(outcome.code == 0 && outcome.stderr.contains("lost.py"), "{outcome:?}");
    let data = catalogue(&repo.sandbox.at("site"));
    let [lost, whole] = &data["files"].as_array().unwrap()[..] else { panic!("{data}") };
    assert_eq!(data["decisions"].as_array().unwrap().len(), 3);
    assert_eq!(lost["form"], "unreadable");
    assert!(
        whole["source"].is_string() && whole["notes"].as_array().unwrap().len() >= 2,
        "{whole}"
    );
}

#[test]
fn lines_inferred_in_a_generated_file_are_neither_shown_nor_called_gone() {
    let repo = started();
    repo.git(&["switch", "-q", "-c", "topic"]);
    repo.write("built/bundle.js", "const limit = measureTheShelf();\n");
    repo.record("Rebuild the bundle", &[]);
    repo.commit("Build");
    assert!(repo.sb(&["review"]).contains("measureTheShelf"));
    repo.git(&["config", "snowball.ignore", "built/**"]);
    let review = repo.sb(&["review"]);
    assert!(
        review.contains("Rebuild the bundle") && !review.contains("measureTheShelf"),
        "{review}"
    );
    repo.sb(&["site", "../site"]);
    assert_eq!(catalogue(&repo.sandbox.at("site"))["files"], serde_json::json!([]));
}
