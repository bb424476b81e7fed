"""The user's settings, then `handrail.toml`, then `handrail.local.toml`: reading and checking."""

from __future__ import annotations

import difflib
import json
import os
import re
import tomllib
from typing import Any

import msgspec
import msgspec.inspect
from msgspec.structs import astuple, replace

from handrail.core import files, state, strings, user_settings
from handrail.core.config_schema import FORMAT, Config, Policies
from handrail.core.errors import BadConfig, Refused
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.core.version import VERSION

SIZE_LIMIT = 256 * 1024
USER_TABLES = ("policies", "goals", "turns", "notify", "journal", "chat", "brief", "local")
"""What the user's own file may hold: how Handrail treats them, and nothing of a project."""
_STRICTNESS = ("off", "default-branch", "ask", "deny")


def load(repo: Repo) -> Config:
    if repo.planned_config is not None:
        return parse(repo.planned_config)
    own = _user_texts()
    config = parse(own | _texts({name: repo.path(name) for name in (CONFIG, LOCAL_CONFIG)}))
    return restrain(config, parse(own)) if user_settings.outrank(repo) else config


def of_user() -> Config:
    return parse(_user_texts())


def restrain(config: Config, own: Config) -> Config:
    """A repository's settings with the user's own tables, but for what it makes stricter.

    Its workspace id is dropped: any repository can name another's, and would get that one's memory.
    """
    modes = zip(astuple(config.policies), astuple(own.policies), strict=True)
    strictest = (max(pair, key=_STRICTNESS.index) for pair in modes)
    policies = dict(zip(own.policies.__struct_fields__, strictest, strict=True))
    chat = replace(
        own.chat,
        enabled=own.chat.enabled and config.chat.enabled,
        cross_harness=own.chat.cross_harness and config.chat.cross_harness,
    )
    tables = {name: getattr(own, name) for name in USER_TABLES}
    tables |= {"policies": Policies(**policies), "chat": chat}
    return replace(config, workspace="", **tables)


def set_aside(repo: Repo, workspace: str) -> list[str]:
    """What setting this clone up would put in force, each as `policies.push = "off"`.

    `workspace` is the id that it uses now.
    """
    paths = {name: repo.path(name) for name in (CONFIG, LOCAL_CONFIG)}
    wanted = parse(_user_texts() | _texts(paths))
    in_force = restrain(wanted, of_user()) if user_settings.outrank(repo) else wanted
    then, now = map(msgspec.to_builtins, (wanted, in_force))
    found = [
        strings.one_line(f"{table}.{key} = {json.dumps(value)}", 120)
        for table in USER_TABLES
        for key, value in then[table].items()
        if value != now[table][key]
    ]
    if wanted.workspace not in ("", workspace):
        found.append(f'workspace = "{wanted.workspace}" (the memory of every clone with that id)')
    return found


def _user_texts() -> dict[str, str]:
    path = user_settings.file()
    texts = _texts({path: path})
    if others := [key for key in table_of(path, texts.get(path, "")) if key not in USER_TABLES]:
        raise BadConfig(
            "config-invalid",
            f"{path}:{_line_of(texts[path], others[:1])}: {others[0]}: no such table in this file.",
            hint=f"It takes {', '.join(USER_TABLES)}. The rest goes in a project's {CONFIG}.",
        )
    return texts


def _texts(paths: dict[str, str]) -> dict[str, str]:
    """The text of each file that exists, by its name."""
    texts = {}
    for name, path in paths.items():
        if os.path.exists(path):
            try:
                texts[name] = files.read_text(path, SIZE_LIMIT)
            except Refused as error:
                raise BadConfig(error.code, error.message, hint=error.hint) from None
            except OSError as error:
                message, hint = f"{name} cannot be read: {error.strerror}.", "Make it readable."
                raise BadConfig("config-unreadable", message, hint=hint) from None
    return texts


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
    hint = "Correct the value, or delete the key to use its default."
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
