"""The times of which the user wants no text kept, so that an import does not bring it back."""

from __future__ import annotations

import os

import msgspec

from handrail.core import files
from handrail.ledger import activity
from handrail.ledger.writer import Ledger

_FILE = "chat-gaps.jsonl"


class Gap(msgspec.Struct):
    """What `chat clear` removed, or what was said while logging was off."""

    start: int
    end: int
    session: str | None = None
    """None for every session."""
    worktree: str | None = None
    """None for the whole clone. Each worktree has settings of its own."""

    def touches(self, session: str, start: int, end: int, worktree: str | None) -> bool:
        applies = self.session in (None, session) and self.worktree in (None, worktree)
        return applies and start <= self.end and end >= self.start


def add(ledger: Ledger, gap: Gap) -> None:
    line = msgspec.json.encode(gap).decode()
    files.append_line(os.path.join(ledger.folder, _FILE), line, durable=True)


def read(ledger: Ledger) -> list[Gap]:
    found = []
    for folder in ledger.folders():
        for line in activity.lines(os.path.join(folder, _FILE)):
            try:
                found.append(msgspec.json.decode(line, type=Gap))
            except msgspec.DecodeError:  # a torn line, whose command failed before it did more
                continue
    return found
