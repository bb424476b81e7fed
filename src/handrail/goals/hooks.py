"""The goal's hook handlers. They load `session_hooks` only when there is a goal. Hot path."""

from __future__ import annotations

from handrail.goals import open_goal
from handrail.harnesses.events import Event, Verdict

_HARMLESS = ("cat", "cd", "echo", "head", "ls", "sleep", "tail")


def _applies(event: Event) -> bool:
    """Under `goal run` the loop verifies, so the hooks yield."""
    has_goals = open_goal.has_runs(event.repo)
    return has_goals and not event.subagent and not event.role


def _only_looks(event: Event) -> bool:
    """Whether a call can change nothing that a check sees, as when the agent waits for one."""
    if event.action != "shell":
        return event.action == "read"
    from handrail.shell import prefilter

    line = event.command.strip().replace("2>&1", "").replace("&&", ";")
    if any(char in line for char in "<>$`(&\n"):
        return False
    for words in prefilter.commands(line):
        is_status = words[0].rpartition("/")[2] == "handrail" and words[1:3] == ["goal", "status"]
        if not (is_status or words[0] in _HARMLESS):
            return False
    return True


def before_tool(event: Event) -> Verdict | None:
    goal = open_goal.current(event.repo)
    if goal is None or not goal.active or not event.session:
        return _if_moved(event)
    if event.role == "worker" or (event.session == goal.session and not goal.vacant):
        open_goal.note_call(event.repo, tool=not _only_looks(event))
        if goal.defers_questions and event.action == "question":
            return Verdict(
                deny=f"Handrail: the goal `{goal.id}` defers questions. Choose the reversible "
                'option and say what you assumed, or run `handrail goal block "REASON"`.'
            )
    elif event.paths and _applies(event):
        from handrail.goals import session_hooks

        return session_hooks.on_edit(event)
    return None


def _if_moved(event: Event) -> Verdict | None:
    if event.project in ("", event.repo.root) or event.role or event.subagent:
        return None
    from handrail.goals import other_worktrees

    return other_worktrees.on_moving(event)


def session_start(event: Event) -> Verdict | None:
    if event.source == "clear":
        session_end(event)
    if not (_applies(event) and open_goal.current(event.repo)):
        from handrail.goals import other_worktrees

        return other_worktrees.on_start(event)
    from handrail.goals import session_hooks

    return session_hooks.on_start(event)


def prompt(event: Event) -> Verdict | None:
    if not (_applies(event) and open_goal.current(event.repo)):
        return None
    from handrail.goals import session_hooks

    return session_hooks.on_prompt(event)


def stop(event: Event) -> Verdict | None:
    if not _applies(event):
        return None
    try:
        from handrail.goals import session_hooks

        return session_hooks.on_stop(event)
    except Exception as error:  # with no answer, the turn would end as if the goal were met
        return _cannot_judge(event, error)


def _cannot_judge(event: Event, error: Exception) -> Verdict:
    from contextlib import suppress

    from handrail.core.errors import HandrailError
    from handrail.harnesses import health

    if isinstance(error, HandrailError):
        why = f"{error.message} {error.hint}"
    else:
        why = f"{type(error).__name__}: {error}. Mend that, then run `handrail goal verify`."
    with suppress(OSError):
        health.note_failure(event.repo, "judging the goal at a stop", error)
    return Verdict(notice=f"Handrail cannot prove the goal. {why}")


def session_end(event: Event) -> None:
    goal = open_goal.current(event.repo) if _applies(event) else None
    if goal and goal.session == event.session and not goal.vacant:
        from handrail.goals import session_hooks

        session_hooks.on_leaving(event)


def request(event: Event) -> Verdict | None:
    if event.request["name"] != "goal":
        return None
    from handrail.goals import session_hooks

    return session_hooks.on_request(event)
