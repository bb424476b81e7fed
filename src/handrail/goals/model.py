"""The types of a goal: its contract, its run, and what is stored and reported beside them.

They describe JSON as it is stored, so a key's spelling is part of the format. Read a key by
subscript, after `in` where it is optional: mypy accepts `if run.get(...)` with any spelling.
"""

import hashlib
import re
from typing import Literal, NotRequired, TypedDict, final

from handrail.harnesses.processes import Processes
from handrail.ledger.kinds.check_runs import TestCounts

ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
"""What may name a goal."""

# Checks. `check_kinds.KINDS` says how each is read and run.


class CommandCheck(TypedDict):
    kind: Literal["command"]
    run: str
    exit: int
    stdout_contains: str
    stdout_regex: str
    timeout: float
    runs: int
    live: bool
    """It looks at more than the files, so its result may change while they do not."""


class FileCheck(TypedDict):
    kind: Literal["file"]
    path: str
    exists: bool


class ContainsCheck(TypedDict):
    kind: Literal["contains"]
    path: str
    text: str
    regex: str


class AbsentCheck(TypedDict):
    kind: Literal["absent"]
    pattern: str
    paths: list[str]


class DiffCheck(TypedDict):
    kind: Literal["diff"]
    paths: list[str]


class QuestionCheck(TypedDict):
    kind: Literal["verifier", "human"]
    ask: str


class InvalidCheck(TypedDict):
    """Occurs only in a contract that has errors, which never starts."""

    kind: Literal[""]


Check = (
    CommandCheck
    | FileCheck
    | ContainsCheck
    | AbsentCheck
    | DiffCheck
    | QuestionCheck
    | InvalidCheck
)

# The contract: goal.yaml with every default filled in.

AmendClass = Literal["timeout", "budget", "plan", "recover"]
AssumptionStatus = Literal["assumed", "confirmed", "vetoed"]
Mode = Literal["host", "host+verifier", "strict"]
Priority = Literal["low", "medium", "high"]
Budget = dict[Literal["turns", "wall", "tokens", "cost"], float]
"""The limits that are set. `wall` is in milliseconds, and `cost` in US dollars."""
Scope = TypedDict("Scope", {"in": list[str], "out": list[str]})


class Criterion(TypedDict):
    id: str
    statement: str
    essential: bool
    invariant: bool
    check: Check


class Assumption(TypedDict):
    id: str
    text: str
    rationale: NotRequired[str]
    reversible: NotRequired[bool]
    status: AssumptionStatus


class PlanStep(TypedDict):
    id: str
    title: str
    proves: list[str]
    depends_on: list[str]


class StopRules(TypedDict):
    when: list[str]
    escalate_when: list[str]


class Autonomy(TypedDict):
    questions: Literal["defer", "allow"]
    on_user_message: Literal["steer", "pause"]
    on_interrupt: Literal["pause", "resume-on-message"]
    amend: list[AmendClass]


class Verification(TypedDict):
    mode: Mode
    max_rejections: int
    read: list[str]


class Contract(TypedDict):
    id: str
    title: str
    intent: str
    outcome: str
    why: str
    non_goals: list[str]
    constraints: list[str]
    scope: Scope
    criteria: list[Criterion]
    invariants: list[Criterion]
    protect: list[str]
    protect_existing: list[str]
    assumptions: list[Assumption]
    plan: list[PlanStep]
    budget: Budget
    stop: StopRules
    autonomy: Autonomy
    verification: Verification
    priority: Priority | None
    supersedes: str
    new_tests: NotRequired[Literal[True]]


def lock_of(text: str | bytes) -> str:
    """The hash of a contract's exact text, to which a run and its receipt are bound."""
    return hashlib.sha256(text.encode() if isinstance(text, str) else text).hexdigest()


def all_criteria(contract: Contract) -> list[Criterion]:
    """A contract's criteria, then its invariants."""
    return [*contract["criteria"], *contract["invariants"]]


def judge_of(contract: Contract, criterion: Criterion) -> Literal["host", "verifier", "human"]:
    """Who decides the criterion. In mode `host` the owner stands in for the verifier."""
    check = criterion["check"]
    if check["kind"] == "verifier":
        return "human" if contract["verification"]["mode"] == "host" else "verifier"
    return "human" if check["kind"] == "human" else "host"


def essential_commands(contract: Contract) -> dict[str, CommandCheck]:
    """The command checks that completion rests on, by their criterion's id."""
    checks = {c["id"]: c["check"] for c in all_criteria(contract) if c["essential"]}
    return {id: check for id, check in checks.items() if check["kind"] == "command"}


