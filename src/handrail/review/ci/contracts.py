"""Which goals a change brings, and what it does to their contracts and receipts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from handrail.core import git, git_diff, strings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONTRACT_FOLDERS, GOAL_FOLDERS, is_within
from handrail.core.problems import Problem
from handrail.core.record_places import LeftOut
from handrail.goals import branch_changes, check_kinds, contracts, drafts, receipts, recheck
from handrail.goals.model import Contract, Criterion, all_criteria, without_timeout
from handrail.goals.receipts import Receipt
from handrail.review.ci.findings import Code
from handrail.review.ci.proposal import Proposal

ABOUT_A_COMMAND = re.compile(r"`(.+)` exits 0")  # as `goal new --check` words it
_SEE_THAT = "See that the goal's owner agreed to this."
_AGAIN = "Put the contract back, or delete the goal's folder and run a new goal."


@dataclass(frozen=True)
class Goal:
    id: str
    file: str
    contract: Contract
    """With all that the base's version of it demands."""
    receipt: Receipt | None


class Goals:
    """Goals are told apart by their content, so that moving one to the archive hides nothing."""

    def __init__(self, proposal: Proposal) -> None:
        self._proposal, self._repo = proposal, proposal.repo
        self.brought: list[Goal] = []
        """Those to repeat."""
        self.findings: list[Problem] = []
        in_commits = git_diff.names(self._repo, git_diff.commits(proposal.revisions), GOAL_FOLDERS)
        touched = self._contracts_of(proposal.touched)
        present = [file for file in touched if os.path.lexists(self._repo.path(file))]
        gone = [file for file in self._contracts_of([*touched, *in_commits]) if self._is_gone(file)]
        self._moved = {self._state(file, proposal.fork) for file in gone}
        self._states = [*map(self._state, present)]
        self._ids: set[str] = set()
        for file in present:
            self._read(file)
        self.findings += self._dropped(gone, present)

    def _contracts_of(self, paths: list[str]) -> list[str]:
        found = []
        for path in paths:
            folder, name = os.path.split(path)
            top, id = os.path.split(folder)
            if top in GOAL_FOLDERS and name in (drafts.FILE, receipts.FILE):
                # A contract in the earlier tool's folder has its receipt in ours.
                is_live = name == receipts.FILE and top in CONTRACT_FOLDERS
                file = drafts.ids(self._repo).get(id) if is_live else None
                found.append(file or f"{folder}/{drafts.FILE}")
        return sorted(set(found))

    def _is_gone(self, file: str) -> bool:
        return not os.path.lexists(self._repo.path(file))

    def _state(self, file: str, commit: str | None = None) -> tuple[str, str]:
        """The fingerprints of a contract and of its receipt."""
        receipt = receipts.path_for(file)
        return (
            branch_changes.version(self._repo, file, commit),
            branch_changes.version(self._repo, receipt, commit),
        )

    def _read(self, file: str) -> None:
        state, before = self._state(file), self._state(file, self._proposal.fork)
        if state == before or state in self._moved:
            return
        try:
            valid = contracts.parse(drafts.text_of(self._repo, file), file).require_valid()
            receipt = receipts.read(self._repo, receipts.path_for(file)) if state[1] else None
        except HandrailError as error:
            self.findings.append(Code.GOAL_INVALID.at("error", file, error.message, error.hint))
            return
        except OSError as error:
            detail = f"It cannot be read: {error.strerror}."
            self.findings.append(
                Code.GOAL_INVALID.at("error", file, detail, "Restore it from git.")
            )
            return
        contract, name = valid.contract, strings.code(valid.contract["id"])
        self._ids.add(contract["id"])
        agreed = self._agreed(file, contract["id"])
        self.findings += self._edits(file, contract, agreed)
        self.findings += _misleading(file, contract)
        if receipt:
            self.findings += _about_receipt(valid, receipt)
        else:
            detail = f"The goal {name} has no receipt: it was not completed."
            remedy = "Do not count it as done."
            self.findings.append(Code.GOAL_UNFINISHED.at("warning", file, detail, remedy))
        if receipt or (is_within(file, *CONTRACT_FOLDERS) and self._brings_work()):
            judged = _with_demands_of(agreed, contract) if agreed else contract
            self.brought.append(Goal(contract["id"], file, judged, receipt))

    def _brings_work(self) -> bool:
        """A contract that comes with nothing but records is a draft, which fails as it should."""
        left_out = LeftOut(self._proposal.judge)
        return any(path not in left_out for path in self._proposal.touched)

    def _agreed(self, file: str, id: str) -> Contract | None:
        """The base's version of the goal, wherever the change has moved it."""
        places = [file, *(f"{folder}/{id}/{drafts.FILE}" for folder in CONTRACT_FOLDERS)]
        for place in dict.fromkeys(places):
            is_same_goal = place == file or self._is_gone(place)
            if is_same_goal and (found := self._at(self._proposal.tip, place)):
                return None if self._is_kept(place) else found
        return None

    def _is_kept(self, file: str) -> bool:
        """Whether a goal of the base is somewhere else now, just as it was."""
        return self._state(file, self._proposal.fork) in self._states

    def _at(self, commit: str, file: str) -> Contract | None:
        data = git.blob(self._repo, f"{commit}:{file}")
        if data is None or len(data) > drafts.SIZE_LIMIT:
            return None
        parsed = contracts.parse(data.decode(errors="replace"), file)
        return parsed.contract if parsed.ok else None

    def _edits(self, file: str, contract: Contract, agreed: Contract | None) -> Iterator[Problem]:
        """Against the base's version, and each one in the change's own commits."""
        commits = git.text(self._repo, "rev-list", *self._proposal.revisions, "--", file).split()
        earlier = [agreed, *(self._at(commit, file) for commit in commits)]
        name = strings.code(contract["id"])
        for said in dict.fromkeys(s for old in earlier if old for s in losses(old, contract)):
            yield Code.CONTRACT_CHANGED.at(
                "warning", file, f"In the goal {name}, {said}.", _SEE_THAT
            )

    def _dropped(self, gone: list[str], present: list[str]) -> Iterator[Problem]:
        # The archive may add the run's id to a folder's name, so the contract's own id counts.
        kept = {*map(_id, present), *self._ids}
        for file in gone:
            name, receipt = strings.code(_id(file)), receipts.path_for(file)
            if receipt in self._proposal.touched and not self._is_gone(receipt):
                detail = f"The goal {name} has a receipt and no contract."
                yield Code.GOAL_INVALID.at("error", receipt, detail, "Commit its contract too.")
            elif _id(file) not in kept and not self._is_kept(file):
                detail = f"The goal {name} was deleted, so nothing repeats its checks."
                yield Code.GOAL_DROPPED.at("warning", file, detail, _SEE_THAT)


