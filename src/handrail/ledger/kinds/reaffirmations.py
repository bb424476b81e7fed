"""A `reaffirmation`: an entry still holds, although its files have changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a hook that only writes is spared SQLite
    from handrail.ledger.records import Records
    from handrail.ledger.schema import CodeReference, Record
    from handrail.ledger.writer import Ledger


def add(ledger: Ledger, entry: str, code: list[CodeReference]) -> Record:
    """The entry still holds for this content of its files."""
    return ledger.append("reaffirmation", {"code": code}, subject=entry)


def by_entry(records: Records) -> dict[str, list[Mapping[str, object]]]:
    """By entry, the data of each, the latest first."""
    found: dict[str, list[Mapping[str, object]]] = {}
    for record in records.find("reaffirmation"):
        found.setdefault(record.get("subject", ""), []).append(record["data"])
    return found
