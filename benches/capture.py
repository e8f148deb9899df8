#!/usr/bin/env python3
"""Replay real Claude Code sessions through the hooks, and count what the rules capture.

The sessions are those of https://github.com/entireio/cli; see agent_sessions.py. Each gets a
scratch repository that holds the files it edited, as it found them. Its prompts, answers, plans,
edits and stops go through the hooks. The edits are applied, and committed when the session
committed. No command from a transcript is run. The observer is a script that measures what it is
sent and finds nothing, so every record is the rules'.

A file for --labels has a JSON object on each line, for one decision that a session made:

    {"session": "<its UUID>", "entry": 51, "terms": ["retr", "backoff"]}

`entry` is the line of the transcript at which it was made, counted from 0. A record matches if it
was stored there or later, and has a word that starts with each of the terms. A line with no terms
names a session that made no decision. Only the sessions named are replayed.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from agent_sessions import Entry, Session, parts, prompt, read_sessions, words
from scratch import SETTINGS

EDITS = ("Edit", "MultiEdit", "Write")
CHOICES = ("AskUserQuestion", "ExitPlanMode")


@dataclass
class Record:
    """A captured decision."""

    session: str
    entry: int
    text: str
    has_reason: bool
    has_rejected: bool
    lines: int

    def matches(self, label: Entry) -> bool:
        """Tell whether this is the labelled decision."""
        if label["session"] != self.session or self.entry < label["entry"]:
            return False
        starts = (rf"(?<![a-z]){re.escape(term.lower())}" for term in label["terms"])
        return all(re.search(start, self.text.lower()) for start in starts)


@dataclass
class Outcome:
    """What one session left behind."""

    records: list[Record]
    bytes_by_run: list[int]


class Project:
    """A scratch repository, with a home folder of its own."""

    def __init__(self, root: Path, program: Path) -> None:
        self.work, self.home = root / "work", root / "home"
        self.work.mkdir()
        self.home.mkdir()
        (self.home / "git-snowball").symlink_to(program)
        search_path = f"{self.home}{os.pathsep}{os.environ['PATH']}"
        self.environment = {**SETTINGS, "HOME": str(self.home), "PATH": search_path}
        self.run("git", "init", "-q", "--initial-branch=main")

    def run(self, *command: str, stdin: str = "") -> str:
        """Run a command, and wait for the workers that it leaves in the background."""
        # They inherit the pipe, so it closes when the last of them ends.
        reading, writing = os.pipe()
        with os.fdopen(reading) as workers:
            with os.fdopen(writing, "w"):
                done = subprocess.run(
                    command,
                    cwd=self.work,
                    env=self.environment,
                    input=stdin.encode(),
                    capture_output=True,
                    pass_fds=[writing],
                    check=False,
                )
            workers.read()
        if done.returncode:
            raise RuntimeError(f"{shlex.join(command)}: {done.stderr.decode()}")
        return done.stdout.decode(errors="replace")

    def decisions(self, *question: str) -> list[Entry]:
        """Ask git-snowball for a list of decisions."""
        answer = self.run("git-snowball", *question, "--json")
        return list(json.loads(answer)["decisions"])

    def file(self, path: str) -> Path | None:
        """Find a path in the work tree. A transcript's other paths are never written."""
        file = (self.work / path).resolve()
        if not file.is_relative_to(self.work) or ".git" in file.parts:
            return None
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def commit(self) -> None:
        """Commit whatever has changed."""
        if self.run("git", "status", "--porcelain"):
            self.run("git", "add", "--all")
            self.run("git", "commit", "-q", "--message=Work")


def moved_to(folder: Path, session: Session) -> Session:
    """Rewrite a session as if its checkout had been in this folder."""
    entries = session.entries()
    paths = {entry["cwd"] for entry in entries if entry.get("cwd")}
    files = {result(entry).get("filePath", "") for entry in entries}
    # Some sessions work in the project's cmd/ folder, or edit it in a second worktree.
    paths.update(file for file in files if "/cmd/" in file)
    checkouts = {path.partition("/cmd/")[0] for path in paths}
    if not checkouts:
        return session
    longest_first = sorted(checkouts, key=len, reverse=True)
    pattern = "|".join(rf"{re.escape(path)}(?![\w.-])" for path in longest_first)
    return replace(session, transcript=re.sub(pattern, str(folder), session.transcript))


def result(entry: Entry) -> Entry:
    """Give the details of the tool's result that an entry holds, if any."""
    details = entry.get("toolUseResult")
    return details if isinstance(details, dict) else {}


def edited(text: str, arguments: Entry) -> str:
    """Apply an Edit, MultiEdit or Write call to a file's text."""
    if "content" in arguments:
        return str(arguments["content"])
    for edit in arguments.get("edits", [arguments]):
        count = -1 if edit.get("replace_all") else 1
        text = text.replace(edit["old_string"], edit["new_string"], count)
    return text


