#!/usr/bin/env python3
"""Runs real coding clients against a scripted model, with only git-snowball between them.

RIG is a folder of `run-CLIENT.sh PROJECT SCRIPT REQUEST_LOG [ARGUMENT]...` scripts.
docs/harnesses.md says what they must do, and which variables name the clients.
"""

import argparse
import json
import re
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True

from clients import CLIENTS, Client, call
from lab import CHECKOUT, READ_REASON, REASON, Lab, Request

PROPOSAL = (
    "I propose streaming uploads in 8 MB chunks, because buffering whole files exhausts memory. "
    "The chunks are sent one after another, and a chunk that fails is sent again by itself, "
    "so that a bad connection never costs more than one of them. Shall I go ahead?"
)
# A skill in a client's own list: by its description, or in Codex by its file.
SKILL = re.compile("Explains which snowball skill|using-snowball/SKILL.md")
# Words of the prompt that asks for observations.
OBSERVER = "Pick out what"


def first_with(requests: list[Request], text: str) -> int:
    found = [index for index, request in enumerate(requests) if text in request.body]
    assert found, f"{text!r} never reached the model"
    return found[0]


def session(lab: Lab, client: Client) -> None:
    """Start text, skills, MCP, recall on read, the refused edit, the gate and capture."""
    lab.init()
    lab.git("config", "snowball.workflow", "enforce")
    lab.git("config", "snowball.testCommand", "sh check.sh")
    edit = client.edit("retry.py", "ATTEMPTS = 3", "ATTEMPTS = 5")

    def commit(mark: str) -> str:
        return f"touch {mark}.mark && git commit -qam Retry"

    # The check prints nothing, so only its exit status can tell a pass from a failure.
    commands = [commit("untested"), "sh check.sh", commit("failing")]
    commands += ["touch fixed.mark", "sh check.sh", commit("passing")]
    steps = [client.read("limits.py"), edit, client.shell("cp retry.py refused.mark"), edit]
    steps += [*map(client.shell, commands), {"text": PROPOSAL}]
    requests = lab.run("Retry more often.", steps)

    assert "# Using snowball" in requests[0].body, "no start text"
    assert SKILL.search(requests[0].body), "no skills"
    assert first_with(requests, READ_REASON) == 1, "reading did not recall the decision"
    assert first_with(requests, REASON) == 2, "the refusal did not give the decision"
    assert "ATTEMPTS = 3" in lab.read("refused.mark"), "the first edit was not refused"
    assert "ATTEMPTS = 5" in lab.read("retry.py"), "the second edit was refused"
    marks = sorted(path.stem for path in lab.project.glob("*.mark"))
    assert marks == ["fixed", "passing", "refused"], f"the gate let through {marks}"

    lab.run("lgtm", [], *client.resume)
    assert "8 MB chunks" in lab.snowball("status"), "the approval was not captured"


def record(lab: Lab, client: Client) -> None:
    """The agent records a decision from its shell, sandboxed or not, and through MCP."""
    lab.init()
    steps = [client.shell("git snowball record 'From the shell' --why Because")]
    steps.append(client.mcp("record", {"title": "Through MCP", "why": "Because"}))
    lab.run("Record two decisions.", steps)
    status = lab.snowball("status")
    assert "From the shell" in status and "Through MCP" in status, status
    assert "From the shell" in lab.snowball("finish", "--list"), "it was taken for a person's"


def observe(lab: Lab, client: Client) -> None:
    """The transcript goes to the client's own headless command, which is offered no tools."""
    lab.init()
    lab.git("config", "snowball.observe", "true")
    lab.after = lab.awaiting(OBSERVER)
    lab.run("How should uploads work?", [{"text": PROPOSAL}])
    sent = [request for request in lab.requests() if OBSERVER in request.body]
    assert sent, "no observer ran: " + lab.snowball_log()
    assert all("8 MB chunks" in request.body for request in sent), "the turn was not sent"
    tools = {tool for request in sent for tool in request.tools}
    assert tools <= set(client.unremovable_tools), f"the observer has {sorted(tools)}"


