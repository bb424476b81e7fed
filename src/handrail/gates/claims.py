"""Whether the recorded runs back a claim that tests pass, or belie it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from handrail.core import git, settings, tree
from handrail.core.repo import Repo
from handrail.gates import wording
from handrail.gates.message import own_words
from handrail.gates.wording import Claim
from handrail.harnesses.events import Event, Verdict
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.testing import detection, evidence, reformatted, standing
from handrail.testing.standing import Standing

_NOT_TESTS = re.compile(r"lint|format|fmt|style|type|spell|secret")


@dataclass(frozen=True)
class ClaimCheck:
    mode: str
    claim: str = ""
    tree: str | None = None
    runs: tuple[CheckRun, ...] = ()
    """The runs that back the claim."""
    detail: str = "The message claims no passing run."
    remedy: str = ""

    @property
    def backed(self) -> bool:
        return bool(self.runs)

    @property
    def ok(self) -> bool:
        return self.backed or not self.claim or self.mode == "warn"


def find(message: str) -> str:
    """The words that claim a pass, those about tests before any other; empty if there are none."""
    message = own_words(message)
    found = wording.claims(message)
    return found[0].words if found else wording.says_verified(message)


def is_of_all_tests(message: str) -> bool:
    """False for "verified", and where each claim names its tests, as "the new tests pass" does."""
    return any(claim.scope == "all" for claim in wording.claims(own_words(message)))


def contradicted(message: str, tests: Standing) -> Claim | None:
    """The first claim that a known failure belies. Missing evidence belies none."""
    if (failure := tests.failure) is None:
        return None

    def is_belied(claim: Claim) -> bool:
        if claim.scope == "all":
            return True
        # A claim about a part may be about one that passed, alone or inside a larger failing run.
        if tests.passes:
            return False
        if claim.scope == "some":
            return bool(failure.tests and not failure.tests["passed"] and failure.partial)
        return not (claim.suite and failure.partial and claim.suite not in failure.cmd.lower())

    return next(filter(is_belied, wording.claims(message)), None)


def warn_of_commit(event: Event) -> Verdict | None:
    """After the agent's `git commit`. What git's own hook prints is folded away in tool output."""
    message = git.maybe(event.repo, "log", "-1", "--no-show-signature", "--format=%B") or ""
    subject = message.partition("\n")[0]
    message = own_words(message)
    if not subject or subject not in event.command + event.output or not wording.claims(message):
        return None
    tests = standing.on(event.ledger, tree.of_commit(event.repo))
    if not tests.runs:  # it left some of the working content out
        tests = standing.on(event.ledger, tree.current(event.repo))
    if not (claim := contradicted(message, tests)) or tests.failure is None:
        return None
    said = (
        f'Handrail: the commit message says "{claim.words}", but the tests failed on this content '
        f"({standing.describe(tests.failure)})."
    )
    return Verdict(notice=said, context=f"{said} Tell the owner so.")


def backing(claim: str, runs: list[CheckRun], mode: str, *, whole: bool = True) -> list[CheckRun]:
    """The runs, of those on one tree, that bear out a claim. A `whole` one is of all tests."""

    def bears_on_it(run: CheckRun) -> bool:
        if run.gate_kind in ("builtin", "staged") or run.stage == "commit-msg":
            return False
        is_lint = _NOT_TESTS.search(run.gate) and not standing.is_test_run(run)
        return claim.lower().startswith(("verified", "checks")) or not is_lint

    relevant = list(
        filter(bears_on_it, evidence.latest_per_command(runs, include_observed=mode == "warn"))
    )
    # Where a known test runner has spoken, the pass of some other command is no answer.
    tests = [run for run in relevant if standing.is_test_run(run)]
    return [run for run in tests or relevant if run.passed and not (whole and run.partial)]


def judge(repo: Repo, ledger: Ledger, message: str) -> ClaimCheck:
    """Judge a message on what is staged."""
    mode = settings.current(repo).gates.evidence
    if not (claim := find(message)):
        return ClaimCheck(mode)
    staged = tree.staged(repo)
    runs = evidence.runs_on(ledger, staged)
    whole = is_of_all_tests(message)
    if backed := backing(claim, runs, mode, whole=whole):
        detail = f'"{claim}" is backed by `{backed[0].cmd}` on the staged content.'
        return ClaimCheck(mode, claim, staged, tuple(backed), detail)
    failed = [run for run in evidence.latest_per_command(runs) if not run.ok]
    seen = backing(claim, runs, "warn", whole=whole)
    command = seen[0].cmd if seen else detection.test_command(repo) or "COMMAND"
    remedy = f"Run `{evidence.invocation(command)}`, or take the claim out of the message."
    if seen:
        why = f"`{command}` was only observed, and here Handrail must run it itself"
    elif failed:
        why = f"the last run of `{failed[0].cmd}` on the staged content failed"
        remedy = "Make it pass, or take the claim out of the message."
    elif part := backing(claim, runs, "warn", whole=False):
        why = f"`{part[0].cmd}` ran only a part of the suite"
    elif earlier := backing(claim, passes_before_formatting(repo, ledger), "warn", whole=whole):
        why = f"`{earlier[0].cmd}` passed before the files were re-formatted, and has not run since"
    else:
        why = "no passing run is recorded for the staged content"
    if not failed and tree.current(repo) != staged:
        remedy = (
            "Unstaged or untracked files make the working tree differ from this commit, so a run "
            "there proves nothing about it. Stage them or set them aside first.\n" + remedy
        )
    return ClaimCheck(mode, claim, staged, (), f'The message says "{claim}", but {why}.', remedy)


def passes_before_formatting(repo: Repo, ledger: Ledger) -> list[CheckRun]:
    """The passes on content that differs from what is staged in layout alone."""
    if not (staged := git.call(repo, "write-tree", env=git.index_env()).stdout.decode().strip()):
        return []  # the index has conflicts
    with Records(ledger) as records:
        return reformatted.passes_before(repo, records, staged)
