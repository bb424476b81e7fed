"""Front matter: reading sloppy ones, writing, and changing keys while every other byte stays."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from handrail.core import files, yamlio
from handrail.core.errors import Refused
from handrail.edits.regions import newline_of
from handrail.formatting import json_text

_BOM = b"\xef\xbb\xbf"
_WORD = re.compile(r"(?:[A-Za-z_]|\.\./|\d{4}-\d\d-\d\d-)[\w./@+-]*", re.ASCII)
_KEYWORDS = ("true", "false", "yes", "no", "on", "off", "null", "y", "n")
_ALWAYS_QUOTED = ("title", "summary", "description")
_LINE = re.compile(r"[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])|.+", re.S)


class Bare(str):
    """A value that is already YAML, such as a date or a keyword. Never a user's text."""


class Bullets(list[object]):
    """A list that is written with an item on each line."""


def loosely(text: str, name: str) -> tuple[dict[str, object], str]:
    """Another tool's front matter, and the body. Agents read `globs: *.ts`, which is not YAML.

    Each key is read alone, and a value that YAML cannot read is the text that was typed.
    """
    if (found := yamlio.FRONT_MATTER.match(text)) is None:
        return {}, yamlio.split_front_matter(text, name)[1]
    entries = re.findall(r"^([\w-]+)[ \t]*:(.*(?:\n(?![\w-]+[ \t]*:).*)*)", found[1], re.M)
    if not entries and found[1].strip():
        return {}, text  # prose between two horizontal lines
    return {key: _loose_value(typed) for key, typed in entries}, text[found.end() :]


def _loose_value(typed: str) -> object:
    first, *rest = (line.strip() for line in typed.split("\n"))
    with contextlib.suppress(yamlio.BadYaml):
        read = yamlio.load(f"key: {typed}", "").value["key"]
        if not (isinstance(read, dict) and first):
            return read
    rest = [line for line in rest if line and not line.startswith("#")]
    if not first and all(line.startswith("-") for line in rest):
        return [line[1:].strip() for line in rest]
    return " ".join([first, *rest]).strip()


def render(front: Mapping[str, object], body: str) -> str:
    """A file's text, with a blank line after the front matter."""
    return f"{header(front)}\n{body}"


def header(front: Mapping[str, object], newline: str = "\n") -> str:
    """Text is quoted, a list takes one line if it fits, and a mapping is indented."""
    return "".join(line + newline for line in ("---", *_lines(front), "---"))


def quoted_if_needed(text: str) -> str:
    """Text for `header`, which has quotes only where YAML would misread it."""
    dumped = yaml.safe_dump(text, allow_unicode=True, width=sys.maxsize)
    return Bare(dumped.removesuffix("...\n").rstrip("\n")) if text.isprintable() else text


def _lines(value: Mapping[str, object] | Bullets) -> list[str]:
    lines = []
    pairs = value.items() if isinstance(value, Mapping) else [(None, item) for item in value]
    for key, item in pairs:
        label = "-" if key is None else f"{_scalar(_bare_if_word(key))}:"
        if isinstance(item, list) and json_text.width(f"{label} {_scalar(item)}") > json_text.WIDTH:
            item = Bullets(item)
        if not (item and isinstance(item, Mapping | Bullets)):
            lines.append(f"{label} {_scalar(item)}".rstrip(" "))
        elif key is None:
            first, *rest = _lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        else:
            lines += [label, *(f"  {line}" for line in _lines(item))]
    return lines


def _scalar(value: object) -> str:
    is_bare = isinstance(value, Bare) and "".join(value.splitlines()) == value
    return str(value) if is_bare else yamlio.flow(value)


def _bare_if_word(text: str) -> str:
    return Bare(text) if _WORD.fullmatch(text) and text.lower() not in _KEYWORDS else text


