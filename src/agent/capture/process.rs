//! Tells a choice about how to work from a choice about the code.

use super::wording::Wording;

/// About git, the session or the papers of the work, whatever the options are.
const WORKFLOW: &str = "which branch|what branch|base branch|new branch|this branch|\
    feature branch|current branch|target branch|branch name|worktree|work tree|pull request|\
    merge request|pr|prs|commit message|commit this|commit these|commit it|\
    commit the changes|commit now|commit and push|i commit|i push|i merge|i rebase|push this|push it|\
    push these|merge locally|merge back|ship it|fresh session|subagent|subagents|\
    the plan|this plan|implementation plan|this design|design doc|the spec|next step|next steps|\
    this work|follow up|clarify|to review|i review|run the tests|tests first|visual companion";

/// What an agent offers to do that changes no design.
const CHORES: &str = "commit|push|merge|rebase|run|rerun|check|look|investigate|review|reply|post|\
    explain|show|test|verify|start|continue|move on|open|draft";
const PAPERS: &str =
    "plan|documentation|docs|doc|readme|changelog|issue|ticket|tests|comment|comments";

/// The same, unless every option names a design: "Where is this session token kept?"
const LIKELY_WORKFLOW: &str =
    "the branch|to main|into main|to master|into master|new session|this session";

/// Asks for leave to go on. The options may still be about the code.
const GOING_ON: &str = "go on|go ahead|proceed|continue|carry on|move on|keep going|ready|next|\
    look right|look good|look ok|look correct|sound good|sound right|make sense|anything else|\
    approve|get started|start|begin|review";

/// Options that name no design.
const PLAIN: &str = "yes|no|ok|okay|not|yet|now|later|first|go|on|ahead|proceed|continue|stop|wait|\
    pause|skip|cancel|done|discuss|more|review|revise|changes|change|needs|need|make|request|\
    approve|approved|looks|good|right|start|implementing|implementation|implement|write|the|it|a|\
    plan|spec|design|next|step|task|section|to|let|me|i|please|keep|going|as|is|here|for|and|\
    merge|pr|push|commit|rebase|squash|discard|locally|create|open|draft|main|master|develop|stay|\
    recommended|other|with|this|that|hold|off|have|feedback|questions|adjust";

/// `options` is empty for a question in prose.
pub fn is_about_process(question: &str, options: &[&str]) -> bool {
    let question = Wording::of(question);
    let options: Vec<_> = options.iter().map(|option| Wording::of(option)).collect();
    let plain = options.iter().filter(|option| option.is_only(&[PLAIN]) || names_a_step(option));
    let plain = plain.count();
    let mostly_plain = plain * 2 > options.len();
    let names_git =
        |option: &Wording| option.has("pr|push|commit|rebase|squash") || names_a_step(option);
    let names_a_branch = options.iter().any(|option| option.opens_with("feat|feature|fix"));
    // "Shall I proceed with SQLite?" is about SQLite, even if the answer is "Yes".
    let about_something = question.has("with|using|by|to use")
        && !question.has("with the plan|with this|with that|with it|with the next|with implementation|with the implementation");
    question.has(WORKFLOW)
        || (question.has(LIKELY_WORKFLOW)
            && (plain > 0 || options.is_empty() || names_a_branch || options.iter().any(names_git)))
        || (question.has(GOING_ON) && !about_something && (mostly_plain || options.is_empty()))
        || (mostly_plain && options.iter().any(names_git))
        || options.iter().any(|option| option.has("subagent|this session"))
}

/// Whether what an agent offers to do, such as "commit and push", is only a step of the work.
pub fn is_a_step(action: &str) -> bool {
    let action = Wording::of(action);
    names_a_step(&action) || action.opens_with(CHORES) || action.has(PAPERS)
}

fn names_a_step(text: &Wording) -> bool {
    text.has(WORKFLOW) || text.has(LIKELY_WORKFLOW)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn process_is_told_from_design() {
        for (process, question, options) in [
            (true, "Which branch should this go on?", &["main", "feature/x"][..]),
            (true, "Merge or PR?", &["Merge", "PR"]),
            (
                true,
                "How do you want to finish?",
                &["Merge locally", "Create a PR", "Keep", "Discard"],
            ),
            (true, "Shall I go on?", &["Yes", "No"]),
            (true, "Does this section look right?", &["Looks good", "Needs changes"]),
            (true, "How should I proceed?", &["Subagent-driven", "A fresh session"]),
            (true, "Shall I push it?", &[]),
            (true, "Which PR should I look at?", &["#12", "#14"]),
            (true, "Where should the plan go?", &["The wiki", "A file"]),
            (true, "What do I do with the branch?", &["Keep it", "Delete"]),
            (false, "Where is this session token kept?", &["Cookie", "localStorage"]),
            (false, "How do errors get to main?", &["Result", "panic"]),
            (false, "Where do sessions live?", &["SQLite", "Redis"]),
            (false, "How should we proceed on storage?", &["SQLite", "Redis"]),
            (false, "Shall I proceed with SQLite?", &["Yes", "No"]),
            (false, "Should the client retry?", &["Yes", "No"]),
            (false, "How do we merge conflicting rows?", &["Last write wins", "Keep both"]),
            (false, "How do updates reach clients?", &["Push", "Polling"]),
            (false, "When does the transaction commit?", &["Per row", "Per batch"]),
        ] {
            assert_eq!(is_about_process(question, options), process, "{question}");
        }
    }
}
