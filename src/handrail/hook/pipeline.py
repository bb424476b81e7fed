"""One event through each feature's handler, in a fixed order, to one verdict."""

from __future__ import annotations

import os
import sys

from handrail.core import caller, health, outbox, repo, settings
from handrail.core.events import Event, Verdict
from handrail.core.ledger.writer import Actor, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ANY = ("shell", "edit", "read", "other")
_TOOLS = tuple(f"{kind}:{action}" for kind in ("before_tool", "after_tool") for action in _ANY)
_BEFORE = _TOOLS[: len(_ANY)]

# Each module has a function named after each kind of event that it takes. A module is imported
# only for its own events, and those that take tool events must keep to the hot path's imports.
HANDLERS: dict[str, tuple[str, ...]] = {
    "hook.owner_prompt": ("prompt",),
    "guards.hooks": _BEFORE,
    "gates.hooks": ("before_tool:shell", "after_tool:shell"),
    "memory.observe": ("session_start", "session_end", "compact", *_BEFORE),
    "context.turns": ("prompt", "stop", "session_end"),
    "goals.hooks": ("session_start", "prompt", "stop", "session_end", "request", *_BEFORE),
    "memory.resume_hooks": ("session_start", "prompt", "compact"),
    "memory.chat.hooks": ("prompt", "stop", "compact", "after_tool:shell", "after_tool:edit"),
    "memory.work.hooks": ("prompt", "stop", "request"),
    "memory.decisions.hooks": ("before_tool:edit",),
    "lessons.hooks": ("after_tool:shell", "stop"),
    "plans.hooks": ("session_start",),
    "context.hooks": ("prompt",),
}


def run(event: Event) -> Verdict:
    verdict = Verdict()
    found = _repository(event)
    if found is None:
        return verdict
    event.repo = found
    event.settings, problem = settings.last_good(found)
    if problem and event.kind in ("session_start", "prompt"):
        verdict.notice = f"Handrail is using its last good settings. {problem} {problem.hint}"
    actor = Actor(event.session, event.harness, event.subagent, provenance="hook")
    event.ledger = Ledger(event.settings["workspace"], actor, found)
    for edit in event.edits:
        edit.path = found.relative(edit.given, event.cwd)
    try:
        health.note_fired(found, event.harness)
        caller.follow(event)
        if outbox.has_items(found):
            outbox.drain(found, event.ledger, lambda item: verdict.merge(_deliver(event, item)))
    except Exception as error:
        note_failure(found, event.kind, error)
    verdict.merge(_dispatch(event))
    return verdict


def _repository(event: Event) -> repo.Repo | None:
    """An agent that has changed to a folder outside its project is still held to that project."""
    here = repo.find(event.cwd)
    if not event.project or (here and here.root == event.project):
        return here
    project = repo.find(event.project)
    if here and (project is None or here.common_dir == project.common_dir):
        return here
    return project


def _deliver(event: Event, item: dict[str, Any]) -> Verdict:
    request = Event("request", event.harness)
    request.repo, request.ledger, request.settings = event.repo, event.ledger, event.settings
    request.session, request.cwd, request.request = item["session"], event.cwd, item
    return _dispatch(request)


def _dispatch(event: Event) -> Verdict:
    verdict = Verdict()
    topic = f"{event.kind}:{event.action}" if event.kind.endswith("_tool") else event.kind
    for name, topics in HANDLERS.items():
        if topic not in topics:
            continue
        try:
            __import__(module := f"handrail.{name}")
            handler = getattr(sys.modules[module], event.kind, None)
            verdict.merge((handler and handler(event)) or Verdict())
        except Exception as error:  # one feature's fault must not silence the others
            note_failure(event.repo, f"{name} {event.kind}", error)
        if verdict.deny:
            break
    return verdict


def note_failure(where: repo.Repo | None, doing: str, error: Exception) -> None:
    sys.stderr.write(f"handrail hook skipped ({doing}): {type(error).__name__}: {error}\n")
    try:
        if where := where or repo.find(os.getcwd()):
            health.note_failure(where, doing, error)
    except OSError:
        pass
