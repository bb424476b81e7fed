"""Whether each git hook reaches Handrail, and whether its gates can run."""

from __future__ import annotations

import os
from typing import TypedDict

from handrail.core import consent, git, globs, settings
from handrail.core.repo import Repo
from handrail.gates import declared
from handrail.gates.install import routes
from handrail.secrets.redaction import redact

_INSTALL = "Run `handrail hooks install --yes`."


class GateStatus(TypedDict):
    name: str
    kind: str
    command: str
    cwd: str
    paths: list[str]
    runnable: bool
    problem: str | None
    remedy: str | None


class StageStatus(TypedDict):
    stage: str
    active: bool
    manager: str
    file: str
    remedy: str | None
    gates: list[GateStatus]


class HooksStatus(TypedDict):
    installed: bool
    evidence: str
    stages: list[StageStatus]


def of(repo: Repo) -> HooksStatus:
    """Each stage's route and gates."""
    return {
        "installed": repo.is_set_up(),
        "evidence": settings.current(repo).gates.evidence,
        "stages": [_stage(repo, route) for route in routes.find(repo)],
    }


def remedy(repo: Repo, route: routes.Route) -> str:
    """The step that makes a stage's gates run; empty when they do."""
    if not routes.launcher_works(repo):
        return _INSTALL
    if route.active:
        return ""
    if route.manager == "husky" and not os.path.exists(route.hook):
        return "Run `npx husky` in this worktree."
    if route.wired:
        return _INSTALL
    if routes.is_skippable(repo, route):
        return f"{route.manager} skips their entry at times. {_INSTALL}"
    if route.manager == "lefthook":
        return f"lefthook has replaced their hook. {_INSTALL}"
    file = routes.shown(repo, route.file)
    return f"Run `handrail hooks install --yes`, or edit {file} and {route.by_hand()}"


def _stage(repo: Repo, route: routes.Route) -> StageStatus:
    step = remedy(repo, route)
    return {
        "stage": route.stage,
        "active": not step,
        "manager": route.manager,
        "file": routes.shown(repo, route.file),
        "remedy": step or None,
        "gates": [_gate(repo, gate) for gate in declared.of_stage(repo, route.stage)],
    }


def _gate(repo: Repo, gate: declared.Gate) -> GateStatus:
    problem, step = gate.problem, gate.remedy
    if repo.is_set_up() and gate.runs_command and not consent.allows(repo, gate.for_consent):
        problem, step = "it came with the repository, and is not accepted", consent.NEXT_STEP
    if not problem and (program := declared.missing_program(repo, gate)):
        problem, step = f"`{program}` is not on PATH", "Install it, or correct the gate."
    return {
        "name": gate.name,
        "kind": gate.kind,
        "command": redact(gate.command, secrets_only=True),
        "cwd": gate.cwd,
        "paths": list(gate.paths),
        "runnable": not problem,
        "problem": problem or None,
        "remedy": step or None,
    }


def idle_globs(repo: Repo, status: HooksStatus) -> list[str]:
    """A sentence for each glob of a gate that matches no file, and so never makes the gate run."""
    scoped = {
        g["name"]: g["paths"] for stage in status["stages"] for g in stage["gates"] if g["paths"]
    }
    present = git.working_files(repo) if scoped else []
    return [
        f"In the `paths` of the gate `{name}`, {phrase}."
        for name, patterns in scoped.items()
        for phrase in globs.unmatched(patterns, present)
    ]
