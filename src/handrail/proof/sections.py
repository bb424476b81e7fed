"""Sections of a TOML, INI or JSON settings file: what one says, and moving it between versions."""

from __future__ import annotations

import configparser
import io
import json
import tomllib
from collections.abc import Sequence

from handrail.core import files
from handrail.core.errors import HandrailError

Table = dict[str, object]
"""A settings file of any tool, or a table in one."""

_INI = (".ini", ".cfg")
_UNPARSABLE = (ValueError, RecursionError, configparser.Error)


def has_sections(path: str) -> bool:
    return path.endswith((".toml", ".json", *_INI))


def read(path: str, name: str) -> str | None:
    """As `of_text`, and None for a file that cannot be read."""
    try:
        text = files.read_text(path)
    except (OSError, HandrailError):
        return None
    return of_text(path, text, name)


def of_text(path: str, text: str, name: str) -> str | None:
    """A section without its comments and layout, or None if it is absent.

    A file that cannot be parsed counts whole. Running goals hold digests of the result.
    """
    try:
        value = _get(_parse(path, text), _route(path, name))
    except _UNPARSABLE:
        return text
    if path.endswith(_INI) and isinstance(value, dict):
        value = {key.lower(): inner for key, inner in value.items()}
    return None if value is None else json.dumps(value, sort_keys=True, default=str)


def graft(path: str, names: Sequence[str], source: bytes, into: bytes) -> bytes:
    """`into`, with the named sections as `source` has them. Layout and comments may be lost.

    A file that cannot be parsed counts whole, so the result is then `source`.
    """
    try:
        giver, taker = _table(path, source), _table(path, into)
    except _UNPARSABLE:
        return source
    routes = [_route(path, name) for name in names]
    differing = [keys for keys in routes if _get(giver, keys) != _get(taker, keys)]
    for keys in differing:
        _put(taker, keys, _get(giver, keys))
    return _dump(path, taker).encode() if differing else into


def _route(path: str, name: str) -> list[str]:
    return [name] if path.endswith(_INI) else name.split(".")


def _parse(path: str, text: str) -> object:
    if not path.endswith(_INI):
        return tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
    parser = _ini()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _table(path: str, data: bytes) -> Table:
    text = data.decode("utf-8-sig")
    table = _parse(path, text) if text else {}
    if not isinstance(table, dict):
        raise ValueError(path)
    return table


def _dump(path: str, table: Table) -> str:
    if path.endswith(".toml"):
        import tomlkit  # slow to load, and a stop only reads

        return tomlkit.dumps(table)
    if not path.endswith(_INI):
        return json.dumps(table, indent=2)
    parser, text = _ini(), io.StringIO()
    parser.read_dict({name: keys for name, keys in table.items() if isinstance(keys, dict)})
    parser.write(text)
    return text.getvalue()


class _CaseKeeping(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _ini() -> configparser.ConfigParser:
    return _CaseKeeping(interpolation=None, strict=False)


def _get(value: object, keys: list[str]) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _put(table: Table, keys: list[str], value: object) -> None:
    first, *rest = keys
    if rest:
        inner = table.get(first)
        table[first] = inner = inner if isinstance(inner, dict) else {}
        _put(inner, rest, value)
    elif value is None:
        table.pop(first, None)
    else:
        table[first] = value
