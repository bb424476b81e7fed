"""`ci` and `ci run`."""

from __future__ import annotations

import os
from functools import partial

import click

from handrail.cli import common
from handrail.core import git, repo
from handrail.core.errors import Refused
from handrail.edits.changes import Plan
from handrail.review.ci import github, wording
from handrail.review.ci.findings import Results
from handrail.rules import findings, workflow

_CI_VARIABLES = ("CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION")


@common.group("ci", invoke_without_command=True)
@click.option("--source", metavar="URL", help="Where CI installs Handrail from, as pip takes it.")
@click.option(
    "--setup", metavar="COMMAND", help="For the workflow, in place of the `setup` setting."
)
@common.previews
def ci(source: str | None, setup: str | None, yes: bool, diff: bool) -> common.Reply | None:
    """Write a GitHub workflow that has `ci run` judge each pull request."""
    if click.get_current_context().invoked_subcommand:
        if source is not None or setup is not None or yes or diff:
            raise click.UsageError("The options before `run` are for writing the workflow.")
        return None
    plan = Plan(repo.require(), "ci")
    chosen = workflow.write(plan, source, setup)
    plan.note(f"The workflow installs Handrail from {chosen['source']}.")
    if chosen["setup"]:
        plan.note(f"Before the checks it runs: {chosen['setup']}")
    return common.conclude(plan, yes=yes, diff=diff, data=chosen)


@ci.command("run")
@click.option("--base", metavar="REF", help="Default: origin's default branch, else main.")
@click.option("--setup", metavar="COMMAND", help="Run this first, in place of the `setup` setting.")
@click.option("--no-setup", is_flag=True, help="Install nothing, even on a CI service.")
def run(base: str | None, setup: str | None, no_setup: bool) -> common.Reply:
    """Judge this change by the base's rules, gates and settings, and repeat its goals.

    It runs the project's commands. It installs their dependencies first only on a CI service.
    """
    from handrail.review.ci.judgement import Judgement
    from handrail.review.ci.proposal import Proposal

    found = repo.require()
    # A branch's first push has no commit before it, which the services give as zeros.
    if not (base := base if base and base.strip("0") else git.default_branch(found)):
        hint = "Give --base. In CI, fetch the whole history first."
        raise Refused("no-base", "No base branch was found.", hint=hint)
    summary = os.environ.pop("GITHUB_STEP_SUMMARY", "")  # so that no check writes there
    is_ci = any(
        os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES
    )
    proposal = Proposal(found, base)
    judgement = Judgement(proposal)
    chosen = None if no_setup or not (setup or is_ci) else setup or ""
    judgement.run(common.ledger(proposal.judge), chosen, partial(click.echo, err=True))
    results = judgement.results
    if summary:
        with open(summary, "a", encoding="utf-8") as file:
            file.write(github.summary(results))
    marks = github.workflow_commands(results) if os.environ.get("GITHUB_ACTIONS") == "true" else []
    return common.Reply(
        {"ok": results.ok, "base": proposal.tip, "fork": proposal.fork, **_as_json(results)},
        "\n".join([*marks, wording.text(results)]),
        exit_code=int(not results.ok),
        warnings=marks if common.wants_json() else [],
    )


def _as_json(results: Results) -> dict[str, object]:
    return {
        "findings": [findings.as_json(finding) for finding in results.findings],
        "steps": [step._asdict() for step in results.steps],
    }
