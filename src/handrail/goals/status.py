"""The documented status reply."""

from __future__ import annotations

import os
from typing import Any

from handrail.core import clock
from handrail.core.repo import Repo
from handrail.goals import running


def reply(repo: Repo, goal_id: str | None = None) -> dict[str, Any]:
    document: dict[str, Any] = {"schemaVersion": 1, "goal": None, "runId": None, "title": ""}
    document |= {"status": "none", "turn": 0, "reason": None, "criteria": [], "proven": 0}
    document |= {"total": 0, "budget": {"ratio": 0, "parts": []}, "verdict": None}
    document |= {"blocker": None, "updatedAt": 0}
    if not goal_id and not os.path.isdir(running.folder(repo)):
        return document
    from handrail.core import tree
    from handrail.goals import budget, contracts, store, verification

    runs, damaged = store.survey(repo)
    run = next((run for run in runs if goal_id in (None, run.id)), None)
    reason: str | None
    for name, error in damaged.items():
        if name == goal_id or not (goal_id or (run and run.active)):
            reason = f"{error} `handrail goal start {name}` begins a new run."
            return document | {"goal": name, "status": "needs_review", "reason": reason}
    if run is None:
        if goal_id:
            contracts.locate(repo, goal_id)
        return document
    status, reason = run.status, run.reason
    if run.verifying:
        run.tree = ""  # nothing is known until the runner reports
        if not verification.is_busy(repo):
            reason = reason or "the check runner died; the next stop runs the checks again"
        elif run.active:
            status = "verifying"
    elif status == "complete" and tree.current(repo) != run.tree:
        reason = f"proven on tree {run.tree[:12]}; the files have changed since"
    criteria = [
        {"id": item.id, "statement": item.statement, "status": run.status_of(item)}
        | {"essential": item.essential, "invariant": item.invariant}
        | {"by": result.by if result else None, "detail": (result and result.detail) or None}
        for item, result in ((item, run.result(item)) for item in run.contract.criteria)
    ]
    document |= {"goal": run.id, "runId": run.run_id, "title": run.contract.title, "turn": run.turn}
    document |= {"status": status, "reason": reason, "criteria": criteria, "total": len(criteria)}
    document |= {"proven": sum(map(run.is_proven, run.contract.criteria))}
    document |= {"budget": budget.summary(run, clock.now_ms()), "updatedAt": run.updated_at}
    for key, names in (("verdict", "passed lines turn"), ("blocker", "key count reason")):
        if value := getattr(run, key):
            document[key] = {name: getattr(value, name) for name in names.split()}
    return document | ({"priority": run.contract.priority} if run.contract.priority else {})


def describe(found: dict[str, Any]) -> str:
    if not found["goal"]:
        return 'No goal has run here. Try `handrail goal new "WORDS" --check CMD --start`.'
    from handrail.goals import budget

    lines = [f"Goal {found['goal']} ({found['status']}): {found['title']}", found["reason"]]
    for item in found["criteria"]:
        detail = f" ({item['detail']})" if item["detail"] else ""
        lines.append(f"  {item['id']:3} {item['status']:7} {item['statement']}{detail}")
    lines += [x for x in (found["verdict"] or {}).get("lines", ()) if x.startswith("INTEGRITY")]
    lines.append("; ".join(map(budget.describe, found["budget"]["parts"])))
    return "\n".join(filter(None, lines))
