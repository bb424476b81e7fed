"""Telling a session, and its owner, that the goal is in another worktree than theirs. Hot path."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.goals import open_goal
from handrail.harnesses.events import Event, Verdict


def on_start(event: Event) -> Verdict | None:
    """A harness that is asked for a worktree starts in one that lacks the goal meant for it."""
    here = event.repo
    if here.git_dir == here.common_dir or event.role or event.subagent or event.source == "compact":
        return None
    main = next((tree for tree in here.worktrees() if tree.git_dir == tree.common_dir), None)
    goal = open_goal.current(main) if main else None
    if not (goal and goal.active and (goal.vacant or not goal.session)):
        return None
    fact = (
        f"Handrail: the goal `{goal.id}` is open in {goal.repo.root}. This session is in another "
        "worktree, so it is not held to the goal, and its work here does not count for it."
    )
    return Verdict(
        context=f"{fact} Do not report that goal as met.",
        notice=f"{fact} Start the agent there, or run "
        f"`handrail goal run {goal.id} --harness {event.harness} --worktree`.",
    )


def on_moving(event: Event) -> Verdict | None:
    """Said once, when the session that is held to a goal is first seen in another worktree."""
    if (goal := open_goal.held_elsewhere(event.repo, event.session)) is None:
        return None
    told = event.repo.worktree_state("told", files.safe_name(f"{event.session}-{goal.id}"))
    if os.path.exists(told):
        return None
    files.append_line(told, "")
    fact = (
        f"Handrail: this session has moved to the worktree {event.repo.root}, but the goal "
        f"`{goal.id}` is judged in {goal.repo.root}. Its protected files are guarded in both."
    )
    return Verdict(
        context=f"{fact} Work here counts only once it is there: leave this worktree and work "
        "there, or bring the change over before you end your turn.",
        notice=fact,
    )
