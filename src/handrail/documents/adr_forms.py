"""A new decision record in the form that a folder already has, such as adr-tools' or MADR."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from handrail.documents import adr, front_matter
from handrail.documents.document import Document

_NUMBER = re.compile(
    r"(?P<before>\W?(?:ADR[-_ ]?)?)(?P<number>\d+|NUMBER|N{3,}|X{3,})"
    r"(?P<after>\W?\s*[.:\u2013\u2014-]\s+)"
)
_LABEL = re.compile(
    r"(?P<lead>(?:[-*+] )?[*_]{0,2})(?P<name>\w[\w -]{1,30})(?P<tail>[*_]{0,2}:[*_]{0,2} )"
)
_OF_ONE_RECORD = ("affects", "supersedes", "superseded by", "amends", "amended by")
_PARTS = {
    "status": re.compile("status", re.I),
    "date": re.compile("date", re.I),
    "context": re.compile(r"context.*|background|problem.*", re.I),
    "decision": adr.DECISION,
    "consequences": re.compile("consequences", re.I),
    "rejected": re.compile(rf"{adr.REJECTED.pattern}|alternatives.*", re.I),
}


class Filling(NamedTuple):
    """What the record says, as Markdown."""

    number: int
    title: str
    parts: Mapping[str, str]
    """By the names in `_PARTS`. The status and the date are always there."""
    front: Mapping[str, object]
    """What it affects and supersedes, as front matter."""
    lines: list[str] | None
    """The same as lines of text; None when only front matter can say it."""


def is_foreign(model: Document) -> bool:
    """Whether it has a form, and one that is not Handrail's."""
    titles = [heading.title for heading in model.outline.headings if heading.level > 1]
    return bool(titles) and "Rulings" not in titles


def text(latest: Document, template: Document | None, filling: Filling) -> str:
    """The head follows the latest record, which shows it filled in; the sections, the template."""
    sections, placed = _sections(template or latest, filling, keep_text=template is not None)
    in_front = [key for key in ("status", "date") if key in latest.front]
    placed.update(in_front)
    head = _head(latest, filling, placed)
    status = filling.parts["status"]
    if "status" not in placed and status.lower() != "accepted":  # with none, it is in force
        if latest.front:
            in_front.append("status")
        else:
            head.append(f"Status: {status}")
    front: dict[str, object] = {key: filling.parts[key].lower() for key in in_front}
    if filling.lines is None or latest.front:
        front |= filling.front
    else:  # adr-tools takes the first line for the title
        head += filling.lines
    body = "\n\n".join([_title(latest, filling), *head, *sections]) + "\n"
    return front_matter.render(front, body) if front else body


def _title(model: Document, filling: Filling) -> str:
    heading = next((one for one in model.outline.headings if one.level == 1), None)
    if not (found := _NUMBER.match(heading.title if heading else "")):
        return f"# {filling.title}"
    width = 1 if found["number"] == "NUMBER" else len(found["number"])
    return f"# {found['before']}{filling.number:0{width}d}{found['after']}{filling.title}"


def _head(model: Document, filling: Filling, placed: set[str]) -> list[str]:
    """The `Label: value` lines above the first section. The author fills in those we cannot.

    Their names join `placed`.
    """
    outline = model.outline
    end = next((one.start for one in outline.headings if one.level > 1), len(outline.lines))
    lines: list[str] = []
    gap = "\n"
    for line in outline.without("fence", "comment").split("\n")[:end]:
        found = _LABEL.match(line)
        if found and (name := found["name"].lower()) not in (*_OF_ONE_RECORD, *placed):
            placed.add(name)
            lines.append(gap * bool(lines) + f"{found[0]}{filling.parts.get(name, '')}".rstrip())
        gap = "\n" if line.strip() else "\n\n"
    return ["".join(lines)] if lines else []


def _sections(model: Document, filling: Filling, *, keep_text: bool) -> tuple[list[str], set[str]]:
    """The blocks, and the parts that found a place. Of a record, only the headings are its form."""
    outline, blocks, placed = model.outline, [], set()
    headings = [heading for heading in outline.headings if heading.level > 1]
    top = min(heading.level for heading in headings)
    for heading, end in zip(headings, [*(one.start for one in headings[1:]), None], strict=True):
        title = heading.title.strip("*_: ")
        part = next((p for p, name in _PARTS.items() if name.fullmatch(title)), "")
        if not (keep_text or part or heading.level == top):
            continue
        own = outline.source(heading.end, end).strip()
        said = "" if part in placed else filling.parts.get(part, "")
        if part == "decision" and "Chosen option" in own:
            said = f'Chosen option: "{said or filling.title}"'
        # A template's hint in the decision's place would be read as what was decided.
        hint = own if keep_text and part != "decision" else adr.PROMPTS.get(part, "")
        blocks += [f"{'#' * heading.level} {heading.raw}", said or hint]
        placed.add(part)
    for part in ("context", "decision", "consequences", "rejected"):
        if part not in placed and filling.parts.get(part):
            blocks += [f"{'#' * top} {part.capitalize()}", filling.parts[part]]
    return [block for block in blocks if block], placed
