"""The records that Handrail writes about what it saw.

Each kind has a `…Data` type and an `add_…` function for writing, and one reader. A stored line may
come from another version, another tool or a colleague, so a reader gives a field of the wrong shape
its empty value. Readers return the newest record first.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, NotRequired, TypedDict, get_args

from handrail.core import last_seen
from handrail.ledger.citations import count, number, objects, text, texts

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.core.search.fts import Search
    from handrail.core.search.ranking import Match
    from handrail.ledger.records import Records
    from handrail.ledger.schema import CodeReference, Record
    from handrail.ledger.writer import Ledger

HOST_KINDS = ("check_run", "denial", "goal_event", "lesson_event", "reaffirmation", "turn_change")
"""The kinds that only Handrail may write."""

# Check runs

Origin = Literal["goal", "gate", "manual", "observed"]
"""Why Handrail ran a check, or `observed` when the agent ran it and Handrail saw the result."""
_ORIGINS: dict[str, Origin] = {origin: origin for origin in get_args(Origin)}


class TestCounts(TypedDict):
    passed: int
    failed: int
    skipped: int


class RunDetails(TypedDict, total=False):
    """What only some runs have."""

    cwd: str
    gate: str
    gateKind: str
    stage: str
    goal: str
    criterion: str
    partial: bool
    """It ran a part of the suite."""
    met: bool
    """Whether the result is what the criterion expects, which may be a status other than 0."""


class CheckRunData(RunDetails):
    cmd: str
    exit: int | None
    passed: bool
    tree: str | None
    ms: int | None
    origin: Origin
    outputDigest: str
    summary: str
    errorLine: NotRequired[str]
    signature: NotRequired[str]
    tests: NotRequired[TestCounts | None]
    uncommitted: NotRequired[list[CodeReference]]
    """For a pass: the files that differed from HEAD, which a commit hook may yet re-format."""


class CheckRun(NamedTuple):
    id: str
    time: str
    session: str
    cmd: str
    cwd: str
    """From the repository's root; empty for the root itself."""
    tree: str | None
    origin: Origin
    exit: int | None
    ok: bool
    """The run did what was asked of it. This is what every reader shows as success."""
    passed: bool
    """It is `ok` and exited 0. Only such a run backs a gate or a claim that tests pass."""
    tests: TestCounts | None
    """None when only the exit status is known."""
    partial: bool
    summary: str
    error_line: str
    gate: str
    gate_kind: str
    stage: str
    goal: str
    criterion: str
    stored: Mapping[str, object]

    @property
    def key(self) -> tuple[str, str]:
        """What makes two runs the same check."""
        return self.cmd, self.cwd

    @property
    def observed(self) -> bool:
        return self.origin == "observed"

    @property
    def outcome(self) -> str:
        """The result in words that follow the command."""
        if self.passed:
            return "passed"
        if self.ok:
            return "met its criterion" + (f" with exit status {self.exit}" if self.exit else "")
        has_failures = self.tests is not None and self.tests["failed"] > 0
        return "failed" if self.exit != 0 or has_failures else "did not pass"

    def as_json(self) -> dict[str, object]:
        """The stored fields, as `evidence --json` lists them."""
        read = {"origin": self.origin, "passed": self.passed, "exit": self.exit, "tree": self.tree}
        stored = {key: value for key, value in self.stored.items() if key != "uncommitted"}
        return {**stored, **read, "tests": self.tests, "id": self.id, "time": self.time}


def add_check_run(ledger: Ledger, data: CheckRunData) -> None:
    ledger.append("check_run", data, subject=data["tree"])
    if ledger.repo:  # a gate runs on what is staged or pushed, which may not be the working files
        last_seen.note(ledger.repo, "" if data["origin"] == "gate" else data["tree"] or "")


def check_runs(
    records: Records,
    *,
    tree: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = -1,
) -> list[CheckRun]:
    found = records.find(
        "check_run", subject=tree, session=session, since=since, until=until, limit=limit
    )
    return [_check_run(record) for record in found if isinstance(record["data"].get("cmd"), str)]


def _check_run(record: Record) -> CheckRun:
    data = record["data"]
    status = data["exit"] if type(data.get("exit")) is int else None
    met = data.get("met")
    passed = data.get("passed") is True and not status and met is not False
    return CheckRun(
        id=record["id"],
        time=record["time"],
        session=record["session"],
        cmd=data["cmd"],
        cwd=_exact(data, "cwd"),
        tree=record.get("subject") or text(data, "tree") or None,
        origin=_ORIGINS.get(text(data, "origin"), "observed"),
        exit=status,
        ok=passed or met is True,
        passed=passed,
        tests=test_counts(data.get("tests")),
        partial=data.get("partial") is True,
        summary=text(data, "summary"),
        error_line=_exact(data, "errorLine"),
        gate=text(data, "gate"),
        gate_kind=text(data, "gateKind"),
        stage=text(data, "stage"),
        goal=text(data, "goal"),
        criterion=text(data, "criterion"),
        stored=data,
    )


