"""Applying an event to a stored run, and what follows: records, receipt and notification."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from handrail.core import clock, strings
from handrail.core.repo import Repo
from handrail.goals import budget, open_goal, receipts, state_machine, store
from handrail.goals.constants import ACTIVE, TERMINAL
from handrail.goals.events import RunEvent
from handrail.goals.model import Run, all_criteria
from handrail.harnesses.events import current_role
from handrail.ledger.kinds import goal_events
from handrail.ledger.writer import Ledger

if TYPE_CHECKING:
    from handrail.harnesses.agent import Agent

_UNRECORDED = (
    "prompt",
    "rest",
    "spend",
    "vacate",
    "verify-start",
    "settle",
    "waited",
    "wake",
    "hand-back",
)
_NOTIFIED = ("complete", "blocked", "needs_review", "budget_limited")


class Context(NamedTuple):
    """What a front door hands to the goal feature."""

    repo: Repo
    ledger: Ledger

    def agent(self, name: str) -> Agent:
        """The headless agent of that name; any installed one for an empty name."""
        from handrail.harnesses import headless  # few stops need a verifier

        return headless.any_agent(name)

    @property
    def session(self) -> str:
        """The caller's session; empty in a person's own shell."""
        session = self.ledger.actor.session
        return "" if session == "unknown" else session

    @property
    def is_agent(self) -> bool:
        """Whether the caller is an agent, who may yet change a file, and not the owner."""
        in_harness = self.ledger.actor.harness != "other"
        return bool(self.session or in_harness or current_role())

    def apply(self, run: Run, event: RunEvent) -> Run:
        """Apply an event to the run as it is stored now, which may be newer than `run`."""
        with store.lock(self.repo):
            before = store.require(self.repo, run["slug"])
            if before["runId"] != run["runId"]:  # the goal was ended and started again meanwhile
                return before
            now, arriving = clock.now_ms(), event["type"] in ("prompt", "take")
            idle_since = open_goal.idle_since(self.repo, before, now, arriving=arriving)
            after = state_machine.step(before, event, now, idle_since)
            woke = after["status"] in ACTIVE and before["status"] not in ACTIVE
            if woke and (other := store.active_run(self.repo)):  # one goal is active at a time
                reason = f"the goal {other['slug']} is running in this worktree"
                after = state_machine.step(
                    after, {"type": "pause", "reason": reason}, after["updatedAt"]
                )
            moved = after["status"] != before["status"]
            if moved and after["status"] == "complete":
                receipts.write(self.repo, after)
            after["announced"] = "announced" in before and before["announced"] and not moved
            store.save(self.repo, after)
        if moved and after["status"] in TERMINAL:
            store.drop_starting_point(self.repo, after)
        stopped = moved and after["status"] in _NOTIFIED
        if stopped or event["type"] not in _UNRECORDED:
            self.record(after, after["status"] if stopped else event["type"])
        if stopped:
            self._notify(after)
        return after

    @contextmanager
    def editing(self, run: Run) -> Iterator[Run]:
        """The stored run, saved afterwards. For bookkeeping that needs no event."""
        with store.lock(self.repo):
            stored = store.require(self.repo, run["slug"])
            yield stored
            store.save(self.repo, stored)

    def record(self, run: Run, type: str) -> None:
        data: goal_events.GoalEventData = {
            "runId": run["runId"],
            "title": run["title"],
            "status": run["status"],
            "turn": run["turn"],
            "reason": run["reason"],
            "type": type,
            "criteria": {id: state["status"] for id, state in run["criteria"].items()},
            "tree": run["verdict"]["tree"] if run["verdict"] else run["trees"][-1],
            "budget": budget.report(run, run["contract"]["budget"]),
        }
        if type in ("start", "amend"):
            data["terms"] = {
                c["id"]: {"statement": c["statement"], "essential": c["essential"]}
                for c in all_criteria(run["contract"])
            }
        try:
            goal_events.add(self.ledger, run["slug"], data)
        except OSError:  # the run's own file is the authority, and a stop must still be judged
            pass

    def _notify(self, run: Run) -> None:
        if not run["notify"]:
            return
        import subprocess

        from handrail.core import consent
        from handrail.testing import checks

        if not consent.allows(self.repo, consent.notify(run["notify"])):
            return
        facts = {
            "HANDRAIL_GOAL": run["slug"],
            "HANDRAIL_GOAL_STATUS": run["status"],
            "HANDRAIL_GOAL_TITLE": run["title"],
            "HANDRAIL_GOAL_REASON": run["reason"] or "",
        }
        subprocess.Popen(
            [checks.SHELL, "-c", run["notify"]],
            cwd=self.repo.root,
            env=os.environ | {name: strings.one_line(text) for name, text in facts.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
