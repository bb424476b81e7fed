"""Reading the ledger's records through the index, which follows appends incrementally."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from handrail.core import files
from handrail.core.paths import OUTBOX
from handrail.core.search import tables
from handrail.core.sqlite_index import Index
from handrail.ledger import citations, envelope, governed, order, outbox, scan
from handrail.ledger.schema import Record
from handrail.ledger.writer import ENTRY_KINDS, Ledger

if TYPE_CHECKING:
    from handrail.core.search import fts
    from handrail.core.search.ranking import Match

_TAIL = 256
_REPORTED_PER_FILE = 32
_FILES_PER_COMMIT = 200
_SEARCHED_FILES = 200
VIA = ("id", "subject", "anchor", "influence")
"""How a key can name an event, the closest first."""
REVERSIBILITY = ("one-way", "hard", "moderate", "trivial")
"""The gravest first."""
_UNSEARCHED = ("reversibility", "enforcement", "checked", "confidence", "outcome")


class Records(Index):
    """All records of a workspace, those waiting in the outbox included."""

    VERSION = 7
    SCHEMA = f"""
        CREATE TABLE files (
            file INTEGER PRIMARY KEY, path BLOB UNIQUE, stamp TEXT, inode TEXT,
            size INTEGER, lines INTEGER, tail BLOB
        );
        CREATE TABLE folders (path BLOB PRIMARY KEY, changed INTEGER) WITHOUT ROWID;
        CREATE TABLE events (
            n INTEGER PRIMARY KEY AUTOINCREMENT,
            file INTEGER REFERENCES files ON DELETE CASCADE, line INTEGER,
            id TEXT, kind TEXT, time TEXT, session TEXT, subject TEXT,
            source TEXT, epoch TEXT, sequence INTEGER, place TEXT, body TEXT
        );
        CREATE INDEX events_file ON events (file);
        CREATE INDEX events_id ON events (id);
        CREATE INDEX events_kind ON events (kind, time);
        CREATE INDEX events_place ON events (kind, place);
        CREATE INDEX events_session ON events (session, kind, time);
        CREATE INDEX events_subject ON events (subject, kind, time) WHERE subject IS NOT NULL;
        CREATE INDEX events_newest ON events (time, id) WHERE kind IN {ENTRY_KINDS};
        CREATE INDEX events_source ON events (source, epoch, time);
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

    def _connect_shared(self) -> None:
        if self.ledger.repo or os.path.isdir(self.ledger.folder):
            super()._connect_shared()
        else:  # reading a misspelt workspace must not create it
            self._connect_private()

    def find(
        self,
        *kinds: str,
        subject: str | None = None,
        session: str | None = None,
        since: str | None = None,
        until: str | None = None,
        containing: str | None = None,
        limit: int = -1,
        oldest_first: bool = False,
    ) -> list[Record]:
        """Matching records, newest first. `containing` is a piece of the record's compact JSON."""
        wanted = {
            "subject = ?": subject,
            "session = ?": session,
            "time >= ?": since,
            "time <= ?": until,
            "instr(body, ?)": containing,
        }
        given = {test: storable(value) for test, value in wanted.items() if value is not None}
        tests = [*given, _is_of(kinds)]
        way = "ASC" if oldest_first else "DESC"
        # Ties go by place on disk: the order in which the index met events must not show.
        first = "place" if set(kinds) & set(order.KINDS) else "time"
        keys = f"{first} {way}, (SELECT path FROM files WHERE file = r.file) {way}, line {way}"
        clause = f"WHERE {' AND '.join(tests)} ORDER BY {keys} LIMIT ?"
        return self.select(clause, *given.values(), *kinds, limit)

    def count(self, *kinds: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM records WHERE {_is_of(kinds)}", *kinds)[0][0])

    def first_time(self, *kinds: str) -> str | None:
        """When the oldest record, of these kinds or of any, was written."""
        ((first,),) = self.rows(f"SELECT min(time) FROM events WHERE {_is_of(kinds)}", *kinds)
        return str(first) if first else None

    def timeline(self) -> list[tuple[str, str, str, int]]:
        """The id, session, kind and time in epoch seconds of every record."""
        second = "CAST(strftime('%s', time) AS INTEGER) AS second"
        return self.rows(f"SELECT id, session, kind, {second} FROM records WHERE second > 0")

    def get(self, id: str) -> Record | None:
        rows = self.rows("SELECT body FROM records WHERE id = ?", storable(id))
        return json.loads(rows[0][0]) if rows else None

    def select(self, clause: str, *values: object) -> list[Record]:
        """The records that the rest of a query picks from `records r`."""
        rows = self.rows(f"SELECT r.body FROM records r {clause}", *values)
        # As one document, in which the records share their keys: quicker, and far smaller.
        return list(json.loads(f"[{','.join([body for (body,) in rows])}]"))

    def matches(self, search: fts.Search, *kinds: str) -> list[tuple[Record, Match]]:
        """Entries, goals by their title and turns by their files can be searched."""
        found = search.within(self, _is_of(kinds), *kinds)
        pairs = [(one, match) for match in found for one in self.select("WHERE n = ?", match.n)]
        return sorted(
            pairs, key=lambda pair: pair[0]["id"]
        )  # not as the index happened to meet them

    def in_merge_order(self, events: list[Record]) -> list[Record]:
        """Source by source, the earliest source first: clocks never interleave two of them."""
        sql = "SELECT time FROM records WHERE source = ? AND epoch = ? ORDER BY time LIMIT 1"
        groups = {(event["source"], event["sourceEpoch"]) for event in events}
        earliest = {group: self.rows(sql, *map(storable, group)) for group in groups}

        def place(
            event: Record,
        ) -> tuple[list[tuple[str]], tuple[str, str], tuple[int, int | str], str]:
            group = (event["source"], event["sourceEpoch"])
            at = (0, event["sequence"]) if "sequence" in event else (1, envelope.instant(event))
            return earliest[group], group, at, event["id"]

        return sorted(events, key=place)

    def malformed(self) -> list[str]:
        """Each damaged line as `<path>:<line> <message>`."""
        rows = self.rows(
            "SELECT path, line, message FROM (SELECT *, row_number() OVER"
            " (PARTITION BY file ORDER BY line) AS rank FROM damage) JOIN files USING (file)"
            " WHERE rank <= ? ORDER BY path, line",
            _REPORTED_PER_FILE,
        )
        return [f"{os.fsdecode(path)}:{line} {message}" for path, line, message in rows]

    def damaged_files(self) -> list[str]:
        rows = self.rows("SELECT DISTINCT path FROM damage JOIN files USING (file) ORDER BY path")
        return [os.fsdecode(path) for (path,) in rows]

    def files_holding(self, ids: Iterable[str]) -> list[str]:
        rows = self.rows(
            "SELECT DISTINCT path FROM events JOIN files USING (file)"
            " WHERE id IN (SELECT value FROM json_each(?)) ORDER BY path",
            json.dumps([*map(storable, ids)]),
        )
        return [os.fsdecode(path) for (path,) in rows]

    def settle(self) -> None:
        """Let later readers of this `Ledger` object trust the index, until something is added.

        Looking at every segment is the one cost that grows with the ledger, and a session start
        has several readers. This is only for a process that will not wait for others' records.
        """
        self.ledger.settled = None if self.unreadable else self._mark()

    def _mark(self) -> int | None:
        mark: int | None = self.db.execute("SELECT max(n) FROM events").fetchone()[0]
        return mark

    def refresh(self) -> None:
        self.unreadable = []
        if self.ledger.settled and self.ledger.settled == self._mark():
            return
        with self.db:  # as of one moment, so that each listed folder's files are among these
            self.db.execute("BEGIN")
            listed = dict(self.db.execute("SELECT path, changed FROM folders"))
            before = dict(self.db.execute("SELECT path, stamp FROM files"))
        roots = [os.fsencode(f"{folder}/segments") for folder in self.ledger.folders()]
        found = scan.Listing(roots, before, listed)
        found.add(map(os.fsencode, outbox.waiting_records(self.ledger)))
        self.unreadable = found.unreadable
        if found.files != before:
            self._follow(before, found.files)
        if self._writable and not self.unreadable and found.folders != listed:
            self._note_listed(found.folders)

    def _note_listed(self, folders: dict[bytes, int]) -> None:
        with self.writing() as db:
            stored = dict(db.execute("SELECT path, changed FROM folders"))
            gone = [(path,) for path in stored.keys() - folders.keys()]
            db.executemany("DELETE FROM folders WHERE path = ?", gone)
            db.executemany("REPLACE INTO folders VALUES (?, ?)", folders.items() - stored.items())

    def _follow(self, before: dict[bytes, str], on_disk: dict[bytes, str]) -> None:
        gone = [path for path in before if path not in on_disk]
        stale = sorted(path for path, stamp in on_disk.items() if stamp != before.get(path))
        self._dropped = any(os.fsencode(OUTBOX) not in path for path in gone)
        # In steps, so that a hook which is cut off during a first build leaves its work behind.
        for start in range(0, len(stale) or 1, _FILES_PER_COMMIT):
            with self.writing() as db:
                db.execute("PRAGMA cache_size = -32000")
                db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
                for path in stale[start : start + _FILES_PER_COMMIT]:
                    self._update(db, path, on_disk[path])
                if self._dropped:  # or the words of purged entries would stay in the file
                    tables.purge(db)
                    db.execute("DELETE FROM folders")
            gone, self._dropped = [], False

    def _update(self, db: sqlite3.Connection, path: bytes, stamp: str) -> None:
        if db.execute("SELECT 1 FROM files WHERE (path, stamp) = (?, ?)", (path, stamp)).fetchone():
            return  # another process was quicker
        try:
            self._take_in(db, path)
        except OSError as error:
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            db.execute("DELETE FROM folders")  # only a new listing would find this file again
            if not isinstance(error, FileNotFoundError) or os.path.islink(path):
                self.unreadable.append(os.fsdecode(path))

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
                self._dropped |= offset > 0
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
        for line, text in enumerate(data.split(b"\n"), lines + 1):
            if not text.strip():
                continue
            try:
                self._insert(db, number, line, envelope.parse(text))
            except ValueError as error:
                db.execute("INSERT INTO damage VALUES (?, ?, ?)", (number, line, str(error)))

    def _insert(self, db: sqlite3.Connection, file: int, line: int, event: Record) -> None:
        def add(table: str, *row: object) -> int | None:
            values = [storable(value) if isinstance(value, str) else value for value in row]
            sql = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})"
            return db.execute(sql, values).lastrowid

        id, kind, time = event["id"], event["kind"], envelope.instant(event)
        rest = map(event.get, ("session", "subject", "source", "sourceEpoch", "sequence"))
        body = json.dumps(event, separators=(",", ":"))
        n = add("events", None, file, line, id, kind, time, *rest, _place(db, file, event), body)
        if kind == "void":
            return
        for via, names in enumerate(_keys(event)):
            for name in names:
                add("keys", n, name.lower(), via)
        for edge in citations.edges(event):
            add("edges", n, *edge)
        if text := _searched_text(db, file, event):
            from handrail.core.search import words  # most readers take nothing in

            tables.add(db, n, words.of_text(text), kind, time)
        if kind in ENTRY_KINDS:
            for path in citations.paths(event):
                add("paths", n, path, kind in governed.KINDS, time)
            if (rank := weight(event)) is not None:
                add("weights", n, rank, time, id)


