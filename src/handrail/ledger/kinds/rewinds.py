"""A `rewind`: files that the owner put back as they were at an earlier time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from handrail.ledger.citations import exact, text, texts

if TYPE_CHECKING:
    from handrail.ledger.records import Records
    from handrail.ledger.schema import Record
    from handrail.ledger.writer import Ledger

_FILES_IN_A_RECORD = 200


class RewindData(TypedDict):
    files: list[str]
    since: str
    worktree: str
    sessions: list[str]


class Rewind(NamedTuple):
    """What `sessions` did to `files` between `since` and `time` was taken back."""

    time: str
    since: str
    worktree: str
    sessions: list[str]
    files: list[str]


def add(ledger: Ledger, data: RewindData) -> None:
    for start in range(0, len(data["files"]), _FILES_IN_A_RECORD):
        ledger.append("rewind", {**data, "files": data["files"][start:][:_FILES_IN_A_RECORD]})


def find(records: Records, *, since: str | None = None) -> list[Rewind]:
    return [*map(_rewind, records.find("rewind", since=since))]


def taken_back(records: Records, session: str, changed: Mapping[str, str]) -> list[str]:
    """Which of a session's changes are gone. `changed` has each path's time, or "" if unknown."""
    if not changed:
        return []
    return undone_by(in_force(records, since=min(changed.values())), session, changed)


def undone_by(rewinds: Sequence[Rewind], session: str, changed: Mapping[str, str]) -> list[str]:
    """`taken_back`, for a reader that asks many times and has read those `in_force` once."""
    gone = set()
    for rewind in rewinds:
        if session in rewind.sessions:
            times = ((path, changed[path] or rewind.time) for path in changed.keys() & rewind.files)
            gone |= {path for path, time in times if rewind.since <= time <= rewind.time}
    return [path for path in changed if path in gone]


def in_force(records: Records, *, since: str | None = None) -> list[Rewind]:
    """Each with only those of its files for which no later rewind took it back in turn."""
    reached: dict[tuple[str, str], str] = {}
    found = []
    for one in find(records, since=since):  # newest first
        files = []
        for path in one.files:
            # A later one that went back as far, or further, left gone what this took back.
            time = reached.get((one.worktree, path), one.time)
            if not one.since < time < one.time:
                reached[one.worktree, path] = min(time, one.since)
                files.append(path)
        found.append(one._replace(files=files))
    return found


def _rewind(record: Record) -> Rewind:
    data = record["data"]
    return Rewind(
        time=record["time"],
        since=text(data, "since"),
        worktree=exact(data, "worktree"),
        sessions=texts(data, "sessions"),
        files=texts(data, "files"),
    )
