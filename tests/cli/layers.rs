//! Holds the source to the layers that `docs/architecture.md` describes.

use std::path::Path;

const LAYERS: [&[&str]; 7] = [
    &["cli", "mcp", "harness"],
    &["setup", "agent", "review", "sync", "materialize", "import"],
    &["attach", "recall"],
    &["store"],
    &["git"],
    &["os"],
    &["model", "argdown"],
];

#[test]
fn imports_point_down_and_only_git_names_gix() {
    let (source, mut faults) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for (depth, modules) in LAYERS.iter().enumerate() {
        let mut banned: Vec<_> =
            LAYERS[..depth].concat().iter().map(|above| format!("crate::{above}")).collect();
        banned.extend(["println!(", "print!("].map(String::from).into_iter().filter(|_| depth > 0));
        banned.extend(
            ["gix::", "Command::new(\"git\")"]
                .map(String::from)
                .into_iter()
                .filter(|_| *modules != ["git"]),
        );
        for file in modules.iter().flat_map(|module| walkdir::WalkDir::new(source.join(module))) {
            let path = file.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs")
                && !path.ends_with("tests.rs")
            {
                let text = std::fs::read_to_string(&path).unwrap();
                let code = text.split("#[cfg(test)]").next().unwrap();
                faults.extend(
                    banned
                        .iter()
                        .filter(|word| code.contains(*word))
                        .map(|word| format!("{}: {word}", path.display())),
                );
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
