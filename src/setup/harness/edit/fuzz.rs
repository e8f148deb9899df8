use serde_json::json;

use super::{Added, Content, apply, undo};
use crate::fuzz::fuzz;

#[test]
fn settings_files() {
    let hooks = json!({"hooks": {"Stop": [{"command": "git-snowball hook pi"}]}});
    let files = [
        (
            "a.json",
            Content::Json(hooks),
            "{\n  // mine\n  \"hooks\": {\"Stop\": [{\"command\": \"x\"},]},\n  \"n\": 1\n}\n",
        ),
        (
            "a.toml",
            Content::Toml("[tools.snowball]\ncommand = \"git-snowball\"\n".into()),
            "n = 1\n\n[tools]\nx = \"y\" # mine\n",
        ),
        ("a.yml", Content::Yaml("read: git-snowball\n".into()), "# mine\nmodel: x\nlist:\n  - 1\n"),
        ("a.md", Content::Block("Run git-snowball.\n".into()), "# Notes\n\nMine.\n"),
    ];
    for (path, content, seed) in files {
        fuzz(300, &[seed, "\r"], |theirs| {
            let mut added = Added::new();
            let Ok(edited) = apply(path, theirs, &content, &mut added) else { return };
            assert!(
                apply(path, &edited, &content, &mut added).as_ref() == Ok(&edited),
                "editing twice differs"
            );
            assert!(undo(path, &edited, false, &added).as_deref() == Ok(theirs), "undoing differs");
        });
    }
}
