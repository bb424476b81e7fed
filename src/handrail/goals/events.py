"""The events that change a run. `state_machine.step` says what each one does."""

from collections.abc import Callable
from typing import Literal, NamedTuple, NotRequired, TypedDict

from handrail.goals.model import (
    Contract,
    CriterionResult,
    FlagKind,
    Meter,
    Need,
    Scrutiny,
    Spending,
    Unattended,
)
from handrail.harnesses.processes import Processes


class Signal(TypedDict):
    """An event that carries nothing but its type."""

    type: Literal["vacate", "rest", "wake", "hand-back", "verify-start", "waited", "decline"]


class Take(TypedDict):
    type: Literal["take"]
    session: str
    harness: str
    meter: Meter
    unattended: Unattended | None
    processes: NotRequired[Processes | None]
    by_editing: NotRequired[bool]
    """The session never asked for the goal, so it may decline."""
    answering: NotRequired[str | None]
    """The content at a prompt that asked for no edits."""


class Prompt(TypedDict):
    type: Literal["prompt"]
    content: str
    processes: NotRequired[Processes | None]


class Spend(TypedDict):
    type: Literal["spend"]
    meter: NotRequired[Meter]
    """A session's running totals."""
    spent: NotRequired[Spending]
    """What one headless run used."""


class Occasion(NamedTuple):
    """What the checks are run on, and for whom."""

    tree: str
    content: str
    hosted: bool
    """False when the agent asked for them, so that they inform and prove nothing."""
    message: str = ""
    """The agent's last words."""
    tree_now: Callable[[], str] | None = None
    """A quicker way to `tree.current`, from whoever hashed `tree`."""


class Verified(TypedDict):
    type: Literal["verified"]
    lock: str
    tree: str
    content: str
    hosted: bool
    integrity: list[str]
    results: dict[str, CriterionResult]
    scrutiny: Scrutiny
    spent: Spending
    """What the verifier used."""
    calls: int


class Settle(TypedDict):
    """Conclude from the last verdict. `tree` and `integrity` are as of now."""

    type: Literal["settle"]
    tree: str
    integrity: list[str]


class Turn(TypedDict):
    """The agent wants to stop, and the checks have run."""

    type: Literal["turn"]
    tree: str
    content: str
    integrity: list[str]
    meter: Meter
    asks: NotRequired[bool]
    """Its reply ends on a question for the person."""
    background: NotRequired[list[str]]
    """The ids of its tasks that are still running."""


class Progress(TypedDict):
    type: Literal["progress"]
    note: str
    next: str | None
    step: str | None
    done: bool


class MakeClaim(TypedDict):
    type: Literal["claim"]
    summary: str
    evidence: dict[str, str]


class Block(TypedDict):
    type: Literal["block"]
    key: str
    reason: str
    needs: Need | None


class RaiseFlag(TypedDict):
    type: Literal["flag"]
    kind: FlagKind
    reason: str
    criterion: str | None


class StartWait(TypedDict):
    type: Literal["wait"]
    seconds: int
    reason: str


class Yield(TypedDict):
    type: Literal["yield"]
    reason: str
    session: NotRequired[str]
    """Who says so; empty when that is not known."""


class Pause(TypedDict):
    type: Literal["pause"]
    reason: str
    interrupted: NotRequired[bool]


class Resume(TypedDict):
    type: Literal["resume"]
    release: bool
    """Let go of the session, so that the next prompt in any takes the goal."""


class SignOff(TypedDict):
    type: Literal["approve", "reject"]
    criterion: str
    why: str | None
    tree: str


class Review(TypedDict):
    """The owner's answer to the present findings."""

    type: Literal["accept", "object"]
    why: str


class Propose(TypedDict):
    type: Literal["propose"]
    change: str
    rationale: str
    text: str


class Amend(TypedDict):
    type: Literal["amend"]
    change: str
    rationale: str
    text: str
    contract: Contract
    lock: str
    by: Literal["owner", "agent"]


class End(TypedDict):
    type: Literal["abort", "supersede"]
    reason: str


AgentEvent = Progress | MakeClaim | Block | RaiseFlag | StartWait | Yield
OwnerEvent = Pause | Resume | SignOff | Review | Propose | Amend | End
RunEvent = Signal | Take | Prompt | Spend | Verified | Settle | Turn | AgentEvent | OwnerEvent
