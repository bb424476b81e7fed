"""The tables of the ledger's index, and reading a segment into them."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3

from handrail.core import files
from handrail.core.search import tables
from handrail.core.sqlite_index import storable
from handrail.ledger import citations, envelope, governed, turn_digest
from handrail.ledger.schema import Record
from handrail.ledger.weights import weight
from handrail.ledger.writer import ENTRY_KINDS

VIA = ("id", "subject", "anchor", "influence")
"""How a key can name an event, the closest first."""
SCHEMA = f"""
    CREATE TABLE files (
        file INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, inode TEXT,
        size INTEGER, lines INTEGER, tail BLOB
    );
    CREATE TABLE folders (path BLOB PRIMARY KEY, changed INTEGER) WITHOUT ROWID;
    CREATE TABLE writers (
        writer INTEGER PRIMARY KEY, session TEXT, source TEXT, epoch TEXT,
        UNIQUE (session, source, epoch)
    );
    CREATE INDEX writers_source ON writers (source, epoch);
    -- Only an entry has a `disclosure` and a `body`. Any other is read from its file, at `start`.
    CREATE TABLE events (
        n INTEGER PRIMARY KEY AUTOINCREMENT,
        file INTEGER REFERENCES files ON DELETE CASCADE, start INTEGER, size INTEGER,
        id TEXT, kind TEXT, time TEXT, writer INTEGER, subject TEXT,
        sequence INTEGER, place INTEGER, disclosure TEXT, has_twin INTEGER, body TEXT
    );
    CREATE INDEX events_file ON events (file);
    CREATE INDEX events_id ON events (id);
    CREATE INDEX events_kind ON events (kind, time);
    CREATE INDEX events_place ON events (kind, place);
    CREATE INDEX events_writer ON events (writer);
    CREATE INDEX events_subject ON events (subject) WHERE subject IS NOT NULL;
    CREATE INDEX events_newest ON events (time, id) WHERE kind IN {ENTRY_KINDS};
    CREATE TABLE turns (n INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, digest BLOB);
    -- In lower case. An id or a subject that already is, is found in `events`.
    CREATE TABLE keys (
        n INTEGER REFERENCES events ON DELETE CASCADE, key TEXT, via INTEGER,
        PRIMARY KEY (n, key)
    ) WITHOUT ROWID;
    CREATE INDEX keys_key ON keys (key);
    CREATE TABLE edges (
        n INTEGER REFERENCES events ON DELETE CASCADE, origin TEXT, type TEXT, target TEXT
    );
    CREATE INDEX edges_n ON edges (n);
    CREATE INDEX edges_origin ON edges (origin);
    CREATE INDEX edges_target ON edges (target, type);
    CREATE TABLE paths (
        n INTEGER REFERENCES events ON DELETE CASCADE, path TEXT, governs INTEGER, time TEXT,
        PRIMARY KEY (n, path)
    ) WITHOUT ROWID;
    CREATE INDEX paths_path ON paths (path, governs, time);
    -- Decisions and constraints. The lower the weight, the more it matters.
    CREATE TABLE weights (
        n INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        weight INTEGER, time TEXT, id TEXT
    );
    CREATE INDEX weights_order ON weights (weight, time DESC, id DESC);
    {tables.schema("events")}
    CREATE TABLE titles (
        file INTEGER REFERENCES files ON DELETE CASCADE, goal TEXT, title TEXT,
        PRIMARY KEY (file, goal, title)
    ) WITHOUT ROWID;
    CREATE TABLE damage (
        file INTEGER REFERENCES files ON DELETE CASCADE, line INTEGER, message TEXT
    );
    -- Of two events with one id, the first in path order counts.
    CREATE VIEW records AS SELECT *,
        (SELECT session FROM writers w WHERE w.writer = e.writer) AS session
    FROM events e WHERE NOT has_twin OR NOT EXISTS (
        SELECT 1 FROM events o WHERE o.id = e.id AND o.n != e.n
        AND ((SELECT path FROM files WHERE file = o.file), o.start)
          < ((SELECT path FROM files WHERE file = e.file), e.start)
    );
"""
_MARK_TWINS = """
    UPDATE events SET has_twin = 1 WHERE id IN (
        SELECT id FROM events e WHERE file = ? AND start >= ?
        AND EXISTS (SELECT 1 FROM events o WHERE o.id = e.id AND o.n != e.n)
    )
