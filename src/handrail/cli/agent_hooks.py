"""`handrail agent-hooks`."""

from __future__ import annotations

import re
from collections.abc import Iterator

import click

from handrail.cli import common
from handrail.core import repo, strings
from handrail.core.errors import Refused
from handrail.edits.changes import Plan
from handrail.harnesses import presence
from handrail.harnesses.catalogue import HOOKS
from handrail.harnesses.entries import InstalledCommand
from handrail.setup.model import SetupOptions
from handrail.setup.parts import agent_hooks

_EVENT = re.compile(r" \S+(?= --harness )")
_FALLBACK = re.compile(r"^command -v .*? && exec |(?: \|\| (?:\{ cat|~/)|; echo|; command -v).*")


@common.group("agent-hooks")
def agent_hooks_() -> None:
    """Install and inspect the agents' hooks."""


@agent_hooks_.command("install")
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice([*HOOKS, *presence.WITHOUT_HOOKS, "all"]),
    help="Default: those found in the repository or on PATH.",
)
@common.previews
def install(harnesses: tuple[str, ...], yes: bool, diff: bool) -> common.Reply:
    """Add Handrail's entries to each agent's hook file, and nothing else."""
    here = repo.require()
    asked = (*HOOKS, *presence.WITHOUT_HOOKS) if "all" in harnesses else harnesses
    asked = asked or (*presence.with_hooks(here), *presence.without_hooks(here))
    if not asked:
        raise Refused(
            "no-harness",
            "No coding agent was found in this repository or on PATH.",
            hint=f"Name one with --harness: {', '.join(HOOKS)}.",
        )
    plan = Plan(here, "agent-hooks install")
    chosen = tuple(name for name in asked if name in HOOKS)
    agent_hooks.install(plan, SetupOptions(chosen))
    agent_hooks.skip(plan, [name for name in asked if name not in chosen])
    reply = common.conclude(plan, yes=yes, diff=diff, data={"harnesses": chosen})
    reply.warnings += agent_hooks.will_not_fire(here) if yes else []
    return reply


@agent_hooks_.command("status")
def status() -> common.Reply:
    """Whether each agent's hooks are installed and trusted, what they run, and when last."""
    here = repo.require()
    lines, listed = [], []
    for found in agent_hooks.statuses(here):
        commands = agent_hooks.commands(here, found.harness)
        listed.append({**found.as_json(), "commands": commands})
        lines.append(f"{found.harness:9} {found.summary}")
        lines += [f"{'':9} {line}" for line in _calls(found.files, commands)]
        if found.problem:
            lines.append(f"{'':9} Will not fire: {found.problem}. {found.remedy}")
    none = "No coding agent was found. Run `handrail agent-hooks install --harness ID`."
    data = {"harnesses": listed}
    return common.Reply(data, "\n".join(lines) or none)


def _calls(files: list[str], commands: list[InstalledCommand]) -> Iterator[str]:
    """Entries differ only in their event, so each call is shown once, without its fallback."""
    for file in files:
        lines = (one["command"] for one in commands if one["file"] == file)
        calls = [_EVENT.sub(" EVENT", _FALLBACK.sub("", line), count=1) for line in lines]
        yield from [strings.one_line(f"{file}: {call}") for call in dict.fromkeys(calls)] or [file]
