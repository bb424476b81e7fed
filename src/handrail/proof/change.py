"""A change as values: each file before and after, parsed when first needed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from operator import ne

from tree_sitter import Node, Tree

from handrail.core import file_kinds, grammars, strings
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.findings import Finding, Kind, Tool
from handrail.secrets.redaction import redact

# A macro's arguments parse as bare tokens. Without the `!`, these are plain calls and arrays.
_RUST_MACRO = re.compile(
    rb"\b(assert(?:_eq|_ne)?|println|print|matches(?=!\([\w.]+, [-\w.]+\)))!(?=\()"
)
_RUST_TEST = LazyPattern(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b")
_RUST_TEST_ITEM = r"#\[(?:(?:\w+::)*(?:test|rstest)\b|cfg\((?:all\()?test\b)"
_QUOTED = 100


class Source:
    """One version of one file. That of a file which does not exist is empty."""

    def __init__(self, path: str, data: bytes, like: Source | None = None) -> None:
        self.like = like
        """Another version, whose tree spares parsing what the two have in common."""
        self.peers: Sequence[FileChange] = ()
        """The files that changed with it, from which it may take new constants."""
        self.path = path
        self.data = data
        self.language = file_kinds.language(path)
        self.role = file_kinds.role(path)

    @cached_property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        return list(map(str.strip, self.text.split("\n")))

    @cached_property
    def code(self) -> bytes:
        """What is parsed. A file with no grammar of its own is taken for JSON."""
        if not self.language:
            return b"(" + self.data + b"\n)"
        if self.language == "rust":
            return _RUST_MACRO.sub(rb"\1 ", self.data).replace(b"vec![", b"    [")
        return self.data

    @cached_property
    def tree(self) -> Tree:
        parser = grammars.parser(self.language or "javascript")
        if not self.like or not self.like.data or self.like.root.has_error:
            return parser.parse(self.code)
        old, new = self.like.code.split(b"\n"), self.code.split(b"\n")
        head, tail = _common_ends(old, new)
        rows = (head, len(old) - tail, len(new) - tail)
        offsets = [
            sum(map(len, lines[:row])) + row
            for lines, row in zip((old, old, new), rows, strict=True)
        ]
        if not tail:  # the last line has no line end to count
            return parser.parse(self.code)
        edited = self.like.tree.copy()
        edited.edit(offsets[0], offsets[1], offsets[2], (rows[0], 0), (rows[1], 0), (rows[2], 0))
        return parser.parse(self.code, edited)

    @cached_property
    def root(self) -> Node:
        return self.tree.root_node

    @cached_property
    def holds_tests(self) -> bool:
        if self.language == "rust":
            return self.role == "test" or bool(_RUST_TEST.search(self.text))
        return self.role == "test"

    @cached_property
    def inline_test_rows(self) -> frozenset[int]:
        """The rows of the tests that Rust keeps beside its source."""
        rows: set[int] = set()
        if self.language == "rust":
            for attribute in self.nodes_at(_RUST_TEST_ITEM):
                item = attribute.parent
                while item and item.type in {"attribute_item", *syntax.COMMENTS}:
                    item = item.next_named_sibling
                if item and (
                    item.type == "mod_item" or "cfg" not in self.lines[syntax.row(attribute)]
                ):
                    rows.update(range(syntax.row(attribute), item.end_point[0] + 1))
        return frozenset(rows)

    def nodes_at(self, pattern: str) -> Iterator[Node]:
        """The token that starts each match, unless it starts inside a comment or a string."""
        for match in re.finditer(pattern.encode(), self.data):
            node = self.root.descendant_for_byte_range(match.start(), match.start() + 1)
            if not node or not node.parent or node.type in syntax.COMMENTS:
                continue
            if node.parent.type in syntax.STRINGS:
                node = node.parent
            if node.start_byte == match.start() and node.type != "string_content":
                yield node

    def is_comment(self, row: int) -> bool:
        return bool(re.match(r"#(?!\[)|//|/?\*", self.lines[row]))

    def quote(self, row: int) -> str:
        return quote(self.lines[row])

    def finding(self, kind: Kind, row: int, says: str, tool: Tool = "tests") -> Finding:
        """A finding that quotes a line, and is known by that line's text."""
        subject = syntax.compact(self.lines[row])[:200]
        return Finding(kind, self.path, row + 1, f"{self.quote(row)} {says}.", subject, tool)


Search = Callable[[set[str]], list[Source]]
"""Finds the files with tests or their data that hold any of these texts, in any case."""


def quote(code: str) -> str:
    """Code as a finding shows it. Secrets go first, since a part of one would not be recognised."""
    return f"`{strings.one_line(redact(code[: 100 * _QUOTED]), _QUOTED)}`"


class FileChange:
    def __init__(self, path: str, before: bytes, after: bytes) -> None:
        self.path = path
        self.after = Source(path, after)
        self.before = Source(path, before, like=self.after)

    @cached_property
    def spans(self) -> tuple[range, range]:
        """The rows of `before` and of `after` from their first difference to their last."""
        old, new = self.before.data.split(b"\n"), self.after.data.split(b"\n")
        head, tail = _common_ends(old, new)
        start = max(head - 1, 0)
        return range(start, len(old) - tail + 1), range(start, len(new) - tail + 1)

    @cached_property
    def added(self) -> list[int]:
        """The rows of `after` whose text is new, or more frequent than it was."""
        return _surplus(self.after.lines, self.spans[1], self.before.lines, self.spans[0])

    @cached_property
    def removed(self) -> list[int]:
        """The rows of `before` whose text is gone, or less frequent than it was."""
        return _surplus(self.before.lines, self.spans[0], self.after.lines, self.spans[1])

    @cached_property
    def added_text(self) -> str:
        return "\n".join(self.after.lines[row] for row in self.added)


def _common_ends(old: list[bytes], new: list[bytes]) -> tuple[int, int]:
    """How many lines the two share at their start, and then at their end."""
    shortest = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), max(shortest - 1, 0))
    tail = next(compress(count(), map(ne, reversed(old), reversed(new))), shortest)
    return head, min(tail, shortest - head)


def _surplus(lines: list[str], span: range, others: list[str], their_span: range) -> list[int]:
    own = lines[span.start : span.stop]
    more = Counter(own) - Counter(others[their_span.start : their_span.stop])
    rows = enumerate(own, span.start)
    return [row for row, line in rows if line in more and line.strip("{}()[];, ")]
