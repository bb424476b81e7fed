"""Running OpenCode unattended."""

from __future__ import annotations

import os
import uuid
from typing import TYPE_CHECKING

from handrail.core.errors import Refused
from handrail.edits import jsonc
from handrail.harnesses import transcripts, versions
from handrail.harnesses.adapter import part, text
from handrail.harnesses.agent import Task
from handrail.harnesses.headless_run import HeadlessRun, repeated
from handrail.harnesses.opencode.config import HARNESS

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_CONFIG = "OPENCODE_CONFIG_CONTENT"


class Run(HeadlessRun):
    def arguments(self) -> list[str]:
        task = self.task
        version = _version(task)
        options = [*repeated("--model", [task.model]), *repeated("--session", [task.resume])]
        if not version.startswith("1."):  # its shared service has an environment of its own
            options.append("--standalone")
        if task.read_only:
            options += ["--agent", self._add_reader()]
        return ["run", "--format", "json", *options]

    def _add_reader(self) -> str:
        """Define an agent that can only read, and give its name.

        An agent's own rules outrank the general ones, and the built-in planner has a shell. The
        name is new each time, so that no settings file can have rules for it.
        """
        name = f"handrail-{uuid.uuid4().hex}"
        folders = {"*": "deny"} | {f"{folder}/*": "allow" for folder in self.task.also_read}
        rules = {"*": "deny"} | dict.fromkeys(("read", "grep", "glob", "list"), "allow")
        reader = {"mode": "primary", "permission": rules | {"external_directory": folders}}
        config = jsonc.Document(os.environ.get(_CONFIG), _CONFIG)
        config.put(["agent", name], reader)
        self.env[_CONFIG] = config.text
        return name

    def read(self, line: Payload) -> None:
        kind, piece = line.get("type"), part(line, "part")
        self.session = self.session or text(line, "sessionID") or None
        if kind == "text":
            self.note_reply(text(piece, "text"))
        elif kind == "tool_use":
            self.note_tool(text(piece, "tool"), part(piece, "state", "input"))
        elif kind == "step_finish":
            counts = [part(piece, "tokens"), part(piece, "tokens", "cache")]
            kinds = ("input", "output", "reasoning", "read", "write")
            self.add_usage(transcripts.total(counts, *kinds), piece.get("cost"))
        elif kind == "error":
            error = part(line, "error") | part(line, "error", "data")
            status = error.get("statusCode") or error.get("status") or ""
            self.error = f"{status} {text(error, 'message', 'name')}".strip()


def _version(task: Task) -> str:
    """An untested line might ignore the settings that keep a read-only run from writing."""
    version = versions.of_program(HARNESS.programs[0])
    if not version:
        message = "`opencode --version` gave no version, and each line is started in its own way."
        raise Refused("harness-not-installed", message, hint="Run it yourself to see why.")
    if task.read_only and versions.standing(version, HARNESS.tested_versions)[0] == "unsupported":
        raise Refused(
            "no-read-only-mode",
            f"Handrail cannot keep OpenCode {version} from writing.",
            hint="Name another harness as `goals.verifier` in handrail.toml.",
        )
    return version
