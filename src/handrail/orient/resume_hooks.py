"""Gives a session the packet when it starts, and again after a compaction.

A session that started while its memory was being indexed gets the whole packet with a prompt.
"""

from __future__ import annotations

import os
from contextlib import suppress

from handrail.core import files
from handrail.core.errors import NotReady
from handrail.harnesses.events import Event, Verdict


def session_start(event: Event) -> Verdict | None:
    return None if event.subagent else _packet(event, own=event.source == "compact")


def prompt(event: Event) -> Verdict | None:
    if event.subagent or (owed := files.read_bytes(_owed(event))) is None:
        return None
    from handrail.memory.decisions import reminders

    reminders.refresh(event.ledger)
    verdict = _packet(event, own=owed == b"own")
    return None if os.path.exists(_owed(event)) else verdict


def _packet(event: Event, *, own: bool) -> Verdict | None:
    from handrail.memory.decisions import team_news  # most prompts need none of these
    from handrail.memory.journal.hooks import opted_out
    from handrail.orient import resume

    # A start that the harness left out is made up for at a prompt, which may say `journal: off`.
    built = resume.build(event.repo, event.ledger, own=own, journal=not opted_out(event.prompt))
    if resume.UNINDEXED in built["omitted"]:
        with suppress(OSError):
            files.write_atomic(_owed(event), b"own" if own else b"", durable=False)
        return Verdict(context=built["text"], notice=NotReady().message)
    if os.path.exists(_owed(event)):
        files.remove(_owed(event))
    if news := built["team"]:
        team_news.mark_told(event.repo, news)
    return None if built["empty"] else Verdict(context=built["text"], notice=team_news.line(news))


def _owed(event: Event) -> str:
    return event.repo.worktree_state("told", f"{files.safe_name(event.session)}.packet")
