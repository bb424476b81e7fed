"""Registering `handrail mcp` with each harness."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Iterator, Mapping

from handrail.core import extras, settings
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.edits import jsonc, regions
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import HARNESSES, HOOKS, MCP_CONFIGS
from handrail.harnesses.model import McpConfig
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions

NAME = "handrail"


def _is_ours(entry: object) -> bool:
    """Whether it starts our server, whatever else the user has set in it."""
    if not isinstance(entry, dict):
        return False
    started = (entry.get("command"), entry.get("args"))
    return started in (("handrail", ["mcp"]), (["handrail", "mcp"], None))


def _entry(plan: Plan, path: str, key: str) -> object:
    text = plan.read(path)
    if not path.endswith(".toml"):
        return jsonc.Document(text, path).get([key, NAME])
    try:
        servers = tomllib.loads(text or "").get(key)
    except tomllib.TOMLDecodeError as error:
        hint = "Fix that line, then run this again. The file was not changed."
        raise Refused("bad-toml", f"{path} is not valid TOML: {error}.", hint=hint) from None
    return servers.get(NAME) if isinstance(servers, dict) else None


def install(plan: Plan, options: SetupOptions) -> None:
    refresh(plan)
    if not options.mcp:
        return
    for harness in options.harnesses:
        if config := MCP_CONFIGS.get(harness):
            for folder in ("", *(() if HOOKS[harness].searches_upwards else options.packages)):
                paths = [os.path.join(folder, file) for file in config.files]
                _add(plan, next((p for p in paths if plan.read_bytes(p)), paths[-1]), config)
        else:
            plan.note(f"{HARNESSES[harness].title}: add `handrail mcp` in its own MCP settings.")
    if lack := extras.missing("mcp", "mcp"):
        plan.note(f"The MCP server cannot start yet. {lack.message} {lack.hint}")


def refresh(plan: Plan) -> None:
    """Give a table of ours the keys that are new since it was written. Its other lines stay."""
    configs = {config.key: config for config in MCP_CONFIGS.values()}
    for path, key in _registered(plan):
        text = plan.read(path) or ""
        if path.endswith(".toml") and (table := regions.body(text, regions.HASH, path)):
            present = tomllib.loads(text)[key][NAME]
            new = {k: v for k, v in configs[key].entry.items() if k.split(".")[0] not in present}
            if new and table.count("\n[") == 0:
                table = "\n".join([table.rstrip("\n"), *_toml_lines(new)])
                plan.write(path, regions.put(text, table, regions.HASH, path))


def _toml_lines(entry: Mapping[str, object]) -> list[str]:
    return [f"{key} = {json.dumps(value, separators=(',', ':'))}" for key, value in entry.items()]


def _add(plan: Plan, path: str, config: McpConfig) -> None:
    if (present := _entry(plan, path, config.key)) is not None:
        if not _is_ours(present):
            plan.skip(path, f"it has a server of your own named `{NAME}`")
    elif path.endswith(".toml"):
        table = "\n".join([f"[{config.key}.{NAME}]", *_toml_lines(config.entry)])
        text = regions.put(plan.read(path) or "", table, regions.HASH, path)
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            plan.skip(path, f"`{config.key}` is written inline, so add `handrail mcp` by hand")
        else:
            plan.write(path, text)
    else:
        document = jsonc.Document(plan.read(path), path)
        document.put([config.key, NAME], dict(config.entry))
        plan.write(path, document.text)


def _registered(plan: Plan) -> Iterator[tuple[str, str]]:
    """Each file that holds our entry, with the key that it is under."""
    folders = ("", *settings.last_good(plan.repo)[0].packages)
    places = {
        os.path.join(folder, file): config.key
        for config in MCP_CONFIGS.values()
        for file in config.files
        for folder in folders
    }
    for path, key in places.items():
        if plan.repo.relative(path) and f'"{NAME}"'.encode() in (plan.read_bytes(path) or b""):
            try:
                if _is_ours(_entry(plan, path, key)):
                    yield path, key
            except HandrailError as error:
                plan.skip(path, f"{error.message} Remove the `{NAME}` server by hand.")


def remove(plan: Plan) -> None:
    for path, key in _registered(plan):
        text = plan.read(path) or ""
        if not path.endswith(".toml"):
            document = jsonc.Document(text, path)
            document.remove([key, NAME], prune=True)
            plan.write(path, None if document.text.strip() == "{}" else document.text)
        elif _is_only_change(text, rest := regions.remove(text, regions.HASH, path), key):
            plan.write(path, rest or None)
        else:
            plan.skip(path, f"you have edited around `[{key}.{NAME}]`, so remove it by hand")


def _is_only_change(before: str, after: str, key: str) -> bool:
    """A key typed below our table would pass to the table above it once ours is gone."""
    expected = tomllib.loads(before)
    del expected[key][NAME]
    try:
        return {key: {}} | tomllib.loads(after) == expected
    except tomllib.TOMLDecodeError:
        return False


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    if not (paths := [path for path, _ in _registered(Plan(repo, "doctor"))]):
        return
    if lack := extras.missing("mcp", "mcp"):
        yield Fault.new("error", lack.code, f"No MCP server. {lack.message}", lack.hint, paths[0])
    else:
        yield Healthy("mcp", f"The MCP server is registered in {', '.join(paths)}.")