def _in_blocks(value: object, key: str = "") -> object:
    """The style of `add` and `change`: every list in bullets, and single words unquoted."""
    if isinstance(value, Mapping):
        return {name: _in_blocks(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return Bullets(map(_in_blocks, value))
    return _bare_if_word(value) if isinstance(value, str) and key not in _ALWAYS_QUOTED else value


def _present(fields: Mapping[str, object]) -> dict[str, object]:
    return {
        k: _in_blocks(value, k) for k, value in fields.items() if value not in (None, "", [], {})
    }


def _block(fields: Mapping[str, object], newline: str) -> str:
    return "".join(line + newline for line in _lines(_present(fields)))


def add(data: bytes, fields: Mapping[str, object]) -> bytes:
    """Put front matter before a body, in its line ends. Empty values are left out."""
    newline = newline_of(data.decode(errors="replace"))
    front = header(_present(fields), newline) + newline
    return _BOM * data.startswith(_BOM) + front.encode() + data.removeprefix(_BOM)


def _parsed(data: bytes, name: str) -> tuple[yamlio.Document, str, str]:
    """The front matter, the text that holds it, and the body."""
    text = files.decode(data, name)
    if "\r" in text and "\n" not in text:
        raise Refused(
            "old-line-ends",
            f"The lines of {name} end in a carriage return alone, so it cannot be changed safely.",
            hint="Save it with LF or CRLF line ends.",
        )
    document, body = yamlio.split_front_matter(text, name)
    if document is None or not document.value:
        raise Refused(
            "legacy-file",
            f"{name} has no front matter.",
            hint="Add it with `handrail work reconcile --all --migrate`.",
        )
    return document, text[: len(text) - len(body)], body


def read(data: bytes, name: str) -> dict[str, Any]:
    """The fields, in a form that `change` writes back with their types unchanged."""

    def build(node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {key.value: build(item) for key, item in node.value}
        if isinstance(node, yaml.SequenceNode):
            return [build(item) for item in node.value]
        is_bare = isinstance(node, yaml.ScalarNode) and not node.style and "\n" not in node.value
        return Bare(node.value) if is_bare else node.value

    return dict(build(_parsed(data, name)[0].nodes[()]))


def change(data: bytes, name: str, fields: Mapping[str, object], body: str | None = None) -> bytes:
    """Set top-level keys; an empty value removes its key. Only `body` replaces the body."""
    document, front, old_body = _parsed(data, name)
    newline, lines = newline_of(front), _LINE.findall(front)
    starts = {
        key.value: document.first_line - 1 + key.start_mark.line
        for key, _ in document.nodes[()].value
    }
    closing = len(lines) - 1
    for (key, start), end in zip(
        starts.items(), [*list(starts.values())[1:], closing], strict=True
    ):
        while end > start + 1 and lines[end - 1].lstrip(" ")[:1] in "#\r\n":
            end -= 1  # comments and blank lines before the next key are not this one's
        if key in fields and end > start:
            lines[start:end] = [_block({key: fields[key]}, newline), *[""] * (end - start - 1)]
    lines.insert(closing, _block({k: v for k, v in fields.items() if k not in starts}, newline))
    text = "".join(lines) + (old_body if body is None else f"\n{body}".replace("\n", newline))
    changed = _BOM * data.startswith(_BOM) + text.encode()
    _require_rest_unchanged(document.value, changed, name, set(fields))
    return changed


def _require_rest_unchanged(
    before: Mapping[str, object], data: bytes, name: str, keys: set[str]
) -> None:
    """Keys that share a line, or lean on each other's anchors, cannot be changed one by one."""
    try:
        after = _parsed(data, name)[0].value
    except Refused:
        after = {}
    if any(after.get(key) != before[key] for key in before.keys() - keys):
        raise Refused(
            "unusual-front-matter",
            f"The front matter of {name} cannot be changed safely.",
            hint="Write it as one unindented `key: value` per line, without YAML anchors.",
        )