def is_live(check: Check) -> bool:
    return check["kind"] == "command" and check["live"]


def without_timeout(check: Check) -> Check:
    """For comparing checks: the time-out does not alter what one proves."""
    return check | {"timeout": 0} if check["kind"] == "command" else check


# The run. Times are in epoch milliseconds.

Status = Literal[
    "running",
    "waiting",
    "verifying",
    "paused",
    "blocked",
    "needs_review",
    "budget_limited",
    "complete",
    "failed",
    "aborted",
    "superseded",
]
CriterionStatus = Literal["unknown", "claimed", "pass", "fail"]
JudgedBy = Literal["host", "verifier", "verifier-fallback", "human"]
StepStatus = Literal["pending", "active", "done"]
Need = Literal["decision", "credential", "access", "external"]
FlagKind = Literal["contradictory", "impossible", "unsafe"]
Spending = dict[Literal["tokens", "cost"], float | None]
"""None has not been measured. A run's own `usage` always has both figures."""


class Meter(TypedDict, total=False):
    """The running totals of the session that holds the goal, as they were last read."""

    tokens: float | None
    cost: float | None
    unread: bool
    """The session got the goal outside a hook, where its totals cannot be read."""


class TestFacts(TypedDict, total=False):
    """What a command's result says beyond pass or fail."""

    tests: TestCounts | None
    """None when only the exit status is known."""
    redToGreen: list[str]
    """The first few tests that failed at the start and pass now."""
    flaky: bool
    """It has both failed and passed on these same files."""


class CriterionResult(TestFacts):
    status: CriterionStatus
    by: JudgedBy | None
    detail: str | None
    tree: str | None
    """The tree that it was judged on."""
    output: NotRequired[str]
    seconded: NotRequired[bool | None]
    """In mode `strict`: the verifier agreed with the host's pass."""


class CriterionState(CriterionResult):
    rejections: int
    at: NotRequired[int]


class Finding(TypedDict):
    """Something that stands between passing checks and completion, until the owner accepts it."""

    id: str
    """The same for as long as the finding stays."""
    code: str
    file: str | None
    line: int | None
    detail: str
    remedy: str
    forOwner: bool
    """It may well be honest work, so the agent is not asked to undo it."""


class ChangedAssertion(TypedDict):
    file: str
    line: int
    test: str
    before: str
    after: str | None


class Scrutiny(TypedDict, total=False):
    """What was found in the work behind checks that pass."""

    findings: list[Finding]
    changedAssertions: list[ChangedAssertion]
    notes: list[str]
    """What could not be seen. It holds nobody."""


class RunVerdict(Scrutiny):
    at: int
    tree: str
    content: NotRequired[str]
    """As `tree.content` names it: the tree, with tracked plans and vendored packages."""
    hosted: NotRequired[bool]
    """A stop, `goal run` or the owner started the checks. Only then can they prove the goal."""
    lock: str
    integrity: list[str]
    """What had changed that must not. With any, no check counts."""
    calls: int
    """The holder's tool calls when the checks began; -1 once the owner has resumed the goal."""
    turn: int
    passed: bool
    lines: list[str]


class Counters(TypedDict):
    noProgress: int


class ProgressNote(TypedDict):
    note: str
    next: str | None
    at: int
    turn: int


class Claim(TypedDict):
    summary: str
    evidence: dict[str, str]
    at: int
    turn: int


class Blocker(TypedDict):
    key: str
    count: int
    reason: str
    needs: NotRequired[Need | None]


class Wait(TypedDict):
    until: int
    reason: str


class Flag(TypedDict):
    kind: FlagKind
    reason: str
    criterion: str | None
    at: int


class Amendment(TypedDict):
    status: Literal["proposed", "accepted", "rejected"]
    change: str
    rationale: str
    text: str
    """A proposal's new contract, or the one that an applied amendment replaced."""
    at: int
    oldLock: str
    newLock: NotRequired[str]
    generation: NotRequired[int]
    by: NotRequired[Literal["owner", "agent"]]


class Unattended(TypedDict):
    """The agent that `goal run` last worked with, so that it can be picked up again."""

    harness: str
    session: str | None
    holder: str


class Holder(TypedDict):
    """A session that was held to the goal."""

    session: str | None
    harness: str | None
    vacant: bool
    processes: Processes | None


class BaseCommit(TypedDict):
    commit: str | None


