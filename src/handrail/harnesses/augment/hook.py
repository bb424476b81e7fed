"""Augment's hooks, from its documents and source, and not tested against the program. Hot path."""

from __future__ import annotations

from handrail.harnesses.adapter import (
    Adapter,
    nested_block_reply,
    number_after,
    standard_event,
    text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict


class AugmentAdapter(Adapter):
    carries = ("session_start", "after_tool")
    shell_tool = "launch-process"
    hook_shells = ("bash",)

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "augment", payload)
        event.can_hold = payload.get("agent_stop_cause", "end_turn") == "end_turn"
        event.prompt = text(payload, "user_prompt") if kind == "prompt" else ""
        event.message = text(payload.get("conversation"), "agentTextResponse") or None
        event.failed = bool(payload.get("tool_error"))
        event.output = text(payload, "tool_error" if event.failed else "tool_output")
        if event.action == "shell":
            _shell_result(event)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        return nested_block_reply(event, verdict)


def _shell_result(event: Event) -> None:
    head, opened, rest = event.output.partition("<output>\n")
    status = head.partition("<return-code>")[2].partition("</return-code>")[0]
    event.exit_code = number_after("", status.strip())
    event.failed |= bool(event.exit_code)
    if opened:
        event.output = rest.rpartition("</output>")[0]


ADAPTER = AugmentAdapter()
