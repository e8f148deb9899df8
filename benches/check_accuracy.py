#!/usr/bin/env python3
"""Measure `check` on real projects.

`adrs` reads any repository with ADRs, and the other parts
https://github.com/MongLong0214/commitlore:

commits  The project's own commits are checked against its imported decisions. Its authors keep
         to their decisions, so every alarm counts as false.
diffs    Diffs that coding agents wrote are checked against the decisions of their tasks. The
         labels, which say whether a diff takes up a rejected option, are that project's.
prose    Texts are checked against the same decisions, with `check -` and as an agent's prompts:
         requests for the rejected options, the project's commit messages, and the prompts and
         plans of another project (--sessions; see agent_sessions.py).
adrs     A project's last commits are checked against its ADRs. Every alarm counts as false.

Needs PyYAML.
"""

import argparse
import json
import re
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import agent_sessions
import yaml
from scratch import run

PINNED_COMMIT = "77b53390bf25010f34ffbd469984d651cf0aa137"
LABELS = "bench/fixtures/guard-quality.json"
FIRST_TRAILER = re.compile(r"^(?:Ruled-out|Limit|Record-Id): ", re.MULTILINE)
NAMED_OPTIONS = Path(__file__).with_name("named_options.yaml")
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


def import_decisions(clone: Path, program: str) -> None:
    """Import CommitLore's trailers and ADRs."""
    run(clone, program, "import", "--commits")
    run(clone, program, "import", "docs/adr")


def measure_commits(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check CommitLore's commits against its trailers and ADRs."""
    import_decisions(clone, program)
    for commit, texts in forbidden_code(options).items():
        forbid(clone, program, commit, texts)
    count_alarms(clone, program, options, "src")


def measure_adrs(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check a project's commits against its ADRs."""
    run(clone, program, "import", options.folder)
    count_alarms(clone, program, options, ".")


def last_commits(clone: Path, options: argparse.Namespace, path: str) -> list[str]:
    """List the commits to check, of those that touch the path."""
    window = (f"--skip={options.skip}", f"-{options.commits}")
    listed = run(clone, "git", "rev-list", "--no-merges", *window, "HEAD", "--", path)
    return listed.split()


def count_alarms(
    clone: Path, program: str, options: argparse.Namespace, path: str
) -> None:
    """Check each commit that touches the path against the decisions older than it."""
    commits = last_commits(clone, options, path)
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


@dataclass
class Reader:
    """Puts texts to a repository's decisions."""

    clone: Path
    program: str
    verbose: bool

    def alarms(self, text: str) -> list[dict[str, str]]:
        """List what `check -` finds."""
        said = run(self.clone, self.program, "check", "--json", "-", stdin=text)
        return list(json.loads(said)["findings"])

    def drawn(self, prompt: str) -> set[str]:
        """Give the short ids of the decisions that a new session is shown for a prompt."""
        event = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": str(uuid.uuid4()),
            "cwd": str(self.clone),
            "prompt": prompt,
        }
        said = run(
            self.clone, self.program, "hook", "claude-code", stdin=json.dumps(event)
        )
        shown = json.loads(said or "{}").get("hookSpecificOutput", {})
        return set(
            re.findall(r"\(([0-9a-f]{8})[,)]", shown.get("additionalContext", ""))
        )

    def has_false_alarm(self, text: str, right: Container[str] = ()) -> bool:
        """Tell whether the text raises an alarm from any but the right decisions."""
        wrong = [found for found in self.alarms(text) if found["decision"] not in right]
        if self.verbose:
            for found in wrong:
                print(f"false alarm: {found['option']}\n    {found['evidence']}")
        return bool(wrong)


def measure_requests(reader: Reader, what: str, requests: dict[str, set[str]]) -> None:
    """Score requests for rejected options, each with the ids of the decisions that reject it."""
    found = drawn = wrong = 0
    for text, right in requests.items():
        is_found = any(alarm["decision"] in right for alarm in reader.alarms(text))
        is_drawn = bool(reader.drawn(text) & {decision[:8] for decision in right})
        found += is_found
        drawn += is_drawn
        wrong += reader.has_false_alarm(text, right)
        if reader.verbose and not is_found:
            print("only shown:" if is_drawn else "missed:", text)
    print(
        f"{what}: of {len(requests)}, check finds {found}, the hook shows the decision "
        f"for {drawn}, and {wrong} raise another decision's alarm"
    )


def measure_names(reader: Reader, rejecting: dict[str, set[str]]) -> None:
    """Ask for each thing that an option names. `rejecting` has the decisions by option."""
    requests, mentioned = {}, []
    for name, pieces in yaml.safe_load(NAMED_OPTIONS.read_bytes()).items():
        options = [text for text in rejecting if any(piece in text for piece in pieces)]
        if pieces:
            requests[f"use {name}"] = set().union(
                *(rejecting[text] for text in options)
            )
        else:
            mentioned.append(f"use {name}")
    measure_requests(reader, "rejected names", requests)
    alarms = sum(map(reader.has_false_alarm, mentioned))
    print(f"names that are only mentioned: {alarms} of {len(mentioned)} raise an alarm")


def measure_prose(clone: Path, program: str, options: argparse.Namespace) -> None:
    """Check requests, prompts, plans and commit messages against CommitLore's decisions."""
    import_decisions(clone, program)
    run(clone, "git", "config", "snowball.observe", "false")
    run(clone, "git", "config", "snowball.hookTimeout", "60000")
    reader = Reader(clone, program, options.verbose)

    requests = defaultdict(set)
    for decision in json.loads(run(clone, program, "list", "--json"))["decisions"]:
        for rejected in decision["rejected"]:
            requests[rejected["option"]].add(decision["id"])
    measure_names(reader, requests)
    measure_requests(reader, "options in their own words", requests)

    prompts, plans = set(), set()
    for session in agent_sessions.read_sessions(options.sessions):
        for entry in session.entries():
            prompts.add(agent_sessions.prompt(entry))
            plans.update(agent_sessions.plans(entry))
    # A plan that is handed to a fresh session arrives as its first prompt.
    plans |= {
        text for text in prompts if text.startswith("Implement the following plan")
    }
    prompts -= plans | {""}
    for what, texts in (("prompts", prompts), ("plans", plans)):
        alarms = sum(map(reader.has_false_alarm, sorted(texts)))
        print(f"another project's {what}: {alarms} of {len(texts)} raise an alarm")
    shown = sum(bool(reader.drawn(text)) for text in sorted(prompts))
    print(f"the hook shows a decision for {shown} of those prompts")

    commits = last_commits(clone, options, "src")
    alarms = 0
    for commit in commits:
        message = run(clone, "git", "show", "--no-patch", "--format=%B", commit)
        run(clone, "git", "reset", "-q", "--hard", f"{commit}~")
        alarms += reader.has_false_alarm(FIRST_TRAILER.split(message)[0])
    print(f"commit messages: {alarms} of {len(commits)} raise an alarm")


def main() -> None:
    """Clone the repository, and print the figures."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["commits", "diffs", "prose", "adrs"])
    parser.add_argument("repository", type=Path, help="a clone of the project")
    parser.add_argument("--folder", default="docs/adr", help="where `adrs` finds them")
    parser.add_argument("--sessions", type=Path, help="a clone of entireio/cli")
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
    if options.part == "prose" and (options.forbid or not options.sessions):
        parser.error("prose needs --sessions, and takes no --forbid")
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
        elif options.part == "prose":
            measure_prose(clone, program, options)
        elif options.part == "adrs":
            measure_adrs(clone, program, options)
        else:
            measure_diffs(clone, program, options)


if __name__ == "__main__":
    main()
