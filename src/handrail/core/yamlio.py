"""Reading YAML and Markdown front matter that people typed.

Every scalar stays a string, so `on`, `1:30` and `12e3456` mean what they say; the caller's schema
decides the types. Only a plain `null`, `~` or nothing reads as None.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from handrail.core.errors import Refused

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_NODES = 50_000
"""Counted after aliases are expanded."""

Path = tuple[str | int, ...]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FRONT_MATTER = re.compile(
    r"\A\s*+^---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S | re.M
)


class BadYaml(Refused):
    def __init__(self, name: str, line: int, problem: str, hint: str) -> None:
        super().__init__("bad-yaml", f"{name}:{line}: {problem}.", hint=hint)
        self.line = line
        self.problem = problem


@dataclass
class Document:
    value: Any = None
    nodes: dict[Path, yaml.Node] = field(default_factory=dict)
    """Each value's node, whose marks give its place in the text, for messages and for edits."""
    first_line: int = 1

    def line(self, path: Path) -> int:
        """The line of a value, or of the nearest one above it that exists."""
        while path and path not in self.nodes:
            path = path[:-1]
        return self.first_line + (self.nodes[path].start_mark.line if path in self.nodes else 0)


def load(text: str, name: str, first_line: int = 1) -> Document:
    document, size = Document(first_line=first_line), 0

    def refuse(mark: Any, problem: str, hint: str) -> BadYaml:
        return BadYaml(name, first_line + (mark.line if mark else 0), problem, hint)

    def build(node: yaml.Node, path: Path) -> Any:
        nonlocal size
        document.nodes[path] = node
        size += len(node.value) + (len(str(path[-1])) if path else 0)
        if len(path) > MAX_DEPTH or len(document.nodes) > MAX_NODES or size > MAX_BYTES:
            problem = f"aliases expand past {MAX_NODES} values, {MAX_DEPTH} levels or 1 MiB"
            raise refuse(node.start_mark, problem, "Write the values out, without aliases.")
        if isinstance(node, yaml.ScalarNode):
            is_null = not node.style and node.value in ("", "~", "null", "Null", "NULL")
            return None if is_null else node.value
        if isinstance(node, yaml.SequenceNode):
            return [build(item, (*path, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise refuse(key.start_mark, "a key must be plain text", "Put the value in quotes.")
            if key.value in mapping:
                raise refuse(key.start_mark, f"`{key.value}` appears twice", "Keep one of them.")
            mapping[key.value] = build(item, (*path, key.value))
        return mapping

    if len(text) > MAX_BYTES:
        raise refuse(None, f"the YAML is larger than {MAX_BYTES // 1024} KiB", "Shorten it.")
    try:
        depth = 0
        for event in yaml.parse(text, _LOADER):  # the composer recurses, so measure first
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise refuse(event.start_mark, f"nested more than {MAX_DEPTH} deep", "Flatten it.")
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        hint = (
            "Put quotes around a value that holds `: ` or starts with `*`, and indent with spaces."
        )
        if "nesting depth" in problem:  # libyaml's scanner reads ahead, and may get there first
            problem, hint = f"nested more than {MAX_DEPTH} deep", "Flatten it."
        raise refuse(
            getattr(error, "problem_mark", None), f"invalid YAML, {problem}", hint
        ) from None
    document.value = None if root is None else build(root, ())
    return document


def flow(value: object) -> str:
    """A value as YAML on one line, with any text quoted so that it stays text.

    JSON is YAML, once the characters that YAML forbids or takes for line ends are escaped too.
    """
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def split_front_matter(text: str, name: str) -> tuple[Document | None, str]:
    """A Markdown file's front matter, if it has any, and the text after it."""
    if not (found := _FRONT_MATTER.match(text)):
        if text.lstrip().partition("\n")[0].rstrip() == "---":
            raise BadYaml(name, 1, "the front matter is never closed", "End it with a `---` line.")
        return None, text
    document = load(found[1], name, first_line=text.count("\n", 0, found.start(1)) + 1)
    if document.value is None:
        document.value = {}
    if not isinstance(document.value, dict):
        raise BadYaml(name, 2, "front matter must be `key: value` lines", "Fix it or remove it.")
    return document, text[found.end() :]
