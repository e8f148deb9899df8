use std::fs;
use std::path::Path;

use super::{Verdict, judge};
use crate::agent::event::{Exit, Outcome};
use crate::shell::commands;
use crate::shell::test_runners::find as find_with;

fn is_run(line: &str) -> bool {
    !find_with(&["cd web && ./ci/all --fast | tee log".into()], &commands(line)).is_empty()
}

fn verdict(line: &str, exit: Exit, output: &str) -> Verdict {
    let commands = commands(line);
    judge(&commands, &find_with(&[], &commands), &Outcome { exit, output: output.into() })
}

#[test]
fn runners_are_known_behind_their_wrappers() {
    let lines = "cargo test,cargo +nightly nextest run,rustup run stable cargo t,npm t,\
        npm --prefix web run test:unit,yarn workspace api test,pnpm -F web exec vitest run,\
        npx -y jest@29,bun test,deno task test,node --test,node a.test.js,npx playwright test,\
        uv run --with x python -m pytest -q,poetry run coverage run -m unittest,.venv/bin/pytest,\
        python3.12 manage.py test,python tests/test_a.py,hatch test,tox -e py,go test ./...,\
        ./mvnw -q clean verify,./gradlew :app:testDebugUnitTest,sbt test,dotnet test a.sln,\
        bundle exec rspec,bin/rails test,ruby -Itest test/a_test.rb,rake spec,composer test,\
        php artisan test,php vendor/bin/phpunit,make -j4 -C lib lint test,just test,\
        CI=1 timeout 60 bash scripts/run-tests.sh,docker compose exec -T web pytest,\
        npx cross-env A=1 mocha,ci/all --fast -v";
    lines.split(',').for_each(|line| assert!(is_run(line), "{line}"));
}

#[test]
fn talk_of_runners_is_no_run() {
    let lines = "echo pytest,grep -r 'cargo test' .,cat tests/test_a.py,test -f a,/usr/bin/test a,\
        pip install pytest,uv add pytest,npm install jest,yarn add -D vitest,npm run build,\
        npm run test:watch,cargo test --no-run,cargo build --tests,cargo nextest list,\
        pytest --collect-only,pytest --version,mvn package -DskipTests,gradle build -x test,\
        make -n test,make -C test,go test -c,go vet,git commit -m test,python -c 'import pytest',\
        which pytest,docker build -t test .,ci/all,cargo run -- test";
    lines.split(',').for_each(|line| assert!(!is_run(line), "{line}"));
}

/// Each file is a runner's own output, and is named `RUNNER-OUTCOME.txt`.
#[test]
fn real_output_is_judged_without_its_exit_status() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners");
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(paths.len() > 30);
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let output = fs::read_to_string(&path).unwrap();
        for output in [output.replace('\n', "\r\n"), output] {
            let found = match verdict("make test | cat", Exit::Success, &output) {
                Verdict::Passed => "pass",
                Verdict::Failed(_) => "fail",
                Verdict::Unclear => "empty",
            };
            assert!(name.replace("broken", "fail").ends_with(found), "{name}: {found}");
        }
    }
}

#[test]
fn summaries_of_other_runners_are_read() {
    for line in [
        "Passed!  - Failed:     N, Passed:     6, Skipped:     0, Total:     6, Duration: 9 ms - A.dll",
        "Test summary: total: 7, failed: N, succeeded: 7, skipped: 0, duration: 0.9s",
        "     Summary [   0.021s] 3 tests run: 3 passed, N failed, 0 skipped",
        " 4 pass\n N fail",
        "ok | 2 passed | N failed (3ms)",
    ] {
        let with = |number| verdict("make test", Exit::Unknown, &line.replace('N', number));
        assert_eq!((with("0"), with("2")), (Verdict::Passed, Verdict::Failed(Some(2))), "{line}");
    }
}

#[test]
fn the_exit_status_counts_where_it_is_the_runs_own() {
    use Exit::{Failure, Success, Unfinished, Unknown};
    use Verdict::{Failed, Passed, Unclear};
    let no_doc_tests = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
    for (line, exit, output, expected) in [
        ("make test", Success, "", Passed),
        ("make test", Success, "WARN 3 failed logins\nFAIL is a word\nerror 404\n2 errors", Passed),
        ("make test", Success, "1 failed, 2 passed in 0.1s", Failed(Some(1))),
        ("cd a && make test", Failure, "2 passed in 0.1s\ncoverage is too low", Failed(None)),
        ("pytest && ruff check", Failure, "2 passed in 0.1s\nFound 2 errors.", Passed),
        ("pytest && git commit", Failure, "", Unclear),
        ("pytest | grep FAILED", Failure, "", Unclear),
        ("go test ./... | head -1", Success, "ok  \tshop/till\t0.01s", Unclear),
        ("go test ./... | head -n 20", Success, "ok  \tshop/till\t0.01s", Passed),
        ("pytest || true", Success, "", Unclear),
        ("pytest", Failure, "bash: line 1: pytest: command not found", Unclear),
        ("pytest -k nothing", Failure, "2 deselected in 0.01s", Unclear),
        ("pytest", Unfinished, "2 passed in 0.1s", Unclear),
        ("pytest &", Success, "", Unclear),
        ("cargo test | tail -2", Success, no_doc_tests, Passed),
        ("make test >log; echo \"exit=$?\"", Success, "exit=2", Failed(None)),
        ("make test >log; echo $?", Success, "0", Passed),
        ("make test | tail; echo $?", Success, "0", Unclear),
        ("make test && echo all good", Unknown, "all good\n", Passed),
    ] {
        assert_eq!(verdict(line, exit, output), expected, "{line}: {output}");
    }
}
