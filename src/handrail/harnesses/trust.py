"""Whether a harness will really run the hooks in a repository. Read from its files, unstarted."""

from __future__ import annotations

import hashlib
import json
import os
import tomllib
from typing import Any, NamedTuple

from handrail.core import files
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.harnesses import entries, sites


class Trust(NamedTuple):
    trusted: bool | None
    """None when the harness keeps the answer where it cannot be read."""
    why: str = ""
    remedy: str = ""
    lacks_consent: bool = False
    """Only the owner's yes is missing, which an unattended run gives for itself."""


TRUSTED = Trust(True)


def of(repo: Repo, harness: str) -> Trust:
    reader = {"claude": _claude, "codex": _codex, "gemini": _gemini, "copilot": _copilot}
    if harness not in reader:
        return TRUSTED if harness == "opencode" else Trust(None)
    try:
        return reader[harness](repo)
    except (HandrailError, OSError, ValueError, AttributeError, TypeError) as error:
        return Trust(None, f"its settings cannot be read ({error})")


def _home(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)


def _setting(paths: list[str], *key: str) -> tuple[str, Any]:
    """The first of these files that sets a key, and the value."""
    values = ((path, entries.read(path).get(key)) for path in paths)
    return next(((path, value) for path, value in values if value is not None), ("", None))


def _covers(folder: str, repo: Repo) -> bool:
    return f"{repo.root}/".startswith(os.path.realpath(folder).rstrip("/") + "/")


def _claude(repo: Repo) -> Trust:
    own = [repo.path(place.path) for place in reversed(entries.places("claude"))]
    user = f"{_home('CLAUDE_CONFIG_DIR', '~/.claude')}/settings.json"
    path, off = _setting([*own, user], "disableAllHooks")
    if off:
        return Trust(False, "all hooks are switched off", f"Remove disableAllHooks from {path}.")
    return TRUSTED


def _gemini(repo: Repo) -> Trust:
    home = f"{_home('GEMINI_CLI_HOME', '~')}/.gemini"
    settings = [repo.path(".gemini/settings.json"), f"{home}/settings.json"]
    path, enabled = _setting(settings, "hooksConfig", "enabled")
    if enabled is False:
        return Trust(False, "all hooks are switched off", f"Remove hooksConfig from {path}.")
    asks = _setting(settings[1:], "security", "folderTrust", "enabled")[1] is not False
    if not asks or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return TRUSTED
    listed = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{home}/trustedFolders.json"
    rules = [
        (len(folder), level)
        for folder, level in entries.read(listed).get([]).items()
        if _covers(os.path.dirname(folder) if level == "TRUST_PARENT" else folder, repo)
    ]
    if rules and max(rules)[1] != "DO_NOT_TRUST":
        return TRUSTED
    return Trust(False, "it does not trust this folder", "Start `gemini` here and trust it.", True)


def _copilot(repo: Repo) -> Trust:
    config = entries.read(f"{_home('COPILOT_HOME', '~/.copilot')}/config.json")
    if any(_covers(folder, repo) for folder in config.get(["trustedFolders"], [])):
        return TRUSTED
    return Trust(False, "it does not trust this folder", "Start `copilot` here and trust it.", True)


def main_checkout(repo: Repo) -> str:
    linked = repo.git_dir != repo.common_dir and os.path.basename(repo.common_dir) == ".git"
    return os.path.dirname(repo.common_dir) if linked else repo.root


def codex_hashes(repo: Repo) -> dict[str, str]:
    """For each entry that is exactly ours, the key and the hash that Codex's approval stores.

    In a linked worktree Codex reads the hooks of the main checkout.
    """
    site = sites.SITES["codex"]
    path = os.path.join(main_checkout(repo), site.file)
    registered, hashes = entries.registered(entries.read(path)), {}
    for name, event in site.events.items():
        label = "".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:]
        for at, entry in sites.ours(registered.get(name)):
            if len(at) != 3 or entry.get("command") != sites.command("codex", event):
                continue
            identity = registered[name][at[0]] | {"event_name": label}
            identity["hooks"] = [{"async": False, "timeout": 600} | entry]
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            digest = hashlib.sha256(text.encode()).hexdigest()
            hashes[f"{path}:{label}:{at[0]}:{at[2]}"] = f"sha256:{digest}"
    return hashes


def _codex(repo: Repo) -> Trust:
    path = f"{_home('CODEX_HOME', '~/.codex')}/config.toml"
    config = tomllib.loads(files.decode(files.read_bytes(path) or b"", path))
    if config.get("features", {}).get("hooks") is False:
        return Trust(False, "all hooks are switched off", f"Remove features.hooks from {path}.")
    if not (hashes := codex_hashes(repo)):
        remedy = f"Run `handrail agent-hooks install --harness codex` in {main_checkout(repo)}."
        return Trust(False, "it reads the main checkout's hooks, and ours are not there", remedy)
    projects = {os.path.realpath(name): v for name, v in config.get("projects", {}).items()}
    project = projects.get(repo.root) or projects.get(main_checkout(repo), {})
    if project.get("trust_level") != "trusted":
        remedy = "Start `codex` here, trust the folder, then approve the hooks with /hooks."
        return Trust(False, "it does not trust this folder", remedy, True)
    states = config.get("hooks", {}).get("state", {})
    waiting = [
        key
        for key, digest in hashes.items()
        if states.get(key, {}).get("trusted_hash") != digest or states[key].get("enabled") is False
    ]
    if waiting:
        why = f"{len(waiting)} of its {len(hashes)} entries are not approved"
        return Trust(False, why, "Start `codex` here and approve them with /hooks.", True)
    return TRUSTED
