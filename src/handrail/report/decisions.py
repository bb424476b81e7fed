"""Entries, ADRs and journal decisions, as the data from which the page draws its graph."""

from __future__ import annotations

import os
from typing import NamedTuple, NotRequired, TypedDict

from handrail.core.repo import Repo
from handrail.documents.standing import Standing
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.note import Note
from handrail.memory.notes import Notes

_LABELS = {
    "rationale": "why",
    "blastRadius": "blast radius",
    "ifWrong": "if wrong",
    "clearedBy": "cleared by",
    "externalRef": "reference",
    "on": "waits on",
}


class Node(TypedDict):
    id: str
    kind: str
    time: str
    title: str
    fields: dict[str, list[str]]
    links: NotRequired[list[tuple[str, int | None]]]
    """Each target by its position, and by None when it is withheld, erased or absent."""
    successors: NotRequired[list[int | None]]
    """What its own store says has superseded it. The page adds those that link to it."""
    standing: NotRequired[Standing]
    """Left out while it is in force."""
    stale: NotRequired[str]


class Graph(NamedTuple):
    nodes: list[Node]
    withheld: int


def gather(repo: Repo, ledger: Ledger, level: str) -> Graph:
    """A file that is empty or cannot be read decides nothing, and is left out."""
    with Notes(repo, ledger, level) as notes:
        shown, withheld = notes.all((*ENTRY_KINDS, "adr"))
    shown = [note for note in shown if note.store == "ledger" or note.weight is not None]
    positions = {(note.store, note.id): position for position, note in enumerate(shown)}
    nodes = []
    for note in shown:
        links = [(type, positions.get((note.store, target))) for type, target in note.links]
        node: Node = {
            "id": os.path.basename(note.id) if note.id == note.source else note.id,
            "kind": "ADR" if note.store == "adr" else note.kind,
            "time": note.time,
            "title": note.title,
            "fields": _fields(note),
        }
        for (type, target), (_, position) in zip(note.links, links, strict=True):
            if type == "invalidates" and note.title == f"Retraction of {target}":
                title = "an entry that is not shown" if position is None else shown[position].title
                node["kind"], node["title"] = "retraction", f"Retracted: {title}"
        if links:
            node["links"] = links
        if note.superseded_by:
            node["successors"] = [positions.get((note.store, id)) for id in note.superseded_by]
        if not note.in_force:
            node["standing"] = note.standing
        elif note.stale:
            node["stale"] = note.staleness
        nodes.append(node)
    return Graph(nodes, withheld)


def _fields(note: Note) -> dict[str, list[str]]:
    said = {
        "chosen": [note.chosen],
        "rejected": note.rejected,
        "rationale": [note.rationale],
        **note.details,
        "about": note.scope or note.details.get("about", ()),
        "shared": [note.credit],
        "amended by": note.amended_by,
        # A journal in a store of its own is at a path of this machine.
        "file": [] if note.store == "ledger" or note.source.startswith("/") else [note.source],
    }
    return {
        _LABELS.get(name, name): list(texts)
        for name, texts in said.items()
        if any(texts) and list(texts) != [note.title]
    }
