"""One repository's row in `compare`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Literal, TypedDict, TypeVar

from handrail.core import config, settings
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.gates import hook_status
from handrail.harnesses.catalogue import IGNORE_FILES, LOADERS, READERS
from handrail.ledger.kinds import denials
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.orient import startup_context
from handrail.rules import check, lock, user_level
from handrail.rules.findings import Code, FindingJson
from handrail.workspace import members

T = TypeVar("T")
Status = Literal["pass", "fail", "broken", "unmanaged"]


class CheckSummary(TypedDict):
    ok: bool
    rules: int
    errors: int
    warnings: int
    drift: list[str]
    findings: list[FindingJson]


class GateSummary(TypedDict):
    active: bool
    declared: list[str]
    unrunnable: dict[str, str]


class DenialCounts(TypedDict):
    total: int
    asked: int
    byPolicy: dict[str, int]


class TokenCounts(TypedDict):
    estimated: int
    byHarness: dict[str, int]


class Audit(TypedDict):
    """What could not be found out is None."""

    name: str
    path: str
    status: Status
    problems: list[members.Failure]
    tool: members.Tool | None
    workspace: str | None
    version: str | None
    harnesses: list[str] | None
    packs: dict[str, str] | None
    check: CheckSummary | None
    gates: GateSummary | None
    tokens: TokenCounts | None
    denials: DenialCounts | None
    notLoaded: dict[str, list[str]] | None


def broken(member: members.Member, *problems: members.Failure) -> Audit:
    """The audit of a repository about which nothing is known."""
    return {
        "name": member.name,
        "path": member.root,
        "status": "broken",
        "problems": [*problems],
        "tool": None,
        "workspace": None,
        "version": None,
        "harnesses": None,
        "packs": None,
        "check": None,
        "gates": None,
        "tokens": None,
        "denials": None,
        "notLoaded": None,
    }


def of(member: members.Member, since: str) -> Audit:
    row = broken(member)

    def attempt(find: Callable[[], T | None]) -> T | None:
        try:
            return find()
        except Exception as error:
            problem = members.failure(error)
            if problem not in row["problems"]:
                row["problems"].append(problem)
            return None

    row["tool"] = attempt(lambda: members.tool_of(member.open()))
    if row["problems"]:
        return row
    repo = member.open()
    if row["tool"] == "simt":
        row["version"] = attempt(lambda: members.simt_version(repo))
    elif row["tool"] and (now := attempt(lambda: settings.current(repo))):
        row["workspace"], row["harnesses"] = now.workspace, now.harnesses
        row["version"] = attempt(lambda: lock.read_or_new(Plan(repo, "compare")).handrail or None)
        row["packs"] = attempt(lambda: {n: p.version for n, p in config.load(repo).packs.items()})
        row["check"] = attempt(lambda: _check(repo))
        row["gates"] = attempt(lambda: _gates(repo))
        row["denials"] = attempt(lambda: _denials(repo, since))
        row["notLoaded"] = attempt(lambda: user_level.gaps(Plan(repo, "compare"), READERS))
    row["tokens"] = attempt(lambda: _tokens(repo, row["harnesses"]))
    row["status"] = _status(row)
    return row


def _status(row: Audit) -> Status:
    if row["problems"]:
        return "broken"
    if row["check"] is None or row["gates"] is None:
        return "unmanaged"
    return "pass" if row["check"]["ok"] and not row["gates"]["unrunnable"] else "fail"


def _check(repo: Repo) -> CheckSummary:
    result = check.run(repo, READERS, IGNORE_FILES)
    return {
        "ok": result.ok,
        "rules": result.rules,
        "errors": len(result.errors),
        "warnings": len(result.findings) - len(result.errors),
        "drift": sorted({found.file for found in result.errors if found.code == Code.DRIFT.label}),
        "findings": result.as_json()["findings"],
    }


def _gates(repo: Repo) -> GateSummary:
    stages = hook_status.of(repo)["stages"]
    gates = [gate for stage in stages for gate in stage["gates"]]
    return {
        "active": all(stage["active"] for stage in stages),
        "declared": [gate["name"] for gate in gates],
        "unrunnable": {gate["name"]: gate["problem"] for gate in gates if gate["problem"]},
    }


def _denials(repo: Repo, since: str) -> DenialCounts:
    with Records(Ledger.of(repo)) as records:
        found = denials.find(records, since=since)
        if records.unreadable:
            raise OSError(f"the ledger's {records.unreadable[0]} cannot be read")
    policies = Counter(denial.policy for denial in found)
    asked = sum(denial.asked for denial in found)
    return {"total": len(found), "asked": asked, "byPolicy": dict(policies.most_common())}


def _tokens(repo: Repo, harnesses: list[str] | None) -> TokenCounts:
    """As `tokens` counts them. The figure for the repository is that of its dearest harness."""
    names = [name for name in harnesses or () if name in LOADERS]
    names = names or [name for name in LOADERS if READERS[name].observed]
    each = {
        n: startup_context.loaded(repo, READERS[n], LOADERS[n])["estimatedTokens"] for n in names
    }
    return {"estimated": max(each.values()), "byHarness": each}
