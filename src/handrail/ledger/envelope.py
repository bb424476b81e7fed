"""Reading one ledger line."""

from __future__ import annotations

import codecs
import json
import re
from typing import Any, cast

from handrail.ledger.schema import Record
from handrail.ledger.writer import ANCHOR_CLASSES, SCHEMA_VERSION

DISCLOSURES = ("private", "team", "published")
_REQUIRED = (
    "id",
    "source",
    "sourceEpoch",
    "time",
    "workspace",
    "session",
    "agent",
    "harness",
    "context",
    "kind",
)
_CHOICES = {
    "author": ("agent", "human"),
    "provenance": ("hook", "cli", "http", "mcp", "transcript"),
}
_NOTHING_KNOWN = dict.fromkeys(ANCHOR_CLASSES, "unknown")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z", re.ASCII)


class Newer(ValueError):
    """A later Handrail wrote the line."""


def parse(line: bytes) -> Record:
    """A valid event with its defaults filled in. ValueError says what is wrong with any other."""
    try:
        event = json.loads(line.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        raise ValueError("not JSON") from None
    if not isinstance(event, dict):
        raise ValueError("not a JSON object")
    version = event.get("schemaVersion")
    if version != SCHEMA_VERSION or version is True:
        problem = Newer if type(version) is int and version > SCHEMA_VERSION else ValueError
        raise problem(f"schemaVersion is {version!r:.20}, and this Handrail reads {SCHEMA_VERSION}")
    for key in (*_REQUIRED, "subject") if "subject" in event else _REQUIRED:
        value = event.get(key)
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{key} must be text that is not blank")
    for key, choices in _CHOICES.items():
        if event.get(key) not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
    if not _TIME.fullmatch(event["time"].strip()):
        raise ValueError("time must look like 2026-01-31T09:00:00.000Z")
    if type(sequence := event.get("sequence", 0)) is not int or not 0 <= sequence < 2**63:
        raise ValueError("sequence must be a whole number from 0 up")
    if not isinstance(event.get("data", {}), dict):
        raise ValueError("data must be an object")
    return _filled(event)


def parse_again(lines: list[bytes]) -> list[Record]:
    """Lines that `parse` has accepted. ValueError if they have since become something else."""
    # As one document, in which the records share their keys: quicker, and far smaller.
    document = b",".join([line.removeprefix(codecs.BOM_UTF8) for line in lines])
    try:
        return [*map(_filled, json.loads(f"[{document.decode()}]"))]
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("not a record") from None


def _filled(event: dict[str, Any]) -> Record:
    for key in (*_REQUIRED, "subject") if "subject" in event else _REQUIRED:
        event[key] = event[key].strip()
    event.setdefault("data", {})
    if event.get("disclosure") not in DISCLOSURES:
        event["disclosure"] = "private"
    stated, event["capabilities"] = event.get("capabilities"), _NOTHING_KNOWN.copy()
    if isinstance(stated, dict) and "known" in stated.values():
        event["capabilities"] |= {n: "known" for n in ANCHOR_CLASSES if stated.get(n) == "known"}
    return cast(Record, event)


def instant(event: Record) -> str:
    """The event's time, always with milliseconds, so that times sort as text."""
    time = event["time"]
    return time if "." in time else f"{time[:-1]}.000Z"


def place(event: Record) -> str:
    """The time that the event sorts by."""
    stated = event.get("orderedAt")
    return stated if isinstance(stated, str) and _TIME.fullmatch(stated) else instant(event)


def visible(event: Record, level: str) -> bool:
    """Whether the event's text may appear in something made for `level`."""
    return DISCLOSURES.index(event["disclosure"]) >= DISCLOSURES.index(level)
