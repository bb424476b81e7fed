"""Planning to add, update and remove a repository's packs."""

from __future__ import annotations

import os
import tempfile
from typing import TypedDict

from handrail.core import config_schema, git, strings
from handrail.core.errors import Refused
from handrail.core.paths import PACKS
from handrail.documents import vendored_packs
from handrail.edits import tomledit
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import SKILL_FOLDERS
from handrail.rules import lock
from handrail.rules.catalogue import built_in, load, read_folder, team_settings
from handrail.skills import catalogue, copies
from handrail.workspace import members
from handrail.workspace.packs import content, lint, sources
from handrail.workspace.packs.content import Pack


class PinnedPack(TypedDict):
    name: str
    version: str
    source: str
    digest: str
    rules: list[str]
    skills: list[str]


class ListedPack(PinnedPack):
    problem: str | None
    """How its files differ from the pin."""


class VendoredPack(PinnedPack):
    previous: str | None
    """The version that it replaces."""


def listing(plan: Plan) -> list[ListedPack]:
    found = load(plan)
    rows: list[ListedPack] = []
    for name, pin in sorted(found.settings.packs.items()):
        folder = f"{PACKS}/{name}"
        rows.append(
            {
                "name": name,
                "version": pin.version,
                "source": pin.source,
                "digest": pin.digest,
                "problem": lock.pack_mismatch(plan, name, pin.digest) or None,
                "rules": sorted(read_folder(plan, f"{folder}/rules", [])),
                "skills": _skills_in(plan, folder),
            }
        )
    return rows


def add(plan: Plan, source: sources.Source, digest: str = "") -> VendoredPack:
    members.require_set_up(plan.repo)
    pack = sources.fetch(source, plan.repo.root)
    if digest and digest.lower() != pack.digest:
        raise Refused(
            "pack-digest-mismatch",
            f"The pack's digest is {pack.digest}, not {digest}.",
            hint="Its source no longer holds what you reviewed. Preview it again, with --diff.",
        )
    refuse_namesake(plan, pack, source)
    return put(plan, pack, source.written(plan.repo.root))


def refuse_namesake(plan: Plan, pack: Pack, source: sources.Source) -> None:
    pin = _pins(plan).get(pack.name)
    if pin and (before := sources.parse(pin.source, plan.repo.root)).place != source.place:
        raise Refused(
            "pack-exists",
            f"A pack named {pack.name} is already here, from {before.written(plan.repo.root)}.",
            hint=f"To replace it, run `handrail pack update {pack.name} --source SOURCE`.",
        )


def update(plan: Plan, names: list[str], source: sources.Source | None) -> list[VendoredPack]:
    done, root = [], plan.repo.root
    for name in names or sorted(_pins(plan)):
        pin = _pinned(plan, name)
        origin = source or sources.parse(pin.source, root)
        pack = sources.fetch(origin, root)
        if pack.name != name:
            message = f"{origin.written(root)} holds the pack {pack.name}, not {name}."
            raise Refused("pack-name", message, hint="Remove the one, and add the other.")
        done.append(put(plan, pack, origin.written(root)))
    return done


def put(plan: Plan, pack: Pack, source: str) -> VendoredPack:
    """Vendor and pin a pack. The caller projects the rules afterwards."""
    reading = lint.read(pack)
    reading.require_sound(pack.name)
    folder, pin = _folder(plan, pack.name), _pins(plan).get(pack.name)
    present = vendored_packs.planned_contents(plan, folder)
    if present and not pin and vendored_packs.mismatch(plan, pack.name, pack.digest):
        message = f"{folder} holds other files, which no pin accounts for."
        raise Refused("pack-exists", message, hint="Move that folder away first.")
    if pin and present and lock.pack_mismatch(plan, pack.name, pin.digest):
        plan.note(f"{folder} was edited by hand, and that edit is replaced.")
    if pin and pin.version == pack.version and pin.digest != pack.digest:
        plan.note(f"{pack.name} has changed although its version is still {pack.version}.")
    _follow_skills(plan, folder, pack, reading.skills)
    for path in present:
        plan.delete(path)
    for path, data in pack.files.items():
        plan.write(f"{folder}/{path}", data, mode=0o755 if path in pack.executable else 0o644)
    values = {"source": source, "version": pack.version, "digest": pack.digest}
    table, config = ["packs", pack.name], members.config_name(plan.repo)
    if pin:  # key by key, so that comments in the table stay
        for key, value in values.items():
            tomledit.put(plan, [*table, key], value, config)
    else:
        tomledit.put(plan, table, values, config)
    _note_rivals(plan, folder, reading)
    _note_ignored(plan, [f"{folder}/{path}" for path in pack.files])
    return {
        "name": pack.name,
        "source": source,
        "version": pack.version,
        "digest": pack.digest,
        "previous": pin.version if pin else None,
        "rules": [one.id for one in reading.rules],
        "skills": reading.skills,
    }


