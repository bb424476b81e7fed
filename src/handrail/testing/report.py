"""What a test run reported, and whether that is a pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from handrail.core import strings

if TYPE_CHECKING:
    from handrail.ledger.kinds.check_runs import TestCounts

Outcome = Literal["passed", "failed", "skipped"]
SIZE_LIMIT = 64 * 1024 * 1024
"""The most bytes of reports that are read for one check."""
TOO_LARGE = f"the test reports are larger than the limit of {SIZE_LIMIT // 2**20} MiB"
_WEIGHT: dict[Outcome, int] = {"skipped": 0, "passed": 1, "failed": 2}


class TestReport(NamedTuple):
    runner: str
    """Such as `pytest`. Several are joined by commas."""
    passed: int = 0
    failed: int = 0
    """Errors count as failures."""
    skipped: int = 0
    """Expected failures and to-do tests count as skipped."""
    cases: Mapping[str, Outcome] = {}
    """Outcomes by test id. An id is the same in every copy of the project."""
    complete: bool = True
    """Every run reached the end of its report."""
    named: bool = False
    """`cases` holds every test, so a test that is missing from it did not run."""
    counted: bool = True
    """False when the numbers only say that some test passed or failed, and not how many."""
    unseen: tuple[str, ...] = ()
    """What could not be seen, in plain words."""


def of_cases(
    runner: str, cases: Iterable[tuple[str, Outcome]], *, complete: bool = True
) -> TestReport:
    """The report of one run. Tests that share a name are numbered in their order."""
    seen: Counter[str] = Counter()
    unique: dict[str, Outcome] = {}
    for name, outcome in cases:
        seen[name] += 1
        unique[name if seen[name] == 1 else f"{name} #{seen[name]}"] = outcome
    total = Counter(unique.values())
    return TestReport(
        runner, total["passed"], total["failed"], total["skipped"], unique, complete, named=True
    )


def merge(reports: Sequence[TestReport]) -> TestReport | None:
    """Several runs as one. A test that ran twice counts once, and a failure outweighs a pass."""
    if not reports:
        return None
    cases: dict[str, Outcome] = {}
    for report in reports:
        for name, outcome in report.cases.items():
            cases[name] = max(outcome, cases.get(name, outcome), key=_WEIGHT.__getitem__)
    total = Counter(cases.values())
    for report in reports:
        total.update(passed=report.passed, failed=report.failed, skipped=report.skipped)
        total.subtract(report.cases.values())
    return TestReport(
        ", ".join(dict.fromkeys(report.runner for report in reports)),
        total["passed"],
        total["failed"],
        total["skipped"],
        cases,
        complete=all(report.complete for report in reports),
        named=all(report.named for report in reports),
        counted=all(report.counted for report in reports),
        unseen=tuple(dict.fromkeys(line for report in reports for line in report.unseen)),
    )


def fault(report: TestReport | None) -> str:
    """Why this is no pass, whatever the exit status; empty when the report does not object."""
    if report is None:
        return ""
    if report.failed:
        names = [name for name, outcome in report.cases.items() if outcome == "failed"]
        said = f"{strings.count(report.failed, 'test')} failed"
        said = said if report.counted else f"{report.runner} reported a failure"
        return f"{said}: {strings.some(names, 3)}" if names else said
    if not report.complete:
        ended = f"{report.runner} ended before its report was complete"
        return TOO_LARGE if TOO_LARGE in report.unseen else ended
    if not report.passed:
        return f"every test was skipped ({report.skipped})" if report.skipped else "no tests ran"
    return ""


def counts(report: TestReport | None) -> TestCounts | None:
    """As records and JSON hold them. None when they are unknown."""
    if report is None or not report.counted:
        return None
    return {"passed": report.passed, "failed": report.failed, "skipped": report.skipped}


def describe(known: TestCounts | None, *, partial: bool = False) -> str:
    """Such as `12 passed, 1 skipped`."""
    said = ", ".join(f"{number} {word}" for word, number in (known or {}).items() if number)
    said = "exit status only" if known is None else said or "no tests"
    return f"{said}; a part of the suite" if partial else said
