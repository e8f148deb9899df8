#!/usr/bin/env python3
"""Print what the history's questions and indexes cost, and what `check` says of reverts."""

import shutil
import statistics

from timed_clone import Clone, Run, argument_parser, cloned

REPEATS = 9


def report(name: str, *runs: Run) -> None:
    """Print the medians of some runs of one command."""
    seconds = statistics.median(run.seconds for run in runs)
    processor = statistics.median(run.processor_seconds for run in runs)
    megabytes = statistics.median(run.peak_megabytes for run in runs)
    print(
        f"{name:34}{seconds * 1e3:8.1f} ms,{processor * 1e3:8.1f} ms of processor,"
        f"{megabytes:5.0f} MB"
    )


def empty_cache(clone: Clone) -> None:
    """Leave only what every command needs."""
    shutil.rmtree(clone.folder / ".git/snowball/cache", ignore_errors=True)
    clone.snowball("status")


def costs(clone: Clone, target: str) -> None:
    """Time each question, first with no commit graph and then with one."""
    empty_cache(clone)
    report("a line, with no commit graph", clone.snowball("why", target))
    clone.write_commit_graph()
    empty_cache(clone)
    report("a line", clone.snowball("why", target))
    report("the same again", *(clone.snowball("why", target) for _ in range(REPEATS)))
    report("all of its file", clone.snowball("why", target.rpartition(":")[0]))

    subjects = clone.git("log", "--no-merges", f"-{REPEATS}", "--format=%s").output
    searches = [("search", "--", subject) for subject in subjects.splitlines()]
    report("indexing the messages", clone.snowball(*searches[0]))
    report("a search for a subject", *(clone.snowball(*it) for it in searches))
    report("indexing the reverts", clone.snowball("check", "HEAD~..HEAD"))
    # Last, since a child's peak memory starts at ours, which holding the log raises.
    report("git log", clone.git("log"))


def retries(clone: Clone, count: int) -> None:
    """List which of the newest commits are said to apply a reverted change."""
    newest = clone.git("log", "--no-merges", f"-{count}", "--format=%H %s").output
    for row in newest.splitlines():
        answer = clone.snowball("check", "--json", row.split(" ")[0]).json()
        for retried in answer.get("retried", []):
            print(f"{row}\n    repeats {retried['tried']['subject']}")


def main() -> None:
    """Clone the repository, and print the figures."""
    parser = argument_parser(__doc__)
    parser.add_argument("--line", metavar="PATH:LINE", help="time questions about it")
    parser.add_argument("--retries", type=int, metavar="COMMITS", help="check so many")
    options = parser.parse_args()
    with cloned(options) as clone:
        if options.line:
            costs(clone, options.line)
        if options.retries:
            retries(clone, options.retries)


if __name__ == "__main__":
    main()
