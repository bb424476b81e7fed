"""Files of instructions that people wrote for one harness: where they are, and what they mean."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from handrail.core import git, strings
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.documents import document, front_matter, markdown, scope
from handrail.edits import regions
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import READERS
from handrail.harnesses.readers import AGENTS
from handrail.rules import drift, outputs, rule
from handrail.rules.loading import join
from handrail.rules.rule import Load

PERSONAL = ("AGENTS.override.md", *(r.private_bridge for r in READERS.values() if r.private_bridge))

_FILES = (
    *(name for reader in READERS.values() for name in reader.files if "*" not in name),
    ".roorules",
    ".junie/guidelines.md",
)
_FOLDERS: dict[str, Load] = {
    ".claude/rules": "always",
    ".clinerules": "always",
    ".cline/rules": "always",
    ".roo/rules": "always",
    ".kiro/steering": "always",
    ".augment/rules": "always",
    ".agents/rules": "always",
    ".agent/rules": "always",
    ".cursor/rules": "manual",
    ".windsurf/rules": "manual",
    ".devin/rules": "manual",
    ".github/instructions": "manual",
}
"""Each folder of rules, and how a file there is loaded when its front matter does not say."""
_ONLY_PATHS = (".claude/rules", ".clinerules", ".cline/rules", ".roo/rules")
"""Their harnesses know no triggers, so one that was pasted from elsewhere has no effect."""
_OTHER_KINDS = (
    *(f".clinerules/{kind}" for kind in ("workflows", "hooks", "skills")),
    *(f".{tool}/{kind}" for tool in ("claude", "cursor") for kind in ("commands", "agents")),
    *(f".github/{kind}" for kind in ("prompts", "agents", "chatmodes")),
    *(f".{tool}/workflows" for tool in ("windsurf", "agent")),
    ".gemini/commands",
)
_TRIGGERS: dict[str, Load] = {
    **dict.fromkeys(("always_on", "always", "always_apply"), "always"),
    **dict.fromkeys(("model_decision", "agent_requested", "auto"), "on-request"),
    "manual": "manual",
}
_SCOPE_KEYS = ("paths", "applyto", "globs", "glob", "filematchpattern")
_REFERENCE = re.compile(r"(?<!\S)@([^\s,;:)]*[^\s,;:).])|\]\(([^()\s#:]+)(?=[#)])")


class Place(NamedTuple):
    base: str
    """The folder that the file governs; `.` for the whole project."""
    kind: str
    """The known file or folder of rules that it is, from `base`; empty for any other file."""


class Source(NamedTuple):
    path: str
    place: Place
    body: str
    """With its references spelled from the root, since that is where it will be read."""
    head: str
    """All that stands above the text, as it was typed."""
    load: Load
    scope: list[str]
    description: str
    imports: list[str]


def place_of(path: str) -> Place:
    for kind in _FOLDERS:
        above, found, _ = f"/{path}".rpartition(f"/{kind}/")
        if found:
            return Place(above[1:] or ".", kind)
    for kind in sorted(_FILES, key=len, reverse=True):
        if f"/{path}".endswith(f"/{kind}"):
            return Place(os.path.normpath(path.removesuffix(kind)), kind)
    return Place(".", "")


def find(repo: Repo) -> list[str]:
    """Those of the root, ignored or not, and the nested ones that git does not ignore."""
    paths = [*_FILES, *(path for folder in _FOLDERS for path in _walk(repo, folder))]
    paths += sorted(git.working_files(repo)) if repo.git_dir else []
    return [
        path
        for path in dict.fromkeys(paths)
        if is_instructions(path)
        and os.path.lexists(repo.path(path))
        and not os.path.isdir(repo.path(path))
    ]


def _walk(repo: Repo, folder: str) -> Iterator[str]:
    """Linked folders are entered once each, and only within the project."""
    seen = set()
    for parent, folders, names in os.walk(repo.path(folder), followlinks=True):
        real = repo.relative(parent)
        folders[:] = [] if real is None or real in seen else sorted(folders)
        seen.add(real)
        yield from (os.path.relpath(f"{parent}/{name}", repo.root) for name in sorted(names))


def is_instructions(path: str) -> bool:
    base, kind = place_of(path)
    if not kind or path.startswith(".handrail/") or "node_modules/" in path:
        return False
    if path.startswith(tuple(f"{join(base, other)}/" for other in _OTHER_KINDS)):
        return False
    return path.endswith((kind, ".md", ".mdc", ".txt"))


def other_kinds(repo: Repo) -> list[str]:
    """Folders of commands, subagents and workflows that hold a file that is not ours."""
    return [
        folder
        for folder in _OTHER_KINDS
        if not folder.endswith(("/hooks", "/skills"))
        and any("handrail" not in os.path.basename(path) for path in _walk(repo, folder))
    ]


def read(plan: Plan, path: str) -> Source | None:
    """None when it has no hand-written text. Refuses a file whose meaning cannot be kept."""
    file = document.read(plan.repo, path, rule.MAX_BYTES)
    if (problem := file.problem) and problem.code != document.BAD_FRONT_MATTER:
        raise Refused(problem.code, f"{problem.detail}.", hint=problem.remedy)
    text = outputs.own_text(file.text, path, head=True) or ""
    for markers in drift.SIMT_MARKERS[::2]:
        text = regions.remove(text, markers, path)
    typed, body = front_matter.loosely(text, path)
    front = {key.lower(): value for key, value in typed.items()}
    place = place_of(path)
    head = text.removesuffix(body.lstrip("\n"))
    body, imports = _from_the_root(plan.repo, path, place, body.strip("\n").rstrip())
    if not body.strip():
        return None
    load, globs = meaning(front, place)
    if any(glob.startswith("!") for glob in globs) or front.get("excludeagent"):
        detail = "it excludes some files or agents, which a rule cannot."
        raise Refused("bad-import", detail, hint="Its own harness still reads it.")
    description = front.get("description")
    description = strings.one_line(description) if isinstance(description, str) else ""
    if place.base != ".":
        globs = [_below(place.base, glob) for glob in globs or ["**"]]
    return Source(path, place, body, head, load, globs, description, imports)


def meaning(front: Mapping[str, object], place: Place) -> tuple[Load, list[str]]:
    """When a file's harness loads it, and for which paths. The keys are in lower case."""
    globs = _globs(next((front[key] for key in _SCOPE_KEYS if front.get(key)), None))
    limited = [] if {"**", "**/*"} & {*globs} else globs
    if place.kind in _ONLY_PATHS or (place.kind and place.kind not in _FOLDERS):
        return "always", limited
    if str(front.get("alwaysapply")).lower() == "true":
        return "always", []
    trigger = str(front.get("trigger") or front.get("inclusion") or front.get("type")).lower()
    if trigger in _TRIGGERS:
        return _TRIGGERS[trigger], []
    if globs:
        return "always", limited
    is_conditional = "alwaysapply" in front or trigger in ("glob", "filematch")
    if not is_conditional and _FOLDERS.get(place.kind, "always") == "always":
        return "always", []
    return "on-request" if front.get("description") else "manual", []


