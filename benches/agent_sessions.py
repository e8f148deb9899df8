"""Reads the Claude Code sessions that https://github.com/entireio/cli keeps in git.

The project stores a copy of a session's transcript at each of its commits, on the branch
entire/checkpoints/v1. Half of the sessions, chosen by a hash of the id, are held out: nothing here
reads them, so that they stay fit for a fair test.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from scratch import run

PINNED_COMMIT = "394f81fab87f71aa8938d91ff7a067c524ff344b"
# Larger copies are passed over, so that a clone made with a blob limit gives the same figures.
LARGEST_TRANSCRIPT = 4 * 1024 * 1024
UUID_LENGTH = 36

Entry = dict[str, Any]


@dataclass
class Session:
    """One conversation with the agent."""

    id: str
    transcript: str
    commit_times: list[datetime]

    def entries(self) -> list[Entry]:
        """Parse each line of the transcript. A damaged one gives an empty entry."""
        entries = []
        for line in self.transcript.split("\n"):
            try:
                entry = json.loads(line)
            except json.JSONDecodeError:
                entry = None
            entries.append(entry if isinstance(entry, dict) else {})
        return entries


def is_held_out(session_id: str) -> bool:
    """Tell whether the id's SHA-256 starts with 0 to 7."""
    return hashlib.sha256(session_id.encode()).digest()[0] < 0x80


def read_sessions(clone: Path) -> Iterator[Session]:
    """Give each session in which the agent spoke, with its longest transcript."""
    copies: dict[str, list[tuple[int, str]]] = {}
    commit_times: dict[str, set[datetime]] = {}
    for row in run(clone, "git", "ls-tree", "-r", "-l", PINNED_COMMIT).splitlines():
        _, _, blob, size, path = row.split(maxsplit=4)
        folder, _, name = path.rpartition("/")
        if name != "full.jsonl":
            continue
        metadata = f"{PINNED_COMMIT}:{folder}/metadata.json"
        about = json.loads(run(clone, "git", "cat-file", "blob", metadata))
        session_id = about["session_id"][-UUID_LENGTH:]
        if is_held_out(session_id) or about.get("agent") == "Gemini CLI":
            continue
        made = datetime.fromisoformat(about["created_at"])
        commit_times.setdefault(session_id, set()).add(made)
        if size.isdigit() and int(size) < LARGEST_TRANSCRIPT:
            copies.setdefault(session_id, []).append((int(size), blob))
    for session_id in sorted(copies):
        _, blob = max(copies[session_id])
        transcript = run(clone, "git", "cat-file", "blob", blob)
        session = Session(session_id, transcript, sorted(commit_times[session_id]))
        if any(entry.get("type") == "assistant" for entry in session.entries()):
            yield session


def parts(entry: Entry, kind: str) -> list[Entry]:
    """List the parts of an entry's message that are of one kind, such as `tool_use`."""
    content = entry.get("message", {}).get("content") or []
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [part for part in content if part["type"] == kind]


def words(entry: Entry) -> str:
    """Give the text of an entry's message."""
    return "\n".join(part["text"] for part in parts(entry, "text"))


def prompt(entry: Entry) -> str:
    """Give what the user sent in this entry, or nothing if the client wrote it."""
    if entry.get("type") != "user":
        return ""
    if any(entry.get(mark) for mark in ("isMeta", "isCompactSummary", "isSidechain")):
        return ""
    text = words(entry)
    if "<command-name>" in text:
        return text.partition("<command-args>")[2].partition("</command-args>")[0]
    own_openings = ("<local-command", "<bash-", "<task-", "[Request interrupted")
    return "" if text.startswith(own_openings) else text


def plans(entry: Entry) -> list[str]:
    """List the plans that the agent put to the user in this entry."""
    calls = [
        call for call in parts(entry, "tool_use") if call["name"] == "ExitPlanMode"
    ]
    return [call["input"]["plan"] for call in calls if call["input"].get("plan")]
