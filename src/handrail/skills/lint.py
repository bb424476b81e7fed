"""`graph lint`: every skill on disk is well formed, and what it refers to exists."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict
from urllib.parse import unquote

from handrail.core import files
from handrail.core.errors import HandrailError
from handrail.core.problems import Level, Problem
from handrail.core.repo import Repo
from handrail.documents import document, markdown
from handrail.edits import ownership_stamp
from handrail.skills import catalogue, copies
from handrail.skills.catalogue import FILE
from handrail.skills.conversion import LONGEST_DESCRIPTION
from handrail.skills.skill import Skill

_Fault = tuple[str, str, str]
"""Code, detail, remedy."""

_LINK = re.compile(r"\]\(([^()\s:#<]{1,300})(?:#[^()\s]{0,300})?\)")
_WARNINGS = ("skill-differs", "skill-missing", "skill-outside")
_REFRESH = "Run `handrail skills install --yes`."


class FindingJson(TypedDict):
    code: str
    level: Level
    file: str
    detail: str
    remedy: str


class ResultJson(TypedDict):
    ok: bool
    checked: int
    findings: list[FindingJson]


class Result(NamedTuple):
    checked: int
    problems: list[Problem]

    @property
    def ok(self) -> bool:
        return not any(problem.is_error for problem in self.problems)

    def as_json(self) -> ResultJson:
        findings: list[FindingJson] = [
            {
                "code": p.code,
                "level": p.level,
                "file": p.file,
                "detail": p.detail,
                "remedy": p.remedy,
            }
            for p in self.problems
        ]
        return {"ok": self.ok, "checked": self.checked, "findings": findings}


def _of_skill(skill: Skill, known: dict[str, Skill]) -> Iterator[_Fault]:
    home = os.path.dirname(skill.file)
    if not copies.NAME.fullmatch(skill.name):
        yield "skill-name", f"`{skill.name}` is not a valid name", "Use up to 64 of a-z, 0-9 and -."
    elif skill.name != os.path.basename(home):
        yield "skill-name", f"its name, `{skill.name}`, is not its folder's", "Rename one of them."
    if len(skill.description) > LONGEST_DESCRIPTION:
        detail = f"its description is over {LONGEST_DESCRIPTION} characters"
        yield "skill-description", detail, "Move the detail into the body."
    for target in dict.fromkeys(_LINK.findall(markdown.parse(skill.body).prose())):
        if not target.startswith("/") and not os.path.exists(f"{home}/{unquote(target)}"):
            yield "skill-link", f"it links to {target}, which is missing", "Fix or drop the link."
    for name in skill.listed("requires"):
        if name not in known:
            yield "skill-requires", f"it requires `{name}`, which is unknown", "Add that skill."
    if skill.name in _required(skill, known):
        yield "skill-cycle", "it requires itself, directly or not", "Drop one of the `requires`."


def _required(skill: Skill, known: dict[str, Skill]) -> set[str]:
    found, waiting = set(), skill.listed("requires")
    while waiting:
        if (name := waiting.pop()) not in found and name in known:
            found.add(name)
            waiting += known[name].listed("requires")
    return found


def _of_file(repo: Repo, path: str, source: str, known: dict[str, Skill]) -> Iterator[_Fault]:
    if link := document.outside_link(repo, path):
        yield "skill-outside", link.detail, link.remedy
        return
    if not os.path.isfile(file := repo.path(path)):
        yield "skill-missing", f"the folder has no {FILE}", f"Add it, spelt exactly {FILE}."
        return
    try:
        skill = catalogue.read(file, source, path)
    except HandrailError as error:
        yield "skill-invalid", error.message, error.hint
        return
    first = known.get(skill.name)
    if ownership_stamp.is_on(files.read_bytes(file)):
        if first and copies.content(first) != copies.content(skill):
            yield "skill-differs", "this copy is out of date", _REFRESH
        return
    yield from _of_skill(skill, known)
    if first and copies.content(first) != copies.content(skill):
        detail = f"it differs from {first.as_json(repo)['path'] or 'the built-in one'}, which wins"
        yield "skill-differs", detail, "Make them the same, or rename one."


def _files_at(folder: str) -> list[str]:
    """The folder's own skill, or those that it groups, or else the one that it lacks."""
    own = os.path.join(folder, FILE)
    is_group = not os.path.isfile(own) and not os.path.islink(folder)
    return (is_group and catalogue.files_in(folder, catalogue.DEPTH - 1)) or [own]


def run(repo: Repo) -> Result:
    known = {skill.name: skill for skill in catalogue.load(repo)}
    paths = [
        (os.path.relpath(file, repo.root), source)
        for folder, source in catalogue.folders(repo)
        # A `skills` folder at the root may be a program's own package.
        if folder != "skills" or catalogue.files_in(repo.path(folder), catalogue.DEPTH)
        for name in catalogue.names_in(repo.path(folder))
        if not name.startswith(".") and os.path.isdir(repo.path(folder, name))
        for file in _files_at(repo.path(folder, name))
    ]
    problems = [
        Problem(code, "warning" if code in _WARNINGS else "error", path, None, detail, remedy)
        for path, source in paths
        for code, detail, remedy in _of_file(repo, path, source, known)
    ]
    return Result(len(paths), problems)
