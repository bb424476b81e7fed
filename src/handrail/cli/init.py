"""`init` and `uninstall`."""

from __future__ import annotations

from functools import partial

import click

from handrail.cli import common
from handrail.core import (
    config,
    git,
    project_type,
    settings,
    sqlite_support,
    strings,
    user_settings,
)
from handrail.core.repo import require
from handrail.harnesses.catalogue import HOOKS
from handrail.memory.chat.earlier.importer import Import
from handrail.setup import install, user_level
from handrail.setup.options import choose
from handrail.setup.parts import agent_hooks
from handrail.setup.parts.config import test_program_lack
from handrail.testing import detection

_FROM_HOME = "In your home folder:"
_everywhere = partial(click.option, "--global", "everywhere", is_flag=True)


@common.command("init")
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice([*HOOKS, "all"]),
    metavar="ID",
    help=f"{', '.join(HOOKS)} or all. Default: those set up, else those found.",
)
@click.option(
    "--package", "packages", multiple=True, metavar="DIR", help="Also serve agents started in DIR."
)
@click.option("--local", is_flag=True, help="For you alone: change no tracked file.")
@click.option("--mcp", is_flag=True, help="Also register `handrail mcp` with each agent.")
@_everywhere(help="Serve every repository, from each agent's user settings.")
@common.previews
def init(
    harnesses: tuple[str, ...],
    packages: tuple[str, ...],
    local: bool,
    mcp: bool,
    everywhere: bool,
    yes: bool,
    diff: bool,
) -> common.Reply:
    """Install hooks for the agents you have. Nothing of yours is replaced."""

    git.require_recent()
    if lack := sqlite_support.lack():
        raise lack
    if everywhere:
        if packages or local or mcp:
            raise click.UsageError("--global goes with none of --package, --local and --mcp.")
        return _init_everywhere(harnesses, yes=yes, diff=diff)
    repo = require()
    options = choose(repo, harnesses, packages, local=local, mcp=mcp)
    set_aside = config.set_aside(repo, settings.current(repo).workspace)
    plan = install.plan_init(repo, options)
    if not options.harnesses:
        plan.note(
            "No coding agent was found here or on PATH, so none gets Handrail's hooks. Name yours "
            f"with `handrail init --harness ID --yes`: {', '.join(HOOKS)}."
        )
    if set_aside:
        plan.note(f"This clone will put its own settings first: {', '.join(set_aside)}.")
    test = detection.test_command(repo)
    if lack := test_program_lack(repo):
        plan.note(f"{lack.message} {lack.hint}")
    data = {"harnesses": options.harnesses, "stack": project_type.stacks(repo), "test": test}
    if earlier := Import(repo).waiting():
        plan.note(
            f"Found {strings.count(earlier, 'earlier session')} in this clone. To search them and "
            "start from them, run `handrail import --sessions --yes`."
        )
    reply = common.conclude(plan, yes=yes, diff=diff, data=data | {"sessions": earlier})
    if yes:
        reply.data["willNotFire"] = waiting = agent_hooks.will_not_fire(repo)
        steps = ["", *_steps_before(waiting if options.harnesses else [])]
        if sharing := install.how_to_share(plan, options):
            steps += ["", *sharing]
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


def _steps_before(waiting: list[str]) -> list[str]:
    return ["", "Before the hooks can fire:", *(f"  {w}" for w in waiting)] if waiting else []


def _init_everywhere(asked: tuple[str, ...], *, yes: bool, diff: bool) -> common.Reply:
    harnesses = user_level.choose(asked)
    plan = user_level.plan_init(harnesses)
    for harness in sorted({*asked} - {*harnesses, "all"}):
        plan.skip(harness, "it has no user-level hooks; run `handrail init` in each repository")
    if harnesses:
        plan.note(
            "Every git repository gets the guards, the end-of-turn line, rewind and memory, with "
            "no file in its tree. Prompts and replies are kept, redacted, on this machine alone."
        )
        plan.note(
            f"To leave one out, put its folder on a line of {user_settings.leave_out_file()}."
        )
    if others := [] if asked else [one for one in user_level.found() if one not in harnesses]:
        plan.note(f"Also found, and not served: {', '.join(others)}. Add one with --harness ID.")
    if not (harnesses or asked):
        plan.note(f"No coding agent was found. Add --harness ID: {', '.join(user_level.SERVABLE)}.")
    reply = common.conclude(plan, yes=yes, diff=diff, data={"harnesses": harnesses})
    if plan.changes:
        reply.text = f"{_FROM_HOME}\n{reply.text}"
    if yes:
        reply.data["willNotFire"] = waiting = user_level.will_not_fire(plan.repo, harnesses)
        reply.text = "\n".join([reply.text, *_steps_before(waiting)])
    return reply


@common.command("uninstall")
@_everywhere(help="Take back `init --global`.")
@common.previews
def uninstall(everywhere: bool, yes: bool, diff: bool) -> common.Reply:
    """Remove Handrail's hooks, regions and skills. Your records, rules and goals stay."""

    if everywhere:
        plan = user_level.plan_uninstall()
        after = "Your records are kept. Repositories where you ran `init` keep their own hooks."
        reply = common.conclude(plan, yes=yes, diff=diff, after=after if plan.changes else "")
        reply.text = f"{_FROM_HOME}\n{reply.text}" if plan.changes else reply.text
        return reply
    plan = install.plan_uninstall(require())
    after = "Your records are kept. `handrail undo --yes` puts the hooks back."
    return common.conclude(plan, yes=yes, diff=diff, after=after if plan.changes else "")
