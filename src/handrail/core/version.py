"""Handrail's version, and that of the JSON which it prints. Hot path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

VERSION = "0.2.0"


def versioned(data: Mapping[str, object]) -> dict[str, object]:
    """A reply as it is printed: with its `schemaVersion` first."""
    return {"schemaVersion": 1, **data}
