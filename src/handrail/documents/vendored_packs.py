"""Vendored packs: `.handrail/packs/<name>/`, pinned by digest in `handrail.toml`."""

from __future__ import annotations

import hashlib
import os

from handrail.core import files
from handrail.core.paths import PACKS
from handrail.edits.changes import Plan
from handrail.formatting import meaning


def contents(folder: str | os.PathLike[str]) -> list[str]:
    """The pack's files, from its own folder, in sorted order."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        # Finder leaves its file in any folder that was opened, on one machine only.
        found += [os.path.join(parent, name) for name in names if name != ".DS_Store"]
    return sorted(os.path.relpath(path, folder) for path in found if os.path.isfile(path))


def planned_contents(plan: Plan, folder: str) -> list[str]:
    """A folder's files, from the repository's root, as they will be once the plan is applied."""
    names = {f"{folder}/{name}" for name in contents(plan.repo.path(folder))}
    for change in plan.changes:
        if (name := plan.name(change)).startswith(f"{folder}/"):
            if change.after is None:
                names.discard(name)
            else:
                names.add(name)
    return sorted(names)


def mismatch(plan: Plan, name: str, pinned: str) -> str:
    """How a vendored pack differs from its pin; empty when it does not."""
    if not (content := _planned(plan, name)):
        return "the pack is pinned but not here"
    found = digest_of(content)
    return "" if found == pinned else f"its digest is {found[:12]}, and the pin is {pinned[:12]}"


def meaning_of(plan: Plan, name: str) -> str:
    """A digest of a vendored pack that formatters do not change."""
    content = _planned(plan, name)
    return digest_of({path: meaning.digest(path, data).encode() for path, data in content.items()})


def _planned(plan: Plan, name: str) -> dict[str, bytes]:
    folder = f"{PACKS}/{name}"
    paths = planned_contents(plan, folder) if plan.repo.relative(folder) else []
    return {path[len(folder) + 1 :]: plan.read_bytes(path) or b"" for path in paths}


def digest(folder: str | os.PathLike[str]) -> str:
    """40 hex digits of SHA-256 over each file as `<path>:<size>:` and its bytes."""
    return digest_of(
        {name: files.read_bytes(os.path.join(folder, name)) or b"" for name in contents(folder)}
    )


def digest_of(content: dict[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, data in sorted(content.items()):
        total.update(os.fsencode(f"{name}:{len(data)}:") + data)
    return total.hexdigest()[:40]
