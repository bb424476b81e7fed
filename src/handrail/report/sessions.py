"""What each session did: its turns, with their files, checks and refusals."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.core import clock, files, strings
from handrail.ledger import activity
from handrail.ledger.kinds import goal_events, rewinds, session_events, turn_changes
from handrail.ledger.kinds.check_runs import CheckRun, TestCounts
from handrail.ledger.records import Records
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.chat import exchanges, previews
from handrail.memory.chat.exchanges import Exchange
from handrail.report.checks import DeniedCall
from handrail.report.facts import Audience
from handrail.testing import report

MOST_READ = 500
"""Only the latest sessions' activity is read. An older one shows what the ledger saw of it."""
_MOST_CHARS = 4000
_MARKS = ("pass", "entry", "fail", "denial")
"""Of several in one spot, the last is drawn."""
_SPOTS = 48
_NO_SESSION = ("unknown", "-")


class Check(NamedTuple):
    """The last run of one command in a turn."""

    command: str
    ok: bool
    counts: str
    error: str


@dataclass
class Turn:
    """From one prompt up to the next, as `recall` counts them."""

    time: str
    prompt: str = ""
    reply: str = ""
    paths: dict[str, None] = field(default_factory=dict)
    """All that it changed, in order, whoever may be told."""
    left_out: int = 0
    changed_at: str = ""
    rewound: set[str] = field(default_factory=set)
    checks: dict[str, Check] = field(default_factory=dict)
    denials: list[DeniedCall] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those of `paths` that the reader may see."""


@dataclass
class Session:
    id: str
    harness: str
    imported: bool = False
    has_ended: bool = False
    goals: set[str] = field(default_factory=set)
    turns: list[Turn] = field(default_factory=list)
    events: list[tuple[int, str]] = field(default_factory=list)
    """Each a time in epoch seconds, with one of `_MARKS` or any other word."""

    @property
    def anchor(self) -> str:
        return f"session-{files.safe_name(self.id)}"

    @property
    def start(self) -> int:
        return min(self.events)[0]

    @property
    def seconds(self) -> int:
        return max(self.events)[0] - self.start

    @property
    def clock_times(self) -> tuple[str, str, str]:
        """Its first day, its start, and its end, which names its day when that is another."""
        start, end = time.localtime(self.start), time.localtime(self.start + self.seconds)
        day = "%a %-d %b" if start.tm_year == time.localtime().tm_year else "%-d %b %Y"
        until = "%H:%M" if start[:3] == end[:3] else "%-d %b, %H:%M"
        return time.strftime(day, start), time.strftime("%H:%M", start), time.strftime(until, end)

    @property
    def marks(self) -> list[tuple[float, str]]:
        """In percent of the session's own length."""
        start, length = self.start, self.seconds or 1
        drawn = (event for event in self.events if event[1] in _MARKS)
        ranked = sorted(drawn, key=lambda event: _MARKS.index(event[1]))
        spots = {(second - start) * _SPOTS // length: what for second, what in ranked}
        return [(round(spot * 100 / _SPOTS, 1), what) for spot, what in spots.items()]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for turn in self.turns for path in turn.files))

    @property
    def file_count(self) -> int:
        named = {path for turn in self.turns for path in turn.paths}
        return len(named) + max((turn.left_out for turn in self.turns), default=0)

    @property
    def is_rewound(self) -> bool:
        """All that it changed was taken back."""
        changing = [turn for turn in self.turns if turn.paths]
        return bool(changing) and all(turn.paths.keys() <= turn.rewound for turn in changing)

    @property
    def last_checks(self) -> list[Check]:
        return list({line: c for turn in self.turns for line, c in turn.checks.items()}.values())

    def count(self, what: str) -> int:
        return sum(kind == what for _, kind in self.events)

    def turn_at(self, when: str) -> Turn:
        if not self.turns:
            self.turns.append(Turn(when))
        return self.turns[max(0, bisect_right(self.turns, when, key=lambda turn: turn.time) - 1)]


