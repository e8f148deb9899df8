#!/usr/bin/env python3
"""Hold `why` against `git blame` on a real history, with its merges.

The newest commits that are not merges each get a decision, in a scratch clone. Recall is the share
of the lines that `git blame -w` gives to those commits on which `why` names that commit as exact.
Precision is the share of exact claims with which `git blame -w`, with or without `-M -C`, agrees.

With --squash, the same is asked of a new clone in which runs of those commits were squashed with
no hook, and which never had the originals.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from scratch import run

SHORTEST_LINE = 15
"""Lines with fewer characters, whitespace aside, are not judged."""

LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", "go.sum")
"""These get no inferred lines by design, and are not judged."""


@dataclass
class Line:
    """What blame says of one line."""

    commit: str
    commit_with_moves: str


Truth = dict[str, dict[int, Line]]
"""By path and line number."""


def blame(clone: Path, path: str, *flags: str) -> dict[int, str]:
    """Give the commit of each line that is long enough to be judged."""
    commits = {}
    commit, number = "", 0
    rows = run(clone, "git", "blame", "-w", *flags, "--porcelain", "--", path)
    for row in rows.split("\n"):
        words = row.split(" ")
        if row.startswith("\t"):
            if len("".join(row.split())) >= SHORTEST_LINE:
                commits[number] = commit
        elif len(words) >= 3 and len(words[0]) == 40 and words[2].isdigit():
            commit, number = words[0], int(words[2])
    return commits


def claims(clone: Path, program: str, path: str) -> dict[int, set[str]]:
    """Give the commits whose decisions are exact on each line."""
    commits = defaultdict(set)
    answer = json.loads(run(clone, program, "why", "--json", "--", path))
    for decision in answer["decisions"]:
        for match in decision["matches"]:
            if match["state"] == "exact":
                for number in range(match["start"], match["end"] + 1):
                    commits[number].add(decision["why"].split()[-1])
    return commits


def blame_a_sample(clone: Path, oldest: int, options: argparse.Namespace) -> Truth:
    """Blame some of the files that the decided commits changed."""
    newest = ("git", "log", "--no-merges", f"-{options.decisions}")
    paths = run(clone, *newest, "--format=", "--name-only").split("\n")
    if not options.busy:
        paths = sorted(set(paths))
    # Blaming one translation file with -C takes minutes.
    left_out = (".po", *LOCK_FILES)
    paths = [it for it in paths if (clone / it).is_file() and not it.endswith(left_out)]
    # Half a year more, so that no decided commit is at blame's boundary.
    since = f"--since={oldest - 180 * 24 * 3600}"
    truth = {}
    for path in random.Random(options.seed).sample(
        paths, min(options.files, len(paths))
    ):
        plain = blame(clone, path, since)
        moved = blame(clone, path, since, "-M", "-C")
        truth[path] = {number: Line(plain[number], moved[number]) for number in plain}
    return truth


def score(clone: Path, program: str, truth: Truth, decided: set[str]) -> str:
    """Ask about each file, and give the figures."""
    wanted = found = claimed = right = 0
    for path, lines in truth.items():
        said = claims(clone, program, path)
        for number, line in lines.items():
            agreed = said[number] & {line.commit, line.commit_with_moves}
            if line.commit in decided:
                wanted += 1
                found += line.commit in said[number]
            claimed += len(said[number])
            right += len(agreed)
    return f"recall {found / wanted:.4f}, precision {right / claimed:.4f}, on {wanted} lines"


def squashed(clone: Path, oldest: int, length: int) -> Path:
    """Make a clone that has the ledger, and each run of first parents as one commit."""
    log = run(clone, "git", "log", "--first-parent", "--format=%H %T %ct")
    chain = [row.split() for row in log.splitlines()]
    older = (at for at, row in enumerate(chain) if int(row[2]) < oldest)
    count = next(older, len(chain) - 1)
    tip = chain[count][0]
    for _, tree, _ in reversed(chain[:count:length]):
        tip = run(clone, "git", "commit-tree", tree, "-p", tip, "-m", "Squash").strip()
    run(clone, "git", "branch", "squashed", tip)
    reader = clone.with_name("reader")
    only_that = ("--single-branch", "--no-tags", "--branch=squashed")
    run(clone, "git", "clone", "-q", *only_that, clone.as_uri(), str(reader))
    ledger = "refs/snowball/decisions"
    run(reader, "git", "fetch", "-q", "origin", f"{ledger}:{ledger}")
    return reader


def measure(clone: Path, options: argparse.Namespace) -> None:
    """Put decisions on a clone's commits, and print the figures."""
    program = str(options.program.resolve())
    newest = ("git", "log", "--no-merges", f"-{options.decisions}")
    decided = run(clone, *newest, "--format=%H").split()
    records = [
        {"title": "A decision", "why": f"Made on {it}", "commit": it} for it in decided
    ]
    run(clone, program, "import", "-", stdin="\n".join(map(json.dumps, records)))
    oldest = min(map(int, run(clone, *newest, "--format=%ct").split()))
    truth = blame_a_sample(clone, oldest, options)
    print("intact:", score(clone, program, truth, set(decided)), flush=True)
    if options.squash:
        reader = squashed(clone, oldest, options.squash)
        print("squashed:", score(reader, program, truth, set(decided)))


def main() -> None:
    """Clone the repository, and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument(
        "--program", type=Path, default=Path("target/release/git-snowball")
    )
    parser.add_argument(
        "--busy", action="store_true", help="pick files by how often they changed"
    )
    parser.add_argument(
        "--squash", type=int, help="how many first parents make one squash"
    )
    for flag, default in [("decisions", 3000), ("files", 100), ("seed", 1)]:
        parser.add_argument(f"--{flag}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "clone"
        source = str(options.repository.resolve())
        run(Path(folder), "git", "clone", "-q", "--shared", source, "clone")
        run(clone, "git", "reset", "-q", "--hard", options.commit)
        run(clone, "git", "remote", "remove", "origin")
        measure(clone, options)


if __name__ == "__main__":
    main()
