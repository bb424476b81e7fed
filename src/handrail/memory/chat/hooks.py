"""Logging previews of each session. Hot path."""

from __future__ import annotations

from handrail.harnesses import slash_commands
from handrail.memory.chat import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.events import Event
    from handrail.memory.chat.previews import Role


def prompt(event: Event) -> None:
    if event.synthetic or event.for_handrail:
        return
    if event.role != "worker":
        _log(event, "user", slash_commands.spelled_out(event.prompt))
        return
    from handrail.goals import open_goal

    # Handrail wrote this prompt. What the person asked for is the goal.
    if goal := open_goal.current(event.repo):
        _log(event, "user", goal.title)


def stop(event: Event) -> None:
    _log(event, "agent", event.message or "")


def compact(event: Event) -> None:
    if options.frequency(event.repo, event.settings.chat) != "per_turn":
        _log(event, "phase", "The context was compacted.")


def after_tool(event: Event) -> None:
    if options.frequency(event.repo, event.settings.chat) == "per_tool":
        outcome = " (failed)" if event.failed else ""
        if event.exit_code:
            outcome = f" (exit {event.exit_code})"
        _log(event, "tool", f"{event.tool}: {event.command or ', '.join(event.paths)}{outcome}")


def _log(event: Event, role: Role, text: str) -> None:
    chat = event.settings.chat
    if event.subagent or not text.strip() or options.note_if_set_off(event.repo, chat):
        return
    if options.why_off(event.repo, chat):
        return
    from handrail.memory.chat import retention

    retention.end_set_off(event.ledger, event.repo)
    retention.add(event.ledger, chat, role, text)
