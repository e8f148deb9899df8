//! The `apply_patch` format, which Codex began.

use crate::agent::event::{Change, FileEdit, Replacement};

pub fn edits(patch: &str) -> Vec<FileEdit> {
    let lines: Vec<&str> = patch.lines().collect();
    let files = lines.chunk_by(|_, next| header(next).is_none());
    files.flat_map(|lines| file(lines).unwrap_or_default()).collect()
}

/// The action and the path in a line such as `*** Add File: a.txt`.
fn header(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("*** ")?.split_once(" File: ")
}

fn file(lines: &[&str]) -> Option<Vec<FileEdit>> {
    let ((action, path), body) = (header(lines[0])?, &lines[1..]);
    let edit = |path: &str, change| FileEdit { path: path.trim().into(), change };
    let change = match action {
        "Add" => Change::Write(added(body)),
        "Delete" => Change::Delete,
        _ => {
            let hunks = body.split(|line| line.starts_with("@@") || line.starts_with("*** "));
            Change::Replace(hunks.filter(|hunk| !hunk.is_empty()).map(replacement).collect())
        }
    };
    // The new lines of a moved file end up under its new name.
    let moved = body.iter().find_map(|line| line.strip_prefix("*** Move to: ")).map(|path| {
        edit(
            path,
            Change::Replace(vec![Replacement { new: added(body), ..Replacement::default() }]),
        )
    });
    Some([edit(path, change)].into_iter().chain(moved).collect())
}

fn added(lines: &[&str]) -> String {
    lines.iter().filter_map(|line| line.strip_prefix('+')).flat_map(|line| [line, "\n"]).collect()
}

fn replacement(hunk: &[&str]) -> Replacement {
    let without = |other_side: char| {
        let lines = hunk.iter().filter(|line| !line.starts_with(other_side));
        let bare = lines.map(|line| line.strip_prefix([' ', '+', '-']).unwrap_or(line));
        bare.collect::<Vec<_>>().join("\n")
    };
    Replacement { old: without('+'), new: without('-'), all: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_becomes_an_edit_for_each_file() {
        let patch = "*** Begin Patch\n*** Add File: a b.md\n+one\n+\n*** Update File: old.rs\n\
            *** Move to: new.rs\n@@ fn run()\n keep\n\n-x\n+y\n@@\n-z\n*** End of File\n\
            *** Delete File: junk\n*** End Patch\n";
        let pair =
            |old: &str, new: &str| Replacement { old: old.into(), new: new.into(), all: false };
        let expected = [
            ("a b.md", Change::Write("one\n\n".into())),
            ("old.rs", Change::Replace(vec![pair("keep\n\nx", "keep\n\ny"), pair("z", "")])),
            ("new.rs", Change::Replace(vec![pair("", "y\n")])),
            ("junk", Change::Delete),
        ];
        let expected = expected.map(|(path, change)| FileEdit { path: path.into(), change });
        assert_eq!(edits(patch), expected);
        assert_eq!(edits(&patch.replace('\n', "\r\n")), expected);
        assert_eq!(edits("no patch"), []);
    }
}
