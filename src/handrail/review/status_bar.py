"""How the tests stand, in the few words that fit in a status line."""

from __future__ import annotations

from handrail.core import last_seen, settings, strings, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.ledger.writer import Actor, Ledger
from handrail.testing import standing

_RUNS_LOOKED_AT = 50


def tests(repo: Repo) -> list[str]:
    """Nothing where no test was ever seen to run: the project may have none."""
    ledger = Ledger(settings.last_good(repo)[0].workspace, Actor(), repo)
    with Records(ledger) as records:
        if not standing.of(check_runs.find(records, limit=_RUNS_LOOKED_AT)).runs:
            return []
        content = last_seen.tree(repo) or tree.current(repo)
        return [_words(standing.of(check_runs.find(records, tree=content)))]


def _words(known: standing.Standing) -> str:
    run = known.failure or next(iter(known.passes), None)
    if run is None:
        return "tests not run since the last edit"
    number = run.tests["passed" if run.passed else "failed"] if run.tests else 0
    which = strings.count(number, "test") if number else "tests"
    if not run.passed:
        return f"{which} failed"
    return f"{which} passed{' (a part of the suite)' if run.partial else ''}"
