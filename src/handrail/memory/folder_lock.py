"""Locking a folder in the user's project."""

from __future__ import annotations

import fcntl
import os


class FolderLock:
    """An exclusive lock on the folder itself.

    It leaves no file for git to see, and a sandboxed process, which cannot write to `.git`, takes
    the same lock as any other.
    """

    __slots__ = ("_descriptor", "_folder")

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __enter__(self) -> None:
        os.makedirs(self._folder, exist_ok=True)
        self._descriptor = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)
