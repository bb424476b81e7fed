"""Entries as the data from which the page draws its graph."""

from __future__ import annotations

from typing import Any

from handrail.core.ledger import citations
from handrail.memory.decisions import kinds
from handrail.memory.decisions.entries import Entry
from handrail.report import facts

_LABELS = {
    "rationale": "why",
    "blastRadius": "blast radius",
    "ifWrong": "if wrong",
    "clearedBy": "cleared by",
    "externalRef": "reference",
    "on": "waits on",
}


def nodes(shown: list[Entry]) -> list[dict[str, Any]]:
    """A link names its target by position, and by None when that is withheld, erased or absent."""
    positions = {entry.id: position for position, entry in enumerate(shown)}
    found = []
    for entry in shown:
        links = [(type, positions.get(target)) for type, target in citations.links(entry.data)]
        withdrawn = entry.text("invalidates") if not entry.text("question") else ""
        title = entry.title
        if withdrawn and title == f"Retraction of {withdrawn}":
            target = shown[positions[withdrawn]].title if withdrawn in positions else ""
            title = f"Retracted: {target or 'an entry that is not shown'}"
        node = {
            "id": entry.id,
            "kind": "retraction" if title != entry.title else entry.kind,
            "time": entry.time,
            "title": title,
            "standing": facts.standing(entry),
            "stale": entry.staleness if is_stale(entry) else "",
            "fields": _fields(entry, title),
            "links": links,
        }
        found.append({key: value for key, value in node.items() if value})
    return found


def is_stale(entry: Entry) -> bool:
    """It still stands, and its code has changed."""
    return entry.stale and not facts.standing(entry)


def _fields(entry: Entry, title: str) -> dict[str, list[str]]:
    data = entry.data
    fields = {
        _LABELS.get(name, name): citations.texts(data, name)
        for name in kinds.ENTRY_FIELDS[entry.kind]
        if name in data and data[name] != title
    }
    paths = [place.path for place in entry.code]
    fields["about"] = paths or citations.texts(entry.event, "subject")
    fields["sources"] = [
        citations.text(item, "ref") or "the model's own knowledge"
        for item in citations.objects(data, "influences")
        if item.get("type") != "journal"
    ]
    return {label: values for label, values in fields.items() if values}
