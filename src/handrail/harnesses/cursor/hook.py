"""Cursor's hooks, from its documented protocol and not tested against the program. Hot path."""

from __future__ import annotations

from handrail.harnesses.adapter import Adapter, describe_tool, part, standard_event, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import Event, EventKind, Verdict


class CursorAdapter(Adapter):
    carries = ("session_start", "after_tool")
    shell_tool = "Shell"
    echoes_block = True
    own_file = ".cursor/hooks.json"

    def parse(self, kind: EventKind, payload: Payload) -> Event:
        event = standard_event(kind, "cursor", payload)
        event.session = text(payload, "conversation_id") or event.session
        event.has_own_environment = lambda: False  # one editor serves every chat
        event.after_block = bool(payload.get("loop_count"))
        event.can_hold = payload.get("status", "completed") == "completed"
        if kind == "stop":
            event.message = _last_reply(text(payload, "transcript_path"))
        if kind == "before_tool" and not event.tool and "command" in payload:
            describe_tool(event, "Shell", payload)  # `beforeShellExecution`
        if "error_message" in payload:
            event.failed, event.output = True, text(payload, "error_message")
        elif kind == "after_tool" and event.action == "shell":
            result = part(payload, "tool_output")
            event.output = text(result, "stdout", "output") + text(result, "stderr")
            event.exit_code = code if isinstance(code := result.get("exitCode"), int) else None
            event.failed = bool(event.exit_code)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        if verdict.deny:
            return {
                "permission": "deny",
                "agent_message": verdict.deny,
                "user_message": verdict.deny,
            }
        if verdict.block:
            return {"followup_message": verdict.block}
        # `permission` is optional, and "allow" might skip a question that the user wants asked.
        return {"additional_context": verdict.context} if verdict.context else {}


def _last_reply(transcript: str) -> str | None:
    from handrail.harnesses import transcripts

    for record in transcripts.newest_first(transcript, '"role"'):
        content = part(record, "message").get("content")
        if record.get("role") != "assistant" or not isinstance(content, list):
            return None
        said = "\n".join(filter(None, (text(block, "text") for block in content)))
        return said.removesuffix("[REDACTED]").strip() or None  # it stands for its thinking
    return None


ADAPTER = CursorAdapter()
