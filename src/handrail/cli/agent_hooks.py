"""`handrail agent-hooks`."""

from __future__ import annotations

import click

from handrail.cli import kit
from handrail.core import repo
from handrail.core.errors import Refused
from handrail.harnesses import registry


@kit.group("agent-hooks")
def agent_hooks() -> None:
    """Install and inspect the agents' hooks."""


@agent_hooks.command("install")
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice([*registry.IDS, "all"]),
    help="Default: those found in the repository or on PATH.",
)
@kit.previews
def install(harnesses: tuple[str, ...], yes: bool, diff: bool) -> kit.Reply:
    """Add Handrail's entries to each agent's hook file, and nothing else."""
    from handrail.core.changes import Plan
    from handrail.harnesses import detect
    from handrail.setup.options import Options
    from handrail.setup.parts import agent_hooks as part

    here = repo.require()
    chosen = registry.IDS if "all" in harnesses else harnesses or tuple(detect.found(here))
    if not chosen:
        raise Refused(
            "no-harness",
            "No coding agent was found in this repository or on PATH.",
            hint=f"Name one with --harness: {', '.join(registry.IDS)}.",
        )
    plan = Plan(here, "agent-hooks install")
    part.install(plan, Options(chosen))
    reply = kit.conclude(plan, yes=yes, diff=diff, data={"harnesses": chosen})
    reply.warnings += part.will_not_fire(here) if yes else []
    return reply


@agent_hooks.command("status")
def status() -> kit.Reply:
    """Whether each agent's hooks are installed and trusted, and when they last fired."""
    from handrail.setup.parts import agent_hooks as part

    found = part.standings(repo.require())
    lines = []
    for standing in found:
        lines.append(f"{standing.harness:9} {standing.summary}")
        if standing.problem:
            lines.append(f"{'':9} Will not fire: {standing.problem}. {standing.remedy}")
    none = "No coding agent was found. Run `handrail agent-hooks install --harness ID`."
    data = {"schemaVersion": 1, "harnesses": [standing.as_json() for standing in found]}
    return kit.Reply(data, "\n".join(lines) or none)
