"""The small, committable record that completion leaves. It is a statement, never a proof."""

import glob
import json
import os
from typing import Any, TypedDict, TypeVar

from handrail.core import clock, files, state
from handrail.core.errors import HandrailError
from handrail.core.paths import CONTRACT_FOLDERS, GOALS, GOALS_ARCHIVE
from handrail.core.repo import Repo
from handrail.formatting import json_text, meaning
from handrail.goals import findings, proof
from handrail.goals.model import Criterion, Run, TestFacts, Versions, all_criteria
from handrail.ledger.kinds.check_runs import TestCounts

FILE = "receipt.json"
VERSION = 1
_T = TypeVar("_T")


class ReceiptCriterion(TestFacts):
    id: str
    statement: str
    essential: bool
    kind: str
    status: str
    by: str | None
    redAtStart: bool | None


class Receipt(TypedDict):
    """It may come from anyone's commit, so its words are plain text and not our closed sets."""

    version: int
    goal: str
    title: str
    runId: str
    lock: str
    terms: str
    """The contract's fingerprint, which a formatter does not change. Empty in an older receipt."""
    generation: int
    tree: str
    base: str | None
    changedBeforeStart: dict[str, Versions] | None
    """The protected and watched files that the branch had changed. None in an older receipt."""
    completedAt: str
    turns: int
    mode: str
    criteria: list[ReceiptCriterion]
    accepted: list[str]
    """The findings that the owner accepted."""
    notes: list[str]
    """What could not be seen."""


def path_for(contract_file: str) -> str:
    """A receipt is in our own folder wherever its contract is, until both are archived."""
    top, id, _ = contract_file.rsplit("/", 2)
    return f"{GOALS if top in CONTRACT_FOLDERS else top}/{id}/{FILE}"


def write(repo: Repo, run: Run) -> None:
    from handrail.goals import branch_changes  # with the grammars, which most stops are spared

    assert run["verdict"]
    receipt: Receipt = {
        "version": VERSION,
        "goal": run["slug"],
        "title": proof.public(run["title"]),
        "runId": run["runId"],
        "lock": run["lock"],
        "terms": meaning.digest(run["file"], run["text"], comments=False),
        "generation": run["generation"],
        "tree": run["verdict"]["tree"],
        "base": run["base"]["commit"],
        "changedBeforeStart": branch_changes.early_changes(repo, run["contract"]),
        "completedAt": clock.iso(run["updatedAt"]),
        "turns": run["turn"],
        "mode": run["contract"]["verification"]["mode"],
        "criteria": [_row(run, criterion) for criterion in all_criteria(run["contract"])],
        "accepted": [findings.describe(finding) for finding in findings.accepted(run)],
        "notes": run["verdict"].get("notes", []),
    }
    path = repo.path(path_for(run["file"]))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    text = json_text.document(receipt)
    files.write_atomic(path, text.encode(), mode=0o644)


def _row(run: Run, criterion: Criterion) -> ReceiptCriterion:
    id, rehearsal = criterion["id"], run["rehearsal"]
    return {
        "id": id,
        "statement": proof.public(criterion["statement"]),
        "essential": criterion["essential"],
        "kind": criterion["check"]["kind"],
        "status": run["criteria"][id]["status"],
        "by": run["criteria"][id]["by"],
        "redAtStart": not rehearsal[id] if id in rehearsal else None,
        **proof.test_facts(criterion, run["criteria"][id]),
    }


def read(repo: Repo, path: str) -> Receipt:
    return parse(files.read_text(repo.path(path)), path)


def parse(text: str, path: str) -> Receipt:
    """What is not needed to identify it reads as blank where it is missing or of the wrong type."""
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("version"), int):
        raise HandrailError("bad-receipt", f"{path} is not a receipt.", hint="Restore it from git.")
    state.refuse_newer(path, stored["version"], VERSION)
    needed = {"goal": str, "title": str, "lock": str, "tree": str, "criteria": list}
    if not all(isinstance(stored.get(key), kind) for key, kind in needed.items()):
        raise HandrailError("bad-receipt", f"{path} is incomplete.", hint="Restore it from git.")
    return {
        "version": stored["version"],
        "goal": stored["goal"],
        "title": proof.public(stored["title"]),
        "runId": _value(stored, "runId", str) or "",
        "lock": stored["lock"],
        "terms": _value(stored, "terms", str) or "",
        "generation": _value(stored, "generation", int) or 1,
        "tree": stored["tree"],
        "base": _value(stored, "base", str),
        "changedBeforeStart": _versions(_value(stored, "changedBeforeStart", dict)),
        "completedAt": _value(stored, "completedAt", str) or "",
        "turns": _value(stored, "turns", int) or 0,
        "mode": _value(stored, "mode", str) or "",
        "criteria": [_read_row(row) for row in stored["criteria"] if isinstance(row, dict)],
        "accepted": _texts(stored, "accepted"),
        "notes": _texts(stored, "notes"),
    }


def _read_row(stored: dict[str, Any]) -> ReceiptCriterion:
    return {
        "id": _value(stored, "id", str) or "",
        "statement": proof.public(_value(stored, "statement", str) or ""),
        "essential": stored.get("essential") is not False,
        "kind": _value(stored, "kind", str) or "",
        "status": _value(stored, "status", str) or "",
        "by": _value(stored, "by", str),
        "redAtStart": _value(stored, "redAtStart", bool),
        "tests": _counts(_value(stored, "tests", dict) or {}),
        "redToGreen": _texts(stored, "redToGreen"),
        "flaky": stored.get("flaky") is True,
    }


def _versions(stored: dict[str, Any] | None) -> dict[str, Versions] | None:
    if stored is None:
        return None
    return {
        path: {"base": _value(row, "base", str) or "", "start": _value(row, "start", str) or ""}
        for path, row in stored.items()
        if isinstance(row, dict) and "\0" not in path and not {"", ".."} & {*path.split("/")}
    }


def _counts(stored: dict[str, Any]) -> TestCounts | None:
    passed, failed, skipped = (_value(stored, key, int) for key in ("passed", "failed", "skipped"))
    if passed is None or failed is None or skipped is None:
        return None
    return {"passed": passed, "failed": failed, "skipped": skipped}


def _texts(stored: dict[str, Any], key: str) -> list[str]:
    return [item for item in _value(stored, key, list) or [] if isinstance(item, str)]


def _value(stored: dict[str, Any], key: str, kind: type[_T]) -> _T | None:
    value = stored.get(key)
    return value if isinstance(value, kind) else None


def paths(repo: Repo) -> list[str]:
    return [
        path
        for top in (GOALS, GOALS_ARCHIVE)
        for path in sorted(glob.glob(f"{top}/*/{FILE}", root_dir=repo.root))
    ]


def read_all(repo: Repo) -> dict[str, Receipt]:
    """Those that can be read, by path. `goal recheck` names any that cannot."""
    found = {}
    for path in paths(repo):
        try:
            found[path] = read(repo, path)
        except (HandrailError, OSError):
            continue
    return found