def dispatch(lab: Lab, client: Client) -> None:
    """A worker changes a file and runs a command; a reviewer reads history and changes nothing."""
    lab.init()
    launch = f"git snowball dispatch --harness {client.harness} --json"
    edit = client.edit("check.sh", "test -e fixed.mark", "true")

    lab.instead = f"{launch} code-reviewer 'Review the last commit.'"
    requests = lab.run("", [client.shell("git log -1 --format=%s"), edit, {"text": "Reviewed."}])
    first_with(requests, "Add the limits")
    assert lab.git("status", "--porcelain") == "", "the reviewer changed a file"

    worker = f"{launch} worker 'Simplify the check.'"
    if client.asks_first:
        # With this variable, Copilot's launcher waives everything itself.
        lab.instead = f"env -u COPILOT_ALLOW_ALL {worker}"
        # OpenCode asks only if it is told to.
        asking = {"permission": {"edit": "ask", "bash": "ask"}}
        (lab.project / "opencode.json").write_text(json.dumps(asking))
        (lab.root / "bin/work").write_text("#!/bin/sh\ntouch worked.mark\n")
        (lab.root / "bin/work").chmod(0o755)
        for waiver, changed in (("nothing", ""), ("edits", "check.sh")):
            lab.git("config", "snowball.dispatchAllow", waiver)
            lab.run("", [edit, client.shell("work"), {"text": "Tried."}])
            assert lab.git("diff", "--name-only") == changed, f"wrong edits under {waiver}"
            assert not (lab.project / "worked.mark").exists(), f"a command ran under {waiver}"
        lab.git("checkout", "check.sh")

    lab.instead = worker
    lab.git("config", "snowball.dispatchAllow", "all")
    lab.run("", [edit, client.shell("touch worked.mark"), {"text": "Simplified."}])
    [result] = json.loads(lab.output)["results"]
    assert result["status"] == "completed" and "Simplified." in result["report"], result
    assert result["files_changed"] == ["check.sh"], result
    assert (lab.project / "worked.mark").exists(), "the worker had no shell"


def plugin(lab: Lab, client: Client) -> None:
    """The plugin works alone, and beside init's wiring nothing arrives twice."""
    lab.before = client.install_plugin.format(checkout=shlex.quote(str(CHECKOUT)))
    edit = client.edit("retry.py", "ATTEMPTS = 3", "ATTEMPTS = 5")
    steps = [client.read("limits.py"), edit, client.shell("cp retry.py refused.mark"), edit]
    for beside_init in (False, True):
        if beside_init:
            # Copilot runs Claude Code's hooks too.
            lab.snowball("init", "--harness", client.harness, "--harness", "claude-code")
        lab.forget_client()
        lab.git("checkout", "retry.py")
        last = lab.run("Retry more often.", steps, *client.with_plugins)[-1].body
        counts = [last.count(text) for text in ("# Using snowball", READ_REASON, REASON)]
        assert counts == [1, 1, 1], f"the start text and two decisions came {counts} times"
        assert SKILL.search(last), "no skills"
        assert "ATTEMPTS = 3" in lab.read("refused.mark"), "the first edit was not refused"
        assert "ATTEMPTS = 5" in lab.read("retry.py"), "the second edit was refused"


def pi_tools(lab: Lab, _: Client) -> None:
    """The tools that Pi's shim registers."""
    lab.init()
    calls = [
        ("plan_tracker", {"action": "init", "tasks": ["-Parse", "Print"]}),
        ("plan_tracker", {"action": "update", "number": 1, "status": "complete"}),
        ("workflow_reference", {"topic": "debug-tracing"}),
        ("subagent", {"agent": "worker", "tasks": ["Say something."]}),
    ]
    steps = [{"tool": tool, "input": arguments} for tool, arguments in calls]
    last = lab.run("Plan the work.", [*steps, {"text": "The worker's words."}])[-1].body
    reference = lab.snowball("reference", "debug-tracing").splitlines()[0]
    assert "1/2" in lab.snowball("plan", "status"), "the plan was not tracked"
    assert reference in last and "The worker's words." in last, "a tool gave no result"


