"""The parts of a line's story, as the JSON of `why` lists them."""

from typing import Literal, NotRequired, TypedDict

from handrail.ledger.kinds import check_runs


class Attribution(TypedDict):
    status: Literal["recorded", "ambiguous", "receipt", "not recorded"]
    reason: str


class PromptItem(TypedDict):
    kind: Literal["prompt"]
    id: str
    detail: str
    time: str
    recorded: bool


class Candidate(TypedDict):
    """A session that may have written the line."""

    kind: Literal["candidate"]
    id: str
    detail: str
    time: NotRequired[str]
    goal: NotRequired[str | None]


class SessionItem(TypedDict):
    kind: Literal["session"]
    id: str | None
    """None when it is not known which session wrote the line."""
    detail: str
    harness: NotRequired[str]
    by: NotRequired[str]
    """The colleague in whose clone it worked."""
    reformatted: NotRequired[bool]
    """The line's layout or comment has changed since the session wrote it."""
    time: NotRequired[str]
    candidates: NotRequired[list[Candidate]]


class TurnItem(TypedDict):
    kind: Literal["turn"]
    id: str
    detail: str
    time: str
    goal: str | None
    mark: str


class GoalItem(TypedDict):
    kind: Literal["goal"]
    id: str
    detail: str
    status: str
    source: NotRequired[str]
    """`receipt` or `team`, for a goal that ran in another clone."""


class ProofItem(TypedDict):
    """What another clone states of a goal's criterion. This clone has not seen it."""

    kind: Literal["proof"]
    id: str
    detail: str
    passed: bool
    time: str
    tests: check_runs.TestCounts | None
    by: str
    source: Literal["receipt", "team"]
    sameContent: NotRequired[bool]
    """The line's commit holds the very content that the receipt is for."""


class CheckItem(TypedDict):
    kind: Literal["check"]
    id: str
    detail: str
    passed: bool
    time: str
    cmd: str
    exit: int | None
    tree: str | None
    origin: check_runs.Origin
    goal: str | None
    criterion: str | None
    gate: str | None
    tests: check_runs.TestCounts | None
    """None when only the exit status is known."""
    partial: bool
    beforeFormatting: bool


class CommitItem(TypedDict):
    kind: Literal["commit"]
    id: str
    detail: str
    author: str
    time: str
    path: str
    shallow: bool


StoryItem = PromptItem | SessionItem | GoalItem | CheckItem | ProofItem | CommitItem
