#!/usr/bin/env python3
"""Ask `why` for the commit behind lines that have been moved or reworked.

A message is a quoted phrase in the source. If the project has it in one place, and one commit
added it and none ever took it away, that commit is the right answer for its line. Lines that plain
`git blame` gets right are passed over.
"""

import random
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from timed_clone import Clone, Run, argument_parser, cloned

QUOTED = re.compile(r"\"([^\"\\]*)\"|'([^'\\]*)'")
PHRASE = re.compile(r"[A-Za-z][^\"']* [^\"']*")
SHORTEST_MESSAGE = 18


@dataclass
class Question:
    """A line, and the commit that brought its message."""

    path: str
    line: int
    commit: str


def messages(line: str) -> list[str]:
    """Give the quoted phrases in a line of code."""
    quoted = (double or single for double, single in QUOTED.findall(line))
    return [it for it in quoted if len(it) >= SHORTEST_MESSAGE and PHRASE.fullmatch(it)]


def changes_by_message(clone: Clone, files: str) -> dict[str, dict[str, int]]:
    """Give, for each message, the commits that changed its count, and by how much."""
    changes: dict[str, dict[str, int]] = defaultdict(dict)
    log = ("log", "--full-history", "--no-merges", "--no-renames", "--format=%x00%H")
    for entry in clone.git(*log, "--unified=0", "--", files).output.split("\0")[1:]:
        commit, *patch = entry.split("\n")
        gains = Counter[str]()
        for row in patch:
            if row.startswith("+"):
                gains.update(messages(row))
            elif row.startswith("-"):
                gains.subtract(messages(row))
        for message, gain in gains.items():
            if gain != 0:
                changes[message][commit] = gain
    return changes


def questions(clone: Clone, files: str) -> list[Question]:
    """Give a question for each message that has one place and one origin."""
    places = defaultdict(list)
    for path in clone.git("ls-files", "-z", files).output.split("\0")[:-1]:
        if not (clone.folder / path).is_symlink():
            text = (clone.folder / path).read_bytes().decode(errors="replace")
            for number, line in enumerate(text.split("\n"), 1):
                for message in messages(line):
                    places[message].append((path, number))
    changes = changes_by_message(clone, files)
    found = []
    for message, (place, *others) in places.items():
        if not others and list(changes[message].values()) == [1]:
            found.append(Question(*place, commit=next(iter(changes[message]))))
    return found


def blames_rightly(blame: Run, question: Question) -> bool:
    """Say whether the output of `git blame --porcelain` gives the line its commit."""
    header = rf"^{question.commit} \d+ {question.line}\b"
    return re.search(header, blame.output, re.MULTILINE) is not None


def hard_ones(clone: Clone, found: list[Question]) -> Iterator[Question]:
    """Give the questions that plain blame gets wrong."""
    for question in found:
        lines = f"-L{question.line},+1"
        blame = clone.git("blame", "--porcelain", lines, "--", question.path)
        if not blames_rightly(blame, question):
            yield question


def measure(clone: Clone, asked: list[Question]) -> None:
    """Print the accuracy and the cost of `why`, beside those of the most thorough blame."""
    first = among_three = blamed = 0
    ours, theirs = [], []
    for question in asked:
        blame = clone.git("blame", "--porcelain", "-w", "-M", "-C", "--", question.path)
        why = clone.snowball("why", "--json", "--", f"{question.path}:{question.line}")
        commits = [entry["commit"] for entry in why.json()["history"]]
        first += question.commit in commits[:1]
        among_three += question.commit in commits[:3]
        blamed += blames_rightly(blame, question)
        ours.append(why)
        theirs.append(blame)
    print(
        f"{len(asked)} lines: first {first / len(asked):.2f}, "
        f"among three {among_three / len(asked):.2f}, "
        f"git blame -w -M -C {blamed / len(asked):.2f}"
    )
    for cost in ("seconds", "processor_seconds"):
        own = statistics.median(getattr(run, cost) for run in ours)
        other = statistics.median(getattr(run, cost) for run in theirs)
        print(f"median {cost}: {own:.4f} against {other:.4f}, ratio {own / other:.3f}")


def main() -> None:
    """Clone the repository, and print the figures."""
    parser = argument_parser(__doc__)
    parser.add_argument("extension", help="of the source files, such as py")
    parser.add_argument("--lines", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with cloned(options) as clone:
        clone.write_commit_graph()
        found = questions(clone, f"*.{options.extension}")
        random.Random(options.seed).shuffle(found)
        asked = [it for _, it in zip(range(options.lines), hard_ones(clone, found))]
        # The first command in a clone makes the cache.
        clone.snowball("status")
        measure(clone, asked)


if __name__ == "__main__":
    main()
