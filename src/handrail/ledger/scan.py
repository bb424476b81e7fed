"""Finding the segment files and whether each has changed, with as few system calls as can be sure.

Other tools and people append to segments too, so every file is looked at. A folder is listed again
only when it has changed, which is what keeps a ledger of thousands of sessions quick.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable

from handrail.core import files

# A file system's clock is coarse: a file made just after a listing may leave its folder's time as
# it was. So a listing is trusted only if the folder was already this old.
SETTLES_NS = 2_000_000_000


class Listing:
    """`files` has each segment's stamp, and `folders` the change time at which each was listed."""

    def __init__(self, roots: list[bytes], files: Iterable[bytes], folders: dict[bytes, int]):
        inside = tuple(root + b"/" for root in roots)
        self.files: dict[bytes, str] = {}
        self.folders: dict[bytes, int] = {}
        self.unreadable: list[str] = []
        self._known = folders
        self._paths = {path for path in files if path.startswith(inside)}
        self._pending = {*roots, *(path for path in folders if path.startswith(inside))}
        self._trusted_before = time.time_ns() - SETTLES_NS
        while self._pending:
            try:
                self._visit(folder := self._pending.pop())
            except FileNotFoundError:
                continue
            except OSError:
                self.unreadable.append(os.fsdecode(folder))
        self.add(self._paths)

    def add(self, paths: Iterable[bytes]) -> None:
        for path in paths:
            try:
                self.files[path] = files.stamp(os.stat(path))
            except OSError as error:
                if not isinstance(error, FileNotFoundError) or os.path.islink(path):
                    self.files[path] = ""  # reading it will say what is wrong

    def _visit(self, folder: bytes) -> None:
        changed = os.stat(folder).st_ctime_ns
        self.folders[folder] = changed if changed < self._trusted_before else 0
        if self._known.get(folder) == changed:
            return
        for entry in os.scandir(folder):
            if not entry.is_dir(follow_symlinks=False):
                if entry.name.endswith(b".jsonl"):
                    self._paths.add(entry.path)
            elif entry.path not in self.folders:
                self._pending.add(entry.path)


def growth(before: str, now: str) -> int:
    """How many bytes are to be read of a file whose stamp has changed so."""
    (old_inode, old_size), (inode, size) = map(_inode_and_size, (before, now))
    return size - old_size if inode == old_inode and size > old_size else size


def _inode_and_size(stamp: str) -> tuple[str, int]:
    inode, size, *_ = [*stamp.split(":"), ""]
    return inode, int(size or 0)


def holding(paths: list[bytes], subject: str | None, session: str | None) -> list[bytes]:
    """The segments that may hold what Handrail wrote in a session, or else about a subject."""
    if session is not None:
        folder = os.fsencode(f"/{files.safe_name(session)}/")
        return [path for path in paths if folder in path]
    written = json.dumps(subject).encode()
    readable = (path for path in paths if os.access(path, os.R_OK))
    return [path for path in readable if written in (files.read_bytes(os.fsdecode(path)) or b"")]
