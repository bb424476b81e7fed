"""Gemini CLI."""

from __future__ import annotations

import os

from handrail.core.repo import Repo
from handrail.harnesses import trust
from handrail.harnesses.gemini import transcript
from handrail.harnesses.hook_config import (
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
from handrail.harnesses.readers import AGENTS, IgnoreFile, Reader
from handrail.harnesses.trust import TRUSTED, Trust

_SETTINGS = ".gemini/settings.json"
_SKILLS = (".gemini/skills", SHARED_SKILLS)

HOOKS = HookConfig(
    "gemini",
    _SETTINGS,
    "groups",
    {
        "SessionStart": "session-start",
        "BeforeAgent": "prompt-submit",
        "BeforeTool": "pre-tool-use",
        "AfterTool": "post-tool-use",
        "PreCompress": "pre-compact",
        "AfterAgent": "stop",
        "SessionEnd": "session-end",
    },
    ticks=1000,
    named=True,
)
INSTRUCTIONS = Reader(
    "gemini",
    files=("GEMINI.md",),
    user_files=(".gemini/GEMINI.md",),
    user_folder=("GEMINI_CLI_HOME", ""),
    imports_in=("GEMINI.md", AGENTS),
    bridges=("GEMINI.md",),
    names_setting=(_SETTINGS, ("context", "fileName")),
)


def _trust(repo: Repo) -> Trust:
    user = INSTRUCTIONS.user_path(_SETTINGS)
    path, enabled = trust.first_setting([repo.path(_SETTINGS), user], "hooksConfig", "enabled")
    if enabled is False:
        return trust.switched_off("hooksConfig", path)
    asks = read_settings(user).get(["security", "folderTrust", "enabled"]) is not False
    if not asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return TRUSTED
    default = INSTRUCTIONS.user_path(".gemini/trustedFolders.json")
    listed = read_settings(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or default)
    rules = [
        (len(folder), level)
        for folder, level in listed.get([]).items()
        if trust.covers(os.path.dirname(folder) if level == "TRUST_PARENT" else folder, repo)
    ]
    if rules and max(rules)[1] != "DO_NOT_TRUST":
        return TRUSTED
    return trust.folder_untrusted("Start `gemini` here and trust it.")


HARNESS = Harness(
    "gemini",
    "Gemini CLI",
    programs=("gemini",),
    marks=(".gemini", "GEMINI.md"),
    user_marks=(".gemini",),
    tested_versions=("0.72.0",),
    hooks=HOOKS,
    user_hooks=HOOKS.file,
    read_trust=_trust,
    instructions=INSTRUCTIONS,
    ignore_file=IgnoreFile(".geminiignore", "gemini", always=True, order=3),
    skills=Loader(_SKILLS, _SKILLS, ".gemini/agents/{}.md", merges=True),
    command_file=CommandFile(".gemini", "commands/handrail.toml", "{{args}}"),
    mcp=McpConfig((_SETTINGS,)),
    transcripts=Transcripts(
        ".gemini/tmp",
        "*/chats/session-*-{short}.jsonl",
        transcript.contents,
        transcript.whole_usage,
        is_header=lambda record: "projectHash" in record,
    ),
    headless=True,
    variables=("GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"),
)
