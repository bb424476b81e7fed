"""Following a session's turn from snapshot to snapshot, and ending one whose stop never came."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from handrail.core import capture, clock, files, git, snapshot_store
from handrail.core.capture import Capture
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.ledger.writer import Ledger
from handrail.turns import changes, head_moves, history, ignored, store, upkeep
from handrail.turns.history import Turn
from handrail.turns.store import TurnState

_FORGOTTEN_MS = 24 * 60 * 60 * 1000


@contextmanager
def session(repo: Repo, name: str, *, wait: bool = True) -> Iterator[TurnState]:
    """A session's state, which nobody else changes meanwhile."""
    with snapshot_store.in_use(repo), store.lock(repo, name, wait=wait):
        yield store.load(repo, name)


def begin(repo: Repo, state: TurnState, now: Capture, *, is_new: bool) -> None:
    """Count changes from here. Unless `is_new`, they are added to the session's last turn."""
    if is_new or not state["id"]:
        state["id"], state["first"] = history.new_id(), now.snapshot
    state["ignored"] = ignored.stamps(repo, now.listing.nested)
    mark(repo, state, now, is_open=True)
    snapshot_store.secure(repo, now.snapshot)
    upkeep.start_if_due(repo, now.read.size)


def mark(repo: Repo, state: TurnState, now: Capture, *, is_open: bool) -> None:
    """Start from the present files, so that nothing is counted twice."""
    state["tree"], state["snapshot"] = now.tree, now.snapshot
    state["at"], state["open"] = clock.now_ms(), is_open
    state["permissions"] = now.read.permissions
    state["ignored"] = ignored.again(repo, state["ignored"])
    state["reflog"] = head_moves.reflog_size(repo)
    state["head"] = "" if state["reflog"] else git.commit(repo) or ""
    store.save(repo, state)


def so_far(
    repo: Repo,
    ledger: Ledger,
    state: TurnState,
    now: Capture,
    *,
    stopped: bool,
    beside: Sequence[Turn] = (),
) -> Turn | None:
    """The turn up to now; None when its snapshot is gone."""
    try:
        found = changes.since(repo, ledger, state, now, stopped=stopped, beside=beside)
    except HandrailError:
        return None
    lost = ignored.lost(state["ignored"], ignored.again(repo, state["ignored"]))
    return changes.turn_with(repo, state, found, lost, stopped=stopped)


def record(
    repo: Repo, ledger: Ledger, state: TurnState, now: Capture, *, stopped: bool
) -> Turn | None:
    """Put the turn so far into the history, if it has changed anything."""
    turn = so_far(repo, ledger, state, now, stopped=stopped)
    if turn and (turn.changes or turn.unkept):
        history.save(repo, turn)
        snapshot_store.hold(repo, turn.blobs())
    return turn


def settle_others(repo: Repo, ledger: Ledger, own: str, now: Capture) -> None:
    """End the turns of sessions that have long been silent, and forget those sessions in a day."""
    for other in store.all_sessions(repo):
        name = other["session"]
        if name == own or changes.busy_until(ledger, other) > clock.now_ms():
            continue
        is_old = clock.now_ms() - other["at"] > _FORGOTTEN_MS
        if not (is_old or other["open"]):
            continue
        with suppress(BlockingIOError), session(repo, name, wait=False) as state:
            if state["at"] != other["at"]:
                continue
            if changes.is_unfinished(ledger, state):
                record(repo, ledger, state, now, stopped=False)
                mark(repo, state, now, is_open=False)
            elif is_old:
                store.forget(repo, name)


@contextmanager
def interrupting(repo: Repo, ledger: Ledger) -> Iterator[None]:
    """Around a rewind: unfinished turns end before it, and no session is credited with it."""
    with ExitStack() as held:
        names = sorted(each["session"] for each in store.all_sessions(repo) if each["snapshot"])
        states = [held.enter_context(session(repo, name)) for name in names]
        states.sort(key=lambda state: -state["at"])
        if unfinished := [state for state in states if changes.is_unfinished(ledger, state)]:
            now = capture.take(repo)
            for state in unfinished:
                record(repo, ledger, state, now, stopped=False)
            for state in unfinished:
                mark(repo, state, now, is_open=False)
        yield
        now = capture.take(repo)
        for state in (state for state in states if state["snapshot"]):
            state["id"], state["first"] = history.new_id(), now.snapshot
            mark(repo, state, now, is_open=False)  # a tool call will show that it goes on


@contextmanager
def unattended(repo: Repo, ledger: Ledger, name: str, harness: str) -> Iterator[None]:
    """Around a turn of `goal run`, whose agent may have no hooks. A failure ends no run."""
    with suppress(HandrailError, OSError), session(repo, name) as state:
        now = capture.take(repo)
        if state["open"]:  # the run was killed, and has been started again
            record(repo, ledger, state, now, stopped=False)
        state["harness"] = harness
        begin(repo, state, now, is_new=True)
        files.write_atomic(_yielding(repo), name.encode(), durable=False)
    try:
        yield
    finally:
        with suppress(HandrailError, OSError), session(repo, name) as state:
            if state["snapshot"]:
                record(repo, ledger, state, capture.take(repo), stopped=True)
            store.forget(repo, name)
            files.remove(_yielding(repo))


def take_over(repo: Repo) -> None:
    """A worker's own hooks do fire, so `unattended` need not follow its turn as well."""
    if name := files.read_bytes(_yielding(repo)):
        files.remove(_yielding(repo))
        store.forget(repo, os.fsdecode(name))


def _yielding(repo: Repo) -> str:
    return repo.worktree_state("unattended-turn")
