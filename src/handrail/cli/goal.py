"""`handrail goal`."""

from __future__ import annotations

import os
import time
from typing import Any

import click

from handrail.cli import kit
from handrail.core import clock, prose, repo
from handrail.core.errors import Refused

_which = click.argument("goal_id", metavar="[ID]", required=False)
_force = click.option("--force", is_flag=True, help="Start a goal that is already met.")


@kit.group("goal")
def goal() -> None:
    """Hold an agent to checks that Handrail runs itself."""


def _status(goal_id: str | None) -> kit.Reply:
    from handrail.goals import status

    found = status.reply(repo.find_or_folder(), goal_id)
    return kit.Reply(found, status.describe(found))


def _session(given: str | None) -> str:
    session = kit.actor(repo.require(), given).session
    return "" if session == "unknown" else session


def _start(goal_id: str, session: str | None, force: bool) -> kit.Reply:
    from handrail.goals import lifecycle
    from handrail.setup.parts import agent_hooks

    run = lifecycle.start(repo.require(), goal_id, session=_session(session), force=force)
    reply = _status(goal_id)
    red = [name for name, standing in run.criteria.items() if standing.red_at_start]
    reply.text += f"\nFailing now: {', '.join(red) or 'nothing'}"
    reply.text += f"\nProtected: {', '.join(run.contract.protect) or 'nothing'}"
    reply.text += "" if run.session else "\nThe next agent session that you prompt here takes it."
    reply.warnings = agent_hooks.will_not_fire(repo.require())
    return reply


@goal.command("new")
@click.argument("words", nargs=-1, required=True)
@click.option("--id", "goal_id", help="Default: made from the words.")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="Must exit 0.")
@click.option("--protect", multiple=True, metavar="GLOB", help="Must not change.")
@click.option("--protect-existing", multiple=True, metavar="GLOB", help="May gain new files.")
@click.option("--start", is_flag=True, help="Start it at once.")
@_force
@kit.session_option
def new(words: tuple[str, ...], start: bool, force: bool, session: str, **parts: Any) -> kit.Reply:
    """Write a contract."""
    from handrail.goals import contracts, drafting, parsing

    here = repo.require()
    name = drafting.create(here, " ".join(words), **parts)
    path = contracts.locate(here, name)
    if start:
        try:
            return _start(name, session, force)
        except Refused:
            os.unlink(here.path(path))  # so that the corrected command can be run again
            raise
    protect = parsing.require(contracts.read(here.path(path)), path).protect
    text = f"Wrote {path}\nProtected: {', '.join(protect) or 'nothing'}\n"
    data = {"schemaVersion": 1, "goal": name, "path": path, "protect": protect}
    return kit.Reply(data, f"{text}Start it with `handrail goal start {name}`.")


@goal.command("validate")
@click.argument("target", metavar="ID|PATH")
def validate(target: str) -> kit.Reply:
    """Check a contract, and run nothing."""
    import msgspec

    from handrail.goals import contracts, parsing

    here, path = repo.find_or_folder(), target
    if not os.path.isfile(target):
        path = os.path.relpath(here.path(contracts.locate(here, target)))
    top, folder = os.path.split(os.path.dirname(os.path.abspath(path)))
    contract, issues = parsing.parse(contracts.read(path), path, folder * top.endswith("/goals"))
    data = {"schemaVersion": 1, "ok": bool(contract), "issues": msgspec.to_builtins(issues)}
    lines = [*map(str, issues), f"{path} is {'valid' if contract else 'not valid'}."]
    return kit.Reply(data, "\n".join(lines), exit_code=int(not contract))


@goal.command("start")
@click.argument("goal_id", metavar="ID")
@_force
@kit.session_option
def start(goal_id: str, force: bool, session: str | None) -> kit.Reply:
    """Rehearse the checks and lock the contract."""
    return _start(goal_id, session, force)


@goal.command("status")
@_which
@click.option("--wait", is_flag=True, help="Wait for running checks, and for a `goal wait`.")
def status(goal_id: str | None, wait: bool) -> kit.Reply:
    """Where the goal stands."""
    if wait:
        from handrail.goals import store, verification

        verification.wait(here := repo.require())
        until = max((run.wait_until for run in store.survey(here)[0]), default=0)
        time.sleep(max(0, until - clock.now_ms()) / 1000)
    return _status(goal_id)


@goal.command("list")
def list_() -> kit.Reply:
    """Every goal in the project."""
    from handrail.goals import contracts, store

    runs, damaged = store.survey(here := repo.find_or_folder())
    found = {run.id: run.status for run in runs} | dict.fromkeys(damaged, "needs_review")
    rows = [[name, found.get(name, "draft")] for name in found | contracts.find_all(here)]
    data = {"schemaVersion": 1, "goals": [{"goal": name, "status": now} for name, now in rows]}
    return kit.Reply(data, prose.columns(rows) or "No goals. `handrail goal new` writes one.")


