"""Claude Code."""

from __future__ import annotations

import os
import time

from handrail.core.events import Edit, Event, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STOP_TIMEOUT = 600
_NAMES = {
    "session_start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "before_tool": "PreToolUse",
    "after_tool": "PostToolUse",
}


def parse(kind: str, payload: dict[str, Any]) -> Event:
    event = Event(kind, "claude")
    event.session = payload.get("session_id", "")
    event.subagent = payload.get("agent_id", "")
    event.cwd = payload.get("cwd") or os.getcwd()
    event.project = os.environ.get("CLAUDE_PROJECT_DIR", "")
    event.source = payload.get("source") or payload.get("reason", "")
    event.prompt = payload.get("prompt", "")
    event.synthetic = event.prompt.startswith("<task-notification>")
    event.message = payload.get("last_assistant_message")
    event.after_block = payload.get("stop_hook_active") is True
    event.deadline = time.monotonic() + STOP_TIMEOUT - 20
    event.can_ask = True
    event.tool = payload.get("tool_name", "")
    arguments = payload.get("tool_input", {})
    if event.tool == "Bash":
        event.action, event.command = "shell", arguments["command"]
    elif event.tool == "Read":
        event.action, event.read_path = "read", arguments["file_path"]
    elif event.tool == "Write":
        event.action = "edit"
        event.edits = [Edit(arguments["file_path"], content=arguments["content"])]
    elif event.tool == "Edit":
        event.action = "edit"
        pair = (arguments["old_string"], arguments["new_string"])
        event.edits = [Edit(arguments["file_path"], replacements=[pair])]
    if "error" in payload:
        event.failed = True
        head, _, event.output = payload["error"].partition("\n")
        if head.startswith("Exit code "):
            event.exit_code = int(head.removeprefix("Exit code "))
    elif event.action == "shell" and isinstance(response := payload.get("tool_response"), dict):
        event.output = response.get("stdout", "") + response.get("stderr", "")
        if "backgroundTaskId" not in response and "returnCodeInterpretation" not in response:
            event.exit_code = 0
    return event


def encode(event: Event, verdict: Verdict) -> dict[str, Any]:
    reply: dict[str, Any] = {"systemMessage": verdict.notice} if verdict.notice else {}
    if verdict.block:
        return reply | {"decision": "block", "reason": verdict.block}
    specific = {"additionalContext": verdict.context} if verdict.context else {}
    if verdict.deny or verdict.ask:
        specific["permissionDecision"] = "deny" if verdict.deny else "ask"
        specific["permissionDecisionReason"] = verdict.deny or verdict.ask
    if specific and event.kind in _NAMES:
        name = "PostToolUseFailure" if event.failed else _NAMES[event.kind]
        reply["hookSpecificOutput"] = {"hookEventName": name} | specific
    return reply
