"""A small project with two decisions, and one client to run in it."""

import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from clients import Client

CHECKOUT = Path(__file__).resolve().parents[2]
REASON = "The gateway gives up after the third attempt."
READ_REASON = "The vendor drops anything larger."
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"


@dataclass(frozen=True)
class Request:
    """One request to the model."""

    body: str
    tools: list[str]
    is_aside: bool


def parse_request(line: str) -> Request:
    entry = json.loads(line)
    body = entry["body"] or {}
    groups = [tool.get("functionDeclarations", [tool]) for tool in body.get("tools", [])]
    tools = [tool.get("name") or tool.get("type", "") for group in groups for tool in group]
    return Request(json.dumps(body, ensure_ascii=False), tools, entry["thread"] != "main")


class Lab:
    def __init__(self, root: Path, rig: Path, client: Client) -> None:
        self.root, self.rig, self.client = root.resolve(), rig.resolve(), client
        self.project, self.log = self.root / "project", self.root / "requests.jsonl"
        # Shell lines to run in the client's environment: before it, after it, or in its place.
        self.before = self.after = self.instead = ""
        self.output = ""

        binaries = self.root / "bin"
        for folder in (self.project, binaries):
            folder.mkdir(parents=True)
        program = os.environ.get("SNOWBALL_BIN", CHECKOUT / "target/debug/git-snowball")
        (binaries / "git-snowball").symlink_to(Path(program).resolve())
        (binaries / client.program).symlink_to(os.environ[client.variable])
        (self.root / ".gitconfig").write_text(GIT_CONFIG)
        self.path = f"{binaries}:{os.environ.get('RIG_PATH', os.defpath)}"

        self.git("init", "-q")
        self.git("config", "include.path", str(self.root / ".gitconfig"))
        self.git("config", "snowball.observe", "false")
        self.git("config", "snowball.workflow", "off")
        self.git("config", "snowball.hookTimeout", "8000")
        self.commit("Add a check", {"check.sh": "test -e fixed.mark\n", ".gitignore": "*.mark\n"})
        self.commit("Retry", {"retry.py": "ATTEMPTS = 3\n"})
        self.decide("Retry three times", REASON, "retry.py:1")
        self.commit("Add the limits", {"limits.py": "FRAME_BYTES = 65536\n"})
        self.decide("Frames hold 64 KB", READ_REASON, "limits.py:1")
        # Newer decisions fill the start text, so these two can only come with their files.
        time.sleep(1)
        self.commit("Add the limits' notes", {"notes.txt": "Notes\n"})
        for number in range(20):
            self.decide(f"Note {number}", "Filler. " * 50, "notes.txt:1")

    def commit(self, message: str, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.project / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def decide(self, title: str, why: str, target: str) -> None:
        self.snowball("record", title, "--why", why, "--at", target, "--commit", "HEAD")

    def git(self, *arguments: str) -> str:
        environment = {"PATH": self.path, "HOME": str(self.root), "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.project,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"git {' '.join(arguments)}: {done.stderr}"
        return done.stdout.strip()

    def snowball(self, *arguments: str) -> str:
        return self.git("snowball", *arguments)

    def init(self) -> None:
        self.snowball("init", "--harness", self.client.harness)

    def read(self, name: str) -> str:
        path = self.project / name
        return path.read_text() if path.exists() else ""

    def snowball_log(self) -> str:
        return self.read(".git/snowball/log")

    def forget_client(self) -> None:
        shutil.rmtree(self.root / "state", ignore_errors=True)

    def awaiting(self, text: str) -> str:
        """A shell line that keeps the scripted model alive until it has been sent this text."""
        asked = shlex.join(["grep", "-q", text, str(self.log)])
        return f"for _ in $(seq 400); do {asked} && break; sleep 0.2; done; sleep 3"

    def requests(self) -> list[Request]:
        return [parse_request(line) for line in self.log.read_text().splitlines()]

    def run(self, prompt: str, steps: Sequence[object], *arguments: str) -> list[Request]:
        """Plays the model's steps, and returns the requests of the conversation itself."""
        client, script, wrapper = self.client, self.root / "script.json", self.root / "client"
        script.write_text(json.dumps({"prompts": [prompt], "steps": steps}))
        command = self.instead or f'{client.program} "$@"'
        before = f"({self.before or ':'}) </dev/null >&2 || exit"
        wrapper.write_text(f"#!/bin/sh\n{before}\n{command}\n{self.after}\n")
        wrapper.chmod(0o755)
        # Codex runs commands in a login shell, which sets PATH afresh.
        (self.root / "state/home").mkdir(parents=True, exist_ok=True)
        (self.root / "state/home/.profile").write_text(f"PATH={shlex.quote(self.path)}\n")
        launcher = client.launcher or client.program
        environment = os.environ | {
            f"{launcher.upper()}_BIN": str(wrapper),
            "RIG_PATH": self.path,
            "RIG_STATE": str(self.root / "state"),
            "RIG_ENV": client.environment,
        }
        start = [self.rig / f"run-{launcher}.sh", self.project, script, self.log]
        done = subprocess.run(
            [*start, *client.flags, *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.output = done.stdout
        (self.root / "output").write_text(done.stdout + done.stderr)
        requests = self.requests()
        assert requests, f"the model was never asked: {(done.stdout + done.stderr)[-600:]}"
        return [request for request in requests if not request.is_aside]