def _id(file: str) -> str:
    return file.split("/")[-2]


def losses(old: Contract, new: Contract) -> Iterator[str]:
    """What the old contract demanded and the new one does not, in words."""
    now = {criterion["id"]: criterion for criterion in all_criteria(new)}
    for criterion in _lost_criteria(old, new):
        id, was = criterion["id"], _subject(criterion)
        if id not in now:
            yield f"{id} ({was}) is gone"
        elif _subject(now[id]) != was:
            yield f"{id} was {was} and is now {_subject(now[id])}"
        else:
            yield f"{id} ({was}) {'is changed' if now[id]['essential'] else 'is now optional'}"
    unprotected = [p for p in old["protect"] if p not in new["protect"]]
    kept = [*new["protect"], *new["protect_existing"]]
    unprotected += [p for p in old["protect_existing"] if p not in kept]
    if unprotected:
        yield f"the protection of {strings.some([*map(strings.code, unprotected)])} is gone or less"
    if "new_tests" in old and "new_tests" not in new:
        yield "new tests are no longer required"


def _subject(criterion: Criterion) -> str:
    return strings.code(check_kinds.subject(criterion["check"]))


def _lost_criteria(old: Contract, new: Contract) -> list[Criterion]:
    kept = [without_timeout(c["check"]) for c in all_criteria(new) if c["essential"]]
    essential = (criterion for criterion in all_criteria(old) if criterion["essential"])
    return [criterion for criterion in essential if without_timeout(criterion["check"]) not in kept]


def _with_demands_of(agreed: Contract, contract: Contract) -> Contract:
    judged = contract.copy()
    lost = _lost_criteria(agreed, contract)
    judged["criteria"] = [
        *contract["criteria"],
        *(c | {"id": f"{c['id']} of the base"} for c in lost),
    ]
    judged["protect"] = [*agreed["protect"], *contract["protect"]]
    judged["protect_existing"] = [*agreed["protect_existing"], *contract["protect_existing"]]
    if "new_tests" in agreed:
        judged["new_tests"] = True
    return judged


def _misleading(file: str, contract: Contract) -> Iterator[Problem]:
    for criterion in all_criteria(contract):
        stated = ABOUT_A_COMMAND.fullmatch(criterion["statement"])
        check = criterion["check"]
        if stated and check["kind"] == "command" and strings.code(check["run"]) not in stated[0]:
            detail = f"{criterion['id']} says {stated[0]}, but it runs {_subject(criterion)}."
            yield Code.CONTRACT_CHANGED.at("warning", file, detail, _SEE_THAT)


def _about_receipt(valid: contracts.ValidContract, receipt: Receipt) -> Iterator[Problem]:
    name = strings.code(valid.contract["id"])
    if not recheck.is_for(receipt, valid):
        detail = f"This is not the contract that the receipt of {name} was written for."
        yield Code.RECEIPT_MISMATCH.at("error", valid.file, detail, _AGAIN)
    for accepted in receipt["accepted"]:
        detail = f"The owner accepted a finding in {name}: {strings.one_line(accepted, 300)}"
        yield Code.OWNER_ACCEPTED.at(
            "warning", receipts.path_for(valid.file), detail, "See that you agree."
        )
