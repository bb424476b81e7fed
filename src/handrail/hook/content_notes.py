"""Telling the status line what each event shows of the worktree's content. Hot path."""

from __future__ import annotations

from handrail.core import last_seen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event


def session_start(event: Event) -> None:
    last_seen.note(event.repo)


def prompt(event: Event) -> None:
    last_seen.note(event.repo, event.tree)


def stop(event: Event) -> None:
    last_seen.note(event.repo, event.tree)


def after_tool(event: Event) -> None:
    if event.paths and not event.failed and last_seen.tree(event.repo) != last_seen.EDITED:
        last_seen.note(event.repo, last_seen.EDITED)
