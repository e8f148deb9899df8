//! The usual test runners, and the programs that they are run through.

use super::{Command, operands, option_value, program_name};
use crate::model::paths::tested_stem;

#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "pytest", "py.test", "unittest", "nose2", "tox", "nox", "behave", "jest", "vitest", "mocha",
    "ava", "tap", "jasmine", "uvu", "gotestsum", "ginkgo", "rspec", "cucumber", "phpunit", "pest",
    "paratest", "simple-phpunit", "behat", "ctest", "bats", "cargo-nextest",
];

/// They run tests when their first operand is a task named like one.
#[rustfmt::skip]
const WITH_TASK: &[&str] = &[
    "go", "dotnet", "deno", "swift", "mix", "dart", "flutter", "bazel", "playwright", "ng", "nx",
    "react-scripts", "rails", "artisan", "manage.py", "django-admin", "django", "hatch", "rye",
    "poe", "lein", "meson",
];

/// They run tests when any of their targets is named like one.
const WITH_TARGETS: &[&str] = &["make", "gmake", "just", "task", "rake", "sbt", "ant", "turbo"];

/// They run a script of the project, or another program, with or without a word such as `run`.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "npm", "pnpm", "yarn", "bun", "npx", "bunx", "pnpx", "uv", "uvx", "poetry", "pipenv", "pdm",
    "pixi", "hatch", "rye", "conda", "mamba", "micromamba", "pipx", "bundle", "composer", "mise",
    "rustup", "coverage", "nyc", "c8", "dotenv", "cross-env", "lerna", "deno", "spring",
];
const LAUNCH_WORDS: &[&str] = &["run", "run-script", "exec", "dlx", "x", "task", "tool", "foreach"];

/// Options of all the above that take their value as the next word.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-C", "-f", "-F", "-w", "-p", "-n", "-e", "-I", "-W", "-X", "-Z", "-d", "--prefix", "--dir",
    "--cwd", "--filter", "--workspace", "--package", "--with", "--from", "--python", "--project",
    "--directory", "--group", "--extra", "--env-file", "--name", "--source", "--config", "--import",
    "--require", "--file",
];

/// With any of these, a runner only lists, builds or explains.
#[rustfmt::skip]
const WITHOUT_RUNNING: &[&str] = &[
    "--help", "-h", "--version", "--no-run", "--list", "-list", "--collect-only", "--co",
    "--listTests", "--list-tests", "--dry-run", "--just-print", "--init", "--fixtures",
    "--watch", "--watchAll", "-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true",
];

/// No real command is wrapped more deeply.
const MAX_WRAPPERS: usize = 8;

/// The positions of the commands that run tests. `configured` holds the user's own test commands.
pub fn find(configured: &[String], commands: &[Command]) -> Vec<usize> {
    // Of `cd web && ./check | tee log`, the part that matters is `./check`.
    let main_part = |line: &String| {
        let parts = super::commands(line).into_iter().filter(|part| !is_neutral(part));
        parts.max_by_key(|part| (part.decides_status, part.needs.len()))
    };
    let configured: Vec<_> = configured.iter().filter_map(main_part).collect();
    let is_configured = |command: &Command| {
        configured.iter().any(|own| {
            own.program() == command.program() && command.arguments().starts_with(own.arguments())
        })
    };
    let is_a_run = |command: &Command| is_configured(command) || runs_tests(&command.words);
    (0..commands.len()).filter(|&position| is_a_run(&commands[position])).collect()
}

/// It prepares, filters or reports, and is not what a line is run for.
pub fn is_neutral(command: &Command) -> bool {
    let neutral = ["", "cd", "set", "export", "source", ".", "echo", "tee", "tail", "cat"];
    neutral.contains(&command.program())
}

fn runs_tests(words: &[String]) -> bool {
    runs(words, MAX_WRAPPERS) && !words.iter().any(|word| WITHOUT_RUNNING.contains(&word.as_str()))
}

