"""Repeating a goal: its criteria and invariants, then the trials behind their pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from handrail.core import git, strings, tree
from handrail.core.errors import HandrailError
from handrail.core.problems import Problem
from handrail.goals import check_kinds, recheck, retrial
from handrail.goals.checker import Checker
from handrail.goals.model import Criterion, all_criteria, essential_commands
from handrail.goals.recheck import RecheckRow
from handrail.ledger.writer import Ledger
from handrail.review.ci.contracts import Goal
from handrail.review.ci.findings import Code, Results, Status, Step
from handrail.review.ci.proposal import Proposal
from handrail.review.ci.protected import Held
from handrail.testing import checks

_STATUS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skipped": "skipped"}


def repeat(
    proposal: Proposal,
    goal: Goal,
    held: Held,
    ledger: Ledger,
    results: Results,
    say: Callable[[str], None],
) -> None:
    def record(_id: str, result: checks.Result, met: bool) -> None:
        with suppress(OSError):
            checks.record(ledger, result, "manual", met=met)

    repo, is_met = proposal.judge, True
    checker = Checker(repo, tree.current(repo), lambda: held.changed_since_start, record)
    for criterion in all_criteria(goal.contract):
        check, name = criterion["check"], f"goal {goal.id} {criterion['id']}"
        if check["kind"] == "command":
            say(f"{name}: {check['run']}")
        row = recheck.row_of(checker, goal.contract, criterion, True)
        command = row.get("command") or f"{check['kind']}: {check_kinds.subject(check)}"
        if check["kind"] == "command" and check["exit"]:
            command += f" (must exit {check['exit']})"
        detail = "" if row["status"] == "pass" else f"{row['detail']}\n{row.get('output', '')}"
        results.ran(Step(name, command, _STATUS[row["status"]], detail, row.get("tests")))
        results.add(*_about(goal, criterion, row, strings.code(command)))
        is_met &= row["status"] != "fail" or not row["essential"]
    if is_met and essential_commands(goal.contract):
        say(f"goal {goal.id}: trying changed tests against {proposal.base}, if there are any")
        _try_again(proposal, goal, held, checker, results)


def _about(goal: Goal, criterion: Criterion, row: RecheckRow, command: str) -> Iterator[Problem]:
    kind = "invariant" if criterion["invariant"] else "criterion"
    said = f"The {kind} {row['id']} of {strings.code(goal.id)} ({command})"
    if row["status"] == "skipped":
        detail = f"{said} was not repeated: {row['detail']}."
        yield Code.NOT_REPEATED.at("warning", goal.file, detail, "Judge it yourself.")
    elif row["status"] == "fail":
        remedy = (
            "Make it pass." if goal.receipt else "Finish the goal, or leave it out of this change."
        )
        detail = f"{said} fails{'' if row['essential'] else ', and is optional'}: {row['detail']}."
        yield Code.GOAL_FAILED.at(
            "error" if row["essential"] else "info", goal.file, detail, remedy
        )
    elif goal.receipt and "tests" in row and not row["tests"]:
        stated = (c for c in goal.receipt["criteria"] if c["id"] == row["id"])
        if any(c.get("tests") for c in stated):
            detail = f"{said} reports no tests here, though its receipt counts some."
            yield Code.RECEIPT_MISMATCH.at(
                "warning", goal.file, detail, "See that it runs the tests."
            )


def _try_again(
    proposal: Proposal, goal: Goal, held: Held, checker: Checker, results: Results
) -> None:
    """From the fork, which no receipt can choose."""
    commands, name = essential_commands(goal.contract), strings.code(goal.id)

    def since(commit: str) -> retrial.Retrial:
        needed = "new_tests" in goal.contract
        return retrial.run(
            proposal.judge, commit, commands, checker.reports, needs_new_tests=needed
        )

    try:
        found, shown = since(proposal.fork)
        is_later = held.start and git.maybe(
            proposal.repo, "rev-list", "-1", held.start, "--not", proposal.fork
        )
        if shown and shown.fault and held.start and is_later:  # it may mend the branch's own fault
            shown = since(held.start).new_tests
    except HandrailError as error:
        detail = f"The base's tests were not tried for {name}. {error.message}"
        results.add(Code.NOT_REPEATED.at("warning", goal.file, detail, error.hint))
        return
    for each in found:
        detail = f"In {name}, with {proposal.base} as the start: {each['detail']}"
        remedy = "Review the changed tests: the goal's pass rests on them."
        results.add(
            Problem(
                each["code"], "warning", each["file"] or goal.file, each["line"], detail, remedy
            )
        )
    if shown:
        status: Status = "failed" if shown.fault else "skipped" if shown.finding else "passed"
        what = f"{commands[shown.id]['run']} (must fail without the change's source)"
        detail = shown.fault or strings.some(list(shown.tests), 3)
        results.ran(Step(f"goal {goal.id} new tests", what, status, detail))
        if shown.fault:
            remedy = "Add a test that fails without the change."
            results.add(
                Code.GOAL_FAILED.at("error", goal.file, f"In {name}, {shown.fault}", remedy)
            )
