"""Comparing protected files, and sections of shared files, by their content on disk."""

from __future__ import annotations

import hashlib
import os
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from handrail.core import fastjson, files, globs, tree
from handrail.core.repo import Repo
from handrail.goals.contract import Contract

_SECTION = re.compile(r"([^#]+\.(?:toml|json|ini|cfg|mod))#(.+)")


def snapshot(repo: Repo, patterns: Iterable[str]) -> dict[str, str]:
    """A digest for each matching file, ignored by git or not, and each section that exists."""
    found, wanted = {}, []
    for pattern in patterns:
        if not (match := _SECTION.fullmatch(pattern)):
            wanted.append(pattern)
        elif (text := _section(repo.path(match[1]), match[2])) is not None:
            found[pattern] = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    folders = [""] if wanted else []
    while folders:
        for entry in list(os.scandir(repo.path(folder := folders.pop()))):
            path = folder + entry.name
            if entry.name == ".git" or entry.name in tree.CACHES or _is_ours(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders += [path + "/"] * any(globs.may_match_below(p, path) for p in wanted)
            elif globs.matches_any(wanted, path):
                digest = hashlib.sha256()
                if entry.is_file():
                    with open(entry, "rb") as file:
                        digest = hashlib.file_digest(file, "sha256")
                digest.update(os.fsencode(os.readlink(entry)) if entry.is_symlink() else b"")
                found[path] = digest.hexdigest()
    return found


def _is_ours(path: str) -> bool:
    return path in (".handrail/local", ".handrail/goals")


def _section(path: str, name: str) -> str | None:
    text = (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")
    if path.endswith((".ini", ".cfg")):
        pattern = rf"(?ms)^\[{re.escape(name)}\].*?(?=^\[|\Z)"
        return "".join(re.findall(pattern, text)).strip() or None
    if path.endswith(".mod"):
        return "".join(re.findall(rf"(?m)^\s*{re.escape(name)}\s*(\([^)]*\)|.*)", text)) or None
    try:
        value: Any = tomllib.loads(text) if path.endswith(".toml") else fastjson.loads(text or "{}")
    except ValueError:
        return text
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return None if value is None else repr(value)


def baseline(repo: Repo, contract: Contract) -> dict[str, dict[str, str]]:
    diffs = {
        c.id: snapshot(repo, c.check.paths) for c in contract.criteria if c.check.kind == "diff"
    }
    return diffs | {"protected": snapshot(repo, (*contract.protect, *contract.protect_existing))}


def differences(before: dict[str, str], now: dict[str, str]) -> dict[str, str]:
    return {
        path: "added" if path not in before else "changed" if path in now else "deleted"
        for path in sorted(before.keys() | now.keys())
        if before.get(path) != now.get(path)
    }


def violations(repo: Repo, contract: Contract, before: dict[str, str]) -> list[str]:
    now = snapshot(repo, (*contract.protect, *contract.protect_existing))
    return [
        f"{path} is protected, and was {how}"
        for path, how in differences(before, now).items()
        if how != "added" or path in contract.protect or globs.matches_any(contract.protect, path)
    ]
