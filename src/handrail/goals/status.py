"""The documented status reply, and the list of goals. Both only read."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from handrail.core import clock
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.goals import (
    budget,
    check_process,
    drafts,
    findings,
    legacy_runs,
    open_goal,
    proof,
    receipts,
    staleness,
    store,
    verdicts,
)
from handrail.goals.constants import TERMINAL
from handrail.goals.legacy_runs import LegacyCriterion, LegacyRun
from handrail.goals.model import (
    Criterion,
    CriterionState,
    Run,
    Status,
    all_criteria,
)
from handrail.goals.status_reply import CriterionRow, StatusReply
from handrail.secrets.redaction import redact_values

_PRIORITIES = ("high", "medium", "low", None)


class ListedGoal(TypedDict):
    id: str
    title: str
    status: Status | Literal["none", "draft", "receipt"]
    priority: str | None
    proven: int | None
    total: int | None
    updatedAt: int
    worktree: str


def find(repo: Repo, id: str | None = None) -> tuple[Run | LegacyRun | None, list[str]]:
    """The run to report, and warnings. A damaged run of ours raises, so it never reads as done."""
    own = store.load(repo, id) if id else store.open_run(repo)
    if own:
        return own, []
    runs: list[Run | LegacyRun] = [] if id else [*store.read_all(repo)[0]]
    left, problems = legacy_runs.runs(repo)
    runs += [run for run in left if id in (None, run["slug"]) and not store.load(repo, run["slug"])]
    runs.sort(key=lambda run: (run["status"] in TERMINAL, -run["updatedAt"]))
    if id and not runs:
        drafts.file_of(repo, id)  # which refuses an unknown id
    return next(iter(runs), None), problems


def describe(repo: Repo, run: Run | LegacyRun | None) -> StatusReply:
    reply = _outline(repo, run)
    if run and "earlier" not in run:
        _add_proof(reply, repo, run)
    return reply


def _outline(repo: Repo, run: Run | LegacyRun | None) -> StatusReply:
    reply: StatusReply = {
        "goal": None,
        "runId": None,
        "title": "",
        "status": "none",
        "priority": "",
        "turn": 0,
        "reason": None,
        "criteria": [],
        "proven": 0,
        "total": 0,
        "budget": {"ratio": 0, "parts": []},
        "verdict": None,
        "blocker": None,
        "updatedAt": 0,
    }
    if run:
        _fill_in(reply, repo, run)
    if not reply["priority"]:
        del reply["priority"]
    return reply


def _fill_in(reply: StatusReply, repo: Repo, run: Run | LegacyRun) -> None:
    reply["goal"], reply["runId"], reply["title"] = (
        run["slug"],
        run["runId"],
        proof.public(run["title"]),
    )
    reply["status"], reply["reason"] = (
        run["status"],
        run["reason"] and proof.public(str(run["reason"])),
    )
    reply["priority"] = (run["priority"] if "earlier" in run else run["contract"]["priority"]) or ""
    reply["turn"], reply["updatedAt"] = run["turn"], run["updatedAt"]
    states: Mapping[str, CriterionState | LegacyCriterion] = run["criteria"]
    reply["total"] = len(states)
    if run["status"] == "verifying" and "earlier" not in run:
        states = {id: state for id, state in states.items() if state["by"] == "human"}
        if not check_process.is_alive(repo):
            reply["status"] = "running"
            reply["reason"] = "the checks ended without a result, so it is unknown"
    elif verdict := run["verdict"]:
        reply["verdict"] = {
            "passed": verdict["passed"],
            "lines": redact_values(verdict["lines"], secrets_only=True),
            "turn": verdict["turn"],
        }
    reply["proven"] = sum(state["status"] == "pass" for state in states.values())
    if contract := run["contract"]:
        reply["criteria"] = [_row(c, states.get(c["id"])) for c in all_criteria(contract)]
        now = clock.now_ms()
        worked_until = open_goal.idle_since(repo, run, now) or now
        reply["budget"] = budget.report(run, contract["budget"], worked_until)
    if blocker := run["blocker"]:
        reply["blocker"] = {
            "key": blocker["key"],
            "count": blocker["count"],
            "reason": redact_values(blocker["reason"], secrets_only=True),
        }


def _add_proof(reply: StatusReply, repo: Repo, run: Run) -> None:
    """What only our own runs know."""
    for n, criterion in enumerate(all_criteria(run["contract"])):
        row = reply["criteria"][n]
        state = run["criteria"][row["id"]] if row["by"] else verdicts.unknown()
        reply["criteria"][n] = {**row, **proof.test_facts(criterion, state)}
    verdict = run["verdict"]
    reply["findings"], reply["accepted"] = findings.standing(run), findings.accepted(run)
    reply["changedAssertions"] = verdict.get("changedAssertions", []) if verdict else []
    reply["notes"] = verdict.get("notes", []) if verdict else []
    if run["status"] == "complete":
        reply["filesChanged"] = staleness.has_changed(repo, run)
        if reply["filesChanged"] and reply["verdict"]:
            words = staleness.words(repo, run)
            reply["reason"], reply["verdict"]["lines"] = words, [words]


def _row(criterion: Criterion, state: CriterionState | LegacyCriterion | None) -> CriterionRow:
    return {
        "id": criterion["id"],
        "statement": proof.public(criterion["statement"]),
        "status": state["status"] if state else "unknown",
        "essential": criterion["essential"],
        "invariant": criterion["invariant"],
        "by": state["by"] if state else None,
        "detail": state["detail"] if state else None,
    }


def listing(repo: Repo, *, everywhere: bool) -> tuple[list[ListedGoal], list[str]]:
    """Every goal, by priority and then by recency, and what could not be read."""
    rows: dict[tuple[str, str], ListedGoal] = {}
    left, problems = legacy_runs.runs(repo)
    for place in repo.worktrees() if everywhere else [repo]:
        runs, errors = store.read_all(place)
        problems += [error.message for error in errors]
        for run in runs + (left if place.root == repo.root else []):
            rows.setdefault((place.root, run["slug"]), _listed_run(place, run))
    received = {receipt["goal"] for receipt in receipts.read_all(repo).values()}
    for id in drafts.ids(repo):
        if (repo.root, id) not in rows:
            rows[repo.root, id] = _listed_draft(repo, id, has_receipt=id in received)

    def order(row: ListedGoal) -> tuple[int, float, str]:
        known = row["priority"] if row["priority"] in _PRIORITIES else None
        return _PRIORITIES.index(known), -row["updatedAt"], row["id"]

    return sorted(rows.values(), key=order), problems


def _listed_run(repo: Repo, run: Run | LegacyRun) -> ListedGoal:
    shown = _outline(repo, run)
    return {
        "id": run["slug"],
        "title": shown["title"],
        "status": shown["status"],
        "priority": shown.get("priority"),
        "proven": shown["proven"],
        "total": shown["total"],
        "updatedAt": shown["updatedAt"],
        "worktree": repo.root,
    }


def _listed_draft(repo: Repo, id: str, *, has_receipt: bool) -> ListedGoal:
    try:
        contract = drafts.read(repo, id).contract
    except HandrailError:
        contract = None
    return {
        "id": id,
        "title": proof.public(contract["title"]) if contract else "",
        "status": "receipt" if has_receipt else "draft",
        "priority": contract["priority"] if contract else None,
        "proven": None,
        "total": None,
        "updatedAt": 0,
        "worktree": repo.root,
    }
