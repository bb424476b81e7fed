"""Building the code and history indexes in a process that nobody waits for."""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys

from handrail.code import dirty_files, history, index
from handrail.core import files, git, repo
from handrail.core.repo import Repo

_NICENESS = 10


def build_soon(repo: Repo) -> None:
    """At once for a small project, and otherwise behind the caller."""
    if _is_small(repo):
        _build(repo)
    else:
        start(repo)


def start(repo: Repo) -> None:
    """Does nothing if a build is running, or where the index could not be saved."""
    try:
        with open(files.open_private(_lock_path(repo), os.O_RDWR), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            quiet = subprocess.DEVNULL
            subprocess.Popen(
                # -P: a `handrail` folder in the project must not stand in for the installed one.
                [sys.executable, "-P", "-m", __name__, repo.root],
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
                pass_fds=[lock.fileno()],  # so it counts as running before Python has started
            )
    except OSError as error:
        if not (isinstance(error, BlockingIOError) or files.is_forbidden(error)):
            raise


def is_running(repo: Repo) -> bool:
    try:
        with open(_lock_path(repo), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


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
    os.nice(_NICENESS)
    _build(repo.require(sys.argv[1]))
