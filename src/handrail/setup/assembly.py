"""The parts of the set-up, in the order in which they are installed and reported."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.setup.model import Diagnosis, SetupOptions, StatusSections
from handrail.setup.parts import (
    agent_hooks,
    config,
    controls,
    git_hooks,
    goals,
    guards,
    index,
    instructions,
    ledger,
    mcp,
    memory,
    skills,
    storage,
    turns,
)


@dataclass(frozen=True)
class Part:
    """What one feature does in `doctor`, `init`, `uninstall` and `status`."""

    name: str
    diagnose: Callable[[Repo], Iterable[Diagnosis]]
    install: Callable[[Plan, SetupOptions], None] | None = None
    remove: Callable[[Plan], None] | None = None
    status: Callable[[Repo], tuple[StatusSections, list[str]]] | None = None
    """Its keys of the JSON, and its lines of the text."""


PARTS = (
    Part("config", config.diagnose, install=config.install, remove=config.remove),
    Part("storage", storage.diagnose),
    Part("turns", turns.diagnose),
    Part("goals", goals.diagnose, remove=goals.remove, status=goals.status),
    Part("memory", memory.diagnose, install=memory.install, status=memory.status),
    Part(
        "agent hooks",
        agent_hooks.diagnose,
        install=agent_hooks.install_with_subfolders,
        remove=agent_hooks.remove,
        status=agent_hooks.status,
    ),
    Part("controls", controls.diagnose, install=controls.install, remove=controls.remove),
    Part("guards", guards.diagnose, status=guards.status),
    Part(
        "instructions",
        instructions.diagnose,
        install=instructions.install,
        remove=instructions.remove,
        status=instructions.status,
    ),
    Part("skills", skills.diagnose, install=skills.install, remove=skills.remove),
    Part(
        "git hooks",
        git_hooks.diagnose,
        install=git_hooks.install,
        remove=git_hooks.remove,
        status=git_hooks.status,
    ),
    Part("mcp", mcp.diagnose, install=mcp.install, remove=mcp.remove),
    Part("ledger", ledger.diagnose, status=ledger.status),
    Part("index", index.diagnose, install=index.install),
)
