"""Which feature takes which hook events, in the order in which they are asked.

A feature is imported only for its own events, so one that takes tool events is on the hot path.

Hot path.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from handrail.harnesses.events import Action, Event, EventKind, Verdict

    Handlers = dict[EventKind, Callable[[Event], Verdict | None]]
    Feature = Callable[[], Handlers]
    """Imports a feature, and gives its handler for each kind of event."""
    Topic = EventKind | tuple[EventKind, Action]
    """Every event of a kind, or only those about one action of a tool."""

FEATURES: dict[Feature, tuple[Topic, ...]] = {}


def interested_in(event: Event) -> list[Feature]:
    kind, narrow = event.kind, (event.kind, event.action)
    return [feature for feature, topics in FEATURES.items() if kind in topics or narrow in topics]


def _on(*topics: Topic) -> Callable[[Feature], Feature]:
    def register(feature: Feature) -> Feature:
        FEATURES[feature] = topics
        return feature

    return register


@_on("session_start", "prompt", "before_tool", "stop", "request")
def guards() -> Handlers:
    from handrail.guards import hooks

    return {
        "session_start": hooks.session_start,
        "prompt": hooks.prompt,
        "before_tool": hooks.before_tool,
        "stop": hooks.stop,
        "request": hooks.request,
    }


@_on("prompt")
def owner_commands() -> Handlers:
    from handrail.hook import owner_prompt

    return {"prompt": owner_prompt.prompt}


@_on("session_start", ("before_tool", "shell"), ("after_tool", "shell"))
def gates() -> Handlers:
    from handrail.gates import hooks

    return {
        "session_start": hooks.session_start,
        "before_tool": hooks.before_tool,
        "after_tool": hooks.after_tool,
    }


@_on("session_start", "before_tool", "compact", "session_end")
def activity() -> Handlers:
    from handrail.memory import observe

    return {
        "session_start": observe.session_start,
        "before_tool": observe.before_tool,
        "compact": observe.compact,
        "session_end": observe.session_end,
    }


@_on("prompt", "stop", "session_end")
def turns() -> Handlers:
    from handrail.turns import hooks

    return {"prompt": hooks.prompt, "stop": hooks.stop, "session_end": hooks.session_end}


@_on("prompt", "stop")
def turn_end() -> Handlers:
    """Before the goal, which is no longer open once a stop has completed it."""
    from handrail.review import turn_end

    return {"prompt": turn_end.prompt, "stop": turn_end.stop}


@_on("session_start", "prompt", "before_tool", "stop", "session_end", "request")
def goals() -> Handlers:
    from handrail.goals import hooks

    return {
        "session_start": hooks.session_start,
        "prompt": hooks.prompt,
        "before_tool": hooks.before_tool,
        "stop": hooks.stop,
        "session_end": hooks.session_end,
        "request": hooks.request,
    }


@_on("session_start", "prompt", ("after_tool", "edit"), "stop")
def status_line() -> Handlers:
    """After the turn has hashed the content, and after the goal's checks have run on it."""
    from handrail.hook import content_notes

    return {
        "session_start": content_notes.session_start,
        "prompt": content_notes.prompt,
        "after_tool": content_notes.after_tool,
        "stop": content_notes.stop,
    }


@_on("session_start", "prompt")
def resume() -> Handlers:
    from handrail.orient import resume_hooks

    return {"session_start": resume_hooks.session_start, "prompt": resume_hooks.prompt}


@_on("prompt", ("after_tool", "shell"), ("after_tool", "edit"), "compact", "stop")
def chat() -> Handlers:
    from handrail.memory.chat import hooks

    return {
        "prompt": hooks.prompt,
        "after_tool": hooks.after_tool,
        "compact": hooks.compact,
        "stop": hooks.stop,
    }


@_on("prompt", "stop")
def journal() -> Handlers:
    from handrail.memory.journal import hooks

    return {"prompt": hooks.prompt, "stop": hooks.stop}


@_on("session_start", "prompt", ("before_tool", "edit"))
def decisions() -> Handlers:
    from handrail.memory.decisions import hooks

    return {
        "session_start": hooks.session_start,
        "prompt": hooks.prompt,
        "before_tool": hooks.before_tool,
    }


@_on(("after_tool", "shell"), "stop")
def lessons() -> Handlers:
    from handrail.memory.lessons import hooks

    return {"after_tool": hooks.after_tool, "stop": hooks.stop}


@_on("session_start")
def slices() -> Handlers:
    from handrail.slices import hooks

    return {"session_start": hooks.session_start}


@_on("session_start")
def housekeeping() -> Handlers:
    from handrail.setup import housekeeping

    return {"session_start": housekeeping.session_start}


@_on("prompt")
def brief() -> Handlers:
    from handrail.orient import brief_hooks

    return {"prompt": brief_hooks.prompt}
