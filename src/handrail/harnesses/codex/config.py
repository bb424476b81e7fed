"""Codex."""

from __future__ import annotations

import hashlib
import json
import os
from typing import TYPE_CHECKING

from handrail.core import files
from handrail.core.repo import Repo
from handrail.harnesses import trust
from handrail.harnesses.codex import transcript
from handrail.harnesses.hook_config import (
    PASCAL_CASE_EVENTS,
    PROGRAM,
    HookConfig,
    read_settings,
)
from handrail.harnesses.model import SHARED_SKILLS, Harness, Loader, McpConfig, Transcripts
from handrail.harnesses.readers import AGENTS, Reader
from handrail.harnesses.trust import TRUSTED, Trust

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_CONFIG = ".codex/config.toml"
_SKILLS = (".codex/skills", SHARED_SKILLS)

HOOKS = HookConfig(
    "codex",
    ".codex/hooks.json",
    "groups",
    PASCAL_CASE_EVENTS,
    searches_upwards=True,
    programs=(PROGRAM,),  # any change to an entry would void the owner's approval of it
)
INSTRUCTIONS = Reader(
    "codex",
    files=("AGENTS.override.md",),
    fallbacks=((AGENTS, ("AGENTS.override.md",)),),
    user_files=(".codex/AGENTS.md",),
    user_folder=("CODEX_HOME", ".codex/"),
    user_override=".codex/AGENTS.override.md",
    subfolders_on_read=False,
    cap=32_768,
)
TRANSCRIPTS = Transcripts(
    ".codex/sessions",
    "*/*/*/rollout-*-{id}.jsonl",
    transcript.contents,
    transcript.usage,
    is_header=lambda record: record.get("type") == "session_meta",
)


def main_checkout(repo: Repo) -> str:
    linked = repo.git_dir != repo.common_dir and os.path.basename(repo.common_dir) == ".git"
    return os.path.dirname(repo.common_dir) if linked else repo.root


def approval_hashes(repo: Repo) -> dict[str, str]:
    """In a linked worktree Codex reads the hooks of the main checkout."""
    return approval_hashes_in(os.path.join(main_checkout(repo), HOOKS.file))


def approval_hashes_in(path: str) -> dict[str, str]:
    """For each entry that is exactly ours, the key and the hash that Codex's approval stores."""
    registered, hashes = read_settings(path).get(["hooks"]), {}
    if not isinstance(registered, dict):
        return {}
    for name, event in HOOKS.events.items():
        label = "".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:]
        for at, entry in HOOKS.our_entries(registered.get(name)):
            line = HOOKS.line_of(entry)
            if len(at) != 3 or not (line == HOOKS.command(event) or " --scope user " in line):
                continue
            identity = registered[name][at[0]] | {"event_name": label}
            identity["hooks"] = [{"async": False, "timeout": 600} | entry]
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            digest = hashlib.sha256(text.encode()).hexdigest()
            hashes[f"{path}:{label}:{at[0]}:{at[2]}"] = f"sha256:{digest}"
    return hashes


def _settings() -> Payload:
    import tomllib  # every stop loads this module

    path = INSTRUCTIONS.user_path(_CONFIG)
    return tomllib.loads(files.decode(files.read_bytes(path) or b"", path))


def _switched_off(config: Payload) -> Trust | None:
    is_off = config.get("features", {}).get("hooks") is False
    return trust.switched_off("features.hooks", INSTRUCTIONS.user_path(_CONFIG)) if is_off else None


def _user_trust(repo: Repo) -> Trust:
    config, hashes = _settings(), approval_hashes_in(INSTRUCTIONS.user_path(HOOKS.file))
    return _switched_off(config) or _approval(config, hashes)


def _trust(repo: Repo) -> Trust:
    config = _settings()
    if off := _switched_off(config):
        return off
    if not (hashes := approval_hashes(repo)):
        remedy = f"Run `handrail agent-hooks install --harness codex` in {main_checkout(repo)}."
        return Trust(False, "it reads the main checkout's hooks, and ours are not there", remedy)
    projects = {os.path.realpath(name): v for name, v in config.get("projects", {}).items()}
    project = projects.get(repo.root) or projects.get(main_checkout(repo), {})
    if project.get("trust_level") != "trusted":
        remedy = "Start `codex` here, trust the folder, then approve the hooks with /hooks."
        return trust.folder_untrusted(remedy)
    return _approval(config, hashes)


def _approval(config: Payload, hashes: dict[str, str]) -> Trust:
    states = config.get("hooks", {}).get("state", {})
    waiting = [
        key
        for key, digest in hashes.items()
        if states.get(key, {}).get("trusted_hash") != digest or states[key].get("enabled") is False
    ]
    if waiting:
        why = f"{len(waiting)} of its {len(hashes)} entries are not approved"
        return Trust(
            False, why, "Start `codex` here and approve them with /hooks.", lacks_consent=True
        )
    return TRUSTED


HARNESS = Harness(
    "codex",
    "Codex",
    programs=("codex",),
    marks=(".codex",),
    user_marks=(".codex",),
    tested_versions=("0.177.3",),
    hooks=HOOKS,
    user_hooks=HOOKS.file,
    read_trust=_trust,
    read_user_trust=_user_trust,
    instructions=INSTRUCTIONS,
    skills=Loader(_SKILLS, _SKILLS, ".codex/agents/{}.toml", describes=False),
    mcp=McpConfig(
        (_CONFIG,),
        "mcp_servers",
        {
            "command": "handrail",
            "args": ["mcp"],
            # Unattended, it cancels a call that is not approved in advance.
            "default_tools_approval_mode": "approve",
            "tools.remember.approval_mode": "prompt",  # the one tool that writes
            # It drops, without a word, a server that is slow to start on a busy machine.
            "startup_timeout_sec": 60,
        },
    ),
    transcripts=TRANSCRIPTS,
    headless=True,
    variables=("CODEX_THREAD_ID",),
)
