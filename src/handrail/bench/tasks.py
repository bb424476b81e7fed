"""`.handrail/bench/tasks.json`: the tasks that `bench mine` proved."""

from __future__ import annotations

import shlex
from typing import Annotated

import msgspec

from handrail.bench import stored
from handrail.core.errors import Refused
from handrail.core.paths import BENCH
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.formatting import json_text

PATH = f"{BENCH}/tasks.json"
FORMAT = 1
PLACEHOLDER = "{tests}"
_HINT = f"Correct {PATH}, or delete it and run `handrail bench mine --yes`."

Commit = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40,64}\Z")]


class Task(msgspec.Struct, kw_only=True, frozen=True, rename="camel"):
    id: Annotated[str, msgspec.Meta(min_length=1)]
    commit: Commit
    """The answer."""
    parent: Commit
    statement: Annotated[str, msgspec.Meta(pattern=r"\S")]
    tests: list[str]
    """The test files and fixtures that are taken from the answer."""
    check: Annotated[str, msgspec.Meta(pattern=r"\S")]
    """Fails without the rest of the answer, and passes with it."""
    suite: str | None = None
    """All the tests, if they passed with the answer."""
    setup: str | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 300
    solution: dict[str, int] = {}
    """The lines that the answer changed in each other file."""

    @property
    def title(self) -> str:
        return self.statement.strip().partition("\n")[0]


class _File(msgspec.Struct):
    tasks: list[Task]

    def __post_init__(self) -> None:
        if len({task.id for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same id")


def _read(plan: Plan) -> tuple[list[Task], stored.RawRecord]:
    if (data := plan.read_bytes(PATH)) is None:
        return [], {"version": FORMAT, "tasks": []}
    file, document = stored.parse(data, PATH, _File, FORMAT, _HINT)
    return file.tasks, document


def load(repo: Repo) -> list[Task]:
    return _read(Plan(repo, "bench"))[0]


def require(repo: Repo) -> list[Task]:
    if found := load(repo):
        return found
    hint = "Run `handrail bench mine --yes` first."
    raise Refused("no-tasks", "The bench has no tasks here.", hint=hint)


def add(plan: Plan, new: list[Task]) -> None:
    if new:
        document = _read(plan)[1]
        every = [*document["tasks"], *msgspec.to_builtins(new)]
        plan.write(PATH, json_text.document(document | {"tasks": every}))


def fill(command: str, tests: list[str]) -> str:
    """The command for some test files; for none, the command for all of them."""
    names = (f"./{path}" if path.startswith("-") else path for path in tests)
    return command.replace(PLACEHOLDER, shlex.join(names)).strip()
