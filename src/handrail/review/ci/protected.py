"""The files that a goal holds still, and when the change touched them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from handrail.core import file_kinds, files, git, globs, strings, tree
from handrail.core.errors import HandrailError
from handrail.core.paths import GOALS
from handrail.core.problems import Problem
from handrail.goals import branch_changes, protect, receipts
from handrail.goals.branch_changes import History, Touched
from handrail.goals.model import all_criteria
from handrail.goals.receipts import Receipt
from handrail.proof import new_tests
from handrail.proof.change import FileChange
from handrail.review.ci.contracts import Goal
from handrail.review.ci.findings import Code
from handrail.review.ci.proposal import Proposal
from handrail.rules.change import text_of

_RESTORE = "Restore it. If the change is meant, delete the goal's folder; the reviewer is told."
_REVIEW = "Review that change: the goal's pass rests on it."


class Held:
    """A receipt can turn an error into a warning, and can never silence one."""

    def __init__(self, proposal: Proposal, goal: Goal, others: list[Goal]) -> None:
        self._proposal, self._goal, self._others = proposal, goal, others
        written = _as_first_committed(proposal, goal)
        self.start = _start(proposal, written)
        early = written["changedBeforeStart"] if written else None
        start = self.start if early is not None else self._completion() or self.start
        history = History(proposal.repo, proposal.fork, start, early or {})
        contract = goal.contract
        self._protected = [*history.touched(protect.patterns_of(contract))]
        self._watched = [*history.touched(protect.watched_globs(contract))]

    @property
    def changed_since_start(self) -> list[str]:
        """For the `diff` checks."""
        return [
            each.path for each in self._watched if each.when == "after" and not self._heir(each)
        ]

    def findings(self) -> Iterator[Problem]:
        closed = protect.with_alternatives(self._goal.contract["protect"])
        for each in self._protected:
            is_closed = each.path in closed or globs.matches_any(closed, each.path)
            if each.how != "added" or is_closed:
                yield from self._finding(each, "protects")
        checks = [c["check"] for c in all_criteria(self._goal.contract) if c["essential"]]
        fixed = [glob for check in checks if check["kind"] == "diff" for glob in check["paths"]]
        for each in self._watched:
            if each not in self._protected and globs.matches_any(fixed, each.path):
                yield from self._finding(each, "must leave")

    def _finding(self, each: Touched, verb: str) -> Iterator[Problem]:
        file, _, section = (
            each.path.partition("#") if protect.is_section(each.path) else (each.path, "", "")
        )
        what = f"its {strings.code(section)}" if section else "it"
        said = f"The goal {strings.code(self._goal.id)} {verb} {what}, and it was {each.how}"
        is_new_test = each.how == "added" and verb == "protects" and self._only_adds_tests(file)
        if each.when == "before":
            if not is_new_test:
                detail = f"{said} on this branch before the goal started, by the receipt's word."
                yield Code.PROTECTED_CHANGED.at("warning", file, detail, _REVIEW)
        elif each.when == "unknown":
            detail = f"{said} both here and on {self._proposal.base}, so the two were merged."
            yield Code.PROTECTED_CHANGED.at("warning", file, detail, _REVIEW)
        elif heir := self._heir(each):
            detail = f"{said} before the start of the later goal {strings.code(heir)}."
            yield Code.PROTECTED_CHANGED.at("warning", file, detail, _REVIEW)
        elif not self._goal.receipt:
            detail = f"{said} in this change. With no receipt, the goal's start is not known."
            yield Code.PROTECTED_CHANGED.at(
                "warning" if is_new_test else "error", file, detail, _RESTORE
            )
        elif is_new_test:
            detail = f"{said} after the goal's start. It holds only new tests."
            yield Code.PROTECTED_CHANGED.at("warning", file, detail, _REVIEW)
        else:
            yield Code.PROTECTED_CHANGED.at(
                "error", file, f"{said} after the goal's start.", _RESTORE
            )

    def _heir(self, each: Touched) -> str | None:
        """A later goal of this change that began with the file as it is now, and holds it too."""
        own = self._goal.receipt
        for other in self._others:
            if not (own and other.receipt and other.receipt["completedAt"] > own["completedAt"]):
                continue
            then = (other.receipt["changedBeforeStart"] or {}).get(each.path)
            if then and then["start"] == branch_changes.version(self._proposal.repo, each.path):
                return other.id
        return None

    def _only_adds_tests(self, path: str) -> bool:
        data = text_of(self._proposal.repo, path)
        is_test = file_kinds.role(path) == "test" and file_kinds.runs_tests(path)
        if not (data and is_test and file_kinds.language(path)):
            return False
        return new_tests.are_all_it_holds(FileChange(path, b"", data).after)

    def _completion(self) -> str | None:
        """An older receipt names a tree. A commit with that tree has the files as they began."""
        repo, receipt = self._proposal.repo, self._goal.receipt
        if not (receipt and branch_changes.held_patterns(self._goal.contract)):
            return None
        path = receipts.path_for(self._goal.file)
        commits = git.text(repo, "rev-list", *self._proposal.revisions, "--", path).split()
        return next(
            (c for c in ["HEAD", *commits] if tree.of_commit(repo, c) == receipt["tree"]), None
        )


def _as_first_committed(proposal: Proposal, goal: Goal) -> Receipt | None:
    """A run completes once, so no later edit of its receipt can move its start."""
    if not goal.receipt:
        return None
    repo, places = (
        proposal.repo,
        [f"{GOALS}/{goal.id}/{receipts.FILE}", receipts.path_for(goal.file)],
    )
    commits = git.text(repo, "rev-list", "--reverse", *proposal.revisions, "--", *places).split()
    for commit, path in product(commits, dict.fromkeys(places)):
        with suppress(HandrailError):
            found = receipts.parse(
                files.decode(git.blob(repo, f"{commit}:{path}") or b"", path), path
            )
            if found["runId"] == goal.receipt["runId"]:
                return found
    return goal.receipt


def _start(proposal: Proposal, receipt: Receipt | None) -> str | None:
    """The commit that the receipt names, if the goal can have begun there."""
    repo = proposal.repo
    named = receipt["base"] if receipt else None
    if not (receipt and named and re.fullmatch(r"[0-9a-f]{40,64}", named)):
        return None
    if git.maybe(repo, "merge-base", "--is-ancestor", named, "HEAD") is None:
        return None
    # No goal starts on a commit that holds its own receipt.
    search = ("grep", "-qF", "-e", receipt["runId"], named, "--", f"*/{receipts.FILE}")
    return None if git.maybe(repo, *search) is not None else named
