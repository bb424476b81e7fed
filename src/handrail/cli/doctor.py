"""`doctor`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import strings
from handrail.core.repo import require
from handrail.setup import diagnosis
from handrail.setup.model import Diagnosis, Healthy


@common.command("doctor")
@click.option(
    "--fix", is_flag=True, help="Apply the repairs that are safe. `undo` takes them back."
)
@click.option("--diff", is_flag=True, help="Show what the safe repairs change.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def doctor(fix: bool, diff: bool) -> common.Reply:
    """Check the set-up, the hooks and the stored state, and name each repair."""
    repo = require()
    before = found = diagnosis.examine(repo)
    shown = ""
    if fix or diff:
        plan = diagnosis.plan_repairs(repo, found)
        shown = plan.diff() if diff else ""
        if fix:
            plan.apply()
            found = diagnosis.examine(repo)
    faults, fixed = diagnosis.faults(found), diagnosis.repaired(before, found)
    lines = [f"Fixed: {fault.problem.detail}" for fault in fixed] + [_line(one) for one in found]
    summary = strings.count(len(faults), "thing") + " to look at." if faults else "All is well."
    if safe := sum(1 for fault in faults if fault.fix and not fix):
        summary += f" `handrail doctor --fix` repairs {safe}."
    data = diagnosis.as_json(found, fixed)
    text = "\n".join([*lines, *filter(None, [shown]), "", summary])
    document = {**data, "diff": shown} if diff else data
    return common.Reply(document, text, exit_code=int(not data["ok"]))


def _line(one: Diagnosis) -> str:
    if isinstance(one, Healthy):
        mark = click.style("✓", fg="green") if diagnosis.was_tried(one) else "·"
        return f"{mark} {one.detail}"
    problem = one.problem
    mark = click.style("✗", fg="red") if problem.is_error else click.style("!", fg="yellow")
    return f"{mark} {problem.detail}" + (f"\n    {problem.remedy}" if problem.remedy else "")
