"""The parts of the set-up, in the order in which they are installed and reported.

A part may define `install(plan, options)`, `remove(plan)`, `diagnose(repo)` and `status(repo)`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from typing import Any

PARTS = (
    "config",
    "storage",
    "goals",
    "memory",
    "agent_hooks",
    "guards",
    "instructions",
    "skills",
    "git_hooks",
    "mcp",
    "ledger",
    "index",
)


def each(function: str) -> Iterator[tuple[str, Callable[..., Any]]]:
    """The parts that define `function`, by name."""
    for name in PARTS:
        if found := getattr(
            importlib.import_module(f"handrail.setup.parts.{name}"), function, None
        ):
            yield name, found
