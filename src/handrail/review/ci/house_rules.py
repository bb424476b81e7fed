"""`check` and `digest --check` for a change, and the base's rules over it too."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from handrail.core import strings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG, DECISIONS, LOCK, is_within
from handrail.core.problems import Problem
from handrail.harnesses.catalogue import IGNORE_FILES, READERS
from handrail.memory.decisions import digest_check
from handrail.proof.findings import Tool
from handrail.review.ci.findings import Code
from handrail.review.ci.proposal import RULE_FILES, Proposal
from handrail.rules import check, checkers
from handrail.rules.findings import Code as CheckCode
from handrail.testing import reach

_OF_PROJECTION = (CheckCode.DRIFT.label, CheckCode.LOCK_MISMATCH.label)
_LOOSEN_FIRST = "To loosen the rule, do that in a change of its own, and merge it first."


def find(proposal: Proposal, commands: list[str]) -> Iterator[Problem]:
    """`commands` judge the change, so a new suppression for one of their tools counts."""

    def judged() -> set[Tool]:
        return {tool for line in commands for tool in reach.follow(line, proposal.repo.root).judges}

    repo = proposal.under(proposal.own_settings)
    try:
        own = check.run(repo, READERS, IGNORE_FILES, frozen=True, base=proposal.tip, judged=judged)
    except HandrailError as error:
        yield Problem(error.code.upper(), "error", CONFIG, None, error.message, error.hint)
        return
    # A project whose rules were never projected has nothing that could drift.
    is_projected = LOCK in proposal.touched or os.path.exists(repo.path(LOCK))
    yield from (each for each in own.findings if is_projected or each.code not in _OF_PROJECTION)
    if own.unread:
        names = strings.some(list(dict.fromkeys(gap.file for gap in own.unread)))
        detail = f"Not fully read for fitted source, weakened tests or loosened checks: {names}."
        yield Code.NOT_JUDGED.at("info", "", detail, "`handrail check --base REF` says why.")
    may_differ = proposal.tip != proposal.fork or any(
        is_within(p, *RULE_FILES) for p in proposal.touched
    )
    if may_differ and (rules := proposal.rules_at(proposal.tip)):
        known = {finding[:5] for finding in own.findings}
        for finding in checkers.findings(proposal.change, rules)[0]:
            if finding[:5] not in known:
                detail = f"{finding.detail}, as {proposal.base} has it"
                yield finding._replace(detail=detail, remedy=_LOOSEN_FIRST)


def damaged_digests(proposal: Proposal) -> Iterator[Problem]:
    root = Path(proposal.repo.root)
    names = [p for p in proposal.touched if is_within(p, DECISIONS) and p.endswith(".md")]
    for path, problem in digest_check.check([root / p for p in names if (root / p).is_file()]):
        if problem:
            remedy = "Render it again with `handrail digest --out PATH`, where the ledger is."
            file = str(path.relative_to(root))
            yield Code.DIGEST_DAMAGED.at(
                "error", file, f"The digest is damaged: {problem}.", remedy
            )
