"""How much of the work the ledger saw. None means that nothing computed the figure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from handrail.ledger.records import Records
from handrail.ledger.writer import ENTRY_KINDS
from handrail.memory.decisions import kinds

NOT_ASSESSED = "not assessed"
_Key = Literal[
    "sessions",
    "sessionsWithNoEntries",
    "sessionsWithNoEvents",
    "voids",
    "sequenceGaps",
    "downgradedAnchors",
]
LABELS: dict[_Key, str] = {
    "sessions": "sessions observed",
    "sessionsWithNoEntries": "sessions that recorded nothing",
    "sessionsWithNoEvents": "sessions with no events at all",
    "voids": "refused writes (voids)",
    "sequenceGaps": "sequence gaps",
    "downgradedAnchors": "downgraded anchors",
}
_GAPS = """
    SELECT source, epoch, before, sequence FROM (
        SELECT source, epoch, sequence,
            lag(sequence) OVER (PARTITION BY source, epoch ORDER BY sequence) AS before
        FROM records JOIN writers USING (writer) WHERE sequence IS NOT NULL
    ) WHERE sequence - before > 1 ORDER BY source, epoch, sequence
"""


class Coverage(TypedDict):
    sessions: int
    sessionsWithNoEntries: list[str]
    sessionsWithNoEvents: list[str] | None
    voids: int
    sequenceGaps: list[str]
    downgradedAnchors: None


class Figure(NamedTuple):
    label: str
    shown: str
    """A count, or that it was not assessed."""
    names: list[str]


def measure(records: Records, known_sessions: Sequence[str] = ()) -> Coverage:
    sql = f"SELECT session, max(kind IN {ENTRY_KINDS}) FROM records GROUP BY session"
    has_entries = dict(records.rows(sql))
    unseen = sorted(set(known_sessions) - set(has_entries))
    return {
        "sessions": len(has_entries),
        "sessionsWithNoEntries": sorted(name for name, has in has_entries.items() if not has),
        "sessionsWithNoEvents": unseen if known_sessions else None,
        "voids": records.rows("SELECT count(*) FROM records WHERE kind = 'void'")[0][0],
        "sequenceGaps": ["{}@{}: {} to {}".format(*gap) for gap in records.rows(_GAPS)],
        "downgradedAnchors": None,
    }


def unrecognised(records: Records) -> int:
    known = (*ENTRY_KINDS, *kinds.OBSERVATIONS)
    return int(records.rows(f"SELECT count(*) FROM records WHERE kind NOT IN {known}")[0][0])


def figures(report: Coverage) -> list[Figure]:
    found = []
    for key, label in LABELS.items():
        value = report[key]
        if isinstance(value, list):
            found.append(Figure(label, str(len(value)), value))
        else:
            found.append(Figure(label, NOT_ASSESSED if value is None else str(value), []))
    return found
