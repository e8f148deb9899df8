//! Every git config key under `snowball.`, declared once. The settings reference is made from this.

use super::Config;

pub struct Setting {
    pub key: &'static str,
    pub default: Option<&'static str>,
    pub about: &'static str,
}

macro_rules! settings {
    ($($name:ident: $key:literal = $default:expr, $about:literal;)+) => {
        $(#[doc = $about] pub const $name: Setting = Setting { key: $key, default: $default, about: $about };)+
        pub const ALL: &[Setting] = &[$($name),+];
    };
}

settings! {
    // Setting up
    HOOKS: "snowball.hooks" = Some("auto"),
        "Where `init` puts git hooks: `auto` uses config on git 2.54 or newer, `files` never does, and `none` leaves them to you.";
    INSTALLED: "snowball.installed" = Some("false"),
        "Set by `init` and removed by `uninstall`, so that displaced hooks are noticed.";
    GLOBAL: "snowball.global" = None,
        "Set by `init --global`: a repository is set up by itself once it has decisions. `uninstall` sets it to `false` for one repository.";
    ASK_REMOTE: "snowball.askRemote" = Some("true"),
        "After `init --global`, whether the remote of a repository without decisions may be asked if it has any.";
    JOINED: "snowball.joined" = Some("false"),
        "Set in a repository that `init --global` has set up, so that `uninstall --global` undoes that. `init` removes it.";
    DETECTED: "snowball.detected" = None,
        "Set by `init` for each harness that it only detected. That one gets the method and the observer only once `init --harness` names it, or where their setting says `true`.";

    // Sharing
    REMOTE: "snowball.remote" = None,
        "The remote that decisions go to: `origin` if unset, else the only remote. `none` keeps them local.";
    CODE_REMOTE: "snowball.codeRemote" = None,
        "Where `snowball.remote` holds only decisions, the remote whose pushes and commits count.";

    // Recall
    IGNORE: "snowball.ignore" = None,
        "A glob, as in `.gitignore`, of files that count as generated: only lines given with `--at` have decisions there. It may be repeated.";

    // Review
    FILES: "snowball.files" = Some("true"),
        "Whether `finish` writes decisions into docs/snowball/decisions. With `false` they live in the refs alone, and nothing asks for files.";
    TRAILERS: "snowball.trailers" = Some("false"),
        "Whether a commit's message names its decisions. Run `init` after changing this.";

    // Agents
    OBSERVE: "snowball.observe" = Some("true"),
        "Whether observations are drawn from agents' transcripts. This spends tokens.";
    OBSERVE_COMMAND: "snowball.observeCommand" = None,
        "A shell line that extracts observations, in place of the harness's own headless command.";
    OBSERVE_MODEL: "snowball.observeModel" = None,
        "A cheaper model of the session's own provider for the observer, in place of the session's model.";
    OBSERVE_TIMEOUT: "snowball.observeTimeout" = Some("120"),
        "The seconds that one extraction may take.";
    OBSERVE_LIMIT: "snowball.observeLimit" = Some("40"),
        "The most extractions in a day, for all of a repository's sessions together.";
    DISPATCH_ALLOW: "snowball.dispatchAllow" = Some("nothing"),
        "What a dispatched agent may do unasked, beyond what its harness's own settings allow: `nothing`, `edits` in the work tree, or `all`.";
    GUARD: "snowball.guard" = Some("on"),
        "Whether an agent's edit is refused once when it changes lines under a decision that it has not seen.";
    BUDGET: "snowball.budget" = Some("3200"),
        "The most bytes that an agent is given with one tool call or prompt.";
    START_BUDGET: "snowball.startBudget" = Some("8000"),
        "The most bytes that an agent is given at the start of a session, and after compaction.";
    HOOK_TIMEOUT: "snowball.hookTimeout" = Some("200"),
        "The milliseconds that an agent's hook waits for recall before it answers without it. While a large ledger is first indexed, it waits 30 times as long for a file.";

    // The method
    METHOD: "snowball.method" = Some("true"),
        "Whether agents get the skills and the workflow monitor. `init --memory-only` turns it off.";

    // The monitor
    WORKFLOW: "snowball.workflow" = Some("advise"),
        "The workflow monitor: `advise` refuses an untested commit or push once, `enforce` until tests pass, and `off` says nothing.";
    TEST_COMMAND: "snowball.testCommand" = None,
        "A command that runs the tests, beside the runners that the monitor knows. It may be repeated, and is recognised, never run.";
    OGHAM: "snowball.ogham" = None,
        "Keeps lessons in Ogham too: `true` for the profile `snowball-REPOSITORY`, or a profile's name.";
}

impl Config<'_> {
    pub fn setting(&self, setting: &Setting) -> Option<String> {
        self.get(setting.key).or(setting.default.map(str::to_owned))
    }

    /// A setting that is on or off, in any of git's spellings.
    pub fn flag(&self, setting: &Setting) -> bool {
        self.boolean(setting.key).unwrap_or(matches!(setting.default, Some("true" | "on")))
    }
}