fn runs(words: &[String], wrappers: usize) -> bool {
    let Some((program, arguments)) = words.split_first().filter(|_| wrappers > 0) else {
        return false;
    };
    let inner = |words: &[String]| runs(words, wrappers - 1);
    let name = program_name(program);
    let name = name.split_once('@').map_or(name, |(name, _version)| name);
    let rest = operands(arguments, WITH_VALUE);
    let first = rest.first().map_or("", String::as_str);
    let has = |option: &str| arguments.iter().any(|argument| argument == option);

    match name {
        _ if RUNNERS.contains(&name) => !matches!(first, "list" | "init" | "bench"),
        _ if WITH_TASK.contains(&name) && is_test_task(first) => !(name == "go" && has("-c")),
        _ if WITH_TARGETS.contains(&name) => {
            let mut targets = rest.iter().take_while(|word| *word != "--");
            !has("-n") && targets.any(|target| is_test_task(target) || target == "check")
        }
        _ if LAUNCHERS.contains(&name) => launches_tests(name, rest, inner),
        "cargo" | "cross" => {
            let mut words = rest.iter().map(String::as_str).filter(|word| !word.starts_with('+'));
            match words.next() {
                Some("test" | "t" | "tarpaulin") => true,
                Some("nextest") => matches!(words.next(), Some("run" | "r")),
                Some("llvm-cov") => !matches!(words.next(), Some("report" | "clean" | "show-env")),
                Some("miri" | "insta" | "hack" | "make" | "xtask") => words.any(is_test_task),
                _ => false,
            }
        }
        "mvn" | "mvnw" | "mvnd" => {
            ["test", "verify", "package", "install", "integration-test"].into_iter().any(has)
        }
        "gradle" | "gradlew" => {
            let tests = |task: &str| {
                let task = task.rsplit(':').next().unwrap_or(task);
                let compiles = task.starts_with("compile") || task.ends_with("Classes");
                let named = task.starts_with("test") || task.ends_with("Test");
                (named && !compiles) || matches!(task, "check" | "build")
            };
            let excluded = ["-x", "--exclude-task"].map(|option| option_value(arguments, option));
            !excluded.contains(&Some("test")) && rest.iter().any(|task| tests(task))
        }
        "cypress" | "codecept" => first == "run",
        "docker" | "podman" | "docker-compose" | "nix" | "direnv" => {
            // Their options are too many to know, so the command is whatever tail runs tests.
            let start =
                arguments.iter().position(|word| ["run", "exec", "develop"].contains(&&**word));
            start.is_some_and(|start| {
                (start + 2..arguments.len().min(32)).any(|n| inner(&arguments[n..]))
            })
        }
        "node" | "tsx" if has("--test") => true,
        "node" if has("--run") => is_test_task(first),
        "node" | "tsx" | "ruby" | "php" | "sh" | "bash" | "py" => inner(rest),
        _ if name.starts_with("python") => !has("-c") && inner(rest),
        _ => is_test_script(program),
    }
}

fn launches_tests(name: &str, mut rest: &[String], inner: impl Fn(&[String]) -> bool) -> bool {
    while let Some((word, after)) = rest.split_first() {
        let skipped = match word.as_str() {
            "workspace" => after.get(1..).unwrap_or_default(),
            "run" if name == "rustup" => after.get(1..).unwrap_or_default(),
            word if LAUNCH_WORDS.contains(&word) || word.contains('=') => after,
            word => return is_test_task(word) || (name, word) == ("npm", "t") || inner(rest),
        };
        rest = operands(skipped, WITH_VALUE);
    }
    false
}

/// `test`, `test:unit`, `integration-tests` and the like.
fn is_test_task(name: &str) -> bool {
    let has = |words: &[&str]| name.split([':', '-', '_']).any(|part| words.contains(&part));
    let prepares = ["watch", "build", "compile", "lint", "setup", "prepare", "clean", "install"];
    has(&["test", "tests", "spec"]) && !has(&prepares) && !name.contains(['/', '='])
}

/// `./run-tests.sh`, or a test file that is run directly. The shell's own `test` is neither.
fn is_test_script(path: &str) -> bool {
    match program_name(path).split_once('.') {
        Some((stem, _)) => is_test_task(stem) || tested_stem(path).is_some(),
        None => path.contains('/') && !path.starts_with('/') && is_test_task(program_name(path)),
    }
}
