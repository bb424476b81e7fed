"""Repeating a goal's host checks on a checkout, from its contract and never from its receipt."""

import os
from typing import Literal, NotRequired, TypedDict

from handrail.core import git, git_diff, globs, strings, tree
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import GOAL_FOLDERS, GOALS, is_within
from handrail.core.repo import Repo
from handrail.formatting import meaning
from handrail.goals import check_kinds, contracts, drafts, proof, protect, receipts
from handrail.goals.checker import Checker
from handrail.goals.model import Contract, Criterion, TestFacts, all_criteria, judge_of, lock_of
from handrail.testing import report


class RecheckRow(TestFacts):
    id: str
    statement: str
    command: NotRequired[str]
    """What ran, whatever the statement says."""
    essential: bool
    status: Literal["pass", "fail", "skipped"]
    detail: str
    output: NotRequired[str]


class Recheck(TypedDict):
    goal: str
    ok: bool
    criteria: list[RecheckRow]
    problems: list[str]
    notes: list[str]


def with_receipts(repo: Repo) -> list[str]:
    return [path.split("/")[2] for path in receipts.paths(repo) if is_within(path, GOALS)]


def run(repo: Repo, id: str, base: str | None) -> Recheck:
    """With `base`, `diff` checks and protected paths are judged against where HEAD left it."""
    file = drafts.any_file_of(repo, id)
    valid = contracts.parse(drafts.text_of(repo, file), file).require_valid()
    contract, present = valid.contract, tree.current(repo)
    changed = _changed_since(repo, base) if base else {}
    problems, notes = _against_receipt(repo, valid, present)
    for path, is_new in changed.items():
        existing = not is_new and globs.matches_any(contract["protect_existing"], path)
        if (existing or globs.matches_any(contract["protect"], path)) and not protect.is_exempt(
            path
        ):
            notes.append(
                f"{path} is protected by the goal and differs from {base}: review that change."
            )
    if not git.commit(repo) or present != tree.of_commit(repo):
        notes.append("This checkout has uncommitted changes, and the checks ran with them.")
    watched = [path for path in changed if not is_within(path, *GOAL_FOLDERS)]
    checker = Checker(repo, present, lambda: watched)
    criteria = [
        row_of(checker, contract, criterion, bool(base)) for criterion in all_criteria(contract)
    ]
    if all(row["status"] == "skipped" for row in criteria):
        notes.append("Nothing could be repeated, so nothing was proven here.")
    failed = any(row["status"] == "fail" and row["essential"] for row in criteria)
    return {
        "goal": id,
        "ok": not (failed or problems),
        "criteria": criteria,
        "problems": problems,
        "notes": notes,
    }


def row_of(
    checker: Checker, contract: Contract, criterion: Criterion, has_base: bool
) -> RecheckRow:
    """Repeat one criterion, if the host can."""
    row: RecheckRow = {
        "id": criterion["id"],
        "statement": proof.public(criterion["statement"]),
        "essential": criterion["essential"],
        "status": "skipped",
        "detail": "",
    }
    if (judge := judge_of(contract, criterion)) != "host":
        row["detail"] = f"only the {'owner' if judge == 'human' else judge} can judge it"
    elif criterion["check"]["kind"] == "diff" and not has_base:
        row["detail"] = "it needs --base"
    else:
        result = check_kinds.run(checker, criterion)
        row["status"] = "pass" if result.passed else "fail"
        row["detail"], row["output"] = result.detail, result.output
        if criterion["check"]["kind"] == "command":
            row["command"] = check_kinds.subject(criterion["check"])
            row["tests"] = report.counts(checker.reports[criterion["id"]])
    return row


def _changed_since(repo: Repo, base: str) -> dict[str, bool]:
    """Each path that differs from where HEAD left `base`, and whether it is new."""
    if (commit := git.commit(repo, base)) is None:
        hint = "Fetch it first; a shallow clone may not have it."
        raise Refused("no-commit", f"`{base}` names no commit.", hint=hint)
    fork = git.maybe(repo, "merge-base", commit, "HEAD") or commit
    changed = git_diff.statuses(repo, git_diff.working(fork), renames=False)
    is_new = {file.path: file.status == "added" for file in changed}
    return is_new | dict.fromkeys(git.untracked(repo), True)


def is_for(receipt: receipts.Receipt, valid: contracts.ValidContract) -> bool:
    """Whether the receipt was written for this contract, whatever its layout is now."""
    if receipt["terms"]:
        return receipt["terms"] == meaning.digest(valid.file, valid.text, comments=False)
    plain = valid.text.replace("\r\n", "\n")  # git may have converted its line ends
    return receipt["lock"] in map(lock_of, (valid.text, plain, plain.replace("\n", "\r\n")))


def _against_receipt(
    repo: Repo, valid: contracts.ValidContract, present: str
) -> tuple[list[str], list[str]]:
    """A receipt can only count against the goal."""
    path = receipts.path_for(valid.file)
    if not os.path.exists(repo.path(path)):
        return [], ["There is no receipt: this goal was never completed."]
    try:
        receipt = receipts.read(repo, path)
    except HandrailError as error:
        return [error.message], []
    if not is_for(receipt, valid):
        return [f"{valid.file} is not the contract that the receipt was written for."], []
    notes = [
        f"The owner accepted a finding: {strings.one_line(proof.public(each), 300)}"
        for each in receipt["accepted"]
    ]
    if receipt["tree"] != present:
        notes.append("The files have changed since the receipt was written.")
    return [], notes