def test_counts(stated: object) -> TestCounts | None:
    if not isinstance(stated, dict):
        return None
    passed, failed, skipped = (count(stated, key) for key in ("passed", "failed", "skipped"))
    if passed is None or failed is None or skipped is None:
        return None
    return {"passed": passed, "failed": failed, "skipped": skipped}


# Goal events


class BudgetPart(TypedDict):
    name: str
    used: float | None
    """None when it was not measured."""
    limit: float


class BudgetReport(TypedDict):
    ratio: float
    parts: list[BudgetPart]


class CriterionTerms(TypedDict):
    statement: str
    essential: bool


class GoalEventData(TypedDict):
    runId: str
    title: str
    status: str
    turn: int
    reason: str | None
    type: str
    criteria: Mapping[str, str]
    """Each criterion's status, by its id."""
    tree: str | None
    budget: BudgetReport
    terms: NotRequired[Mapping[str, CriterionTerms]]
    """At a start and an amendment: what each criterion asks. A later run replaces the contract."""


class GoalEvent(NamedTuple):
    """The state of a goal's run after something happened to it."""

    time: str
    session: str
    goal: str
    run_id: str
    type: str
    title: str
    status: str
    turn: int
    reason: str
    criteria: dict[str, str]
    tree: str
    budget: list[BudgetPart]
    terms: dict[str, CriterionTerms]
    """Empty for most events."""


def add_goal_event(ledger: Ledger, goal: str, data: GoalEventData) -> None:
    ledger.append("goal_event", data, subject=goal)


def goal_events(
    records: Records,
    *,
    goal: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = -1,
) -> list[GoalEvent]:
    found = records.find("goal_event", subject=goal, since=since, until=until, limit=limit)
    return [_goal_event(record) for record in found]


def goals_matching(records: Records, search: Search) -> list[tuple[str, Match]]:
    """Goals by their id, each perhaps more than once."""
    found = records.matches(search, "goal_event")
    return [(record["subject"], match) for record, match in found if "subject" in record]


def _goal_event(record: Record) -> GoalEvent:
    data = record["data"]
    criteria, terms = _mapping(data, "criteria"), _mapping(data, "terms")
    return GoalEvent(
        time=record["time"],
        session=record["session"],
        goal=record.get("subject", ""),
        run_id=text(data, "runId"),
        type=text(data, "type"),
        title=text(data, "title"),
        status=text(data, "status") or "unknown",
        turn=count(data, "turn") or 0,
        reason=text(data, "reason"),
        criteria={id: text(criteria, id) or "unknown" for id in criteria},
        tree=text(data, "tree"),
        budget=[
            {"name": text(part, "name"), "used": number(part, "used"), "limit": limit}
            for part in objects(_mapping(data, "budget"), "parts")
            if (limit := number(part, "limit"))
        ],
        terms={
            id: {"statement": text(one, "statement"), "essential": one.get("essential") is True}
            for id, one in terms.items()
            if isinstance(one, dict)
        },
    )


# Turns

ChangedFileData = TypedDict(
    "ChangedFileData",
    {
        "path": str,
        "from": NotRequired[str],
        "deleted": NotRequired[bool],
        "blob": NotRequired[str],
        "added": NotRequired[int],
        "hunks": NotRequired[list[tuple[int, str]] | None],
        "removed": NotRequired[str | None],
        "runs": NotRequired[str],
        "doubt": NotRequired[str],
    },
)


class TurnData(TypedDict):
    files: list[ChangedFileData]
    filesLeftOut: int
    before: str
    after: str
    since: str
    prompt: str
    goal: str | None
    branch: str | None
    overlaps: list[str]


class ChangedFile(NamedTuple):
    path: str
    renamed_from: str
    deleted: bool
    blob: str
    hunks: list[tuple[int, str]] | None
    """Each hunk's first line number and its lines' hashes; None when they were not kept."""
    removed: str | None
    """The hashes of the removed lines; None when they were not kept."""
    doubt: str
    """Why the change may not be this turn's; empty when it is."""
    runs: str = ""
    """For each hash in `hunks`, one that survives re-wrapping; empty when they were not kept."""


class Turn(NamedTuple):
    """What changed between the trees `before`, hashed at `since`, and `after`, at `time`."""

    id: str
    time: str
    session: str
    harness: str
    files: list[ChangedFile]
    files_left_out: int
    before: str
    after: str
    since: str
    prompted: str
    """When the person's prompt arrived."""
    goal: str
    branch: str
    overlaps: list[str]
    """The other sessions that were at work in the same worktree."""

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]


def add_turn(ledger: Ledger, data: TurnData) -> None:
    ledger.append("turn_change", data)


def turns(
    records: Records,
    *,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = -1,
) -> list[Turn]:
    found = records.find("turn_change", session=session, since=since, until=until, limit=limit)
    return [*map(_turn, found)]


