"""Turning a Markdown file, or a skill with keys of its own, into the Agent Skills layout."""

from __future__ import annotations

import json
import os

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.core.paths import SKILLS
from handrail.documents import document, front_matter
from handrail.edits.changes import Plan
from handrail.skills import catalogue, copies
from handrail.skills.catalogue import FILE
from handrail.skills.skill import Skill

LONGEST_DESCRIPTION = 1024
_KEPT = ("license", "compatibility", "allowed-tools")


def sources(plan: Plan) -> list[str]:
    """The skills and the loose Markdown files in `.handrail/skills/`."""
    own = plan.repo.path(SKILLS)
    loose = [name for name in catalogue.names_in(own) if name.endswith(".md")]
    found = []
    for file in (
        *catalogue.files_in(own, catalogue.DEPTH),
        *(f"{own}/{n}" for n in loose if n != "README.md"),
    ):
        if problem := document.outside_link(plan.repo, os.path.relpath(file, plan.repo.root)):
            plan.skip(problem.file, problem.detail)
        else:
            found.append(file)
    return found


def _flat(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def convert(plan: Plan, source: str, folder: str) -> str:
    """Plan `<folder>/<name>/SKILL.md`, and return the name. Other keys go under `metadata`."""
    file = os.path.abspath(os.path.join(source, FILE) if os.path.isdir(source) else source)
    read = document.read_file(file, source).sound()
    given = {key: value for key, value in read.front.items() if value}
    stem = os.path.basename(os.path.dirname(file) if file.endswith(f"/{FILE}") else file)
    name = strings.slug(_flat(given.pop("name", stem.removesuffix(".md"))), 64)
    opening = next((text for _, text in read.outline.passages()), "")
    description = strings.one_line(_flat(given.pop("description", opening)), LONGEST_DESCRIPTION)
    if not (name and description):
        raise Refused(
            "skill-invalid",
            f"{source} gives no {'description' if name else 'name in Latin letters'}.",
            hint="Add front matter with `name` and `description`.",
        )
    own = {"name": name, "description": description}
    own |= {key: _flat(given.pop(key)) for key in _KEPT if key in given}
    front: dict[str, object] = {k: front_matter.quoted_if_needed(text) for k, text in own.items()}
    if isinstance(given.get("metadata"), dict):
        given |= given.pop("metadata")
    if given:
        front["metadata"] = {k: front_matter.quoted_if_needed(_flat(v)) for k, v in given.items()}
    skill = Skill(name, description, "project", file, read.body, front)
    copies.install(plan, skill, folder, front_matter.render(front, read.body.strip()))
    return name
