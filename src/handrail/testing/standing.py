"""How the tests stand on one tree, going by every run that was recorded on it."""

from typing import NamedTuple

from handrail.core import git, strings, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger


class Standing(NamedTuple):
    runs: list[CheckRun]
    """The newest run of each test command, newest first."""

    @property
    def failure(self) -> CheckRun | None:
        """The newest failure that no later pass has answered."""
        for at, run in enumerate(self.runs):
            if not run.passed and not any(_answers(later, run) for later in self.runs[:at]):
                return run
        return None

    @property
    def passes(self) -> list[CheckRun]:
        """Those of the whole suite first."""
        return sorted((run for run in self.runs if run.passed), key=lambda run: run.partial)


def on(ledger: Ledger, content: str) -> Standing:
    with Records(ledger) as records:
        return of(check_runs.find(records, tree=content))


def of(runs: list[CheckRun]) -> Standing:
    """`runs` are on one tree, newest first. One that ran no test says nothing either way."""
    latest: dict[tuple[str, str], CheckRun] = {}
    for run in filter(_is_telling, runs):
        latest.setdefault(run.key, run)
    return Standing(list(latest.values()))


def is_test_run(run: CheckRun) -> bool:
    if run.tests or run.observed:
        return True
    from handrail.testing import watched  # the shell's parser, which most runs can do without

    return watched.runs_tests(run.cmd, deciding=run.passed)


def describe(run: CheckRun) -> str:
    """Such as "`pytest -q`: 6 failed, 2 passed"."""
    counts = run.tests or {"failed": 0, "passed": 0, "skipped": 0}
    numbers = [(counts["failed"], "failed"), (counts["passed"], "passed")]
    numbers.append((counts["skipped"], "skipped"))
    said = ", ".join(f"{number} {word}" for number, word in numbers if number)
    command = strings.code(strings.one_line(run.cmd, 60))
    return f"{command}: {said}" if said else command


def push_warning(repo: Repo, ledger: Ledger) -> str:
    """For the owner who is asked about a push; empty unless the tests are known to fail.

    The working content counts too, since one line often commits it and then pushes.
    """
    trees = [tree.current(repo), *([tree.of_commit(repo)] if git.commit(repo) else [])]
    known = next((found for found in (on(ledger, one) for one in trees) if found.runs), None)
    if known is None or known.failure is None:
        return ""
    return f"The tests failed on this content ({describe(known.failure)})."


def _is_telling(run: CheckRun) -> bool:
    is_empty = run.tests is not None and not (run.tests["passed"] or run.tests["failed"])
    did_not_run = run.exit in (124, 126, 127) or (is_empty and not run.exit)
    return not did_not_run and is_test_run(run)


def _answers(later: CheckRun, failed: CheckRun) -> bool:
    """Whether a pass of another command may have covered what failed, as a corrected one does."""
    if not later.passed:
        return False
    if not later.partial:
        return True
    if later.tests and failed.tests:
        return later.tests["passed"] >= failed.tests["passed"] + failed.tests["failed"]
    return failed.partial
