"""Everything that can happen to a run. `machine.step` says what each one does."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from handrail.goals.contract import Contract
from handrail.goals.run import Amendment, Question, Result, Spent

Text = Annotated[str, Meta(max_length=4000)]
Said = Annotated[str, Meta(max_length=4000, pattern=r"\S")]


class Event(Struct, frozen=True):
    record: ClassVar[str] = ""
    """Its type in the ledger. One without is recorded only when it stops the run."""


# Sessions


class Taken(Event, frozen=True):
    record = "attached"
    session: str
    harness: str = ""
    briefed: bool = True
    quiet_since: int = 0
    """When the session before it was last heard, which is where its time stops counting."""


class Offered(Event, frozen=True):
    session: str
    tree: str


class Prompted(Event, frozen=True):
    """The owner wrote to the session that is held."""

    record = "steer"
    question: Question


class Left(Event, frozen=True):
    pass


class Interrupted(Event, frozen=True):
    pass


class Metered(Event, frozen=True):
    """With a session, `spent` is that session's total so far; without, it is an amount to add."""

    spent: Spent
    session: str = ""
    opening: bool = False
    """What the session had spent before it worked on the goal."""


# Verification and turns


class VerificationBegan(Event, frozen=True):
    pass


class Verified(Event, frozen=True):
    record = "verdict"
    run_id: str
    lock: str
    baseline: str
    began_on: str
    tree: str
    integrity: list[str] = []
    host: dict[str, Result] = {}
    reviews: dict[str, Result] = {}
    spent: Spent | None = None
    partial: bool = False
    """Only the `live` checks were run."""


class StillVerifying(Event, frozen=True):
    pass


class TurnEnded(Event, frozen=True):
    record = "turn"
    asks: str = ""
    """The agent's last words, if they were a question."""


class Answered(Event, frozen=True):
    """A turn ended that was only a conversation with the owner."""


class Settled(Event, frozen=True):
    """The turn in which the goal was proven is over, and this is its tree now."""

    tree: str


# The worker. These may come from the outbox, so their types carry the limits.


class Progress(Event, frozen=True):
    record = "progress"
    note: Said
    step: Text = ""
    step_done: bool = False
    next: Text = ""


class Claim(Event, frozen=True):
    record = "claim"
    summary: Said
    evidence: dict[str, Text] = {}


class Block(Event, frozen=True):
    record = "block"
    reason: Said
    key: Text = ""
    needs: Literal["", "decision", "credential", "access", "external"] = ""


class Flag(Event, frozen=True):
    record = "flag"
    kind: Literal["contradictory", "impossible", "unsafe"]
    reason: Said
    criterion: Text = ""


class Wait(Event, frozen=True):
    record = "wait"
    seconds: Annotated[int, Meta(ge=10, le=3000)]
    reason: Said


class Proposed(Event, frozen=True):
    record = "amend-proposed"
    amendment: Amendment


# The owner


class Paused(Event, frozen=True):
    reason: str = "paused by the owner"


class Resumed(Event, frozen=True):
    record = "resumed"
    variables: tuple[str, ...] = ()


class Ended(Event, frozen=True):
    status: Literal["aborted", "superseded", "failed"]
    reason: str


class Approved(Event, frozen=True):
    record = "approve"
    criterion: str
    tree: str


class Rejected(Event, frozen=True):
    record = "reject"
    criterion: str
    tree: str
    why: str


class Amended(Event, frozen=True):
    record = "amended"
    contract: Contract
    amendment: Amendment
    baseline: str


class Declined(Event, frozen=True):
    record = "amend-rejected"
