"""Checks run in the owner's environment, so that an agent's shell cannot steer the runner."""

from __future__ import annotations

import os

from handrail.goals.run import Owner

_PINNED = (
    *("PATH", "SHELL", "HOME", "VIRTUAL_ENV", "PYTHONPATH", "PYTEST_ADDOPTS", "PYTEST_PLUGINS"),
    *("MAKEFLAGS", "NODE_OPTIONS", "GOFLAGS", "RUSTFLAGS", "BASH_ENV", "ENV"),
)


def pinned() -> dict[str, str]:
    """The values that are stored. Of the others, which may be secret, only the names are."""
    return {name: os.environ[name] for name in _PINNED if name in os.environ}


def of(owner: Owner) -> dict[str, str | None]:
    strangers: dict[str, str | None] = dict.fromkeys(set(os.environ) - set(owner.variables))
    return strangers | {name: owner.pinned.get(name) for name in _PINNED}
