use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const MAP: &str = "[SQLite]: Keep sessions in SQLite.\n  - <Queue>: Logins would queue.\n    \
    - <Load>: The peak is\x1b[2J small.\n";

#[test]
fn a_map_gets_its_verdicts_outside_any_repository() {
    let folder = Sandbox::default().at("folder");
    folder.write("map.argdown", MAP);
    assert_eq!(
        folder.sb(&["argdown", "check", "map.argdown"]),
        "1 statement, 2 arguments, 2 relations\n\
        accepted  [SQLite] Keep sessions in SQLite.\n\
        accepted  <Load> The peak is small.\n\
        defeated  <Queue> Logins would queue."
    );
    let json = folder.ok(&["git-snowball", "argdown", "check", "-", "--json"], MAP);
    let map: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(map["extension"]["defeated"], json!([{"kind": "argument", "title": "Queue"}]));
}

#[test]
fn errors_name_the_place_and_fail_the_command() {
    let folder = Sandbox::default().at("folder");
    folder.write("map.argdown", "[A]: a\n  - <B> b\n");
    let said = folder.refused(&["argdown", "check", "map.argdown"]);
    assert!(said.starts_with("map.argdown:2:3: error: text follows a title"), "{said}");
    assert!(folder.refused(&["argdown", "check", "absent"]).contains("cannot read absent"));
    folder.write("large.argdown", "é".repeat(600_000));
    assert!(folder.refused(&["argdown", "check", "large.argdown"]).contains("limit of 1 MB"));
}
