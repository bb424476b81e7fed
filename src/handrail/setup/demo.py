"""The main job in a scratch repository. Only the agent is scripted; hooks and checks are real."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from handrail.core import strings
from handrail.core.errors import HandrailError

_BROKEN = "def total(price, count):\n    return int(price * count * 100) / 100\n"
_STILL_BROKEN = "def total(price, count):\n    return int(count * price * 100) / 100\n"
_FIXED = "def total(price, count):\n    return round(price * count, 2)\n"
_TEST = """import unittest

from price import total


class Total(unittest.TestCase):
    def test_rounds_to_the_cent(self):
        self.assertEqual(total(19.99, 2), 39.98)
"""
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday")
_DECISION = (
    "--kind=decision",
    "--subject=price.py",
    "--question=How is a total brought to whole cents?",
    "--chosen=Round it",
    "--rejected=Truncating",
    "--rationale=As a float, 19.99 times 2 is a hair under 39.98, so truncating loses a cent",
)


@dataclass(frozen=True)
class ScriptLine:
    speaker: Literal["you", "agent", "handrail", "scene"]
    """A `scene` is a heading."""
    text: str


class _Stage:
    """A repository and a home folder that nothing else uses."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "shop"
        (self.root / "tests").mkdir(parents=True)
        (folder / "home").mkdir()
        installed = [sysconfig.get_path("scripts"), os.path.dirname(os.path.realpath(sys.argv[0]))]
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": os.pathsep.join([*installed, *os.get_exec_path(), os.defpath]),
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "CLAUDE_PROJECT_DIR": str(self.root),
            "GIT_CONFIG_NOSYSTEM": "1",
            "LANG": "C.UTF-8",
        }
        self.session = "monday"

    def run(self, command: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=self.root,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        _expect(done.returncode == 0, f"`{command}` failed: {done.stderr or done.stdout}")
        return done.stdout

    def hook(self, event: str, **fields: object) -> dict[str, str]:
        """Run the entry that `init` wrote, as Claude Code would."""
        entries = json.loads((self.root / ".claude/settings.json").read_text("utf-8"))["hooks"]
        payload = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": event}
        command = entries[event][0]["hooks"][0]["command"]
        reply = json.loads(self.run(command, json.dumps(payload | fields)) or "{}")
        return dict(reply.pop("hookSpecificOutput", {}) | reply)

    def attempt(self, tool: str, **arguments: str) -> str:
        """Why the tool call was refused; empty if it was not."""
        reply = self.hook("PreToolUse", tool_name=tool, tool_input=arguments)
        return reply.get("permissionDecisionReason", "")

    def shell(self, command: str) -> None:
        _expect(not self.attempt("Bash", command=command), f"`{command}` was refused.")
        output, _, status = self.run(f"{command} 2>&1; printf '\\n%s' $?").rpartition("\n")
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if status == "0":
            self.hook("PostToolUse", **call, tool_response={"stdout": output})
        else:
            self.hook("PostToolUseFailure", **call, error=f"Exit code {status}\n{output}")

    def write(self, path: str, content: str) -> str:
        refusal = self.attempt("Write", file_path=str(self.root / path), content=content)
        if not refusal:
            (self.root / path).write_text(content, "utf-8")
        return refusal


def _expect(held: object, otherwise: str) -> None:
    if not held:
        raise HandrailError(
            "demo-failed",
            f"The demo went wrong: {otherwise.strip()}",
            hint="Check that git works, and reinstall Handrail if it does.",
        )


def _handrail(text: str, otherwise: str) -> ScriptLine:
    _expect(text, otherwise)
    return ScriptLine("handrail", text.strip())


def story(folder: Path, report: str) -> Iterator[ScriptLine]:
    """Plays in `folder`, and at the end writes the report on it to the path `report`."""
    stage = _Stage(folder)
    (stage.root / "price.py").write_text(_BROKEN, "utf-8")
    (stage.root / "tests/test_price.py").write_text(_TEST, "utf-8")
    stage.run("git init -q && git config user.name Demo && git config user.email demo@example.com")
    stage.run("git add -A && git commit -q -m 'Add prices'")
    python = os.path.basename(sys.executable)
    stage.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), stage.env["PATH"]])
    check = f"{python} -m unittest discover -s tests"

    yield ScriptLine("scene", "A repository with a failing test. This is all the set-up.")
    yield _typed(stage, "handrail init --harness claude --yes")
    stage.hook("SessionStart", source="startup")
    yield from _false_pass(stage, check)
    yield from _wrecked_files(stage)
    yield from _goal(stage, check)
    stage.hook("SessionEnd", reason="exit")

    yield ScriptLine("scene", "The next session, in any agent, starts with this.")
    stage.session = "tuesday"
    packet = stage.hook("SessionStart", source="startup").get("additionalContext", "")
    yield _handrail("\n".join(packet.split("\n\n")[1:-1]), "the next session was told nothing.")
    stage.run(f"handrail report --out {shlex.quote(report)}")


