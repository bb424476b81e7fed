"""`.agent-chat-history`: one JSON header, then one JSON entry per line. Schemas 1 to 4."""

from __future__ import annotations

import os

from handrail.core import fastjson, files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from handrail.core.repo import Repo

NAME = ".agent-chat-history"
PLACES = (NAME, f"agents/{NAME}")
BACKUP, SIDECAR, STAGING = ".bak", ".session", ".tmp"
WRITTEN_SCHEMA, NEWEST_SCHEMA = 2, 4
NO_SESSION = "<legacy>"


def locate(repo: Repo) -> str:
    if named := os.environ.get("AGENT_CHAT_HISTORY_FILE"):
        return os.path.abspath(named)
    return next(filter(os.path.exists, map(repo.path, PLACES)), repo.path(NAME))


def lines(path: str) -> list[bytes]:
    """Every line that is not blank, whether or not it can be parsed."""
    data = (files.read_bytes(path) or b"").removeprefix(b"\xef\xbb\xbf")
    return [line for line in data.splitlines() if line.strip()]


def parse(line: bytes) -> dict[str, Any] | None:
    try:
        value = fastjson.loads(line.decode("utf-8-sig"))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def header(path: str) -> dict[str, Any] | None:
    """The first line, if it is a header. The rest of the log is not read."""
    try:
        with open(path, "rb") as file:
            found = parse(next(filter(bytes.strip, file), b""))
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not found or found.get("t") != "header":
        return None
    if isinstance(version := found.get("v"), int):
        state.refuse_newer(path, version, NEWEST_SCHEMA)
    return found


def body(path: str) -> list[bytes]:
    return lines(path)[header(path) is not None :]


def entries(path: str) -> list[dict[str, Any]]:
    return [entry for entry in map(parse, body(path)) if entry and entry.get("t") != "header"]


def session_of(entry: dict[str, Any]) -> str:
    return str(entry.get("s") or NO_SESSION)
