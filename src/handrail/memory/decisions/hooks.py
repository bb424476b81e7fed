"""Telling an agent, at its first edit of a file, what was decided about it. Hot path."""

from __future__ import annotations

import os

from handrail.core import files, state
from handrail.core.errors import NotReady
from handrail.ledger import governed
from handrail.memory import governed_globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event, Verdict

MOVED = "files-moved"
"""In the worktree's state from a shell command that may have renamed a file until the next edit."""
_TOLD = "told"


def session_start(event: Event) -> None:
    governed_globs.current(event.repo, thorough=True)


def prompt(event: Event) -> None:
    """The person may have changed a record since the last turn."""
    governed_globs.current(event.repo, thorough=True)


def before_tool(event: Event) -> Verdict | None:
    in_ledger = governed.read(event.ledger.folder)
    if in_ledger.strip() and os.path.exists(moved := event.repo.worktree_state(MOVED)):
        from handrail.memory.decisions import reminders

        files.remove(moved)
        try:
            reminders.refresh(event.ledger)
        except NotReady:
            os.close(files.open_private(moved, os.O_WRONLY))
        in_ledger = governed.read(event.ledger.folder)
    in_files = governed_globs.current(event.repo)
    governed_globs.expect_change(event.repo, in_files, event.paths)
    paths = [
        path
        for path in event.paths
        if governed.covers(in_ledger, path) or governed_globs.covers(in_files, path)
    ]
    if not paths:
        return None
    # A subagent has a context of its own, so what it was told the main agent has not heard.
    memo = event.repo.worktree_state(_TOLD, files.safe_name(f"{event.session}.{event.subagent}"))
    # With the revision, a path is looked up again once a decision has been added or accepted.
    visits = {f"{in_files['revision']} {path}": path for path in paths}
    seen = state.load_shaped(memo, {"paths": list[str]()})["paths"]
    if all(visit in seen for visit in visits):
        return None
    from handrail.memory.decisions import reminders

    try:
        return reminders.tell(event.repo, event.ledger, visits, memo)
    except NotReady:
        return reminders.not_indexed(paths)
