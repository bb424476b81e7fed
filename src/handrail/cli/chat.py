"""`handrail chat`: the previews that hooks log. `chat_log` adds the cooperative log's commands."""

from __future__ import annotations

import click

from handrail.cli import chat_log, common
from handrail.cli.chat_log import ledger_of, open_log
from handrail.core import strings
from handrail.memory.chat import retention, sessions
from handrail.memory.chat.cooperative.log import LogOptions


@common.group("chat", commands=dict(chat_log.commands.commands))
def chat() -> None:
    """See and control the previews of sessions.

    Hooks log them on their own: see sessions, read, off and clear. The other commands let an agent
    without hooks keep .agent-chat-history itself.
    """


@chat.command("sessions")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
def list_sessions(limit: int) -> common.Reply:
    """List the latest sessions, with what each was asked."""
    from handrail.ledger.kinds import turn_changes
    from handrail.ledger.records import Records

    log = open_log()
    found, reason = sessions.latest(ledger_of(log), limit), LogOptions(log.repo).why_off
    with Records(ledger_of(log)) as records:
        for session in found:
            sessions.add_changes(session, turn_changes.find(records, session=session["id"]))
    rows = [
        [
            strings.one_line(session["id"]),
            strings.one_line(session["harness"], 12),
            session["lastActive"][:16].replace("T", " "),
            strings.count(session["count"], "preview"),
            strings.count(session["fileCount"], "file"),
            strings.one_line(session["firstPrompt"] or "", 60),
        ]
        for session in found
    ]
    heading = ["SESSION", "HARNESS", "LAST ACTIVE (UTC)", "KEPT", "EDITED", "FIRST PROMPT"]
    text = strings.columns([heading, *rows]) if rows else "No sessions are recorded."
    text += f"\nPreviews are off: {reason}." if reason else ""
    return common.Reply({"enabled": not reason, "sessions": found}, text)


@chat.command("off")
def off() -> common.Reply:
    """Stop logging and showing previews in this clone, at once."""
    log = open_log()
    with common.outside_sandbox("Run `handrail chat off` in your own terminal."):
        retention.switch_off(ledger_of(log), log.repo)
    text = "Chat previews are off in this clone. `handrail chat clear` deletes those already kept."
    return common.Reply({"enabled": False}, text)


@chat.command("on")
def on() -> common.Reply:
    """Take back `chat off`."""
    log = open_log()
    with common.outside_sandbox("Run `handrail chat on` in your own terminal."):
        retention.switch_on(ledger_of(log), log.repo)
    reason = LogOptions(log.repo).why_off
    text = f"Chat previews are still off: {reason}." if reason else "Chat previews are on."
    data = {"enabled": not reason, "reason": reason or None}
    return common.Reply(data, text, exit_code=int(bool(reason)))


@chat.command("clear")
@click.option("--session", metavar="ID", help="Only this session's.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def clear(session: str | None) -> common.Reply:
    """Delete every preview and every copy of one. This cannot be undone.

    That is the kept prompts and replies, their search index, context that still waits for a
    session, and .agent-chat-history with its backup and sidecar in every worktree.
    """
    if session == "":
        raise click.UsageError("--session is empty. Leave it out to clear every session.")
    log = open_log()
    with common.outside_sandbox("Run `handrail chat clear` in your own terminal."):
        removed = log.clear() if session is None else []
        count = log.drop_session(session) if session else 0
        count += retention.clear(ledger_of(log), session)
    names = [log.repo.relative(path) or path for path in removed]
    text = f"Deleted {', '.join([strings.count(count, 'preview'), *names])}."
    return common.Reply({"previews": count, "files": names}, text)
