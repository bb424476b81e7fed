"""A `lesson_event`: a candidate for a lesson was noticed or dismissed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, NotRequired, TypedDict

from handrail.ledger.citations import mapping, text

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.ledger.records import Records
    from handrail.ledger.writer import Ledger


class LessonEventData(TypedDict):
    type: Literal["noticed", "dismissed"]
    candidate: NotRequired[Mapping[str, object]]


class LessonEvent(NamedTuple):
    time: str
    candidate_id: str
    dismissed: bool
    candidate: Mapping[str, object]
    """As `memory.lessons` stored it; empty for a dismissal."""


def add(ledger: Ledger, candidate_id: str, data: LessonEventData) -> None:
    ledger.append("lesson_event", data, subject=candidate_id)


def find(records: Records) -> list[LessonEvent]:
    return [
        LessonEvent(
            time=record["time"],
            candidate_id=record.get("subject", ""),
            dismissed=text(record["data"], "type") == "dismissed",
            candidate=mapping(record["data"], "candidate"),
        )
        for record in records.find("lesson_event")
    ]


def spare_ids(records: Records, before: str) -> set[str]:
    """Those that only noticed a candidate, before that time. A dismissal is someone's word."""
    found = records.spare("lesson_event", before)
    return {record["id"] for record in found if text(record["data"], "type") == "noticed"}
