"""The goal that binds this worktree, from one small file. Safe on the hook's hot path."""

from __future__ import annotations

import os

from handrail.core import files, globs, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handrail.core.repo import Repo

SUMMARY = "goal.json"
ACTIVE = ("running", "waiting")
TERMINAL = ("complete", "failed", "aborted", "superseded")
EDIT, OTHER = b"e", b"t"


class Running:
    """A summary of the run, written with every change to it. It never decides a verdict."""

    __slots__ = ("_repo", "_values", "id", "policies", "session", "status", "title")

    def __init__(self, repo: Repo, values: dict[str, Any]) -> None:
        self._repo = repo
        self._values = values
        self.id: str = values["id"]
        self.title: str = values["title"]
        self.status: str = values["status"]
        self.session: str = values["session"]
        """The session that is held; empty when none is."""
        self.policies: dict[str, str] = values["policies"]

    @property
    def patterns(self) -> list[str]:
        """Every glob under which something is protected."""
        return [*self._values["protect"], *self._values["existing"]]

    @property
    def briefed(self) -> bool:
        return bool(self._values["briefed"])

    def is_offered_to(self, session: str) -> bool:
        return session in self._values["offered"]

    def protects(self, path: str) -> bool:
        """Whether the whole file at this path, from the repository's root, must stay as it is."""
        if not globs.matches_any(self.patterns, path):
            return False
        from handrail.core import tree

        if tree.is_cache(path):
            return False
        if globs.matches_any(self._values["protect"], path):
            return True
        baseline = state.load_cache(folder(self._repo, self.id, "baseline.json"))
        return any(globs.matches(path, known) for known in baseline.get("protected", ()))

    def departs(self, path: str) -> bool:
        """Whether this protected path differs from the baseline. It reads the files."""
        from handrail.goals import protection

        baseline = state.load_cache(folder(self._repo, self.id, "baseline.json"))
        before = {k: v for k, v in baseline.get("protected", {}).items() if globs.matches(path, k)}
        return protection.snapshot(self._repo, [path]) != before


def folder(repo: Repo, *parts: str) -> str:
    """A path in this worktree's runs, which have a folder for each goal."""
    return repo.worktree_state("goals", *parts)


def current(repo: Repo) -> Running | None:
    """The run that has not ended, if there is one."""
    found = watched(repo)
    return found if found and found.status not in TERMINAL else None


def watched(repo: Repo) -> Running | None:
    """Like `current`, but also a run that was proven in the middle of a turn that still goes on."""
    try:
        return Running(repo, state.load_cache(repo.worktree_state(SUMMARY)))
    except KeyError:
        return None


def note_tool_call(repo: Repo, goal_id: str, sort: bytes) -> None:
    """One byte a call, so the file's size counts them and its time is that of the last."""
    descriptor = files.open_private(folder(repo, goal_id, "tools"), os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, sort)
    finally:
        os.close(descriptor)


def tool_calls(repo: Repo, goal_id: str) -> bytes:
    return files.read_bytes(folder(repo, goal_id, "tools")) or b""


def last_tool_call_ms(repo: Repo, goal_id: str) -> int:
    try:
        return os.stat(folder(repo, goal_id, "tools")).st_mtime_ns // 1_000_000
    except FileNotFoundError:
        return 0
