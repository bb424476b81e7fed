"""How a project's tests are run, and where they are."""

from __future__ import annotations

import fnmatch
import os
import shlex

from handrail.core import files, project_type, settings
from handrail.core.repo import Repo
from handrail.shell.wrappers import Command
from handrail.testing import tasks
from handrail.testing.runners import table

_PYTHON_LOCKS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_TEST_SCRIPTS = ("test", "test:all", "test:ci", "test:unit")
_TEST_TASKS = ("make test", "just test", "mise run test")
_TEST_FILES = (
    *("tests/", "test/", "spec/", "src/test/"),
    *("**/*_test.go", "**/test_*.py", "**/*.test.*", "**/*.spec.*"),
)


def test_command(repo: Repo) -> str | None:
    """The configured one, else the line of the gate named `test`, else a guess."""
    values = settings.current(repo)
    gate = values.gates.commands.get("test")
    if gate is not None and not isinstance(gate, str):
        gate = f"cd {shlex.quote(gate.cwd)} && {gate.run}" if gate.run and gate.cwd else gate.run
    return values.test or gate or detect_test_command(repo.root)


def detect_test_command(folder: str) -> str | None:
    names, scripts = files.names_in(folder), project_type.node_scripts(folder)
    for script in _TEST_SCRIPTS:
        if script in scripts and "no test specified" not in str(scripts[script]):
            return f"{project_type.node_manager(folder)} run {script}"
    manifest = tasks.text_of(os.path.join(folder, "pyproject.toml"))
    if project_type.has_python_tests(folder) or "pytest" in manifest:
        return next((run for lock, run in _PYTHON_LOCKS.items() if lock in names), "") + "pytest -q"
    marked = [line for tool in table.RUNNERS for mark, line in tool.marks if mark in names]
    defined = (line for line in _TEST_TASKS if _is_defined(line, folder))
    return marked[0] if marked else next(defined, None)


def _is_defined(line: str, folder: str) -> bool:
    task = tasks.expand(Command(line.split(), folder))
    return bool(
        task and task.found and all(os.path.dirname(p).startswith(folder) for p in task.config)
    )


def test_glob(paths: list[str]) -> str | None:
    """The usual pattern for tests that covers the most of these files."""
    likely = [path for path in paths if "test" in path or "spec" in path]
    names = [path.rpartition("/")[2] for path in likely]
    # These patterns are simple, and `globs` would keep `init` waiting on a large project.
    counts = {
        glob: sum(path.startswith(glob) for path in likely)
        if glob.endswith("/")
        else len(fnmatch.filter(names, glob.removeprefix("**/")))
        for glob in _TEST_FILES
    }
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None
