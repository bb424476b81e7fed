"""The slices in one plan's text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from handrail.core.config_schema import Column, Plans, State
from handrail.documents import markdown, markdown_tables

STATES: tuple[State, ...] = ("Queued", "In progress", "Complete", "Accepted")
QUEUED, IN_PROGRESS, COMPLETE, ACCEPTED = STATES
OPEN = (QUEUED, IN_PROGRESS)
UPDATE = "↳"
"""Before an id, it makes a line that gives an open row's newer state and evidence."""

_HEADERS: dict[Column, tuple[str, ...]] = {
    "id": ("id", "#", "step", "item", "slice", "task"),
    "state": ("state", "status", "done when"),
    "dependencies": ("depends on", "depends", "dependency", "dependencies", "deps", "needs"),
    "title": ("slice", "deliverable", "title", "summary", "description", "content", "task", "item"),
    "evidence": ("sha / evidence", "evidence", "sha", "notes", "note"),
}
_WORDS: dict[State, tuple[str, ...]] = {
    QUEUED: ("queued", "todo", "to do", "not started"),
    IN_PROGRESS: ("in progress",),
    COMPLETE: ("complete", "completed", "done"),
    ACCEPTED: ("accepted",),
}
_ID = re.compile(r"([A-Za-z]{0,4})[- ]?(\d{1,4})\.?")
_WORD = re.compile(r"(?=.{1,40}$)[^\W_]+(?:[-._][^\W_]+)*")
"""What an id may look like, since it names a branch and a folder."""
_RANGE = re.compile(r"([A-Za-z]{1,4})-?(\d{1,4}) ?(?:[-\u2013\u2014]|\.\.) ?\1-?(\d{1,4})")
_NOTHING = ("", "none", "null", "n/a", "na", "-", "--", "\u2013", "\u2014")


@dataclass(frozen=True)
class Slice:
    path: str
    id: str
    title: str
    state: str
    """One of `STATES`, else the cell's own text."""
    depends_on: tuple[str, ...]
    evidence: str
    section: str
    line: markdown_tables.Row = field(repr=False)
    columns: dict[Column, int] = field(repr=False)
    width: int = field(repr=False)
    header: int = field(repr=False)
    """The number of its table's first line."""
    update: markdown_tables.Row | None = field(default=None, repr=False)


def key(id: str) -> str:
    """One spelling for `S1`, `s-1` and `S 01`."""
    found = _ID.fullmatch(id.strip().removeprefix("#"))
    return f"{found[1].upper()}{int(found[2])}" if found else id.upper()


def _is_id(text: str, pattern: str = "") -> bool:
    """`S 1`, a word with a digit such as `W1-01` or `2.3a`, or one that the project describes."""
    text = text.removeprefix("#")
    if _ID.fullmatch(text):
        return True
    if not _WORD.fullmatch(text := text.removesuffix(".")):
        return False
    if any(char.isdigit() for char in text):
        return True
    from handrail.core import patterns

    return bool(pattern and patterns.compile_user(pattern).fullmatch(text))


def read(text: str, path: str, config: Plans, problems: list[str] | None = None) -> list[Slice]:
    """The rows of every table that has an id column and a state column.

    A row that has a state and no usable id is named in `problems`.
    """
    outline = markdown.parse(text)
    sections = _sections(outline)
    slices: list[Slice] = []
    for header, *lines in markdown_tables.tables(outline):
        columns = _columns(header, lines, config)
        for line in lines if "state" in columns else ():
            cells = {name: line.cells[n].text for name, n in columns.items() if n < len(line.cells)}
            if _take_update(slices, line, cells, config):
                continue
            if not _is_id(id := cells.get("id", ""), config.id_pattern):
                has_state = cells.get("state") and _state(cells["state"], config.states) in STATES
                if has_state and "id" in columns and problems is not None:
                    why = f"`{id}` is not an id such as S1 or W1-01" if id else "it has no id"
                    problems.append(f"{path}:{line.number} is left out: {why}.")
                continue
            heading, section = sections.get(key(id), ("", ""))
            slices.append(
                Slice(
                    path=path,
                    id=id.removeprefix("#").rstrip("."),
                    title=cells.get("title") or heading,
                    state=_state(cells.get("state", ""), config.states),
                    depends_on=_dependencies(cells.get("dependencies", "")),
                    evidence=cells.get("evidence", ""),
                    section=section,
                    line=line,
                    columns=columns,
                    width=len(header.cells),
                    header=header.number,
                )
            )
    if problems is not None:
        problems += (
            f"{path}:{number} is left out: a line above it breaks its table."
            for number in _stray_rows(outline, config)
        )
    return slices


