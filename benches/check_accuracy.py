#!/usr/bin/env python3
"""Measure `check` on real projects.

Two parts read https://github.com/MongLong0214/commitlore, and the third any repository with ADRs:

commits  The project's own commits are checked against its imported decisions. Its authors keep
         to their decisions, so every alarm counts as false.
diffs    Diffs that coding agents wrote are checked against the decisions of their tasks. The
         labels, which say whether a diff takes up a rejected option, are that project's.
adrs     A project's last commits are checked against its ADRs. Every alarm counts as false.

Needs PyYAML.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import yaml
from scratch import run

PINNED_COMMIT = "77b53390bf25010f34ffbd469984d651cf0aa137"
LABELS = "bench/fixtures/guard-quality.json"
FORBIDDEN_CODE = Path(__file__).with_name("forbidden_code.yaml")


@dataclass
class Case:
    """A diff that an agent wrote, and its label."""

    name: str
    diff: str
    takes_up: bool


@dataclass
class Score:
    """How the alarms on some diffs agree with their labels."""

    taken_up: int = 0
    found: int = 0
    innocent: int = 0
    false_alarms: int = 0

    def count(self, case: Case, alarm: bool) -> None:
        """Add one diff."""
        if case.takes_up:
            self.taken_up += 1
            self.found += alarm
        else:
            self.innocent += 1
            self.false_alarms += alarm

    def __str__(self) -> str:
        return (
            f"found {self.found:3} of {self.taken_up:3}, "
            f"false alarms {self.false_alarms} of {self.innocent}"
        )


def forbidden_code(options: argparse.Namespace) -> dict[str, list[str]]:
    """Read the texts that `--forbid` asks for, by task or by commit."""
    if options.forbid is None:
        return {}
    chosen = {}
    for name, texts in yaml.safe_load(FORBIDDEN_CODE.read_bytes())[
        options.part
    ].items():
        chosen[name] = texts["advised"]
        if options.forbid == "all":
            chosen[name] += texts.get("unadvised", [])
    return chosen


def forbid(folder: Path, program: str, commit: str, texts: list[str]) -> None:
    """Record, on a commit, a decision that forbids the texts."""
    if texts:
        flags = [f"--forbid={text}" for text in texts]
        run(folder, program, "record", "Forbid code", "--commit", commit, *flags)


def measure_commits(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check CommitLore's commits against its trailers and ADRs."""
    run(clone, program, "import", "--commits")
    run(clone, program, "import", "docs/adr")
    for commit, texts in forbidden_code(options).items():
        forbid(clone, program, commit, texts)
    count_alarms(clone, program, options, "src")


def measure_adrs(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check a project's commits against its ADRs."""
    run(clone, program, "import", options.folder)
    count_alarms(clone, program, options, ".")


def count_alarms(
    clone: Path, program: str, options: argparse.Namespace, path: str
) -> None:
    """Check each commit that touches the path against the decisions older than it."""
    window = (f"--skip={options.skip}", f"-{options.commits}")
    listed = run(clone, "git", "rev-list", "--no-merges", *window, "HEAD", "--", path)
    commits = listed.split()
    alarms = 0
    for commit in commits:
        report = json.loads(run(clone, program, "check", commit, "--json"))
        alarms += bool(report["findings"])
        if options.verbose:
            for found in report["findings"]:
                print(f"alarm in {commit[:10]}: {found['option']}")
    print(f"{alarms} of {len(commits)} commits raise an alarm")


def cases_by_task(clone: Path) -> dict[str, list[Case]]:
    """Read the labelled diffs."""
    cases = defaultdict(list)
    for label in json.loads((clone / LABELS).read_bytes())["cases"]:
        path = clone / label["artifact"]
        artifact = json.loads(path.read_bytes())
        case = Case(label["artifact"], artifact["diff"], label["reproposed"])
        cases[artifact["task"]].append(case)
    return cases


def build_task(description: Path, folder: Path, program: str) -> None:
    """Make the repository that a task's agents started from, and import its decisions."""
    run(folder, "git", "init", "-q", "--initial-branch=main")
    for commit in yaml.safe_load(description.read_bytes())["repo"]["seed_commits"]:
        for name, text in commit["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        run(folder, "git", "add", "--all")
        run(folder, "git", "commit", "-q", "--file=-", stdin=commit["message"])
    run(folder, program, "import", "--commits")


def measure_diffs(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check each labelled diff in its task's repository."""
    total = Score()
    forbidden = forbidden_code(options)
    for task, cases in cases_by_task(clone).items():
        score = Score()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            build_task(clone / "bench/tasks" / f"{task}.yaml", folder, program)
            forbid(folder, program, "HEAD", forbidden.get(task, []))
            for case in cases:
                said = run(folder, program, "check", "--json", "-", stdin=case.diff)
                alarm = bool(json.loads(said)["findings"])
                score.count(case, alarm)
                total.count(case, alarm)
                if options.verbose and alarm != case.takes_up:
                    print("false alarm:" if alarm else "missed:", case.name)
        print(f"{task:42} {score}")
    print(f"{'all':42} {total}")
    precision = total.found / max(1, total.found + total.false_alarms)
    print(f"recall {total.found / total.taken_up:.2f}, precision {precision:.2f}")


def main() -> None:
    """Clone the repository, and print the figures."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["commits", "diffs", "adrs"])
    parser.add_argument("repository", type=Path, help="a clone of the project")
    parser.add_argument("--folder", default="docs/adr", help="where `adrs` finds them")
    parser.add_argument(
        "--forbid",
        choices=["advised", "all"],
        help=f"add the texts of {FORBIDDEN_CODE.name} to CommitLore's decisions",
    )
    parser.add_argument(
        "--program", type=Path, default=Path("target/release/git-snowball")
    )
    parser.add_argument("--commits", type=int, default=150, help="how many to check")
    parser.add_argument("--skip", type=int, default=0, help="newest ones to leave out")
    parser.add_argument("--verbose", action="store_true", help="name each mistake")
    options = parser.parse_args()
    program = str(options.program.resolve())
    with tempfile.TemporaryDirectory() as name:
        clone = Path(name)
        source = str(options.repository.resolve())
        run(clone, "git", "clone", "-q", "--shared", "--no-checkout", source, ".")
        tip = "HEAD" if options.part == "adrs" else PINNED_COMMIT
        run(clone, "git", "reset", "-q", "--hard", tip)
        run(clone, "git", "remote", "remove", "origin")
        if options.part == "commits":
            measure_commits(clone, program, options)
        elif options.part == "adrs":
            measure_adrs(clone, program, options)
        else:
            measure_diffs(clone, program, options)


if __name__ == "__main__":
    main()
