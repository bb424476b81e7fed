"""`status --line`, which shell prompts call, so it answers before click is loaded."""

from __future__ import annotations

import os

from handrail.core import repo
from handrail.rules import last


def answer() -> int | None:
    if (found := repo.find()) is None:
        return None
    result = last.result(found)
    os.write(1, f"{last.line(result)}\n".encode())
    return 0
