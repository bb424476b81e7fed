"""One section of a shared settings file, in a form that ignores comments and layout."""

from __future__ import annotations

import configparser
import json
import tomllib

from handrail.core import files
from handrail.core.errors import HandrailError


def read(path: str, name: str) -> str | None:
    """None when the file or the section is absent. A file that cannot be parsed counts whole."""
    try:
        text = files.read_text(path)
    except (OSError, HandrailError):
        return None
    return of_text(path, text, name)


def of_text(path: str, text: str, name: str) -> str | None:
    try:
        value = _section(path, text, name)
    except (ValueError, RecursionError, configparser.Error):
        return text
    return None if value is None else json.dumps(value, sort_keys=True, default=str)


def _section(path: str, text: str, name: str) -> object:
    if path.endswith((".ini", ".cfg")):
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return dict(parser[name]) if parser.has_section(name) else None
    value: object = tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
