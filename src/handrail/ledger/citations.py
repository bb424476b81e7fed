"""A record's fields, and what it points at: other records, search keys and files.

`data` is free-form in a stored record, so whatever has the wrong shape is passed over.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from handrail.ledger.schema import Record

Edge = tuple[str, str, str]
"""The citing id, the type (`influences`, `tombstone` or a retraction) and the cited id."""

RETRACTIONS = ("supersedes", "invalidates")


def text(data: Mapping[str, object], field: str) -> str:
    value = data.get(field)
    return value.strip() if isinstance(value, str) else ""


def exact(data: Mapping[str, object], field: str) -> str:
    """Text in which outer spaces count, such as a path."""
    value = data.get(field)
    return value if isinstance(value, str) else ""


def texts(data: Mapping[str, object], field: str) -> list[str]:
    """A repeatable field, or a single one as a list."""
    value = data.get(field)
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str) and item.strip()]
    return [value] if isinstance(value, str) and value.strip() else []


def number(data: Mapping[str, object], field: str) -> float | None:
    """A figure from 0 up."""
    value = data.get(field)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < 1e18 else None


def count(data: Mapping[str, object], field: str) -> int | None:
    value = number(data, field)
    return None if value is None else int(value)


def mapping(data: Mapping[str, object], field: str) -> Mapping[str, object]:
    value = data.get(field)
    return value if isinstance(value, dict) else {}


def objects(data: Mapping[str, object], field: str) -> list[dict[str, Any]]:
    value = data.get(field)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def refs(data: Mapping[str, object], field: str, type: str | None = None) -> list[str]:
    """The refs of the `anchors` or `influences`, optionally of one type."""
    if field not in data:  # as for most records, and all of them are asked
        return []
    cited = [item for item in objects(data, field) if type in (None, item.get("type"))]
    return [ref for item in cited if (ref := text(item, "ref"))]


def links(data: Mapping[str, object]) -> list[tuple[str, str]]:
    """The type and target of each link to another event, in the order that a trace follows."""
    found = [("influences", ref) for ref in refs(data, "influences", "journal")]
    return found + [(type, target) for type in RETRACTIONS if (target := text(data, type))]


def tombstoned(event: Record) -> str:
    """The id that the event erases; empty unless it is a valid tombstone."""
    is_valid = event["kind"] == "tombstone" and text(event["data"], "reason")
    target = text(event["data"], "target") if is_valid else ""
    return "" if target == event["id"] else target


def edges(event: Record) -> list[Edge]:
    found = [(event["id"], type, target) for type, target in links(event["data"])]
    if erased := tombstoned(event):
        found.append((event["id"], "tombstone", erased))
        # Compaction leaves the erased event's links here, so that no outcome changes with it.
        for link in objects(event, "carried"):
            if text(link, "type") in ("influences", *RETRACTIONS):
                found.append((erased, text(link, "type"), text(link, "target")))
    return found


def without_line(ref: str) -> str:
    """`src/a.py` from `src/a.py:12`, `src/a.py:12-20`, `src/a.py#L12` or `src/a.py::name`."""
    path = ref.partition("::")[0].partition("#L")[0]
    while ":" in path and path.rpartition(":")[2].replace("-", "").isdigit():
        path = path.rpartition(":")[0]
    return path


def paths(event: Record) -> list[str]:
    """The files and folders that an entry is about, from the repository's root."""
    named = [text(item, "path") for item in objects(event, "code")]
    if not named:
        named = [without_line(ref) for ref in refs(event["data"], "anchors", "file")]
        if looks_like_path(subject := without_line(event.get("subject", ""))):
            named.insert(0, subject)
    normal = dict.fromkeys([os.path.normpath(path) for path in named if path.isprintable()])
    return [path for path in normal if path.split("/")[0] not in ("", ".", "..")]


def looks_like_path(subject: str) -> bool:
    return ("/" in subject or "." in subject) and " " not in subject and "://" not in subject