def gather(
    ledger: Ledger,
    records: Records,
    runs: list[CheckRun],
    denials: list[DeniedCall],
    audience: Audience,
) -> tuple[list[Session], int]:
    """The sessions, the latest first, and how many activity files were left unread."""
    starts = reversed(session_events.find(records, "session_start"))
    found = {start.session: Session(start.session, start.harness) for start in starts}
    since = previews.shown_since(ledger) if audience.is_owner else None
    logs = activity.session_files(ledger)
    read = (exchanges.in_activity(activity.lines(log.path), since) for log in logs[:MOST_READ])
    logged, changes = [one for own in read for one in own], turn_changes.find(records)
    exchanges.drop_unmade_edits(ledger.repo, logged, changes)
    for exchange in logged:
        new = Session(exchange.session, exchange.harness, imported=exchange.imported)
        _add_exchange(found.setdefault(exchange.session, new), exchange, audience)
    _add_changes(found, changes)
    _add_rewinds(found, records)
    for run in reversed(runs):
        if session := found.get(run.session):
            error = "" if run.ok else audience.private(run.error_line or run.summary)
            check = Check(audience.command(run.cmd), run.ok, _counts(run.tests), error)
            session.turn_at(run.time).checks[run.cmd] = check
    for call in reversed(denials):
        if session := found.get(call.session):
            session.turn_at(call.time).denials.append(call)
    _add_events(found, records, runs, denials)
    shown = [s for s in found.values() if s.events and s.id not in _NO_SESSION]
    for turn in (turn for session in shown for turn in session.turns):
        turn.files = audience.files(turn.paths)
    shown.sort(key=lambda session: (max(session.events)[0], session.id), reverse=True)
    return shown, len(logs[MOST_READ:])


def _add_exchange(session: Session, exchange: Exchange, audience: Audience) -> None:
    reply = exchange.replies[-1] if exchange.replies else ""
    texts = (strings.one_line(text, _MOST_CHARS) for text in (exchange.prompt, reply))
    turn = Turn(exchange.time, next(texts), next(texts), dict.fromkeys(exchange.files))
    for line, passed, tests in exchange.checks:
        turn.checks[line] = Check(audience.command(line), passed, _counts(tests), "")
    session.turns.insert(bisect_right(session.turns, turn.time, key=lambda t: t.time), turn)
    results = ["pass" if check.passed else "fail" for check in exchange.checks]
    events = [(exchange.time, "prompt"), *((exchange.ended, what) for what in ("stop", *results))]
    session.events += [(ms // 1000, what) for at, what in events if (ms := clock.parse_iso(at))]


def _add_rewinds(found: dict[str, Session], records: Records) -> None:
    by_session: dict[str, list[rewinds.Rewind]] = defaultdict(list)
    for rewind in rewinds.in_force(records):
        for id in rewind.sessions:
            by_session[id].append(rewind)
    for id in by_session.keys() & found.keys():
        for turn in found[id].turns:
            times = dict.fromkeys(turn.paths, turn.changed_at or turn.time)
            turn.rewound = set(rewinds.undone_by(by_session[id], id, times))


def _add_changes(found: dict[str, Session], newest_first: list[turn_changes.Turn]) -> None:
    by_session: dict[str, list[turn_changes.Turn]] = defaultdict(list)
    for change in reversed(newest_first):
        by_session[change.session].append(change)
    for id, changes in by_session.items():
        session = found.setdefault(id, Session(id, changes[0].harness))
        if len(session.turns) <= 1:  # its prompts may not have been kept, but their times are
            later = sorted({change.prompted for change in changes})[len(session.turns) :]
            session.turns = sorted([*session.turns, *map(Turn, later)], key=lambda turn: turn.time)
        for change in changes:
            turn = session.turn_at(change.time)
            turn.paths |= dict.fromkeys(file.path for file in change.files if not file.doubt)
            turn.left_out = max(turn.left_out, change.files_left_out)
            turn.changed_at = change.time


def _add_events(
    found: dict[str, Session], records: Records, runs: list[CheckRun], denials: list[DeniedCall]
) -> None:
    marks = {run.id: "pass" if run.ok else "fail" for run in runs}
    marks |= {call.id: "denial" for call in denials}
    for id, name, kind, second in records.timeline():
        if session := found.get(name):
            session.events.append((second, "entry" if kind in ENTRY_KINDS else marks.get(id, "")))
            session.has_ended |= kind == "session_end"
    for event in goal_events.find(records):
        if event.goal and event.session in found:
            found[event.session].goals.add(event.goal)


def _counts(tests: TestCounts | None) -> str:
    return report.describe(tests) if tests else ""
