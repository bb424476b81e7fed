"""The log that an agent keeps itself where no hook runs, and which conversation owns it.

Every change takes one lock, so an append is never lost to a rewrite that ran beside it.
"""

from __future__ import annotations

import os
import uuid
from typing import Literal, TypedDict

from handrail.core import files, git, settings, strings
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.memory.chat import options
from handrail.memory.chat.cooperative import logfile
from handrail.memory.chat.cooperative.logfile import Header, LogEntry, fingerprint
from handrail.memory.folder_lock import FolderLock
from handrail.secrets.redaction import redact, redact_values

Ownership = Literal["match", "missing", "foreign", "returning"]
"""How a conversation stands to the log. A `returning` one owned it before."""
Overflow = Literal["rotate", "compress"]
HeartbeatMode = Literal["on", "off", "hybrid"]

_FORMER_OWNERS = 10
_PREVIEW_CHARS = 80
_PLATFORMS_WITHOUT_FILES = ("manual", "cloud", "claude-ai", "claude.ai", "skills-api")
_HEARTBEAT_MODES: dict[bool | None, HeartbeatMode] = {True: "on", False: "off", None: "hybrid"}


class OwnershipRefused(HandrailError):
    exit_code = 3

    def __init__(self, state: Ownership) -> None:
        super().__init__(
            "ownership-refused",
            f"OWNERSHIP_REFUSED: this conversation does not own the log (state={state}).",
            hint="Nothing was written. Tell the user, and run `handrail chat turn-check`.",
        )
        self.state = state


class Rotation(TypedDict):
    action: Literal["noop", "compress_marked", "rotate"]
    kept: int | None
    dropped: int


class LogOptions:
    """How the cooperative log is set up, mostly by `.agent-settings.yml`."""

    def __init__(self, repo: Repo, path: str | None = None) -> None:
        chat = settings.last_good(repo)[0].chat
        given = options.agent_settings(repo, path)
        # `init` announces that chat is logged. Without it, only the settings file can say so.
        by_init = not given["exists"] and path is None and repo.is_initialised()
        self.why_off = options.why_off(repo, chat, path)
        self.warnings = [f"Chat logging is off: {self.why_off}."] if given["problem"] else []
        self.enabled = (
            (by_init or given["enabled"] is True)
            and given["platform"] not in _PLATFORMS_WITHOUT_FILES
            and not self.why_off
        )
        self.frequency = options.frequency(repo, chat, path)
        self.max_kb = given["max_size_kb"] or chat.max_size_kb or 256
        self.overflow: Overflow = "compress" if given["on_overflow"] == "compress" else "rotate"
        self.heartbeat = _HEARTBEAT_MODES[given["heartbeat"]]


def new_entry(value: object, default_type: str | None = None) -> LogEntry:
    """A caller's JSON as it is stored: with a type and a time, and redacted."""
    if not isinstance(value, dict):
        raise Refused("bad-entry", "An entry must be a JSON object.", hint='Try {"text": "..."}.')
    kind = value.get("t") or default_type
    if not isinstance(kind, str) or kind in ("", "header"):
        raise Refused(
            "bad-entry",
            "An entry needs a type, and `header` is not one.",
            hint="Give --type, or a `t` key: user, agent, tool, decision or phase.",
        )
    return LogEntry(redact_values(value) | {"t": kind, "ts": value.get("ts") or logfile.now()})


def _preview(message: str) -> str:
    return " ".join(redact(message).split())[:_PREVIEW_CHARS]


def _former_owners(header: Header | None, new_owner: str) -> list[str]:
    owners = dict.fromkeys([header.owner, *header.former_owners] if header else [])
    return [owner for owner in owners if owner not in ("", new_owner)][:_FORMER_OWNERS]