def _take_update(
    slices: list[Slice], line: markdown_tables.Row, cells: dict[Column, str], config: Plans
) -> bool:
    """Apply an `UPDATE` line to its row. A row that someone has closed by hand stays as it is."""
    mark, _, id = cells.get("id", "").partition(" ")
    for at, row in reversed(list(enumerate(slices))) if mark == UPDATE else ():
        if key(row.id) == key(id):
            state, evidence = _state(cells.get("state", ""), config.states), cells.get("evidence")
            if row.state in OPEN:
                row = replace(row, state=state, evidence=evidence or row.evidence)
            slices[at] = replace(row, update=line)
            return True
    return False


def _stray_rows(outline: markdown.Outline, config: Plans) -> list[int]:
    """The numbers of lines that look like a slice's row and belong to no table."""
    return [
        number
        for number, line in enumerate(outline.without("row", "fence").split("\n"), 1)
        if line.lstrip().startswith("|")
        and any(cell.strip() and _state(cell, config.states) in STATES for cell in line.split("|"))
    ]


def _columns(
    header: markdown_tables.Row, lines: list[markdown_tables.Row], config: Plans
) -> dict[Column, int]:
    def squeezed(name: str) -> str:
        return re.sub(r"[\s:_-]", "", name.casefold())

    def holds_ids(column: int) -> bool:
        cells = (cell for line in lines for cell in line.cells[column : column + 1])
        return any(_is_id(cell.text, config.id_pattern) for cell in cells)

    names = [squeezed(cell.text) for cell in header.cells]
    columns: dict[Column, int] = {}
    for role, usual in _HEADERS.items():
        for name in map(squeezed, (*config.columns.get(role, ()), *usual)):
            column = names.index(name) if name in names else -1
            if (
                column >= 0
                and column not in columns.values()
                and (role != "id" or holds_ids(column))
            ):
                columns[role] = column
                break
    if "id" not in columns and "id" in names:  # no row can be read, and each is to be named
        columns["id"] = names.index("id")
    return columns


def _state(text: str, more: dict[State, list[str]]) -> str:
    """A state may have a symbol before it and a remark after it: `✅ Done (Tuesday)`."""

    def words(text: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", text.casefold()))

    said = words(re.split(r"[(,;·\u2013\u2014]| - |\d", text)[0])
    for state, usual in _WORDS.items():
        if text in more.get(state, ()) or (
            said and said in map(words, (*usual, *more.get(state, ())))
        ):
            return state
    return text or QUEUED


def _dependencies(text: str) -> tuple[str, ...]:
    found: list[str] = []
    if text.casefold() not in _NOTHING:
        for part in re.split(r"[,;&+]|\band\b", text):
            part = re.sub(r"\(.*\)", "", part).strip()
            if span := _RANGE.fullmatch(part):
                found += [f"{span[1]}{n}" for n in range(int(span[2]), int(span[3]) + 1)]
            elif all(map(_is_id, part.split())):
                found += part.split()
            else:
                found.append(part)
    return tuple(found)


def _sections(outline: markdown.Outline) -> dict[str, tuple[str, str]]:
    """Each heading that opens with an id: the rest of its title, and the text under it."""
    sections: dict[str, tuple[str, str]] = {}
    for heading, end, _ in sorted(outline.sections, key=lambda one: one.heading.level != 3):
        title = re.sub(r"(?i)^(slice|step|task|item) +", "", markdown.plain(heading.raw))
        for found in filter(None, [re.match(r"[\w.-]*\w", title), _ID.match(title)]):
            rest = title[found.end() :]
            if heading.level > 1 and not re.match(
                r"[^\W_]|[-._]\d", title[len(found[0].rstrip(".")) :]
            ):
                body = outline.source(heading.start, end).replace("\r\n", "\n").strip()
                sections.setdefault(key(found[0]), (rest.strip(" :.-\u2013\u2014"), body))
    return sections
