"""Devin's use of borrowed entries, from its documents and not tested against it. Hot path."""

from __future__ import annotations

import os

from handrail.harnesses.adapter import (
    STANDARD_EVENTS,
    Adapter,
    describe_tool,
    part,
    standard_event,
    standard_reply,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict


class DevinAdapter(Adapter):
    carries = ("session_start", "prompt", "after_tool")

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "devin", payload | {"cwd": _folder(payload)})
        event.project = os.environ.get("DEVIN_PROJECT_DIR", "")
        if event.tool == "exec":  # elsewhere a tool of that name runs JavaScript
            describe_tool(event, "shell", payload.get("tool_input"))
        result = part(payload, "tool_response")
        event.failed = result.get("success") is False
        event.output = text(result, "output") or text(result, "error")
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        if verdict.deny:
            return {"decision": "block", "reason": verdict.deny}
        return standard_reply(verdict, STANDARD_EVENTS.get(event.kind, ""))

    def sent(self, payload: Payload) -> bool:
        """A Claude Code that Devin started has its variable too, but names its own session."""
        return os.environ.get("CLAUDE_CODE_SESSION_ID", "") != payload.get("session_id")


def _folder(payload: Payload) -> str:
    return text(payload, "cwd") or os.environ.get("DEVIN_PROJECT_DIR", "")


ADAPTER = DevinAdapter()
