"""Prompts that the agent schedules or sends, which later look like the owner's own."""

from __future__ import annotations

import hashlib
import os

from handrail.core import files, state
from handrail.guards import owner_commands
from handrail.guards.breach import Breach
from handrail.harnesses import slash_commands
from handrail.harnesses.events import Event, without_editor_context

_COMPARED_CHARS = 900  # a harness may cut a prompt short in its list
_KEPT_DAYS = 30


def breaches(event: Event) -> list[Breach]:
    typed = filter(None, map(as_owner, event.sent))
    return [
        Breach(
            "self",
            "an agent cannot send or schedule a command that is for the owner to run",
            "Tell the owner what to type, and why.",
        )
        for _ in typed
    ]


def as_owner(prompt: str) -> list[str] | None:
    """The arguments, when the prompt hook would do in the owner's name what an agent may not."""
    if (arguments := slash_commands.remembering(prompt)) and "--" in arguments:
        return arguments
    arguments = owner_commands.in_prompt(prompt)
    return arguments if arguments and owner_commands.is_owner_only(arguments) else None


def remember(event: Event, path: str) -> None:
    """A tool call adds to the session's list. At a stop the harness gives the whole of it."""
    earlier = [] if event.kind == "stop" else _stored(path)
    if digests := [*earlier, *map(_digest, event.scheduled or [])]:
        state.save_cache(path, {"digests": digests})
        state.forget_old(os.path.dirname(path), days=_KEPT_DAYS)
    else:
        files.remove(path)


def is_scheduled(prompt: str, path: str) -> bool:
    return _digest(prompt) in _stored(path)


def _stored(path: str) -> list[str]:
    digests: list[str] = state.load_cache(path, digests=list).get("digests") or []
    return digests


def _digest(prompt: str) -> str:
    start = without_editor_context(prompt).strip()[:_COMPARED_CHARS]
    return hashlib.sha256(start.encode(errors="replace")).hexdigest()