@goal.command("verify")
@_which
def verify(goal_id: str | None) -> kit.Reply:
    """Run every host check now. Exits 1 unless that completes the goal."""
    from handrail.goals import store, verification

    run = verification.verify(here := repo.require(), store.require(here, goal_id).id, fresh=True)
    reply = _status(run.id)
    reply.exit_code = int(run.status != "complete" or bool(reply.data["reason"]))
    return reply


def _act(name: str, *arguments: Any) -> kit.Reply:
    from handrail.goals import lifecycle

    return _status(getattr(lifecycle, name)(repo.require(), *arguments).id)


for _name, _help in (("pause", "Let the agent go"), ("resume", "Carry on"), ("abort", "Give up")):
    goal.command(_name, help=f"{_help} (owner only).")(
        _which(lambda goal_id, name=_name: _act(name, goal_id))
    )


@goal.command("attach")
@_which
@kit.session_option
def attach(goal_id: str | None, session: str | None) -> kit.Reply:
    """Take a goal that no session holds."""
    return _act("attach", goal_id, _session(session))


@goal.command("approve")
@click.argument("criterion")
def approve(criterion: str) -> kit.Reply:
    """Sign a criterion off, for the files as they are now (owner only)."""
    return _act("approve", criterion)


@goal.command("reject")
@click.argument("criterion")
@click.argument("why", nargs=-1, required=True)
def reject(criterion: str, why: tuple[str, ...]) -> kit.Reply:
    """Send a criterion back (owner only)."""
    return _act("reject", criterion, " ".join(why))


@goal.command("amend")
@click.argument("confirm", type=click.Choice(["confirm"]), required=False)
@click.option("--baseline", is_flag=True, help="Accept the protected files as they are now.")
def amend(confirm: str | None, baseline: bool) -> kit.Reply:
    """Preview an edited contract; with `confirm`, lock it (owner only)."""
    from handrail.goals import lifecycle

    changed = lifecycle.amend(repo.require(), confirm=bool(confirm), baseline=baseline)
    applied = bool(confirm or baseline)
    text = "Locked." if applied else "The owner locks it with `handrail goal amend confirm`."
    data = {"schemaVersion": 1, "applied": applied, "changed": changed}
    return kit.Reply(data, f"Changed fields: {', '.join(changed) or 'none'}. {text}")


def _submit(verb: str, **data: Any) -> kit.Reply:
    from handrail.goals import worker

    now = worker.submit(repo.require(), verb, {k: v for k, v in data.items() if v is not None})
    text = "queued: the next hook takes it in." if now == "queued" else f"The goal is {now}."
    return kit.Reply({"schemaVersion": 1, "status": now, "queued": now == "queued"}, text)


@goal.command("block")
@click.argument("words", nargs=-1)
@click.option("--reason")
@click.option("--key", help="A short name for the obstacle.")
@click.option("--needs", type=click.Choice(["decision", "credential", "access", "external"]))
def block(words: tuple[str, ...], reason: str | None, **data: Any) -> kit.Reply:
    """Say that you cannot go on without the owner."""
    return _submit("block", reason=reason or " ".join(words) or None, **data)


@goal.command("progress")
@click.argument("words", nargs=-1)
@click.option("--note")
@click.option("--step")
@click.option("--step-done", is_flag=True)
@click.option("--next")
def progress(words: tuple[str, ...], note: str | None, **data: Any) -> kit.Reply:
    """Note progress, or finish a step of the plan."""
    return _submit("progress", note=note or " ".join(words) or None, **data)


@goal.command("claim")
@click.option("--summary", required=True)
@click.option("--evidence", multiple=True, metavar="C1=NOTE")
def claim(summary: str, evidence: tuple[str, ...]) -> kit.Reply:
    """Say that the goal is met. The next stop verifies it."""
    return _submit("claim", summary=summary, evidence=dict(e.partition("=")[::2] for e in evidence))


@goal.command("flag")
@click.option("--kind", required=True, type=click.Choice(["contradictory", "impossible", "unsafe"]))
@click.option("--reason", required=True)
@click.option("--criterion")
def flag(**data: Any) -> kit.Reply:
    """Ask the owner to review the contract."""
    return _submit("flag", **data)


@goal.command("wait")
@click.option("--seconds", required=True, type=click.IntRange(10, 3000))
@click.option("--reason", required=True)
def wait(**data: Any) -> kit.Reply:
    """Wait for something outside, without that counting as a stall."""
    return _submit("wait", **data)
