"""Marking a slice complete, with what the ledger really holds as its evidence."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from handrail.core import git, tree
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.testing import evidence, reformatted


@dataclass(frozen=True)
class Proof:
    sha: str
    test: str | None
    recorded: bool
    observed: bool = False
    """The agent ran the test and the harness showed its status; Handrail did not run it."""
    reformatted: bool = False
    """It passed on content that differs from the commit's in layout alone."""

    @property
    def cell(self) -> str:
        if self.reformatted:
            return f"{self.sha} · test: {self.test} (before formatting)"
        caveat = " (observed)" if self.observed else "" if self.recorded else " (no recorded run)"
        return (
            f"{self.sha} · test: {self.test}{caveat}"
            if self.test
            else f"{self.sha} · no recorded run"
        )

    @property
    def caveat(self) -> str | None:
        if self.recorded:
            return None
        run = f"run of `{self.test}`" if self.test else "run"
        fact = f"There is no recorded {run} on the content of {self.sha}."
        if self.reformatted:
            fact = f"The passing {run} came before the files of {self.sha} were re-formatted."
        return f"{fact} `{evidence.invocation(self.test or 'COMMAND')}` records one."


def prove(repo: Repo, ledger: Ledger, revision: str, test: str | None) -> Proof:
    if (commit := git.commit(repo, revision)) is None:
        raise Refused(
            "no-commit", f"`{revision}` names no commit.", hint="Commit the slice's work first."
        )
    sha = git.text(repo, "rev-parse", "--short", commit)
    with Records(ledger) as records:
        found = check_runs.find(records, tree=tree.of_commit(repo, commit))
    latest = {_words(run.cmd): run for run in reversed(found)}
    runs = [run for words, run in latest.items() if test is None or words == _words(test)]
    passed = [run for run in runs if run.passed]
    failed = [run for run in runs if not run.ok]
    if failed and not passed:
        raise HandrailError(
            "run-failed",
            f"`{failed[-1].cmd}` failed on the content of {sha}, so the slice is not complete.",
            hint="Fix it and commit, then record a pass with `handrail evidence run -- COMMAND`.",
        )
    if not passed:
        with Records(ledger) as records:
            earlier = reformatted.passes_before(repo, records, commit)
        before = next((r.cmd for r in earlier if not test or _words(r.cmd) == _words(test)), None)
        return Proof(sha, before or test, recorded=False, reformatted=bool(before))
    # A run made for the slice says more about it than a commit gate, such as a linter, does.
    rank = {"goal": 0, "manual": 0, "observed": 1}
    best = min(reversed(passed), key=lambda run: rank.get(run.origin, 2))
    return Proof(sha, best.cmd, recorded=True, observed=best.observed)


def _words(command: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command))
    except ValueError:
        return (command,)
