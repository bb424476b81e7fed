"""A preview is a short, redacted copy of something said in a session.

Hooks keep previews in the session's activity, beside the whole of a longer prompt or reply. The
cooperative log's entries are read as previews too. While logging is off, no text is given out.
"""

from __future__ import annotations

import os
from typing import Literal, NotRequired, TypedDict

from handrail.core import clock, settings, strings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.ledger import activity
from handrail.ledger.writer import Ledger
from handrail.memory.chat import options
from handrail.memory.chat.cooperative import logfile
from handrail.secrets.redaction import redact

Role = Literal["user", "agent", "phase", "tool", "decision"]

INDEX = "chat"
"""The name of the previews' search index."""
PREVIEW_CHARS = 600
WHOLE_CHARS = 20_000
KIND = "chat"
_DAY_MS = 86_400_000
_SCANNED = 64 * 1024
_GAP = " … "


class Preview(TypedDict):
    session: str
    harness: str
    time: str
    role: str
    """A `Role`, or whatever type another tool gave an entry of the cooperative log."""
    text: str
    worktree: NotRequired[str]
    """Where a prompt was given."""


class MessageData(TypedDict):
    """A `chat` record of a session's activity."""

    role: Role
    text: str
    """The preview."""
    whole: NotRequired[str]
    """A prompt or a reply that is longer than its preview."""
    worktree: NotRequired[str]
    branch: NotRequired[str]


def shorten(text: str, limit: int = PREVIEW_CHARS) -> str:
    """One redacted line."""
    if len(text) > 2 * _SCANNED:
        text = f"{text[:_SCANNED]}\n{text[-_SCANNED:]}"
    return _cut(strings.one_line(redact(text)), limit)  # a cut could halve a secret, so it is last


def _cut(flat: str, limit: int) -> str:
    """The end is kept too, since that is where a reply says what comes next."""
    if len(flat) <= limit:
        return flat
    tail = limit // 3
    return flat[: limit - tail - len(_GAP)].rstrip() + _GAP + flat[-tail:].lstrip()


def oldest_ms(max_age_days: int) -> int:
    """The time before which previews have expired."""
    return max(0, clock.now_ms() - max_age_days * _DAY_MS)


def shown_since(ledger: Ledger) -> str | None:
    """The time from which previews may be shown; None when none may."""
    if ledger.repo is None:
        return None
    chat = settings.last_good(ledger.repo)[0].chat
    return None if options.why_off(ledger.repo, chat) else clock.iso(oldest_ms(chat.max_age_days))


def message(role: Role, text: str, limit: int | None) -> MessageData:
    """What is kept of a text. `limit` is the user's own `preview_chars`."""
    if limit or role not in ("user", "agent"):
        return {"role": role, "text": shorten(text, limit or PREVIEW_CHARS)}
    whole = shorten(text, WHOLE_CHARS)
    data: MessageData = {"role": role, "text": _cut(whole, PREVIEW_CHARS)}
    if len(whole) > PREVIEW_CHARS:
        data["whole"] = whole
    return data


def write(ledger: Ledger, role: Role, text: str, limit: int | None) -> None:
    data = message(role, text, limit)
    if ledger.repo and role == "user":
        data["worktree"] = ledger.repo.root
        data["branch"] = ledger.repo.branch() or ""
    ledger.log(KIND, data, redact=False)


def may_be_in(line: bytes) -> bool:
    """A quick test of a line of activity. Most are tool calls, and need never be parsed."""
    return b'"chat"' in line


def parse(line: bytes) -> Preview | None:
    """The preview in a line of activity, if it holds one."""
    record = activity.parsed(line) if may_be_in(line) else None
    if record is None or record["kind"] != KIND:
        return None
    data = record["data"]
    text, worktree = data.get("text"), data.get("worktree")
    if not isinstance(text, str):
        return None
    preview: Preview = {
        "session": record["session"],
        "harness": record["harness"],
        "time": record["time"],
        "role": str(data.get("role", "agent")),
        "text": text,
    }
    if isinstance(worktree, str):
        preview["worktree"] = worktree
    return preview


def in_activity(lines: list[bytes], since: str | None = "") -> list[Preview]:
    """The previews among these lines that are no older than `since`; none if that is None."""
    if since is None:
        return []
    return [preview for preview in filter(None, map(parse, lines)) if preview["time"] >= since]


def from_hooks(ledger: Ledger, session: str) -> list[Preview]:
    """What hooks logged of one session, oldest first."""
    paths = reversed(activity.files_of(ledger, session))
    lines = [line for path in paths for line in activity.lines(path)]
    return in_activity(lines, shown_since(ledger))


def from_log(repo: Repo) -> list[Preview]:
    """The cooperative log as previews. Another tool may have written it, so they are redacted."""
    return [{**preview, "text": shorten(preview["text"])} for preview in unredacted_log(repo)[1]]


def unredacted_log(repo: Repo) -> tuple[logfile.Header | None, list[Preview]]:
    """The cooperative log's header and previews. `shorten` any text that is given out."""
    try:
        path = logfile.locate(repo)
        header, entries = logfile.header(path), logfile.entries(path)
        written_ms = os.stat(path).st_mtime_ns // 1_000_000
    except (HandrailError, OSError):  # `chat status` and `doctor` say what is wrong with it
        return None, []
    return header, [
        {
            "session": entry.session,
            "harness": entry.harness,
            "time": clock.iso(entry.time_ms or written_ms),
            "role": entry.type,
            "text": entry.text,
            "worktree": repo.root,
        }
        for entry in entries
        if entry.text is not None
    ]


def of_session(ledger: Ledger, session: str) -> list[Preview]:
    """One session's previews from either source, oldest first."""
    if ledger.repo is None or shown_since(ledger) is None:
        return []
    logged = from_hooks(ledger, session)
    return logged or [preview for preview in from_log(ledger.repo) if preview["session"] == session]
