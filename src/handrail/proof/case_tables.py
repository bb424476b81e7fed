"""The rows of the tables that feed parametrised tests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import cases, syntax
from handrail.proof.change import FileChange, Source
from handrail.proof.syntax import compact, field, text

_TABLE_NAME = LazyPattern(r"(?i)cases|tests|table|examples|scenarios|vectors|^tt$|^tcs$")


def dropped(change: FileChange) -> list[Node]:
    """The rows that are gone from tests which remain, if fewer rows took their place."""
    touched = list(_rows(change.before, change.removed))
    if not touched:
        return []
    now = list(_rows(change.after, change.spans[1]))
    if len(now) >= sum(1 for _ in _rows(change.before, change.spans[0])):
        return []
    kept = {compact(text(row)) for row in now}
    names = {case.name for case in cases.find(change.after)}
    gone = [case.whole.byte_range for case in cases.find(change.before) if case.name not in names]
    return [
        row
        for row in touched
        if compact(text(row)) not in kept
        and not any(start <= row.start_byte < end for start, end in gone)
    ]


def _rows(source: Source, lines: Sequence[int]) -> Iterator[Node]:
    end = -1
    for node in syntax.walk(source.root, lines):
        if node.start_byte < end:
            continue
        if node.type == "attribute_item" and re.match(r"#\[(test_)?case", text(node)):
            yield node
        elif node.type in syntax.SEQUENCES and _feeds_tests(node):
            end = node.end_byte
            yield from syntax.parts(node)


def _feeds_tests(table: Node) -> bool:
    for parent in islice(syntax.ancestors(table), 4):
        if parent.type in syntax.FUNCTIONS | syntax.BLOCKS or parent.type == "keyword_argument":
            break
        if parent.type in syntax.CALLS:
            name = syntax.called_name(parent)
            if name == "parametrize":  # whose first argument names the columns
                return table != syntax.arguments(parent)[0]
            return name in ("each", "expand", "forEach")
        if parent.type == "annotation":
            return "Source" in text(field(parent, "name"))
        if parent.type in syntax.LOOPS:
            return True
        if parent.type in syntax.BINDINGS and (sides := syntax.bound(parent)):
            return bool(_TABLE_NAME.search(text(sides[0]))) or "[]struct" in text(sides[1])[:20]
    return False
