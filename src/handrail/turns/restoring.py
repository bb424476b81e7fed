"""Putting stored files back into the worktree, never through a link and never over the unknown."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Collection, Iterable

from handrail.core import files, snapshots
from handrail.core.repo import Repo
from handrail.turns.history import Change

_STAGING = files.TEMPORARY.format("rewind")
"""One rewind runs at a time, so the next one knows what a killed one may have left."""


def obstacle(repo: Repo, path: str, leaving: Collection[str]) -> str:
    """Why no file can be put at this path once those `leaving` have gone; empty when one can."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        above = "/".join(parts[:depth])
        if above in leaving or not (kind := _kind(repo, above)):
            return ""
        if not stat.S_ISDIR(kind):
            return f"{above} is now a {'link' if stat.S_ISLNK(kind) else 'file'}"
    kind = _kind(repo, path)
    if stat.S_ISDIR(kind):
        return "" if _empties(repo, path, leaving) else "a folder with other files is in its place"
    is_plain = not kind or stat.S_ISREG(kind) or stat.S_ISLNK(kind)
    return "" if is_plain else "something other than a file is in its place"


def _kind(repo: Repo, path: str) -> int:
    try:
        return stat.S_IFMT(os.lstat(repo.path(path)).st_mode)
    except OSError:
        return 0


def _empties(repo: Repo, folder: str, leaving: Collection[str]) -> bool:
    inside = (f"{folder}/{name}" for name in os.listdir(repo.path(folder)))
    return all(
        _empties(repo, path, leaving) if stat.S_ISDIR(_kind(repo, path)) else path in leaving
        for path in inside
    )


def stamp(repo: Repo, path: str) -> str:
    """Changes when the file or link does. Empty for a folder, and behind a link."""
    full = repo.path(path)
    if os.path.realpath(os.path.dirname(full)) != os.path.dirname(full):
        return ""
    try:
        status = os.lstat(full)
    except OSError:
        return ""
    # Not the change time, which moves when another name of the same file is replaced.
    found = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
    return "" if stat.S_ISDIR(status.st_mode) else found


def delete(repo: Repo, path: str) -> None:
    """With the folders that this leaves empty, as git does."""
    os.unlink(repo.path(path))
    with contextlib.suppress(OSError):
        while (path := os.path.dirname(path)) and repo.path(path) != os.getcwd():
            os.rmdir(repo.path(path))


def write(repo: Repo, step: Change, data: bytes, permissions: int) -> None:
    """A kill leaves the old file or the new one. With `permissions` 0, they are the usual ones."""
    assert step.new
    full, mode = repo.path(step.path), step.new[0]
    os.makedirs(os.path.dirname(full), exist_ok=True)
    if stat.S_ISDIR(_kind(repo, step.path)):
        for folder, _, _ in os.walk(full, topdown=False):
            os.rmdir(folder)
    staging = os.path.join(os.path.dirname(full), _STAGING)
    if mode == snapshots.LINK:
        files.remove(staging)
        os.symlink(os.fsdecode(data), staging)
        os.replace(staging, full)
        return
    if not permissions:
        os.umask(mask := os.umask(0o077))
        plain = step.permissions & 0o666 or 0o666 & ~mask
        permissions = plain | (plain & 0o444) >> 2 if mode == snapshots.EXECUTABLE else plain
    files.write_atomic(full, data, mode=permissions, durable=False, staging=staging)


def clear_leftovers(repo: Repo, paths: Iterable[str]) -> None:
    """What `write` left beside these paths when it was killed."""
    for staging in {os.path.join(os.path.dirname(path), _STAGING) for path in paths}:
        if stamp(repo, staging):
            delete(repo, staging)
