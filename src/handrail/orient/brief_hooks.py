"""Giving a session the brief for its first substantial prompt."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.harnesses.events import Event, Verdict
from handrail.turns import store

_LEAST_WORDS = 3
_HEADING = "Handrail's brief for this task (a ranking, so confirm it by reading):"


def prompt(event: Event) -> Verdict | None:
    if event.synthetic or event.subagent or not event.session:
        return None
    briefed = os.path.join(store.folder_of(event.repo, event.session), "briefed")
    if os.path.exists(briefed) or not event.settings.brief.on_prompt:
        return None
    if not is_substantial(event.prompt):
        return None
    # Only here, since most prompts get no brief and need no index.
    from handrail.code.search import Behind, Cold
    from handrail.orient import brief

    try:
        packet = brief.unasked(event.repo, event.prompt)
    except Behind:
        from handrail.code import background

        background.start(event.repo)
        return None
    except Cold:  # nobody asked for a brief, and `doctor` tells of the index
        return None
    # Small talk matches no file well, and should not use up the session's one brief.
    if packet is None or not _mark(briefed):
        return None
    del packet["files"][brief.LEAST_FILES :]  # the user pays for every line
    return Verdict(context=brief.render(packet, _HEADING))


def is_substantial(text: str) -> bool:
    """Whether a prompt could be a task, and is not a greeting or a command to Handrail itself."""
    from handrail.core import search_terms

    if text.split()[:1] == ["handrail"]:
        return False
    parts = [part for name in search_terms.names(text[:1000]) for part in search_terms.parts(name)]
    return len(parts) > _LEAST_WORDS and len(set(parts) - search_terms.STOP_WORDS) >= _LEAST_WORDS


def _mark(path: str) -> bool:
    """True for the one caller that sets the mark."""
    try:
        os.close(files.open_private(path, os.O_WRONLY | os.O_EXCL))
    except FileExistsError:
        return False
    return True
