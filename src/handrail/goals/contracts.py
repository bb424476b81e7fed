"""Where contracts are kept in the project."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.core.errors import Refused
from handrail.core.repo import Repo

HOME = ".handrail/goals"
LEGACY_HOMES = (".opencode/goals", ".cleo/goals")
HOMES = (HOME, *LEGACY_HOMES)
ARCHIVES = tuple(f"{home}-archive" for home in HOMES)
FILE = "goal.yaml"
LIMIT = 256 * 1024


def find_all(repo: Repo, homes: tuple[str, ...] = HOMES) -> dict[str, str]:
    """Each goal's id and its contract's path. An id in two homes is the first one's."""
    found: dict[str, str] = {}
    for home in homes:
        for name in sorted(os.listdir(repo.path(home))) if os.path.isdir(repo.path(home)) else ():
            if os.path.isfile(repo.path(home, name, FILE)):
                found.setdefault(name, f"{home}/{name}/{FILE}")
    return found


def locate(repo: Repo, goal_id: str, homes: tuple[str, ...] = HOMES) -> str:
    known = find_all(repo, homes)
    if goal_id in known:
        return known[goal_id]
    import difflib

    close = difflib.get_close_matches(goal_id, known, n=1)
    hint = "`handrail goal list` shows the goals, and `handrail goal new` writes one."
    raise Refused(
        "goal-unknown",
        f"There is no goal `{goal_id}`.",
        hint=f"Did you mean `{close[0]}`?" if close else hint,
    )


def read(path: str) -> str:
    """The exact text, mark and line ends included, since the lock is its hash."""
    with open(path, "rb") as file:
        return decode(file.read(LIMIT + 1), path)


def decode(data: bytes, name: str) -> str:
    if len(data) > LIMIT:
        raise Refused(
            "too-large",
            f"{name} is larger than the limit of {LIMIT // 1024} KiB.",
            hint="Move long notes to context.md, beside the contract.",
        )
    files.decode(data, name)  # names the line that is not UTF-8
    return data.decode()


def write(repo: Repo, path: str, text: str) -> None:
    """Write a file that people read and commit."""
    target = os.path.realpath(repo.path(path))
    if repo.relative(target) is None:
        hint = "Replace the link with a real folder."
        raise Refused("outside", f"{path} leads out of the project.", hint=hint)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    files.write_atomic(target, text.encode(), mode=0o644)
