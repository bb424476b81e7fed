"""A `session_start`, `session_end` or `compact`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.ledger.records import Records
    from handrail.ledger.writer import Ledger


SessionKind = Literal["session_start", "session_end", "compact"]


class SessionEventData(TypedDict, total=False):
    harness: str
    cwd: str
    branch: str | None
    reason: str


class SessionEvent(NamedTuple):
    time: str
    session: str
    harness: str


def add(ledger: Ledger, kind: SessionKind, data: SessionEventData) -> None:
    ledger.append(kind, {key: value for key, value in data.items() if value})


def find(
    records: Records, kind: SessionKind, *, session: str | None = None, limit: int = -1
) -> list[SessionEvent]:
    found = records.find(kind, session=session, limit=limit)
    return [SessionEvent(record["time"], record["session"], record["harness"]) for record in found]
