"""An unattended run of a coding agent, as features see it. `headless` implements it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from handrail.harnesses.usage import Usage


@dataclass(frozen=True)
class Task:
    prompt: str
    cwd: str
    resume: str | None = None
    """The session to continue."""
    read_only: bool = False
    also_read: tuple[str, ...] = ()
    """Folders outside `cwd` that a read-only run may read."""
    model: str | None = None
    timeout: float | None = None
    env: dict[str, str] = field(default_factory=dict)
    on_progress: Callable[[str], None] | None = None
    """Called with one line for each thing that the agent does."""
    on_session: Callable[[str], None] | None = None
    """Called as soon as the session's id is known, so that a killed caller can still resume it."""
    on_usage: Callable[[Usage], None] | None = None
    """Called now and then with what the run has spent so far, as far as the harness tells."""
    should_stop: Callable[[], bool] | None = None
    """Asked several times a second. True ends the run as a time-out does."""


@dataclass(frozen=True)
class Outcome:
    session: str | None
    reply: str
    usage: Usage
    """What this run spent, without the runs that it resumed."""
    error: str | None = None
    rate_limited: bool = False
    timed_out: bool = False


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def measures_cost(self) -> bool: ...

    def run(self, task: Task) -> Outcome: ...
