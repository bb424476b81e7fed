"""Gives a session the packet when it starts, and again after a compaction."""

from __future__ import annotations

from handrail.core.events import Event, Verdict
from handrail.memory import resume


def session_start(event: Event) -> Verdict | None:
    if event.subagent:
        return None
    built = resume.build(event.repo, event.ledger, own=event.source == "compact")
    return None if built["empty"] else Verdict(context=built["text"])
