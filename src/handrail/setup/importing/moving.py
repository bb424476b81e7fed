"""`import --move`: taking text out of a file only where each of its readers still gets it."""

from __future__ import annotations

import os
from collections.abc import Sequence

from handrail.core import globs
from handrail.core.errors import Refused
from handrail.core.paths import RULES
from handrail.documents import document, front_matter
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import READERS
from handrail.harnesses.readers import AGENTS, Reader
from handrail.rules import loading, outputs, projection
from handrail.setup.importing import sources
from handrail.setup.importing.rule_files import Taken
from handrail.setup.importing.sources import Source

_ORIGINS = "moved-from"
"""A rule's key for the files that it was moved out of, each with its own front matter."""


def readers_of(source: Source) -> list[Reader]:
    """Set up here or not: a colleague may use any of them."""
    kind = source.place.kind
    return [
        reader
        for reader in READERS.values()
        if globs.matches_any([*reader.files, *dict(reader.fallbacks)], kind)
        or any(os.path.dirname(name) == kind for name in reader.files if kind and "*" in name)
    ]


def move(plan: Plan, taken: Sequence[Taken], choice: projection.Choice) -> None:
    """Empty the sources, and put back each one that the projection does not make up for."""
    repo = plan.repo
    found = sources.find(repo)
    linked = {repo.relative(path) for path in found if repo.relative(path) != path}
    needed = linked | {path for one in taken for path in one.source.imports}
    before = {reader.id: _loaded(plan, reader) for reader in READERS.values()}
    needed |= {file.path for files in before.values() for file in files if file.imported_by}
    moved: list[tuple[Taken, bytes | None]] = []
    for one in taken:
        path = one.source.path
        if why := _why_it_stays(one.source, path != AGENTS and repo.relative(path) in needed):
            plan.note(f"{path} keeps its text: {why}.")
        else:
            moved.append((one, plan.read_bytes(path)))
            plan.write(path, outputs.only_region(plan.read(path) or "", path))
    while losses := _losses(plan, [one for one, _ in moved], choice, before):
        for one, original in moved:
            if why := losses.get(one.source.path, ""):
                plan.write(one.source.path, original)
                plan.note(f"{one.source.path} keeps its text: {why}.")
        moved = [(one, original) for one, original in moved if one.source.path not in losses]
    for one, _ in moved:
        if one.rule.source.startswith(f"{RULES}/"):
            data = plan.read_bytes(one.rule.source) or b""
            file = document.from_bytes(data, one.rule.source)
            origins = {_ORIGINS: _origins(file) | {one.source.path: one.source.head}}
            if file.front:
                plan.write(file.path, front_matter.change(data, file.path, origins))
            elif file.body == file.text:
                plan.write(file.path, front_matter.add(data, origins))


def restore(plan: Plan) -> None:
    """Give each moved rule back to the file that it came from, once Handrail's regions are gone."""
    for path in document.listed(plan.repo, RULES)[0]:
        file = document.read(plan.repo, path)
        for origin, head in _origins(file).items():
            # A cloned repository can name any path here, so only files of instructions are written.
            if plan.repo.relative(origin) != origin or not sources.is_instructions(origin):
                continue
            if plan.read_bytes(origin):
                plan.note(f"{origin} has new text, so its old text stays in {path}.")
            else:
                plan.write(origin, head + file.body.lstrip("\n"))


def _origins(file: document.Document) -> dict[str, str]:
    listed = file.front.get(_ORIGINS)
    pairs = listed.items() if isinstance(listed, dict) else ()
    return {path: head if isinstance(head, str) else "" for path, head in pairs}


def _why_it_stays(source: Source, is_needed: bool) -> str:
    if is_needed:
        return "another file links to it or imports it"
    if source.load != "always":
        return "its harness loads it only when it is asked for"
    if source.place.base != ".":
        return "an agent that is started in its folder would lose it"
    if not source.place.kind:
        return ""
    if source.place.kind in sources.PERSONAL or not readers_of(source):
        return "Handrail writes no rules in its place"
    if source.scope and source.imports:
        return "its imports work only from there"
    return ""


def _losses(
    plan: Plan,
    moved: Sequence[Taken],
    choice: projection.Choice,
    before: dict[str, list[loading.Loaded]],
) -> dict[str, str]:
    """By source: why an agent would have less than it had."""
    trial = plan.copy()
    try:
        done = projection.sync(trial, READERS, choice)
    except Refused:
        return {one.source.path: "the rules cannot be written for the agents" for one in moved}
    if done.local:
        return {one.source.path: "this set-up is local, and others need it" for one in moved}
    after = {reader.id: _loaded(trial, reader) for reader in READERS.values()}
    losses = {}
    for source, rule, _ in moved:
        places = done.layout.placed.get(rule.id, [])
        if not any(place in done.layout.outputs for place in places):
            losses[source.path] = f"rule `{rule.id}` is not given to the agents in full"
        for reader in readers_of(source):
            has = {plan.repo.relative(file.path) for file in after[reader.id]}
            imported = {f.path for f in before[reader.id] if f.imported_by == source.path}
            in_agents = AGENTS in places and plan.repo.relative(AGENTS) in has
            in_folder = any(folder.file(rule.id) in places for folder in reader.rule_folders)
            if not (in_agents or in_folder) or {*map(plan.repo.relative, imported)} - has:
                is_served = reader in done.readers
                advice = "" if is_served else f" without `handrail init --harness {reader.id}`"
                losses.setdefault(source.path, f"{reader.id} would not get all of it{advice}")
    return losses


def _loaded(plan: Plan, reader: Reader) -> list[loading.Loaded]:
    def read(path: str) -> str | None:
        data = None if os.path.isdir(plan.repo.path(path)) else plan.read_bytes(path)
        return None if data is None else data.decode("utf-8-sig", "replace")

    return loading.loads(plan.repo, reader, read)
