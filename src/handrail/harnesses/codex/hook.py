"""Codex's hooks. One unknown key in a reply turns a denial into a pass. Hot path."""

from __future__ import annotations

import os

from handrail.harnesses import transcripts
from handrail.harnesses.adapter import STANDARD_EVENTS, Adapter, part, standard_event, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload
    from handrail.harnesses.events import Event, EventKind
    from handrail.harnesses.usage import Usage

_SYNTHETIC = ("<hook_prompt", "<subagent_notification", "<turn_aborted")


class CodexAdapter(Adapter):
    hook_shells = ("bash", "zsh", "sh")
    carries = tuple(STANDARD_EVENTS)
    restarts = True

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "codex", payload)
        transcript = text(payload, "transcript_path")
        if not os.path.exists(f"{event.cwd}/.git"):  # `cwd` follows each call's working folder
            first = next(transcripts.oldest_first(transcript, ""), {})
            event.project = text(first.get("payload"), "cwd") or os.getcwd()
        event.synthetic = event.prompt.lstrip().startswith(_SYNTHETIC)
        event.can_answer = True
        event.has_own_environment = lambda: bool(event.role) or _is_headless(transcript)
        event.measure_usage = lambda: _usage(transcript)
        _describe_session(event, payload, transcript)
        if kind == "after_tool" and event.action == "shell":
            event.output = text(payload, "tool_response")
            event.exit_code = _exit_code(transcript, text(payload, "tool_use_id"))
            event.failed = bool(event.exit_code)
        return event


def _is_headless(transcript: str) -> bool:
    """Every session but one of `codex exec` may be a client of a daemon that outlives it."""
    first = next(transcripts.oldest_first(transcript, ""), {})
    return text(first.get("payload"), "originator") == "codex_exec"


def _describe_session(event: Event, payload: Payload, transcript: str) -> None:
    def follows_interrupt() -> bool:
        from handrail.harnesses.codex import session

        return session.was_interrupted(transcript, text(payload, "turn_id"))

    def is_planning() -> bool:
        from handrail.harnesses.codex import session

        return payload.get("permission_mode") == "plan" or session.is_planning(transcript)

    def process_ids() -> list[int]:
        from handrail.harnesses.codex import session

        return session.process_ids(transcript)

    event.follows_interrupt, event.is_planning = follows_interrupt, is_planning
    event.process_ids = process_ids


def _exit_code(transcript: str, call: str) -> int | None:
    """The payload has none, but the transcript has it by the time that the hook runs."""
    if call:
        for record in transcripts.newest_first(transcript, call, limit=500_000):
            item = part(record, "payload", "item")
            if item.get("id") == call:
                return transcripts.total([item], "exit_code")
    return None


def _usage(path: str) -> Usage:
    from handrail.harnesses.codex import transcript

    return transcript.usage(path)


ADAPTER = CodexAdapter()
