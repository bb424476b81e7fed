"""Judging a change: first all that its files and commits show, and only then what runs its code."""

from __future__ import annotations

from collections.abc import Callable

from handrail.core import git, git_diff, settings, strings
from handrail.goals.model import essential_commands
from handrail.ledger.writer import Ledger
from handrail.review.ci import commands, house_rules, judge_changes, secrets
from handrail.review.ci.contracts import Goals
from handrail.review.ci.findings import Code, Results, Step, safe
from handrail.review.ci.proposal import Proposal
from handrail.review.ci.protected import Held


class Judgement:
    """Making one reads the change, and runs none of its code. A new kind of finding goes here."""

    def __init__(self, proposal: Proposal) -> None:
        self._proposal, self.results = proposal, Results()
        goals = Goals(proposal)
        self._goals = [(goal, Held(proposal, goal, goals.brought)) for goal in goals.brought]
        declared = commands.declared_lines(proposal.judge)
        of_goals = [essential_commands(goal.contract).values() for goal in goals.brought]
        lines = [*declared, *(check["run"] for checks in of_goals for check in checks)]
        self.of_rules = [*house_rules.find(proposal, lines), *house_rules.damaged_digests(proposal)]
        """The findings of `check` and `digest --check`."""
        is_broken = any(finding.is_error for finding in self.of_rules)
        about = f"check --frozen --base {proposal.base}"
        self.results.ran(Step("rules", about, "failed" if is_broken else "passed"))
        self.results.add(*self.of_rules, *judge_changes.find(proposal), *goals.findings)
        protected = [finding for _, held in self._goals for finding in held.findings()]
        named = {finding.file for finding in protected}
        steering = judge_changes.checks_changed(proposal, lines)
        self.results.add(*protected, *(each for each in steering if each.file not in named))
        secrets.scan(proposal, self.results)

    def run(self, ledger: Ledger, setup: str | None, progress: Callable[[str], None]) -> None:
        """`setup` is a command to run first; empty for the project's own, and None for none."""

        def say(line: str) -> None:
            progress(f"… {safe(line)}")

        proposal, results = self._proposal, self.results
        self._note_extent()
        # With no code in it, a change may mend a gate that is broken, and lets nothing through.
        is_all_judge = judge_changes.is_all_judge(proposal) and results.ok
        repo = proposal.under(proposal.own_settings) if is_all_judge else proposal.judge
        is_needed = setup or self._goals or commands.are_declared(repo)
        if setup is not None and is_needed and not commands.set_up(repo, setup, results, say):
            return
        commands.run_gates(repo, proposal.fork, ledger, results, say)
        for goal, held in self._goals:
            from handrail.review.ci import goal_checks  # slow to load, and `pr-body` runs nothing

            goal_checks.repeat(proposal, goal, held, ledger, results, say)
        if commands.needs_tests(proposal) and (settings.current(repo).test or not is_all_judge):
            commands.run_tests(repo, ledger, results, say)

    def _note_extent(self) -> None:
        proposal, repo = self._proposal, self._proposal.repo
        if not proposal.touched:
            detail = f"Nothing differs from {proposal.base}, so no change was judged."
            remedy = "For a push to that branch, give the commit before the push as --base."
            self.results.add(Code.NOT_JUDGED.at("warning", "", detail, remedy))
        elif loose := [*git_diff.names(repo, git_diff.working("HEAD")), *git.untracked(repo)]:
            detail = f"Judged with the rest, but not scanned for secrets: {strings.some(loose)}."
            remedy = "They are not committed, so CI will not see them."
            self.results.add(Code.NOT_JUDGED.at("info", "", detail, remedy))
