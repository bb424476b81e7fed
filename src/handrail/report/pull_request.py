"""What the records and the files say of a branch, as the JSON of `pr-body`. No command is run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, TypedDict

from handrail.core import file_kinds, git, tree
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import adr
from handrail.gates import declared
from handrail.goals import model, receipts, store
from handrail.ledger import envelope
from handrail.ledger.kinds import check_runs, goal_events
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import entries, team_ids
from handrail.memory.decisions.entries import Entry
from handrail.plans import slice_commits
from handrail.plans.board import Board
from handrail.report import facts
from handrail.review.ci import secrets
from handrail.review.ci.commands import may_run_tests, runs_a_part
from handrail.review.ci.findings import Code, Results
from handrail.review.ci.judgement import Judgement
from handrail.review.ci.proposal import Proposal
from handrail.rules.change import Change
from handrail.rules.findings import FindingJson, as_json
from handrail.secrets.redaction import redact_values
from handrail.slices import slice_state
from handrail.testing import detection, evidence, reformatted

_SHA = re.compile(r"\b[0-9a-f]{7,40}\b")


GateStatus = Literal["passed", "failed", "skipped", "unrunnable", "not-run"]


class CommitRow(TypedDict):
    sha: str
    subject: str


class SliceRow(TypedDict):
    id: str
    title: str
    state: str
    plan: str


class RunRow(TypedDict):
    cmd: str
    cwd: str
    origin: check_runs.Origin
    builtin: bool
    passed: bool
    outcome: str
    tests: check_runs.TestCounts | None
    partial: bool
    exit: int | None
    time: str


class GateRow(TypedDict):
    name: str
    stage: str
    status: GateStatus


class RulesCheck(TypedDict):
    """What `handrail check` finds in the change now. None before the first commit."""

    ok: bool
    errors: int
    warnings: int
    ageSeconds: int
    codes: list[str]
    outdated: bool


class CriterionRow(TypedDict):
    id: str
    statement: str
    status: str
    by: str
    redAtStart: bool
    flaky: bool


class GoalRow(TypedDict):
    id: str
    title: str
    receipt: str
    current: bool
    """It was completed on the present content."""
    reformatted: bool
    """It was completed on content that differs from the present in layout alone."""
    recorded: bool
    """This machine's ledger has the completion that the receipt states."""
    criteria: list[CriterionRow]
    accepted: list[str]
    """The findings that the owner accepted."""


class UnfinishedGoal(TypedDict):
    id: str
    title: str
    status: str
    failing: list[str]


class AdrRow(TypedDict):
    id: str
    title: str
    status: str
    path: str
    changed: bool


class RivalRow(TypedDict):
    id: str
    by: str
    chosen: str


class DecisionRow(TypedDict):
    id: str
    kind: str
    title: str
    chosen: str | None
    rationale: str | None
    standing: str | None
    """Why it no longer holds; None while it does."""
    stale: bool
    blocking: bool
    paths: list[str]
    by: str | None
    """Whose it is, if it came from the team or is in a conflict."""
    conflictsWith: list[RivalRow]


class PullRequest(TypedDict):
    base: str | None
    level: str
    tree: str
    committed: bool
    files: list[str]
    commits: list[CommitRow]
    slices: list[SliceRow]
    evidence: list[RunRow]
    gates: list[GateRow]
    check: RulesCheck | None
    findings: list[FindingJson]
    """Those of `ci run` that need nothing to be run, and `UNTESTED`."""
    goals: list[GoalRow]
    openGoal: UnfinishedGoal | None
    adrs: list[AdrRow]
    decisions: list[DecisionRow]
    withheld: int
    """How many entries about the changed files are above the level."""
    withheldInAll: int
    digestCommand: str


