"""What kind of project this is, and how its tests are run."""

from __future__ import annotations

import os

from handrail.core import fastjson, files, settings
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
_PYTHON_LOCKS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_RUNNERS = {
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test",
    "mvnw": "./mvnw test",
    "pom.xml": "mvn test",
    "gradlew": "./gradlew test",
    ".rspec": "bundle exec rspec",
}


def stacks(repo: Repo) -> list[str]:
    """The configured stacks, else those found in the root and in the configured packages."""
    values = settings.current(repo)
    folders = [repo.root, *map(repo.path, values["packages"])]
    return list(values["stack"] or dict.fromkeys(s for folder in folders for s in detect(folder)))


def test_command(repo: Repo) -> str | None:
    return settings.current(repo)["test"] or detect_test_command(repo.root)


def detect(folder: str) -> list[str]:
    names = _names(folder)
    if _has_python_tests(folder):
        names.add("pytest.ini")
    return [stack for stack, marks in _MARKS.items() if names.intersection(marks)]


def node_manager(folder: str) -> str:
    names = _names(folder)
    return next((tool for lock, tool in _NODE_LOCKS.items() if lock in names), "npm")


def node_scripts(folder: str) -> dict[str, str]:
    try:
        scripts = fastjson.loads(_text(folder, "package.json")).get("scripts")
    except (ValueError, AttributeError):
        return {}
    return scripts if isinstance(scripts, dict) else {}


def detect_test_command(folder: str) -> str | None:
    names = _names(folder)
    if "no test specified" not in str(node_scripts(folder).get("test", "no test specified")):
        return f"{node_manager(folder)} run test"
    if _has_python_tests(folder) or "pytest" in _text(folder, "pyproject.toml"):
        return next((run for lock, run in _PYTHON_LOCKS.items() if lock in names), "") + "pytest -q"
    if runner := next((command for mark, command in _RUNNERS.items() if mark in names), None):
        return runner
    return "make test" if "\ntest:" in "\n" + _text(folder, "Makefile") else None


def _has_python_tests(folder: str) -> bool:
    names = _names(folder) | _names(f"{folder}/tests") | _names(f"{folder}/test")
    return any(
        name == "pytest.ini" or (name.startswith(("test_", "conftest")) and name.endswith(".py"))
        for name in names
    )


def _names(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()


def _text(folder: str, name: str) -> str:
    return (files.read_bytes(os.path.join(folder, name)) or b"").decode("utf-8-sig", "replace")
