"""Editing JSON, with comments and trailing commas allowed, by splicing the text.

Bytes outside the edit stay as they are, and `remove` exactly reverses `put` and `append`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.edits.regions import newline_of
from handrail.formatting import json_text

Path = Sequence[str | int]

MAX_DEPTH = 100
MAX_LENGTH = 1024 * 1024
_SPACE = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[\w.+-]+')


@dataclass
class _Node:
    start: int
    end: int = 0
    value: Any = None
    items: list[_Item] = field(default_factory=list)


@dataclass
class _Item:
    """A member of an object or an array."""

    start: int
    key: str | int
    node: _Node
    comma: int | None


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name, self.at = text, name, 0

    def document(self) -> _Node:
        node = self.node(0)
        if self.peek():
            raise self.error("there is more text after the value")
        return node

    def peek(self) -> str:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.text[self.at : self.at + 1]

    def node(self, depth: int) -> _Node:
        if depth > MAX_DEPTH:
            raise self.error(f"it is nested more than {MAX_DEPTH} deep")
        opener = self.peek()
        if opener not in ("{", "["):
            return self.scalar()
        node, closer = _Node(self.at), "}" if opener == "{" else "]"
        self.at += 1
        while self.peek() != closer:
            if node.items and node.items[-1].comma is None:
                raise self.error(f"expected `,` or `{closer}`")
            start = self.at
            key = self.key() if opener == "{" else len(node.items)
            child = self.node(depth + 1)
            comma = self.at if self.peek() == "," else None
            node.items.append(_Item(start, key, child, comma))
            self.at += comma is not None
        node.end = self.at = self.at + 1
        values = {item.key: item.node.value for item in node.items}
        node.value = values if opener == "{" else list(values.values())
        return node

    def key(self) -> str:
        if self.peek() != '"':
            raise self.error("expected a key in straight double quotes")
        key: str = self.scalar().value
        if self.peek() != ":":
            raise self.error("expected `:`")
        self.at += 1
        return key

    def scalar(self) -> _Node:
        token = _SCALAR.match(self.text, self.at)
        try:
            value = json.loads(token[0] if token else "")
        except ValueError:
            raise self.error("expected a value") from None
        assert token
        self.at = token.end()
        return _Node(token.start(), token.end(), value)

    def error(self, problem: str) -> Refused:
        line = self.text.count("\n", 0, self.at) + 1
        return Refused(
            "bad-json",
            f"{self.name}:{line} is not valid JSON: {problem}.",
            hint=strings.stumbling_block(self.text[self.at :])
            or "Fix that line, then run this again. The file was not changed.",
        )


class Document:
    """A JSON object being edited. `text` is always the result so far; a blank file is `{}`."""

    def __init__(self, text: str | None, name: str) -> None:
        self.name = name
        self.text = text or ""
        if len(self.text) > MAX_LENGTH:
            raise Refused(
                "too-large",
                f"{name} is larger than the limit of {MAX_LENGTH // 1024} KiB.",
                hint="Shorten it, then run this again. The file was not changed.",
            )
        if not _Parser(self.text, name).peek():
            self.text += "\n{}\n" if self.text.strip() and self.text[-1] != "\n" else "{}\n"
        self._root = _Parser(self.text, name).document()
        self._container([], dict)

    def get(self, path: Path, default: Any = None) -> Any:
        node = self._find(path)
        return default if node is None or node.value is None else node.value

    def put(self, path: Path, value: object) -> None:
        """Set a value, adding the objects above it that are missing or null."""
        *above, key = path
        if node := self._find(path):
            if node.value != value:
                self._replace(node, value)
        elif self.get(above) is None:
            self.put(above, {key: value})
        else:
            self._add(
                self._container(above, dict), f"{json.dumps(key, ensure_ascii=False)}: ", value
            )

    def append(self, path: Path, value: object) -> None:
        if self.get(path) is None:
            self.put(path, [value])
        else:
            self._add(self._container(path, list), "", value)

    def refold(self, path: Path) -> None:
        """Lay out a value afresh, unless that would lose a comment."""
        if node := self._find(path):
            marks = _SCALAR.sub("", self.text[node.start : node.end])
            if "/" not in marks:
                self._replace(node, node.value)

    def remove(self, path: Path, *, prune: bool = False) -> None:
        """Delete a member if it is there. With `prune`, also the containers that this empties."""
        parent = self._find(path[:-1])
        item = _member(parent, path[-1]) if parent else None
        if parent is None or item is None:
            return
        head = self.text[: item.start].rstrip(" \t")
        tail = self.text[item.node.end if item.comma is None else item.comma + 1 :]
        if head.endswith("\n"):
            alone = not tail.partition("\n")[0].strip()
            head = head[:-1].removesuffix("\r") if alone else self.text[: item.start]
        text = head + tail
        if len(parent.items) == 1:
            close = parent.end - 1 - (len(self.text) - len(text))
            if not text[parent.start + 1 : close].strip():
                text = text[: parent.start + 1] + text[close:]
        elif item.comma is None and (comma := parent.items[-2].comma) is not None:
            text = text[:comma] + text[comma + 1 :]
        self._splice(0, len(self.text), text)
        emptied = self._find(path[:-1])
        if prune and len(path) > 1 and emptied and emptied.end - emptied.start == 2:
            self.remove(path[:-1], prune=True)

    def _find(self, path: Path) -> _Node | None:
        node = self._root
        for key in path:
            if (item := _member(node, key)) is None:
                return None
            node = item.node
        return node

    def _container(self, path: Path, kind: type) -> _Node:
        node = self._find(path)
        if node is None or not isinstance(node.value, kind):
            what = f"`{'.'.join(map(str, path))}`" if path else "the top level"
            raise Refused(
                "bad-json-shape",
                f"{self.name}: {what} should be {'an object' if kind is dict else 'an array'}.",
                hint="Fix it, then run this again. The file was not changed.",
            )
        return node

    def _add(self, parent: _Node, label: str, value: object) -> None:
        """Add a last member, after any comment that follows the present last one."""
        text, newline, unit = self.text, newline_of(self.text), self._unit()
        last = parent.items[-1] if parent.items else None
        at = len(text[: parent.end - 1].rstrip())
        closer_on_own_line = "\n" in text[at : parent.end]
        if closer_on_own_line:
            at = text.index("\n", at)
            at -= text[at - 1] == "\r"
        filled = bool(text[parent.start + 1 : at].strip())
        if (filled or not unit) and not closer_on_own_line:
            new = (" " if filled else "") + label + self._render(value, "", "", "")
        else:
            outer = self._pad(parent.start)
            own_line = last and "\n" in text[parent.start : last.start]
            pad = self._pad(last.start) if last and own_line else outer + unit
            new = newline + pad + label + self._render(value, pad, unit, pad + label)
            new += "" if closer_on_own_line else newline + outer
        if last is None:
            self._splice(at, at, new)
        elif last.comma is None:
            self._splice(last.node.end, at, "," + text[last.node.end : at] + new)
        else:
            self._splice(at, at, new + ",")

    def _pad(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _unit(self) -> str:
        """The file's indentation step; empty when it is all on one line."""
        root = self._root
        if not root.items:
            return "  "
        if "\n" not in self.text[root.start : root.end]:
            return ""
        return self._pad(root.items[0].start) or "  "

    def _render(self, value: object, pad: str, unit: str, beside: str) -> str:
        """`beside` is all else on the value's line."""
        if not unit:
            return json.dumps(value, ensure_ascii=False)
        text = json_text.dumps(value, pad, unit, json_text.width(beside))
        return text.replace("\n", newline_of(self.text))

    def _replace(self, node: _Node, value: object) -> None:
        beside = self.text[self.text.rfind("\n", 0, node.start) + 1 : node.start]
        beside += "," * self.text.startswith(",", node.end)
        text = self._render(value, self._pad(node.start), self._unit(), beside)
        self._splice(node.start, node.end, text)

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        self._root = _Parser(self.text, self.name).document()


def _member(node: _Node, key: str | int) -> _Item | None:
    """Of two members with one key the last counts, as it does for the harnesses."""
    return next((item for item in reversed(node.items) if item.key == key), None)
