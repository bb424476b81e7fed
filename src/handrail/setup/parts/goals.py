"""The goal, for `status` and `doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from handrail.core.repo import Repo
from handrail.goals.status import describe, reply
from handrail.setup.options import Finding


def status(repo: Repo) -> tuple[dict[str, Any], list[str]]:
    found = reply(repo)
    return {"goal": found}, describe(found).splitlines()[:2]


def diagnose(repo: Repo) -> Iterator[Finding]:
    from handrail.goals import store

    runs, damaged = store.survey(repo)
    for name, error in damaged.items():
        remedy = f"Begin a new run with `handrail goal start {name}`."
        yield Finding("error", "goal-run-damaged", error.message, remedy, error.path)
    if runs and not damaged:
        yield Finding("ok", "goal-runs", "Every goal run is readable.")