def remove(plan: Plan, name: str) -> None:
    pin, folder = _pinned(plan, name), _folder(plan, name)
    present = vendored_packs.planned_contents(plan, folder)
    if present and lock.pack_mismatch(plan, name, pin.digest):
        plan.note(f"{folder} was edited by hand, and that edit goes with it.")
    _follow_skills(plan, folder, Pack({}), [])
    for path in present:
        plan.delete(path)
    tomledit.put(plan, ["packs", name], None, members.config_name(plan.repo))


def _pins(plan: Plan) -> dict[str, config_schema.Pack]:
    return team_settings(plan).packs


def _pinned(plan: Plan, name: str) -> config_schema.Pack:
    if name not in (pins := _pins(plan)):
        hint = f"The packs here are {', '.join(sorted(pins))}." if pins else "There are none here."
        raise Refused(
            "no-such-pack", f"There is no pack `{strings.one_line(name, 80)}`.", hint=hint
        )
    return pins[name]


def _folder(plan: Plan, name: str) -> str:
    """A write through a link would land outside the pack's own folder."""
    content.require_name(name.lower())  # one that `import` brought may have capitals
    folder = f"{PACKS}/{name}"
    inside = [
        os.path.relpath(os.path.join(parent, entry), plan.repo.root)
        for parent, folders, names in os.walk(plan.repo.path(folder))
        for entry in (*folders, *names)
    ]
    for path in (folder, *inside):
        if plan.repo.relative(path) != path:
            hint = "Replace the link with a real folder, or delete it."
            raise Refused("pack-unsafe", f"{path} is a link, or lies behind one.", hint=hint)
    return folder


def _skills_in(plan: Plan, folder: str) -> list[str]:
    files = catalogue.files_in(plan.repo.path(folder, "skills"))
    return [os.path.basename(os.path.dirname(file)) for file in files]


def _follow_skills(plan: Plan, folder: str, pack: Pack, now: list[str]) -> None:
    """Copies that were installed from a pack follow it. A new skill waits for its owner."""
    source = f"pack:{os.path.basename(folder)}"
    ours = {skill.name for skill in catalogue.load(plan.repo) if skill.source == source}
    installed = [(at, name) for at, name in copies.installed(plan, SKILL_FOLDERS) if name in ours]
    with tempfile.TemporaryDirectory(prefix="handrail-") as scratch:
        if installed:
            pack.write_to(scratch)
        for at, name in installed:
            if name in now:
                file = f"{scratch}/skills/{name}/{catalogue.FILE}"
                copies.install(plan, catalogue.read(file, source, name), at)
            else:
                copies.erase(plan, f"{at}/{name}/{catalogue.FILE}")
    if new := [name for name in now if name not in _skills_in(plan, folder)]:
        plan.note(f"To give agents its skills, run `handrail skills install {' '.join(new)}`.")


def _note_rivals(plan: Plan, folder: str, reading: lint.LintResult) -> None:
    others = {one.id: "Handrail's own" for one in built_in()}
    for name in _pins(plan):
        if (other := f"{PACKS}/{name}") != folder:
            ids = read_folder(plan, f"{other}/rules", [])
            others |= dict.fromkeys(ids, f"that of the pack {name}")
    used = {one.id: one.source for one in load(plan).rules}
    for one in reading.rules:
        if not used[one.id].startswith(f"{folder}/"):
            plan.note(f"Its rule `{one.id}` is not used: {used[one.id]} has that id.")
        elif one.id in others:
            plan.note(f"Its rule `{one.id}` replaces {others[one.id]}.")


def _note_ignored(plan: Plan, paths: list[str]) -> None:
    if members.is_local(plan.repo):
        return
    if ignored := git.ignored(plan.repo, paths):
        plan.note(
            f"Git ignores {strings.some(ignored, 3)}. Use `git add --force`,"
            " or the pack's digest will not match in other clones."
        )
