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
    assert_eq!(titles, ["</script><!--", HOLD, ROUNDING]);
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
