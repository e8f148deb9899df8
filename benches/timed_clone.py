"""A scratch clone at a pinned commit, in which commands are run and timed."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scratch import SETTINGS


@dataclass
class Run:
    """What one command printed, and what it cost."""

    output: str
    seconds: float
    processor_seconds: float
    peak_megabytes: float

    def json(self) -> Any:
        """Read the output as JSON."""
        return json.loads(self.output)


@dataclass
class Clone:
    """A work tree that sees no personal configuration."""

    folder: Path
    program: Path

    def run(self, *command: str | Path) -> Run:
        """Run a command, which must succeed."""
        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | SETTINGS, stdout=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                raise subprocess.CalledProcessError(process.returncode, command)
            output.seek(0)
            text = output.read().decode(errors="replace")
        processor_seconds = usage.ru_utime + usage.ru_stime
        # Linux counts the peak in kilobytes.
        return Run(text, seconds, processor_seconds, usage.ru_maxrss / 1024)

    def git(self, *arguments: str) -> Run:
        """Run git."""
        return self.run("git", *arguments)

    def snowball(self, *arguments: str) -> Run:
        """Run the program that is being measured."""
        return self.run(self.program, *arguments)

    def write_commit_graph(self) -> None:
        """Give git, and us, the fastest way through the history."""
        self.git("commit-graph", "write", "--reachable", "--changed-paths")


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Give a parser with the arguments that `cloned` needs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("repository", type=Path, help="a clone, which is only read")
    parser.add_argument("commit", help="the commit to measure at")
    parser.add_argument(
        "--program", type=Path, default=Path("target/release/git-snowball")
    )
    return parser


@contextmanager
def cloned(options: argparse.Namespace) -> Iterator[Clone]:
    """Give a clone whose one branch is at the commit."""
    with tempfile.TemporaryDirectory() as folder:
        clone = Clone(Path(folder), options.program.resolve())
        source = str(options.repository.resolve())
        clone.git(
            "clone", "-q", "--shared", "--single-branch", "--no-tags", source, "."
        )
        clone.git("remote", "remove", "origin")
        clone.git("reset", "-q", "--hard", options.commit)
        yield clone
