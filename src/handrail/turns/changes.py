"""Every file that changed since a session's last snapshot, and whether the session changed it."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from handrail.core import clock, git, snapshot_store, snapshots, tree
from handrail.core.capture import Capture
from handrail.core.errors import HandrailError
from handrail.core.paths import is_within
from handrail.core.repo import Repo
from handrail.core.snapshots import Difference, Entry, Snapshot
from handrail.ledger import activity
from handrail.ledger.writer import Ledger
from handrail.turns import head_moves, history, ignored, store
from handrail.turns.history import Change, Doubt, Turn
from handrail.turns.store import TurnState

QUIET_MS = 10 * 60 * 1000
"""An open turn that has been silent for this long was killed."""


class Calls(NamedTuple):
    """A session's tool calls since some time."""

    last: int
    """When the latest was made; 0 if there was none."""
    edited: set[str]
    has_commands: bool
    """It ran something that may change any file."""
    only_edits: bool
    """It made calls, and each of them names all that it changes."""


def calls_since(ledger: Ledger, session: str, since_ms: int) -> Calls:
    since, found = clock.iso(since_ms), []
    for line in reversed(activity.lines(ledger.activity_file(session))):
        if b'"tool_call"' in line and (call := activity.tool_call(line)):
            if call.time < since:
                break
            found.append(call)
    return Calls(
        (clock.parse_iso(found[0].time) or 0) if found else 0,
        {path for call in found if call.action == "edit" for path in call.paths},
        any(call.action == "shell" for call in found),
        bool(found) and all(call.action in ("edit", "read") for call in found),
    )


def is_unfinished(ledger: Ledger, state: TurnState) -> bool:
    """It has not stopped, or its stop was held and it went on."""
    if not state["snapshot"]:
        return False
    return state["open"] or bool(calls_since(ledger, state["session"], state["at"]).last)


def busy_until(ledger: Ledger, state: TurnState) -> int:
    if not state["open"]:
        return state["at"]
    path = ledger.activity_file(state["session"])
    seen = os.stat(path).st_mtime_ns // 10**6 if os.path.exists(path) else 0
    return max(state["at"], seen) + QUIET_MS


def overlapping(repo: Repo, ledger: Ledger, state: TurnState) -> list[str]:
    """The other sessions that were in a turn in this worktree at some time since the snapshot."""
    return sorted(
        other["session"]
        for other in store.all_sessions(repo)
        if other["session"] != state["session"] and busy_until(ledger, other) > state["at"]
    )


@lru_cache(maxsize=1)  # a stop asks twice: for `rewind`, and for the ledger
def differences(repo: Repo, old: str, new: str) -> Sequence[Difference]:
    folder = snapshot_store.folder(repo)
    return snapshots.differences(repo, Snapshot(old, folder), Snapshot(new, folder))


def since(
    repo: Repo,
    ledger: Ledger,
    state: TurnState,
    now: Capture,
    *,
    stopped: bool,
    beside: Sequence[Turn],
) -> list[Change]:
    """`beside` are unfinished turns of other sessions, which the history lacks."""
    if state["snapshot"] == now.snapshot:
        return []
    found = [
        each
        for each in differences(repo, state["snapshot"], now.snapshot)
        if (each.old or not ignored.covers(state["ignored"], each.path))
        and not (each.new and is_within(each.path, *tree.LOGS))
    ]
    # A file that git has begun to ignore is not gone, and LFS's pointer is not the file.
    unread = [each.path for each in found if each.path not in now.read.entries]
    disk = snapshots.on_disk(repo, snapshot_store.env(repo), unread, snapshot_store.ROOM).entries
    arrived = _arrivals(repo, state)
    changes = []
    for path, old, new in found:
        doubt: Doubt = (
            "" if path not in arrived else "arrived" if arrived[path] == new else "merged"
        )
        change = Change(path, old, disk.get(path, new), doubt, state["permissions"].get(path, 0))
        changes.append(change)
    changes = _among_others(repo, ledger, state, changes, beside, stopped=stopped)
    return [change for change in changes if change.old != change.new]


def _arrivals(repo: Repo, state: TurnState) -> dict[str, Entry | None]:
    """What a pull, a merge, a rebase or a switch put at each path."""
    found: dict[str, Entry | None] = {}
    for move in head_moves.since(repo, state["reflog"], state["head"]):
        if move.brings_work and move.old != move.new:
            try:
                found |= {each.path: each.new for each in differences(repo, move.old, move.new)}
            except HandrailError:  # there was no commit before it, or git has collected that
                continue
    return found


def _among_others(
    repo: Repo,
    ledger: Ledger,
    state: TurnState,
    changes: list[Change],
    beside: Sequence[Turn],
    *,
    stopped: bool,
) -> list[Change]:
    """Tell the session's changes from those of other sessions, and of a person after it died."""
    others = overlapping(repo, ledger, state)
    if stopped and not others:
        return changes
    own = calls_since(ledger, state["session"], state["at"])
    last_sign = max(own.last, state["at"])
    theirs = [calls_since(ledger, session, state["at"]) for session in others]
    inside = [
        turn
        for turn in sorted([*history.stored(repo, state["at"]), *beside], key=lambda t: t.started)
        if turn.worktree == repo.root and turn.id != state["id"] and turn.started >= state["at"]
    ]
    # What a later turn found is where a turn that had fallen silent left off.
    handed_on = {
        change.path: change.old
        for turn in reversed(inside)
        if not stopped and turn.started > last_sign
        for change in reversed(turn.changes)
    }
    recorded = {change.path for turn in inside for change in turn.net()}

    def judged(change: Change) -> Change:
        path, is_named = change.path, change.path in own.edited
        if path in handed_on:
            return change._replace(new=handed_on[path])
        if change.doubt:
            return change
        if any(path in calls.edited for calls in theirs):
            return change._replace(doubt="shared" if is_named or own.has_commands else "theirs")
        if not is_named and (path in recorded or any(calls.has_commands for calls in theirs)):
            return change._replace(doubt="shared")
        is_unexplained = own.only_edits and not is_named and change.new
        if not stopped and (is_unexplained or _written_at(repo, path) > last_sign + QUIET_MS):
            return change._replace(doubt="late")
        return change

    return [*map(judged, changes)]


def _written_at(repo: Repo, path: str) -> int:
    try:
        return os.lstat(repo.path(path)).st_mtime_ns // 10**6
    except OSError:
        return 0


def turn_with(
    repo: Repo, state: TurnState, changes: list[Change], lost: list[str], *, stopped: bool
) -> Turn:
    """The session's turn, as stored so far, with these changes after the earlier ones."""
    earlier = history.load(repo, state["id"])
    changed = {change.path for change in changes}
    unkept = [*(earlier.unkept if earlier else ()), *(p for p in lost if p not in changed)]
    all_changes = [*(earlier.changes if earlier else ()), *changes]
    return Turn(
        id=state["id"],
        session=state["session"],
        harness=state["harness"],
        worktree=repo.root,
        started=earlier.started if earlier else state["at"],
        ended=clock.now_ms(),
        changes=all_changes,
        unkept=list(dict.fromkeys(unkept)),
        stopped=stopped,
        branch=repo.branch() or "",
        head=(git.commit(repo) or "") if all_changes else "",
    )
