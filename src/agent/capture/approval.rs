//! Whether a prompt approves, and does nothing else.

use super::wording::Wording;

const APPROVALS: &str = "lgtm|sgtm|looks good|look good|looks great|looks right|looks fine|\
    sounds good|sounds great|sounds right|sounds like a plan|ship it|approve|approved|\
    go with that|go with it|do that|do this|merge it|agreed|agree|works for me|that works|\
    good plan|good idea|great idea|go ahead|go for it|do it|do so|please do|let go|make it so|\
    proceed|fix it|fix this|fix that";

/// Approves, and says that the time for code has come.
const BUILDING: &str = "implement it|implement that|implement this|implement the plan|\
    implement the design|build it|build that|build this";

/// Approves only in answer to a request for leave.
const ASSENTS: &str =
    "ok|okay|k|yes|yep|yeah|yup|y|sure|alright|all right|fine|great|good|perfect|cool|nice";

const FILLERS: &str = "let|lets|us|please|thanks|thank you|then|and|i|it|that|this|all|to me|\
    with that|with it|with this|with the plan|the plan|the design|plan|design|now|just|very";

/// All that an approval may consist of.
pub const WORDS: [&str; 4] = [APPROVALS, BUILDING, ASSENTS, FILLERS];
/// A longer prompt is more than an approval or a pick.
pub const MAX_REPLY_BYTES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    Outright,
    /// A bare "yes" or "ok".
    Assent,
}

/// Any other word makes it a qualified approval, or none, so the whole prompt must be known words.
pub fn approval(prompt: &str) -> Option<Approval> {
    if prompt.len() > MAX_REPLY_BYTES || prompt.contains(['?', '？', '👎', '❌', '<', '"', '`'])
    {
        return None;
    }
    let wording = Wording::of(prompt);
    if prompt.trim_start().starts_with('/') || !wording.is_only(&WORDS) {
        None
    } else if wording.has(APPROVALS) || wording.has(BUILDING) {
        Some(Approval::Outright)
    } else {
        (wording.has(ASSENTS) || prompt.contains('👍')).then_some(Approval::Assent)
    }
}

/// Whether a prompt tells the agent to write the code now, whatever else it says.
pub fn asks_to_build(prompt: &str) -> bool {
    prompt.split(['.', ',', ';', '\n']).map(Wording::of).any(|clause| {
        (clause.has(BUILDING) || clause.opens_with("implement|please implement|let implement"))
            && !clause.has("not|don|before|how|whether|if|later|would")
    })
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
