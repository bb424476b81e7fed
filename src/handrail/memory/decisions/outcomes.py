"""What became of each entry, worked out over all events, whatever their disclosure."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Literal

from handrail.ledger.citations import Edge
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.memory.decisions import team_ids

Outcome = Literal["unknown", "held", "reverted", "invalidated"]

_COUNTED = "EXISTS (SELECT 1 FROM records r WHERE r.n = edges.n)"
_EVERY_EDGE = f"SELECT origin, type, target FROM edges WHERE {_COUNTED}"
# An outcome depends only on the edges into an entry and into what it rests on.
_EDGES_BEHIND = f"""
    WITH RECURSIVE behind (id) AS (
        SELECT value FROM json_each(?)
        UNION SELECT target FROM behind JOIN edges ON origin = id AND type = 'influences'
    )
    SELECT origin, type, target FROM behind CROSS JOIN edges
    ON origin = id AND type = 'influences' WHERE {_COUNTED}
    UNION ALL SELECT origin, type, target FROM behind CROSS JOIN edges
    ON target = id AND type IN ('supersedes', 'invalidates', 'tombstone') WHERE {_COUNTED}
"""


class Outcomes:
    def __init__(self, edges: Iterable[Edge], contested: Iterable[str] = ()) -> None:
        self.edges = list(edges)
        self.contested = set(contested)
        """The ids that a colleague has given to another entry too."""
        self.erased = self._targets("tombstone")
        self.superseded = self._targets("supersedes")
        self.invalidated = self._targets("invalidates")
        resting_on: dict[str, list[str]] = {}
        for origin, type, target in self.edges:
            if type == "influences":
                resting_on.setdefault(target, []).append(origin)
        pending = list(self.invalidated)
        while pending:
            reached = set(resting_on.get(pending.pop(), ())) - self.invalidated
            self.invalidated |= reached
            pending += reached

    @classmethod
    def of_all(cls, records: Records) -> Outcomes:
        return cls(records.rows(_EVERY_EDGE), team_ids.contested(records))

    @classmethod
    def of(cls, records: Records, ids: Iterable[str]) -> Outcomes:
        """Right for these ids only, at a cost that does not depend on the ledger's size."""
        ids = list(ids)
        return cls(records.rows(_EDGES_BEHIND, json.dumps(ids)), team_ids.contested(records, ids))

    def without_erased_edges(self) -> Outcomes:
        """As a digest sees them: what a tombstoned event said of others goes with it."""
        kept = (e for e in self.edges if e[0] not in self.erased or e[1] == "tombstone")
        return Outcomes(kept, self.contested)

    def is_retracted(self, id: str) -> bool:
        return id in self.invalidated or id in self.superseded

    def name(self, event: Record) -> Outcome:
        if event["id"] in self.invalidated:
            return "invalidated"
        if event["id"] in self.superseded:
            return "reverted"
        stated = event["data"].get("outcome")
        return "held" if stated == "held" else "reverted" if stated == "reverted" else "unknown"

    def _targets(self, wanted: str) -> set[str]:
        return {to for origin, type, to in self.edges if type == wanted and origin != to}
