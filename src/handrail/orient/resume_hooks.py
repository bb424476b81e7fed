"""Gives a session the packet when it starts, and again after a compaction."""

from __future__ import annotations

from handrail.harnesses.events import Event, Verdict
from handrail.memory.decisions import team_news
from handrail.memory.journal.hooks import opted_out
from handrail.orient import resume


def session_start(event: Event) -> Verdict | None:
    if event.subagent:
        return None
    # A start that the harness left out is made up for at a prompt, which may say `journal: off`.
    own, journal = event.source == "compact", not opted_out(event.prompt)
    built = resume.build(event.repo, event.ledger, own=own, journal=journal)
    if news := built["team"]:
        team_news.mark_told(event.repo, news)
    return None if built["empty"] else Verdict(context=built["text"], notice=team_news.line(news))
