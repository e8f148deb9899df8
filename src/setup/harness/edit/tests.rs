use serde_json::json;

use super::*;

fn hooks(command: &str) -> Content {
    let group = json!([{"hooks": [{"type": "command", "command": command}]}]);
    let server = json!({"snowball": {"command": "git-snowball", "args": ["mcp"]}});
    Content::Json(
        json!({"version": 1, "hooks": {"Stop": group, "Start": group}, "servers": server}),
    )
}

/// Checks that the edit only inserts, is idempotent and is undone exactly, in each spelling.
#[track_caller]
fn round_trip(path: &str, theirs: &str, content: &Content) -> String {
    let spellings =
        [theirs.replace('\n', "\r\n"), format!("\u{feff}{theirs}"), theirs.trim_end().to_owned()];
    let mut last = String::new();
    for theirs in spellings.iter().map(String::as_str).chain([theirs]) {
        let mut added = Added::new();
        last = apply(path, theirs, content, &mut added).unwrap();
        assert!(last.contains("git-snowball"), "{last}");
        let mut remaining = last.chars();
        assert!(theirs.chars().all(|c| remaining.any(|kept| kept == c)), "{last}");
        assert_eq!(apply(path, &last, content, &mut added).unwrap(), last);
        assert_eq!(undo(path, &last, false, &added).unwrap(), theirs, "from {last}");
    }
    last
}

#[test]
fn json_comes_back_byte_for_byte() {
    for theirs in [
        "",
        "{}",
        "{ }\n",
        "{\n}\n",
        "{ // nothing yet\n}\n",
        "{\"a\":1}",
        "{\"hooks\":{}}",
        "{\n  \"hooks\": {\"Stop\": [ ]},\n  \"servers\": {\n  }\n}\n",
        "{\n\t\"n\": 1.50,\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"é\\u00e9\"}]}]}\n}\n",
        "// top\n{\n    \"a\": [1,], // one, two\n    /* last */\n}\n",
        "{\n  \"a\": 1 // no comma, here\n}\n",
        "{\"hooks\": 3, \"hooks\": {}, \"version\": 2}",
    ] {
        round_trip("a.json", theirs, &hooks("git-snowball hook x"));
    }
}

#[test]
fn json_follows_the_files_indentation() {
    let merged = round_trip("a.json", "{\n\t\"a\": 1 // mine\n}\n", &hooks("git-snowball hook x"));
    assert!(
        merged.starts_with("{\n\t\"a\": 1, // mine\n\t\"version\": 1,\n\t\"hooks\": {\n\t\t\"")
    );
}

#[test]
fn an_older_hook_is_replaced_and_later_changes_of_the_users_stay() {
    let mut added = Added::new();
    let old = apply("a.json", "", &hooks("git-snowball hook old"), &mut added).unwrap();
    let new = apply("a.json", &old, &hooks("git-snowball hook new"), &mut added).unwrap();
    assert_eq!(new, old.replace("hook old", "hook new"));

    let mut changed: Value = serde_json::from_str(&new).unwrap();
    let group = changed["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap();
    group.push(json!({"command": "mine"}));
    let left = undo("a.json", &changed.to_string(), false, &added).unwrap();
    assert_eq!(left, r#"{"version":1,"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}]}}"#);
}

const TABLES: &str = "[mcp]\nenabled = true\n[[mcp.providers]]\ncommand = \"git-snowball\"\n\
    [[hooks.stop]]\nhooks = [{ command = \"git-snowball\" }]\n";

#[test]
fn toml_gains_our_tables_wherever_the_users_are() {
    for theirs in [
        "",
        "# mine\nmodel = 'x'\n",
        "[mcp] # servers\nretries = 3\n\n[[mcp.providers]]\ncommand = 'a'\n[mcp.providers.env]\nA = '1'\n",
        "[mcp.ui]\nmode = 'x'\n",
        "[hooks]\nstop = []\n[mcp]\nproviders = [ { command = 'a' } ]\n",
        "[mcp]\n",
    ] {
        let merged = round_trip("a.toml", theirs, &Content::Toml(TABLES.into()));
        let merged: toml_edit::DocumentMut = merged.parse().unwrap();
        assert_eq!(merged["mcp"]["enabled"].as_bool(), Some(true), "{merged}");
        assert_eq!(
            merged["hooks"]["stop"][0]["hooks"][0]["command"].as_str(),
            Some("git-snowball")
        );
    }
}

#[test]
fn yaml_and_markdown_gain_a_block_and_the_users_keys_stand() {
    let keys = Content::Yaml("load: git-snowball\nbell: true\n".into());
    for theirs in ["", "# only a comment\n", "---\nread:\n  - a.md # mine\n"] {
        assert!(round_trip("a.yml", theirs, &keys).contains("bell: true"));
    }
    assert!(!round_trip("a.yml", "bell: false\n", &keys).contains("bell: true"));
    round_trip("a.md", "# Rules\n\nBe kind.\n", &Content::Block("Ask.\n".into()));
}

#[test]
fn lines_that_the_user_adds_after_a_block_stay_their_own() {
    let block = Content::Block("Ask.\n".into());
    let text = apply("a.md", "first", &block, &mut Added::new()).unwrap() + "second\n";
    assert_eq!(apply("a.md", &text, &block, &mut Added::new()).unwrap(), text);
    assert_eq!(undo("a.md", &text, false, &Added::new()).unwrap(), "first\nsecond\n");
    let edited = text.replace("Ask.", "Never ask.");
    assert_eq!(undo("a.md", &edited, false, &Added::new()), Err(Obstacle::Edited));
}

#[test]
fn a_whole_file_is_refreshed_unless_it_was_edited() {
    let write = |text: &str, body: &str| {
        apply("SKILL.md", text, &Content::Whole(body.into()), &mut Added::new())
    };
    let old = write("", "---\nold\n").unwrap();
    assert!(write(&old.replace('\n', "\r\n"), "---\nnew\n").unwrap().starts_with("---\nnew\n"));
    for edited in [old.replace("old", "mine"), old + "more\n", "never ours\n".into()] {
        assert_eq!(write(&edited, "---\nnew\n"), Err(Obstacle::Edited));
    }
}

#[test]
fn what_cannot_be_merged_is_refused() {
    let (json, toml) = (hooks("git-snowball hook x"), Content::Toml(TABLES.into()));
    let yaml = Content::Yaml("load: x\n".into());
    for (path, theirs, content, cause) in [
        ("a.json", "{\"a\": 1 \"b\": 2}", &json, "cannot be parsed"),
        ("a.json", "[]", &json, "not an object"),
        ("a.json", &"[".repeat(100_000), &json, "cannot be parsed"),
        ("a.json", "{\"hooks\": []}", &json, "its own `hooks`"),
        ("a.toml", "[mcp", &toml, "cannot be parsed"),
        ("a.toml", "mcp = { enabled = true }", &toml, "its own `mcp`"),
        ("a.yml", "a: [", &yaml, "cannot be parsed"),
        ("a.yml", "{a: 1}", &yaml, "cannot be parsed"),
    ] {
        let obstacle = apply(path, theirs, content, &mut Added::new()).unwrap_err();
        assert!(obstacle.to_string().contains(cause), "{obstacle}");
    }
}
