"""A `denial`: a tool call that a guard refused, or asked the person about."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from handrail.ledger.citations import text, texts

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.ledger.records import Records
    from handrail.ledger.schema import Record
    from handrail.ledger.writer import Ledger


class DenialData(TypedDict):
    policy: str
    tool: str
    paths: list[str]
    asked: bool
    reason: str
    remedy: str
    call: NotRequired[str]
    """The same in each record of one tool call, which may break several policies."""


class Denial(NamedTuple):
    id: str
    time: str
    session: str
    policy: str
    tool: str
    paths: list[str]
    asked: bool
    """The person was asked, and the call was not refused outright."""
    reason: str
    remedy: str
    call: str
    """Empty in an older record."""


def add(ledger: Ledger, data: DenialData) -> None:
    ledger.append("denial", data, subject=data["policy"])


def find(records: Records, *, since: str | None = None) -> list[Denial]:
    return [_denial(record) for record in records.find("denial", since=since)]


def _denial(record: Record) -> Denial:
    data = record["data"]
    return Denial(
        id=record["id"],
        time=record["time"],
        session=record["session"],
        policy=text(data, "policy") or "unknown",
        tool=text(data, "tool"),
        paths=texts(data, "paths"),
        asked=data.get("asked") is True,
        reason=text(data, "reason"),
        remedy=text(data, "remedy"),
        call=text(data, "call"),
    )
