"""OpenCode's earlier sessions, from its database. Versions 1 and 2 have tables of their own."""

from __future__ import annotations

import itertools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from handrail.core import sqlite_index
from handrail.harnesses import history
from handrail.harnesses.adapter import part, text
from handrail.harnesses.history import Clone, Skipped, Step, Transcript
from handrail.harnesses.model import blocks
from handrail.harnesses.opencode.hook import ADAPTER

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

_BOOKKEEPING = ("compaction", "idle", "shell", "skill", "synthetic", "system")
# SQLite lets any column hold any type.
_SESSIONS = """
    SELECT id, directory, ifnull(CAST(time_created AS INT), 0) FROM {}
    WHERE parent_id IS NULL AND typeof(id) = 'text' AND typeof(directory) = 'text'
"""
_EXTENT = "SELECT max(CAST(time_updated AS INT)), count(*) FROM {} WHERE session_id = ?"
# Each gives a message's id, time, role and data, with one of its parts if they have rows.
_VERSION_1 = """
    SELECT m.id, CAST(m.time_created AS INT), NULL, CAST(m.data AS BLOB), CAST(p.data AS BLOB)
    FROM message m LEFT JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id
"""
_VERSION_2 = """
    SELECT m.id, CAST(m.time_created AS INT), CAST(m.type AS TEXT), CAST(m.data AS BLOB),
        CAST(p.data AS BLOB)
    FROM session_message m LEFT JOIN session_part p ON p.message_id = m.id
    WHERE m.session_id = ? ORDER BY m.seq, p.ordinal
"""
_EARLY_VERSION_2 = """
    SELECT id, CAST(time_created AS INT), CAST(type AS TEXT), CAST(data AS BLOB), NULL
    FROM session_message WHERE session_id = ? ORDER BY seq
"""


def find(clone: Clone, skipped: Skipped) -> Iterator[Transcript]:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    path = os.path.join(data, "opencode", os.environ.get("OPENCODE_DB") or "opencode.db")
    if os.path.isfile(path):
        try:
            with _connect(path) as db:
                yield from _sessions(db, path, clone)
        except sqlite_index.ERRORS:
            skipped.unreadable.append(path)


def _connect(path: str) -> closing[sqlite3.Connection]:
    # Even a reader leaves a log and its index beside a database that has none.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    return closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?{mode}", uri=True))


def _sessions(db: sqlite3.Connection, path: str, clone: Clone) -> Iterator[Transcript]:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    layouts = {
        "session_v2": (
            "session_message",
            _VERSION_2 if "session_part" in tables else _EARLY_VERSION_2,
        ),
        "session": ("message", _VERSION_1),
    }
    seen = set()  # an upgrade copies sessions to the new tables
    for table, (messages, query) in layouts.items():
        if table not in tables:
            continue
        listing, extent = _SESSIONS.format(table), _EXTENT.format(messages)
        for id, folder, started in db.execute(listing).fetchall():
            if id not in seen and clone.worktree_of(folder):
                seen.add(id)
                modified, size = db.execute(extent, (id,)).fetchone()
                steps = partial(_steps, path, query, id, folder)
                source = f"{path}#{id}"
                yield Transcript("opencode", id, source, started, modified or started, size, steps)


def _steps(path: str, query: str, session: str, cwd: str, skipped: Skipped) -> Iterator[Step]:
    try:
        with _connect(path) as db:
            by_message = itertools.groupby(db.execute(query, (session,)), lambda row: row[:4])
            for (_, time, role, data), rows in by_message:
                message = history.decode(data or b"", skipped)
                parts = [history.decode(row[4], skipped) for row in rows if row[4]]
                parts = parts or blocks(message.get("content"))
                kind = role or text(message, "role")
                if kind == "user":
                    yield _prompt(time, parts or [message | {"type": "text"}], cwd)
                elif kind == "assistant":
                    if message.get("summary") is not True:  # that is a compaction's
                        yield from _work(time, parts, cwd)
                elif message and kind not in _BOOKKEEPING and not kind.endswith("-switched"):
                    skipped.unknown += 1
    except sqlite_index.ERRORS:
        skipped.unreadable.append(path)


def _prompt(time: int, parts: list[Payload], cwd: str) -> Step:
    return Step(time, ADAPTER.parse("prompt", {"cwd": cwd, "output": {"parts": parts}}), str(time))


def _work(time: int, parts: list[Payload], cwd: str) -> Iterator[Step]:
    for piece in parts:
        if piece.get("type") == "text":
            yield history.reply(time, text(piece, "text"))
        elif piece.get("type") == "tool":
            yield history.TOOL_USE
            state = part(piece, "state")
            shown = text(state, "output") or "\n".join(history.texts(state.get("content")))
            payload = {
                "cwd": cwd,
                "input": {"tool": text(piece, "tool", "name"), "args": state.get("input")},
                "output": {"output": shown, "metadata": state.get("metadata")},
            }
            if state.get("status") == "completed":
                yield Step(time, ADAPTER.parse("after_tool", payload))
