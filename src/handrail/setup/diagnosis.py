"""`doctor` and `status`: asking every part, so that one broken part hides no other."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, TypedDict

from handrail.core import settings, state
from handrail.core.errors import BUG_HINT, HandrailError, explained
from handrail.core.paths import CONFIG
from handrail.core.problems import Level
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.setup import assembly
from handrail.setup.model import Diagnosis, Fault, Healthy, StatusSections

_LEFT_TO_INIT = ("git-hook-off", "hooks-missing", "index-cold", "rules")
"""Before `init` these have one remedy, which `not-set-up` names."""

_TRIED = (
    *("platform", "config", "ledger", "index", "hooks-refuse"),
    *("harness-tested", "git-hook-starts", "tests-start"),
)
"""What `doctor` has seen work. Anything else that is no fault was only read from a file."""


class DiagnosisJson(TypedDict):
    level: Level | Literal["ok"]
    code: str
    file: str | None
    detail: str
    remedy: str | None
    safe: bool


class HealthyJson(DiagnosisJson):
    tried: bool


class DoctorReply(TypedDict):
    ok: bool
    findings: list[DiagnosisJson]
    healthy: list[HealthyJson]
    fixed: list[DiagnosisJson]


class FailedPart(TypedDict):
    code: str
    detail: str


class Overview(StatusSections):
    root: str
    initialised: bool
    workspace: str
    problems: list[FailedPart]


def examine(repo: Repo) -> list[Diagnosis]:
    from concurrent.futures import ThreadPoolExecutor

    from handrail.setup import programs  # `status` starts none of them

    if faults(found := programs.essentials()):
        return found
    try:
        settings.current(repo)
    except HandrailError as error:
        return [Fault.of("error", error, CONFIG)]
    trials = programs.trials(repo)
    with ThreadPoolExecutor(len(trials)) as pool:
        answers = pool.map(partial(_ask, "a program"), trials)
        for part in assembly.PARTS:
            found += _ask(part.name, partial(part.diagnose, repo))
        found += [one for answer in answers for one in answer]
    if not repo.is_initialised():
        found = [one for one in found if not _is_left_to_init(one)]
    if any(fault.problem.code == "hook-program-missing" for fault in faults(found)):
        found = [one for one in found if _key(one)[0] != "hooks-let-pass"]  # that is the cause
    # Several parts can stumble over one cause, such as a git that fails.
    return list({_key(one): one for one in found}.values())


def _ask(name: str, diagnose: Callable[[], Iterable[Diagnosis]]) -> list[Diagnosis]:
    found: list[Diagnosis] = []
    try:
        found.extend(diagnose())  # what it said before it failed stays
    except state.Damaged as error:
        found.append(Fault.damaged(error, "What it held is not in force."))
    except HandrailError as error:
        found.append(Fault.of("error", error))
    except Exception as error:
        failure = explained(error)
        remedy = f"This is a bug: {BUG_HINT}" if failure.code == "unexpected" else failure.hint
        detail = f"Could not examine {name}: {failure.message}."
        found.append(Fault.new("error", failure.code, detail, remedy))
    return found


def was_tried(one: Healthy) -> bool:
    return one.code in _TRIED


def _is_left_to_init(one: Diagnosis) -> bool:
    return isinstance(one, Fault) and not one.problem.is_error and one.problem.code in _LEFT_TO_INIT


def _key(one: Diagnosis) -> tuple[str, str, str | None]:
    about = one.problem if isinstance(one, Fault) else one
    return about.code, about.detail, about.file


def faults(found: list[Diagnosis]) -> list[Fault]:
    return [one for one in found if isinstance(one, Fault)]


def plan_repairs(repo: Repo, found: list[Diagnosis]) -> Plan:
    """The plan that applies every safe remedy."""
    plan = Plan(repo, "doctor --fix")
    for fault in faults(found):
        if fault.fix:
            fault.fix(plan)
    return plan


def repaired(before: list[Diagnosis], after: list[Diagnosis]) -> list[Fault]:
    """The faults that had a repair, and that a second look no longer finds."""
    left = {(fault.problem.code, fault.problem.detail) for fault in faults(after)}
    return [f for f in faults(before) if f.fix and (f.problem.code, f.problem.detail) not in left]


def as_json(found: list[Diagnosis], fixed: list[Fault]) -> DoctorReply:
    return {
        "ok": not any(fault.problem.is_error for fault in faults(found)),
        "findings": [_fault_json(fault) for fault in faults(found)],
        "healthy": [_healthy_json(one) for one in found if isinstance(one, Healthy)],
        "fixed": [_fault_json(fault) for fault in fixed],
    }


def _fault_json(fault: Fault) -> DiagnosisJson:
    return {
        "level": fault.problem.level,
        "code": fault.problem.code,
        "file": fault.problem.file or None,
        "detail": fault.problem.detail,
        "remedy": fault.problem.remedy,
        "safe": fault.fix is not None,
    }


def _healthy_json(one: Healthy) -> HealthyJson:
    return {
        "level": "ok",
        "code": one.code,
        "file": one.file,
        "detail": one.detail,
        "remedy": None,
        "safe": False,
        "tried": was_tried(one),
    }


def overview(repo: Repo) -> tuple[Overview, list[str]]:
    """The JSON of `status`, and its lines."""
    workspace = settings.current(repo).workspace
    sections: StatusSections = {}
    problems: list[FailedPart] = []
    lines = []
    for status in (part.status for part in assembly.PARTS if part.status):
        try:
            keys, said = status(repo)
        except HandrailError as error:
            problems.append({"code": error.code, "detail": error.message})
            lines.append(f"Problem: {error.message} {error.hint}")
        else:
            sections |= keys
            lines += said
    data: Overview = {
        "root": repo.root,
        "initialised": repo.is_initialised(),
        "workspace": workspace,
        "problems": problems,
        **sections,
    }
    return data, lines
