"""Removing what has served its turn, once a day, in a process that no hook waits for.

Each step may be cut off or fail at any point, and is simply taken again the next day.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial

from handrail.core import background, clock, files, settings, state
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.harnesses import health
from handrail.harnesses.events import Event
from handrail.ledger.writer import Ledger

LAST_RUN = "housekeeping.json"
LOCK = "housekeeping.lock"
_DAY_MS = 86_400_000
_KEPT_DAYS = 30
_RETIRED_INDEXES = ("work", "documents")


def session_start(event: Event) -> None:
    mark, now = event.repo.clone_state(LAST_RUN), clock.now_ms()
    last = state.load_cache(mark, at=int).get("at") or _first_written(event.ledger)
    if abs(now - last) > _DAY_MS:
        state.save_cache(mark, {"at": now})
        background.start("handrail.setup.housekeeping", event.repo, event.repo.clone_state(LOCK))


def _first_written(ledger: Ledger) -> int:
    """A workspace's lock is made with its first record, and never written to."""
    return _written(os.path.join(ledger.folder, "lock")) or clock.now_ms()


def _written(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns // 1_000_000
    except OSError:
        return 0


def run(repo: Repo) -> None:
    for step in _steps(repo):
        try:
            step()
        except (HandrailError, OSError) as error:  # the others may still make room on a full disk
            health.note_failure(repo, "housekeeping", error)


def _steps(repo: Repo) -> Iterator[Callable[[], None]]:
    """Those that only delete come first, since they need no room."""
    from handrail.goals import open_goal, store
    from handrail.memory.chat import retention
    from handrail.memory.lessons import expiry

    ledger = Ledger(settings.last_good(repo)[0].workspace, repo=repo)
    long_ago = clock.now_ms() - _KEPT_DAYS * _DAY_MS
    for worktree in repo.worktrees():
        yield partial(state.forget_old, worktree.worktree_state("told"), days=_KEPT_DAYS)
        yield partial(_forget_turnless_sessions, worktree, long_ago)
        yield partial(_drop_retired_indexes, worktree)
        yield partial(_drop_torn_writes, worktree.worktree_state())
        if open_goal.has_runs(worktree):
            yield partial(store.drop_leftovers, worktree, before_ms=long_ago)
    yield partial(_drop_torn_writes, repo.clone_state())
    yield partial(_drop_unused_ledger_indexes, ledger, repo, long_ago)
    yield partial(retention.expire, ledger)
    yield partial(expiry.drop_old_candidates, ledger)


def _forget_turnless_sessions(repo: Repo, before_ms: int) -> None:
    """One that has had a turn is forgotten by a later turn, which first credits its work."""
    from handrail.turns import store

    for name in files.names_in(repo.worktree_state("turns")):
        if _written(store.folder_of(repo, name)) < before_ms and not store.load(repo, name)["at"]:
            store.forget(repo, name)


def _drop_retired_indexes(repo: Repo) -> None:
    """Those of earlier releases. One that kept its name is replaced when it is next opened."""
    for name in _RETIRED_INDEXES:
        _drop_index(repo.worktree_state("index", f"{name}.sqlite"))


def _drop_unused_ledger_indexes(ledger: Ledger, repo: Repo, before_ms: int) -> None:
    """Those of a workspace's earlier name, or of one that was once read with `--workspace`."""
    from handrail.ledger.records import Records

    for folder in (repo.clone_state("index"), os.path.join(ledger.folder, "index")):
        for name in files.names_in(folder):
            path = os.path.join(folder, name)
            is_other = fnmatch(name, "ledger-*.sqlite") and path != Records(ledger).path
            if is_other and _written(path) < before_ms:
                _drop_index(path)


def _drop_index(path: str) -> None:
    for ending in ("-journal", ""):
        files.remove(path + ending)


def _drop_torn_writes(home: str) -> None:
    """What a process that was killed had not yet put in its place."""
    yesterday = clock.now_ms() - _DAY_MS
    for folder, below, names in os.walk(home):
        below[:] = [name for name in below if name != "objects"]  # git's, and many
        for name in names:
            path = os.path.join(folder, name)
            if fnmatch(name, files.TEMPORARY.format("*")) and _written(path) < yesterday:
                files.remove(path)


if __name__ == "__main__":
    run(background.begin())
