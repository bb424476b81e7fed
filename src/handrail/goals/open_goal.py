"""What every tool call needs to know about the open goal, from one small file. Hot path."""

from __future__ import annotations

import os

from handrail.core import files, state
from handrail.goals.constants import ACTIVE, CALLS_FILE, RUNS_FOLDER, SILENCE_SECONDS, SUMMARY_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handrail.core.repo import Repo
    from handrail.goals.model import Run, RunBase, Summary


class OpenGoal:
    """The goal that is open in a worktree: active, or stopped and not yet ended."""

    def __init__(self, repo: Repo, summary: Summary) -> None:
        self.repo = repo
        self._protect = summary["protect"]
        self._existing = summary["protectExisting"]
        self._baseline: dict[str, str] | None = None
        self.id = summary["id"]
        self.title = summary["title"]
        self.status = summary["status"]
        self.session = summary["session"]
        self.vacant = summary["vacant"]
        self.defers_questions = summary["defersQuestions"]
        self.policies = summary["policies"]

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    def protects(self, path: str) -> bool:
        from handrail.core import globs

        any_case = self.repo.ignores_case()
        wholly = globs.matches_any(self._protect, path, any_case=any_case)
        if not (wholly or globs.matches_any(self._existing, path, any_case=any_case)):
            return False
        from handrail.goals import protect

        if protect.is_exempt(path):
            return False
        return wholly or any(
            globs.matches(path, known, any_case=any_case) for known in self.baseline()
        )

    def baseline(self) -> dict[str, str]:
        """Each protected file's digest at the start."""
        from handrail.goals import store

        if self._baseline is None:
            run = store.load(self.repo, self.id)
            snapshot = store.baseline(self.repo, run)["protected"] if run else {}
            self._baseline = {path: known[0] for path, known in snapshot.items()}
        return self._baseline

    def way_back(self, path: str) -> str:
        """The command that puts a protected file back, if there is one."""
        from handrail.goals import store, way_back

        run = store.load(self.repo, self.id)
        return way_back.command(self.repo, run, path) if run else ""


def current(repo: Repo) -> OpenGoal | None:
    summary: Any = state.load_cache(repo.worktree_state(SUMMARY_FILE), id=str, policies=dict)
    if not summary and has_runs(repo):
        from handrail.goals import store

        summary = store.summarise(repo)
    try:
        return OpenGoal(repo, summary) if summary and summary["id"] else None
    except KeyError:
        return None


def held_elsewhere(repo: Repo, session: str) -> OpenGoal | None:
    """The active goal that holds this session in another worktree of the clone."""
    found = filter(None, map(current, repo.worktrees()[1:] if session else ()))
    return next((goal for goal in found if goal.active and goal.session == session), None)


def has_runs(repo: Repo) -> bool:
    """Whether a goal was ever started in this worktree."""
    return os.path.isdir(repo.worktree_state(RUNS_FOLDER))


def note_call(repo: Repo, *, tool: bool = True) -> None:
    """The file's size counts the holder's tool calls, and its time says when it was last heard."""
    descriptor = files.open_private(repo.worktree_state(CALLS_FILE), os.O_WRONLY | os.O_APPEND)
    try:
        if tool:
            os.write(descriptor, b".")
        else:
            os.utime(descriptor)
    finally:
        os.close(descriptor)


def calls(repo: Repo) -> tuple[int, float]:
    """How many tool calls holders have made, and when one was last heard from."""
    try:
        status = os.stat(repo.worktree_state(CALLS_FILE))
    except FileNotFoundError:
        return 0, 0.0
    return status.st_size, status.st_mtime


def has_left(run: Run) -> bool:
    """Whether the goal's session has ended, or has died without saying so."""
    from handrail.harnesses import processes

    lives_in = run.get("processes")
    return run["vacant"] or bool(lives_in and processes.have_ended(lives_in))


def idle_since(repo: Repo, run: RunBase, now: int, *, arriving: bool = False) -> int | None:
    """When a turn that sent no stop was last heard from, once it is plain that it is over.

    It is when a prompt is `arriving`, and after a long silence that no check or wait explains.
    """
    heard = int(calls(repo)[1] * 1000)
    is_over = arriving or (run["status"] == "running" and now - heard > SILENCE_SECONDS * 1000)
    return heard if heard and is_over and not run.get("driven") else None
