"""`handrail hooks`."""

import os
from dataclasses import asdict

import click

from handrail.cli import common
from handrail.core import repo, strings
from handrail.core.errors import Refused
from handrail.edits.changes import Plan
from handrail.gates import configured_commands, hook_status, run, stages
from handrail.gates.install import routes


@common.group("hooks")
def hooks() -> None:
    """Install and run the git gates."""


@hooks.command("install")
@click.option("--local", is_flag=True, help="Change no tracked file.")
@common.previews
def install(local: bool, yes: bool, diff: bool) -> common.Reply:
    """Have git run the gates in this clone. Existing hooks keep running."""
    plan = Plan(repo.require(), "hooks install")
    routes.install(plan, local=local)
    configured_commands.offer(plan)
    return common.conclude(
        plan, yes=yes, diff=diff, after="`handrail hooks status` lists the gates."
    )


@hooks.command("status")
def status() -> common.Reply:
    """Show how each git hook reaches Handrail, and what each gate runs."""
    here = repo.require()
    found = hook_status.of(here)
    lines = []
    for stage in found["stages"]:
        state = f"on, through {stage['file']}" if stage["active"] else f"OFF. {stage['remedy']}"
        lines.append(f"{stage['stage']}: {state}")
        rows = [
            [
                gate["name"],
                f"CANNOT RUN: {gate['problem']}" if gate["problem"] else f"run {gate['kind']}",
                "" if gate["kind"] == "builtin" else strings.one_line(gate["command"], 60),
                f"in {gate['cwd']}" if gate["cwd"] else "",
                f"for {', '.join(gate['paths'])}" if gate["paths"] else "",
            ]
            for gate in stage["gates"]
        ]
        if stage["stage"] == "commit-msg":
            rows.append(["evidence", f"{found['evidence']} on an unbacked claim", "", "", ""])
        lines.append(strings.columns(rows, "  ") if rows else "  no gates are declared")
    return common.Reply(found, "\n".join(lines), warnings=hook_status.idle_globs(here, found))


@hooks.command("run")
@click.argument("stage", type=click.Choice(stages.STAGES), default="pre-commit")
@click.argument("msgfile", required=False)
@common.session_option
def run_stage(stage: str, msgfile: str | None, session: str | None) -> common.Reply:
    """Run a stage's gates by hand (default: pre-commit). commit-msg takes a message's file."""
    if (stage == "commit-msg") != bool(msgfile):
        raise click.UsageError("commit-msg needs MSGFILE, and no other stage takes one.")
    here = repo.require()
    ledger = common.ledger(here, session)
    if not here.is_set_up():
        raise Refused(
            "gates-not-installed",
            "Gates run only in a clone where they were installed.",
            hint="Read them with `handrail hooks status`, then run `handrail hooks install --yes`.",
        )
    report = run.stage(here, ledger, stage, [os.path.abspath(msgfile)] if msgfile else [])
    gates = [asdict(outcome) for outcome in report.outcomes]
    data = {"ok": report.ok, "stage": report.stage, "gates": gates, "notes": report.notes}
    return common.Reply(data, report.text(), exit_code=int(not report.ok))
