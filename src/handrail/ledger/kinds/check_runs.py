"""A `check_run`: a command that was run to check the work, and how it ended."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, NotRequired, TypedDict, get_args

from handrail.core import last_seen
from handrail.ledger.citations import count, exact, text

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.ledger.records import Records
    from handrail.ledger.schema import CodeReference, Record
    from handrail.ledger.writer import Ledger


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


def add(ledger: Ledger, data: CheckRunData) -> None:
    ledger.append("check_run", data, subject=data["tree"])
    if ledger.repo:  # a gate runs on what is staged or pushed, which may not be the working files
        last_seen.note(ledger.repo, "" if data["origin"] == "gate" else data["tree"] or "")


def find(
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
        cwd=exact(data, "cwd"),
        tree=record.get("subject") or text(data, "tree") or None,
        origin=_ORIGINS.get(text(data, "origin"), "observed"),
        exit=status,
        ok=passed or met is True,
        passed=passed,
        tests=test_counts(data.get("tests")),
        partial=data.get("partial") is True,
        summary=text(data, "summary"),
        error_line=exact(data, "errorLine"),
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
