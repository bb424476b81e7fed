"""Building the code and history indexes in a process that nobody waits for."""

from __future__ import annotations

from handrail.code import dirty_files, history, index
from handrail.core import background, git
from handrail.core.repo import Repo


def build_soon(repo: Repo) -> None:
    """At once for a small project, and otherwise behind the caller."""
    if _is_small(repo):
        _build(repo)
    else:
        start(repo)


def start(repo: Repo) -> None:
    """Does nothing if a build is running, or where the index could not be saved."""
    background.start("handrail.code.background", repo, _lock_path(repo))


def is_running(repo: Repo) -> bool:
    return background.is_running(_lock_path(repo))


def _lock_path(repo: Repo) -> str:
    return repo.worktree_state("index", "background.lock")


def _is_small(repo: Repo) -> bool:
    tracked = dirty_files.listed(repo, "--cached")
    if not index.is_little(repo, tracked):  # before looking for untracked files, which takes longer
        return False
    most = history.MOST_COMMITS_IN_PASSING
    commits = int(git.maybe(repo, "rev-list", "--count", f"-n{most + 1}", "HEAD", "--") or 0)
    untracked = dirty_files.listed(repo, "--others", "--exclude-standard")
    return commits <= most and index.is_little(repo, tracked + untracked)


def _build(repo: Repo) -> None:
    with history.History(repo), index.CodeIndex(repo):
        pass


if __name__ == "__main__":
    _build(background.begin())
