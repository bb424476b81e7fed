"""The harnesses, and the names of hook events on the command line. Safe on the hot path."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IDS = ("claude", "codex", "gemini", "opencode", "copilot", "cursor", "windsurf", "cline", "augment")

EVENTS = {
    "session-start": "session_start",
    "prompt-submit": "prompt",
    "pre-tool-use": "before_tool",
    "post-tool-use": "after_tool",
    "post-tool-failure": "after_tool",
    "pre-compact": "compact",
    "subagent-start": "subagent_start",
    "subagent-stop": "subagent_stop",
    "stop": "stop",
    "session-end": "session_end",
}

# What marks an agent's shell, and what holds the session id there, if anything does.
_SHELLS = {
    "copilot": ("COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT_SESSION_ID"),
    "codex": ("CODEX_SESSION_ID", "CODEX_SESSION_ID"),
    "gemini": ("GEMINI_CLI", ""),
    "opencode": ("OPENCODE", ""),
    "claude": ("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ID"),
    "cursor": ("CURSOR_CONVERSATION_ID", "CURSOR_CONVERSATION_ID"),
    "augment": ("AUGMENT_CONVERSATION_ID", "AUGMENT_CONVERSATION_ID"),
}


def adapter(harness: str) -> Any:
    if harness not in IDS:
        raise ValueError(f"unknown harness {harness!r}; use one of {', '.join(IDS)}")
    __import__(module := f"handrail.harnesses.{harness}")
    return sys.modules[module]


def surrounding() -> tuple[str, str]:
    """The harness whose shell this process runs in, and its session id. Either may be empty."""
    for harness, (mark, variable) in _SHELLS.items():
        if os.environ.get(mark):
            return harness, os.environ.get(variable, "")
    return "", ""
