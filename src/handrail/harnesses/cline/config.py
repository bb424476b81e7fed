"""Cline: its CLI, which the tests run, and its editor extension."""

from __future__ import annotations

from handrail.harnesses.hook_config import (
    HookConfig,
)
from handrail.harnesses.model import Harness, Loader
from handrail.harnesses.readers import AGENTS, IgnoreFile, Reader

_EVENTS = {
    "TaskStart": "session-start",
    "TaskResume": "session-start",
    "UserPromptSubmit": "prompt-submit",
    "PreToolUse": "pre-tool-use",
    "PostToolUse": "post-tool-use",
    "PreCompact": "pre-compact",
    "TaskComplete": "stop",
    "TaskCancel": "session-end",
}

HARNESS = Harness(
    "cline",
    "Cline",
    programs=("cline",),
    marks=(".clinerules", ".cline"),
    user_marks=(".cline",),
    tested_versions=("3.0.76",),
    hooks=HookConfig("cline", ".clinerules/hooks", "scripts", _EVENTS),
    user_hooks=".cline/hooks",
    # `.clinerules` may be one file or a folder, so scoped rules go through AGENTS.md.
    instructions=Reader("cline", files=(AGENTS, ".clinerules", ".clinerules/*.md"), observed=False),
    ignore_file=IgnoreFile(".clineignore", "cline"),
    skills=Loader((".cline/skills", ".claude/skills"), (".cline/skills",)),
    headless=True,
)