def turns_matching(records: Records, search: Search) -> list[tuple[Turn, Match]]:
    return [(_turn(record), match) for record, match in records.matches(search, "turn_change")]


def turns_after(records: Records, time: str, limit: int) -> list[Turn]:
    """The first turns from that time on, oldest first."""
    return [*map(_turn, records.find("turn_change", since=time, limit=limit, oldest_first=True))]


def turns_naming(records: Records, prefix: str, limit: int) -> list[Turn]:
    """The turns that may have a path which starts so. The caller looks at their `files`."""
    return _turns_containing(records, json.dumps(prefix).removesuffix('"'), limit)


def turns_with_line(records: Records, line_hash: str, limit: int) -> list[Turn]:
    return _turns_containing(records, line_hash, limit)


def turns_without_lines(records: Records, limit: int) -> list[Turn]:
    """The turns with a file whose lines were not kept."""
    return _turns_containing(records, '"hunks":null', limit)


def first_turn_time(records: Records) -> str | None:
    return records.first_time("turn_change")


def _turns_containing(records: Records, fragment: str, limit: int) -> list[Turn]:
    return [*map(_turn, records.find("turn_change", containing=fragment, limit=limit))]


def _turn(record: Record) -> Turn:
    data = record["data"]
    return Turn(
        id=record["id"],
        time=record["time"],
        session=record["session"],
        harness=record["harness"],
        files=[_changed_file(file) for file in objects(data, "files") if _exact(file, "path")],
        files_left_out=count(data, "filesLeftOut") or 0,
        before=text(data, "before"),
        after=text(data, "after"),
        since=text(data, "since") or record["time"],
        prompted=text(data, "prompt") or record["time"],
        goal=text(data, "goal"),
        branch=text(data, "branch"),
        overlaps=texts(data, "overlaps"),
    )


def _changed_file(file: Mapping[str, object]) -> ChangedFile:
    hunks, removed = file.get("hunks", []), file.get("removed", "")
    return ChangedFile(
        path=_exact(file, "path"),
        renamed_from=_exact(file, "from"),
        deleted=file.get("deleted") is True,
        blob=text(file, "blob"),
        hunks=_hunks(hunks) if isinstance(hunks, list) else None,
        removed=removed if isinstance(removed, str) else None,
        doubt=text(file, "doubt"),
        runs=text(file, "runs"),
    )


def _hunks(stated: list[object]) -> list[tuple[int, str]]:
    found = []
    for hunk in stated:
        match hunk:
            case [int(start), str(hashes)]:
                found.append((start, hashes))
    return found


# Reaffirmations


def add_reaffirmation(ledger: Ledger, entry: str, code: list[CodeReference]) -> Record:
    """The entry still holds for this content of its files."""
    return ledger.append("reaffirmation", {"code": code}, subject=entry)


def reaffirmations(records: Records) -> dict[str, list[Mapping[str, object]]]:
    """By entry, the data of each, the latest first."""
    found: dict[str, list[Mapping[str, object]]] = {}
    for record in records.find("reaffirmation"):
        found.setdefault(record.get("subject", ""), []).append(record["data"])
    return found


# Denials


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


def add_denial(ledger: Ledger, data: DenialData) -> None:
    ledger.append("denial", data, subject=data["policy"])


def denials(records: Records, *, since: str | None = None) -> list[Denial]:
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


# Lesson events


class LessonEventData(TypedDict):
    type: Literal["noticed", "dismissed"]
    candidate: NotRequired[Mapping[str, object]]


class LessonEvent(NamedTuple):
    time: str
    candidate_id: str
    dismissed: bool
    candidate: Mapping[str, object]
    """As `memory.lessons` stored it; empty for a dismissal."""


def add_lesson_event(ledger: Ledger, candidate_id: str, data: LessonEventData) -> None:
    ledger.append("lesson_event", data, subject=candidate_id)


def lesson_events(records: Records) -> list[LessonEvent]:
    return [
        LessonEvent(
            time=record["time"],
            candidate_id=record.get("subject", ""),
            dismissed=text(record["data"], "type") == "dismissed",
            candidate=_mapping(record["data"], "candidate"),
        )
        for record in records.find("lesson_event")
    ]


# Session events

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


def add_session_event(ledger: Ledger, kind: SessionKind, data: SessionEventData) -> None:
    ledger.append(kind, {key: value for key, value in data.items() if value})


def session_events(
    records: Records, kind: SessionKind, *, session: str | None = None, limit: int = -1
) -> list[SessionEvent]:
    found = records.find(kind, session=session, limit=limit)
    return [SessionEvent(record["time"], record["session"], record["harness"]) for record in found]


def _exact(data: Mapping[str, object], field: str) -> str:
    """Text in which outer spaces count, such as a path."""
    value = data.get(field)
    return value if isinstance(value, str) else ""


def _mapping(data: Mapping[str, object], field: str) -> Mapping[str, object]:
    value = data.get(field)
    return value if isinstance(value, dict) else {}
