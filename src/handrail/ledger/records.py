"""Reading the ledger's records through the index, which follows appends incrementally."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from handrail.core import background, files, settings
from handrail.core.errors import HandrailError, NotReady
from handrail.core.paths import OUTBOX
from handrail.core.search import tables
from handrail.core.sqlite_index import MemoryIndex, storable
from handrail.ledger import envelope, intake, order, outbox, scan
from handrail.ledger.schema import Record
from handrail.ledger.writer import Ledger

if TYPE_CHECKING:
    from handrail.core.search import fts
    from handrail.core.search.ranking import Match

_REPORTED_PER_FILE = 32
_FILES_PER_COMMIT = 200
_BYTES_IN_PASSING = 2_000_000
_ATTEMPTS = 3


class Records(MemoryIndex):
    """All records of a workspace, those waiting in the outbox included.

    While the index is built behind a hook, `find` still gives all the records of one subject or
    one session, which is what guards ask for. Any other question raises `NotReady`.
    """

    VERSION = 9
    SCHEMA = intake.SCHEMA
    BUILDER = "handrail.ledger.records"

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.unreadable: list[str] = []
        home = ledger.repo.clone_state() if ledger.repo else ledger.folder
        super().__init__(home, f"ledger-{files.safe_name(ledger.workspace)}", ledger.repo)
        self.is_ready = True

    def __enter__(self) -> Self:
        try:
            super().__enter__()
        except NotReady:
            self.is_ready = False
            self._connect_private()
        return self

    def rows(self, sql: str, *values: Any) -> list[Any]:
        if not self.is_ready:
            raise NotReady
        return super().rows(sql, *values)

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
        turn_with: bytes | None = None,
        limit: int = -1,
        oldest_first: bool = False,
    ) -> list[Record]:
        """Matching records, newest first. `turn_with` is a piece of a `turn_digest`."""
        wanted = {
            "subject = ?": subject,
            "writer IN (SELECT writer FROM writers WHERE session = ?)": session,
            "time >= ?": since,
            "time <= ?": until,
            "(SELECT instr(digest, ?) FROM turns WHERE turns.n = r.n)": turn_with,
        }
        given = {
            test: storable(value) if isinstance(value, str) else value
            for test, value in wanted.items()
            if value is not None
        }
        is_narrow = subject is not None or session is not None
        tests = [*given, "+" * is_narrow + _is_of(kinds)]  # `+` keeps SQLite off the kind's index
        way = "ASC" if oldest_first else "DESC"
        # Ties go by place on disk: the order in which the index met events must not show.
        first = "place" if set(kinds) & set(order.KINDS) else "time"
        keys = f"{first} {way}, (SELECT path FROM files WHERE file = r.file) {way}, start {way}"
        clause = f"WHERE {' AND '.join(tests)} ORDER BY {keys} LIMIT ?"
        try:
            return self.select(clause, *given.values(), *kinds, limit)
        except NotReady:
            if not is_narrow:
                raise
        with _Excerpt(self.ledger, scan.holding(self._segments, subject, session)) as excerpt:
            return excerpt.select(clause, *given.values(), *kinds, limit)

    def named(self, key: str) -> list[tuple[Record, str]]:
        """The records that a key in lower case names, in merge order, each with its `VIA`."""
        ways = """(
            SELECT n, min(via) AS via FROM (
                SELECT n, 0 AS via FROM events WHERE id = ?1
                UNION ALL SELECT n, 1 FROM events WHERE subject = ?1
                UNION ALL SELECT n, via FROM keys WHERE key = ?1
            ) GROUP BY n
        )"""
        key = storable(key)
        how = dict(self.rows(f"SELECT id, via FROM {ways} CROSS JOIN records USING (n)", key))
        found = self.select(f"WHERE n IN (SELECT n FROM {ways}) AND kind != 'void'", key)
        return [(one, intake.VIA[how[storable(one["id"])]]) for one in self.in_merge_order(found)]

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
        return next(iter(self.select("WHERE id = ?", storable(id))), None)

    def select(self, clause: str, *values: object) -> list[Record]:
        """The records that the rest of a query picks from `records r`."""
        sql = f"SELECT r.id, r.body, r.file, r.start, r.size FROM records r {clause}"
        for _ in range(_ATTEMPTS):
            rows = self.rows(sql, *values)
            if (found := self._read(rows)) is not None:
                return found
            with self.writing() as db:  # a segment was rewritten since the index followed it
                read = {(file,) for _, body, file, _, _ in rows if body is None}
                db.executemany("UPDATE files SET stamp = '?', inode = '' WHERE file = ?", read)
            self.ledger.settled = None
            self.refresh()
        raise HandrailError(
            "ledger-changing", "The ledger kept changing while it was read.", hint="Try again."
        )

    def _read(self, rows: list[tuple[str, str | None, int, int, int]]) -> list[Record] | None:
        """None if a record is no longer where the index has it."""
        spans: dict[int, list[tuple[int, int, int]]] = {}
        for at, (_, body, file, start, size) in enumerate(rows):
            if body is None:
                spans.setdefault(file, []).append((at, start, size))
        if not spans:
            return list(json.loads(f"[{','.join([row[1] or '' for row in rows])}]"))
        lines = [(row[1] or "").encode() for row in rows]
        sql = "SELECT file, path FROM files WHERE file IN (SELECT value FROM json_each(?))"
        try:
            for file, path in self.rows(sql, json.dumps([*spans])):
                with open(path, "rb", buffering=0) as segment:
                    for at, start, size in spans[file]:
                        lines[at] = os.pread(segment.fileno(), size, start)
            found = envelope.parse_again(lines)
        except (OSError, ValueError):
            return None
        return found if [storable(one["id"]) for one in found] == [row[0] for row in rows] else None

    def matches(self, search: fts.Search, *kinds: str) -> list[tuple[Record, Match]]:
        """Entries, goals by their title and turns by their files can be searched."""
        found = search.within(self, _is_of(kinds), *kinds)
        pairs = [(one, match) for match in found for one in self.select("WHERE n = ?", match.n)]
        return sorted(
            pairs, key=lambda pair: pair[0]["id"]
        )  # not as the index happened to meet them

    def in_merge_order(self, events: list[Record]) -> list[Record]:
        """Source by source, the earliest source first: clocks never interleave two of them."""
        sql = (
            "SELECT min(time) FROM records"
            " WHERE writer IN (SELECT writer FROM writers WHERE source = ? AND epoch = ?)"
        )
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

    def spare(self, kind: str, before: str) -> list[Record]:
        """Old records that nothing cites. A segment's first stays, since it dates its writer."""
        return self.select(
            "WHERE kind = ? AND time < ? AND start > 0"
            " AND NOT EXISTS (SELECT 1 FROM keys k WHERE key = lower(r.id) AND k.n != r.n)"
            " AND NOT EXISTS (SELECT 1 FROM edges WHERE target = r.id)",
            *(kind, before),
        )

    def settle(self) -> None:
        """Let later readers of this `Ledger` object trust the index, until something is added.

        Looking at every segment is the one cost that grows with the ledger, and a session start
        has several readers. This is only for a process that will not wait for others' records.
        """
        self.ledger.settled = self._mark() if self.is_ready and not self.unreadable else None

    def _mark(self) -> int | None:
        mark: int | None = self.db.execute("SELECT max(n) FROM events").fetchone()[0]
        return mark

    def refresh(self) -> None:
        self.unreadable, self.is_ready = [], True
        if self.ledger.settled and self.ledger.settled == self._mark():
            return
        with self.db:  # as of one moment, so that each listed folder's files are among these
            self.db.execute("BEGIN")
            listed = dict(self.db.execute("SELECT path, changed FROM folders"))
            before = dict(self.db.execute("SELECT path, stamp FROM files"))
        found = self._list(before, listed)
        self.unreadable = found.unreadable
        if found.files != before:
            self.is_ready = False  # and stays so if a hook finds too much to do
            self._follow(before, found.files)
            self.is_ready = True
        if self._writable and not self.unreadable and found.folders != listed:
            self._note_listed(found.folders)

    def _list(self, known: Iterable[bytes], folders: dict[bytes, int]) -> scan.Listing:
        roots = [os.fsencode(f"{folder}/segments") for folder in self.ledger.folders()]
        found = scan.Listing(roots, known, folders)
        found.add(map(os.fsencode, outbox.waiting_records(self.ledger)))
        return found

    @cached_property
    def _segments(self) -> list[bytes]:
        return [*self._list((), {}).files]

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
        readable = (path for path in stale if os.access(path, os.R_OK))
        unread = sum(scan.growth(before.get(path, ""), on_disk[path]) for path in readable)
        with self.catching_up(is_much=unread > _BYTES_IN_PASSING) as tell:
            # In steps, so that a build which is cut off leaves its work behind.
            for start in range(0, len(stale) or 1, _FILES_PER_COMMIT):
                with self.writing() as db:
                    db.execute("PRAGMA cache_size = -32000")
                    db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
                    for done, path in enumerate(stale[start : start + _FILES_PER_COMMIT], start):
                        self._update(db, path, on_disk[path])
                        tell(done + 1, len(stale))
                    if self._dropped:
                        self._purge(db)
                gone, self._dropped = [], False

    def _purge(self, db: sqlite3.Connection) -> None:
        """Or the words of erased entries would stay in the file."""
        tables.purge(db)
        db.execute("DELETE FROM writers WHERE writer NOT IN (SELECT writer FROM events)")
        db.execute("DELETE FROM folders")

    def _update(self, db: sqlite3.Connection, path: bytes, stamp: str) -> None:
        if db.execute("SELECT 1 FROM files WHERE (path, stamp) = (?, ?)", (path, stamp)).fetchone():
            return  # another process was quicker
        try:
            self._dropped |= intake.take_in(db, path)
        except OSError as error:
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            db.execute("DELETE FROM folders")  # only a new listing would find this file again
            if not isinstance(error, FileNotFoundError) or os.path.islink(path):
                self.unreadable.append(os.fsdecode(path))


class _Excerpt(Records):
    """A private index of a few segments."""

    def __init__(self, ledger: Ledger, paths: list[bytes]) -> None:
        super().__init__(ledger)
        self._paths, self._dropped = paths, False

    def __enter__(self) -> Self:
        self._connect_private()
        self._build()
        return self

    def refresh(self) -> None:
        with self.writing() as db:
            for path in self._paths:
                self._update(db, path, "")


def _is_of(kinds: tuple[str, ...]) -> str:
    return f"kind IN ({', '.join('?' * len(kinds))})" if kinds else "1"


if __name__ == "__main__":
    here = background.begin()
    with Records(Ledger(settings.last_good(here)[0].workspace, repo=here)):
        pass
