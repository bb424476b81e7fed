"""The contract that `goal new` writes, and the runner configuration that it protects."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

import yaml

from handrail.core import files, prose, stack
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.goals import contracts, parsing

_RUNNERS = {
    "pytest": "pytest.ini .pytest.ini pytest.toml .pytest.toml conftest.py pytest.py "
    "pyproject.toml#tool.pytest setup.cfg#tool:pytest tox.ini#pytest",
    "unittest": "unittest.py unittest/",
    "make": "Makefile makefile GNUmakefile",
    "npm|pnpm|yarn|bun": "package.json#scripts .npmrc",
    "jest": "jest.config.* package.json#jest",
    "vitest": "vitest.config.* vitest.workspace.* vite.config.*",
    "go": "go.work go.mod#replace go.mod#ignore",
    "cargo": ".cargo/config .cargo/config.toml Cargo.toml#test Cargo.toml#lib "
    "Cargo.toml#package.autotests Cargo.toml#workspace.default-members",
}


def runner_configuration(repo: Repo, commands: Sequence[str]) -> list[str]:
    text = " ".join(commands)
    if re.search(r"\bmake\b", text):
        text += " " + (files.read_bytes(repo.path("Makefile")) or b"").decode(errors="replace")
    if re.search(r"\b(npm|pnpm|yarn|bun)\b", text):
        text += " " + " ".join(map(str, stack.node_scripts(repo.root).values()))
    used = [paths for name, paths in _RUNNERS.items() if re.search(rf"\b({name})\b", text)]
    return " ".join(used).split()


def create(
    repo: Repo,
    words: str,
    *,
    goal_id: str | None = None,
    checks: Sequence[str] = (),
    protect: Sequence[str] = (),
    protect_existing: Sequence[str] = (),
) -> str:
    """Write a valid contract and return its id. Without a check, the owner signs it off."""
    name = goal_id or prose.slug(words, 48) or "goal"
    if name in contracts.find_all(repo):
        hint = f"Start it with `handrail goal start {name}`, or choose another --id."
        raise Refused("goal-exists", f"There is a goal `{name}` already.", hint=hint)
    guarded = [*protect, *(runner_configuration(repo, checks) * bool(protect or protect_existing))]
    if "conftest.py" in guarded:
        folders = [p.rstrip("/*") for p in protect_existing]
        guarded += [f"{p}/**/conftest.py" for p in folders if os.path.isdir(repo.path(p))]
    pairs = [(f"`{run}` exits 0", {"kind": "command", "run": run}) for run in checks]
    pairs = pairs or [("The owner accepts the result", {"kind": "human", "ask": words})]
    document = {
        "schema": "goal/v1",
        "id": name,
        "title": prose.one_line(words, 80),
        "intent": {"verbatim": words},
        "outcome": words,
        "non_goals": ["weakening or skipping a check"],
        "criteria": [
            {"id": f"C{n}", "statement": s, "check": c} for n, (s, c) in enumerate(pairs, 1)
        ],
        "protect": list(dict.fromkeys(guarded)),
        "protect_existing": list(protect_existing),
        "verification": {"mode": "host"},
    }
    text = yaml.safe_dump(
        {k: v for k, v in document.items() if v}, sort_keys=False, allow_unicode=True
    )
    parsing.require(text, contracts.FILE)
    contracts.write(repo, f"{contracts.HOME}/{name}/{contracts.FILE}", text)
    return name
