"""How a model calls each client's tools, and how a user resumes it and installs its plugin."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn

Step = dict[str, object]
PROJECT = "{{project}}/"
USUAL_CHECKS = ("session", "record", "observe", "dispatch")


def call(tool: str, arguments: object) -> Step:
    return {"tool": tool, "input": arguments}


def absent(*_: object) -> NoReturn:
    raise NotImplementedError("this client has no such tool")


@dataclass(frozen=True)
class Client:
    program: str
    harness: str
    variable: str
    read: Callable[[str], Step] = absent
    edit: Callable[[str, str, str], Step] = absent
    shell: Callable[[str], Step] = absent
    mcp: Callable[[str, object], Step] = absent
    checks: tuple[str, ...] = (*USUAL_CHECKS, "plugin")
    # The client whose launcher it borrows, if the rig has none for it.
    launcher: str = ""
    flags: tuple[str, ...] = ()
    resume: tuple[str, ...] = ("--continue",)
    environment: str = ""
    install_plugin: str = ""
    with_plugins: tuple[str, ...] = ()
    unremovable_tools: tuple[str, ...] = ()
    # It can be set to allow no edit and no command without a user.
    asks_first: bool = False


def patch(path: str, old: str, new: str) -> Step:
    text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    return call("apply_patch", text)


def replacing(tool: str, *names: str, **more: str) -> Callable[[str, str, str], Step]:
    return lambda path, old, new: call(
        tool, dict(zip(names, (PROJECT + path, old, new), strict=True)) | more
    )


def prefixed(prefix: str) -> Callable[[str, object], Step]:
    return lambda tool, arguments: call(prefix + tool, arguments)


OPENCODE = Client(
    program="opencode",
    harness="opencode",
    variable="OPENCODE_BIN",
    read=lambda path: call("read", {"filePath": PROJECT + path}),
    edit=replacing("edit", "filePath", "oldString", "newString"),
    shell=lambda command: call("bash", {"command": command}),
    mcp=prefixed("snowball_"),
    checks=USUAL_CHECKS,
    asks_first=True,
)

CLIENTS = {
    "claude": Client(
        program="claude",
        harness="claude-code",
        asks_first=True,
        variable="CLAUDE_BIN",
        read=lambda path: call("Read", {"file_path": PROJECT + path}),
        edit=replacing("Edit", "file_path", "old_string", "new_string"),
        shell=lambda command: call("Bash", {"command": command}),
        mcp=prefixed("mcp__snowball__"),
        install_plugin="claude plugin marketplace add {checkout} && "
        "claude plugin install snowball@git-snowball",
    ),
    "codex": Client(
        program="codex",
        harness="codex",
        variable="CODEX_BIN",
        read=lambda path: call("exec_command", {"cmd": f"cat {path}"}),
        edit=patch,
        shell=lambda command: call("exec_command", {"cmd": command}),
        mcp=lambda tool, arguments: call(tool, arguments) | {"namespace": "mcp__snowball"},
        flags=("--dangerously-bypass-hook-trust",),
        resume=("resume", "--last"),
        install_plugin="codex --enable plugins plugin marketplace add {checkout} && "
        "codex --enable plugins plugin add snowball@git-snowball",
        with_plugins=("--enable", "plugins"),
        # The sandbox is read-only, so a patch cannot apply, and the search runs nothing.
        unremovable_tools=("apply_patch", "tool_search"),
    ),
    "gemini": Client(
        program="gemini",
        harness="gemini",
        asks_first=True,
        variable="GEMINI_BIN",
        read=lambda path: call("read_file", {"file_path": path}),
        edit=replacing("replace", "file_path", "old_string", "new_string", instruction="Change it"),
        shell=lambda command: call("run_shell_command", {"command": command}),
        mcp=prefixed("mcp_snowball_"),
        resume=("--resume", "latest"),
        environment="GEMINI_MODEL=gemini-2.5-pro",
        install_plugin="gemini extensions link {checkout}/manifests/gemini --consent",
    ),
    "copilot": Client(
        program="copilot",
        harness="copilot",
        asks_first=True,
        variable="COPILOT_BIN",
        read=lambda path: call("view", {"path": PROJECT + path}),
        edit=replacing("edit", "path", "old_str", "new_str"),
        shell=lambda command: call("bash", {"command": command, "description": "Run it"}),
        mcp=prefixed("snowball-"),
        checks=("session", "record", "dispatch", "plugin"),
        install_plugin="copilot plugin marketplace add {checkout}/manifests/copilot && "
        "copilot plugin install snowball@git-snowball",
    ),
    "pi": Client(
        program="pi",
        harness="pi",
        variable="PI_BIN",
        read=lambda path: call("read", {"path": path}),
        edit=lambda path, old, new: call(
            "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}
        ),
        shell=lambda command: call("bash", {"command": command}),
        mcp=prefixed("mcp__snowball__"),
        checks=(*USUAL_CHECKS, "plugin", "pi_tools"),
        install_plugin="pi install {checkout}/manifests/pi",
    ),
    "opencode": OPENCODE,
    "opencode2": replace(
        OPENCODE,
        variable="OPENCODE2_BIN",
        read=lambda path: call("read", {"path": PROJECT + path}),
        edit=replacing("edit", "path", "oldString", "newString"),
        shell=lambda command: call("shell", {"command": command}),
        mcp=lambda tool, arguments: call(
            "execute", {"code": f"return await tools.snowball.{tool}({json.dumps(arguments)})"}
        ),
        flags=("--standalone",),
        unremovable_tools=("skill",),
    ),
    "vtcode": Client(
        program="vtcode",
        harness="vtcode",
        variable="VTCODE_BIN",
        read=lambda path: call("exec_command", {"cmd": f"cat {path}"}),
        edit=lambda *change: call("apply_patch", {"input": patch(*change)["input"]}),
        shell=lambda command: call("exec_command", {"cmd": command}),
        mcp=prefixed("mcp__snowball__"),
        checks=("vtcode", "vtcode_exec"),
        launcher="copilot",
    ),
    "aider": Client(
        program="aider",
        harness="aider",
        variable="AIDER_BIN",
        checks=("aider",),
        launcher="copilot",
        environment="AIDER_MODEL=anthropic/claude-sonnet-4-5 LITELLM_LOCAL_MODEL_COST_MAP=True",
    ),
}
