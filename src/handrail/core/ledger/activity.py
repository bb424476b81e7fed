"""Reading sessions' activity. Damage here is skipped: it is a convenience, not a record."""

from __future__ import annotations

import os
from collections.abc import Iterator

from handrail.core import files
from handrail.core.ledger import envelope
from handrail.core.ledger.envelope import Record
from handrail.core.ledger.writer import Ledger


def session_files(ledger: Ledger) -> list[os.DirEntry[str]]:
    """One file per session, the most recently active first."""
    found = []
    for folder in ledger.folders():
        if os.path.isdir(activity := os.path.join(folder, "activity")):
            found += [entry for entry in os.scandir(activity) if entry.name.endswith(".jsonl")]
    return sorted(found, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)


def read(path: str) -> Iterator[Record]:
    for line in (files.read_bytes(path) or b"").splitlines():
        try:
            yield envelope.parse(line)
        except ValueError:
            continue