def aider(lab: Lab, _: Client) -> None:
    """Aider gets the start text, what is said in it goes to an observer, and it takes a brief."""
    lab.init()
    lab.git("config", "snowball.observe", "true")
    model = "ANTHROPIC_API_BASE=$COPILOT_PROVIDER_BASE_URL ANTHROPIC_API_KEY=none"
    typed = shlex.quote(PROPOSAL)
    flags = "--no-check-update --no-show-release-notes --no-analytics --no-gitignore"
    lab.instead = f"export {model}; echo {typed} | aider {flags}"
    # Aider tells of no end, so it is the commit that sends the conversation.
    lab.after = f"git commit -q --allow-empty -m Stream; {lab.awaiting(OBSERVER)}"
    lab.run("", [])
    bodies = [request.body for request in lab.requests()]
    assert any("Filler." in body and OBSERVER not in body for body in bodies), "no start text"
    assert any(OBSERVER in body and "8 MB chunks" in body for body in bodies), "no observer ran"

    lab.git("config", "snowball.observe", "false")
    lab.git("config", "snowball.dispatchAllow", "edits")
    lab.after = ""
    (lab.project / "retry.py").write_text("ATTEMPTS = 4\n")
    for agent, needed in (("worker", "Look at it."), ("code-reviewer", "+ATTEMPTS = 4")):
        lab.instead = f"export {model}; git snowball dispatch {agent} 'Look at it.'"
        lab.run("", [])
        first_with(lab.requests(), needed)
        assert "completed" in lab.output, lab.output


def set_up_vtcode(lab: Lab, name: str, more_settings: str = "") -> str:
    """Writes the user's settings, and gives the shell line that points VTCode at the model."""
    settings = lab.root / "state/home/.config/vtcode/vtcode.toml"
    settings.parent.mkdir(parents=True)
    model = f'[agent]\nprovider = "anthropic"\ndefault_model = "{name}"\n'
    settings.write_text(model + more_settings)
    lab.before = "git snowball init --harness vtcode"
    return "export ANTHROPIC_BASE_URL=$COPILOT_PROVIDER_BASE_URL/v1 ANTHROPIC_API_KEY=none"


def vtcode(lab: Lab, client: Client) -> None:
    """One session in VTCode's terminal interface, beside a hook of the user's own."""
    own_hook = '[[hooks.lifecycle.session_end]]\nhooks = [{ command = "touch own.mark" }]\n'
    model = set_up_vtcode(lab, "claude-sonnet-4-5", own_hook)
    lab.git("config", "snowball.workflow", "enforce")
    lab.git("config", "snowball.testCommand", "sh check.sh")
    edit = client.edit("retry.py", "ATTEMPTS = 3", "ATTEMPTS = 5")
    options = [
        {"label": name, "description": f"Keep jobs in {name}"} for name in ("SQLite", "Redis")
    ]
    asked = {"id": "store", "header": "Store", "question": "Which store?", "options": options}
    steps = [client.read("limits.py"), edit, {"text": "The edit was denied."}, edit]
    steps.append(client.shell("touch untested.mark && git commit -qam Retry"))
    steps.append(client.mcp("record", {"title": "Through MCP", "why": "Because"}))
    steps += [{"text": PROPOSAL}, call("request_user_input", {"questions": [asked]})]
    steps.append({"text": "Agreed, then."})
    typing = [str(CHECKOUT / "tests/clients/type_into_vtcode.sh"), "Retry more often."]
    typing += ["I propose", "lgtm", "Agreed, then"]
    lab.instead = f"{model}; {shlex.join(typing)}"
    lab.git("config", "snowball.observe", "true")
    lab.after = f"git commit -q --allow-empty -m Stream; {lab.awaiting(OBSERVER)}"
    requests = lab.run("", steps)

    assert "# Using snowball" in requests[0].body, "no start text"
    assert first_with(requests, READ_REASON) == 1, "reading did not recall the decision"
    assert first_with(requests, REASON) == 3, "the refusal's reason did not come at the stop"
    assert "ATTEMPTS = 5" in lab.read("retry.py"), "the second edit was refused"
    assert not (lab.project / "untested.mark").exists(), "the gate let a commit through"
    assert (lab.project / "own.mark").exists(), "the user's own hook did not run"
    recorded = lab.snowball("status") + lab.snowball("log", "HEAD~..HEAD")
    missing = [words for words in ("Through MCP", "SQLite", "8 MB") if words not in recorded]
    assert not missing, f"{missing} was not recorded"
    assert any(OBSERVER in request.body for request in lab.requests()), "no observer ran"


