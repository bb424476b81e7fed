"""OpenCode 1 and 2."""

from __future__ import annotations

from handrail.harnesses.hook_config import (
    HookConfig,
)
from handrail.harnesses.model import SHARED_SKILLS, CommandFile, Harness, Loader, McpConfig
from handrail.harnesses.readers import AGENTS, Reader
from handrail.harnesses.trust import TRUSTED

HARNESS = Harness(
    "opencode",
    "OpenCode",
    programs=("opencode",),
    marks=(".opencode", "opencode.json", "opencode.jsonc"),
    user_marks=(".config/opencode",),
    other_user_folders=(".opencode",),
    tested_versions=("1.19.5", "2.2.5"),
    hooks=HookConfig(
        "opencode", ".opencode/plugins/handrail.js", "plugin", {}, searches_upwards=True
    ),
    user_hooks=".config/opencode/plugins/handrail.js",
    read_trust=lambda repo: TRUSTED,
    instructions=Reader(
        "opencode",
        fallbacks=(("CLAUDE.md", (AGENTS,)),),
        user_files=(".config/opencode/AGENTS.md",),
        user_folder=("XDG_CONFIG_HOME", ".config/"),
        user_fallback=".claude/CLAUDE.md",
    ),
    skills=Loader(
        (".opencode/skills", ".claude/skills", SHARED_SKILLS),
        (".config/opencode/skills", ".claude/skills", SHARED_SKILLS),
        ".opencode/agents/{}.md",
        merges=True,
    ),
    command_file=CommandFile(".opencode", "commands/handrail.md"),
    mcp=McpConfig(
        ("opencode.jsonc", "opencode.json"),
        "mcp",
        {"type": "local", "command": ["handrail", "mcp"]},
    ),
    headless=True,
    measures_cost="always",
)
