"""Codex's earlier sessions. Most things are written twice: for the model, and for the screen."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from handrail.harnesses import history, transcripts
from handrail.harnesses.adapter import describe_tool, part, text
from handrail.harnesses.codex.config import HARNESS
from handrail.harnesses.events import Edit, Event, without_editor_context
from handrail.harnesses.history import Clone, Skipped, Step, Transcript

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_KINDS = {
    *("compacted", "event_msg", "response_item", "session_meta", "token_usage_record"),
    *("turn_context", "world_state"),
}
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_CONTEXT = re.compile(r"\s*(?:# AGENTS\.md instructions|</?(?:[a-z]+_[a-z_]+|skill|image)[ >])")
_STATUS = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$")


def find(clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
    for pattern in ("sessions/*/*/*/rollout-*.jsonl", "archived_sessions/rollout-*.jsonl"):
        for path in history.files_in(HARNESS.instructions, ".codex/", pattern):
            first = history.first_with(path, "payload", skipped)
            header = part(first, "payload")
            if clone.worktree_of(text(header, "cwd")) and "subagent" not in part(header, "source"):
                started = history.time_of(first)
                yield from history.in_file("codex", text(header, "id"), path, started, _steps)


def _steps(path: str, skipped: Skipped) -> Iterator[Step]:
    rollout = _Rollout()
    for record in history.records(path, skipped):
        if text(record, "type") not in _KINDS:
            skipped.unknown += 1
        elif step := rollout.step(record):
            if step.event.kind != "prompt":
                rollout.unanswered = ""
            yield step


class _Rollout:
    def __init__(self) -> None:
        self.unanswered = ""
        self._cwd = self._branch = self._turn = ""
        self._waiting: dict[str, Event] = {}

    def step(self, record: Payload) -> Step | None:
        payload, time = part(record, "payload"), history.time_of(record)
        kind = text(payload, "type") or record["type"]
        if kind in ("session_meta", "turn_context", "task_started"):
            self._cwd = text(payload, "cwd") or self._cwd
            self._turn = text(payload, "turn_id") or self._turn
            self._branch = text(payload.get("git"), "branch") or self._branch
        elif kind == "message" and payload.get("role") == "user":
            said = history.texts(payload.get("content"))
            return self._prompt(time, "\n".join(x for x in said if not _CONTEXT.match(x)))
        elif kind == "user_message" and not _CONTEXT.match(text(payload, "message")):
            return self._prompt(time, text(payload, "message"))
        elif kind == "message" and payload.get("role") == "assistant":
            return history.reply(time, "\n".join(history.texts(payload.get("content"))))
        elif kind == "agent_message":
            return history.reply(time, text(payload, "message"))
        elif kind in _CALLS:
            name = text(payload, "name").replace("shell_command", "shell")
            event = self._tool(name, payload.get("arguments", payload.get("input")))
            self._waiting[text(payload, "call_id")] = event
            return history.TOOL_USE
        elif kind in _OUTPUTS and (call := self._waiting.pop(text(payload, "call_id"), None)):
            return Step(time, _with_output(call, payload))
        elif kind == "item_completed" and (done := self._item(part(payload, "item"))):
            return Step(time, done)
        return None

    def _prompt(self, time: int | None, words: str) -> Step | None:
        event = Event("prompt", "codex")
        event.cwd, event.prompt = self._cwd, without_editor_context(words).strip()
        if event.prompt and event.prompt == self.unanswered:
            return None
        self.unanswered = event.prompt
        return Step(time, event, self._turn or str(time), self._branch)

    def _tool(self, name: str, arguments: object) -> Event:
        event = Event("after_tool", "codex")
        event.cwd = self._cwd
        describe_tool(event, name, arguments)
        match part(arguments).get("command"):
            case [_, "-c" | "-lc", str(line)] if event.action == "shell":
                event.command = line
        return event

    def _item(self, item: Payload) -> Event | None:
        """The only record of what a script of the `exec` tool did."""
        if item.get("type") == "CommandExecution":
            folder = unquote(text(item, "cwd").removeprefix("file://"))
            event = self._tool("shell", {"command": item.get("command"), "cwd": folder})
            event.output = text(item, "aggregated_output")
            event.exit_code = transcripts.total([item], "exit_code")
        elif item.get("type") == "FileChange" and item.get("status") == "completed":
            event = self._tool("apply_patch", {})
            event.edits = [Edit(path) for path in part(item, "changes")]
        else:
            return None
        self._waiting.pop(text(item, "id"), None)
        return event


def _with_output(event: Event, payload: Payload) -> Event:
    if structured := part(payload, "output"):
        event.output = text(structured, "output")
        event.exit_code = transcripts.total([part(structured, "metadata")], "exit_code")
    else:
        shown = "\n".join(history.texts(payload.get("output")))
        head, has_head, body = shown.partition("Output:\n")
        status = _STATUS.search(head) if has_head else None
        event.output, event.exit_code = body or shown, int(status[1]) if status else None
    event.failed = bool(event.exit_code) or (
        event.action == "edit" and "Success." not in event.output
    )
    return event
