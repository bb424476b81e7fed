"""Reading the ledger's records through the index, which follows appends incrementally."""

from __future__ import annotations

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from typing import Any

from handrail.core import fastjson, files, outbox
from handrail.core.index import Index
from handrail.core.ledger import envelope
from handrail.core.ledger.envelope import Record
from handrail.core.ledger.writer import Ledger

_TAIL = 256
_REPORTED_PER_FILE = 32


class Records(Index):
    """All records of a workspace, those waiting in the outbox included."""

    VERSION = 1
    SCHEMA = """
        CREATE TABLE files (
            file INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, inode TEXT,
            size INTEGER, lines INTEGER, tail BLOB
        );
        CREATE TABLE events (
            n INTEGER PRIMARY KEY AUTOINCREMENT,
            file INTEGER REFERENCES files ON DELETE CASCADE, line INTEGER,
            id TEXT, kind TEXT, time TEXT, session TEXT, subject TEXT, body TEXT
        );
        CREATE INDEX events_file ON events (file);
        CREATE INDEX events_id ON events (id);
        CREATE INDEX events_kind ON events (kind, time);
        CREATE INDEX events_session ON events (session, kind);
        CREATE INDEX events_subject ON events (subject, kind) WHERE subject IS NOT NULL;
        CREATE TABLE damage (
            file INTEGER REFERENCES files ON DELETE CASCADE, line INTEGER, message TEXT
        );
        -- Of two events with one id, the first in path order counts.
        CREATE VIEW records AS SELECT * FROM events e WHERE NOT EXISTS (
            SELECT 1 FROM events o WHERE o.id = e.id AND o.n != e.n
            AND ((SELECT path FROM files WHERE file = o.file), o.line)
              < ((SELECT path FROM files WHERE file = e.file), e.line)
        );
    """

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.unreadable: list[str] = []
        home = ledger.repo.clone_state() if ledger.repo else ledger.folder
        super().__init__(home, f"ledger-{files.safe_name(ledger.workspace)}")

    def find(
        self,
        *kinds: str,
        subject: str | None = None,
        session: str | None = None,
        since: str | None = None,
        limit: int = -1,
    ) -> list[Record]:
        """Matching records, newest first."""
        wanted = {"subject = ?": subject, "session = ?": session, "time >= ?": since}
        tests = [test for test, value in wanted.items() if value is not None]
        values: list[Any] = [value for value in wanted.values() if value is not None]
        if kinds:
            tests.append(f"kind IN ({', '.join('?' * len(kinds))})")
        where = " AND ".join(tests) or "1"
        sql = f"SELECT body FROM records WHERE {where} ORDER BY time DESC, n DESC LIMIT ?"
        return [fastjson.loads(body) for (body,) in self.rows(sql, *values, *kinds, limit)]

    def get(self, id: str) -> Record | None:
        rows = self.rows("SELECT body FROM records WHERE id = ?", id)
        return fastjson.loads(rows[0][0]) if rows else None

    def malformed(self) -> list[str]:
        """Each damaged line as `<path>:<line> <message>`."""
        rows = self.rows(
            "SELECT path, line, message FROM (SELECT *, row_number() OVER"
            " (PARTITION BY file ORDER BY line) AS rank FROM damage) JOIN files USING (file)"
            " WHERE rank <= ? ORDER BY path, line",
            _REPORTED_PER_FILE,
        )
        return [f"{os.fsdecode(path)}:{line} {message}" for path, line, message in rows]

    def refresh(self) -> None:
        self.unreadable = []
        on_disk = dict(self._stamps())
        if on_disk == dict(self.db.execute("SELECT path, stamp FROM files")):
            return
        with self.writing() as db:
            known = dict(db.execute("SELECT path, stamp FROM files"))
            gone = [(path,) for path in known.keys() - on_disk.keys()]
            db.executemany("DELETE FROM files WHERE path = ?", gone)
            for path in sorted(path for path in on_disk if on_disk[path] != known.get(path)):
                try:
                    self._take_in(db, path)
                except OSError as error:
                    db.execute("DELETE FROM files WHERE path = ?", (path,))
                    if not isinstance(error, FileNotFoundError) or os.path.islink(path):
                        self.unreadable.append(os.fsdecode(path))

    def _stamps(self) -> Iterator[tuple[bytes, str]]:
        pending = [os.fsencode(f"{folder}/segments") for folder in self.ledger.folders()]
        paths = [os.fsencode(path) for path in outbox.waiting_records(self.ledger.repo)]
        while pending:
            try:
                for entry in os.scandir(folder := pending.pop()):
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif entry.name.endswith(b".jsonl"):
                        paths.append(entry.path)
            except FileNotFoundError:
                continue
            except OSError:
                self.unreadable.append(os.fsdecode(folder))
        for path in paths:
            try:
                yield path, _stamp(os.stat(path))
            except OSError:
                yield path, ""

    def _take_in(self, db: sqlite3.Connection, path: bytes) -> None:
        """Read what was appended to a file, or all of it when it changed in another way."""
        row = db.execute("SELECT inode, size, lines, tail FROM files WHERE path = ?", (path,))
        inode, offset, lines, tail = row.fetchone() or ("", 0, 0, b"")
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)  # an append in flight is not a torn line
            status = os.fstat(file.fileno())
            file.seek(offset - len(tail))
            grew = inode == str(status.st_ino) and status.st_size > offset
            if not (grew and tail.endswith(b"\n") and file.read(len(tail)) == tail):
                db.execute("DELETE FROM files WHERE path = ?", (path,))
                offset, lines, tail = file.seek(0), 0, b""
            data = file.read()
        (number,) = db.execute(
            "INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (path)"
            " DO UPDATE SET stamp = ?2, size = ?4, lines = ?5, tail = ?6 RETURNING file",
            (
                path,
                _stamp(status),
                str(status.st_ino),
                offset + len(data),
                lines + data.count(b"\n"),
                (tail + data[-_TAIL:])[-_TAIL:],
            ),
        ).fetchone()
        for line, text in enumerate(data.split(b"\n"), lines + 1):
            if not text.strip():
                continue
            try:
                self._insert(db, number, line, envelope.parse(text))
            except ValueError as error:
                db.execute("INSERT INTO damage VALUES (?, ?, ?)", (number, line, str(error)))

    def _insert(self, db: sqlite3.Connection, file: int, line: int, event: Record) -> None:
        columns = [event.get(key) for key in ("id", "kind", "time", "session", "subject")]
        db.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (file, line, *columns, fastjson.dumps(event)),
        )


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"
