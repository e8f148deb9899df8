use super::{approval, proposal};
use crate::fuzz::fuzz;

#[test]
fn proposals_and_approvals() {
    let messages = [
        "I recommend **SQLite** rather than Redis, because it is one file. Shall I go ahead?",
        "# Plan: keep sessions\n\n## Context\nLogins drop.\n\n## Alternatives\n- Redis: a server\n",
        "Two options:\n1. **Poll** — simple\n2. Push (recommended): quick\n\nWhich do you prefer?",
        "OK, let's do that. LGTM!",
    ];
    fuzz(500, &messages, |text| {
        approval::approval(text);
        let proposed = proposal::in_message(text).map(|proposal| proposal.captured);
        for captured in proposed.into_iter().chain(proposal::in_plan(text)) {
            assert!(captured.record.title.len() <= text.len() + 200, "a title from nothing");
        }
    });
}
