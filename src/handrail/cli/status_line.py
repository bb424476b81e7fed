"""`status --line` and `status --bar`. Prompts and status lines call them, so click is not loaded.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import last_seen, repo, state
from handrail.core.errors import HandrailError, NotReady

_GAVE_WAY = "HANDRAIL_OWN_STATUS_LINE"
_GOAL_STATES = {
    "running": "not proven yet",
    "waiting": "not proven yet",
    "verifying": "being checked",
    "needs_review": "needs your review",
    "budget_limited": "out of budget",
}


def answer(options: list[str]) -> int | None:
    """None leaves the call to the full command line, which explains what is wrong."""
    try:
        if len(options) == 3 and options[:2] == ["--bar", "--harness"]:
            from handrail.harnesses import registry

            if options[2] not in registry.HARNESSES:
                return None
            give_way(options[2])
        elif options not in (["--line"], ["--bar"]):
            return None
        found = repo.find()
        if options[0] == "--bar":
            shown = bar(found) if found else ""
        elif found:
            from handrail.rules import last_check

            shown = last_check.line(last_check.result(found))
        else:
            return None
        os.write(1, f"{shown}\n".encode())
    except (OSError, HandrailError):
        return None
    return 0


def give_way(harness: str) -> None:
    """Become the user's own status line, if they have set one since ours was installed."""
    from handrail.harnesses import status_line

    # Theirs may call ours, to show both.
    if _GAVE_WAY not in os.environ and (own := status_line.users_own(harness)):
        os.execve("/bin/sh", ["sh", "-c", own], {**os.environ, _GAVE_WAY: "1"})


def bar(here: repo.Repo) -> str:
    """Such as "Handrail · goal fix-rounding: paused · 6 tests failed"."""
    from handrail.goals import open_goal

    parts = ["Handrail"]
    if goal := open_goal.current(here):
        parts.append(f"goal {goal.id}: {_GOAL_STATES.get(goal.status, goal.status)}")
    seen, cache = last_seen.path(here), here.worktree_state("status-bar.json")
    here.can_wait = False
    try:
        if os.path.exists(seen):
            parts += state.cached(cache, [seen], lambda: _tests(here))
        else:  # no hook has fired, so nothing would tell a cache of a change
            parts += _tests(here)
    except NotReady:
        parts.append("indexing")
    return " · ".join(parts)


def _tests(here: repo.Repo) -> list[str]:
    from handrail.review import status_bar

    return status_bar.tests(here)
