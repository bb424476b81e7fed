"""One event through each feature's handler, in a fixed order, to one verdict. Hot path."""

from __future__ import annotations

import os
import sys

from handrail.core import files, repo, settings, user_settings
from handrail.core.errors import NotReady
from handrail.core.paths import OUTBOX
from handrail.harnesses import health, session_notes
from handrail.harnesses.events import Event, Verdict
from handrail.hook import handlers
from handrail.ledger.writer import Actor, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from handrail.harnesses.adapter import Adapter
    from handrail.harnesses.event_emulation import Emulation
    from handrail.harnesses.events import EventKind
    from handrail.ledger.outbox import Request

_OUTPUT_HEAD, _OUTPUT_TAIL = 100_000, 200_000  # the first error, and the summary
_COUNTED_ON = {
    ("guards", "before_tool"): "judge this call, and let it run",
    ("turns", "prompt"): "keep a copy of the files, so `rewind` may lack this turn",
    ("turn_end", "stop"): "tell how this turn stands",
}
"""What the person is told of when its handler fails, since silence would read as all being well."""


def locate(event: Event, *, is_user_level: bool = False) -> bool:
    """Set the event's repository. False when it has none, and so is none of our business."""
    found = _repository(event, _find_served if is_user_level else repo.find)
    if found:
        event.repo = found
        if is_user_level:
            _attempt(event, lambda: user_settings.note_served(event.repo))
    return found is not None


def _find_served(folder: str) -> repo.Repo | None:
    found = repo.find(folder)
    return None if found is None or user_settings.leaves_out(found) else found


def run(event: Event, adapter: Adapter) -> Verdict:
    verdict, found = Verdict(), event.repo
    found.can_wait = False
    event.settings, problem = settings.last_good(found)
    if problem and event.kind in ("session_start", "prompt"):
        verdict.notice = f"Handrail is using its last good settings. {problem} {problem.hint}"
    for edit in event.edits:
        edit.path = found.relative(edit.given, event.cwd)
    if len(event.output) > _OUTPUT_HEAD + _OUTPUT_TAIL:
        event.output = f"{event.output[:_OUTPUT_HEAD]}\n{event.output[-_OUTPUT_TAIL:]}"
    emulation = None if _is_plain_tool_call(event, adapter) else _emulation(event, adapter)
    is_verifier = event.role == "verifier"
    missed_start = _attempt(event, emulation.correct_event) if emulation and not is_verifier else ""
    actor = Actor(event.session, event.harness, event.subagent, provenance="hook")
    event.ledger = Ledger(event.settings.workspace, actor, found)
    if is_verifier:  # it is guarded, and leaves no trace
        verdict = _dispatch(event, [handlers.guards] if event.kind == "before_tool" else [])
        return Verdict(deny=verdict.deny or verdict.ask)
    _attempt(event, lambda: _bookkeeping(event, verdict))
    if missed_start:
        start = _event_like(event, "session_start")
        start.source, start.prompt = missed_start, event.prompt
        verdict.merge(_handle(start))
    if event.missed_prompt:
        prompt = _event_like(event, "prompt")
        prompt.prompt = event.prompt
        verdict.merge(_handle(prompt))
    verdict.merge(_handle(event))
    if emulation or verdict.context or verdict.ask or verdict.block:
        _attempt(event, lambda: (emulation or _emulation(event, adapter)).fit_verdict(verdict))
    return verdict


def _is_plain_tool_call(event: Event, adapter: Adapter) -> bool:
    """Whether nothing needs emulating before the handlers run."""
    is_tool_call = event.kind in ("before_tool", "after_tool")
    notes = session_notes.path(event.repo, event.subagent or event.session)
    return is_tool_call and adapter.starts and not os.access(notes, os.F_OK)


def _emulation(event: Event, adapter: Adapter) -> Emulation:
    from handrail.harnesses.event_emulation import Emulation

    return Emulation(event, adapter)


def _attempt(event: Event, step: Callable[[], str | None]) -> str | None:
    """A full disk or a read-only `.git` must not keep the guards from answering."""
    try:
        return step()
    except Exception as error:
        note_failure(event.repo, event.kind, error)
        return None


def _bookkeeping(event: Event, verdict: Verdict) -> None:
    def deliver(item: Request) -> None:
        request = _event_like(event, "request")
        request.session, request.request = item["session"], item
        verdict.merge(_handle(request))

    health.note_fired(event.repo, event.harness)
    if "handrail" in event.command:
        from handrail.harnesses import caller

        caller.follow(event)
    if event.kind == "session_start" and event.source == "startup":
        verdict.merge(Verdict(notice=health.warning(event.repo)))
    if files.names_in(event.repo.path(OUTBOX)):
        from handrail.ledger import outbox

        if outbox.has_items(event.repo):
            outbox.drain(event.repo, event.ledger, deliver)


def _event_like(event: Event, kind: EventKind) -> Event:
    other = Event(kind, event.harness)
    other.repo, other.ledger, other.settings = event.repo, event.ledger, event.settings
    other.session, other.cwd, other.project = event.session, event.cwd, event.project
    other.deadline, other.measure_usage = event.deadline, event.measure_usage
    other.can_hold = event.can_hold
    return other


def _repository(event: Event, find: Callable[[str], repo.Repo | None]) -> repo.Repo | None:
    """An agent that has changed to a folder outside its project is still held to that project."""
    here = find(event.cwd)
    if not event.project or (here and here.root == event.project):
        return here
    project = find(event.project)
    if here is None or project is None:
        return here or project
    is_for_goal = event.kind in ("prompt", "stop", "session_end")
    if here.common_dir != project.common_dir or (is_for_goal and _is_held(event, project)):
        return project
    return here


def _is_held(event: Event, project: repo.Repo) -> bool:
    """A session may move on to another worktree of its clone, but not out of its goal."""
    from handrail.goals import open_goal

    goal = open_goal.current(project)
    return bool(goal and goal.active and goal.session == event.session)


def _handle(event: Event) -> Verdict:
    return _dispatch(event, handlers.interested_in(event))


def _dispatch(event: Event, features: list[handlers.Feature]) -> Verdict:
    verdict = Verdict()
    for feature in features:
        try:
            if answer := feature()[event.kind](event):
                verdict.merge(answer)
        except NotReady:  # the session was told at its start, and no guard depends on this
            pass
        except Exception as error:  # one feature's fault must not silence the others
            note_failure(event.repo, f"{feature.__name__} {event.kind}", error)
            verdict.merge(Verdict(notice=_admission(feature.__name__, event, error)))
        if verdict.deny:
            break
    return verdict


def _admission(feature: str, event: Event, error: Exception) -> str:
    from handrail.core import strings

    lost = _COUNTED_ON.get((feature, event.kind))
    # A place that takes no writes stays so, and would be told of at every turn.
    is_lasting = feature != "guards" and isinstance(error, OSError) and files.is_forbidden(error)
    if not lost or is_lasting:
        return ""
    why = strings.one_line(str(getattr(error, "strerror", None) or error), 160)
    return f"Handrail could not {lost} ({why}). See `handrail doctor`."


def note_failure(where: repo.Repo | None, doing: str, error: Exception) -> None:
    sys.stderr.write(f"handrail hook skipped ({doing}): {type(error).__name__}: {error}\n")
    try:
        if where := where or _find_served(os.getcwd()):
            health.note_failure(where, doing, error)
    except OSError:
        pass
