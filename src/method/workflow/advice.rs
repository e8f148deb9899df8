//! What the monitor tells the agent about its practice. It gets firmer, and then stops.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::agent::event::Reply;
use crate::agent::frame::inert;
use crate::text::shorten;

pub struct Advice {
    code: &'static str,
    /// For the first time, the second and so on. `{}` stands for the subject.
    wordings: &'static [&'static str],
}

pub const SOURCE_BEFORE_TEST: Advice = Advice {
    code: "source-before-test",
    wordings: &[
        "No test was found for {}. For new behaviour, write one first and watch it fail. For trivia, carry on.",
        "{} is the second file changed with no test. Write the failing test before more code (test-driven-development).",
        "{} is the third. Add the missing tests now, or tell the user why this work goes without.",
    ],
};

pub const FIX_WITHOUT_INVESTIGATION: Advice = Advice {
    code: "fix-without-investigation",
    wordings: &[
        "The tests keep failing, and {} was changed with nothing read since. Find the cause first (systematic-debugging).",
        "{} is another guess. State the cause and the evidence for it before the next edit.",
        "Guessing has not worked. Undo the guesses in {}, and trace the failure: `git snowball reference debug-tracing`.",
    ],
};

pub const EXCESSIVE_FIX_ATTEMPTS: Advice = Advice {
    code: "excessive-fix-attempts",
    wordings: &[
        "{} fixes have failed. The design or an assumption may be wrong: question those before another.",
        "{} fixes have now failed. Stop editing, and tell the user what you tried and ruled out.",
    ],
};

pub const WRITE_OUTSIDE_DOCS: Advice = Advice {
    code: "write-outside-docs",
    wordings: &[
        "{} was changed before the design or plan was agreed. Write only under docs/, or move on with `git snowball workflow next execute`.",
        "{} is the second file changed ahead of the plan. Ask the user whether to start building.",
    ],
};

/// How often each piece of advice has been given.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Strikes(BTreeMap<String, usize>);

impl Strikes {
    pub fn give(&mut self, advice: &Advice, subject: &str) -> Reply {
        let strikes = self.0.entry(advice.code.to_owned()).or_default();
        let Some(wording) = advice.wordings.get(*strikes) else { return Reply::default() };
        *strikes += 1;
        Reply::context(coded(advice.code, &wording.replace("{}", subject)))
    }

    /// The agent has mended its ways, so the next time is a first again.
    pub fn forgive(&mut self, advice: &Advice) {
        self.0.remove(advice.code);
    }
}

pub fn coded(code: &str, text: &str) -> String {
    format!("git-snowball [{code}]: {text}")
}

/// A path or a name, which someone else may have chosen, for use inside a sentence.
pub fn quoted(name: &str) -> String {
    format!("`{}`", shorten(&inert(name).replace('`', "'"), 120))
}
