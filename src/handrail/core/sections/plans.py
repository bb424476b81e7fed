from typing import Literal

import msgspec

from handrail.core.sections.base import Section

State = Literal["Queued", "In progress", "Complete", "Accepted"]
Column = Literal["id", "state", "dependencies", "title", "evidence"]


class Plans(Section):
    """Plan trackers."""

    folder: str = "docs/plans"
    """Where plans are kept."""
    reviews: str = "docs/reviews"
    """Where reviews are kept. A review may have a tracker too."""
    columns: dict[Column, list[str]] = {}
    """More headers for a column, tried before the usual ones: `{ state = ["Estado"] }`."""
    states: dict[State, list[str]] = {}
    """More words for a state: `{ Complete = ["shipped"] }`. The first is what gets written."""
    unblocks: list[State] = msgspec.field(default_factory=lambda: ["Complete"])
    """The states in which a slice lets those that depend on it start."""
