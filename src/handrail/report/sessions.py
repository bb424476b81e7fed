"""Sessions as a timeline: when each ran and what came of it, in counts and times only."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from handrail.core import clock
from handrail.core.ledger.records import Records
from handrail.core.ledger.writer import ENTRY_KINDS
from handrail.report import facts

_MARKS_PER_SESSION = 40
_DAY = 24 * 60
_TICK_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 240)
_EVENTS = f"""
    SELECT session, time, CASE
        WHEN kind IN {ENTRY_KINDS} THEN 'entry'
        WHEN kind = 'check_run' THEN iif({facts.PASSED}, 'pass', 'fail')
        ELSE kind END,
        iif(kind = 'goal_event', subject, NULL),
        iif(kind = 'session_start', CAST(json_extract(body, '$.harness') AS BLOB), NULL)
    FROM records WHERE session IN (SELECT session FROM events WHERE kind = 'session_start')
    AND session NOT IN ('unknown', '-') ORDER BY time
"""


@dataclass
class Session:
    id: str
    harness: str = ""
    goals: dict[str, None] = field(default_factory=dict)
    events: list[tuple[datetime, str]] = field(default_factory=list)
    """Local times, oldest first, each with `entry`, `pass`, `fail` or a record's kind."""

    @property
    def start(self) -> datetime:
        return self.events[0][0]

    @property
    def seconds(self) -> float:
        return (self.events[-1][0] - self.start).total_seconds()

    @property
    def ended(self) -> bool:
        return self.counts["session_end"] > 0

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(what for _, what in self.events)

    def minute(self, time: datetime) -> float:
        """On the clock of the day it started, which ends at midnight."""
        midnight = self.start.replace(hour=0, minute=0, second=0, microsecond=0)
        return min(_DAY, (time - midnight).total_seconds() / 60)

    @property
    def minutes(self) -> tuple[float, float]:
        return self.minute(self.start), self.minute(self.events[-1][0])

    @property
    def marks(self) -> list[tuple[float, str]]:
        """An even sample of what happened, when there is more than can be told apart."""
        marked = [event for event in self.events if event[1] in ("entry", "pass", "fail", "denial")]
        step = math.ceil(len(marked) / _MARKS_PER_SESSION) or 1
        return [(self.minute(time), what) for time, what in marked[::-step][::-1]]


@dataclass(frozen=True)
class Timeline:
    sessions: list[Session]
    """The newest first."""
    ticks: range
    """In minutes. The axis spans the part of the day in which anything happened."""

    def place(self, minute: float) -> float:
        """In percent of the axis."""
        return round(100 * (minute - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def gather(records: Records) -> Timeline:
    found: dict[str, Session] = {}
    for id, time, what, goal, harness in records.rows(_EVENTS):
        if (moment := local(time)) is None:
            continue
        session = found.get(id) or found.setdefault(id, Session(id))
        session.events.append((moment, what))
        if harness:
            session.harness = harness.decode(errors="replace")
        if goal:
            session.goals[goal] = None
    sessions = list(found.values())[::-1]
    first = int(min((session.minutes[0] for session in sessions), default=0))
    last = max((session.minutes[1] for session in sessions), default=_DAY)
    step = next(step for step in _TICK_MINUTES if last - first // step * step <= 6 * step)
    first -= first % step
    return Timeline(sessions, range(first, max(first + 1, math.ceil(last)) + step, step))


def local(time: str) -> datetime | None:
    """A stored time on this machine's clock; None when it is no real time."""
    seconds = (clock.parse_iso(time) or 0) / 1000
    return datetime.fromtimestamp(seconds) if 0 < seconds < 2**37 else None