def vtcode_exec(lab: Lab, client: Client) -> None:
    """In a workspace that the user trusts, a reviewer runs, and a worker once that is waived."""
    # `exec` takes only a model that it knows, and the interface rejects this one.
    # Its planner and evaluator want answers that the scripted model does not have.
    one_pass = '[agent.harness]\norchestration_mode = "single"\ncontinuation_policy = "off"\n'
    may_edit = '[tools.policies]\napply_patch = "allow"\n'
    model = set_up_vtcode(lab, "claude-sonnet-5", one_pass + may_edit)
    launch = f"{model} VTCODE_TRUST_WORKSPACE=full-auto; git snowball dispatch --json"
    edit = client.edit("check.sh", "test -e fixed.mark", "true")
    (lab.project / "retry.py").write_text("ATTEMPTS = 4\n")
    lab.instead = f"{launch} code-reviewer 'Review the change.'"
    lab.run("", [{"text": "Reviewed."}])
    first_with(lab.requests(), "+ATTEMPTS = 4")
    assert set(lab.requests()[0].tools) <= {"code_search"}, "the reviewer could change files"
    assert json.loads(lab.output)["results"][0]["status"] == "completed", lab.output

    worker = f"{launch} worker 'Simplify the check.'"
    lab.instead = f"{worker} >/dev/null && exit; git config snowball.dispatchAllow all; {worker}"
    lab.run("", [edit, {"text": "Simplified."}])
    assert lab.output, "the worker ran with nothing waived"
    [result] = json.loads(lab.output)["results"]
    assert result["status"] == "completed" and result["files_changed"] == ["check.sh"], result
    assert "Simplified." in result["report"] and "Exec Task" not in result["report"], result


EVERY_CHECK = (session, record, observe, dispatch, plugin, pi_tools, aider, vtcode, vtcode_exec)
CHECKS: dict[str, Callable[[Lab, Client], None]] = {check.__name__: check for check in EVERY_CHECK}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", type=Path)
    parser.add_argument("--client", action="append", choices=CLIENTS, help="default: all")
    parser.add_argument("--check", action="append", choices=CHECKS, help="default: all")
    parser.add_argument("--keep", type=Path, help="keep each run's files under this folder")
    options = parser.parse_args()
    failures = 0
    for name in options.client or CLIENTS:
        for check in filter((options.check or CHECKS).__contains__, CLIENTS[name].checks):
            began = time.monotonic()
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                root = options.keep / f"{name}-{check}" if options.keep else Path(scratch)
                try:
                    CHECKS[check](Lab(root, options.rig, CLIENTS[name]), CLIENTS[name])
                    verdict = "ok"
                except AssertionError as error:
                    failures += 1
                    verdict = f"FAILED: {error}"
            print(f"{name:10}{check:10}{time.monotonic() - began:4.0f} s  {verdict}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
