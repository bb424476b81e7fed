"""The skills that a repository can use: its own, those of its packs, and the built-in ones."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator
from dataclasses import replace

from handrail.core import files, strings
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import CACHES, PACKS, SKILLS
from handrail.core.repo import Repo
from handrail.documents import document
from handrail.edits import ownership_stamp
from handrail.skills import resolver
from handrail.skills.skill import Skill

FILE = "SKILL.md"
DEPTH = 6
"""People sort their skills into folders, as in `skills/backend/reprice/`."""
_ASSETS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "assets")
OPERATOR = os.path.join(_ASSETS, "agents", "handrail-operator.md")


def read(file: str, source: str, shown_as: str, *, strict: bool = True) -> Skill:
    """`file` is absolute, and the caller vouches for its place.

    Unless `strict`, it is read as agents read it: the YAML may be sloppy, and the name left out.
    """
    found = document.read_file(file, shown_as)
    if not strict and found.problem and found.problem.code == document.BAD_FRONT_MATTER:
        from handrail.documents import front_matter  # it loads YAML

        front, body = front_matter.loosely(found.text, shown_as)
        found = replace(found, front=front, body=body, problem=None)
    if not strict and found.front and not found.front.get("name"):
        found = replace(
            found, front=found.front | {"name": os.path.basename(os.path.dirname(file))}
        )
    found.sound()
    for key in ("name", "description"):
        if not isinstance(found.front.get(key), str) or not found.front[key].strip():
            raise Refused(
                "skill-invalid",
                f"{shown_as} has no `{key}` in its front matter.",
                hint="Start the file with `---`, a `name:` line, a `description:` line and `---`.",
            )
    name, description = (strings.one_line(found.front[key]) for key in ("name", "description"))
    return Skill(name, description, source, file, found.body.strip(), found.front)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def files_in(folder: str, depth: int = 1) -> list[str]:
    """The skills up to `depth` folders down. What is inside a skill's folder is its own."""
    found = []
    for name in names_in(folder):
        home = os.path.join(folder, name)
        if os.path.isfile(file := os.path.join(home, FILE)):
            found.append(file)
        elif depth > 1 and name not in CACHES and not os.path.islink(home):
            found += files_in(home, depth - 1)
    return found


def folders(repo: Repo) -> list[tuple[str, str]]:
    """Each folder of skills with its source. Every harness keeps its own in `.<something>/`."""
    hidden = [f"{name}/skills" for name in names_in(repo.root) if name.startswith(".")]
    found = [(folder, "project") for folder in dict.fromkeys([SKILLS, "skills", *hidden])]
    found += [(f"{PACKS}/{pack}/skills", f"pack:{pack}") for pack in names_in(repo.path(PACKS))]
    return [(folder, source) for folder, source in found if os.path.isdir(repo.path(folder))]


def built_in() -> list[Skill]:
    found = [*files_in(os.path.join(_ASSETS, "skills")), OPERATOR]
    return [read(file, "built-in", file) for file in found]


def _of_repository(
    repo: Repo, warnings: list[str], *, stamped: bool, but: tuple[str, ...] = ()
) -> Iterator[Skill]:
    for folder, source in folders(repo):
        for file in files_in(repo.path(folder), DEPTH):
            if os.path.basename(os.path.dirname(file)) in but:
                continue
            path = os.path.relpath(file, repo.root)
            if problem := document.outside_link(repo, path):
                warnings.append(str(problem))
                continue
            try:
                if ownership_stamp.is_on(files.read_bytes(file)) == stamped:
                    yield read(file, source, path, strict=False)
            except HandrailError as error:
                warnings.append(f"{error.message} {error.hint}")


def load(
    repo: Repo, *, with_built_in: bool = True, warnings: list[str] | None = None
) -> list[Skill]:
    """One skill of each name. A copy that Handrail made counts only when it has no source here."""
    found: dict[str, Skill] = {}
    warnings = [] if warnings is None else warnings
    for skill in _of_repository(repo, warnings, stamped=False):
        if (first := found.setdefault(skill.name, skill)).body != skill.body:
            hidden, shown = (os.path.relpath(one.file, repo.root) for one in (skill, first))
            warnings.append(f"{hidden} is left out: {shown} has the same name. Rename one.")
    if with_built_in:
        for skill in built_in():
            found.setdefault(skill.name, skill)
    ours = names_in(os.path.join(_ASSETS, "skills"))
    for skill in _of_repository(repo, [], stamped=True, but=(*ours, *found)):
        found.setdefault(skill.name, skill)
    return list(found.values())


def named(skills: list[Skill], name: str) -> Skill:
    by_name = {skill.name: skill for skill in skills}
    if skill := by_name.get(name) or by_name.get(f"handrail-{name}"):
        return skill
    close = difflib.get_close_matches(name, by_name, n=1)
    raise Refused(
        "no-such-skill",
        f"There is no skill `{strings.one_line(name, 80)}`.",
        hint=f"Did you mean `{close[0]}`?" if close else "`handrail skills index` lists them.",
    )


def for_path(repo: Repo, path: str) -> list[Skill]:
    """The skills whose `paths` cover a file."""
    return [skill for skill in load(repo, with_built_in=False) if skill.covers(path)]


def for_task(repo: Repo, task: str, paths: tuple[str, ...] = ()) -> list[Skill]:
    """The repository's skills that bear on a task or on its files, best first."""
    skills = load(repo, with_built_in=False)
    return [match.skill for match in resolver.choose(skills, task, paths)]
