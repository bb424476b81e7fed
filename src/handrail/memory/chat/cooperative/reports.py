"""What `turn-check`, `status`, `read` and `heartbeat` find, whether hooks or the agent log."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from handrail.core import clock, settings
from handrail.ledger import activity
from handrail.ledger.writer import Ledger
from handrail.memory.chat import previews, sessions
from handrail.memory.chat.cooperative import logfile
from handrail.memory.chat.cooperative.log import Log, LogOptions
from handrail.memory.chat.cooperative.logfile import LogEntry, fingerprint

_RECENT = 10
_SHORT_ID = 8


class Disabled(TypedDict):
    state: Literal["disabled"]


class Missing(TypedDict):
    state: Literal["missing"]


class Owned(TypedDict):
    state: Literal["ok"]
    entries: int
    source: NotRequired[Literal["hooks"]]


class NotOwned(TypedDict):
    state: Literal["foreign", "returning"]
    entries: int
    header_fp: str
    current_fp: str
    preview: str
    size_kb: float


TurnCheck = Disabled | Missing | Owned | NotOwned


class Heartbeat(NamedTuple):
    check: TurnCheck
    frequency: str
    last_ms: int | None = None
    """When the latest entry was made."""


class Status(TypedDict):
    """Of the log file, or of a session that hooks log."""

    exists: bool
    path: str
    size_bytes: NotRequired[int]
    size_kb: NotRequired[float]
    entries: NotRequired[int]
    header: NotRequired[dict[str, Any] | None]
    enabled: NotRequired[Literal[False]]
    reason: NotRequired[str]
    source: NotRequired[Literal["hooks"]]
    session: NotRequired[str]
    freq: NotRequired[str]
    last: NotRequired[str]
    hooks: NotRequired[Status]


def _kilobytes(size: int) -> float:
    return round(size / 1024, 1)


def turn_check(log: Log, options: LogOptions, first_message: str) -> TurnCheck:
    if not options.enabled:
        return {"state": "disabled"}
    fp = fingerprint(first_message)
    header, state = log.header(), log.ownership(fp)
    if header is None or state == "missing":
        return {"state": "missing"}
    if state == "match":
        return {"state": "ok", "entries": log.count()}
    return {
        "state": state,
        "entries": log.count(),
        "header_fp": header.owner[:8],
        "current_fp": fp[:8],
        "preview": header.preview,
        "size_kb": _kilobytes(log.size()),
    }


def _hook_session(ledger: Ledger, log: Log, first_message: str | None = None) -> str | None:
    """The session that a call is about, if hooks are logging it."""
    own = ledger.actor.session
    if own != "unknown" and previews.from_hooks(ledger, own):
        return own
    if first_message is None:
        if log.exists():
            return None
    elif own != "unknown" or log.ownership(fingerprint(first_message)) == "match":
        return None
    recent = [s for s in sessions.latest(ledger, _RECENT) if s["source"] == "hooks" and s["count"]]
    if first_message is not None:
        limit = settings.last_good(log.repo)[0].chat.preview_chars or previews.PREVIEW_CHARS
        recent = [s for s in recent if s["firstPrompt"] == previews.shorten(first_message, limit)]
    return recent[0]["id"] if recent else None


def status(ledger: Ledger, log: Log, options: LogOptions) -> Status:
    """Describes the file if there is one, and else what hooks logged."""
    of_file = _file_status(log)
    if options.why_off:
        return {**of_file, "enabled": False, "reason": options.why_off}
    session = _hook_session(ledger, log)
    if session is None:
        return of_file
    logged = previews.from_hooks(ledger, session)
    size = sum(len(preview["text"].encode(errors="replace")) for preview in logged)
    of_hooks: Status = {
        "exists": True,
        "path": ledger.activity_file(session),
        "size_bytes": size,
        "size_kb": _kilobytes(size),
        "entries": len(logged),
        "source": "hooks",
        "session": session,
        "freq": options.frequency,
        "last": logged[-1]["time"],
    }
    return {**of_file, "hooks": of_hooks} if of_file["exists"] else of_hooks


def _file_status(log: Log) -> Status:
    if not log.exists():
        return {"exists": False, "path": log.path}
    header, size = log.header(), log.size()
    return {
        "exists": True,
        "path": log.path,
        "size_bytes": size,
        "size_kb": _kilobytes(size),
        "entries": log.count(),
        "header": header.stored if header else None,
    }


def read(ledger: Ledger, log: Log, session: str | None) -> list[LogEntry]:
    """The file's entries, or a session's previews from hooks in the same shape."""
    stored = logfile.entries(log.path)
    if session is None and not log.exists():
        session = _hook_session(ledger, log)
    if session is None:
        return stored
    if len(session) == _SHORT_ID:  # `rewind` lists only the start of an id
        names = (entry.name.removesuffix(".jsonl") for entry in activity.session_files(ledger))
        if len(longer := {name for name in names if name.startswith(session)}) == 1:
            session = longer.pop()
    from_hooks = [
        LogEntry({"t": p["role"], "text": p["text"], "ts": p["time"], "agent": p["harness"]})
        for p in previews.from_hooks(ledger, session)
    ]
    return from_hooks or [entry for entry in stored if entry.belongs_to(session)]


def heartbeat(
    ledger: Ledger, log: Log, options: LogOptions, first_message: str | None
) -> Heartbeat:
    check: TurnCheck
    if session := _hook_session(ledger, log, first_message):
        logged = previews.from_hooks(ledger, session)
        check = {"state": "ok", "entries": len(logged), "source": "hooks"}
        last_ms = clock.parse_iso(logged[-1]["time"]) if logged else None
        return Heartbeat(check, options.frequency, last_ms)
    header = log.header() if options.enabled else None
    if header and first_message is None:
        check = {"state": "ok", "entries": log.count()}
    else:
        check = turn_check(log, options, first_message or "")
    if header is None or check["state"] != "ok":
        return Heartbeat(check, options.frequency)
    times = (entry.time_ms for entry in reversed(logfile.entries(log.path)))
    last_ms = next((ms for ms in times if ms is not None), None)
    return Heartbeat(check, header.frequency or options.frequency, last_ms)
