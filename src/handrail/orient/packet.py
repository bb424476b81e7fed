"""Fitting sections of remembered text into a budget of characters, and saying what was left out."""

from __future__ import annotations

from typing import NamedTuple

from handrail.core import strings

BUDGET = 6000
_SHORTEST_CUT = 80


class Section(NamedTuple):
    name: str
    title: str
    lines: list[str]
    """Most important first."""
    more: str
    """The command that shows all of it."""


def fit(head: str, sections: list[Section], foot: str, budget: int) -> tuple[str, list[Section]]:
    """The packet, and the sections that are not in it whole.

    Each section is first given an equal share, so that a long one cannot starve the later ones.
    What that leaves goes to the sections in order.
    """
    sections = [section for section in sections if section.lines]
    whole = _render(head, sections, [section.lines for section in sections], foot)
    if len(whole) <= budget:
        return whole, []
    room = budget - len(_render(head, [], [], _left_out(sections) + foot))
    shares = [min(_size(section), room // len(sections)) for section in sections]
    spare = room - sum(shares)
    kept = []
    for section, share in zip(sections, shares, strict=True):
        kept.append(lines := _within(section, share + spare))
        spare += share - (_size(section._replace(lines=lines)) if lines else 0)
    cut = [section for section, lines in zip(sections, kept, strict=True) if lines != section.lines]
    return _render(head, sections, kept, _left_out(cut) + foot)[:budget], cut


def _size(section: Section) -> int:
    return len(f"\n\n## {section.title}") + sum(len(line) + 1 for line in section.lines)


def _within(section: Section, room: int) -> list[str]:
    room -= len(f"\n\n## {section.title}")
    lines: list[str] = []
    for line in section.lines:
        if len(line) >= room:
            return [*lines, strings.one_line(line, room - 1)] if room > _SHORTEST_CUT else lines
        lines.append(line)
        room -= len(line) + 1
    return lines


def _left_out(sections: list[Section]) -> str:
    return f"Left out for length: {', '.join(f'{s.name} (`{s.more}`)' for s in sections)}.\n"


def _render(head: str, sections: list[Section], kept: list[list[str]], foot: str) -> str:
    pairs = zip(sections, kept, strict=True)
    blocks = ["\n".join([f"## {section.title}", *lines]) for section, lines in pairs if lines]
    return "\n\n".join([head, *blocks, foot])
