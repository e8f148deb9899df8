use super::{Offer, approval, plan};
use crate::fuzz::fuzz;

#[test]
fn offers_plans_and_approvals() {
    let messages = [
        "I recommend **SQLite** rather than Redis, because it is one file. Shall I go ahead?",
        "# Plan: keep sessions\n\n## Context\nLogins drop.\n\n## Alternatives\n- Redis: a server\n",
        "Two options:\n1. **Poll** — simple\n2. Push (recommended): quick\n\nWhich do you prefer?",
        "OK, let's do that. LGTM!",
    ];
    fuzz(500, &messages, |text| {
        approval::approval(text);
        let offered = match Offer::in_message(text) {
            Some(Offer::Proposal(proposal)) => Some(proposal.record),
            Some(Offer::Menu(menu)) => menu.pick("2").map(|captured| captured.record),
            None => None,
        };
        for record in offered.into_iter().chain(plan::record(text)) {
            assert!(record.title.len() <= text.len() + 200, "a title from nothing");
        }
    });
}