class Replay:
    """Plays the part of Claude Code for one session."""

    def __init__(self, project: Project, session: Session) -> None:
        self.project = project
        self.session = moved_to(project.work, session)
        self.transcript = project.home / "transcript.jsonl"
        self.sent = project.home / "bytes-sent"
        self.open_calls: dict[str, Entry] = {}
        self.last_message = ""
        self.line = 0
        self.stored_at: dict[str, int] = {}

    def play(self) -> Outcome:
        """Go through the session from its start to its last commit."""
        entries = self.session.entries()
        self.set_up(entries)
        commit_times = self.session.commit_times
        self.hook("SessionStart", source="startup")
        for self.line, entry in enumerate(entries):
            if "timestamp" in entry and not self.open_calls:
                now = datetime.fromisoformat(entry["timestamp"])
                if commit_times and commit_times[0] < now:
                    commit_times = [time for time in commit_times if time >= now]
                    self.project.commit()
            self.follow(entry)
            with self.transcript.open("a", encoding="utf-8") as transcript:
                print(json.dumps(entry, separators=(",", ":")), file=transcript)
        self.stop()
        self.hook("SessionEnd", reason="other")
        self.project.commit()
        return Outcome(
            self.records(), [int(size) for size in self.sent.read_text().split()]
        )

    def set_up(self, entries: list[Entry]) -> None:
        """Commit each file as the session first found it, and wire up the hooks."""
        for details in map(result, reversed(entries)):
            if "originalFile" in details and (
                file := self.project.file(details["filePath"])
            ):
                if details["originalFile"]:
                    file.write_text(details["originalFile"], encoding="utf-8")
                else:
                    file.unlink(missing_ok=True)
        run = self.project.run
        run("git", "add", "--all")
        run("git", "commit", "-q", "--allow-empty", "--message=Start")
        run("git-snowball", "init", "--harness", "claude-code")
        self.sent.touch()
        run(
            "git",
            "config",
            "snowball.observeCommand",
            f"wc -c >> {shlex.quote(str(self.sent))}",
        )
        # The figures must not depend on how busy the machine is.
        run("git", "config", "snowball.hookTimeout", "60000")

    def hook(self, event: str, **fields: object) -> str:
        """Send one event, and give the answer."""
        payload = {
            "hook_event_name": event,
            "session_id": self.session.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.project.work),
            **fields,
        }
        return self.project.run(
            "git-snowball", "hook", "claude-code", stdin=json.dumps(payload)
        )

    def follow(self, entry: Entry) -> None:
        """Send the events that one line of the transcript stands for."""
        agent = {}
        progress = entry.get("data", {})
        if progress.get("type") == "agent_progress":
            agent = {"agent_id": progress["agentId"]}
            entry = progress["message"]
        elif typed := prompt(entry):
            self.open_calls.clear()
            self.stop()
            self.hook("UserPromptSubmit", prompt=typed)
            self.note_new_records()
        elif entry.get("type") == "assistant":
            self.last_message = (
                "" if parts(entry, "tool_use") else words(entry) or self.last_message
            )
        elif words(entry).startswith("[Request interrupted"):
            self.last_message = ""
        elif entry.get("subtype") == "stop_hook_summary":
            self.stop()
        elif entry.get("subtype") == "compact_boundary":
            self.hook("PreCompact", trigger="auto")
            self.hook("SessionStart", source="compact")
        for call in parts(entry, "tool_use"):
            self.open_calls[call["id"]] = call
        for reply in parts(entry, "tool_result"):
            answered = self.open_calls.pop(reply["tool_use_id"], None)
            if answered:
                self.use_tool(answered, reply, result(entry), agent)

    def use_tool(self, call: Entry, reply: Entry, details: Entry, agent: Entry) -> None:
        """Replay a call that edits, asks or commits. Others have no part in capture."""
        tool, arguments = call["name"], call["input"]
        succeeded = not reply.get("is_error")
        if (
            tool == "Bash"
            and succeeded
            and re.search(r"\bgit commit\b", arguments["command"])
        ):
            self.project.commit()
        # The client sends no event for a call that it finds malformed.
        if (
            tool not in EDITS + CHOICES
            or "<tool_use_error>" in str(reply.get("content"))[:40]
        ):
            return
        file = (
            self.project.file(arguments["file_path"])
            if tool in EDITS and succeeded
            else None
        )
        if file and details.get("originalFile"):
            # Something that is not replayed, such as a formatter, may have changed it.
            file.write_text(details["originalFile"], encoding="utf-8")
        fields = {
            "tool_name": tool,
            "tool_input": arguments,
            "tool_use_id": call["id"],
            **agent,
        }
        if '"deny"' in self.hook("PreToolUse", **fields):
            self.hook("PreToolUse", **fields)
        if file:
            before = file.read_text(encoding="utf-8") if file.exists() else ""
            file.write_text(edited(before, arguments), encoding="utf-8")
        if succeeded:
            self.hook("PostToolUse", tool_response=details, **fields)
        if tool in CHOICES:
            self.note_new_records()

    def stop(self) -> None:
        """End the agent's turn, if it closed with a message."""
        if self.last_message:
            self.hook("Stop", last_assistant_message=self.last_message)
            self.last_message = ""
            self.note_new_records()

    def note_new_records(self) -> list[Entry]:
        """Remember the line at which each record first appears, and give them all."""
        stored = self.project.decisions("status") + self.project.decisions("log")
        for decision in stored:
            self.stored_at.setdefault(decision["id"], self.line)
        return list({decision["id"]: decision for decision in stored}.values())

    def records(self) -> list[Record]:
        """Describe what has been captured."""
        lines = {}
        for decision in self.project.decisions("why", "."):
            spans = [at for at in decision["matches"] if at["state"] != "file"]
            lines[decision["id"]] = len(
                {
                    (at["path"], line)
                    for at in spans
                    for line in range(at["start"], at["end"] + 1)
                }
            )
        records = []
        for decision in self.note_new_records():
            options = [rejected["option"] for rejected in decision["rejected"]]
            texts = [decision["title"], decision["context"], decision["why"], *options]
            records.append(
                Record(
                    session=self.session.id,
                    entry=self.stored_at[decision["id"]],
                    text="\n".join(texts),
                    has_reason=bool(decision["why"]),
                    has_rejected=bool(options),
                    lines=lines.get(decision["id"], 0),
                )
            )
        return records


