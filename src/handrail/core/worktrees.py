"""Linked worktrees that Handrail makes, for a slice or an unattended goal."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from handrail.core import git, repo
from handrail.core.errors import Refused
from handrail.core.repo import Repo


def place(origin: Repo, name: str) -> str:
    """Beside the repository, not inside it, where agents would load both sets of instructions."""
    main = repo.at(os.path.dirname(origin.common_dir)) or origin
    return os.path.join(f"{main.root}.worktrees", name)


def on_branch(origin: Repo, branch: str) -> Repo | None:
    return next((found for found in origin.worktrees() if found.branch() == branch), None)


def require_free(origin: Repo, path: str, branch: str, start: str = "HEAD") -> None:
    """Refuse, before anything is made, what `creating` could not do."""
    if git.commit(origin, start) is None:
        raise Refused(
            "no-commit",
            f"`{start}` names no commit, and a worktree has to start from one.",
            hint="Commit your work first, or name another commit.",
        )
    if git.commit(origin, f"refs/heads/{branch}"):
        raise Refused(
            "branch-exists",
            f"The branch {branch} already exists.",
            hint=f"Remove its worktree, if it has one, then run `git branch -d {branch}`.",
        )
    if os.path.lexists(path):
        raise Refused("path-exists", f"{path} already exists.", hint="Move it away or remove it.")


@contextmanager
def creating(origin: Repo, path: str, branch: str, start: str = "HEAD") -> Iterator[Repo]:
    """Make a worktree on a new branch. If setting it up in the block fails, both are removed."""
    require_free(origin, path, branch, start)
    git.run(origin, "worktree", "add", "-q", "--no-track", "-b", branch, "--", path, start)
    try:
        yield repo.require(path)
    except BaseException:
        git.call(origin, "worktree", "remove", "--force", path)
        git.call(origin, "branch", "-D", branch)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        raise
