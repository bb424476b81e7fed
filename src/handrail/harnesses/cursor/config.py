"""Cursor, from its documents."""

from __future__ import annotations

from handrail.harnesses.hook_config import (
    CAMEL_CASE_EVENTS,
    HookConfig,
)
from handrail.harnesses.model import SHARED_SKILLS, Harness, Loader, McpConfig
from handrail.harnesses.readers import AGENTS, IgnoreFile, Reader, RuleFolder

HARNESS = Harness(
    "cursor",
    "Cursor",
    programs=("cursor", "cursor-agent"),
    marks=(".cursor", ".cursorrules"),
    user_marks=(".cursor",),
    hooks=HookConfig(
        "cursor",
        ".cursor/hooks.json",
        "list",
        CAMEL_CASE_EVENTS | {"beforeSubmitPrompt": "prompt-submit", "stop": "stop"},
        versioned=True,
        typed=False,
        stop_options={"loop_limit": 100},  # the default lets the agent go after five refusals
    ),
    user_hooks=".cursor/hooks.json",
    instructions=Reader(
        "cursor",
        files=(AGENTS, ".cursorrules", ".cursor/rules/*.mdc"),
        rule_folders=(RuleFolder(".cursor/rules", ".mdc", "globs", "bare", "alwaysApply: false"),),
        observed=False,
    ),
    ignore_file=IgnoreFile(".cursorignore", "cursor", always=True, order=1),
    skills=Loader(
        (".cursor/skills", SHARED_SKILLS, ".claude/skills", ".codex/skills"),
        (".cursor/skills",),
        ".cursor/agents/{}.md",
    ),
    mcp=McpConfig((".cursor/mcp.json",)),
    variables=("CURSOR_PROJECT_DIR",),
)
