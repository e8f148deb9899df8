use super::runners::{Verdict, judge};
use crate::agent::event::{Exit, Outcome};
use crate::fuzz::{fuzz, seeds};
use crate::shell;

#[test]
fn test_output() {
    let commands = shell::commands("make test | tail; echo \"rc=$?\"");
    fuzz(300, &seeds("tests/fixtures/runners", ".txt"), |output| {
        let verdict =
            judge(&commands, &[0], &Outcome { exit: Exit::Unknown, output: output.into() });
        assert_ne!(verdict, Verdict::Failed(Some(0)));
    });
}
