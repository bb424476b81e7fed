"""Each run of a goal: how it stands, and its criteria and its budget turn by turn."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from handrail.core import clock, files, git, tree
from handrail.core.repo import Repo
from handrail.goals import budget, homes, proof, receipts, staleness, store
from handrail.goals.constants import ACTIVE, STOPPED, TERMINAL
from handrail.goals.model import Run, all_criteria, judge_of
from handrail.goals.receipts import Receipt
from handrail.ledger.kinds import goal_events
from handrail.ledger.kinds.goal_events import BudgetPart, GoalEvent
from handrail.ledger.records import Records
from handrail.report import obstacles
from handrail.report.facts import Audience
from handrail.testing import report

_RESULTS = ("pass", "fail", "claimed")
_OPEN = (*ACTIVE, *STOPPED, "left_open")
_WEEK_MS = 7 * 86_400_000


@dataclass(frozen=True)
class Moment:
    label: str
    results: dict[str, str]
    spent: float | None = None
    """The largest share of any limit; None where nothing was measured against one."""


@dataclass
class Criterion:
    statement: str
    """Empty for an earlier run whose contract was not kept."""
    essential: bool = True
    awaits_sign_off: bool = False
    fault: str = ""
    """Why it fails."""
    output: str = ""


@dataclass
class Goal:
    id: str
    title: str
    status: str
    """As in `obstacles.Standing`, or `receipt` for a goal that was completed on another machine."""
    time: str
    turns: int
    criteria: dict[str, Criterion]
    moments: list[Moment]
    limits: list[tuple[str, float | None]] = field(default_factory=list)
    """Each limit in words, with the share of it that is used."""
    caveats: list[str] = field(default_factory=list)
    """What its receipt says against the proof."""
    is_current: bool = False
    """It is open, or the last word of its worktree, and so belongs at the top of the page."""
    causes: list[str] = field(default_factory=list)
    step: str = ""
    reason: str = ""
    """As it was recorded. Only for the owner."""
    elsewhere: str = ""
    """The branch of the other worktree that it is in."""
    anchor: str = ""

    @property
    def proven(self) -> int:
        return sum(self.moments[-1].results.get(id) == "pass" for id in self.criteria)

    @property
    def is_open(self) -> bool:
        return self.status in _OPEN

    @property
    def needs_owner(self) -> bool:
        return self.is_current and self.status not in (*ACTIVE, *TERMINAL, "receipt")

    def stand(self, standing: obstacles.Standing) -> None:
        self.status, self.causes, self.step = standing
        self.is_current = True


def gather(repo: Repo, records: Records, audience: Audience) -> tuple[list[Goal], list[str]]:
    """The goals, those that need the owner first and then the newest, and the unreadable runs."""
    histories: dict[tuple[str, str], list[GoalEvent]] = defaultdict(list)
    for event in reversed(goal_events.find(records)):
        histories[event.goal, event.run_id].append(event)
    received = {(each["goal"], each["runId"]): each for each in receipts.read_all(repo).values()}
    found = {key: _from_events(events, received.get(key)) for key, events in histories.items()}
    for key, goal in found.items():
        goal.reason = audience.private(histories[key][-1].reason)
    stored, problems = _add_runs(repo, found, received, audience)
    latest = {goal.id: key for key, goal in sorted(found.items(), key=lambda pair: pair[1].time)}
    branches = (git.maybe(repo, "branch", "--format=%(refname:short)") or "").split()
    for key in set(latest.values()) - stored - set(received):
        _judge_absent(repo, found[key], branches)
    goals = [*found.values(), *(_from_receipt(r) for k, r in received.items() if k not in found)]
    goals.sort(key=lambda goal: goal.time, reverse=True)
    seen: dict[str, int] = defaultdict(int)
    for goal in goals:
        goal.anchor = f"goal-{files.safe_name(goal.id)}" + (
            f".{seen[goal.id]}" * bool(seen[goal.id])
        )
        seen[goal.id] += 1
    return sorted(
        goals, key=lambda g: (not g.needs_owner, not g.is_current, not g.is_open)
    ), problems


def _add_runs(
    repo: Repo,
    found: dict[tuple[str, str], Goal],
    received: Mapping[tuple[str, str], Receipt],
    audience: Audience,
) -> tuple[set[tuple[str, str]], list[str]]:
    """A run's own file outranks the ledger. Returns the runs that have one, and what is damaged."""
    stored, problems, content = set(), [], cache(tree.content)
    for home in repo.worktrees():
        runs, errors = store.read_all(home)
        problems += [audience.private(e.message) or "A goal's run cannot be read." for e in errors]
        ended = (run for run in runs if run["status"] in TERMINAL and run["status"] != "superseded")
        last, is_here = next(ended, None), home.root == repo.root
        for run in runs:
            stored.add(key := (run["slug"], run["runId"]))
            goal = found[key] = _from_run(run, found.get(key), audience)
            goal.elsewhere = "" if is_here else home.branch() or "a detached HEAD"
            if run["status"] not in TERMINAL or run is last:
                goal.stand(obstacles.of(repo, home, run, audience, has_receipt=key in received))
                if run is last and is_here:  # work on a later goal changes the files, of course
                    goal.is_current = not any(r["status"] in ACTIVE and r["turn"] for r in runs)
                elif run is last:
                    goal.is_current = goal.status == "unmerged"
            elif run["status"] == "complete" and staleness.has_changed(home, run, content(home)):
                goal.status = "stale"
    return stored, problems


