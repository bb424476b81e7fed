"""Windsurf, from its documents."""

from __future__ import annotations

from handrail.harnesses.hook_config import (
    HookConfig,
)
from handrail.harnesses.model import SHARED_SKILLS, Harness, Loader
from handrail.harnesses.readers import AGENTS, IgnoreFile, Reader, RuleFolder

_EVENTS = {"pre_user_prompt": "prompt-submit", "post_cascade_response": "stop"} | {
    f"{when}_{tool}": f"{when}-tool-use"
    for when in ("pre", "post")
    for tool in ("read_code", "write_code", "run_command", "mcp_tool_use")
}

HARNESS = Harness(
    "windsurf",
    "Windsurf",
    programs=("windsurf",),
    marks=(".windsurf", ".windsurfrules", ".devin/hooks.json"),
    user_marks=(".codeium/windsurf",),
    hooks=HookConfig(
        "windsurf",
        ".windsurf/hooks.json",
        "list",
        _EVENTS,
        preferred_file=".devin/hooks.json",
        typed=False,
        timeout_key="",
        denies_by_status=True,
    ),
    user_hooks=".codeium/windsurf/hooks.json",
    instructions=Reader(
        "windsurf",
        files=(AGENTS, ".windsurfrules", ".windsurf/rules/*.md"),
        rule_folders=(RuleFolder(".windsurf/rules", ".md", "globs", "bare", "trigger: glob"),),
        observed=False,
    ),
    ignore_file=IgnoreFile(".codeiumignore", "windsurf"),
    skills=Loader((".windsurf/skills", SHARED_SKILLS), (".codeium/windsurf/skills",)),
)
