"""OpenCode's hooks. A payload is a handler's `input` and `output`, with what `plugin.js` adds.

Hot path.
"""

from __future__ import annotations

from handrail.harnesses.adapter import Adapter, describe_tool, part, standard_event, text
from handrail.harnesses.usage import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict


class OpenCodeAdapter(Adapter):
    carries = ("session_start", "prompt", "after_tool")
    context_bytes = 30_000
    restarts = True

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "opencode", payload)
        given, output = part(payload, "input"), part(payload, "output")
        event.session = event.session or text(given or payload.get("properties"), "sessionID")
        spent = part(payload, "usage")
        # A model without a price costs 0 there, which means unknown.
        event.measure_usage = lambda: Usage(spent.get("tokens") or None, spent.get("cost") or None)
        event.has_own_environment = lambda: not payload.get("shared_environment")
        event.background = [str(job) for job in payload.get("running") or []]
        if tool := text(given, "tool"):
            describe_tool(event, tool, given.get("args") or output.get("args"))
        if kind == "prompt":
            parts = output.get("parts")
            listed = parts if isinstance(parts, list) else []
            _prompt(event, [one for one in listed if text(one, "type") == "text"])
        elif kind == "after_tool" and "error" in payload:
            event.failed, event.output = True, text(payload, "error")
        elif kind == "after_tool" and event.action == "shell":
            code = part(output, "metadata").get("exit")
            event.output = text(output, "output")
            event.exit_code = code if isinstance(code, int) else None
            event.failed = bool(event.exit_code)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        fields = {
            "deny": verdict.deny,
            "block": verdict.block,
            "context": verdict.context,
            "notice": verdict.notice,
        }
        return {name: value for name, value in fields.items() if value}

    def shell_call(self, session: str, cwd: str, command: str) -> Payload:
        return {
            "session_id": session,
            "cwd": cwd,
            "input": {"tool": "shell", "args": {"command": command}},
        }


def _prompt(event: Event, pieces: list[Payload]) -> None:
    typed = [piece for piece in pieces if not piece.get("synthetic")]
    event.synthetic = bool(pieces) and not typed
    event.prompt = _unquoted("\n".join([text(piece, "text") for piece in typed or pieces]))


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around a prompt that has spaces."""
    inner = prompt[1:-1]
    if prompt[:1] == prompt[-1:] == '"' and " " in inner and '"' not in inner.replace('\\"', ""):
        return inner.replace('\\"', '"')
    return prompt


ADAPTER = OpenCodeAdapter()
