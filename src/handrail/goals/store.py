"""Runs on disk. Every change goes through `apply`, which also tells the ledger and the owner."""

from __future__ import annotations

import hashlib
import os

import msgspec

from handrail.core import checks, clock, files, settings, state
from handrail.core.errors import Refused
from handrail.core.ledger.writer import Actor, Ledger
from handrail.core.repo import Repo
from handrail.goals import budget, environment, events, machine, receipts, running
from handrail.goals.run import Run

_NOTIFIED = ("complete", "blocked", "needs_review", "budget_limited")


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def load(repo: Repo, goal_id: str) -> Run:
    path = running.folder(repo, files.safe_name(goal_id), "run.json")
    if (stored := state.load(path)) is None:
        hint = f"`handrail goal start {goal_id}` starts it."
        raise Refused("goal-not-started", f"Goal {goal_id} has no run here.", hint=hint)
    if stored.get("seal") != digest([stored.get(key) for key in Run.__struct_encode_fields__]):
        raise state.Damaged(path, "it was changed outside Handrail")
    return msgspec.convert(stored, Run)


def survey(repo: Repo) -> tuple[list[Run], dict[str, state.Damaged]]:
    """The runs, the most current first, and the goals whose run cannot be read."""
    runs, damaged, top = [], {}, running.folder(repo)
    for name in os.listdir(top) if os.path.isdir(top) else ():
        try:
            runs += [load(repo, name)] if os.path.exists(f"{top}/{name}/run.json") else []
        except state.Damaged as error:
            damaged[name] = error
    return sorted(runs, key=lambda r: (not r.active, r.ended, -r.updated_at)), damaged


def require(repo: Repo, goal_id: str | None) -> Run:
    if goal_id := goal_id or getattr(running.current(repo), "id", None):
        return load(repo, goal_id)
    hint = "`handrail goal start ID` starts one."
    raise Refused("no-goal", "No goal is open in this worktree.", hint=hint)


def lock(repo: Repo) -> files.Lock:
    return files.Lock(repo.worktree_state("goals.lock"))


def save(repo: Repo, run: Run) -> None:
    """Call it under `lock`."""
    path, values = running.folder(repo, run.id, "run.json"), msgspec.to_builtins(run)
    seal = digest([values[key] for key in Run.__struct_encode_fields__])
    state.save(path, state.load_cache(path) | values | {"seal": seal})
    if not (run.active or (run.status == "complete" and run.in_turn)):
        run = survey(repo)[0][0]
    if run.ended and not run.in_turn:
        files.remove(repo.worktree_state(running.SUMMARY))
        return
    summary = {
        "id": run.id,
        "title": run.contract.title,
        "status": run.status,
        "session": run.holder,
        "policies": run.owner.policies,
        "protect": [*run.contract.protect, os.path.dirname(run.path)],
        "existing": run.contract.protect_existing,
        "briefed": run.briefed,
        "offered": list(run.offered),
    }
    state.save(repo.worktree_state(running.SUMMARY), summary, durable=False)


def apply(repo: Repo, goal_id: str, *happenings: events.Event) -> Run:
    with lock(repo):
        before = run = load(repo, goal_id)
        for event in happenings:
            run = machine.step(run, event, clock.now_ms())
        if run == before:
            return run
        if run.status == "complete":
            receipts.write(repo, run)
        elif before.status == "complete":
            files.remove(repo.path(receipts.path_of(run.id)))
        save(repo, run)
    stopped = run.status != before.status and not run.active
    if name := run.status if stopped else happenings[-1].record:
        record(repo, run, name)
    if stopped and run.status in _NOTIFIED and run.owner.notify:
        facts = {"GOAL": run.id, "TITLE": run.contract.title, "STATUS": run.status}
        env = {f"HANDRAIL_{k}": v for k, v in (facts | {"REASON": run.reason or ""}).items()}
        checks.run(run.owner.notify, repo.root, timeout=10, env=environment.of(run.owner) | env)
    return run


def ledger(repo: Repo, run: Run) -> Ledger:
    return Ledger(settings.last_good(repo)[0]["workspace"], Actor(run.session, run.harness), repo)


def record(repo: Repo, run: Run, name: str) -> None:
    data = {
        "type": name,
        "runId": run.run_id,
        "title": run.contract.title,
        "status": run.status,
        "turn": run.turn,
        "criteria": {item.id: run.status_of(item) for item in run.contract.criteria},
        "tree": run.tree or None,
        "budget": budget.summary(run, clock.now_ms()),
        "reason": run.reason,
    }
    ledger(repo, run).append("goal_event", data, subject=run.id)
