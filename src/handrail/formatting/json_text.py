"""JSON for files that are committed, laid out as Prettier would leave it."""

from __future__ import annotations

import json
import unicodedata

WIDTH = 80


def document(value: object) -> str:
    return dumps(value) + "\n"


def dumps(value: object, pad: str = "", unit: str = "  ", taken: int = 0) -> str:
    """Objects have a member on each line, and an array of plain values one line if it fits.

    `pad` indents the value's own line, and `taken` is the width of all else on that line.
    """
    flat, inner = json.dumps(value, ensure_ascii=False), pad + unit
    if not value or not isinstance(value, dict | list | tuple):
        return flat
    if isinstance(value, dict):
        labels = [f"{json.dumps(str(key), ensure_ascii=False)}: " for key in value]
        members = list(value.values())
    elif not _must_break(list(value)) and taken + width(flat) <= WIDTH:
        return flat
    elif all(type(item) in (int, float) for item in value):
        return f"[\n{_filled(flat[1:-1].split(), inner)}\n{pad}]"
    else:
        labels, members = [""] * len(value), list(value)
    commas = [","] * (len(members) - 1) + [""]
    lines = [
        inner + label + dumps(member, inner, unit, width(inner + label + comma)) + comma
        for label, member, comma in zip(labels, members, commas, strict=True)
    ]
    return "\n".join([flat[0], *lines, pad + flat[-1]])


def width(text: str) -> int:
    """In a terminal's columns, as formatters count."""
    if text.isascii():
        return len(text.expandtabs(2))
    shown = (char for char in text.expandtabs(2) if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in shown)


def _must_break(items: list[object]) -> bool:
    lists = [list(item) for item in items if isinstance(item, list | tuple)]
    is_matrix = len(items) > 1 and sum(len(row) > 1 for row in lists) == len(items)
    has_object = any(isinstance(item, dict) and item for item in items)
    return is_matrix or has_object or any(map(_must_break, lists))


def _filled(numbers: list[str], pad: str) -> str:
    lines = [pad + numbers[0]]
    for number in numbers[1:]:
        if width(f"{lines[-1]} {number}") <= WIDTH:
            lines[-1] += f" {number}"
        else:
            lines.append(pad + number)
    return "\n".join(lines)
