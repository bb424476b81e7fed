"""How much a decision or a constraint matters."""

from __future__ import annotations

from collections.abc import Mapping

from handrail.ledger import citations
from handrail.ledger.schema import Record

REVERSIBILITY = ("one-way", "hard", "moderate", "trivial")
"""The gravest first."""


def gravity(data: Mapping[str, object]) -> int:
    """0 for a one-way decision, and most for one that does not say how reversible it is."""
    stated = citations.text(data, "reversibility")
    return REVERSIBILITY.index(stated) if stated in REVERSIBILITY else len(REVERSIBILITY)


def weight(event: Record) -> int | None:
    """How much a decision or constraint matters, 0 being most; None for any other record."""
    data = event["data"]
    if event["kind"] == "constraint":
        return 0 if data.get("enforcement") == "blocking" else 2
    if event["kind"] == "decision" and (data.get("question") or data.get("chosen")):
        # One that does not say is taken for moderate, so that trivial ones come last.
        return gravity(data) if gravity(data) < len(REVERSIBILITY) else 2
    return None