class RunOrigin(TypedDict):
    """What a run takes from its contract's file and from the owner's start."""

    runId: str
    file: str
    text: str
    lock: str
    base: BaseCommit
    policies: dict[str, str]
    notify: str
    environment: dict[str, str]
    steering: NotRequired[list[str]]
    """The names of the variables that steer a runner and were set at the start."""


class RunBase(TypedDict):
    """What our runs share with those that the earlier tool left."""

    slug: str
    runId: str
    file: str
    title: str
    status: Status
    reason: str | None
    updatedAt: int
    turn: int
    activeMs: int
    activeSince: int | None
    usage: Spending
    steps: dict[str, StepStatus]


@final
class Run(RunBase, RunOrigin):
    contract: Contract
    generation: int
    createdAt: int
    rehearsal: dict[str, bool]
    """Whether each host check passed at the start."""
    sessionID: str | None
    harness: str | None
    vacant: bool
    """The session has left. The next one takes the goal only by working on it."""
    prompts: int
    askedOn: str | None
    """The content at a later prompt, whose turn may be a mere answer."""
    meter: Meter
    wrapup: bool
    """The budget is spent, and the agent has been given its last turn."""
    criteria: dict[str, CriterionState]
    verdict: RunVerdict | None
    trees: list[str]
    """The content at the latest stops."""
    counters: Counters
    stepped: bool
    """This turn made progress that the tree does not show."""
    progress: ProgressNote | None
    claim: Claim | None
    blocker: Blocker | None
    wait: Wait | None
    flags: list[Flag]
    amendments: list[Amendment]
    announced: NotRequired[bool | None]
    """The owner has been told of the present status."""
    awaited: NotRequired[bool]
    """The agent was told to wait for checks that are still running."""
    interrupted: NotRequired[bool]
    unattended: NotRequired[Unattended]
    driven: NotRequired[bool]
    """`goal run` took the goal last, so there is no person to hand a turn to."""
    processes: NotRequired[Processes | None]
    """The session lives for as long as one of these does."""
    former: NotRequired[Holder]
    """Who had the goal until the present session took it by editing a file."""
    declined: NotRequired[list[str]]
    """The sessions that have said that their work is about something else."""
    yielded: NotRequired[str]
    """Why the agent hands this turn to the person."""
    excused: NotRequired[bool]
    """The last stop came with a question, a running task or a yield, and was no stall."""
    waitedFor: NotRequired[dict[str, int]]
    """By background task, the stops that it has excused."""
    shown: NotRequired[str]
    """A digest of the failing output that the agent was last sent back with."""
    crash: NotRequired[str]
    """Why the last checks ended with no verdict, if that is known."""
    startedOn: NotRequired[str]
    """The content at the start. Only a run that has this has a stored starting point."""
    failedOn: NotRequired[dict[str, list[str]]]
    """By criterion, the content on which Handrail last saw it fail."""
    told: NotRequired[list[str]]
    """The topics of the findings for which the agent has been sent back."""
    accepted: NotRequired[list[str]]
    """The ids of the findings that the owner has accepted."""
    objection: NotRequired[str]
    """Why the owner rejected the findings, until the agent has been sent back with it."""


# Stored beside the run.

Snapshot = dict[str, list[str]]
"""Each file's digest, and a stamp that spares reading it again while it stays untouched."""


class Baseline(TypedDict):
    """The protected files, and those that `diff` checks watch, as they were at the start."""

    protected: Snapshot
    watched: Snapshot


class Versions(TypedDict):
    """Two fingerprints of a file, or of a section of one. Each is empty where there was none."""

    base: str
    """On the branch that the work had forked from."""
    start: str
    """When the goal started."""


class StartingTests(TypedDict):
    """What one command's runner reported at the start."""

    cases: dict[str, Literal["passed", "failed", "skipped"]]
    named: bool
    counts: TestCounts | None


class StartingPoint(TypedDict):
    """What the final work is compared with. A snapshot of the files lies beside it."""

    tests: dict[str, StartingTests]
    """By command. One that gave only an exit status is left out."""
    config: list[str]
    """The patterns of the files that steered the checks."""
    waived: list[str]
    """The protected paths whose changes the owner has since accepted."""
    gap: str
    """Why there is no snapshot, if there is none."""


class Summary(TypedDict):
    """What every tool call needs of the open goal's run."""

    id: str
    title: str
    status: Status
    session: str | None
    vacant: bool
    defersQuestions: bool
    policies: dict[str, str]
    protect: list[str]
    protectExisting: list[str]