def _judge_absent(repo: Repo, goal: Goal, branches: list[str]) -> None:
    """The latest run of a goal whose worktree is gone, or is another clone's."""
    if goal.status == "complete":
        branch = homes.branch_of(goal.id)
        if branch in branches and (standing := obstacles.on_branch(repo, branch)):
            goal.stand(standing)
    elif goal.is_open:
        cause = "No worktree of this clone holds this run, so this is the last that was recorded."
        status = "left_open" if goal.status in ACTIVE else goal.status
        goal.stand(obstacles.Standing(status, [cause], f"Next: `handrail goal start {goal.id}`."))
        goal.is_current = goal.time > clock.iso(clock.now_ms() - _WEEK_MS)


def _from_run(run: Run, history: Goal | None, audience: Audience) -> Goal:
    moments = history.moments if history else []
    now = Moment("last", _results({id: state["status"] for id, state in run["criteria"].items()}))
    is_judged = run["turn"] or set(now.results.values()) != {"unknown"}
    if not moments or (is_judged and now.results != moments[-1].results):
        moments = [*(moment for moment in moments if moment.label != "last"), now]
    criteria = {}
    for terms in all_criteria(run["contract"]):
        state = run["criteria"][terms["id"]]
        criterion = criteria[terms["id"]] = Criterion(
            proof.public(terms["statement"]), terms["essential"]
        )
        if state["status"] == "fail":
            # A command's detail is Handrail's own. Another's may quote a file or the verifier.
            is_ours = state["by"] == "host" and terms["check"]["kind"] in ("command", "file")
            detail = state["detail"] if is_ours else audience.private(state["detail"])
            judge = "owner" if state["by"] == "human" else "verifier"
            rejected = "" if state["by"] == "host" else f"rejected by the {judge}"
            tests = report.describe(state["tests"]) if state.get("tests") else ""
            criterion.fault = audience.naming_tests(
                "; ".join(filter(None, (rejected, tests, detail)))
            )
            criterion.output = audience.private(state.get("output"))
        elif state["status"] != "pass" and run["status"] not in TERMINAL:
            criterion.awaits_sign_off = judge_of(run["contract"], terms) == "human"
    return Goal(
        id=run["slug"],
        title=proof.public(run["title"]),
        status=run["status"],
        time=history.time if history else clock.iso(run["updatedAt"]),
        turns=run["turn"],
        criteria=criteria,
        moments=moments,
        limits=history.limits if history else [],
        caveats=history.caveats if history else [],
        reason=audience.private(obstacles.given_reason(run)),
    )


def _from_events(events: list[GoalEvent], receipt: Receipt | None) -> Goal:
    last = events[-1]
    terms = next((event.terms for event in reversed(events) if event.terms), {})
    known = {id: Criterion(proof.public(t["statement"]), t["essential"]) for id, t in terms.items()}
    known = _stated(receipt) if receipt else known
    return Goal(
        id=last.goal,
        title=last.title or last.goal,
        status=last.status if last.status in (*ACTIVE, *STOPPED, *TERMINAL) else "unknown",
        time=last.time,
        turns=last.turn,
        criteria={id: known.get(id) or Criterion("") for id in last.criteria},
        moments=_moments(events),
        limits=[(budget.describe([part]), _share(part)) for part in last.budget],
        caveats=_caveats(receipt) if receipt else [],
    )


def _moments(events: list[GoalEvent]) -> list[Moment]:
    """The start, the end of each turn, and whatever was judged after the last of them."""
    by_turn: dict[int, GoalEvent] = {}
    for event in events:
        by_turn.setdefault(event.turn, event)
    moments = [_moment(str(turn or "start"), event) for turn, event in by_turn.items()]
    latest = _moment("last", events[-1])
    is_judged = set(latest.results.values()) != {"unknown"} or events[-1].turn
    return moments + ([latest] if is_judged and latest.results != moments[-1].results else [])


def _moment(label: str, event: GoalEvent) -> Moment:
    shares = [share for share in map(_share, event.budget) if share is not None]
    return Moment(label, _results(event.criteria), max(shares, default=None))


def _results(stated: Mapping[str, str]) -> dict[str, str]:
    return {id: result if result in _RESULTS else "unknown" for id, result in stated.items()}


def _share(part: BudgetPart) -> float | None:
    return None if part["used"] is None else part["used"] / part["limit"]


def _from_receipt(receipt: Receipt) -> Goal:
    return Goal(
        id=receipt["goal"],
        title=receipt["title"],
        status="receipt",
        time=receipt["completedAt"],
        turns=receipt["turns"],
        criteria=_stated(receipt),
        moments=[Moment("last", _results({c["id"]: c["status"] for c in receipt["criteria"]}))],
        caveats=_caveats(receipt),
    )


def _stated(receipt: Receipt) -> dict[str, Criterion]:
    return {c["id"]: Criterion(c["statement"], c["essential"]) for c in receipt["criteria"]}


def _caveats(receipt: Receipt) -> list[str]:
    flaky = [c["id"] for c in receipt["criteria"] if c["flaky"]]
    return [
        *(f"Flaky: {id} both failed and passed on the same files." for id in flaky),
        *(f"Accepted by the owner: {finding}" for finding in receipt["accepted"]),
    ]
