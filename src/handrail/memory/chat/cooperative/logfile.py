"""The format of `.agent-chat-history`: a JSON header, then one JSON entry a line. Schemas 1 to 4.

Other tools write this file too, so a header or an entry keeps every key that it came with.
"""

from __future__ import annotations

import codecs
import json
import os
from typing import Any, NamedTuple

from handrail.core import clock, files, state
from handrail.core.paths import CHAT_LOG
from handrail.core.repo import Repo

PLACES = (CHAT_LOG, f"agents/{CHAT_LOG}")
BACKUP, SIDECAR, STAGING = ".bak", ".session", ".tmp"
WRITTEN_SCHEMA, NEWEST_SCHEMA = 2, 4
NO_SESSION = "<legacy>"
TAG_CHARS = 16
"""An entry's session tag is this much of a fingerprint."""


class Header(NamedTuple):
    stored: dict[str, Any]

    @property
    def version(self) -> int | None:
        version = self.stored.get("v")
        return version if isinstance(version, int) else None

    @property
    def owner(self) -> str:
        """The fingerprint of the conversation that may write."""
        return str(self.stored.get("fp") or "")

    @property
    def former_owners(self) -> list[str]:
        listed = self.stored.get("former_fps")
        return [fp for fp in listed if isinstance(fp, str)] if isinstance(listed, list) else []

    @property
    def is_shared(self) -> bool:
        """Schema 4 has no owner: conversations write side by side."""
        return self.version == 4 and "fp" not in self.stored

    @property
    def preview(self) -> str:
        """The start of the owner's first message."""
        return str(self.stored.get("preview") or "")

    @property
    def frequency(self) -> str:
        return str(self.stored.get("freq") or "")


class LogEntry(NamedTuple):
    stored: dict[str, Any]

    @property
    def type(self) -> str:
        return str(self.stored.get("t"))

    @property
    def text(self) -> str | None:
        text = self.stored.get("text")
        return text if isinstance(text, str) else None

    @property
    def time_ms(self) -> int | None:
        return clock.parse_iso(str(self.stored.get("ts")))

    @property
    def harness(self) -> str:
        return str(self.stored.get("agent") or "other")

    @property
    def session(self) -> str:
        return str(self.stored.get("s") or NO_SESSION)

    def belongs_to(self, session: str) -> bool:
        """Whether its tag is `session`, or was made from that id."""
        return self.session in (session, fingerprint(session)[:TAG_CHARS])


def fingerprint(message: str) -> str:
    """What identifies a conversation: a hash of its first message, whatever the spacing."""
    import hashlib  # slow to load, and a reader of the log needs none

    return hashlib.sha256(" ".join(message.split()).encode(errors="replace")).hexdigest()


def now() -> str:
    return clock.iso()[:19] + "+00:00"


def locate(repo: Repo) -> str:
    if named := os.environ.get("AGENT_CHAT_HISTORY_FILE"):
        return os.path.abspath(named)
    return next(filter(os.path.exists, map(repo.path, PLACES)), repo.path(CHAT_LOG))


def encode(line: Header | LogEntry) -> bytes:
    return json.dumps(line.stored, ensure_ascii=False).encode(errors="backslashreplace")


def decode(line: bytes) -> dict[str, Any]:
    """Empty for anything but a JSON object."""
    try:
        value = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def header(path: str) -> Header | None:
    """The first line, if it is a header. The rest of the log is not read."""
    try:
        with open(path, "rb") as file:
            stored = decode(next(filter(bytes.strip, file), b""))
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stored.get("t") != "header":
        return None
    found = Header(stored)
    state.refuse_newer(path, found.version or 0, NEWEST_SCHEMA)
    return found


def body(path: str) -> list[bytes]:
    """Every line after the header that is not blank, whether or not it can be parsed."""
    data = (files.read_bytes(path) or b"").removeprefix(codecs.BOM_UTF8)
    lines = [line for line in data.splitlines() if line.strip()]
    return lines[1:] if header(path) else lines


def entry_in(line: bytes) -> LogEntry | None:
    stored = decode(line)
    return LogEntry(stored) if stored and stored.get("t") != "header" else None


def entries(path: str) -> list[LogEntry]:
    return list(filter(None, map(entry_in, body(path))))