def replay(program: Path, session: Session) -> Outcome:
    """Replay one session in a repository of its own."""
    with tempfile.TemporaryDirectory() as name:
        return Replay(Project(Path(name).resolve(), program), session).play()


def print_figures(outcomes: list[Outcome]) -> None:
    """Print what needs no labels."""
    sessions = len(outcomes)
    records = [record for outcome in outcomes for record in outcome.records]
    lines = [record.lines for record in records if record.lines]
    runs = [size for outcome in outcomes for size in outcome.bytes_by_run]
    print(f"sessions: {sessions}")
    print(
        f"sessions with a record: {sum(bool(outcome.records) for outcome in outcomes)}"
    )
    print(f"records: {len(records)}, {len(records) / sessions:.2f} a session")
    print(f"with a reason: {sum(record.has_reason for record in records)}")
    print(f"with rejected options: {sum(record.has_rejected for record in records)}")
    print(
        f"with lines at the end: {len(lines)}, median {statistics.median(lines or [0]):g} lines"
    )
    print(
        f"sent to the observer a session: {sum(runs) / sessions / 1000:.0f} KB, "
        f"in {len(runs) / sessions:.1f} runs"
    )


def print_agreement(records: list[Record], labels: list[Entry]) -> None:
    """Print how the records agree with the labels."""
    made = [label for label in labels if label.get("terms")]
    found = sum(any(record.matches(label) for record in records) for label in made)
    matched = sum(any(record.matches(label) for label in made) for record in records)
    print(f"labelled decisions found: {found} of {len(made)}")
    print(f"records that match a label: {matched} of {len(records)}")


def main() -> None:
    """Replay the sessions, and print the figures."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path, help="a clone of entireio/cli")
    parser.add_argument(
        "--program", type=Path, default=Path("target/release/git-snowball")
    )
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="the decisions to look for"
    )
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count(), help="sessions at a time"
    )
    parser.add_argument(
        "--verbose", action="store_true", help="print each record's title"
    )
    options = parser.parse_args()
    sessions = list(read_sessions(options.repository))
    labels = []
    if options.labels:
        lines = options.labels.read_text(encoding="utf-8").splitlines()
        labels = [json.loads(line) for line in lines if line.strip()]
        named = {label["session"] for label in labels}
        sessions = [session for session in sessions if session.id in named]
        if unknown := named - {session.id for session in sessions}:
            parser.error(f"held out, or not in the clone: {', '.join(sorted(unknown))}")
    if not sessions:
        parser.error("there is no session to replay")
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(partial(replay, options.program.resolve()), sessions))
    records = [record for outcome in outcomes for record in outcome.records]
    if options.verbose:
        for record in records:
            print(
                f"{record.session} line {record.entry}: {record.text.splitlines()[0]}"
            )
    print_figures(outcomes)
    if labels:
        print_agreement(records, labels)


if __name__ == "__main__":
    main()
