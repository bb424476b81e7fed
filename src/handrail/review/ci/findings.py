"""What a change is judged by: findings, and the steps that ran. `ci run` and `pr-body` share them.

An error makes the change red. A warning is for its reviewer. `info` says what was not judged.
"""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from handrail.core import strings
from handrail.core.problems import Level, Problem
from handrail.ledger.kinds.check_runs import TestCounts
from handrail.secrets.redaction import redact

_LEVELS: tuple[Level, ...] = ("error", "warning", "info")
# GitHub, Azure and TeamCity obey these wherever they stand in a line of the log.
_LOG_COMMAND = re.compile(r"#(?=#\w*\[)")


class Code(enum.Enum):
    """Beside these, a finding may have a code of `handrail check`, or one of a goal's `PROOF-…`."""

    JUDGE_CHANGED = enum.auto()
    CHECK_CHANGED = enum.auto()
    CONTRACT_CHANGED = enum.auto()
    GOAL_DROPPED = enum.auto()
    GOAL_UNFINISHED = enum.auto()
    GOAL_INVALID = enum.auto()
    GOAL_FAILED = enum.auto()
    NOT_REPEATED = enum.auto()
    RECEIPT_MISMATCH = enum.auto()
    OWNER_ACCEPTED = enum.auto()
    PROTECTED_CHANGED = enum.auto()
    GATE_FAILED = enum.auto()
    SETUP_FAILED = enum.auto()
    TESTS_FAILED = enum.auto()
    UNTESTED = enum.auto()
    SECRET = enum.auto()
    SECRET_ALLOWED = enum.auto()
    DIGEST_DAMAGED = enum.auto()
    NOT_JUDGED = enum.auto()

    @property
    def label(self) -> str:
        return self.name.replace("_", "-")

    def at(
        self, level: Level, file: str, detail: str, remedy: str, line: int | None = None
    ) -> Problem:
        """`file` is empty for a finding about the change as a whole."""
        return Problem(self.label, level, file, line, detail, remedy)


Status = Literal["passed", "failed", "skipped"]


class Step(NamedTuple):
    """One check, as it really ran."""

    name: str
    command: str
    status: Status
    detail: str = ""
    """Why it failed or was skipped, with the end of its output."""
    tests: TestCounts | None = None


@dataclass
class Results:
    """Text is made safe to print as it comes in."""

    findings: list[Problem] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.of_level("error")

    def of_level(self, level: Level) -> list[Problem]:
        return [finding for finding in self.findings if finding.level == level]

    def add(self, *found: Problem) -> None:
        cleaned = (
            each._replace(file=safe(each.file), detail=safe(each.detail), remedy=safe(each.remedy))
            for each in found
        )
        distinct = {each[:5]: each for each in (*self.findings, *cleaned)}
        self.findings = sorted(distinct.values(), key=_order)

    def ran(self, step: Step) -> None:
        detail = "\n".join(map(safe, redact(step.detail, secrets_only=True).splitlines()))
        self.steps.append(
            step._replace(name=safe(step.name), command=safe(step.command), detail=detail)
        )


def safe(text: str) -> str:
    """One line with no secret in it, and nothing that a CI service would take for a command."""
    line = strings.one_line(redact(text.encode(errors="replace").decode(), secrets_only=True), 1000)
    return _LOG_COMMAND.sub("# ", line)


def _order(finding: Problem) -> tuple[int, bool]:
    """A change to the judge leads its level, since GitHub shows only the first few of each."""
    is_judge = finding.code in (Code.JUDGE_CHANGED.label, Code.CONTRACT_CHANGED.label)
    return _LEVELS.index(finding.level), not is_judge