def gather(repo: Repo, ledger: Ledger, base: str | None, level: str) -> tuple[PullRequest, Results]:
    facts.require_shareable(level)
    base = base or git.default_branch(repo)
    change, present = Change(repo, base), tree.current(repo)
    touched, commits = change.touched, _commits(repo, change.base)
    with Records(ledger) as records:
        runs = check_runs.find(records, tree=present)
        about, withheld_in_all = entries.rendered_about(records, touched, level)
        decisions = [_decision(e, level) for e in about if envelope.visible(e.event, level)]
        committed = bool(git.commit(repo)) and tree.of_commit(repo) == present
        unformatted = reformatted.passes_before(repo, records, "HEAD") if committed else []
        goals = _goals(repo, records, touched, present, unformatted)
    results, check, judge = Results(), None, repo
    if git.commit(repo):
        proposal = Proposal(repo, base or "HEAD")
        judgement = Judgement(proposal)
        results, check, judge = judgement.results, _check(judgement.of_rules), proposal.judge
    results.add(*_untested(judge, touched, runs, unformatted))
    described: PullRequest = {
        "base": base,
        "level": level,
        "tree": present,
        "committed": committed,
        "files": touched,
        "commits": commits,
        "slices": _slices(repo, commits, change.base),
        "evidence": _evidence(runs),
        "gates": _gates(judge, runs, touched, results, committed=committed),
        "check": check,
        "findings": [*map(as_json, results.findings)],
        "goals": goals,
        "openGoal": _open_goal(repo, present),
        "adrs": _adrs(repo, touched),
        "decisions": sorted(decisions, key=lambda row: bool(row["standing"])),
        "withheld": len(about) - len(decisions),
        "withheldInAll": withheld_in_all,
        "digestCommand": f"handrail digest --level {level} --out docs/decisions/digest.md",
    }
    return redact_values(described, secrets_only=True), results


def _commits(repo: Repo, fork: str | None) -> list[CommitRow]:
    flags = ("-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%H %s")
    lines = git.fields(repo, "log", *flags, f"{fork}..HEAD", "--") if fork else []
    split = (line.partition(" ") for line in lines)
    return [{"sha": sha, "subject": subject} for sha, _, subject in split]


def _slices(repo: Repo, commits: list[CommitRow], fork: str | None) -> list[SliceRow]:
    """Those that one of these commits finishes, by its message or by their row."""
    finished = slice_commits.finished(repo, f"{fork}..HEAD") if fork else []
    ours = {commit["sha"][:7] for commit in commits}
    return [
        {"id": row.id, "title": row.title, "state": row.state, "plan": row.path}
        for row in Board(slice_state.home(repo)).slices
        if (row.path, row.id) in finished
        or any(sha[:7] in ours for sha in _SHA.findall(row.evidence))
    ]


def _runs_to_show(runs: list[CheckRun]) -> list[CheckRun]:
    """The last run of each command. A pass that Handrail ran outranks one that it watched."""
    own = {run.key: run for run in evidence.latest_per_command(runs, include_observed=False)}
    return [
        own[run.key] if run.key in own and own[run.key].passed == run.passed else run
        for run in evidence.latest_per_command(runs)
    ]


def _evidence(runs: list[CheckRun]) -> list[RunRow]:
    public = facts.public_commands(runs)
    return [
        {
            "cmd": facts.command(run.cmd, public),
            "cwd": run.cwd if run.cmd in public else "",
            "origin": run.origin,
            "builtin": run.gate_kind == "builtin",
            "passed": run.ok,
            "outcome": run.outcome,
            "tests": run.tests,
            "partial": run.partial,
            "exit": run.exit,
            "time": run.time,
        }
        for run in _runs_to_show(runs)
    ]


def _gates(
    repo: Repo, runs: list[CheckRun], touched: list[str], results: Results, *, committed: bool
) -> list[GateRow]:
    own = {run.key: run for run in evidence.latest_per_command(runs, include_observed=False)}
    scans = [step.status for step in results.steps if step.name == secrets.STEP]
    if not committed:  # that scan reads commits, so its pass says nothing of the rest
        scans = [found for found in scans if found == "failed"]

    def status(gate: declared.Gate) -> GateStatus:
        if gate.is_scoped and not any(map(gate.covers, touched)):
            return "skipped"
        if scans and (gate.kind, gate.command) == ("builtin", "secret-scan"):
            return scans[0]
        if run := own.get((gate.command, gate.cwd)):
            return "passed" if run.passed else "failed"
        return "unrunnable" if gate.problem else "not-run"

    return [
        {"name": gate.name, "stage": stage, "status": status(gate)}
        for stage in ("pre-commit", "pre-push")
        for gate in declared.of_stage(repo, stage)
    ]


def _check(found: list[Problem]) -> RulesCheck:
    errors = [finding.code for finding in found if finding.is_error]
    return {
        "ok": not errors,
        "errors": len(errors),
        "warnings": sum(finding.level == "warning" for finding in found),
        "ageSeconds": 0,
        "codes": sorted(set(errors)),
        "outdated": False,
    }