"""
_TAIL = 256
_SEARCHED_FILES = 200
_UNSEARCHED = ("reversibility", "enforcement", "checked", "confidence", "outcome")
_ONLY_DIGITS = str.maketrans("", "", "-:.TZ")


def take_in(db: sqlite3.Connection, path: bytes) -> bool:
    """Read what was appended to a file, or else all of it. True if that replaced earlier rows."""
    row = db.execute("SELECT inode, size, lines, tail FROM files WHERE path = ?", (path,))
    inode, offset, lines, tail = row.fetchone() or ("", 0, 0, b"")
    is_replaced = False
    with open(path, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)  # an append in flight is not a torn line
        status = os.fstat(file.fileno())
        file.seek(offset - len(tail))
        grew = inode == str(status.st_ino) and status.st_size > offset
        if not (grew and tail.endswith(b"\n") and file.read(len(tail)) == tail):
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            is_replaced = offset > 0
            offset, lines, tail = file.seek(0), 0, b""
        data = file.read()
    db.execute(
        "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (path)"
        " DO UPDATE SET stamp = ?2, size = ?4, lines = ?5, tail = ?6",
        (
            path,
            files.stamp(status),
            str(status.st_ino),
            offset + len(data),
            lines + data.count(b"\n"),
            (tail + data[-_TAIL:])[-_TAIL:],
        ),
    )
    (number,) = db.execute("SELECT file FROM files WHERE path = ?", (path,)).fetchone()
    segment, first = _Segment(db, number, is_new=not offset), offset
    for line, text in enumerate(data.split(b"\n"), lines + 1):
        if text.strip():
            try:
                segment.add(envelope.parse(text), offset, len(text))
            except ValueError as error:
                db.execute("INSERT INTO damage VALUES (?, ?, ?)", (number, line, str(error)))
        offset += len(text) + 1
    db.execute(_MARK_TWINS, (number, first))
    return is_replaced


class _Segment:
    """Adds the records of one file, in their order."""

    def __init__(self, db: sqlite3.Connection, file: int, *, is_new: bool) -> None:
        self._db, self._file = db, file
        self._writers: dict[tuple[str, str, str], int] = {}
        self._last_run = 0
        if not is_new:
            sql = "SELECT max(place) FROM events WHERE file = ? AND +kind = 'check_run'"
            self._last_run = db.execute(sql, (file,)).fetchone()[0] or 0

    def add(self, event: Record, start: int, size: int) -> None:
        id, kind, time = storable(event["id"]), storable(event["kind"]), envelope.instant(event)
        subject = storable(event["subject"]) if "subject" in event else None
        body = json.dumps(event, separators=(",", ":")) if kind in ENTRY_KINDS else None
        n = self._db.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            (
                *(self._file, start, size, id, kind, time, self._writer(event), subject),
                *(event.get("sequence"), self._place(event), body and event["disclosure"], body),
            ),
        ).lastrowid
        if kind == "void":
            return
        for via, names in enumerate(_keys(event)):
            for name in names:
                if VIA[via] not in ("id", "subject") or name != name.lower():
                    self._insert("keys", n, name.lower(), via)
        for edge in citations.edges(event):
            self._insert("edges", n, *edge)
        if text := self._searched_text(event):
            from handrail.core.search import words  # most readers take nothing in

            tables.add(self._db, n, words.of_text(text), kind, time)
        if kind == "turn_change":
            self._insert("turns", n, turn_digest.of(event["data"]))
        elif kind in ENTRY_KINDS:
            for path in citations.paths(event):
                self._insert("paths", n, path, kind in governed.KINDS, time)
            if (rank := weight(event)) is not None:
                self._insert("weights", n, rank, time, id)

    def _insert(self, table: str, *row: object) -> None:
        values = [storable(value) if isinstance(value, str) else value for value in row]
        self._db.execute(
            f"INSERT OR IGNORE INTO {table} VALUES (?{', ?' * (len(row) - 1)})", values
        )

    def _writer(self, event: Record) -> int:
        key = (event["session"], event["source"], event["sourceEpoch"])
        if key not in self._writers:
            self._insert("writers", None, *key)
            sql = "SELECT writer FROM writers WHERE (session, source, epoch) = (?, ?, ?)"
            (self._writers[key],) = self._db.execute(sql, [*map(storable, key)]).fetchone()
        return self._writers[key]

    def _place(self, event: Record) -> int:
        """In one file a run never sorts before an earlier line, whatever their times say."""
        place = int(envelope.place(event).translate(_ONLY_DIGITS).ljust(17, "0"))
        if event["kind"] == "check_run":
            place = self._last_run = max(place, self._last_run)
        return place

    def _searched_text(self, event: Record) -> str:
        data, kind = event["data"], event["kind"]
        if kind in ENTRY_KINDS:
            fields = (field for field in data if field not in _UNSEARCHED)
            said = [text for field in fields for text in citations.texts(data, field)]
            return " ".join([*said, *(name for names in _keys(event) for name in names)])
        if kind == "turn_change":
            changed = citations.objects(data, "files")[:_SEARCHED_FILES]
            return " ".join([citations.text(one, "path") for one in changed])
        if kind == "goal_event":
            return self._goal_text(event.get("subject", ""), citations.text(data, "title"))
        return ""

    def _goal_text(self, goal: str, title: str) -> str:
        """Every event repeats the title, and a long run must not crowd out the other goals."""
        row = (self._file, storable(goal), storable(title))
        is_first = self._db.execute("INSERT OR IGNORE INTO titles VALUES (?, ?, ?)", row).rowcount
        return f"{title} {goal}" if is_first else ""


def _keys(event: Record) -> list[list[str]]:
    cited = [citations.refs(event["data"], field) for field in ("anchors", "influences")]
    return [[event["id"]], citations.texts(event, "subject"), *cited]
