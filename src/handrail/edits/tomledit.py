"""Changing keys in `handrail.toml` while the user's comments, order and layout stay."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import tomlkit

from handrail.core import config
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.edits.changes import Plan
from handrail.edits.regions import newline_of

_DISABLED_TABLE = re.compile(r"\s*#\s*\[[\w.-]+\]\s*(#|$)")


def put(plan: Plan, keys: Sequence[str], value: object, name: str = CONFIG) -> None:
    """Plan to set one key, or to delete it when `value` is None."""
    stored = plan.read(name) or ""
    text = re.sub(r"\r\n?", "\n", stored)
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
    changed = (_keep_comments if value is None else _above_comments)(text, tomlkit.dumps(document))
    config.parse({name: changed})
    plan.write(name, changed.replace("\n", newline_of(stored)))


def _above_comments(before: str, after: str) -> str:
    """tomlkit adds lines between the next table and its comment. Move them above the comment.

    They go above a table that is commented out too, or restoring it would take them in.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    at = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    added = new[at : at + len(new) - len(old)]
    if not added or new != [*old[:at], *added, *old[at:]]:
        return after
    start = at
    while start and old[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    disabled = [n for n in range(start, at) if _DISABLED_TABLE.match(old[n])]
    if disabled and not "".join(added).lstrip().startswith("["):
        at = disabled[0]
    elif not "".join(old[at:]).lstrip().startswith("["):
        return after
    while at and old[at - 1].lstrip().startswith("#"):
        at -= 1
    while at and not old[at - 1].strip():
        at -= 1
    lines = "".join(added).strip("\n") + "\n"
    gap_above = "\n" if at and lines.startswith("[") else ""
    return "".join([*old[:at], gap_above, lines, "\n" if old[at].strip() else "", *old[at:]])


def _keep_comments(before: str, after: str) -> str:
    """tomlkit deletes a table with the comments below it, and leaves the gap above it."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    at = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
    end = at + len(old) - len(new)
    if end == at or new != [*old[:at], *old[end:]]:
        return after
    while end > at and old[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    if at and not old[at - 1].strip() and not "".join(old[end : end + 1]).strip():
        at -= 1
    return "".join([*old[:at], *old[end:]])


def assume(plan: Plan) -> None:
    """Make the rest of the plan see the configuration as it will be once the plan is applied."""
    texts = {name: plan.read(name) for name in (CONFIG, LOCAL_CONFIG)}
    plan.repo.planned_config = {name: text for name, text in texts.items() if text is not None}

    def return_to_disk() -> None:
        plan.repo.planned_config = None

    plan.then(return_to_disk)
