"""Changing keys in `handrail.toml` while the user's comments, order and layout stay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tomlkit

from handrail.core import config
from handrail.core.changes import Plan
from handrail.core.regions import newline_of
from handrail.core.repo import CONFIG


def put(plan: Plan, keys: Sequence[str], value: Any, name: str = CONFIG) -> None:
    """Plan to set one key, or to delete it when `value` is None."""
    text = plan.read(name) or ""
    config.parse({name: text})
    document = tomlkit.parse(text)
    table: Any = document
    for depth, key in enumerate(keys[:-1]):
        if key not in table:
            if value is None:
                return
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            keys = keys[: depth + 1]
            break
        table = table[key]
    if table.get(keys[-1]) == value:
        return
    if value is None:
        del table[keys[-1]]
    else:
        table[keys[-1]] = value
    changed = tomlkit.dumps(document)
    if newline_of(text) == "\r\n":
        changed = changed.replace("\r\n", "\n").replace("\n", "\r\n")
    config.parse({name: changed})
    plan.write(name, changed)