def _untested(
    repo: Repo, touched: list[str], runs: list[CheckRun], unformatted: list[CheckRun]
) -> Iterator[Problem]:
    command = detection.test_command(repo)

    def is_of_tests(run: CheckRun) -> bool:
        return bool(run.cmd == command or run.tests or may_run_tests(run.cmd, repo.path(run.cwd)))

    def is_a_part(run: CheckRun) -> bool:
        return run.cmd != command and (run.partial or runs_a_part(run.cmd, repo.path(run.cwd)))

    if not (command and any(map(file_kinds.is_code, touched))):
        return
    tests = [*filter(is_of_tests, evidence.latest_per_command(runs))]
    if not all(map(is_a_part, tests)):
        return  # if it failed, that blocks by itself
    remedy = "Run the tests with `handrail evidence run -- COMMAND`."
    if tests:
        yield Code.UNTESTED.at(
            "warning", "", "Only a part of the suite ran on this content.", remedy
        )
    elif any(map(is_of_tests, unformatted)):
        detail = "The tests passed before the files were re-formatted, and have not run since."
        yield Code.UNTESTED.at("warning", "", detail, remedy)
    else:
        detail = "Code has changed, and no test run is recorded on this content."
        yield Code.UNTESTED.at("error", "", detail, remedy)


def _goals(
    repo: Repo, records: Records, touched: list[str], present: str, unformatted: list[CheckRun]
) -> list[GoalRow]:
    """The receipts that this change brings, and any for exactly this content."""
    found: list[GoalRow] = []
    for path, receipt in receipts.read_all(repo).items():
        if path not in touched and receipt["tree"] != present:
            continue
        ends = [(e.status, e.tree) for e in goal_events.find(records, goal=receipt["goal"])]
        found.append(
            {
                "id": receipt["goal"],
                "title": receipt["title"],
                "receipt": path,
                "current": receipt["tree"] == present,
                "reformatted": any(run.tree == receipt["tree"] for run in unformatted),
                "recorded": ("complete", receipt["tree"]) in ends,
                "criteria": [*map(_criterion, receipt["criteria"])],
                "accepted": receipt["accepted"],
            }
        )
    return found


def _criterion(criterion: receipts.ReceiptCriterion) -> CriterionRow:
    return {
        "id": criterion["id"],
        "statement": criterion["statement"],
        "status": criterion["status"],
        "by": criterion["by"] or "",
        "redAtStart": bool(criterion["redAtStart"]),
        "flaky": criterion["flaky"],
    }


def _open_goal(repo: Repo, present: str) -> UnfinishedGoal | None:
    if (run := store.open_run(repo)) is None:
        return None
    states = [(c["id"], run["criteria"][c["id"]]) for c in model.all_criteria(run["contract"])]
    failing = [id for id, state in states if (state["status"], state["tree"]) == ("fail", present)]
    return {"id": run["slug"], "title": run["title"], "status": run["status"], "failing": failing}


def _adrs(repo: Repo, touched: list[str]) -> list[AdrRow]:
    return [
        {
            "id": record.id,
            "title": record.title,
            "status": record.status,
            "path": record.path,
            "changed": record.path in touched,
        }
        for record in adr.load(repo)
        if record.path in touched or (record.in_force and any(map(record.covers, touched)))
    ]


def _decision(entry: Entry, level: str) -> DecisionRow:
    """Nothing in it betrays a conflict with an entry that is above the level."""
    allowed = envelope.DISCLOSURES[envelope.DISCLOSURES.index(level) :]
    rivals = [rival for rival in entry.rivals if rival.disclosure in allowed]
    is_credited = bool(rivals) or team_ids.is_pulled(entry.event)
    standing = "" if entry.in_force else entry.standing
    return {
        "id": entry.id,
        "kind": entry.kind,
        "title": entry.title,
        "chosen": entry.text("chosen") or None,
        "rationale": entry.text("rationale") or None,
        "standing": standing or None,
        "stale": entry.stale and not standing,
        "blocking": entry.text("enforcement") == "blocking",
        "paths": [place.path for place in entry.code],
        "by": entry.by if is_credited else None,
        "conflictsWith": [{"id": r.id, "by": r.by, "chosen": r.chosen} for r in rivals],
    }
