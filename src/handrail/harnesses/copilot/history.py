"""Copilot CLI's earlier sessions."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.harnesses import history
from handrail.harnesses.adapter import part, text
from handrail.harnesses.copilot.config import HARNESS
from handrail.harnesses.copilot.hook import ADAPTER
from handrail.harnesses.history import Clone, Skipped, Step, Transcript

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_FAMILIES = {
    *("abort", "assistant", "hook", "model", "permission", "session", "skill", "subagent"),
    *("system", "tool", "user"),
}
_MOVES = ("session.start", "session.resume", "session.context_changed")


def find(clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
    for path in history.files_in(HARNESS.instructions, ".copilot/session-state", "*/events.jsonl"):
        first = history.first_with(path, "data", skipped)
        if clone.worktree_of(text(part(first, "data", "context"), "cwd")):
            session = os.path.basename(os.path.dirname(path))
            yield from history.in_file("copilot", session, path, history.time_of(first), _steps)


def _steps(path: str, skipped: Skipped) -> Iterator[Step]:
    waiting: dict[str, Payload] = {}
    cwd = branch = ""
    for record in history.records(path, skipped):
        kind, data, time = text(record, "type"), part(record, "data"), history.time_of(record)
        is_subagent = "agentId" in record or data.get("parentToolCallId")
        if kind in _MOVES:
            context = part(data, "context") or data
            cwd, branch = text(context, "cwd") or cwd, text(context, "branch")
        elif kind == "user.message" and not is_subagent:
            if event := ADAPTER.parse("prompt", {"cwd": cwd, "prompt": data.get("content")}):
                event.synthetic |= text(data, "source").startswith(("skill", "system", "agent"))
                yield Step(time, event, f"{text(record, 'id')}{time}", branch)
        elif kind == "assistant.message" and not is_subagent:
            is_final = not data.get("toolRequests")
            yield history.reply(time, text(data, "content")) if is_final else history.TOOL_USE
        elif kind == "tool.execution_start":
            waiting[text(data, "toolCallId")] = data
        elif kind == "tool.execution_complete":
            call = waiting.pop(text(data, "toolCallId"), {})
            payload = {
                "cwd": cwd,
                "toolName": call.get("toolName"),
                "toolArgs": call.get("arguments"),
                "toolResult": {"textResultForLlm": text(data.get("result"), "content")},
            }
            if data.get("success") and (event := ADAPTER.parse("after_tool", payload)):
                yield Step(time, event)
        elif kind.partition(".")[0] not in _FAMILIES:
            skipped.unknown += 1
