"""Handrail's entry for a harness's status line, and the user's own, which comes first. Hot path."""

from __future__ import annotations

from handrail.core import fastjson, files
from handrail.harnesses import registry
from handrail.harnesses.adapter import part, text

KEY = "statusLine"
_REFRESH_SECONDS = 5


def entry(harness: str) -> dict[str, str | int]:
    """It asks to be run every few seconds, since no redraw follows a prompt that a hook answers."""
    command = f"handrail status --bar --harness {harness}"
    return {"type": "command", "command": command, "refreshInterval": _REFRESH_SECONDS}


def is_ours(found: object, harness: str) -> bool:
    return text(found, "command") == entry(harness)["command"]


def users_own(harness: str, project: str | None = None) -> str:
    """The command of the status line that our entry would hide; empty when there is none."""
    for path in registry.adapter(harness).outranked_settings(project):
        try:
            settings = fastjson.loads((files.read_bytes(path) or b"{}").decode("utf-8-sig"))
        except (OSError, ValueError):  # the harness cannot read it either
            continue
        if (found := part(settings, KEY)) and not is_ours(found, harness):
            return text(found, "command")
    return ""
