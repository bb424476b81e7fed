"""The end of an agent's turn: verify, then send it back or let it go."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from handrail.core import clock, tree
from handrail.core.repo import Repo
from handrail.goals import (
    briefing,
    budget,
    check_process,
    cues,
    integrity,
    open_goal,
    proof,
    staleness,
    store,
)
from handrail.goals.constants import ACTIVE, TERMINAL
from handrail.goals.engine import Context
from handrail.goals.events import Occasion
from handrail.goals.model import Meter, Run, all_criteria, is_live

STILL_VERIFYING = (
    "Handrail is still verifying; run `handrail goal status --wait`, and then end your turn. "
    "Any other command or edit makes the checks start again."
)


class Ending(NamedTuple):
    run: Run
    send_back: str = ""
    """What to tell the agent. Empty when it may stop."""
    judged: bool = False
    """It is sent back on a verdict, and not to wait for one."""


def finish(
    context: Context,
    run: Run,
    *,
    present: str = "",
    content: str = "",
    tree_now: Callable[[], str] | None = None,
    deadline: float | None = None,
    meter: Meter | None = None,
    detach: bool = True,
    message: str = "",
    background: Sequence[str] = (),
) -> Ending:
    """`present`, `content` and `tree_now` save hashing. `meter` is the session's totals, if read.

    `message` is the agent's last, for the verifier. `background` names its running tasks.
    """
    repo, meter = context.repo, meter or {}
    if run["status"] == "waiting" and not budget.exhausted(run):
        return _wait_out(context, context.apply(run, {"type": "spend", "meter": meter}), deadline)
    if check_process.is_alive(repo):
        if not check_process.wait(repo, deadline):
            return Ending(run, STILL_VERIFYING)
        run, present, content = store.require(repo, run["slug"]), "", ""
    present = present or tree.current(repo)
    content, violations = content or tree.content(repo, present), integrity.violations(repo, run)
    if run["status"] in ACTIVE and not _is_verdict_current(repo, run, content, violations):
        lock = run["lock"]
        occasion = Occasion(present, content, hosted=True, message=message, tree_now=tree_now)
        ended = check_process.verify(context, run, occasion, deadline, detach=detach)
        run = store.require(repo, run["slug"])
        if run["status"] in ACTIVE and not ended:
            with context.editing(run) as stored:
                stored["awaited"] = True
            return Ending(run, STILL_VERIFYING)
        if run["lock"] != lock:  # amended while the checks ran
            return finish(
                context,
                run,
                deadline=deadline,
                meter=meter,
                detach=detach,
                message=message,
                background=background,
            )
        if verdict := run["verdict"]:
            # The check process hashed the tree and looked at the protected files last of all.
            present, content, violations = verdict["tree"], verdict["content"], verdict["integrity"]
    if run["status"] not in ACTIVE:
        return Ending(context.apply(run, {"type": "spend", "meter": meter}) if meter else run)
    run = context.apply(
        run,
        {
            "type": "turn",
            "tree": present,
            "content": content,
            "integrity": violations,
            "meter": meter,
            "asks": cues.asks_owner(message),
            "background": list(background),
        },
    )
    if run["status"] not in ACTIVE:
        return Ending(run)
    digest = briefing.output_digest(run)
    is_repeat = run.get("shown") == digest and not run.get("driven")
    if not is_repeat:
        with context.editing(run) as stored:
            stored["shown"] = digest
    return Ending(run, briefing.sent_back(run, is_repeat=is_repeat), judged=True)


def _is_verdict_current(repo: Repo, run: Run, content: str, violations: list[str]) -> bool:
    """Whether the last verdict can stand for this stop, so that the checks need not run.

    A pass can only if the agent was told to wait for it, and has done nothing else. A failure is
    tried again after a tool call, and at every stop if a check is `live`.
    """
    verdict = run["verdict"]
    if run["status"] == "verifying" or verdict is None or not proof.is_hosted(verdict):
        return False
    if (verdict["content"], verdict["lock"]) != (content, run["lock"]):
        return False
    if verdict["integrity"] != violations or verdict["calls"] < 0:
        return False
    is_awaited = "awaited" in run and run["awaited"]
    is_untouched = verdict["calls"] == open_goal.calls(repo)[0]
    if proof.only_sign_offs(run, proof.unproven(run, verdict["tree"])):
        return is_awaited and is_untouched
    live = any(is_live(criterion["check"]) for criterion in all_criteria(run["contract"]))
    return is_awaited or (is_untouched and not live)


def _wait_out(context: Context, run: Run, deadline: float | None) -> Ending:
    assert run["wait"]
    left = max(0, (run["wait"]["until"] - clock.now_ms()) / 1000)
    allowed = left if deadline is None else min(left, max(0, deadline - time.monotonic()))
    time.sleep(allowed)
    run = store.require(context.repo, run["slug"])
    if run["status"] != "waiting" or not run["wait"]:
        return Ending(run, briefing.sent_back(run) if run["status"] in ACTIVE else "")
    if allowed < left:
        rest = clock.span(left - allowed)
        return Ending(run, f"Handrail: {rest} of the wait is left. End your turn again.")
    reason = run["wait"]["reason"]
    return Ending(
        context.apply(run, {"type": "waited"}),
        f"Handrail: the wait is over ({reason}). Carry on with the goal.",
    )


def _settle(context: Context, run: Run) -> Run:
    """Conclude from the last verdict, if it is about the files as they are now."""
    violations = integrity.violations(context.repo, run)
    present = tree.current(context.repo)
    return context.apply(run, {"type": "settle", "tree": present, "integrity": violations})


def settle_awaited(context: Context, run: Run) -> None:
    """At a session's end: a slow check that the agent only waited for still counts."""
    repo, verdict = context.repo, run["verdict"]
    has_passed = verdict and verdict["passed"] and not check_process.is_alive(repo)
    if has_passed and _is_verdict_current(repo, run, tree.content(repo), []):
        _settle(context, run)


def verify_now(context: Context, run: Run, *, hosted: bool) -> Run:
    """Run the checks outside a stop. If `hosted`, a pass completes the goal."""
    repo = context.repo
    check_process.wait(repo, None)
    present = tree.current(repo)
    check_process.verify(context, run, Occasion(present, tree.content(repo, present), hosted), None)
    run = store.require(repo, run["slug"])
    return _settle(context, run) if hosted and run["status"] not in TERMINAL else run


def is_proven(context: Context, run: Run) -> bool:
    """Whether the goal is complete, on the files as they are now."""
    is_complete = run["status"] == "complete" and not integrity.violations(context.repo, run)
    return is_complete and not staleness.has_changed(context.repo, run)
