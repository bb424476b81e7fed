"""Verifying a run: integrity, then the host checks. One runner at a time in a worktree."""

from __future__ import annotations

import fcntl
import os
import time
from dataclasses import replace

from handrail.core import checks, failures, files, health, state, tree
from handrail.core.repo import Repo
from handrail.core.secrets.redaction import redact
from handrail.goals import environment, events, host_checks, protection, running, store
from handrail.goals.run import Result, Run

_LOCK = "runner.lock"


def is_busy(repo: Repo) -> bool:
    """Whether a runner is alive. It needs no write access."""
    try:
        with open(repo.worktree_state(_LOCK), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def wait(repo: Repo, deadline: float = float("inf")) -> bool:
    """Wait for the runner to finish; False at the deadline."""
    began = time.monotonic()
    while is_busy(repo):
        if (now := time.monotonic()) >= deadline:
            return False
        time.sleep(min(0.1, 0.003 + (now - began) / 50))
    return True


def detach(repo: Repo, goal_id: str, present: str) -> None:
    """Verify in a process that outlives the hook. Forking saves a second interpreter's start."""
    with files.Lock(repo.worktree_state(_LOCK)):  # the runner inherits it
        store.apply(repo, goal_id, events.VerificationBegan())
        if os.fork():
            return
        try:
            os.setsid()
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            _verify(repo, store.load(repo, goal_id), present, fresh=False)
        except Exception as error:
            health.note_failure(repo, "goal runner", error)
        finally:
            os._exit(0)


def verify(repo: Repo, goal_id: str, *, fresh: bool = False) -> Run:
    with files.Lock(repo.worktree_state(_LOCK)):
        run = store.apply(repo, goal_id, events.VerificationBegan())
        return run if run.ended else _verify(repo, run, tree.current(repo), fresh=fresh)


def _verify(repo: Repo, run: Run, began_on: str, *, fresh: bool) -> Run:
    baseline = state.load_cache(running.folder(repo, run.id, "baseline.json"))
    baseline.pop("version", None)
    present, host = began_on, dict[str, Result]()
    if not (integrity := _integrity(repo, run, baseline)):
        present, host, ran = judge(repo, run, began_on, baseline, fresh=fresh)
        record_runs(repo, run, host, ran)
        integrity = _integrity(repo, run, baseline) if ran else []
    found = events.Verified(run.run_id, run.lock, run.baseline, began_on, present, integrity, host)
    return store.apply(repo, run.id, found)


def _integrity(repo: Repo, run: Run, baseline: dict[str, dict[str, str]]) -> list[str]:
    if store.digest(baseline) != run.baseline:
        return ["the baseline is damaged; the owner must run `handrail goal amend --baseline`"]
    locked = running.folder(repo, run.id, f"contract-{run.lock}.yaml")
    problems = protection.violations(repo, run.contract, baseline["protected"])[:20]
    if (files.read_bytes(repo.path(run.path)) or b"-") != files.read_bytes(locked):
        problems.append(f"{run.path} differs from the locked contract, {locked}")
    return problems


def judge(
    repo: Repo, run: Run, present: str, baseline: dict[str, dict[str, str]], *, fresh: bool
) -> tuple[str, dict[str, Result], dict[str, checks.Result]]:
    """The tree, each host check's result on it, and the commands that were really run."""
    tools = len(running.tool_calls(repo, run.id))
    for last_try in (False, True):
        results, ran = {}, {}
        env = environment.of(run.owner) | host_checks.own_bytecode(repo)
        for item in run.contract.criteria:
            known = None if fresh else run.criteria[item.id].host
            if item.check.kind != "command":
                continue
            if known and known.tree == present and (known.passed or known.tools == tools):
                results[item.id] = known
                continue
            problem, ran[item.id] = host_checks.command(repo, item.check, env)
            output = redact(failures.tail(ran[item.id].output)) if problem else ""
            results[item.id] = Result(not problem, "host", present, problem, output, tools)
        before, present = present, tree.current(repo) if ran else present
        if before == present:
            break
        if last_try:
            why = "the checks changed the files twice running; git must ignore what they write"
            for name, old in results.items():
                results[name] = Result(False, "host", present, old.detail or why, old.output, tools)
    for item in run.contract.criteria:
        if item.check.by_host and item.id not in results:
            problem = host_checks.look(repo, item.check, baseline.get(item.id, {}))
            results[item.id] = Result(not problem, "host", present, problem)
    return present, results, ran


def record_runs(
    repo: Repo, run: Run, host: dict[str, Result], ran: dict[str, checks.Result]
) -> None:
    for name, result in ran.items():
        extra = {"goal": run.id, "criterion": name, "passed": result.passed and host[name].passed}
        checks.record(
            store.ledger(repo, run), replace(result, tree=host[name].tree), "goal", **extra
        )
