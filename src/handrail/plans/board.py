"""All of a project's plans together: totals, what is ready, and finding one slice."""

from __future__ import annotations

import os
from collections import Counter
from functools import cached_property
from typing import TypedDict

from handrail.core import files, settings, strings
from handrail.core.config_schema import State
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.documents import markdown, plan_files
from handrail.edits.changes import Plan
from handrail.plans import remotes, row_edits, tracker
from handrail.plans.tracker import Slice


class SliceJson(TypedDict):
    id: str
    title: str
    state: str
    dependsOn: list[str]
    evidence: str | None
    plan: str
    line: int
    waitsFor: list[str]
    takenBy: remotes.Taker | None


class SliceInFull(SliceJson):
    section: str


class Next(TypedDict):
    next: SliceInFull | None
    waiting: list[SliceJson]
    taken: list[SliceJson]
    problems: list[str]


class PlanJson(TypedDict):
    path: str
    totals: dict[str, int]
    slices: list[SliceJson]


class Status(TypedDict):
    totals: dict[str, int]
    plans: list[PlanJson]
    problems: list[str]


class Board:
    def __init__(self, repo: Repo, only: str | None = None) -> None:
        """`only` narrows the board to one plan, given by its number, name or path."""
        self.repo = repo
        self.config = settings.current(repo).plans
        self.problems: list[str] = []
        self._everything: list[Slice] = []
        readable, refused = plan_files.read(repo, self.config)
        self.problems += map(str, refused)
        with markdown.cached(repo, "plans"):
            for plan in readable:
                self._everything += tracker.read(plan.text, plan.path, self.config, self.problems)
        paths = [*(plan.path for plan in readable), *(problem.file for problem in refused)]
        chosen = paths if only is None else [self._document(paths, only)]
        self.slices = [row for row in self._everything if row.path in chosen]
        counts = Counter((row.path, tracker.key(row.id)) for row in self.slices)
        self.problems += [
            f"{path} has {n} rows for {id}." for (path, id), n in counts.items() if n > 1
        ]

    def _document(self, paths: list[str], name: str) -> str:
        for path in paths:
            stem = os.path.basename(path).removesuffix(".md")
            names = (path, stem, stem.partition("-")[0], stem.partition("-")[2])
            if (
                name in names
                or name.zfill(4) in names
                or self.repo.relative(name, os.getcwd()) == path
            ):
                return path
        raise Refused(
            "no-such-plan", f"There is no plan `{name}`.", hint="`handrail plan status` lists them."
        )

    def find(self, id: str) -> Slice:
        """Where several plans use one id, the one that is still open is meant."""
        named = [row for row in self.slices if tracker.key(row.id) == tracker.key(id)]
        found = [
            row for row in named if row.state not in (tracker.COMPLETE, tracker.ACCEPTED)
        ] or named
        if not found:
            raise Refused(
                "no-such-slice",
                " ".join([f"No plan has a slice `{id}`.", *self.problems]),
                hint="`handrail plan status` lists the slices.",
            )
        if len(found) > 1:
            places = ", ".join(f"{row.path}:{row.line.number}" for row in found)
            raise Refused(
                "ambiguous-slice",
                f"`{id}` names more than one slice: {places}.",
                hint="Name the plan with --plan, or give each row an id of its own.",
            )
        return found[0]

    def dependency(self, row: Slice, id: str) -> Slice | None:
        """The slice in the same plan, else the only one with that id in any plan."""
        named = [other for other in self._everything if tracker.key(other.id) == tracker.key(id)]
        found = [other for other in named if other.path == row.path] or named
        return found[0] if len(found) == 1 else None

    def waits_for(self, row: Slice) -> list[str]:
        return [
            f"{id} ({other.state if other else 'no such slice'})"
            for id in row.depends_on
            if not (other := self.dependency(row, id)) or other.state not in self.config.unblocks
        ]

    @cached_property
    def _takers(self) -> dict[tuple[str, str], remotes.Taker]:
        return remotes.takers(self.repo, self._everything)

    def taker(self, row: Slice) -> remotes.Taker | None:
        return self._takers.get((row.path, row.id))

    def _state(self, row: Slice) -> str:
        """A pushed slice is in progress, although its row may not have heard."""
        return tracker.IN_PROGRESS if self.taker(row) else row.state

    def describe(self, row: Slice) -> SliceJson:
        return {
            "id": row.id,
            "title": row.title,
            "state": self._state(row),
            "dependsOn": list(row.depends_on),
            "evidence": row.evidence or None,
            "plan": row.path,
            "line": row.line.number,
            "waitsFor": self.waits_for(row),
            "takenBy": self.taker(row),
        }

    def next(self, id: str | None = None) -> Next:
        """The first queued slice whose dependencies are met, or the one named."""
        queued = [row for row in self.slices if self._state(row) == tracker.QUEUED]
        row = self.find(id) if id else next((r for r in queued if not self.waits_for(r)), None)
        return {
            "next": {**self.describe(row), "section": row.section} if row else None,
            "waiting": [self.describe(other) for other in queued if self.waits_for(other)],
            "taken": [self.describe(other) for other in self.slices if self.taker(other)],
            "problems": self.problems,
        }

    def status(self) -> Status:
        by_plan: dict[str, list[Slice]] = {}
        for row in self.slices:
            by_plan.setdefault(row.path, []).append(row)
        plans: list[PlanJson] = [
            {
                "path": path,
                "totals": _totals([*map(self._state, rows)]),
                "slices": [self.describe(row) for row in rows],
            }
            for path, rows in by_plan.items()
        ]
        totals = _totals([*map(self._state, self.slices)])
        return {"totals": totals, "plans": plans, "problems": self.problems}

    def mark(self, plan: Plan, row: Slice, state: State, evidence: str | None = None) -> None:
        """Plan the edit of one row, found again in the file as it is stored."""
        path = self.repo.path(row.path)
        text = plan.read(path) or ""
        rows = tracker.read(text, row.path, self.config)
        stored = next(other for other in rows if other.line.number == row.line.number)
        cell = evidence and strings.one_line(evidence).replace("|", "\\|").replace("<", "\\<")
        if not self._may_be_edited_beside(row):
            text = row_edits.mark(text, stored, state, cell, self.config)
            text = text if self._has_parallel(row) else row_edits.fold(text, stored, self.config)
        elif cell or stored.state != state:
            text = row_edits.mark_beneath(text, stored, state, cell, self.config)
        plan.write(path, text)
        if evidence and "evidence" not in row.columns:
            plan.note(f"The tracker has no evidence column, so this is not in it: {evidence}")

    def _may_be_edited_beside(self, row: Slice) -> bool:
        """Whether another clone may be marking a row of the same table right now."""
        is_open = row.state in tracker.OPEN or row.update is not None
        return is_open and self._has_parallel(row) and remotes.is_pushed(self.repo, row.path)

    def _has_parallel(self, row: Slice) -> bool:
        """Whether the table has another open slice that need not wait for this one."""
        table = [one for one in self.slices if (one.path, one.header) == (row.path, row.header)]
        others = [one for one in table if one.state in tracker.OPEN and one.line != row.line]
        awaited = [] if row.state in self.config.unblocks else [tracker.key(row.id)]
        for id in awaited:  # it grows as those who wait for a waiting one are found
            waiting = [one for one in others if id in map(tracker.key, one.depends_on)]
            others = [one for one in others if one not in waiting]
            awaited += [tracker.key(one.id) for one in waiting]
        return bool(others)


def editing(repo: Repo) -> files.Lock:
    """Held from reading a tracker to writing it, so that slices finishing at once lose nothing."""
    return files.Lock(repo.clone_state("plans.lock"))


def _totals(states: list[str]) -> dict[str, int]:
    return dict.fromkeys(tracker.STATES, 0) | Counter(states)
