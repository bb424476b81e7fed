"""The rules, projected to where each agent reads."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.core import clock, strings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import DENY_LISTS, HARNESSES, IGNORE_FILES, READERS
from handrail.rules import (
    catalogue,
    drift,
    ignore,
    last_check,
    layout,
    lock,
    outputs,
    projection,
    user_level,
    workflow,
)
from handrail.rules.findings import Code
from handrail.setup.importing import moving
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions, StatusSections


def install(plan: Plan, options: SetupOptions) -> None:
    choice = projection.Choice(options.harnesses, options.packages, options.local)
    for reader in () if options.local else READERS.values():
        if not reader.imports_above_start:  # the projection puts back one that it cannot do without
            for path in layout.imports_of(plan, reader):
                outputs.take_out(plan, path)
    done = projection.sync(plan, READERS, choice)
    for finding in drift.advice(done):
        plan.note(f"{finding.file}: {finding.detail}. {finding.remedy}")


def remove(plan: Plan) -> None:
    ignore.remove(plan, IGNORE_FILES, DENY_LISTS)
    workflow.remove(plan)
    projection.remove(plan, READERS)
    moving.restore(plan)


def render_ignore(plan: Plan) -> list[str]:
    served = catalogue.team_settings(plan).harnesses
    files = [
        f
        for f in IGNORE_FILES
        if f.always or f.reader in served or outputs.has_region(plan, f.path)
    ]
    patterns = ignore.render(plan, files, DENY_LISTS)
    reached = {one.reader for one in files} | {one.reader for one in DENY_LISTS}
    if others := [HARNESSES[id].title for id in served if id in HARNESSES and id not in reached]:
        plan.note(f"This hides nothing from {', '.join(others)}, for want of such a list.")
    return patterns


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    plan = Plan(repo, "doctor")
    found = catalogue.load(plan)
    try:
        problems = list(drift.findings(plan, READERS, found, frozen=False))
    except HandrailError as error:
        yield Fault.of("error", error)
        return
    # Syncing would replace an edit that someone made inside a region, so that is left to them.
    edited = any(problem.remedy == Code.DRIFT.fix for problem in problems)
    for problem in problems:
        repairs = problem.code == Code.DRIFT.label or problem.remedy.startswith(
            "Run `handrail sync"
        )
        yield Fault.new(
            "error" if problem.is_error else "warning",
            problem.code.lower(),
            f"{problem.place}: {problem.detail}",
            problem.remedy,
            problem.file,
            _sync if repairs and not edited else None,
        )
    if problems:
        return
    for rule_id, readers in user_level.gaps(plan, READERS).items():
        detail = f"The shared rule `{rule_id}` does not reach {', '.join(readers)} on this machine."
        yield Fault.new("warning", "shared-rule", detail, "Run `handrail shared install --yes`.")
    if lock.read(plan):
        count = strings.count(len(found.active), "rule")
        yield Healthy("rules", f"The agents' files hold {count}.")
    else:
        detail = "The rules have not been written to the agents' files."
        yield Fault.new("warning", "rules", detail, "Run `handrail sync --yes`.", fix=_sync)


def _sync(plan: Plan) -> None:
    projection.sync(plan, READERS, projection.Choice(detect=False))


def status(repo: Repo) -> tuple[StatusSections, list[str]]:
    if (result := last_check.result(repo)) is None:
        return {"check": None}, ["Rules: not checked yet; `handrail check` does that"]
    said = "passed" if result["ok"] else f"failed with {strings.count(result['errors'], 'error')}"
    return {"check": result}, [f"Rules: the check {said}, {clock.span(result['ageSeconds'])} ago"]
