"""Planning the copies of a skill in the folders that agents read. An edited copy is the user's."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from handrail.core import files
from handrail.core.errors import Refused
from handrail.documents import vendored_packs
from handrail.edits import ownership_stamp
from handrail.edits.changes import Outside, Plan
from handrail.formatting import meaning
from handrail.skills import catalogue
from handrail.skills.catalogue import FILE
from handrail.skills.skill import Skill

NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
"""What the Agent Skills layout allows."""
_RESOURCE = re.compile(r"^<!-- handrail:file (\w+) (.+) -->\r?$", re.M)
_OUR_LINES = re.compile(r"^<!-- handrail:(file|installed) .* -->$\n?", re.M)


def content(skill: Skill) -> tuple[str, str]:
    """What a copy has in common with its source."""
    return skill.description, meaning.digest(FILE, _OUR_LINES.sub("", skill.body))


def write(plan: Plan, path: str, text: str) -> bool:
    """Plan a stamped file, unless the user has one there. Returns whether it is ours."""
    try:
        plan.resolve(path)
    except Outside as error:
        plan.skip(path, error.message)
        return False
    present = plan.read_bytes(path)
    if present is not None and not ownership_stamp.is_on(present):
        plan.skip(path, "it is yours, or you have edited it")
        return False
    stamped = ownership_stamp.put(text, markdown=path.endswith(".md"))
    if not ownership_stamp.is_alike(plan.read(path) or "", stamped):
        plan.write(path, stamped)
    return True


def erase(plan: Plan, path: str) -> None:
    """Plan to delete a file that is ours, and the untouched resources that it lists."""
    if plan.repo.relative(path) and ownership_stamp.is_on(plan.read_bytes(path)):
        _erase_resources(plan, path)
        plan.delete(path)


def _fingerprint(name: str, data: bytes | None) -> str:
    return meaning.digest(name, (data or b"").replace(b"\r\n", b"\n"))[:12]


def _is_untouched(name: str, data: bytes | None, fingerprint: str) -> bool:
    as_first_released = str(files.digest(data and data.replace(b"\r\n", b"\n")))[-12:]
    return fingerprint in (as_first_released, _fingerprint(name, data))


def _erase_resources(plan: Plan, path: str, kept: Collection[tuple[str, str]] = ()) -> None:
    folder = os.path.dirname(path)
    present = vendored_packs.contents(plan.repo.path(folder))
    for fingerprint, name in _RESOURCE.findall(plan.read(path) or ""):
        file = f"{folder}/{name}"
        is_going = name in present and (fingerprint, name) not in kept
        if is_going and _is_untouched(name, plan.read_bytes(file), fingerprint):
            plan.delete(file)


def _resources(skill: Skill) -> list[str]:
    """The files beside a SKILL.md. A link that leads elsewhere is not followed."""
    if os.path.basename(skill.file) != FILE:
        return []
    home = os.path.realpath(os.path.dirname(skill.file))
    return [
        name
        for name in vendored_packs.contents(home)
        if name != FILE and os.path.realpath(f"{home}/{name}").startswith(home + "/")
    ]


def install(plan: Plan, skill: Skill, folder: str, text: str | None = None) -> None:
    """Copy a skill with its resources. `text` stands in for its SKILL.md."""
    if not NAME.fullmatch(skill.name):
        raise Refused(
            "skill-name",
            f"`{skill.name}` cannot be a skill's name.",
            hint="Use lower-case words joined by hyphens, or run `handrail skills compile`.",
        )
    path = f"{folder}/{skill.name}/{FILE}"
    if text is None and os.path.realpath(plan.repo.path(path)) == os.path.realpath(skill.file):
        return
    home = os.path.dirname(skill.file)
    resources = {name: files.read_bytes(f"{home}/{name}") for name in _resources(skill)}
    listed = [(_fingerprint(name, data), name) for name, data in resources.items()]
    listing = [f"<!-- handrail:file {fingerprint} {name} -->" for fingerprint, name in listed]
    if plan.repo.relative(path) and ownership_stamp.is_on(plan.read_bytes(path)):
        _erase_resources(plan, path, listed)
    text = _OUR_LINES.sub("", text or files.read_text(skill.file)).rstrip()
    if not write(plan, path, "\n".join([text, "", *listing])):
        return
    for name, data in resources.items():
        target = f"{folder}/{skill.name}/{name}"
        present = plan.read_bytes(target)
        if present is None or _fingerprint(name, present) == _fingerprint(name, data):
            mode = 0o755 if os.access(f"{home}/{name}", os.X_OK) else None
            plan.write(target, data if present is None else present, mode=mode)
        else:
            plan.skip(target, "it is yours, or you have edited it")


def installed(plan: Plan, folders: tuple[str, ...]) -> list[tuple[str, str]]:
    """The folder and the name of each untouched copy."""
    return [
        (folder, os.path.basename(os.path.dirname(file)))
        for folder in folders
        for file in catalogue.files_in(plan.repo.path(folder))
        if ownership_stamp.is_on(plan.read_bytes(file))
    ]
