"""What `recall` lists, and how a note, a goal and a change become one of its items."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, NotRequired, TypedDict

from handrail.core import strings
from handrail.core.search.query import Query
from handrail.documents.standing import Standing
from handrail.ledger.kinds import check_runs, goal_events, rewinds, turn_changes
from handrail.ledger.records import Records
from handrail.memory.note import Note
from handrail.secrets.redaction import redact

DETAIL_CHARS = 300
FILES_NAMED = 20


class Check(TypedDict):
    cmd: str
    passed: bool
    tests: check_runs.TestCounts | None


class Message(TypedDict):
    role: str
    time: str
    text: str
    falseClaim: str | None
    """Its words that say tests pass, if they had failed."""


class Item(TypedDict):
    kind: str
    id: str
    detail: str
    source: str
    time: str | None
    superseded: bool
    """It has ceased to hold, for whatever reason."""
    standing: Standing | None
    """None unless it is a note."""
    harness: NotRequired[str]
    branch: NotRequired[str | None]
    messages: NotRequired[list[Message]]
    """A session's hits. `detail` repeats the first."""
    files: NotRequired[list[str]]
    fileCount: NotRequired[int]
    takenBack: NotRequired[list[str]]
    """The files whose change was rewound afterwards."""
    checks: NotRequired[list[Check]]
    """The last run of each command on the content of that time. Empty if none is known."""


class Work(NamedTuple):
    files: list[str]
    taken_back: list[str]
    checks: list[Check]


def work(records: Records, changes: Iterable[tuple[str, str, str]], ran: list[Check]) -> Work:
    """From the session, time and path of each change. A path's last change counts."""
    changes = list(changes)
    last = {path: (session, time) for session, time, path in sorted(changes, key=itemgetter(1))}
    by_session: dict[str, dict[str, str]] = {}
    for path, (session, time) in last.items():
        by_session.setdefault(session, {})[path] = time
    gone = [path for each in by_session.items() for path in rewinds.taken_back(records, *each)]
    return Work(list(dict.fromkeys(path for _, _, path in changes)), gone, ran)


def event(kind: str, id: str, detail: str, source: str, time: str, done: Work) -> Item:
    """Something that happened, which has no standing."""
    return {
        "kind": kind,
        "id": id,
        "detail": detail,
        "source": source,
        "time": time,
        "superseded": False,
        "standing": None,
        "files": done.files[:FILES_NAMED],
        "fileCount": len(done.files),
        "takenBack": done.taken_back[:FILES_NAMED],
        "checks": done.checks,
    }


def checks(runs: Sequence[check_runs.CheckRun]) -> list[Check]:
    """The last of each command. `runs` has the newest first."""
    latest = {run.key: run for run in reversed(runs)}
    return [
        {"cmd": redact(run.cmd, secrets_only=True), "passed": run.ok, "tests": run.tests}
        for run in latest.values()
    ]


def of_note(note: Note, texts: Sequence[str], query: Query) -> Item:
    """What it decides, or else the passage of its `texts` that holds most of the query."""
    note = note.redacted()
    detail = note.headline
    detail += f". Why: {note.rationale}" if note.rationale and note.rationale not in detail else ""
    detail += f". Rejected: {'; '.join(note.rejected)}" if note.rejected else ""
    title = strings.one_line(note.title, DETAIL_CHARS // 2)
    fields = [part for parts in note.details.values() for part in parts if part != note.title]
    choices = [
        f"{title}: {query.excerpt(text, DETAIL_CHARS - len(title))}"
        for text in (*texts, " ".join(fields))
        if text.strip() not in ("", note.title)
    ]
    choices.insert(
        0 if note.chosen or not texts else len(choices), strings.one_line(detail, DETAIL_CHARS)
    )
    choices.append(query.excerpt(detail, DETAIL_CHARS))
    shown = max(choices, key=lambda choice: len(query.held_by(choice)))
    marks = strings.one_line("; ".join(filter(None, [note.mark, note.credit])), DETAIL_CHARS)
    return {
        "kind": "work" if note.store == "journal" else note.kind,
        "id": note.source if note.store == "lesson" else note.id,
        "detail": shown + (f" [{marks}]" if marks else ""),
        "source": note.source,
        "time": note.time or None,
        "superseded": note.retired,
        "standing": note.standing,
    }


def of_goal(records: Records, goal: str) -> Item:
    """How it last stood, what its turns changed, and what its checks last showed."""
    events = goal_events.find(records, goal=goal)
    last, began = events[0], events[-1].time
    sessions = dict.fromkeys(one.session for one in events)
    turns = [t for one in sessions for t in turn_changes.find(records, session=one, since=began)]
    runs = [r for one in sessions for r in check_runs.find(records, session=one, since=began)]
    runs += check_runs.find(records, tree=last.tree) if last.tree else []
    own = sorted((run for run in runs if run.goal == goal), key=lambda r: r.time, reverse=True)
    state = ": ".join(filter(None, [last.status, "" if last.status == "complete" else last.reason]))
    title, state = (redact(text, secrets_only=True) for text in (last.title, state))
    detail = f"{strings.one_line(title, DETAIL_CHARS)} [{strings.one_line(state, 120)}]"
    changes = ((t.session, t.time, path) for t in turns if t.goal == goal for path in t.paths)
    done = work(records, changes, checks(own))
    return event("goal", goal, detail, f"handrail goal status {goal}", last.time, done)


def of_change(records: Records, turns: Sequence[turn_changes.Turn], query: Query) -> Item:
    """Turns of one session, newest first, as one change. The files that match come first."""
    turn, changes = turns[0], [(t.session, t.time, path) for t in turns for path in t.paths]
    held = query.held_by(" ".join(path for _, _, path in changes))
    changes.sort(key=lambda change: held.isdisjoint(query.held_by(change[2])))
    runs = check_runs.find(records, tree=turn.after) if turn.after else []
    done = work(records, changes, checks(runs))
    files = done.files
    detail = f"Changed {strings.some(files, 5)}" + (f" for the goal {turn.goal}" * bool(turn.goal))
    source = f"handrail why {shlex.quote(files[0])}" if files else "handrail report"
    item = event("change", turn.id, strings.one_line(detail), source, turn.time, done)
    item["harness"], item["branch"] = turn.harness, turn.branch or None
    return item
