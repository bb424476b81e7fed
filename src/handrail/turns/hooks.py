"""What each turn changed, found by comparing the snapshots at its prompt and at its stop.

Only what happens inside a turn is credited to it. A `turn_change` record holds hashes of the added
lines and the time of the prompt, whose text stays in the session's activity.
"""

from __future__ import annotations

from handrail.core import capture, clock, snapshot_store
from handrail.core.capture import Capture
from handrail.core.errors import HandrailError
from handrail.core.snapshots import Difference
from handrail.goals import open_goal
from handrail.harnesses.events import Event
from handrail.harnesses.turn_summary import TurnSummary
from handrail.turns import changes, following, head_moves, store
from handrail.turns.history import Turn
from handrail.turns.store import TurnState


def prompt(event: Event) -> None:
    if not _is_followed(event):
        return
    repo = event.repo
    if event.role == "worker":
        following.take_over(repo)
    with following.session(repo, event.session) as state:
        now = _capture(event)
        # The last turn was interrupted, or this prompt arrived in the middle of it.
        if changes.is_unfinished(event.ledger, state):
            following.record(repo, event.ledger, state, now, stopped=False)
            _credit(event, state, now, doubt="" if event.synthetic else "interrupted")
        following.settle_others(repo, event.ledger, event.session, now)
        if not ((event.synthetic or event.for_handrail) and state["prompt"]):
            state["prompt"], state["changed"] = clock.iso(), []
        state["harness"] = event.harness
        following.begin(repo, state, now, is_new=not event.synthetic)


def stop(event: Event) -> None:
    if not _is_followed(event):
        return
    with following.session(event.repo, event.session) as state:
        if not state["snapshot"]:
            return
        now, is_prompted = _capture(event), state["open"] or event.after_block
        if turn := following.record(event.repo, event.ledger, state, now, stopped=is_prompted):
            event.turn = _summary(event, turn, state["first"], now.snapshot)
            event.turn.moved_head = head_moves.reflog_size(event.repo) != state["reflog"]
        if _credit(event, state, now, "" if is_prompted else "unprompted"):
            event.changed = state["changed"]
        following.mark(event.repo, state, now, is_open=False)


def session_end(event: Event) -> None:
    if not _is_followed(event):
        return
    with following.session(event.repo, event.session) as state:
        if changes.is_unfinished(event.ledger, state):
            now = _capture(event)
            following.record(event.repo, event.ledger, state, now, stopped=False)
            _credit(event, state, now, "interrupted")
            state["at"] = clock.now_ms()
        if state["at"]:  # its time stays, for a turn of another session that overlapped it
            store.save(event.repo, store.blank(event.session, state["at"]))
        else:
            store.forget(event.repo, event.session)


def _is_followed(event: Event) -> bool:
    return bool(event.session) and not event.subagent


def _capture(event: Event) -> Capture:
    """Later handlers of this event need not hash the tree again."""
    now = capture.take(event.repo)
    event.tree, event.tree_now = now.tree, lambda: capture.tree_now(event.repo, now)
    return now


def _summary(event: Event, turn: Turn, before: str, after: str) -> TurnSummary:
    summary = TurnSummary(turn.id, before, after, snapshot_store.env(event.repo))
    summary.differences = [Difference(each.path, each.old, each.new) for each in turn.net()]
    summary.paths, summary.unkept = [each.path for each in summary.differences], turn.unkept
    summary.deleted, summary.emptied = turn.deleted(), turn.emptied()
    return summary


def _credit(event: Event, state: TurnState, now: Capture, doubt: str) -> bool:
    """Tell the ledger what changed since the last snapshot. False when that cannot be told."""
    if state["tree"] == now.tree:
        return True
    # A turn that changed nothing is spared the secret detector and the diff reader.
    from handrail.ledger.kinds import turn_changes
    from handrail.turns import attribution

    span = attribution.Span(event.repo, event.ledger, state, now.snapshot)
    others = changes.overlapping(event.repo, event.ledger, state)
    try:
        changed, paths = attribution.files_of(span, others, doubt)
    except HandrailError:  # the earlier snapshot was erased
        return False
    if changed:
        data: turn_changes.TurnData = {
            "files": changed,
            "filesLeftOut": len(paths) - len(changed),
            "before": state["tree"],
            "after": now.tree,
            "since": clock.iso(state["at"]),
            "prompt": state["prompt"],
            "goal": _goal(event),
            "branch": event.repo.branch(),
            "overlaps": others,
        }
        turn_changes.add(event.ledger, data)
        state["changed"] = list(dict.fromkeys(state["changed"] + paths))[: attribution.MOST_FILES]
    return True


def _goal(event: Event) -> str | None:
    goal = open_goal.current(event.repo)
    is_worker = event.role == "worker"
    return goal.id if goal and (is_worker or goal.session == event.session) else None
