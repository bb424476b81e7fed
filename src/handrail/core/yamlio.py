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

from handrail.core import strings
from handrail.core.errors import Refused

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_NODES = 50_000
"""Counted after aliases are expanded."""

Path = tuple[str | int, ...]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
FRONT_MATTER = re.compile(
    r"\A\s*+^---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S | re.M
)
_LINE_END = re.compile(r"\r\n|[\r\n\x85\u2028\u2029]")
_FALSE_SPACE = re.compile(r"[ -]*(?:[\w.-]+:)?([\xa0\u2000-\u200b\u202f\u2060\u3000\ufeff])")
"""A space that YAML takes for a letter, where the layout needs a real one."""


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
    lines = _LINE_END.split(text.removeprefix("\ufeff"))

    def refuse(mark: Any, problem: str, hint: str) -> BadYaml:
        return BadYaml(name, first_line + (mark.line if mark else 0), problem, hint)

    def require_real_spaces(node: yaml.ScalarNode) -> None:
        if node.style or node.value.isascii():
            return
        for number in range(node.start_mark.line, node.end_mark.line + 1):
            if found := _FALSE_SPACE.match(lines[number]):
                hint = strings.stumbling_block(found[1])
                raise BadYaml(name, first_line + number, "a space here is not a plain one", hint)

    def build(node: yaml.Node, path: Path) -> Any:
        nonlocal size
        document.nodes[path] = node
        size += len(node.value) + (len(str(path[-1])) if path else 0)
        if len(path) > MAX_DEPTH or len(document.nodes) > MAX_NODES or size > MAX_BYTES:
            problem = f"aliases expand past {MAX_NODES} values, {MAX_DEPTH} levels or 1 MiB"
            raise refuse(node.start_mark, problem, "Write the values out, without aliases.")
        if isinstance(node, yaml.ScalarNode):
            require_real_spaces(node)
            is_null = not node.style and node.value in ("", "~", "null", "Null", "NULL")
            return None if is_null else node.value
        if isinstance(node, yaml.SequenceNode):
            return [build(item, (*path, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise refuse(key.start_mark, "a key must be plain text", "Put the value in quotes.")
            require_real_spaces(key)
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
        elif overlooked := _overlooked(lines, error):
            number, hint = overlooked
            raise BadYaml(name, first_line + number, "invalid YAML", hint) from None
        raise refuse(
            getattr(error, "problem_mark", None), f"invalid YAML, {problem}", hint
        ) from None
    document.value = None if root is None else build(root, ())
    return document


def _overlooked(lines: list[str], error: yaml.YAMLError) -> tuple[int, str] | None:
    """The line and the hint for a cause that people do not see. The parser may stop a line late."""
    mark = getattr(error, "problem_mark", None)
    last = min(mark.line, len(lines) - 1) if mark else len(lines) - 1
    for number, line in enumerate(lines[: last + 1]):
        if line.startswith(("```", "~~~", "<<<<<<<")):
            return number, strings.stumbling_block(line)
        if found := _FALSE_SPACE.match(line):
            return number, strings.stumbling_block(found[1])
        if found := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", line):
            return number, f"That line has a control character (U+{ord(found[0]):04X}). Delete it."
    if mark and re.match(r"[ -]*\t", lines[last]):
        return last, "That line is indented with a tab. YAML needs spaces."
    if mark and (found := re.search(r"[:\[,-] *([\u2018\u201c])", lines[last])):
        return last, strings.stumbling_block(found[1])
    if mark and (hint := strings.typeset(lines[last][mark.column :][:1])):
        return last, hint
    return None


def flow(value: object) -> str:
    """A value as YAML on one line, with any text quoted so that it stays text.

    JSON is YAML, once the characters that YAML forbids or takes for line ends are escaped too.
    Quotes and spaces are as Prettier leaves them.
    """
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, dict) and value:
        return f"{{ {', '.join(f'{flow(key)}: {flow(item)}' for key, item in value.items())} }}"
    if isinstance(value, str) and '"' in value and "\\" not in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def split_front_matter(text: str, name: str) -> tuple[Document | None, str]:
    """A Markdown file's front matter, if it has any, and the text after it."""
    if not (found := FRONT_MATTER.match(text)):
        if text.lstrip().partition("\n")[0].rstrip() == "---":
            odd = re.search(r"^---[ \t]*([^\S \t\r\n])", text, re.M)
            hint = strings.stumbling_block(odd[1]) if odd else ""
            line = text.count("\n", 0, odd.start()) + 1 if odd else 1
            hint = hint or "End it with a `---` line."
            raise BadYaml(name, line, "the front matter is never closed", hint)
        return None, text
    document = load(found[1], name, first_line=text.count("\n", 0, found.start(1)) + 1)
    if document.value is None:
        document.value = {}
    if not isinstance(document.value, dict):
        raise BadYaml(name, 2, "front matter must be `key: value` lines", "Fix it or remove it.")
    return document, text[found.end() :]
