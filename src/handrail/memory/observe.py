"""What hooks put in the ledger, so that coverage needs nobody's effort. Hot path."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.ledger import governed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event, Verdict
    from handrail.ledger.activity import ToolCallData
    from handrail.ledger.kinds.session_events import SessionEventData, SessionKind


def session_start(event: Event) -> Verdict | None:
    from contextlib import suppress

    from handrail.core.errors import NotReady
    from handrail.memory.decisions import reminders

    branch = event.repo.branch()
    _record(event, "session_start", {"harness": event.harness, "cwd": event.cwd, "branch": branch})
    with suppress(NotReady):  # done again with the packet that the session is then owed
        reminders.refresh(event.ledger, settle=True)
    return _check_workspace(event) if event.repo.is_initialised() else None


def _check_workspace(event: Event) -> Verdict | None:
    from contextlib import suppress

    from handrail.core import config, user_settings, workspaces
    from handrail.core.errors import HandrailError
    from handrail.harnesses.events import Verdict

    if (id := event.settings.workspace) != event.settings.provisional:
        workspaces.note_member(event.repo, id)
    if event.source == "compact" or user_settings.outrank(event.repo):
        return None
    with suppress(HandrailError):  # settings that cannot be read have a notice of their own
        if config.load(event.repo).workspace not in ("", id):
            return Verdict(
                notice="Handrail: this clone's settings name the memory of another project on "
                "this machine, which is not used here. If they are one project, "
                "`handrail init --yes` joins them."
            )
    return None


def session_end(event: Event) -> None:
    _record(event, "session_end", {"reason": event.source})


def compact(event: Event) -> None:
    _record(event, "compact", {"reason": event.source})


def before_tool(event: Event) -> None:
    """Logs the paths edited in the repository, and no command or content: nothing to redact."""
    data: ToolCallData = {"tool": event.tool, "action": event.action, "paths": event.paths[:200]}
    event.ledger.log("tool_call", data, redact=False)
    if "mv " in event.command and governed.read(event.ledger.folder).strip():
        from handrail.memory.decisions.hooks import MOVED

        os.close(files.open_private(event.repo.worktree_state(MOVED), os.O_WRONLY))


def _record(event: Event, kind: SessionKind, data: SessionEventData) -> None:
    from handrail.ledger.kinds import session_events

    session_events.add(event.ledger, kind, data)
