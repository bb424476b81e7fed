"""The command that installs a project's dependencies, as its lock files tell it."""

from __future__ import annotations

import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from handrail.core import files, project_type

_NODE_LOCKS = {
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_PYTHON_LOCKS = {
    "uv.lock": "uv",
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
}
# Each mark, with the programs that its projects need and the command. Cargo fetches as it builds.
_OTHERS = {
    "go.mod": (("go",), "go mod download"),
    "Cargo.lock": (("cargo",), "cargo fetch --locked"),
    "Cargo.toml": (("cargo",), ""),
    "Gemfile.lock": (("ruby", "bundle"), "bundle install"),
    "Gemfile": (("ruby", "bundle"), "bundle install"),
    "composer.lock": (("php", "composer"), "composer install --no-interaction"),
    "composer.json": (("php", "composer"), "composer install --no-interaction"),
}
LOCKS = frozenset(
    {*_NODE_LOCKS, *_PYTHON_LOCKS, "requirements.txt", "go.mod"}
    | {mark for mark in _OTHERS if mark.endswith(".lock")}
)
_FOR_TESTS = ("dev", "test", "tests", "testing")
_REQUIREMENTS = re.compile(
    r"requirements([-_](dev|tests?))?\.txt|(dev|test)[-_]requirements\.txt"
    r"|requirements/(dev|tests?)\.txt"
)
_PIP = ".venv/bin/python -m pip install"


@dataclass(frozen=True)
class Installer:
    """What one ecosystem needs in one folder."""

    programs: tuple[str, ...] = ()
    command: str = ""
    rivals: tuple[str, ...] = ()
    """Lock files of which only one can be meant. With any, there is no command."""


def by_ecosystem(folder: str, names: Collection[str]) -> dict[str, Installer]:
    """`names` are the folder's files that a fresh checkout has."""
    found = {}
    for mark, (programs, command) in reversed(_OTHERS.items()):
        if mark in names:
            found[programs[0]] = Installer(programs, command)
    finders: dict[str, Callable[[str, Collection[str]], Installer | None]]
    finders = {"python": _python, "node": _node}
    for ecosystem, find in finders.items():
        if installer := find(folder, names):
            found[ecosystem] = installer
    return dict(reversed(found.items()))


def _node(folder: str, names: Collection[str]) -> Installer | None:
    if "package.json" not in names:
        return None
    locks = [lock for lock in _NODE_LOCKS if lock in names]
    locked = list(dict.fromkeys(_NODE_LOCKS[lock] for lock in locks))
    tool, version = project_type.declared_node_manager(folder)
    if tool not in _NODE_LOCKS.values():
        if len(locked) > 1:
            return Installer(("node",), rivals=tuple(locks))
        tool, version = locked[0] if locked else "npm", ""
    programs = ("bun",) if tool == "bun" else ("node", tool)
    lock = files.read_if_small(f"{folder}/yarn.lock") if tool == "yarn" else ""
    is_berry = not version.startswith("1.") if version else ".yarnrc.yml" in names
    if tool == "yarn" and (is_berry or "\n__metadata:" in lock):
        return Installer(programs, "yarn install" + " --immutable" * (tool in locked))
    if tool in locked:
        return Installer(
            programs, "npm ci" if tool == "npm" else f"{tool} install --frozen-lockfile"
        )
    if not project_type.has_node_dependencies(folder):
        return Installer(programs)
    # A lock file written now would count as a change to the project.
    flag = {"npm": "--no-package-lock", "bun": "--no-save"}.get(tool, "--no-lockfile")
    return Installer(programs, f"{tool} install {flag}")


def _python(folder: str, names: Collection[str]) -> Installer | None:
    locks = [lock for lock in _PYTHON_LOCKS if lock in names]
    if len(locks) > 1:
        return Installer(("python3",), rivals=tuple(locks))
    text = files.read_if_small(f"{folder}/pyproject.toml") if "pyproject.toml" in names else ""
    extras = _for_tests(text, "project", "optional-dependencies")
    groups = _for_tests(text, "dependency-groups")
    if locks:
        tool = _PYTHON_LOCKS[locks[0]]
        words = {
            "uv": [
                "uv sync --frozen",
                *(f"--extra {name}" for name in extras),
                *(f"--group {name}" for name in groups if name != "dev"),
            ],
            "poetry": ["poetry install --no-interaction", *(f"--extras {n}" for n in extras)],
            "pdm": ["pdm sync", *(f"--group {name}" for name in extras)],
            "pipenv": ["pipenv sync --dev"],
        }
        return Installer(("python3", tool), " ".join(words[tool]))
    wanted = [f"-r {name}" for name in sorted(names) if _REQUIREMENTS.fullmatch(name)]
    if "setup.py" in names or _keys(text, "project") or _keys(text, "build-system"):
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    wanted += [f"--group {name}" for name in groups]
    if not wanted:
        return None
    if "pytest" in text or project_type.has_python_tests(folder):
        wanted.append("pytest")
    # The pip that comes with an older Python knows no groups.
    newer_pip = [f"{_PIP} 'pip>=25.1'"] if groups else []
    steps = ["python3 -m venv .venv", *newer_pip, f"{_PIP} {' '.join(wanted)}"]
    return Installer(("python3",), " && ".join(steps))


def _for_tests(pyproject: str, *table: str) -> list[str]:
    return [name for name in _keys(pyproject, *table) if name in _FOR_TESTS]


def _keys(pyproject: str, *table: str) -> list[str]:
    """Empty where the file is broken, which the installer itself explains best."""
    try:
        found = tomllib.loads(pyproject)
        for name in table:
            found = found[name]
        return list(found.keys())
    except (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        return []
