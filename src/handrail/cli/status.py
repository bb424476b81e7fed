"""`status`."""

from __future__ import annotations

import click

from handrail.cli import common, status_line
from handrail.core import repo
from handrail.core.version import versioned
from handrail.harnesses import registry
from handrail.rules import last_check


@common.command("status")
@click.option("--line", is_flag=True, help="The last `check` in one line, for a shell prompt.")
@click.option("--bar", is_flag=True, help="The goal and the tests, for an agent's status line.")
@click.option(
    "--harness",
    type=click.Choice(list(registry.HARNESSES)),
    metavar="ID",
    help="With --bar: show your own status line instead, if this agent's settings have one.",
)
def status(line: bool, bar: bool, harness: str | None) -> common.Reply:
    """The goal, the selected work, the hooks and the gates, at a glance."""
    if (line and bar) or (harness and not bar):
        raise click.UsageError("Give --line or --bar, and --harness only with --bar.")
    if bar:
        if harness and not common.wants_json():
            status_line.give_way(harness)
        shown = status_line.bar(repo.require())
        return common.Reply({"line": shown}, shown)
    if line:
        result = last_check.result(repo.require())
        shown = last_check.line(result)
        return common.Reply({"line": shown, "lastCheck": result}, shown)
    from handrail.setup import diagnosis  # loads every feature, which a prompt cannot wait for
    from handrail.setup.parts import agent_hooks

    data, lines = diagnosis.overview(repo.require())
    if not (data["initialised"] or agent_hooks.serves_everywhere(repo.require())):
        lines += ["", "Handrail is not set up here. Run `handrail init --yes`."]
    document = {**data, "goal": versioned(data["goal"])} if "goal" in data else data
    return common.Reply(document, "\n".join(lines).lstrip("\n"))
