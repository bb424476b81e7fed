"""The goal's state machine: one pure function from a run and an event to the next run.

Only `_conclude` sets `complete`, and only from a verification of the tree that it was just given.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec

from handrail.core import prose
from handrail.core.errors import Refused
from handrail.goals import budget, events
from handrail.goals.contract import Criterion
from handrail.goals.run import STALL_LIMIT, Blocker, Note, Result, Run, Spent, Standing, Verdict

_KEPT = 50
_BY_OWNER_OR_WORKER = (
    *(events.Progress, events.Claim, events.Block, events.Flag, events.Wait, events.Proposed),
    *(events.Paused, events.Resumed, events.Ended, events.Approved, events.Rejected),
    *(events.Amended, events.Declined),
)


def step(run: Run, event: events.Event, now: int) -> Run:
    """The run after the event. A command that makes no sense now is refused."""
    if run.ended and isinstance(event, _BY_OWNER_OR_WORKER):
        hint = f"`handrail goal start {run.id}` begins a new run."
        raise Refused("goal-ended", f"Goal {run.id} is {run.status}.", hint=hint)
    if run.ended and not isinstance(event, events.Settled | events.Metered):
        return run
    after = msgspec.convert(msgspec.to_builtins(run), Run)
    _RULES[type(event)](after, event, now)
    _keep_time(after, now)
    if after != run:
        after.updated_at = now
    return after


def activate_next_step(run: Run) -> None:
    done = {name for name, status in run.steps.items() if status == "done"}
    ready = [s.id for s in run.contract.plan if s.id not in done and done >= set(s.depends_on)]
    if ready and "active" not in run.steps.values():
        run.steps[ready[0]] = "active"


def _keep_time(run: Run, now: int) -> None:
    """Wall time counts while an agent is working on the goal."""
    if not (run.active and run.in_turn):
        _stop_clock(run, now)
    elif run.active_since is None:
        run.active_since = now


def _stop_clock(run: Run, at: int) -> None:
    if run.active_since is not None:
        run.active_ms += max(0, at - run.active_since)
        run.active_since = None


def _become(run: Run, status: str, reason: str | None = None) -> None:
    run.status, run.reason, run.interrupted, run.wait_until = status, reason, False, 0


def _say(run: Run, kind: str, text: str, now: int) -> None:
    run.notes = [*run.notes, Note(kind, prose.one_line(text, 1000), run.turn, now)][-_KEPT:]


def _criterion(run: Run, name: str) -> Criterion:
    if found := run.contract.criterion(name.upper()):
        return found
    known = ", ".join(item.id for item in run.contract.criteria)
    raise Refused("criterion-unknown", f"Goal {run.id} has no {name}.", hint=f"It has {known}.")


# Sessions


def _taken(run: Run, event: events.Taken, now: int) -> None:
    if event.session != run.session and event.quiet_since:
        _stop_clock(run, min(event.quiet_since, now))
    run.session, run.harness = event.session, event.harness or run.harness
    run.left, run.briefed, run.in_turn = False, event.briefed, True
    run.heard_at, run.offered, run.question = now, {}, None


def _offered(run: Run, event: events.Offered, now: int) -> None:
    run.offered = dict([*run.offered.items(), (event.session, event.tree)][-_KEPT:])


def _prompted(run: Run, event: events.Prompted, now: int) -> None:
    run.heard_at, run.offered, run.left = now, {}, False
    if run.active and run.contract.autonomy.on_user_message == "pause":
        _become(run, "paused", "paused by the owner's message")
    elif run.active:
        run.in_turn, run.question, run.stalls = True, event.question, 0


def _left(run: Run, event: events.Left, now: int) -> None:
    run.left, run.in_turn, run.question = True, False, None


def _interrupted(run: Run, event: events.Interrupted, now: int) -> None:
    if run.active:
        _become(run, "paused", "interrupted by the owner")
        run.interrupted = run.contract.autonomy.on_interrupt == "resume-on-message"
    run.in_turn = False


def _metered(run: Run, event: events.Metered, now: int) -> None:
    spent = event.spent
    if event.session:
        last = run.meters.get(event.session, Spent())
        spent = budget.since(last, event.spent)
        run.meters[event.session] = Spent(
            last.tokens if event.spent.tokens is None else event.spent.tokens,
            last.cost if event.spent.cost is None else event.spent.cost,
        )
    if not event.opening:
        run.usage = budget.added(run.usage, spent)


# Verification and turns


def _verification_began(run: Run, event: events.VerificationBegan, now: int) -> None:
    run.verifying = True


def _verified(run: Run, event: events.Verified, now: int) -> None:
    run.verifying = False
    run.verifier_usage = budget.added(run.verifier_usage, event.spent or Spent())
    if (event.run_id, event.lock, event.baseline) != (run.run_id, run.lock, run.baseline):
        return  # it judged a contract that no longer holds
    proven_before = sum(map(run.is_proven, run.contract.criteria))
    run.tree = event.tree
    for name, standing in run.criteria.items():
        standing.claimed = False
        if name in event.host or not event.partial or event.integrity:
            standing.host = None if event.integrity else event.host.get(name)
        review, earlier = event.reviews.get(name), standing.review
        owner_decided = earlier and earlier.by == "human" and earlier.tree == event.tree
        if review and not owner_decided and _criterion(run, name) in run.contract.for_verifier():
            standing.review = review
            standing.rejections += not review.passed
    # A tree that the checks left behind, or one that was tried before, is not the agent's progress.
    run.progressed |= event.began_on not in run.seen
    run.progressed |= sum(map(run.is_proven, run.contract.criteria)) > proven_before
    run.seen = list(dict.fromkeys([*run.seen, event.began_on, event.tree]))[-_KEPT:]
    if not event.partial:
        _conclude(run, event.integrity)


def _conclude(run: Run, integrity: list[str]) -> None:
    unproven = run.unproven()
    passed = not integrity and not unproven
    serial = run.verdict.serial + 1 if run.verdict else 1
    run.verdict = Verdict(passed, _lines(run, integrity), run.turn + 1, serial, integrity)
    if passed:
        _become(run, "complete")
        run.blocker = None
    elif run.active and not integrity:
        if all(map(run.awaits_sign_off, unproven)):
            names = ", ".join(item.id for item in unproven)
            _become(run, "needs_review", f"only the owner's sign-off is missing: {names}")
        _review_if_rejected_too_often(run)


def _lines(run: Run, integrity: list[str]) -> list[str]:
    if integrity:
        return [f"INTEGRITY: {line}" for line in integrity]
    lines = [] if run.unproven() else ["All required criteria passed."]
    for item in run.contract.criteria:
        result, statement = run.result(item), prose.one_line(item.statement)
        if result and result.passed:
            continue
        detail = f": {result.detail}" if result and result.detail else ""
        if not item.essential:
            lines.append(f"{item.id} not met (optional) {statement}{detail}")
        elif result:
            lines.append(f"{item.id} FAILED [{result.by}] {statement}{detail}")
        else:
            lines.append(f"{item.id} not judged yet: {statement}")
    return lines


def _review_if_rejected_too_often(run: Run) -> None:
    most = run.contract.verification.max_rejections
    for item in run.unproven():
        if (times := run.criteria[item.id].rejections) >= most:
            _become(run, "needs_review", f"{item.id} was rejected {prose.count(times, 'time')}")


def _still_verifying(run: Run, event: events.StillVerifying, now: int) -> None:
    run.owed, run.heard_at = True, now


def _turn_ended(run: Run, event: events.TurnEnded, now: int) -> None:
    worked = run.in_turn or run.active
    run.turn += worked
    run.heard_at, run.owed, run.question = now, False, None
    progressed, run.progressed = run.progressed, False
    if run.active:
        waited = run.status == "waiting"
        if waited and now >= run.wait_until:
            _become(run, "running")
        run.stalls = 0 if progressed else run.stalls + (not waited)
        if event.asks:
            _say(run, "question", event.asks, now)
        _stop_if_spent_or_stalled(run, now)
    run.in_turn = run.active


def _stop_if_spent_or_stalled(run: Run, now: int) -> None:
    limit = budget.exhausted(run, now)
    if limit and run.wrapup:
        _become(run, "budget_limited", f"the budget is used up: {limit}")
    elif not limit and run.stalls >= STALL_LIMIT:
        failing = [item.id for item in run.unproven()]
        integrity = run.verdict.integrity if run.verdict else []
        what = integrity[0] if integrity else f"{', '.join(failing) or 'the goal'} still unproven"
        _become(run, "blocked", f"{STALL_LIMIT} stops without progress; {what}")
        run.blocker = Blocker("no-progress", run.stalls, run.reason or "")
    run.wrapup = bool(limit)


def _answered(run: Run, event: events.Answered, now: int) -> None:
    run.in_turn, run.question, run.heard_at = False, None, now


def _settled(run: Run, event: events.Settled, now: int) -> None:
    if run.status != "complete" or not run.in_turn:
        return
    if event.tree == run.tree:
        run.in_turn, run.turn = False, run.turn + 1
    else:
        _become(run, "running", "the files changed after they were proven")
        run.tree, run.verdict, run.question, run.owed = event.tree, None, None, False


# The worker


def _progress(run: Run, event: events.Progress, now: int) -> None:
    active = next((name for name, status in run.steps.items() if status == "active"), "")
    name = event.step.upper() or active
    if (event.step or event.step_done) and name not in run.steps:
        hint = f"Its steps are {', '.join(run.steps)}." if run.steps else "It has no plan."
        raise Refused("step-unknown", f"Goal {run.id} has no step {name or 'in hand'}.", hint=hint)
    if name and run.steps[name] != "done":
        if event.step_done:
            run.steps[name], run.progressed = "done", True
        elif name != active:
            run.steps |= {active: "pending"} if active else {}
            run.steps[name] = "active"
        activate_next_step(run)
    _say(run, "progress", event.note + (f" Next: {event.next}" if event.next else ""), now)


def _claim(run: Run, event: events.Claim, now: int) -> None:
    noted = {_criterion(run, name).id for name, note in event.evidence.items() if note.strip()}
    needed = [item.id for item in run.contract.criteria if item.essential and not item.invariant]
    if missing := [name for name in needed if name not in noted]:
        raise Refused(
            "claim-incomplete",
            f"The claim has no evidence for {', '.join(missing)}.",
            hint=f'Add --evidence {missing[0]}="what shows it", for each of them.',
        )
    for name in noted:
        run.criteria[name].claimed = True
    evidence = "; ".join(f"{name}: {note}" for name, note in event.evidence.items())
    _say(run, "claim", f"{event.summary} ({evidence})", now)
    run.question = None


def _block(run: Run, event: events.Block, now: int) -> None:
    reason = prose.one_line(event.reason, 1000)
    key = prose.one_line(event.key, 60) or prose.slug(reason, 40) or "blocked"
    count = run.blocker.count + 1 if run.blocker and run.blocker.key == key else 1
    run.blocker = Blocker(key, count, reason, event.needs)
    if run.active or run.status == "blocked":
        _become(run, "blocked", reason)


def _flag(run: Run, event: events.Flag, now: int) -> None:
    subject = _criterion(run, event.criterion).id if event.criterion else "the goal"
    reason = f"{subject} is flagged as {event.kind}: {prose.one_line(event.reason, 1000)}"
    _say(run, "flag", reason, now)
    if run.active:
        _become(run, "needs_review", reason)


def _wait(run: Run, event: events.Wait, now: int) -> None:
    if not run.active:
        hint = "Only the owner can resume it."
        raise Refused("goal-stopped", f"Goal {run.id} is {run.status}.", hint=hint)
    _become(run, "waiting", prose.one_line(event.reason, 1000))
    run.wait_until, run.question = now + event.seconds * 1000, None


def _proposed(run: Run, event: events.Proposed, now: int) -> None:
    run.amendments = [item for item in run.amendments if item is not run.proposal]
    run.amendments.append(event.amendment)


# The owner


def _paused(run: Run, event: events.Paused, now: int) -> None:
    if run.status != "paused":
        _become(run, "paused", event.reason)
    run.interrupted = False


def _resumed(run: Run, event: events.Resumed, now: int) -> None:
    if run.active:
        return
    if run.wrapup and (limit := budget.exhausted(run, now)):
        raise Refused(
            "budget-spent",
            f"Goal {run.id} has used its budget: {limit}.",
            hint=f"Raise `budget` in {run.path}, run `handrail goal amend confirm`, then resume.",
        )
    _back_to_work(run)
    run.blocker, run.wrapup = None, False
    run.owner.variables = sorted({*run.owner.variables, *event.variables})
    for standing in run.criteria.values():
        standing.rejections = 0
        # The owner may have repaired something outside the tree.
        if standing.host and not standing.host.passed:
            standing.host = msgspec.structs.replace(standing.host, tools=-1)
        if standing.review and not standing.review.passed:
            standing.review = msgspec.structs.replace(standing.review, tools=-1)


def _back_to_work(run: Run) -> None:
    """The next session to be prompted takes the goal, as it does after the start."""
    _become(run, "running")
    run.stalls, run.briefed, run.in_turn, run.question, run.offered = 0, False, False, None, {}


def _ended(run: Run, event: events.Ended, now: int) -> None:
    _become(run, event.status, event.reason)
    run.in_turn = False


def _signed(run: Run, name: str, result: Result) -> Standing:
    criterion = _criterion(run, name)
    if not run.contract.needs_review(criterion):
        raise Refused(
            "host-checked",
            f"{criterion.id} is decided by its {criterion.check.kind} check, not by sign-off.",
            hint=f"To change the check, edit {run.path} and run `handrail goal amend`.",
        )
    standing = run.criteria[criterion.id]
    standing.review, standing.claimed, run.tree = result, False, result.tree
    if run.status == "needs_review":
        _back_to_work(run)
    return standing


def _approved(run: Run, event: events.Approved, now: int) -> None:
    _signed(run, event.criterion, Result(True, "human", event.tree, "approved")).rejections = 0


def _rejected(run: Run, event: events.Rejected, now: int) -> None:
    why = prose.one_line(event.why, 1000)
    _signed(run, event.criterion, Result(False, "human", event.tree, why)).rejections += 1
    lines = _lines(run, [])
    run.verdict = Verdict(False, lines, run.turn, run.verdict.serial + 1 if run.verdict else 1)
    if run.active:
        _review_if_rejected_too_often(run)


def _amended(run: Run, event: events.Amended, now: int) -> None:
    old, new, amendment = run.contract, event.contract, event.amendment
    if amendment.old_lock != run.lock:
        hint = "Look at `handrail goal show`, and amend that."
        raise Refused("amendment-stale", "The contract was amended meanwhile.", hint=hint)

    def kept(item: Criterion) -> bool:
        before = old.criterion(item.id)
        same = before and (before.check, before.statement) == (item.check, item.statement)
        return bool(same) and event.baseline == run.baseline

    run.criteria = {c.id: run.criteria[c.id] if kept(c) else Standing() for c in new.criteria}
    run.steps = {item.id: run.steps.get(item.id, "pending") for item in new.plan}
    run.contract, run.lock, run.baseline = new, amendment.new_lock, event.baseline
    run.generation += 1
    run.owed = False
    activate_next_step(run)
    if proposal := run.proposal:
        run.amendments.remove(proposal)
        if proposal.new_lock != amendment.new_lock:
            run.amendments.append(msgspec.structs.replace(proposal, status="rejected"))
    run.amendments.append(msgspec.structs.replace(amendment, generation=run.generation))


def _declined(run: Run, event: events.Declined, now: int) -> None:
    if proposal := run.proposal:
        proposal.status = "rejected"


_RULES: dict[type[events.Event], Callable[[Run, Any, int], None]] = {
    events.Taken: _taken,
    events.Offered: _offered,
    events.Prompted: _prompted,
    events.Left: _left,
    events.Interrupted: _interrupted,
    events.Metered: _metered,
    events.VerificationBegan: _verification_began,
    events.Verified: _verified,
    events.StillVerifying: _still_verifying,
    events.TurnEnded: _turn_ended,
    events.Answered: _answered,
    events.Settled: _settled,
    events.Progress: _progress,
    events.Claim: _claim,
    events.Block: _block,
    events.Flag: _flag,
    events.Wait: _wait,
    events.Proposed: _proposed,
    events.Paused: _paused,
    events.Resumed: _resumed,
    events.Ended: _ended,
    events.Approved: _approved,
    events.Rejected: _rejected,
    events.Amended: _amended,
    events.Declined: _declined,
}
