"""The agent's own commands. In a sandbox they wait in the outbox for the next hook."""

from __future__ import annotations

from typing import Any

import msgspec

from handrail.core import clock, files, outbox
from handrail.core.errors import HandrailError, Refused
from handrail.core.events import Verdict
from handrail.core.repo import Repo
from handrail.goals import events, machine, store

_EVENTS: dict[str, type[events.Event]] = {
    f"goal.{kind.record}": kind
    for kind in (events.Progress, events.Claim, events.Block, events.Flag, events.Wait)
}


def _event(name: str, data: dict[str, Any]) -> events.Event:
    try:
        return msgspec.convert(data, _EVENTS[name])
    except (KeyError, msgspec.ValidationError) as error:
        hint = f"See `handrail {name.replace('.', ' ')} --help`."
        raise Refused("usage", f"A value is missing or wrong: {error}.", hint=hint) from None


def submit(repo: Repo, verb: str, data: dict[str, Any]) -> str:
    """The run's status afterwards, or `queued`."""
    run, event = store.require(repo, None), _event(f"goal.{verb}", data)
    machine.step(run, event, clock.now_ms())  # what would be refused is not queued
    try:
        return store.apply(repo, run.id, event).status
    except OSError as error:
        if not files.is_forbidden(error):
            raise
    outbox.put_request(repo, f"goal.{verb}", run.session, data | {"runId": run.run_id})
    return "queued"


def deliver(repo: Repo, request: dict[str, Any]) -> Verdict | None:
    try:
        run = store.require(repo, None)
        if request["data"].get("runId") == run.run_id:
            store.apply(repo, run.id, _event(request["name"], request["data"]))
    except HandrailError as error:
        return Verdict(context=f"Handrail refused a queued request. {error}")
    return None
