"""When an agent may give the turn to the person with its goal unproven. Pure, like the machine.

None of this touches a criterion, a verdict or the status, and none of it applies under `goal run`.
"""

from collections.abc import Sequence

from handrail.core.errors import Refused
from handrail.goals import events, findings
from handrail.goals.model import Run

STOPS_PER_TASK = 5
"""How many stops one background task excuses, since a server never ends."""
_REMEMBERED = 50


def may_ask(run: Run) -> bool:
    return not run.get("driven") and run["contract"]["autonomy"]["questions"] == "allow"


def awaited(run: Run, background: Sequence[str]) -> list[str]:
    """The running tasks that can still excuse a stop."""
    spent = run.get("waitedFor", {})
    return [id for id in background if spent.get(id, 0) < STOPS_PER_TASK]


def excuse(run: Run, event: events.Turn) -> bool:
    """Whether this stop is no stall. A bent or changed check is never excused."""
    if run.get("driven") or event["integrity"] or findings.standing(run):
        return False
    tasks, spent = awaited(run, event.get("background", [])), run.get("waitedFor", {})
    counted = spent | {id: spent.get(id, 0) + 1 for id in tasks}
    run["waitedFor"] = dict(list(counted.items())[-_REMEMBERED:])
    return bool(tasks) or (may_ask(run) and event.get("asks", False))


def is_owed_a_look(run: Run, content: str) -> bool:
    """Whether the agent was last let go, and the files are now such as no stop has judged."""
    return run.get("excused", False) and content not in (run.get("startedOn"), *run["trees"][-1:])


def note_yield(run: Run, event: events.Yield) -> None:
    if not may_ask(run):
        raise Refused(
            "questions-deferred",
            f"The goal {run['slug']} "
            + ("runs unattended" if run.get("driven") else "defers questions")
            + ", so the turn cannot be handed back.",
            hint='Carry on with it, or run `handrail goal block "REASON"`.',
        )
    session = event.get("session", "")
    if session and session != run["sessionID"]:
        _note_declined(run, session)
    else:
        run["yielded"] = event["reason"]


def _note_declined(run: Run, session: str) -> None:
    run["declined"] = [*run.get("declined", []), session][-_REMEMBERED:]


def hand_back(run: Run) -> None:
    """The turn ends. A session that yields the turn in which it was captured gives the goal up."""
    run["activeSince"], run["shown"] = None, ""
    has_yielded, session = run.pop("yielded", ""), run["sessionID"]
    if has_yielded:
        run["excused"] = True
    if has_yielded and session and run["prompts"] == 1 and (former := run.pop("former", None)):
        _note_declined(run, session)
        run["sessionID"], run["harness"] = former["session"], former["harness"]
        run["vacant"], run["processes"] = former["vacant"], former["processes"]
        run["meter"] = {"unread": True}
