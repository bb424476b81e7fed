"""Running one of our modules in a process that nobody waits for."""

from __future__ import annotations

import fcntl
import os
import sys

from handrail.core import files, repo
from handrail.core.repo import Repo

_NICENESS = 10


def start(module: str, where: Repo, lock_path: str) -> None:
    """Does nothing while the last one with this lock runs, or where nothing could be saved."""
    import subprocess

    try:
        with open(files.open_private(lock_path, os.O_RDWR), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            quiet = subprocess.DEVNULL
            subprocess.Popen(
                # -P: a `handrail` folder in the project must not stand in for the installed one.
                [sys.executable, "-P", "-m", module, where.root],
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
                pass_fds=[lock.fileno()],  # so it counts as running before Python has started
            )
    except OSError as error:
        if not (isinstance(error, BlockingIOError) or files.is_forbidden(error)):
            raise


def is_running(lock_path: str) -> bool:
    try:
        with open(lock_path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def begin() -> Repo:
    """For the started module: give way to the user's work, and find the repository."""
    os.nice(_NICENESS)
    return repo.require(sys.argv[1])