def _globs(value: object) -> list[str]:
    """From a list or from commas, with or without brackets, quotes and a comment."""
    found = []
    for item in value if isinstance(value, list) else [value or ""]:
        if not isinstance(item, str):
            raise Refused("bad-import", "its globs cannot be read.", hint="Write them as a list.")
        typed = re.sub(r"\s#.*", "", item).strip()
        if typed.startswith("[") and typed.endswith("]"):
            typed = typed[1:-1]
        found += [word.strip("\"'` ") for word in scope.words(typed) or []]
    return [*filter(None, found)]


def _below(base: str, glob: str) -> str:
    """People spell a nested rule's globs from its own folder, or from the root."""
    glob = glob.removeprefix("./").removeprefix("/")
    if glob.startswith(f"{base}/"):
        return glob
    return f"{base}/**/{glob}" if "/" not in glob and "**" not in glob else f"{base}/{glob}"


def _from_the_root(repo: Repo, path: str, place: Place, body: str) -> tuple[str, list[str]]:
    """The text with its links and `@path` imports respelled, and the files that it imports."""
    if not _REFERENCE.search(body):
        return body, []
    lines, imports = [], []
    prose = markdown.parse(body).prose().split("\n")
    for line, visible in zip(body.split("\n"), prose, strict=True):
        for found in reversed([*_REFERENCE.finditer(visible)]):
            group = 1 if found[1] else 2
            target = join(os.path.dirname(path), found[group])
            if os.path.isabs(target) or not repo.relative(target):
                continue
            is_alone = bool(found[1]) and line.strip() == found[0]
            if is_alone and target == join(place.base, AGENTS):
                imports += [target] * (place.base != ".")
                line = ""
            elif os.path.exists(repo.path(target)):
                line = line[: found.start(group)] + target + line[found.end(group) :]
                imports += [target] * bool(found[1])
                if is_alone:  # few agents follow an import, and all follow an order
                    line = f"Read and follow @{target}"
        lines.append(line)
    return "\n".join(lines).strip("\n"), imports
