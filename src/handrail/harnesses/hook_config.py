"""Where a harness reads its hooks, and the entries that Handrail puts there.

A harness may tie its trust to an entry's exact text, and drop a changed one without a word. So
every event is registered from the start, and these entries are as good as a stored format.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from handrail.core import files
from handrail.core.errors import HandrailError

if TYPE_CHECKING:
    from handrail.edits.jsonc import Document
    from handrail.harnesses.adapter import Payload

PROGRAM = "handrail-hook"
Scope = Literal["project", "subfolder", "user", "plugin"]
"""Where an entry stands. `subfolder` is a personal one for sessions that start below the root."""
MISSING = "Handrail is missing or broken here, so its hooks are off. See: handrail doctor"
_SHORTEST_DEFAULT_SECONDS = 30

PASCAL_CASE_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt-submit",
    "PreToolUse": "pre-tool-use",
    "PostToolUse": "post-tool-use",
    "PreCompact": "pre-compact",
    "SubagentStart": "subagent-start",
    "SubagentStop": "subagent-stop",
    "Stop": "stop",
    "SessionEnd": "session-end",
}
CAMEL_CASE_EVENTS = {
    "sessionStart": "session-start",
    "preToolUse": "pre-tool-use",
    "postToolUse": "post-tool-use",
    "postToolUseFailure": "post-tool-failure",
    "preCompact": "pre-compact",
    "subagentStop": "subagent-stop",
    "sessionEnd": "session-end",
}


class HookConfig(NamedTuple):
    harness: str
    file: str
    form: Literal["groups", "list", "plugin", "scripts"]
    """JSON with entries in groups or in a plain list, our `plugin.js`, or a script per event."""
    events: Mapping[str, str]
    """The harness's name for each event, to ours."""
    local_file: str = ""
    preferred_file: str = ""
    """Where this exists, the harness reads it instead of `file`. Making it would hide that one."""
    searches_upwards: bool = False
    """It finds the root's hooks when it is started in a subfolder."""
    versioned: bool = False
    """The file needs `"version": 1`."""
    typed: bool = True
    """An entry needs `"type": "command"`."""
    named: bool = False
    """The harness shows the person an entry's name, or without one its whole shell line."""
    command_key: str = "command"
    timeout_key: str = "timeout"
    ticks: int = 1
    """How many units of its time-out make a second."""
    stop_options: Mapping[str, int] = {}
    """More keys for the stop entry."""
    stop_metadata: tuple[str, ...] = ()
    """What to switch on in the `metadata` of the stop entry's group."""
    denies_by_status: bool = False
    """Only exit status 2 denies, so an entry must let it through."""
    programs: tuple[str, ...] = (PROGRAM, f"~/.local/bin/{PROGRAM}")
    """Shell words, tried in turn. An editor's PATH often lacks the folder of uv and pipx."""
    start_variable: str = ""
    """Names the folder in which a session started, if it reads the root's `local_file` there."""
    scope: Scope = "project"

    @property
    def files(self) -> list[str]:
        """The shared file, then the preferred and the personal one if it has those."""
        return [file for file in (self.file, self.preferred_file, self.local_file) if file]

    def command(self, event: str) -> str:
        """One shell line. Some harnesses read any failure as a denial, so it exits 0."""
        arguments = f"{event} --harness {self.harness}"
        if self.scope != "project":
            arguments += f" --scope {self.scope}"
        if self.denies_by_status:
            tries = (f"command -v {p} >/dev/null && exec {p} {arguments}; " for p in self.programs)
            return f"{''.join(tries)}echo '{MISSING}'"
        speaks = event in ("session-start", "prompt-submit")
        reply = f'{{"systemMessage":"{MISSING}"}}' if speaks else "{}"
        calls = " || ".join(f"{program} {arguments}" for program in self.programs)
        line = f"{calls} || {{ cat >/dev/null; echo '{reply}'; }}"
        if self.scope == "subfolder":  # at the root the shared entries fire, and no Python starts
            return f'[ -e "${self.start_variable}/.git" ] && exec cat >/dev/null; {line}'
        return line

    def works(self, line: str, event: str) -> bool:
        """Whether a line is today's, or the earlier one that looks only on PATH."""
        return line in (self.command(event), self._replace(programs=(PROGRAM,)).command(event))

    def entry(self, event: str) -> dict[str, str | int]:
        entry: dict[str, str | int] = {"type": "command"} if self.typed else {}
        if self.named:
            entry["name"] = f"handrail-{event}"
        entry[self.command_key] = self.command(event)
        if self.timeout_key:
            entry[self.timeout_key] = timeout_seconds(event) * self.ticks
        if event == "stop":
            entry.update(self.stop_options)
        return entry

    def line_of(self, entry: object) -> str:
        """The shell line that an entry runs."""
        line = (
            entry.get("command") or entry.get(self.command_key) if isinstance(entry, dict) else ""
        )
        return line if isinstance(line, str) else ""

    def our_entries(self, listed: object) -> Iterator[tuple[list[str | int], Payload]]:
        """Our entries in one event's list, each with its path from that list."""
        for at, item in enumerate(listed if isinstance(listed, list) else []):
            if is_ours(self.line_of(item)):
                yield [at], item
            elif isinstance(item, dict):
                for path, entry in self.our_entries(item.get("hooks")):
                    yield [at, "hooks", *path], entry

    def stop_seconds(self, paths: Iterable[str]) -> float:
        """The shortest time-out on our stop entries as they stand: a user may have lowered it."""
        names = [name for name, event in self.events.items() if event == "stop"]
        limits = [
            entry.get(self.timeout_key)
            for path in paths
            for name in names
            for _, entry in self.our_entries(hooks_in(path).get(name))
        ]
        seconds = [
            limit / self.ticks if isinstance(limit, int | float) else _SHORTEST_DEFAULT_SECONDS
            for limit in limits
        ]
        return min(seconds, default=timeout_seconds("stop"))


def timeout_seconds(event: str) -> int:
    """Checks run at a stop, at an owner's prompt, and before a gated commit."""
    if event in ("stop", "prompt-submit", "pre-tool-use"):
        return 600
    return 3 if event == "session-end" else 60  # one harness allows no more at a session's end


def is_ours(line: str) -> bool:
    if PROGRAM in line and " --scope " in line:
        return True
    return line.startswith((f"{PROGRAM} ", f"command -v {PROGRAM} ", "handrail agent-hook "))


def read_settings(path: str) -> Document:
    """A JSON file that may have comments; empty when there is none."""
    from handrail.edits import jsonc  # spares a stop the parser, where the file is plain JSON

    return jsonc.Document(files.read_text(path) if os.path.isfile(path) else "", path)


def hooks_in(path: str) -> Payload:
    """Each event's list in a hook file; empty when the file cannot be read."""
    try:
        try:
            return dict(json.loads(files.read_text(path))["hooks"])
        except (ValueError, RecursionError):
            return dict(read_settings(path).get(["hooks"]))
    except (HandrailError, OSError, LookupError, TypeError, ValueError):
        return {}
