"""Entries, traces and coverage as text for a terminal."""

from __future__ import annotations

from handrail.core import strings
from handrail.ledger import citations
from handrail.ledger.writer import ENTRY_KINDS
from handrail.memory.decisions import coverage, listing
from handrail.memory.decisions.entries import Entry
from handrail.memory.decisions.listing import TraceStep
from handrail.memory.decisions.team_ids import is_pulled

_LINKS = {"influences": "rests on", "supersedes": "supersedes", "invalidates": "invalidates"}


def table(found: list[Entry], *, every_kind: bool) -> str:
    """Oldest first, so that the newest are beside the prompt."""
    shown = [entry for entry in found if every_kind or entry.kind in ENTRY_KINDS]
    if not shown:
        return "No entries. `handrail record --help` shows how to write one."
    blocks = []
    for entry in sorted(shown, key=lambda entry: entry.time):
        about = [entry.kind, entry.id, entry.time[:10], entry.disclosure, entry.subject or ""]
        blocks.append(
            f"{entry.summary(200)}\n  {strings.one_line(' · '.join(filter(None, about)))}"
        )
    return "\n".join([*blocks, "", "`handrail show --id ID` gives one in full."])


def detail(entry: Entry, constraints: list[Entry]) -> str:
    shared = f"shared by {entry.by}" if is_pulled(entry.event) else f"session {entry.session}"
    who = f"{entry.event['author']}, {shared}"
    is_renewable = entry.live and any(place.state == "changed" for place in entry.code)
    rows = [
        ("id", entry.id),
        ("kind", f"{entry.kind} ({entry.disclosure})"),
        ("recorded", f"{entry.time} by {who}"),
        ("standing", entry.standing),
        *(("CONFLICT", f"{r.by} chose {r.chosen} ({r.id})") for r in entry.rivals),
        ("subject", entry.subject or ""),
        ("code", entry.staleness),
        ("still holds?", f"`handrail ledger reaffirm {entry.id}`" if is_renewable else ""),
    ]
    for field, value in entry.data.items():
        if cited := citations.objects(entry.data, field):
            rows += [(field, ":".join(map(str, item.values()))) for item in cited]
        else:
            rows += [(field, str(item)) for item in (value if isinstance(value, list) else [value])]
    for found in listing.constraints_on(entry, constraints):
        rows.append(("constraint", f"{found.id}: {found.title}"))
    cells = [[strings.one_line(name), strings.one_line(value)] for name, value in rows if value]
    return f"{strings.one_line(entry.title)}\n{strings.columns(cells, '  ')}"


def chain(steps: list[TraceStep]) -> str:
    lines = []
    for entry, via, parent in steps:
        how = f"{parent} {_LINKS[via]} it" if parent else f"matched by {via}"
        about = strings.one_line(f"{entry.kind} {entry.id} · {how}")
        indent = "    " if parent else ""
        lines += [f"{indent}{entry.summary(200)}", f"{indent}  {about}"]
    return "\n".join(lines)


def coverage_table(report: coverage.Coverage) -> str:
    rows = [
        [label, shown + (f"  ({strings.one_line(strings.some(names))})" if names else "")]
        for label, shown, names in coverage.figures(report)
    ]
    return strings.columns(rows)
