"""From breaches to one answer for the agent, and a `denial` record for each policy."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from handrail.core import clock, strings
from handrail.goals import open_goal
from handrail.guards import policies
from handrail.harnesses import health
from handrail.harnesses.events import Verdict, joined
from handrail.ledger.kinds import denials

if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.guards.breach import Breach
    from handrail.harnesses.events import Event
    from handrail.ledger.writer import Ledger

_ASKING = ("ask", "default-branch")
_MOST_REASONS = 4
_MOST_PATHS = 20


def verdict(event: Event, breaches: list[Breach]) -> Verdict | None:
    # A session that has left its goal's worktree is still under the policies there.
    goal = open_goal.held_elsewhere(event.repo, event.session)
    lifted = [*policies.lifted_for(event), *(policies.allowed(event.repo) if goal else ())]
    modes = policies.in_force(goal.repo if goal else event.repo, event.settings, lifted)
    if os.environ.get(health.TRIAL_VARIABLE):
        return Verdict(deny=_explain(breaches[0].policy, breaches, asked=False))
    held = [breach for breach in breaches if modes[breach.policy] != "off"]
    if not held:
        return None
    asked = event.can_ask and all(b.owner_may_approve or modes[b.policy] in _ASKING for b in held)
    text = recorded(event.repo, event.ledger, event.tool, held, asked=asked)
    if any(breach.policy in policies.lifted_by_environment() for breach in held):
        text += f"\n{policies.SHARED_ENVIRONMENT}"
    if asked:
        event.asking = [breach.policy for breach in held]
    elif any(breach.policy == "push" for breach in held):
        text = joined(text, _push_warning(event))
    return Verdict(ask=text) if asked else Verdict(deny=text)


def _push_warning(event: Event) -> str:
    """The owner decides from a refusal whether to lift it, as from a question."""
    from handrail.testing import standing

    try:
        return standing.push_warning(event.repo, event.ledger)
    except Exception as error:  # a ledger that cannot be read must not open the guard
        health.note_failure(event.repo, "reading the test runs", error)
        return ""


def recorded(repo: Repo, ledger: Ledger, tool: str, held: list[Breach], *, asked: bool) -> str:
    """Record a refusal or a question, and give its text."""
    try:
        _record(ledger, tool, held, asked)
    except Exception as error:  # a ledger that takes no writes must not open the guard
        health.note_failure(repo, "recording a denial", error)
    by_policy: dict[str, list[Breach]] = {}
    for breach in held:
        by_policy.setdefault(breach.policy, []).append(breach)
    return "\n".join(_explain(policy, group, asked) for policy, group in by_policy.items())


def _explain(policy: str, breaches: list[Breach], asked: bool) -> str:
    reasons = list(dict.fromkeys(strings.one_line(b.reason, 300) for b in breaches))
    more = f"; and {len(reasons) - _MOST_REASONS} more" if reasons[_MOST_REASONS:] else ""
    what = "; ".join(reasons[:_MOST_REASONS]) + more
    if asked:
        return f"Handrail needs the owner's approval (policy `{policy}`): {what}."
    remedies = list(dict.fromkeys(breach.remedy for breach in breaches))[:_MOST_REASONS]
    if not all(breach.owner_may_approve for breach in breaches):
        remedies.append(
            f"The owner can lift this by sending `handrail allow {policy}` as a prompt."
        )
    return f"Handrail refused this (policy `{policy}`): {what}. {' '.join(remedies)}"


def _record(ledger: Ledger, tool: str, breaches: list[Breach], asked: bool) -> None:
    call = clock.uuid7()
    for policy in dict.fromkeys(breach.policy for breach in breaches):
        own = [breach for breach in breaches if breach.policy == policy]
        data: denials.DenialData = {
            "policy": policy,
            "tool": tool,
            "paths": list(dict.fromkeys(b.path for b in own if b.path))[:_MOST_PATHS],
            "asked": asked,
            "reason": strings.one_line(own[0].reason, 300),
            "remedy": own[0].remedy,
            "call": call,
        }
        denials.add(ledger, data)
