"""The owner's acts: starting, resuming, attaching, signing off and amending."""

from __future__ import annotations

import os
import re

from handrail.core import clock, failures, files, git, settings, state, tree
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.goals import (
    contracts,
    environment,
    events,
    machine,
    parsing,
    protection,
    receipts,
    running,
    store,
    turns,
    verification,
)
from handrail.goals.contract import lock_of
from handrail.goals.drafting import create as create
from handrail.goals.run import Amendment, Owner, Run, Standing

_DIAGNOSTIC = re.compile(r"(?im)^\S*sh: .*(syntax error|unexpected EOF)|: No module named pytest$")


def _refuse_second(repo: Repo, goal_id: str, *, itself: bool) -> None:
    for run in store.survey(repo)[0]:
        if (itself and not run.ended) if run.id == goal_id else run.active:
            hint = "End it with `handrail goal abort`, or use another worktree."
            raise Refused("goal-open", f"Goal {run.id} is {run.status} here.", hint=hint)


def start(repo: Repo, goal_id: str, *, session: str = "", force: bool = False) -> Run:
    """Rehearse the checks, then lock the contract and the protected files."""
    path = contracts.locate(repo, goal_id)
    contract = parsing.require(text := contracts.read(repo.path(path)), path, goal_id)
    _refuse_second(repo, goal_id, itself=True)
    config, now = settings.current(repo), clock.now_ms()
    owner = Owner(config["policies"], config["notify"]["command"], variables=sorted(os.environ))
    owner.pinned = environment.pinned()
    run = Run(run_id=os.urandom(6).hex(), contract=contract, path=path, lock=lock_of(text))
    run.owner, run.base_commit, run.created_at, run.updated_at = owner, git.commit(repo), now, now
    before = protection.baseline(repo, contract)
    present, host, ran = verification.judge(repo, run, tree.current(repo), before, fresh=True)
    for name, result in ran.items():
        if not host[name].passed and (result.unrunnable or _DIAGNOSTIC.search(result.output)):
            message = f"{name} cannot run, `{result.cmd}`: {failures.last_line(result.output)}"
            raise Refused("check-unrunnable", message, hint="Correct it, or install what it needs.")
    essential = [item.id for item in contract.criteria if item.essential]
    if not force and all(name in host and host[name].passed for name in essential):
        hint = "Give it a check that fails today, or add --force."
        raise Refused("goal-met", f"Goal {goal_id} is already met.", hint=hint)
    red = {name: not result.passed for name, result in host.items()}
    run.criteria = {item.id: Standing(red_at_start=red.get(item.id)) for item in contract.criteria}
    run.steps, run.seen = {step.id: "pending" for step in contract.plan}, [present]
    machine.activate_next_step(run)
    if session:
        run = machine.step(run, events.Taken(session, briefed=False), clock.now_ms())
    with store.lock(repo):
        _refuse_second(repo, goal_id, itself=True)
        run.baseline = _keep(repo, goal_id, text, protection.baseline(repo, contract))
        store.save(repo, run)
    files.remove(repo.path(receipts.path_of(goal_id)))
    store.record(repo, run, "start")
    verification.record_runs(repo, run, host, ran)
    return run


def _keep(repo: Repo, goal_id: str, text: str, baseline: dict[str, dict[str, str]]) -> str:
    files.write_atomic(
        running.folder(repo, goal_id, f"contract-{lock_of(text)}.yaml"), text.encode()
    )
    state.save(running.folder(repo, goal_id, "baseline.json"), baseline)
    return store.digest(baseline)


def pause(repo: Repo, goal_id: str | None = None) -> Run:
    return store.apply(repo, store.require(repo, goal_id).id, events.Paused())


def resume(repo: Repo, goal_id: str | None = None) -> Run:
    _refuse_second(repo, name := store.require(repo, goal_id).id, itself=False)
    return store.apply(repo, name, events.Resumed(tuple(os.environ)))


def abort(repo: Repo, goal_id: str | None = None) -> Run:
    ended = events.Ended("aborted", "aborted by the owner")
    return store.apply(repo, store.require(repo, goal_id).id, ended)


def attach(repo: Repo, goal_id: str | None, session: str) -> Run:
    run = store.require(repo, goal_id)
    if not session or (run.holder != session and not turns.is_free(repo, run)):
        why = "Another session holds the goal." if session else "The session is not known."
        raise Refused("cannot-attach", why, hint="Attach with --session ID once the goal is free.")
    return store.apply(repo, run.id, events.Taken(session, briefed=False))


def approve(repo: Repo, criterion: str) -> Run:
    name = store.require(repo, None).id
    store.apply(repo, name, events.Approved(criterion, tree.current(repo)))
    return verification.verify(repo, name)


def reject(repo: Repo, criterion: str, why: str) -> Run:
    rejected = events.Rejected(criterion, tree.current(repo), why)
    return store.apply(repo, store.require(repo, None).id, rejected)


def amend(repo: Repo, *, confirm: bool, baseline: bool) -> list[str]:
    """The fields that differ on disk. `confirm` locks them; `baseline` accepts the files."""
    run = store.require(repo, None)
    locked = running.folder(repo, run.id, f"contract-{run.lock}.yaml")
    text = contracts.read(locked if baseline and not confirm else repo.path(run.path))
    old, new = run.contract, parsing.require(text, run.path, run.id)
    changed = [name for name in old.__struct_fields__ if getattr(old, name) != getattr(new, name)]
    if not (confirm or baseline):
        return changed
    stored = state.load_cache(running.folder(repo, run.id, "baseline.json"))
    stored.pop("version", None)
    intact = store.digest(stored) == run.baseline
    if not baseline and (not intact or protection.violations(repo, old, stored["protected"])):
        hint = "Put them back, or add --baseline to accept them."
        raise Refused("baseline-moved", "Protected files have changed.", hint=hint)
    files_now = protection.baseline(repo, new)
    for item in () if baseline else old.criteria:
        if item.id in stored and getattr(new.criterion(item.id), "check", None) == item.check:
            files_now[item.id] = stored[item.id]
    amendment = Amendment(lock_of(text), run.lock, changed, "", clock.now_ms(), "owner", "accepted")
    store.apply(repo, run.id, events.Amended(new, amendment, _keep(repo, run.id, text, files_now)))
    return changed
