"""Every command that the configuration has Handrail run, for the owner to see and accept."""

from __future__ import annotations

from typing import NamedTuple

from handrail.core import consent, settings, strings
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.gates import declared, stages
from handrail.secrets.redaction import redact
from handrail.testing import detection, preparation


class Use(NamedTuple):
    when: str
    command: consent.Command


def of(repo: Repo) -> list[Use]:
    values = settings.current(repo)
    uses = [
        Use(f"{stage} gate {gate.name}", gate.for_consent)
        for stage in stages.STAGES
        for gate in declared.of_stage(repo, stage)
        if gate.runs_command
    ]
    if values.turns.verify == "run" and (test := detection.test_command(repo)):
        uses.append(Use("after each turn that changes code", consent.tests(test)))
    if values.notify.command:
        uses.append(Use("when a goal stops", consent.notify(values.notify.command)))
    if line := preparation.current(repo).command:
        uses.append(Use("in each new worktree", consent.setup(line, detected=not values.setup)))
    return uses


def waiting(repo: Repo) -> list[Use]:
    """Those that the owner has yet to accept."""
    return [use for use in of(repo) if not consent.is_owners(repo, use.command)]


def offer(plan: Plan) -> None:
    """List them with the plan, whose `--yes` accepts them."""
    uses = of(plan.repo)
    if uses:
        heading = "With --yes you accept that Handrail runs these commands in this clone:"
        plan.note(f"{heading}\n{listing(uses)}")
    plan.then(lambda: consent.accept(plan.repo, [use.command for use in uses]))


def listing(uses: list[Use]) -> str:
    rows = [[strings.one_line(use.when), _in_full(use.command.text)] for use in uses]
    return strings.columns(rows, "  ")


def _in_full(text: str) -> str:
    """A line break stays visible, since it ends a comment that would seem to cover the rest."""
    return strings.one_line(redact(text.strip(), secrets_only=True).replace("\n", "\\n"))
