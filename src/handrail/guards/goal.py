"""The running goal, for a tree that may not have the goals feature."""

from __future__ import annotations

try:
    from handrail.goals.running import current
except ModuleNotFoundError:

    def current(repo: object) -> None:
        return None


__all__ = ["current"]
