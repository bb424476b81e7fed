"""A `goal/v1` contract, once it has been read and found valid."""

from __future__ import annotations

import hashlib

from msgspec import Struct, field

SCHEMA = "goal/v1"
HOST_KINDS = ("command", "file", "contains", "absent", "diff")
KINDS = (*HOST_KINDS, "verifier", "human")
MODES = ("host+verifier", "host", "strict")
PRIORITIES = ("high", "medium", "low")
AMEND_CLASSES = ("timeout", "budget", "plan", "recover")


class Check(Struct, frozen=True, omit_defaults=True):
    kind: str
    run: str = ""
    exit: int = 0
    stdout_contains: str = ""
    stdout_regex: str = ""
    timeout: float = 300.0
    runs: int = 1
    live: bool = False
    path: str = ""
    exists: bool = True
    text: str = ""
    regex: str = ""
    pattern: str = ""
    paths: tuple[str, ...] = ()
    ask: str = ""

    @property
    def by_host(self) -> bool:
        return self.kind in HOST_KINDS


class Criterion(Struct, frozen=True):
    id: str
    statement: str
    check: Check
    essential: bool = True
    invariant: bool = False


class Assumption(Struct, frozen=True):
    id: str
    text: str
    rationale: str = ""
    reversible: bool = True
    status: str = "assumed"


class Step(Struct, frozen=True):
    id: str
    title: str
    proves: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()


class Budget(Struct, frozen=True):
    turns: int | None = None
    wall_ms: int | None = None
    tokens: int | None = None
    cost: float | None = None


class Autonomy(Struct, frozen=True):
    questions: str = "defer"
    on_user_message: str = "steer"
    on_interrupt: str = "pause"
    amend: tuple[str, ...] = ()


class Verification(Struct, frozen=True):
    mode: str = "host+verifier"
    max_rejections: int = 3
    read: tuple[str, ...] = ()


class Contract(Struct, frozen=True):
    id: str
    title: str
    intent: str
    outcome: str
    criteria: tuple[Criterion, ...]
    """The criteria, then the invariants."""
    non_goals: tuple[str, ...] = ()
    why: str = ""
    constraints: tuple[str, ...] = ()
    scope_in: tuple[str, ...] = ()
    scope_out: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    """Globs, and sections of shared files written as `FILE#SECTION`."""
    protect_existing: tuple[str, ...] = ()
    """Globs under which files may be added."""
    assumptions: tuple[Assumption, ...] = ()
    plan: tuple[Step, ...] = ()
    budget: Budget = field(default_factory=Budget)
    stop_when: tuple[str, ...] = ()
    escalate_when: tuple[str, ...] = ()
    autonomy: Autonomy = field(default_factory=Autonomy)
    verification: Verification = field(default_factory=Verification)
    agent: str = ""
    priority: str = ""
    supersedes: str = ""

    def criterion(self, criterion_id: str) -> Criterion | None:
        return next((item for item in self.criteria if item.id == criterion_id), None)

    def needs_review(self, criterion: Criterion) -> bool:
        """Whether the verifier or the owner must pass it, besides any host check."""
        strict = self.verification.mode == "strict" and not criterion.invariant
        return strict or not criterion.check.by_host

    def for_verifier(self) -> list[Criterion]:
        if self.verification.mode == "host":
            return []
        return [c for c in self.criteria if self.needs_review(c) and c.check.kind != "human"]


def lock_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
