#!/usr/bin/env python3
"""Hold `why` against `git blame` on a real history, with its merges.

The newest commits that are not merges each get a decision, in a scratch clone. Recall is the share
of the lines that `git blame -w` gives to those commits on which `why` names that commit as exact.
Precision is the share of exact claims with which `git blame -w`, with or without `-M -C`, agrees.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

SHORTEST_LINE = 15
"""Lines with fewer characters, whitespace aside, are not judged."""


def run(folder: Path, *command: str, stdin: str = "") -> str:
    """Run a command with no personal configuration, and return what it prints."""
    sealed = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        command,
        cwd=folder,
        env=sealed,
        input=stdin.encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout.decode(errors="replace")


def blame(clone: Path, path: str, *flags: str) -> dict[int, str]:
    """Give the commit of each line that is long enough to be judged."""
    commits = {}
    commit, number = "", 0
    for row in run(
        clone, "git", "blame", "-w", *flags, "--porcelain", "--", path
    ).split("\n"):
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
    for decision in json.loads(run(clone, program, "why", "--json", "--", path))[
        "decisions"
    ]:
        for match in decision["matches"]:
            if match["state"] == "exact":
                for number in range(match["start"], match["end"] + 1):
                    commits[number].update(decision["commits"])
    return commits


def measure(clone: Path, options: argparse.Namespace) -> str:
    """Put decisions on a clone's commits, and score a sample of the files that they changed."""
    program = str(options.program.resolve())
    newest = ("git", "log", "--no-merges", f"-{options.decisions}")
    decided = run(clone, *newest, "--format=%H").split()
    records = [
        json.dumps({"title": f"Decision {it[:8]}", "commit": it}) for it in decided
    ]
    run(clone, program, "import", "-", stdin="\n".join(records))
    oldest = min(map(int, run(clone, *newest, "--format=%ct").split()))

    paths = run(clone, *newest, "--format=", "--name-only").split("\n")
    if not options.busy:
        paths = sorted(set(paths))
    paths = [it for it in paths if (clone / it).is_file() and not it.endswith(".po")]
    wanted = found = claimed = right = 0
    for path in set(
        random.Random(options.seed).sample(paths, min(options.files, len(paths)))
    ):
        # Half a year more, so that no decided commit is at blame's boundary.
        since = f"--since={oldest - 180 * 24 * 3600}"
        moved = blame(clone, path, since, "-M", "-C")
        said = claims(clone, program, path)
        for number, commit in blame(clone, path, since).items():
            if commit in decided:
                wanted += 1
                found += commit in said[number]
            claimed += len(said[number])
            right += len(said[number] & {commit, moved[number]})
    return f"recall {found / wanted:.4f}, precision {right / claimed:.4f}, on {wanted} lines"


def main() -> None:
    """Clone the repository, and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument(
        "--program", type=Path, default=Path("target/release/git-snowball")
    )
    parser.add_argument(
        "--busy", action="store_true", help="pick files by how often they changed"
    )
    for flag, default in [("decisions", 3000), ("files", 100), ("seed", 1)]:
        parser.add_argument(f"--{flag}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        run(
            clone,
            "git",
            "clone",
            "-q",
            "--shared",
            str(options.repository.resolve()),
            ".",
        )
        run(clone, "git", "reset", "-q", "--hard", options.commit)
        run(clone, "git", "remote", "remove", "origin")
        run(clone, "git", "config", "user.name", "Benchmark")
        run(clone, "git", "config", "user.email", "benchmark@example.com")
        print(measure(clone, options))


if __name__ == "__main__":
    main()
