"""Writing a slice's state and evidence into its plan."""

from __future__ import annotations

import re

from handrail.core.config_schema import Column, Plans, State
from handrail.core.errors import Refused
from handrail.documents import markdown, markdown_tables
from handrail.plans import tracker
from handrail.plans.tracker import Slice

_EMPHASIS = re.compile(r"(\*\*|__|[*_`])[^*_`]+\1")
_KEEP_LAYOUT = "<!-- prettier-ignore -->"


def mark(text: str, row: Slice, state: State, evidence: str | None, config: Plans) -> str:
    """The text with the row's state, and its evidence if it has that column, replaced."""
    if len(row.line.cells) > row.width:
        raise Refused(
            "tracker-row",
            f"{row.path}:{row.line.number} has more cells than its table's header.",
            hint="Write a pipe inside a cell as `\\|`.",
        )
    edits = {}
    if row.state != state or row.update:
        old = _raw(row.line, row.columns["state"])
        wrap = found[1] if (found := _EMPHASIS.fullmatch(old)) else ""
        edits[row.columns["state"]] = wrap + _word(state, config) + wrap
    evidence = _pending_evidence(row) if evidence is None else evidence
    if evidence is not None and "evidence" in row.columns:
        edits[row.columns["evidence"]] = evidence
    for column, content in edits.items():
        rows = (line for table in markdown_tables.tables(markdown.parse(text)) for line in table)
        line = next(line for line in rows if line.number == row.line.number)
        text = markdown_tables.with_cell(text, line, column, content)
    if row.update:
        lines = _lines(text)
        del lines[row.update.number - 1]
        text = "".join(lines)
    return text


def mark_beneath(text: str, row: Slice, state: State, evidence: str | None, config: Plans) -> str:
    """The text with a line under the row that overrides it, for a table that others edit too.

    Git takes changes to neighbouring lines for a conflict, but merges lines added between them.
    A formatter that padded the table anew would change every line, so it is asked not to.
    """
    cells: dict[Column, str] = {"id": f"{tracker.UPDATE} {row.id}", "state": _word(state, config)}
    cells["evidence"] = (_pending_evidence(row) or "") if evidence is None else evidence
    by_place = {row.columns[name]: cell for name, cell in cells.items() if name in row.columns}
    widths = [len(cell.raw) for cell in row.line.cells] + [0] * row.width
    added = "|".join(f" {by_place.get(n, '')} ".ljust(widths[n]) for n in range(row.width))
    lines, at = _lines(text), row.line.number - 1
    ending = lines[row.header - 1][len(lines[row.header - 1].rstrip("\r\n")) :]
    indent = lines[at][: len(lines[at]) - len(lines[at].lstrip(" \t>"))]
    if row.update:
        lines[row.update.number - 1] = f"{indent}|{added}|{ending}"
    else:
        lines[at] = lines[at].rstrip("\r\n") + f"{ending}{indent}|{added}|{ending}"
    if not any(_KEEP_LAYOUT in line for line in lines[max(row.header - 3, 0) : row.header - 1]):
        lines.insert(row.header - 1, f"{indent}{_KEEP_LAYOUT}{ending}")
    return "".join(lines)


def fold(text: str, row: Slice, config: Plans) -> str:
    """The text with every added line in this row's table written into the row that it overrides."""
    while True:
        rows = (one for one in tracker.read(text, row.path, config) if one.header == row.header)
        due = ((one, s) for one in rows if one.update for s in tracker.STATES if s == one.state)
        if (found := next(due, None)) is None:
            return text
        text = mark(text, *found, None, config)


def _word(state: State, config: Plans) -> str:
    return (config.states.get(state) or [state])[0]


def _raw(line: markdown_tables.Row, column: int) -> str:
    return "".join(cell.raw for cell in line.cells[column : column + 1]).strip()


def _pending_evidence(row: Slice) -> str | None:
    if not (row.update and "evidence" in row.columns):
        return None
    return _raw(row.update, row.columns["evidence"]) or None


def _lines(text: str) -> list[str]:
    """Split where Markdown does, which is at fewer characters than `str.splitlines`."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
