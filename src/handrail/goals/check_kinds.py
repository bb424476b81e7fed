"""The kinds of check: how each is read from a contract, named, and run.

A new kind is a TypedDict in `model.Check`, a row in `KINDS`, and its keys in goal.schema.json.
A test holds the three to each other.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from handrail.core import file_search, git, globs, patterns, strings
from handrail.core.paths import GOAL_FOLDERS, is_cache, is_within
from handrail.core.record_places import LeftOut
from handrail.goals.checker import Checker, CheckResult
from handrail.goals.model import (
    AbsentCheck,
    Check,
    CommandCheck,
    ContainsCheck,
    Criterion,
    DiffCheck,
    FileCheck,
    QuestionCheck,
)
from handrail.secrets.redaction import redact

if TYPE_CHECKING:
    from handrail.goals.fields import Field

_C = TypeVar("_C", bound=Check)
_ASK = "Give the question to be answered."


class CheckKind(NamedTuple, Generic[_C]):
    read: Callable[[Field], _C]
    subject: Callable[[_C], str]
    """What the check is about: its command, its path or its question."""
    run: Callable[[Checker, str, _C], CheckResult] | None = None
    """Given the criterion's id. None where the verifier or the owner judges instead."""


def read(field: Field) -> Check:
    name = field["kind"].choice(tuple(KINDS))
    if not field["kind"].value:
        field["kind"].fault("is missing", f"Use one of {', '.join(KINDS)}.")
    check: Check = KINDS[name].read(field) if name else {"kind": ""}
    return check


def subject(check: Check) -> str:
    return redact(KINDS[check["kind"]].subject(check), secrets_only=True)


def run(checker: Checker, criterion: Criterion) -> CheckResult:
    """For a criterion that the host judges."""
    kind = KINDS[criterion["check"]["kind"]]
    assert kind.run
    return kind.run(checker, criterion["id"], criterion["check"])


def _by_fault(find: Callable[[Checker, _C], str]) -> Callable[[Checker, str, _C], CheckResult]:
    """For a kind that only looks at files. `find` says what is wrong, or nothing."""

    def run(checker: Checker, _id: str, check: _C) -> CheckResult:
        fault = find(checker, check)
        return CheckResult(not fault, strings.one_line(fault or "met", 400), checker.tree)

    return run


def _read_command(field: Field) -> CommandCheck:
    expect = field["expect"]
    return {
        "kind": "command",
        "run": field["run"].text("Give the command line to run."),
        "exit": expect["exit"].integer(0, span=(0, 255)),
        "stdout_contains": expect["stdout_contains"].text(),
        "stdout_regex": expect["stdout_regex"].regex(),
        "timeout": field["timeout"].number(300),
        "runs": field["runs"].integer(1, span=(1, 10)),
        "live": field["live"].flag(False),
    }


def _read_file(field: Field) -> FileCheck:
    path = field["path"].text("Name the file.")
    return {"kind": "file", "path": path, "exists": field["exists"].flag(True)}


def _file_fault(checker: Checker, check: FileCheck) -> str:
    if (path := checker.repo.relative(check["path"])) is None:
        return f"{check['path']} is outside the project"
    if os.path.exists(checker.repo.path(path)) == check["exists"]:
        return ""
    return f"{check['path']} {'does not exist' if check['exists'] else 'still exists'}"


def _read_contains(field: Field) -> ContainsCheck:
    path = field["path"].text("Name the file.")
    text, regex = field["text"].text(), field["regex"].regex()
    if not (text or regex):
        field["text"].fault("is missing", "Give `text` or `regex`.")
    return {"kind": "contains", "path": path, "text": text, "regex": regex}


def _contains_fault(checker: Checker, check: ContainsCheck) -> str:
    path, wanted = check["path"], check["text"] or check["regex"]
    if fault := _file_fault(checker, {"kind": "file", "path": path, "exists": True}):
        return fault
    if not os.path.isfile(checker.repo.path(path)):
        return f"{path} is not a file"
    sought = check["text"] or patterns.compile_user(wanted)
    found = file_search.first_line(checker.repo.path(path), sought)
    return "" if found else f"{path} does not contain `{wanted}`"


def _read_absent(field: Field) -> AbsentCheck:
    pattern = field["pattern"].regex("Give the regular expression to look for.")
    return {"kind": "absent", "pattern": pattern, "paths": field["paths"].texts()}


def _absent_fault(checker: Checker, check: AbsentCheck) -> str:
    """Files are read from disk: `git grep` trusts the index bits that an agent can set."""
    repo = checker.repo
    named = [path for glob in check["paths"] for path in globs.expand_braces(glob)]
    if outside := [path for path in named if repo.relative(path) is None]:
        return f"{outside[0]} is outside the project"
    pattern, left_out, places = patterns.compile_user(check["pattern"]), LeftOut(repo), []
    for path in git.working_files(repo):
        if not (_is_searched(path, check["paths"], left_out) and os.path.isfile(repo.path(path))):
            continue
        if line := file_search.first_line(repo.path(path), pattern):
            places.append(f"{path}:{line}")
    return f"`{check['pattern']}` is still in {strings.some(places)}" if places else ""


def _is_searched(path: str, wanted: list[str], left_out: LeftOut) -> bool:
    if is_within(path, *GOAL_FOLDERS) or is_cache(path):
        return False
    return globs.matches_any(wanted, path) if wanted else path not in left_out


def _read_diff(field: Field) -> DiffCheck:
    paths = field["paths"].texts("List the globs that must stay unchanged.")
    return {"kind": "diff", "paths": paths}


def _diff_fault(checker: Checker, check: DiffCheck) -> str:
    paths = [
        path
        for path in checker.changed()
        if globs.matches_any(check["paths"], path, any_case=checker.repo.ignores_case())
    ]
    return f"changed since the start: {strings.some(paths)}" if paths else ""


def _read_verifier(field: Field) -> QuestionCheck:
    return {"kind": "verifier", "ask": field["ask"].text(_ASK)}


def _read_human(field: Field) -> QuestionCheck:
    return {"kind": "human", "ask": field["ask"].text(_ASK)}


# Each row names its check's type, so that mypy holds its three functions to it.
KINDS: dict[str, CheckKind[Any]] = {
    "command": CheckKind[CommandCheck](_read_command, lambda c: c["run"], Checker.run_command),
    "file": CheckKind[FileCheck](_read_file, lambda c: c["path"], _by_fault(_file_fault)),
    "contains": CheckKind[ContainsCheck](
        _read_contains, lambda c: c["path"], _by_fault(_contains_fault)
    ),
    "absent": CheckKind[AbsentCheck](
        _read_absent, lambda c: c["pattern"], _by_fault(_absent_fault)
    ),
    "diff": CheckKind[DiffCheck](
        _read_diff, lambda c: ", ".join(c["paths"]), _by_fault(_diff_fault)
    ),
    "verifier": CheckKind[QuestionCheck](_read_verifier, lambda c: c["ask"]),
    "human": CheckKind[QuestionCheck](_read_human, lambda c: c["ask"]),
}
HOST_KINDS = tuple(name for name, kind in KINDS.items() if kind.run)
