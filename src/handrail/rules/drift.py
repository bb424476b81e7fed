"""Findings about the projection: whether the files match the rules, and who loads what."""

from __future__ import annotations

import os
from collections.abc import Iterator

from handrail.core.errors import Refused
from handrail.core.paths import CONFIG, LOCK, PACKS
from handrail.core.problems import Problem
from handrail.edits import regions
from handrail.edits.changes import Plan
from handrail.harnesses.readers import AGENTS
from handrail.rules import catalogue, loading, lock, outputs, render, rule
from handrail.rules.findings import Code
from handrail.rules.loading import join
from handrail.rules.projection import Choice, Projection, Readers

SIMT_MARKERS = [
    regions.Markers(form.format(f"{name}:begin"), form.format(f"{name}:end"))
    for name in ("simt", "simt-dev")
    for form in ("<!-- {} -->", "# {}")
]
_SYNC = "Run `handrail sync --yes`."


def findings(
    plan: Plan, known: Readers, found: catalogue.Catalogue, *, frozen: bool
) -> Iterator[Problem]:
    for problem in found.problems:
        yield Code.RULE_INVALID.error(problem.source, problem.problem, problem.hint, problem.line)
    yield from _packs(plan, found)
    yield from _names(found, known)
    try:
        locked = lock.read(plan)
    except lock.Damaged as error:
        yield Code.LOCK_INVALID.error(LOCK, error.message, error.hint)
        return
    if frozen and not (locked and locked.inputs):
        yield Code.LOCK_MISMATCH.error(LOCK, "no projection has been locked")
    has_rules = any(one.source != catalogue.BUILT_IN for one in found.active)
    if found.problems or not ((locked and locked.inputs) or has_rules):
        return
    projection = Projection(plan, known, Choice(detect=False))
    try:
        yield from _regions(projection)
        yield from advice(projection)
    except Refused as error:
        file = error.message.partition(" has ")[0].partition(":")[0]
        yield Code.REGION_INVALID.error(file, error.message, error.hint)
        return
    if frozen and locked and locked.inputs and not projection.is_locked():
        detail = "it was not made from the present rules and settings"
        yield Code.LOCK_MISMATCH.error(LOCK, detail, identity=projection.new_lock().inputs)


def _packs(plan: Plan, found: catalogue.Catalogue) -> Iterator[Problem]:
    for name, pin in found.settings.packs.items():
        if detail := lock.pack_mismatch(plan, name, pin.digest):
            yield Code.PACK_DIGEST_MISMATCH.error(f"{PACKS}/{name}", detail)


def _names(found: catalogue.Catalogue, known: Readers) -> Iterator[Problem]:
    settings, ids = found.settings, {one.id for one in found.rules}
    unknown = [f"no harness `{name}`" for name in settings.harnesses if name not in known]
    if not found.problems:
        listed = (*settings.rules.enable, *settings.rules.disable)
        unknown += [f"no rule `{name}`" for name in listed if name not in ids]
    for what in unknown:
        yield Code.UNKNOWN_NAME.warning(CONFIG, f"there is {what}")


def _regions(projection: Projection) -> Iterator[Problem]:
    for path, output in projection.layout.outputs.items():
        if output.is_held_by(text := projection.plan.read(path)):
            continue
        now = outputs.present(text, path, head=bool(output.head))
        identity = lock.sha(f"{now}\0{output.content}")
        if projection.edited_by_hand(output):
            yield Code.DRIFT.error(path, "the region was edited by hand", identity=identity)
        else:
            detail = "the region is missing" if now is None else "the region is out of date"
            yield Code.DRIFT.error(path, detail, _SYNC, identity=identity)
    for path in projection.stale():
        yield Code.DRIFT.error(path, "the region is no longer needed", _SYNC)


def advice(projection: Projection) -> Iterator[Problem]:
    """Warnings: the projection is as good as the user's own files let it be."""
    yield from projection.layout.findings
    settings = projection.catalogue.settings.rules
    for one in projection.rules:
        for name in rule.unset_names(render.section(one, {}, settings.substitutions).text):
            detail = f"{{{{{name}}}}} has no value"
            yield Code.UNSET_SUBSTITUTION.warning(one.source, detail)
    for folder in projection.catalogue.stacks:
        if (path := join(folder, AGENTS)) in projection.layout.outputs:
            yield from _loading(projection, folder)
            text = projection.plan.read(path) or ""
            if any(regions.find(text, marks, path) for marks in SIMT_MARKERS[::2]):
                detail, remedy = "it also has a region from simt", "Run `handrail import --yes`."
                yield Code.UNMANAGED.warning(path, detail, remedy)


def _loading(projection: Projection, folder: str) -> Iterator[Problem]:
    plan, agents = projection.plan, join(folder, AGENTS)

    def read(path: str) -> str | None:
        data = None if os.path.isdir(plan.repo.path(path)) else plan.read_bytes(path)
        return None if data is None else data.decode("utf-8-sig", "replace")

    def flat(text: str) -> str:
        return " ".join(text.split())

    if not projection.layout.outputs[agents].is_held_by(read(agents)):
        return  # drift, which is reported as such
    region = flat(outputs.present(read(agents), agents) or "")
    for reader in projection.readers:
        loaded = loading.loads(plan.repo, reader, read, folder)
        ways = [file for file in loaded if region in flat(file.text)]
        if ways[1:]:
            file = next((way.imported_by for way in ways if way.imported_by), ways[-1].path)
            detail = f"{reader.id} loads the rules in {agents}, and again through this file"
            yield Code.LOADED_TWICE.warning(file, detail)
        rivals = [join(folder, name) for name in dict(reader.fallbacks).get(AGENTS, ())]
        rival = next((path for path in rivals if read(path) is not None), None)
        planned = any(join(folder, name) in projection.layout.outputs for name in reader.bridges)
        if rival and not ways and not planned:
            detail = f"{reader.id} reads this file in place of {agents}"
            how = f"Add the line @{AGENTS} to it." if reader.imports_in else "Remove or rename it."
            yield Code.NOT_LOADED.warning(rival, detail, how)
        yield from _own_files(projection, reader.id, loaded, agents)
        for name, others in reader.fallbacks:
            path = join(folder, name)
            hidden = others == (AGENTS,) and outputs.own_text(read(agents), agents) is None
            own = flat(outputs.own_text(read(path), path) or "") if hidden else ""
            if own and own != f"@{AGENTS}" and own not in region:
                detail = f"{reader.id} reads this file only while there is no {AGENTS}"
                remedy = f"Give its text to every agent: `handrail import --move {path}`."
                yield Code.NOT_LOADED.warning(path, detail, remedy)


def _own_files(
    projection: Projection, reader: str, loaded: list[loading.Loaded], agents: str
) -> Iterator[Problem]:
    """Hand-written files that still say what a rule now says."""
    placed = projection.layout.placed
    ours = [one for one in projection.rules if agents in placed.get(one.id, ())]
    for file in loaded:
        typed = " ".join((outputs.own_text(file.text, file.path) or "").split())
        for one in ours:
            if len(one.body) > 20 and " ".join(one.body.split()) in typed:
                detail = f"{reader} loads the text of rule `{one.id}` from this file too"
                remedy = "`handrail import --rules --move --yes` takes it out of the file."
                yield Code.LOADED_TWICE.warning(file.path, detail, remedy)
