"""A completed goal's trials again, with a commit standing in for its starting point."""

import tempfile
from contextlib import suppress
from typing import NamedTuple

from handrail.core import snapshots
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.goals import new_tests, outcomes, starting_tests
from handrail.goals.model import CommandCheck, Finding, StartingTests
from handrail.goals.starting_tests import Passed
from handrail.goals.trials import Trials
from handrail.proof import sides
from handrail.testing import config_files, reach
from handrail.testing.report import TestReport


class Retrial(NamedTuple):
    findings: list[Finding]
    """About the commit's tests as judges of the present code, and what could not be tried."""
    new_tests: new_tests.Shown | None


def run(
    repo: Repo,
    commit: str,
    commands: dict[str, CommandCheck],
    reports: dict[str, TestReport | None],
    *,
    needs_new_tests: bool,
) -> Retrial:
    """`commands` have just passed on the working files, with these `reports`."""
    lines = [check["run"] for check in commands.values()]
    config = config_files.configuration(repo, lines, [], [])
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder, Trials(repo) as trials:
        split = sides.split(repo, snapshots.of_commit(repo, folder, commit), config)
        is_compared = split.starting_tests and (needs_new_tests or not split.only_new_tests)
        passed = [
            Passed(
                id,
                check,
                reach.follow(check["run"], repo.root),
                _tests_then(trials, check, split) if is_compared and reports.get(id) else None,
                reports.get(id),
            )
            for id, check in commands.items()
        ]
        shown = new_tests.judge(trials, passed, split, set()) if needs_new_tests else None
        found = [shown.finding] if shown and shown.finding else []
        for each in passed:
            found += starting_tests.judge(trials, each, split, config)
    return Retrial(found, shown)


def _tests_then(trials: Trials, check: CommandCheck, split: sides.Sides) -> StartingTests | None:
    with suppress(HandrailError, OSError):  # the trials that follow meet it too, and say so
        if tests := trials.run(check, split.starting_tests | split.starting_source).tests:
            return outcomes.keep(tests)
    return None
