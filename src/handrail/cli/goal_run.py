"""`goal run`."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from handrail.cli import common, goal_view
from handrail.core import strings
from handrail.core.repo import Repo
from handrail.goals.engine import Context
from handrail.secrets.redaction import redact_values

if TYPE_CHECKING:
    from handrail.goals.agent_pool import PooledAgent
    from handrail.goals.unattended import LineKind


@common.command("run")
@click.argument("id")
@click.option(
    "--harness",
    "harnesses",
    required=True,
    multiple=True,
    metavar="ID[,ID]",
    help="The agent to run. The next takes over when one fails or stalls.",
)
@click.option("--worktree", is_flag=True, help="Work in a worktree, on the branch goal/ID.")
@click.option("--model", metavar="NAME[,NAME]", help="One for each harness, in the same order.")
@click.option(
    "--force", is_flag=True, help="Run even if every check passes, or a session holds the goal."
)
def run(
    id: str, harnesses: tuple[str, ...], worktree: bool, model: str | None, force: bool
) -> common.Reply:
    """Work on a goal unattended until it is proven or stops. Exits 0 only when it is complete."""
    # Here, since every `goal` subcommand loads this module, and agents call some of them often.
    from handrail.cli import worktree_owner
    from handrail.goals import homes, launch, unattended
    from handrail.memory.lessons import watching
    from handrail.setup import new_worktree, unattended_hooks
    from handrail.testing import own_code
    from handrail.turns import following

    members, context = _members(harnesses, model), goal_view.context()
    names, warnings = [member.agent.name for member in members], list[str]()
    origin = context.repo

    def equip(made: Repo) -> tuple[Context, list[str]]:
        owner = worktree_owner.at_terminal(origin)
        notes = new_worktree.make_ready(origin, made, owner, for_goal=True)
        unattended_hooks.require(made, names)
        return goal_view.context(repo=made), notes

    home = homes.worktree_of(origin, id) if worktree else homes.home_of(origin, id)
    if home:
        context = goal_view.context(repo=home)
    else:
        context, warnings = launch.in_new_worktree(context, id, equip, force=force)
    repo = context.repo
    launch.require_unheld(repo, id, force=force)
    with launch.sole_loop(repo):
        goal, more = launch.open_run(context, id, force=force)
        os.environ.update(own_code.arrange(repo, os.environ))  # for the agent's own test runs
        warnings += more + unattended_hooks.problems(repo, names)
        warnings += launch.unmeasured(goal, [member.agent for member in members])
        for line in (f"Running {id} in {repo.root}", *warnings):
            click.echo(line, err=True)
        report = partial(_report, repo, goal["runId"])
        advise = partial(watching.checked_unattended, repo, context.ledger)
        follow = partial(following.unattended, repo, context.ledger, f"goal-run-{goal['runId']}")
        loop = unattended.Loop(context, goal, members, report, advise, follow)
        goal = loop.drive()
    reply = goal_view.reply(repo, goal)
    reply.data |= {"usage": goal["usage"], "harnesses": loop.harnesses, "worktree": repo.root}
    reply.data["warnings"] = warnings
    if repo.root != origin.root:
        reply.text += f"\nThe work is in {repo.root}, on the branch {homes.branch_of(id)}."
    if loop.interrupted:
        reply.text += "\nThe same `handrail goal run` command picks it up again."
    reply.exit_code = 0 if goal["status"] == "complete" else 130 if loop.interrupted else 1
    return reply


def _members(harnesses: tuple[str, ...], model: str | None) -> list[PooledAgent]:
    from handrail.goals.agent_pool import PooledAgent
    from handrail.harnesses import headless

    names = [name.strip() for name in ",".join(harnesses).split(",")]
    models = [name.strip() for name in (model or "").split(",")]
    if len(models) > len(names):
        raise click.UsageError("--model names more models than --harness names harnesses.")
    return [
        PooledAgent(headless.agent(name), its or None) for name, its in zip_longest(names, models)
    ]


def _report(repo: Repo, run_id: str, kind: LineKind, line: str) -> None:
    """Show a line of progress, and keep steps and halts in the chat history."""
    from handrail.memory.chat import retention

    line = strings.one_line(redact_values(line))
    shown = click.style(f"  {line}", dim=True) if kind == "activity" else line
    with suppress(OSError):  # a closed terminal or a full disk does not end the night's work
        if kind != "activity":
            retention.add_step(
                common.ledger(repo, f"goal-run-{run_id}"), repo, line, halt=kind == "halt"
            )
    with suppress(OSError):
        click.echo(f"{time.strftime('%H:%M:%S')} {shown}", err=True)
