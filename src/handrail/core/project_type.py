"""What kind of project this is."""

from __future__ import annotations

import json
import os

from handrail.core import files, settings
from handrail.core.repo import Repo

_MARKS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"),
    "node": ("package.json",),
    "typescript": ("tsconfig.json",),
    "go": ("go.mod", "go.work"),
    "rust": ("Cargo.toml",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts"),
    "ruby": ("Gemfile",),
}
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def stacks(repo: Repo) -> list[str]:
    """The configured stacks, else those found in the root and in the configured packages."""
    values = settings.current(repo)
    folders = [repo.root, *map(repo.path, values.packages)]
    return list(values.stack or dict.fromkeys(s for folder in folders for s in detect(folder)))


def detect(folder: str) -> list[str]:
    names = _names(folder)
    if has_python_tests(folder):
        names.add("pytest.ini")
    if "typescript" in _manifest(folder, "devDependencies"):  # a monorepo's root has no tsconfig
        names.add("tsconfig.json")
    return [stack for stack, marks in _MARKS.items() if names.intersection(marks)]


def declared_node_manager(folder: str) -> tuple[str, str]:
    """The name and the version in `packageManager`, or two empty strings."""
    declared = _field(folder, "packageManager")
    name, _, version = declared.partition("@") if isinstance(declared, str) else ("", "", "")
    return name, version


def has_node_dependencies(folder: str) -> bool:
    return any(_field(folder, key) for key in ("dependencies", "devDependencies", "workspaces"))


def node_manager(folder: str) -> str:
    if (declared := declared_node_manager(folder)[0]) in ("npm", *_NODE_LOCKS.values()):
        return declared
    names = _names(folder)
    return next((tool for lock, tool in _NODE_LOCKS.items() if lock in names), "npm")


def node_scripts(folder: str) -> dict[str, str]:
    return _manifest(folder, "scripts")


def manifest_fault(folder: str) -> str:
    """Why its `package.json` seems to hold nothing; empty if it is sound or absent."""
    try:
        json.loads(_text(folder, "package.json") or "{}")
    except (ValueError, RecursionError) as error:
        return f"package.json is not valid JSON ({error})"
    return ""


def _manifest(folder: str, key: str) -> dict[str, str]:
    table = _field(folder, key)
    return table if isinstance(table, dict) else {}


def _field(folder: str, key: str) -> object:
    try:
        return json.loads(_text(folder, "package.json")).get(key)
    except (ValueError, AttributeError, RecursionError):
        return None


def has_python_tests(folder: str) -> bool:
    names = _names(folder) | _names(f"{folder}/tests") | _names(f"{folder}/test")
    return any(
        name == "pytest.ini" or (name.startswith(("test_", "conftest")) and name.endswith(".py"))
        for name in names
    )


def _names(folder: str) -> set[str]:
    return set(files.names_in(folder))


def _text(folder: str, name: str) -> str:
    return (files.read_bytes(os.path.join(folder, name)) or b"").decode("utf-8-sig", "replace")
