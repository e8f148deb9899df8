//! Whether a prompt approves, and does nothing else.

use super::wording::Wording;

const APPROVALS: &str = "lgtm|sgtm|looks good|look good|looks great|looks right|looks fine|\
    sounds good|sounds great|sounds right|sounds like a plan|ship it|approve|approved|\
    go with that|go with it|do that|do this|merge it|agreed|agree|works for me|that works|\
    implement it|implement that|implement the plan|build it|good plan|good idea|great idea";

/// Approves what was put forward. After anything else, it only says to keep working.
const URGINGS: &str = "go ahead|go for it|do it|do so|let go|make it so|proceed";

/// Approves only in answer to a request for leave.
const ASSENTS: &str =
    "ok|okay|k|yes|yep|yeah|yup|y|sure|alright|all right|fine|great|good|perfect|cool|nice";

const FILLERS: &str = "let|lets|us|please|thanks|thank you|then|and|i|it|that|this|all|to me|\
    with that|with it|with this|with the plan|the plan|the design|plan|design|now|just|very";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    Outright,
    /// "Go ahead."
    Urging,
    /// A bare "yes" or "ok".
    Assent,
}

/// Any other word makes it a qualified approval, or none, so the whole prompt must be known words.
pub fn approval(prompt: &str) -> Option<Approval> {
    if prompt.len() > 160 || prompt.contains(['?', '？', '👎', '❌', '<', '"', '`']) {
        return None;
    }
    let wording = Wording::of(prompt);
    if prompt.trim_start().starts_with('/')
        || !wording.is_only(&[APPROVALS, URGINGS, ASSENTS, FILLERS])
    {
        None
    } else if wording.has(APPROVALS) {
        Some(Approval::Outright)
    } else if wording.has(URGINGS) {
        Some(Approval::Urging)
    } else {
        (wording.has(ASSENTS) || prompt.contains('👍')).then_some(Approval::Assent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_approvals_count() {
        for prompt in [
            "LGTM",
            "OK, let’s do that!",
            "ok, lgtm",
            "Looks good to me, thanks.",
            "Implement the plan.",
        ] {
            assert_eq!(approval(prompt), Some(Approval::Outright), "{prompt}");
        }
        for prompt in ["yes", "Ok.", "yes please", "👍"] {
            assert_eq!(approval(prompt), Some(Approval::Assent), "{prompt}");
        }
        for prompt in [
            "",
            "thanks",
            "no",
            "don't do it",
            "not approved",
            "do it differently",
            "looks good, but use 4 MB",
            "lgtm once the tests pass",
            "approved?",
            "<task-notification>approved</task-notification>",
            "/approve",
        ] {
            assert_eq!(approval(prompt), None, "{prompt}");
        }
    }
}
