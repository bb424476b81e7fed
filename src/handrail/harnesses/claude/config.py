"""Claude Code."""

from __future__ import annotations

from handrail.core.repo import Repo
from handrail.harnesses import trust
from handrail.harnesses.claude import transcript
from handrail.harnesses.hook_config import (
    PASCAL_CASE_EVENTS,
    HookConfig,
)
from handrail.harnesses.model import CommandFile, Harness, Loader, McpConfig, Transcripts
from handrail.harnesses.readers import AGENTS, DenyList, Reader, RuleFolder
from handrail.harnesses.trust import TRUSTED, Trust

_MEMORY_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")

HOOKS = HookConfig(
    "claude",
    ".claude/settings.json",
    "groups",
    PASCAL_CASE_EVENTS | {"PostToolUseFailure": "post-tool-failure"},
    local_file=".claude/settings.local.json",
    start_variable="CLAUDE_PROJECT_DIR",
)
INSTRUCTIONS = Reader(
    "claude",
    files=("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/*.md", "CLAUDE.local.md"),
    fallbacks=((AGENTS, _MEMORY_FILES),),
    user_files=(".claude/CLAUDE.md",),
    user_folder=("CLAUDE_CONFIG_DIR", ".claude/"),
    imports_in=(*_MEMORY_FILES, ".claude/rules/*.md"),
    imports_above_start=False,
    # Copilot follows an import in CLAUDE.md, but not one in the rules folder.
    bridges=("CLAUDE.md", ".claude/rules/handrail.md"),
    private_bridge="CLAUDE.local.md",
    rule_folders=(RuleFolder(".claude/rules", ".md", "paths"),),
)


def _settings(repo: Repo) -> list[str]:
    """The strongest first."""
    return [*map(repo.path, reversed(HOOKS.files)), INSTRUCTIONS.user_path(HOOKS.file)]


def _trust(repo: Repo) -> Trust:
    path, off = trust.first_setting(_settings(repo), "disableAllHooks")
    return trust.switched_off("disableAllHooks", path) if off else TRUSTED


def _plugin_setting(repo: Repo) -> str:
    path, enabled = trust.first_setting(_settings(repo), "enabledPlugins", "handrail@handrail")
    return path if enabled is True else ""


HARNESS = Harness(
    "claude",
    "Claude Code",
    programs=("claude",),
    marks=(".claude", "CLAUDE.md"),
    user_marks=(".claude", ".claude.json"),
    tested_versions=("2.1.358",),
    hooks=HOOKS,
    user_hooks=HOOKS.file,
    read_trust=_trust,
    read_user_trust=_trust,
    plugin_setting=_plugin_setting,
    instructions=INSTRUCTIONS,
    deny_list=DenyList(HOOKS.file, "claude", ("permissions", "deny"), "Read({})"),
    skills=Loader((".claude/skills",), (".claude/skills",), ".claude/agents/{}.md"),
    command_file=CommandFile(".claude", "commands/handrail.md", is_skill=True),
    status_line_file=HOOKS.local_file,
    mcp=McpConfig((".mcp.json",)),
    transcripts=Transcripts(
        ".claude/projects", "*/{id}.jsonl", transcript.contents, transcript.usage
    ),
    headless=True,
    measures_cost="headless",
    variables=("CLAUDE_PROJECT_DIR", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"),
)