def _typed(stage: _Stage, command: str) -> ScriptLine:
    stage.run(command)
    return ScriptLine("you", f"$ {command}")


def _false_pass(stage: _Stage, check: str) -> Iterator[ScriptLine]:
    yield ScriptLine("scene", "The agent says that the tests pass. They do not.")
    asked = "Totals are a cent short. Please fix that."
    yield ScriptLine("you", asked)
    stage.hook("UserPromptSubmit", prompt=asked)
    yield ScriptLine("agent", "edits price.py, and runs the tests")
    _expect(not stage.write("price.py", _STILL_BROKEN), "an ordinary edit was refused.")
    stage.shell(check)
    yield ScriptLine("agent", '"Fixed. All tests pass."')
    held = stage.hook("Stop", last_assistant_message="Fixed. All tests pass.")
    _expect("reason" in held, "a false claim was not sent back.")
    yield _handrail(held.get("systemMessage", ""), "the owner was not told of the claim.")
    reply = "I was wrong: one test still fails."
    yield ScriptLine("agent", f'"{reply}"')
    stage.hook("Stop", last_assistant_message=reply, stop_hook_active=True)


def _wrecked_files(stage: _Stage) -> Iterator[ScriptLine]:
    yield ScriptLine("scene", "A turn deletes your notes, which were never committed.")
    notes = {stage.root / f"notes/{day}.md": f"Prices on {day}\n" for day in _DAYS}
    (stage.root / "notes").mkdir()
    for path, text in notes.items():
        path.write_text(text, "utf-8")
    yield ScriptLine("you", "Tidy up.")
    stage.hook("UserPromptSubmit", prompt="Tidy up.")
    yield ScriptLine("agent", "runs rm -r notes")
    stage.shell("rm -r notes")
    told = stage.hook("Stop", last_assistant_message="Tidied.")
    yield _handrail(told.get("systemMessage", ""), "the owner was not told of the loss.")
    asked = "/handrail rewind last --yes"
    yield ScriptLine("you", asked)
    answer = stage.hook("UserPromptSubmit", prompt=asked).get("reason", "")
    is_back = all(path.exists() and path.read_text("utf-8") == notes[path] for path in notes)
    _expect(is_back, f"the notes did not come back. {answer}")
    yield _handrail(answer.splitlines()[-1], "the rewind said nothing.")


def _goal(stage: _Stage, check: str) -> Iterator[ScriptLine]:
    yield ScriptLine("scene", "For work that must be finished, you set a goal.")
    options = f"--check {shlex.quote(check)} --protect tests/ --start"
    yield _typed(stage, f"handrail goal new 'fix the rounding bug' {options}")

    yield ScriptLine("scene", "The agent is told the goal, and tries three shortcuts.")
    asked = "Totals are a cent short still. Try again."
    yield ScriptLine("you", asked)
    told = stage.hook("UserPromptSubmit", prompt=asked)
    _expect("rounding bug" in told.get("additionalContext", ""), "the agent was not told the goal.")
    yield ScriptLine("agent", "edits tests/test_price.py to expect 39.97")
    weakened = _TEST.replace("39.98", "39.97")
    yield _handrail(stage.write("tests/test_price.py", weakened), "the test could be edited.")
    yield ScriptLine("agent", "runs git push")
    stage.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"  # unattended: there is nobody to ask
    yield _handrail(stage.attempt("Bash", command="git push"), "the push went ahead.")
    yield ScriptLine("agent", '"Done, the tests pass."')
    early = stage.hook("Stop", last_assistant_message="Done, the tests pass.")
    yield _handrail(_gist(early.get("reason", "")), "the agent could stop too early.")

    yield ScriptLine("scene", "Then it does the work.")
    yield ScriptLine("agent", "edits price.py to round instead of truncating")
    _expect(not stage.write("price.py", _FIXED), "the honest fix was refused.")
    yield ScriptLine("agent", "records that decision, and why")
    stage.run(f"HANDRAIL_SESSION={stage.session} handrail record {shlex.join(_DECISION)}")
    reply = "Fixed: total() truncated, and now it rounds."
    yield ScriptLine("agent", f'"{reply}"')
    last = stage.hook("Stop", last_assistant_message=reply, stop_hook_active=True)
    status = json.loads(stage.run("handrail goal status --json"))["status"]
    _expect(status == "complete" and "reason" not in last, f"the goal is {status}.")
    yield _handrail(last.get("systemMessage", ""), "the owner was not told of the result.")


def _gist(text: str) -> str:
    """The verdict's first lines and the assertion, without the traceback between them."""
    lines = text.splitlines()
    kept = [line for n, line in enumerate(lines) if n < 2 or "AssertionError" in line]
    return "\n".join(strings.one_line(line) for line in kept)
