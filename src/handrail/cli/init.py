"""`init` and `uninstall`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import project_type, settings, strings
from handrail.core.repo import require
from handrail.harnesses.catalogue import HOOKS
from handrail.memory.chat.earlier.importer import Import
from handrail.setup import install
from handrail.setup.options import choose
from handrail.setup.parts import agent_hooks
from handrail.testing import detection


@common.command("init")
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice([*HOOKS, "all"]),
    metavar="ID",
    help=f"{', '.join(HOOKS)} or all. Default: those found here or on PATH.",
)
@click.option(
    "--package", "packages", multiple=True, metavar="DIR", help="Also serve agents started in DIR."
)
@click.option("--local", is_flag=True, help="For you alone: change no tracked file.")
@click.option("--mcp", is_flag=True, help="Also register `handrail mcp` with each agent.")
@common.previews
def init(
    harnesses: tuple[str, ...],
    packages: tuple[str, ...],
    local: bool,
    mcp: bool,
    yes: bool,
    diff: bool,
) -> common.Reply:
    """Install hooks for the agents you have. Nothing of yours is replaced."""

    repo = require()
    options = choose(repo, harnesses, packages, local=local, mcp=mcp)
    plan = install.plan_init(repo, options)
    if not options.harnesses:
        plan.note(
            "No coding agent was found here or on PATH, so none gets Handrail's hooks. Name yours "
            f"with `handrail init --harness ID --yes`: {', '.join(HOOKS)}."
        )
    test = detection.test_command(repo)
    data = {"harnesses": options.harnesses, "stack": project_type.stacks(repo), "test": test}
    if earlier := Import(repo).waiting():
        plan.note(
            f"Found {strings.count(earlier, 'earlier session')} in this clone. To search them and "
            "start from them, run `handrail import --sessions --yes`."
        )
    reply = common.conclude(plan, yes=yes, diff=diff, data=data | {"sessions": earlier})
    if yes:
        reply.data["willNotFire"] = waiting = agent_hooks.will_not_fire(repo)
        steps = (
            ["", "", "Before the hooks can fire:", *(f"  {w}" for w in waiting)]
            if waiting and options.harnesses
            else [""]
        )
        if (mode := settings.current(repo).turns.verify) != "run":
            told = "tells you how the tests stand" if mode != "off" else "says nothing of the tests"
            steps += [
                "",
                f'After each turn Handrail {told}; with `[turns] verify = "run"` it runs them.',
            ]
        steps += ["", "Next (add --new-tests for a feature whose tests are yet to be written):"]
        steps += [f"  {install.first_goal(repo)}"]
        reply.text += "\n".join(steps)
    return reply


@common.command("uninstall")
@common.previews
def uninstall(yes: bool, diff: bool) -> common.Reply:
    """Remove Handrail's hooks, regions and skills. Your records, rules and goals stay."""

    plan = install.plan_uninstall(require())
    after = "Your records are kept. `handrail undo --yes` puts the hooks back."
    return common.conclude(plan, yes=yes, diff=diff, after=after if plan.changes else "")
