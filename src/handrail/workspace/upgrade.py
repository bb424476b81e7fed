"""Planning `upgrade`: what an earlier version wrote is written again. Nothing new is turned on."""

from __future__ import annotations

import os
import re

import msgspec

from handrail.core.errors import HandrailError
from handrail.core.paths import IGNORE_LIST, LOCK
from handrail.core.repo import Repo
from handrail.core.version import VERSION
from handrail.documents import ignore_list
from handrail.edits.changes import Plan
from handrail.gates import stages
from handrail.gates.install import routes
from handrail.harnesses import entries
from handrail.harnesses.catalogue import HOOKS, IGNORE_FILES, READERS, SKILL_FOLDERS
from handrail.rules import lock, outputs, projection, workflow
from handrail.setup.importing import importer
from handrail.setup.model import SetupOptions
from handrail.setup.parts import instructions, mcp, skills
from handrail.skills import copies
from handrail.workspace import members
from handrail.workspace.batch import Skip

COMMAND = "upgrade"


def plan_upgrade(repo: Repo, *, convert: bool) -> Plan:
    if (tool := members.tool_of(repo)) is None:
        raise Skip("it is not set up; `handrail init` does that")
    if tool == "simt":
        if not convert:
            raise Skip("simt governs it; add --import to convert it")
        plan = importer.plan_import(repo, (), find_rules=False, move=False)[0]
        plan.command = COMMAND
        plan.note("Run `handrail init --yes` there to install the hooks.")
        return plan
    plan = Plan(repo, COMMAND)
    now = projection.Projection(plan, READERS, projection.Choice(detect=False))
    _refuse_losses(now)
    _hooks(plan)
    mcp.refresh(plan)
    _skills(plan, now.harnesses)
    _generated_files(plan)
    if now.locked.inputs:
        members.project(plan)
        if plan.repo.relative(LOCK):
            done = projection.Projection(plan, READERS, projection.Choice(detect=False))
            lock.write(plan, msgspec.structs.replace(done.new_lock(), handrail=VERSION))
    else:
        plan.note("Its rules are not projected, and stay so. `handrail sync --yes` projects them.")
    return plan


def _refuse_losses(now: projection.Projection) -> None:
    if _version_order(now.locked.handrail) > _version_order(VERSION):
        message = f"It is at Handrail {now.locked.handrail}, and this is {VERSION}."
        raise HandrailError("newer-version", message, hint="Upgrade Handrail itself first.")
    members.refuse_hand_edits(now)


def _version_order(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", version)), 0, 0, 0][:3]


def _hooks(plan: Plan) -> None:
    for harness in HOOKS:
        for place in entries.present(plan.repo, harness):
            entries.add(plan, place)
    if plan.repo.is_set_up():
        plan.write(plan.repo.clone_state(stages.LAUNCHER), os.fsencode(routes.launcher()))


def _skills(plan: Plan, harnesses: list[str]) -> None:
    """A skill that is missing may have been deleted on purpose, and stays away."""
    held = {name for _, name in copies.installed(plan, SKILL_FOLDERS)}
    skills.install(plan, SetupOptions(tuple(harnesses)))
    absent = [f"{at}/{name}/" for at in SKILL_FOLDERS for name in {*skills.AT_INIT} - held]
    for change in plan.changes:
        if change.action == "create" and plan.name(change).startswith(tuple(absent)):
            plan.delete(change.target)


def _generated_files(plan: Plan) -> None:
    is_rendered = any(outputs.has_region(plan, file.path) for file in IGNORE_FILES)
    if is_rendered and ignore_list.patterns_in(plan.read(IGNORE_LIST) or ""):
        instructions.render_ignore(plan)
    if outputs.has_region(plan, workflow.PATH):
        workflow.refresh(plan)
