"""The goal loop's hook handlers. Safe on the hot path: the engine is imported only when needed."""

from __future__ import annotations

import os

from handrail.goals import running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.events import Event, Verdict


def _watched(event: Event) -> running.Running | None:
    """Subagents, verifiers and the workers of an unattended run are never held by hooks."""
    return (
        None if event.subagent or os.environ.get("HANDRAIL_ROLE") else running.watched(event.repo)
    )


def before_tool(event: Event) -> Verdict | None:
    if (found := running.current(event.repo)) is None:
        return None
    edits, held = event.action == "edit", bool(event.session) and event.session == found.session
    if held or os.environ.get("HANDRAIL_ROLE") == "worker":
        running.note_tool_call(event.repo, found.id, running.EDIT if edits else running.OTHER)
    takes = not found.briefed if held else edits and found.is_offered_to(event.session)
    if not (takes and found.status in running.ACTIVE and _watched(event)):
        return None
    from handrail.goals import turns

    return turns.take(event, found.id)


def prompt(event: Event) -> Verdict | None:
    if event.synthetic or not event.session or not (found := _watched(event)):
        return None
    from handrail.goals import turns

    return turns.prompted(event, found.id)


def stop(event: Event) -> Verdict | None:
    if not (found := _watched(event)):
        return None
    from handrail.core import state
    from handrail.core.events import Verdict
    from handrail.goals import turns

    try:
        return turns.stopped(event, found.id)
    except state.Damaged as error:
        return Verdict(notice=f"Handrail: goal {found.id} is not proven. {error} {error.hint}")


def session_end(event: Event) -> None:
    if (found := _watched(event)) and event.session and found.session == event.session:
        from handrail.goals import events, store

        interrupted = [events.Interrupted()] * (event.source == "interrupt")
        store.apply(event.repo, found.id, *interrupted, events.Left())


def request(event: Event) -> Verdict | None:
    if not event.request["name"].startswith("goal."):
        return None
    from handrail.goals import worker

    return worker.deliver(event.repo, event.request)
