"""GitHub Copilot CLI."""

from __future__ import annotations

from handrail.core.repo import Repo
from handrail.harnesses import trust
from handrail.harnesses.copilot import transcript
from handrail.harnesses.hook_config import (
    CAMEL_CASE_EVENTS,
    HookConfig,
    read_settings,
)
from handrail.harnesses.model import (
    SHARED_SKILLS,
    CommandFile,
    Harness,
    Loader,
    McpConfig,
    Transcripts,
)
from handrail.harnesses.readers import AGENTS, Reader, RuleFolder
from handrail.harnesses.trust import TRUSTED, Trust

HOOKS = HookConfig(
    "copilot",
    ".github/hooks/handrail.json",
    "list",
    CAMEL_CASE_EVENTS
    | {
        "userPromptSubmitted": "prompt-submit",
        "subagentStart": "subagent-start",
        "agentStop": "stop",
    },
    searches_upwards=True,
    versioned=True,
    command_key="bash",
    timeout_key="timeoutSec",
)
INSTRUCTIONS = Reader(
    "copilot",
    files=(
        ".github/copilot-instructions.md",
        AGENTS,
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        "GEMINI.md",
        ".github/instructions/*.instructions.md",
        ".claude/rules/*.md",
    ),
    user_files=(".copilot/copilot-instructions.md",),
    user_folder=("COPILOT_HOME", ".copilot/"),
    imports_in=(AGENTS, "CLAUDE.md", ".claude/CLAUDE.md"),
    rule_folders=(
        RuleFolder(".github/instructions", ".instructions.md", "applyTo", "quoted"),
        RuleFolder(".claude/rules", ".md", "paths"),
    ),
)


def _trust(repo: Repo) -> Trust:
    config = read_settings(INSTRUCTIONS.user_path(".copilot/config.json"))
    if any(trust.covers(folder, repo) for folder in config.get(["trustedFolders"], [])):
        return TRUSTED
    return trust.folder_untrusted("Start `copilot` here and trust it.")


HARNESS = Harness(
    "copilot",
    "Copilot CLI",
    programs=("copilot",),
    marks=(".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
    user_marks=(".copilot",),
    tested_versions=("1.0.102",),
    hooks=HOOKS,
    user_hooks=".copilot/hooks/handrail.json",
    read_trust=_trust,
    instructions=INSTRUCTIONS,
    skills=Loader(
        (".github/skills", SHARED_SKILLS, ".claude/skills"),
        (".copilot/skills", SHARED_SKILLS),
        ".github/agents/{}.agent.md",
        merges=True,
    ),
    command_file=CommandFile(
        ".github", "skills/handrail/SKILL.md", is_skill=True, also_reads="claude"
    ),
    mcp=McpConfig((".mcp.json",)),
    transcripts=Transcripts(
        ".copilot/session-state",
        "{id}/events.jsonl",
        transcript.contents,
        transcript.usage,
        is_header=lambda record: record.get("type") == "session.start",
    ),
    headless=True,
    variables=("COPILOT_PROJECT_DIR", "COPILOT_CLI"),
)
