"""A `goal_event`: the state of a goal's run after something happened to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from handrail.ledger.citations import count, mapping, number, objects, text

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.core.search.fts import Search
    from handrail.core.search.ranking import Match
    from handrail.ledger.records import Records
    from handrail.ledger.schema import Record
    from handrail.ledger.writer import Ledger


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


def add(ledger: Ledger, goal: str, data: GoalEventData) -> None:
    ledger.append("goal_event", data, subject=goal)


def find(
    records: Records,
    *,
    goal: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = -1,
) -> list[GoalEvent]:
    found = records.find("goal_event", subject=goal, since=since, until=until, limit=limit)
    return [_goal_event(record) for record in found]


def matching(records: Records, search: Search) -> list[tuple[str, Match]]:
    """Goals by their id, each perhaps more than once."""
    found = records.matches(search, "goal_event")
    return [(record["subject"], match) for record, match in found if "subject" in record]


def _goal_event(record: Record) -> GoalEvent:
    data = record["data"]
    criteria, terms = mapping(data, "criteria"), mapping(data, "terms")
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
            for part in objects(mapping(data, "budget"), "parts")
            if (limit := number(part, "limit"))
        ],
        terms={
            id: {"statement": text(one, "statement"), "essential": one.get("essential") is True}
            for id, one in terms.items()
            if isinstance(one, dict)
        },
    )
