"""Getting a goal ready for an unattended run, here or in a worktree of its own."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from handrail.core import files, git, git_diff, strings, worktrees
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.goals import (
    agent_requests,
    check_process,
    drafts,
    homes,
    legacy_runs,
    lifecycle,
    starting,
    store,
    turn_end,
)
from handrail.goals.constants import ACTIVE, LOOP_LOCK, TERMINAL
from handrail.goals.engine import Context
from handrail.goals.model import Run
from handrail.harnesses.agent import Agent


def _busy(repo: Repo) -> Refused:
    return Refused(
        "run-active",
        f"Another `handrail goal run` is at work in {repo.root}.",
        hint="Watch it with `handrail goal status`. Another goal can run with --worktree.",
    )


@contextmanager
def sole_loop(repo: Repo) -> Iterator[None]:
    """Be this worktree's only loop."""
    with ExitStack() as held:
        # Half a second, because whoever asks whether a loop is alive holds the lock for a moment.
        for _ in range(5):
            try:
                held.enter_context(files.Lock(repo.worktree_state(LOOP_LOCK), wait=False))
                break
            except BlockingIOError:
                time.sleep(0.1)
        else:
            raise _busy(repo)
        yield


def open_run(context: Context, id: str, *, force: bool) -> tuple[Run, list[str]]:
    """Start a draft, or pick up its run. One that no agent can advance is returned as it is."""
    repo, run = context.repo, store.load(context.repo, id)
    if run is None and legacy_runs.resumable(repo, id):
        return lifecycle.resume(context, id), []
    if run and run["status"] == "complete" and not force and turn_end.is_proven(context, run):
        return run, []
    if run is None or run["status"] in TERMINAL:
        return starting.start(context, id, force=force)
    if run["status"] in ACTIVE or run["status"] == "needs_review":
        return run, []
    return lifecycle.resume(context, id), []


def require_unheld(repo: Repo, id: str, *, force: bool) -> None:
    """Call before `sole_loop`. What a killed loop held is free at once."""
    if check_process.is_alive(repo, LOOP_LOCK):
        return  # `sole_loop` says so
    run = store.load(repo, id)
    if force or not run or run["status"] not in ACTIVE or agent_requests.is_free(repo, run):
        return
    if "unattended" not in run or run["sessionID"] != run["unattended"]["holder"]:
        raise Refused(
            "goal-held",
            f"The session {run['sessionID']} is working on {id}.",
            hint="End that session, or add --force to take the goal from it.",
        )


def in_new_worktree(
    here: Context, id: str, equip: Callable[[Repo], tuple[Context, list[str]]], *, force: bool
) -> tuple[Context, list[str]]:
    """Make the worktree and start the goal in it. Nothing is left if either fails."""
    origin, parsed = here.repo, drafts.read(here.repo, id).require_valid()
    begun = store.load(origin, id)
    if begun and begun["status"] not in TERMINAL and (begun["turn"] or begun["sessionID"]):
        raise Refused(
            "goal-started",
            f"Work on {id} has begun in this worktree.",
            hint="Leave out --worktree to continue it here, or run `handrail goal abort` first.",
        )
    left_out = git_diff.names(origin, git_diff.working("HEAD")) if git.commit(origin) else []
    path = worktrees.place(origin, f"goal-{id}")
    with worktrees.creating(origin, path, homes.branch_of(id)) as made:
        context, warnings = equip(made)
        drafts.write(made, parsed.file, parsed.text)
        answers = f"{os.path.dirname(parsed.file)}/{drafts.ANSWERS_FILE}"
        if os.path.isfile(origin.path(answers)):
            drafts.write(made, answers, files.read_text(origin.path(answers)))
        with starting.in_new_worktree(warnings):
            warnings += starting.start(context, id, force=force)[1]
    if begun and begun["status"] not in TERMINAL:
        here.apply(begun, {"type": "supersede", "reason": f"it runs in {made.root}"})
    if left_out := [name for name in left_out if name != parsed.file]:
        warnings.append(f"The worktree lacks your uncommitted changes to {strings.some(left_out)}.")
    return context, warnings


def unmeasured(run: Run, agents: Sequence[Agent]) -> list[str]:
    names = [agent.name for agent in agents if not agent.measures_cost]
    if "cost" not in run["contract"]["budget"] or not names:
        return []
    return [f"Cost is not measured with {strings.some(names)}, so that budget cannot stop it."]
