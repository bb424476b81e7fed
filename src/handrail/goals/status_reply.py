"""The documented reply of `goal status`.

It also shows the earlier tool's runs, whose words are not checked.
"""

from typing import Literal, NotRequired, TypedDict

from handrail.goals.model import ChangedAssertion, Finding, Status, TestFacts
from handrail.ledger.kinds.goal_events import BudgetReport


class CriterionRow(TestFacts):
    id: str
    statement: str
    status: str
    essential: bool
    invariant: bool
    by: str | None
    detail: str | None


class VerdictRow(TypedDict):
    passed: bool
    lines: list[str]
    turn: int


class BlockerRow(TypedDict):
    key: str
    count: int
    reason: str


class StatusReply(TypedDict):
    goal: str | None
    runId: str | None
    title: str
    status: Status | Literal["none"]
    priority: NotRequired[str]
    turn: int
    reason: str | None
    criteria: list[CriterionRow]
    proven: int
    total: int
    budget: BudgetReport
    verdict: VerdictRow | None
    blocker: BlockerRow | None
    updatedAt: int
    findings: NotRequired[list[Finding]]
    accepted: NotRequired[list[Finding]]
    changedAssertions: NotRequired[list[ChangedAssertion]]
    notes: NotRequired[list[str]]
    filesChanged: NotRequired[bool]
    """Only for a complete goal: the files are no longer those that it was proven on."""
