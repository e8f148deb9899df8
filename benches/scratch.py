"""Runs commands in the benchmarks' scratch repositories."""

import os
import subprocess
from pathlib import Path

SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Benchmark",
    "GIT_AUTHOR_EMAIL": "benchmark@example.com",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.com",
}


def run(folder: Path, *command: str, stdin: str = "") -> str:
    """Run a command with no personal configuration, and return what it prints."""
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **SETTINGS},
        input=stdin.encode(),
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout.decode(errors="replace")
