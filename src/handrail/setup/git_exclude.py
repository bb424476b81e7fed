"""Our region of `.git/info/exclude`, which hides personal files: all, with `init --local`."""

from __future__ import annotations

import os

from handrail.core import git
from handrail.core.repo import Repo
from handrail.edits import regions
from handrail.edits.changes import Plan


def _file(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "exclude")


def hidden(plan: Plan) -> list[str]:
    path = _file(plan.repo)
    return (regions.body(plan.read(path) or "", regions.HASH, path) or "").splitlines()


def keep_out_of_git(plan: Plan) -> None:
    tracked = set(git.tracked(plan.repo))
    created = []
    for change in plan.changes:
        name = plan.name(change)
        if name in tracked:
            plan.withdraw(change, "it is tracked, and --local changes no tracked file")
        elif change.before is None and not name.startswith(("/", ".git/")):
            created.append(name)
    hide(plan, created)


def hide(plan: Plan, names: list[str]) -> None:
    patterns = hidden(plan)
    patterns += ["/" + "".join(f"\\{c}" if c in "\\*?[" else c for c in name) for name in names]
    if patterns:
        path, content = _file(plan.repo), "\n".join(sorted(set(patterns)))
        plan.write(path, regions.put(plan.read(path) or "", content, regions.HASH, path))


def remove(plan: Plan) -> None:
    path = _file(plan.repo)
    if (text := plan.read(path)) is not None:
        plan.write(path, regions.remove(text, regions.HASH, path))
