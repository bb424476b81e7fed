"""The state of one run of a goal, and what follows from it. No I/O."""

from __future__ import annotations

from msgspec import Struct, field

from handrail.goals.contract import Contract, Criterion
from handrail.goals.running import ACTIVE, TERMINAL

DEFAULT_TURNS = 200
STALL_LIMIT = 3


class Result(Struct, frozen=True):
    """One judgement of one criterion. It speaks for its tree alone."""

    passed: bool
    by: str
    """`host`, `verifier` or `human`."""
    tree: str
    detail: str = ""
    output: str = ""
    tools: int = 0
    """How many tool calls had been made when it was sought."""


class Standing(Struct, rename="camel"):
    host: Result | None = None
    review: Result | None = None
    """The verifier's or the owner's."""
    claimed: bool = False
    rejections: int = 0
    red_at_start: bool | None = None


class Verdict(Struct, frozen=True):
    passed: bool
    lines: list[str]
    turn: int
    serial: int
    integrity: list[str] = []


class Blocker(Struct, frozen=True):
    key: str
    count: int
    reason: str
    needs: str = ""


class Note(Struct, frozen=True):
    """Something that the agent said: `progress`, a `claim`, a `flag` or a deferred `question`."""

    kind: str
    text: str
    turn: int
    at: int


class Amendment(Struct, rename="camel"):
    new_lock: str
    old_lock: str
    change: list[str]
    rationale: str
    at: int
    by: str
    status: str
    """`proposed`, `accepted` or `rejected`."""
    generation: int | None = None


class Spent(Struct):
    """None means not measured."""

    tokens: int | None = None
    cost: float | None = None


class Owner(Struct, rename="camel"):
    """What the owner had set at the start. Nothing that the agent edits changes it."""

    policies: dict[str, str] = {}
    notify: str = ""
    verifier: str = ""
    verifier_model: str = ""
    verifier_timeout: float = 240.0
    pinned: dict[str, str] = {}
    variables: list[str] = []


class Question(Struct, frozen=True):
    """Where things stood when the owner spoke in the middle of a run."""

    tree: str
    tools: int


class Run(Struct, rename="camel", kw_only=True):
    run_id: str
    contract: Contract
    path: str
    lock: str
    baseline: str = ""
    """The digest of the stored state of protected files."""
    base_commit: str | None = None
    generation: int = 1
    owner: Owner = field(default_factory=Owner)
    status: str = "running"
    reason: str | None = None
    created_at: int = 0
    updated_at: int = 0

    session: str = ""
    """The session that took the goal last."""
    harness: str = ""
    left: bool = False
    briefed: bool = False
    in_turn: bool = False
    heard_at: int = 0
    offered: dict[str, str] = {}
    """Sessions told that the goal is free, each with the tree at that time."""
    question: Question | None = None
    interrupted: bool = False

    turn: int = 0
    active_ms: int = 0
    active_since: int | None = None
    usage: Spent = field(default_factory=Spent)
    verifier_usage: Spent = field(default_factory=Spent)
    meters: dict[str, Spent] = {}
    """Each session's last reading of its own total."""
    wrapup: bool = False

    tree: str = ""
    """The tree that was verified last."""
    criteria: dict[str, Standing] = {}
    verdict: Verdict | None = None
    verifying: bool = False
    """A verification has begun and not reported. Without a live runner, nothing is known."""
    owed: bool = False
    """A stop was answered "still verifying", so the next one delivers that verdict."""
    seen: list[str] = []
    progressed: bool = False
    stalls: int = 0

    steps: dict[str, str] = {}
    blocker: Blocker | None = None
    wait_until: int = 0
    notes: list[Note] = []
    amendments: list[Amendment] = []

    @property
    def id(self) -> str:
        return self.contract.id

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def ended(self) -> bool:
        return self.status in TERMINAL

    @property
    def holder(self) -> str:
        return "" if self.left else self.session

    @property
    def proposal(self) -> Amendment | None:
        return next((item for item in self.amendments if item.status == "proposed"), None)

    def latest(self, kind: str) -> Note | None:
        return next((note for note in reversed(self.notes) if note.kind == kind), None)

    def result(self, criterion: Criterion) -> Result | None:
        """What decides the criterion on the verified tree; None while it is undecided."""
        standing = self.criteria[criterion.id]
        needed = [standing.host] if criterion.check.by_host else []
        needed += [standing.review] if self.contract.needs_review(criterion) else []
        for result in needed:
            if result is None or result.tree != self.tree:
                return None
            if not result.passed:
                return result
        return needed[0]

    def is_proven(self, criterion: Criterion) -> bool:
        return bool((result := self.result(criterion)) and result.passed)

    def status_of(self, criterion: Criterion) -> str:
        result = self.result(criterion)
        if result and result.passed:
            return "pass"
        return "claimed" if self.criteria[criterion.id].claimed else "fail" if result else "unknown"

    def unproven(self) -> list[Criterion]:
        return [c for c in self.contract.criteria if c.essential and not self.is_proven(c)]

    def awaits_sign_off(self, criterion: Criterion) -> bool:
        """The host has nothing against it, and nobody else has judged it on this tree."""
        host = self.criteria[criterion.id].host
        host_content = not criterion.check.by_host or bool(host and host.tree == self.tree)
        return host_content and self.result(criterion) is None