def _place(db: sqlite3.Connection, file: int, event: Record) -> str:
    """In one file a run never sorts before an earlier line, whatever their times say."""
    if event["kind"] != "check_run":
        return envelope.place(event)
    sql = "SELECT place FROM events WHERE file = ? AND +kind = 'check_run' ORDER BY n DESC LIMIT 1"
    return max([envelope.place(event), *(db.execute(sql, (file,)).fetchone() or ())])


def _is_of(kinds: tuple[str, ...]) -> str:
    return f"kind IN ({', '.join('?' * len(kinds))})" if kinds else "1"


def storable(text: str) -> str:
    """JSON can hold half of a surrogate pair, and SQLite cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def gravity(data: Mapping[str, object]) -> int:
    """0 for a one-way decision, and most for one that does not say how reversible it is."""
    stated = citations.text(data, "reversibility")
    return REVERSIBILITY.index(stated) if stated in REVERSIBILITY else len(REVERSIBILITY)


def _keys(event: Record) -> list[list[str]]:
    cited = [citations.refs(event["data"], field) for field in ("anchors", "influences")]
    return [[event["id"]], citations.texts(event, "subject"), *cited]


def _searched_text(db: sqlite3.Connection, file: int, event: Record) -> str:
    data, kind = event["data"], event["kind"]
    if kind in ENTRY_KINDS:
        said = [
            t for field in data if field not in _UNSEARCHED for t in citations.texts(data, field)
        ]
        return " ".join([*said, *(name for names in _keys(event) for name in names)])
    if kind == "turn_change":
        changed = citations.objects(data, "files")[:_SEARCHED_FILES]
        return " ".join([citations.text(one, "path") for one in changed])
    if kind == "goal_event":
        # Every event repeats the title, and a long run must not crowd out the other goals.
        goal, title = storable(event.get("subject", "")), citations.text(data, "title")
        sql = (
            "SELECT count(*) FROM events WHERE subject = ? AND kind = 'goal_event' AND +file = ?"
            " AND json_extract(body, '$.data.title') = ?"
        )
        (times_said,) = db.execute(sql, (goal, file, storable(title))).fetchone()
        return f"{title} {goal}" if times_said <= 1 else ""
    return ""


def weight(event: Record) -> int | None:
    """How much a decision or constraint matters, 0 being most; None for any other record."""
    data = event["data"]
    if event["kind"] == "constraint":
        return 0 if data.get("enforcement") == "blocking" else 2
    if event["kind"] == "decision" and (data.get("question") or data.get("chosen")):
        # One that does not say is taken for moderate, so that trivial ones come last.
        return gravity(data) if gravity(data) < len(REVERSIBILITY) else 2
    return None