def _newest_within(lines: list[bytes], budget: int) -> list[bytes]:
    kept = []
    for line in reversed(lines):
        budget -= len(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return kept[::-1]


class Log:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.path = logfile.locate(repo)

    def lock(self) -> FolderLock:
        return FolderLock(os.path.dirname(self.path))

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def size(self) -> int:
        return os.path.getsize(self.path) if self.exists() else 0

    def count(self) -> int:
        return len(logfile.body(self.path))

    def header(self) -> Header | None:
        return logfile.header(self.path)

    def ownership(self, fp: str) -> Ownership:
        header = self.header()
        if header is None:
            return "missing"
        if header.owner == fp or header.is_shared:
            return "match"
        return "returning" if fp in header.former_owners else "foreign"

    def init(self, message: str, frequency: str, *, backup: bool = False) -> Header:
        with self.lock():
            self.header()  # refuses a newer format before anything moves
            if backup and self.exists():
                os.replace(self.path, self.path + logfile.BACKUP)
            return self._start(message, frequency, None, [])

    def init_if_missing(self, message: str, frequency: str) -> bool:
        """Whether a log was started. Entries under a damaged header are kept."""
        with self.lock():
            if self.header():
                return False
            self._start(message, frequency, None, logfile.body(self.path))
            return True

    def reset(self, message: str, frequency: str, entries: list[LogEntry]) -> Header:
        with self.lock():
            return self._start(message, frequency, self.header(), [*map(logfile.encode, entries)])

    def _start(
        self, message: str, frequency: str, old: Header | None, lines: list[bytes]
    ) -> Header:
        header = Header(
            {
                "t": "header",
                "v": logfile.WRITTEN_SCHEMA,
                "session": str(uuid.uuid4()),
                "started": logfile.now(),
                "fp": fingerprint(message),
                "preview": _preview(message),
                "freq": frequency,
                "former_fps": _former_owners(old, fingerprint(message)),
            }
        )
        self._hide_from_git()
        self._write(header, lines)
        return header

    def append(self, entry: LogEntry, fp: str | None, session: str | None = None) -> None:
        """Add an entry if the conversation `fp` owns the log. Without `fp`, anyone may."""
        with self.lock():
            if fp and (state := self.ownership(fp)) != "match":
                raise OwnershipRefused(state)
            if tag := self._session_tag(fp, session):
                entry = LogEntry({"s": tag[: logfile.TAG_CHARS]} | entry.stored)
            is_new = not self.exists()
            self._append(entry)
        if is_new:
            self._hide_from_git()

    def _session_tag(self, fp: str | None, session: str | None) -> str | None:
        """Schemas 3 and 4 tag every entry. The others tag one only when a session is named."""
        if session:
            return fingerprint(session)
        header = self.header() if fp else None
        return fp if header and header.version in (3, 4) else None

    def adopt(self, message: str) -> Header:
        fp = fingerprint(message)
        with self.lock():
            header = self._require_header()
            if not header.is_shared:
                changes = {
                    "v": 3 if header.version == 3 else logfile.WRITTEN_SCHEMA,
                    "former_fps": _former_owners(header, fp),
                    "fp": fp,
                    "preview": _preview(message),
                    "adopted_at": logfile.now(),
                }
                header = Header(header.stored | changes)
                self._write(header, logfile.body(self.path))
            return header

    def prepend(self, entries: list[LogEntry]) -> None:
        with self.lock():
            header = self._require_header()
            self._write(header, [*map(logfile.encode, entries), *logfile.body(self.path)])

    def rotate(self, max_kb: int, mode: Overflow) -> Rotation:
        with self.lock():
            header, size, budget = self.header(), self.size(), max_kb * 1024
            if size <= budget:
                return {"action": "noop", "kept": None, "dropped": 0}
            lines = logfile.body(self.path)
            if mode == "compress":
                last = logfile.entry_in(lines[-1]) if lines else None
                if not (last and last.type == "needs_compress"):
                    reason = f"the log takes {size} bytes, over the limit of {max_kb} KB"
                    mark = {"t": "needs_compress", "ts": logfile.now(), "reason": reason}
                    self._append(LogEntry(mark))
                return {"action": "compress_marked", "kept": len(lines), "dropped": 0}
            header_size = len(logfile.encode(header)) + 1 if header else 0
            kept = _newest_within(lines, budget - header_size)
            self._write(header, kept)
            return {"action": "rotate", "kept": len(kept), "dropped": len(lines) - len(kept)}

    def drop_session(self, session: str) -> int:
        """Remove one session's entries, from the backup too, and count them."""

        def stays(line: bytes) -> bool:
            entry = logfile.entry_in(line)
            return not (entry and entry.belongs_to(session))

        dropped = 0
        with self.lock():
            for path in (self.path, self.path + logfile.BACKUP):
                lines = logfile.body(path)
                kept = list(filter(stays, lines))
                if len(kept) < len(lines):
                    self._write(logfile.header(path), kept, path)
                dropped += len(lines) - len(kept)
        return dropped

    def clear(self) -> list[str]:
        """Delete the log with its backup and sidecar, in each worktree of the clone."""
        places = [tree.path(place) for tree in self.repo.worktrees() for place in logfile.PLACES]
        suffixes = ("", logfile.BACKUP, logfile.SIDECAR, logfile.STAGING)
        paths = [log + suffix for log in dict.fromkeys([self.path, *places]) for suffix in suffixes]
        removed = []
        for path in filter(os.path.lexists, paths):
            with FolderLock(os.path.dirname(path)):
                files.remove(path)
            removed.append(path)
        return removed

    def _require_header(self) -> Header:
        if header := self.header():
            return header
        raise HandrailError(
            "no-chat-log",
            f"{self.path} is missing, or has no valid header.",
            hint="Start a log with `handrail chat init --first-user-msg TEXT`.",
        )

    def _append(self, entry: LogEntry) -> None:
        files.append_line(self.path, logfile.encode(entry).decode(), durable=True)

    def _write(self, header: Header | None, lines: list[bytes], path: str | None = None) -> None:
        every = [logfile.encode(header), *lines] if header else lines
        data = b"".join(line + b"\n" for line in every)
        files.write_atomic(path or self.path, data, staging=self.path + logfile.STAGING)

    def unignored_path(self) -> str | None:
        """The log's path in the repository, if git tracks it or would add it."""
        inside = self.repo.git_dir and self.repo.relative(self.path)
        return inside if inside and not git.maybe(self.repo, "check-ignore", "--", inside) else None

    def _hide_from_git(self) -> None:
        """Private text must not be committed by a careless `git add -A`."""
        if inside := self.unignored_path():
            exclude = os.path.join(self.repo.common_dir, "info", "exclude")
            pattern = f"/{strings.one_line(inside)}*"
            try:
                if pattern.encode() not in (files.read_bytes(exclude) or b"").splitlines():
                    files.append_line(exclude, pattern)
            except OSError as error:
                if not files.is_forbidden(error):  # in a sandbox, `doctor` reports it
                    raise
