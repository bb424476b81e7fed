"""Who is held, and whether a turn may end."""

from __future__ import annotations

import time
from typing import NamedTuple

from handrail.core import clock, tree
from handrail.core.events import Event, Usage, Verdict
from handrail.core.repo import Repo
from handrail.goals import briefing, budget, events, running, store, verification
from handrail.goals.run import Question, Run, Spent

SILENCE_MS = 10 * 60 * 1000


class Decision(NamedTuple):
    go_on: bool
    text: str
    """For the agent when it must go on; otherwise for the owner."""


def end_turn(repo: Repo, goal_id: str, usage: Usage | None = None) -> Decision:
    """End a turn of an unattended run, which spent `usage`. The checks run in this process."""
    spent = Spent(usage.tokens, usage.cost) if usage else Spent()
    run = store.apply(repo, goal_id, events.Metered(spent), events.Settled(tree.current(repo)))
    if run.active:
        time.sleep(max(0, run.wait_until - clock.now_ms()) / 1000)
        verification.verify(repo, goal_id)
    return _decide(repo, goal_id)


def _decide(repo: Repo, goal_id: str) -> Decision:
    run = store.load(repo, goal_id)
    run = store.apply(repo, goal_id, events.Settled(run.tree) if run.ended else events.TurnEnded())
    if run.active:
        return Decision(True, briefing.send_back(run))
    why = run.reason or "All required criteria passed"
    return Decision(False, f"Handrail: goal {run.id} is {run.status}: {why}")


def is_free(repo: Repo, run: Run) -> bool:
    silent = clock.now_ms() - max(_heard(repo, run), run.wait_until) > SILENCE_MS
    return not run.holder or (silent and not verification.is_busy(repo))


def _heard(repo: Repo, run: Run) -> int:
    return max(run.heard_at, running.last_tool_call_ms(repo, run.id))


def _tree(event: Event) -> str:
    return getattr(event, "tree", "") or tree.current(event.repo)


def _reading(event: Event, *, opening: bool = False) -> events.Metered:
    usage = event.measure_usage() if event.measure_usage else Usage()
    return events.Metered(Spent(usage.tokens, usage.cost), event.session, opening)


def take(event: Event, goal_id: str) -> Verdict | None:
    run = store.load(event.repo, goal_id)
    if run.holder != event.session and run.briefed and not is_free(event.repo, run):
        return None
    taken = events.Taken(event.session, event.harness, True, _heard(event.repo, run))
    run = store.apply(event.repo, goal_id, _reading(event, opening=True), taken)
    blind = [budget.describe(p) for p in budget.parts(run, 0) if p["used"] is None]
    notice = f"Handrail, so far: {'; '.join(blind)}." if blind else ""
    return Verdict(context=briefing.contract(run), notice=notice)


def prompted(event: Event, goal_id: str) -> Verdict | None:
    repo = event.repo
    run = store.load(repo, goal_id)
    ours = run.session == event.session
    if ours and run.interrupted:
        run = store.apply(repo, goal_id, events.Resumed())
    if run.ended and ours:
        store.apply(repo, goal_id, events.Settled(run.tree))
    if not run.active:
        return None
    if (ours and run.left) or (not run.briefed and (ours or is_free(repo, run))):
        return take(event, goal_id)
    if ours:
        asked = Question(_tree(event), len(running.tool_calls(repo, goal_id)))
        run = store.apply(repo, goal_id, events.Prompted(asked))
        return None if run.active else Verdict(notice=f"Handrail: goal {run.id} is {run.reason}.")
    if not is_free(repo, run) or event.session in run.offered:
        return None
    store.apply(repo, goal_id, events.Offered(event.session, _tree(event)))
    how = "Editing a file, or `handrail goal attach`, holds you to it; until then you are free."
    return Verdict(context=f"Handrail: goal {run.id} is open: {run.contract.title}. {how}")


def stopped(event: Event, goal_id: str) -> Verdict | None:
    repo = event.repo
    run = store.load(repo, goal_id)
    if run.active and event.session in run.offered and run.offered[event.session] != _tree(event):
        take(event, goal_id)
        run = store.load(repo, goal_id)
    if not event.session or run.session != event.session:
        unheld = run.active and not run.session
        return Verdict(notice=f"Handrail: no session holds goal {run.id} yet.") if unheld else None
    if event.source == "interrupt":
        store.apply(repo, goal_id, events.Interrupted())
        return None
    if not (run.active or run.in_turn):
        return None
    present = _tree(event)
    run = store.apply(repo, goal_id, _reading(event), events.Settled(present))
    answers = _merely_answers(event, run, present)
    patience = event.settings["goals"]["stop_wait"] or float("inf")
    deadline = min(event.deadline, time.monotonic() + patience)
    if run.active and verification.wait(repo, deadline):
        run = store.load(repo, goal_id)
        known = (run.owed or answers) and run.tree == present and run.verdict and not run.verifying
        if run.active and not known:
            verification.detach(repo, goal_id, present)
    if run.active and not verification.wait(repo, deadline) and not answers:
        store.apply(repo, goal_id, events.StillVerifying())
        return Verdict(block="Handrail is still verifying; run `handrail goal status --wait`.")
    if answers and store.load(repo, goal_id).active:
        store.apply(repo, goal_id, events.Answered())
        return Verdict(notice=f"Handrail: goal {run.id} is still open.")
    go_on, text = _decide(repo, goal_id)
    if go_on and not event.can_hold:
        return Verdict(notice=f"Handrail: goal {run.id} is still open, and not proven.")
    return Verdict(block=text) if go_on else Verdict(notice=text)


def _merely_answers(event: Event, run: Run, present: str) -> bool:
    if run.contract.autonomy.questions == "allow" and (event.message or "").rstrip().endswith("?"):
        return True
    if not run.question or run.question.tree != present:
        return False
    return running.EDIT not in running.tool_calls(event.repo, run.id)[run.question.tools :]
