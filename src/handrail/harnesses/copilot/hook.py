"""GitHub Copilot's hooks, through its own entries or borrowed ones.

VS Code's agent runs the same entries in another protocol, which is from its documents and source.

Hot path.
"""

from __future__ import annotations

import os
import time

from handrail.harnesses.adapter import (
    Adapter,
    nested_block_reply,
    number_after,
    part,
    standard_event,
    text,
)
from handrail.harnesses.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import EventKind, Verdict
    from handrail.harnesses.usage import Usage

# It wraps the text of a slash command in a prompt of its own.
_INVOKED = 'The user explicitly invoked the "/handrail" skill.'
_FLUSH_SECONDS = 1


class _InEditor(Event):
    """A call from VS Code."""


class CopilotAdapter(Adapter):
    carries = ("session_start", "prompt", "before_tool", "after_tool")
    echoes_block = True
    block_limit = 8
    hook_shells = ("bash",)
    own_file = ".github/hooks/handrail.json"
    denies_as_lender = True

    def parse(self, kind: EventKind, payload: Payload) -> Event | None:
        if _is_from_editor(payload):
            return _editor_event(kind, payload)
        parent = text(payload, "parentAgentId", "parent_agent_id")
        if kind == "stop" and parent:  # `subagentStop` follows
            return None
        event = standard_event(kind, "copilot", payload)
        event.project = os.environ.get("COPILOT_PROJECT_DIR") or event.project
        if parent:
            event.session, event.subagent = parent, text(payload, "agentId", "agent_id")
        event.synthetic = event.prompt.lstrip().startswith("<system_notification>")
        event.can_answer = "hook_event_name" not in payload  # not through a borrowed entry
        if event.prompt.startswith(_INVOKED):
            event.prompt = "/handrail" + event.prompt.partition("\n\n/handrail")[2]
        transcript = text(payload, "transcriptPath", "transcript_path")
        event.measure_usage = lambda: _usage(transcript, event.session)
        if kind == "stop":
            _wait_until_written(transcript, payload.get("timestamp"))
            event.message = _last_reply(transcript)
        elif kind == "after_tool":
            _result(event, payload)
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        if isinstance(event, _InEditor):
            return nested_block_reply(event, verdict)
        if verdict.block:
            return {"decision": "block", "reason": verdict.block}
        if verdict.deny and event.kind == "prompt":
            as_code = "\n".join(f"    {line}" for line in verdict.deny.splitlines())  # in Markdown
            return {"handled": True, "responseContent": as_code}
        reply = {"additionalContext": verdict.context} if verdict.context else {}
        if verdict.deny:
            reply |= {"permissionDecision": "deny", "permissionDecisionReason": verdict.deny}
        return reply

    def shell_call(self, session: str, cwd: str, command: str) -> Payload:
        return {
            "sessionId": session,
            "cwd": cwd,
            "toolName": "bash",
            "toolArgs": {"command": command},
        }

    def sent(self, payload: Payload) -> bool:
        return _is_from_cli(payload) or _is_from_editor(payload)


def _is_from_cli(payload: Payload) -> bool:
    transcript = text(payload, "transcript_path") or "events.jsonl"
    return bool(os.environ.get("COPILOT_PROJECT_DIR")) or transcript.endswith("events.jsonl")


def _is_from_editor(payload: Payload) -> bool:
    """Through any entry it names its event, and its transcripts are in the extension's folder."""
    if "hook_event_name" not in payload or os.environ.get("COPILOT_PROJECT_DIR"):
        return False
    transcript = text(payload, "transcript_path").lower()
    return "github.copilot-chat" in transcript if transcript else "tool_use_id" in payload


def _editor_event(kind: EventKind, payload: Payload) -> Event:
    event = standard_event(kind, "copilot", payload, _InEditor)
    event.has_own_environment = lambda: False  # one editor serves every chat
    event.can_ask = True
    event.can_carry = kind != "prompt"
    event.output = text(payload, "tool_response")
    if kind == "stop":
        event.message = _last_reply(text(payload, "transcript_path"))
    return event


def _result(event: Event, payload: Payload) -> None:
    result = payload.get("toolResult") or payload.get("tool_result")
    if "error" in payload:
        event.failed, event.output = True, text(payload, "error")
    elif event.action == "shell":
        event.output = text(result, "textResultForLlm", "text_result_for_llm")
        head, _, last = event.output.rpartition("\n")
        if last.startswith("<") and "with exit code " in last:
            event.exit_code = number_after("", last.rpartition(" ")[2])
            event.output, event.failed = head, bool(event.exit_code)


def _wait_until_written(transcript: str, stop_time: object) -> None:
    """The CLI writes its transcript in batches, so a stop can come before the reply is there."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while _is_behind(transcript, stop_time) and time.monotonic() < deadline:
        time.sleep(0.02)


def _is_behind(transcript: str, stop_time: object) -> bool:
    """It notes the start of each hook, so this stop's own note comes after the reply."""
    from handrail.harnesses import transcripts

    for record in transcripts.newest_first(transcript, '"hook.start"'):
        data = part(record, "data")
        if record.get("type") == "hook.start":
            # A borrowed entry is given the time in another form.
            is_older = (
                isinstance(stop_time, int) and part(data, "input").get("timestamp") != stop_time
            )
            return data.get("hookType") != "agentStop" or is_older
    return False


def _last_reply(transcript: str) -> str | None:
    from handrail.harnesses import transcripts

    for record in transcripts.newest_first(transcript, '.message"'):
        data = part(record, "data")
        if record.get("type") in ("assistant.message", "user.message") and "agentId" not in record:
            final = record["type"] == "assistant.message" and not data.get("toolRequests")
            return text(data, "content") if final else None
    return None


def _usage(path: str, session: str) -> Usage:
    from handrail.harnesses.copilot import transcript

    return transcript.usage(path or transcript.path_of(session))


ADAPTER = CopilotAdapter()
