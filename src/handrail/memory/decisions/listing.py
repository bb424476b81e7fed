"""What `show` and `trace` list: events with their outcomes, constraints, and what they rest on."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

from handrail.core.sqlite_index import storable
from handrail.ledger import citations
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import HOST_KINDS
from handrail.memory.decisions import entries, team_ids
from handrail.memory.decisions.code import PlaceState
from handrail.memory.decisions.entries import Entry
from handrail.memory.decisions.outcomes import Outcome, Outcomes


class Retraction(TypedDict):
    type: str
    target: str


class ShownPlace(TypedDict):
    path: str
    recorded: str
    state: PlaceState


class ShownEntry(TypedDict):
    """In agent-journal's shape. `data` and the citations in it are as they were stored."""

    id: str
    kind: str
    time: str
    author: str
    provenance: str
    subject: str | None
    data: Mapping[str, object]
    outcome: Outcome
    live: bool
    anchors: Sequence[Mapping[str, object]] | None
    influences: Sequence[Mapping[str, object]] | None
    retracts: list[Retraction] | None
    constraintsBearingOn: list[str]
    code: NotRequired[list[ShownPlace]]
    stale: NotRequired[bool]
    by: NotRequired[str]
    conflictsWith: NotRequired[list[str]]


class ShownConstraint(TypedDict):
    id: str
    statement: str
    enforcement: Literal["blocking", "advisory"]
    origin: NotRequired[str]
    scope: NotRequired[str]
    expiry: NotRequired[str]
    malformedExpiry: NotRequired[bool]
    author: NotRequired[str]
    """Only for what was remembered."""
    by: NotRequired[str]


def events(records: Records, id: str = "", kinds: Sequence[str] = ()) -> list[Entry]:
    """In merge order. Handrail's own many observations are listed only when asked for."""
    tests, values = ["kind != 'void'"], [*kinds]
    if kinds:
        tests.append(f"kind IN ({', '.join('?' * len(kinds))})")
    if id := team_ids.stored_id(records, id):
        tests.append("id = ?")
        values.append(id)
    if not values:
        tests.append(f"kind NOT IN {HOST_KINDS}")
    found = records.select(f"WHERE {' AND '.join(tests)}", *map(storable, values))
    outcomes = Outcomes.of(records, [id]) if id else Outcomes.of_all(records)
    kept = [event for event in records.in_merge_order(found) if event["id"] not in outcomes.erased]
    return [Entry(event, outcomes) for event in kept]


def live_constraints(records: Records) -> list[Entry]:
    return [entry for entry in events(records, kinds=["constraint"]) if entry.in_force]


def bearing_on(texts: list[str], constraints: list[Entry]) -> list[Entry]:
    """The constraints whose scope is in the texts as a whole word, in any case."""
    said = "\n".join(texts).lower()
    scopes = [(constraint, constraint.text("scope").lower()) for constraint in constraints]
    return [
        constraint
        for constraint, scope in scopes
        if scope and scope in said and re.search(rf"(?<![^\W_]){re.escape(scope)}(?![^\W_])", said)
    ]


def constraints_on(entry: Entry, constraints: list[Entry]) -> list[Entry]:
    if entry.kind == "constraint" or not constraints:
        return []
    texts = [text for field in entry.data for text in citations.texts(entry.data, field)]
    return bearing_on(texts, constraints)


def entry_json(entry: Entry, constraints: list[Entry]) -> ShownEntry:
    retracts = [
        Retraction(type=type, target=entry.text(type))
        for type in ("invalidates", "supersedes")
        if entry.text(type)
    ]
    shown: ShownEntry = {
        "id": entry.id,
        "kind": entry.kind,
        "time": entry.time,
        "author": entry.event["author"],
        "provenance": entry.event["provenance"],
        "subject": entry.subject,
        "data": entry.data,
        "outcome": entry.outcome,
        "live": entry.live and not entry.expired,
        "anchors": citations.objects(entry.data, "anchors") or None,
        "influences": citations.objects(entry.data, "influences") or None,
        "retracts": retracts or None,
        "constraintsBearingOn": [found.id for found in constraints_on(entry, constraints)],
    }
    if known := [place for place in entry.code if place.state != "unknown" or place.describe()]:
        shown["code"] = [{"path": p.path, "recorded": p.recorded, "state": p.state} for p in known]
        shown["stale"] = entry.stale
    if entry.by:
        shown["by"] = entry.by
    if entry.rivals:
        shown["conflictsWith"] = [rival.id for rival in entry.rivals]
    return shown


def constraint_json(entry: Entry) -> ShownConstraint:
    shown: ShownConstraint = {
        "id": entry.id,
        "statement": entry.text("statement"),
        "enforcement": "blocking" if entry.text("enforcement") == "blocking" else "advisory",
    }
    for key in ("origin", "scope", "expiry"):
        if entry.text(key):
            shown[key] = entry.text(key)
    if "expiry" in shown and entries.expiry(shown["expiry"]) is None:
        shown["malformedExpiry"] = True
    if entry.remembered:
        shown["author"] = entry.event["author"]
    if entry.by:
        shown["by"] = entry.by
    return shown


class TraceStep(NamedTuple):
    entry: Entry
    via: str
    """For a match, how the key names it. Otherwise, the type of link that led here."""
    parent: str | None = None
    """The id that led here; None for a match."""


def trace(records: Records, key: str) -> list[TraceStep]:
    """The matches in merge order, then the breadth-first walk from them."""
    matches = records.named(team_ids.stored_id(records, key.strip()).lower())
    walk: list[tuple[Record, str, str | None]] = [
        (event, via, None) for event, via in matches if not _is_erased(records, event["id"])
    ]
    seen = {event["id"] for event, _ in matches}
    for event, _, _ in walk:  # grows as it goes
        for type, target in citations.links(event["data"]):
            if target not in seen:
                seen.add(target)
                found = records.get(target)
                if found and found["kind"] != "void" and not _is_erased(records, target):
                    walk.append((found, type, event["id"]))
    outcomes = Outcomes.of(records, (event["id"] for event, _, _ in walk))
    return [TraceStep(Entry(event, outcomes), via, parent) for event, via, parent in walk]


def _is_erased(records: Records, id: str) -> bool:
    sql = "SELECT 1 FROM edges JOIN records USING (n) WHERE target = ? AND type = 'tombstone'"
    return bool(records.rows(sql, storable(id)))
