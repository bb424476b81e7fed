"""Dropping the candidates that are too old to be offered. Each holds the diff of its fix."""

from __future__ import annotations

import os
from functools import partial

from handrail.core import clock
from handrail.ledger import segments
from handrail.ledger.kinds import lesson_events
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.lessons.candidates import DAYS_KEPT

_DAY_MS = 86_400_000


def drop_old_candidates(ledger: Ledger) -> None:
    """Every other line keeps its bytes. Appends are held off for one segment at a time."""
    now = clock.now_ms()
    with Records(ledger) as records:
        ids = lesson_events.spare_ids(records, clock.iso(now - (DAYS_KEPT + 1) * _DAY_MS))
        for path in records.files_holding(ids):
            with segments.alone(ledger):
                # Other tools append without the lock, so a segment that is in use is left alone.
                if os.stat(path).st_mtime * 1000 < now - _DAY_MS:
                    segments.rewrite(path, partial(segments.edited, ids, lambda _: None))
        records.refresh()
