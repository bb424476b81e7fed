"""`handrail.toml`, with `handrail.local.toml` over it: the schema, reading and checking."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from typing import Any

import msgspec
import msgspec.inspect

from handrail.core import files, state, strings
from handrail.core.config_schema import FORMAT, Config
from handrail.core.errors import BadConfig, Refused
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.core.version import VERSION

SIZE_LIMIT = 256 * 1024


def load(repo: Repo) -> Config:
    if repo.planned_config is not None:
        return parse(repo.planned_config)
    texts = {}
    for name in (CONFIG, LOCAL_CONFIG):
        if os.path.exists(repo.path(name)):
            try:
                texts[name] = files.read_text(repo.path(name), SIZE_LIMIT)
            except Refused as error:
                raise BadConfig(error.code, error.message, hint=error.hint) from None
            except OSError as error:
                message, hint = f"{name} cannot be read: {error.strerror}.", "Make it readable."
                raise BadConfig("config-unreadable", message, hint=hint) from None
    return parse(texts)


def parse(texts: dict[str, str]) -> Config:
    """Combine files, given by name, each later one overriding the ones before."""
    merged: dict[str, Any] = {}
    config = Config()
    for name, text in texts.items():
        merged = _merge(merged, table_of(name, text))
        _refuse_newer(name, merged)
        try:
            config = msgspec.convert(merged, Config)
        except msgspec.ValidationError as error:
            raise _explain(name, text, str(error)) from None
    return config


def table_of(name: str, text: str) -> dict[str, Any]:
    """One file's keys as they were typed, whatever its line ends."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        table = tomllib.loads(text)
        msgspec.to_builtins(table)  # dotted keys nest deeper than the cache could hold
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+), column (\d+)", str(error))
        rest = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :] if at else ""
        raise BadConfig(
            "config-syntax",
            f"{name} is not valid TOML: {error}.",
            hint=strings.stumbling_block(rest)
            or 'Fix that line. Text needs straight quotes, as in push = "ask".',
        ) from None
    return table


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    def both_tables(key: str) -> bool:
        return isinstance(base.get(key), dict) and isinstance(over[key], dict)

    return base | {k: _merge(base[k], v) if both_tables(k) else v for k, v in over.items()}


def _refuse_newer(name: str, values: dict[str, Any]) -> None:
    """Checked before the keys are, since a newer Handrail may know keys that this one does not."""

    def numbers(version: object) -> list[int]:
        return [*map(int, re.findall(r"\d{1,9}", str(version))), 0, 0, 0][:3]

    if isinstance(found := values.get("version"), int):
        state.refuse_newer(name, found, FORMAT)
    if numbers(wanted := values.get("requires", "")) > numbers(VERSION):
        raise BadConfig(
            "config-requires",
            f"{name} requires Handrail {wanted}, and this is {VERSION}.",
            hint="Upgrade Handrail.",
        )


def _explain(name: str, text: str, problem: str) -> BadConfig:
    problem, _, location = problem.partition(" - at `$")
    keys = re.findall(r"\.([\w-]+)|\[(?:\.\.\.|\d+)\]", location)
    expected = _type_at(keys)
    hint = "See docs/configuration.md for the values that this key takes."
    if unknown := re.search(r"unknown field `(.*)`", problem):
        known = [field.encode_name for field in getattr(expected, "fields", ())]
        close = difflib.get_close_matches(unknown[1], known, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else f"The keys here are {', '.join(known)}."
        keys, problem = [*keys, unknown[1]], "no such key"
    elif isinstance(expected, msgspec.inspect.LiteralType):
        hint = "Use one of " + ", ".join(f'"{value}"' for value in expected.values) + "."
    named = [key for key in keys if key]
    return BadConfig(
        "config-invalid",
        f"{name}:{_line_of(text, named)}: {'.'.join(named)}: {problem}.",
        hint=hint,
    )


def _type_at(keys: list[str]) -> msgspec.inspect.Type:
    """The schema at a path, in which an empty key stands for any item of a list or table."""
    node: Any = msgspec.inspect.type_info(Config)
    for key in keys:
        fields = {field.encode_name: field.type for field in getattr(node, "fields", ())}
        node = fields.get(key) or getattr(node, "value_type", getattr(node, "item_type", node))
        options = getattr(node, "types", ())
        node = next((option for option in options if hasattr(option, "fields")), node)
    return node  # type: ignore[no-any-return]


def _line_of(text: str, keys: list[str]) -> int:
    position = 0
    for key in keys:
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-])({re.escape(key)})[\"']?\s*[=.\]]", re.MULTILINE)
        if found := pattern.search(text, text.rfind("\n", 0, position) + 1):
            position = found.start(1)
    return text.count("\n", 0, position) + 1
