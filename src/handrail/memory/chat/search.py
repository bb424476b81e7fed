"""The part of the index that holds sessions, each as one document of all that was said in it."""

from __future__ import annotations

import json
import os
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from handrail.core import clock, progress
from handrail.core.search import fts, tables, words
from handrail.core.search.query import Query
from handrail.core.search.ranking import Match
from handrail.core.sqlite_index import Index, storable
from handrail.ledger import activity, citations, envelope
from handrail.ledger.schema import Record
from handrail.ledger.writer import Ledger
from handrail.memory.chat import previews
from handrail.memory.chat.cooperative import logfile
from handrail.memory.chat.previews import Preview

EDITED = "edited"
"""The role of a message that names the files of an imported edit, which the ledger never saw."""
_BYTES_PER_COMMIT = 2_000_000
_BYTES_IN_A_HOOK = 1_000_000


class Source(NamedTuple):
    """Where a session's messages are."""

    session: str
    harness: str
    path: bytes


class Said(Preview):
    is_unchecked: bool
    """An earlier release may have stored it, which knew fewer secrets."""


class SessionMatch(NamedTuple):
    source: Source
    match: Match
    starts: list[int]
    """The word at which each message starts."""

    def best_messages(self, weights: Mapping[str, float], most: int) -> list[int]:
        """The numbers of the messages that hold most of the query, the best first."""
        held: dict[int, float] = {}
        for term, places in (self.match.places or self.match.related).items():
            for number in {bisect_right(self.starts, place) - 1 for place in places}:
                held[number] = held.get(number, 0) + weights[term]
        ranked = sorted(held, key=lambda number: (-held[number], -number))
        return [number for number in ranked[:most] if held[number] * 2 >= held[ranked[0]]]


class _Document(NamedTuple):
    source: Source
    words: list[str]
    starts: list[tuple[int, int]]
    """Each message's first word, and its time in epoch milliseconds."""


def best_matches(ledger: Ledger, text: str, limit: int = 10) -> list[Preview]:
    """The best messages of the best sessions, for a hook: it adds only a little to the index."""
    since = previews.shown_since(ledger)
    if since is None or not (index := ChatIndex(ledger, most_bytes=_BYTES_IN_A_HOOK)).files:
        return []
    search = fts.Search(Query(text), limit)
    with index:
        found = index.matches(search, since)
    scores = search.scores([session.match for session in found])
    best: list[Preview] = []
    for _, session in sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0]):
        if len(best) < limit:
            said = index.messages(session.source)
            numbers = session.best_messages(search.weights(), most=3)
            best += [said[number] for number in numbers if number < len(said)]
    return best[:limit]


def purge(ledger: Ledger) -> None:
    """Leave nothing in the index of messages that have been removed. It adds nothing to it."""
    with ChatIndex(ledger, most_bytes=0) as index:
        index.purge()


class ChatIndex(Index):
    """It lies beside the messages, not in the clone, so that `chat clear` finds the only copy."""

    VERSION = 2
    SCHEMA = f"""
        CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
        CREATE TABLE sessions (
            n INTEGER PRIMARY KEY, path BLOB REFERENCES files ON DELETE CASCADE,
            session TEXT, harness TEXT, starts TEXT
        );
        CREATE INDEX sessions_path ON sessions (path);
        {tables.schema("sessions")}
    """

    def __init__(self, ledger: Ledger, most_bytes: int | None = None) -> None:
        """With `most_bytes`, only about so much is taken in, the latest sessions first."""
        super().__init__(ledger.folder, previews.INDEX)
        self._repo, self._most_bytes = ledger.repo, most_bytes
        self._log = os.fsencode(logfile.locate(ledger.repo)) if ledger.repo else b""
        self.files = {self._log: os.stat(self._log)} if os.path.isfile(self._log) else {}
        self.files |= {os.fsencode(e.path): e.stat() for e in activity.session_files(ledger)}

    def refresh(self) -> None:
        stamps = {path: _stamp(status) for path, status in self.files.items()}
        known = dict(self.db.execute("SELECT path, stamp FROM files"))
        if stale := [(path, stamp) for path, stamp in known.items() if stamps.get(path) != stamp]:
            with self.writing() as db:
                db.executemany("DELETE FROM files WHERE (path, stamp) = (?, ?)", stale)
        # Files are read between transactions, so that no hook waits long for the lock.
        batch: dict[bytes, list[_Document]] = {}
        read = committed = 0
        unread = [path for path, stamp in stamps.items() if known.get(path) != stamp]
        for done, path in enumerate(unread, 1):
            if self._most_bytes is None:
                progress.on_terminal(done, len(unread))
            elif read >= self._most_bytes:
                break
            batch[path] = self._documents(path)
            read += self.files[path].st_size
            if read - committed >= _BYTES_PER_COMMIT:
                self._store(batch)
                batch, committed = {}, read
        if batch:
            self._store(batch)

    def purge(self) -> None:
        with self.writing() as db:
            tables.purge(db)

    def matches(
        self, search: fts.Search, since: str, *, but: str = "", harness: str | None = None
    ) -> list[SessionMatch]:
        """The sessions that match, `but` one. `since` is the age limit on what hooks logged."""
        wanted = (
            "EXISTS (SELECT 1 FROM sessions d WHERE d.n = s.n AND session != ?"
            " AND harness = coalesce(?, harness) AND (s.last >= ? OR path = ?))"
        )
        found = []
        for match in search.within(self, wanted, storable(but), harness, since, self._log):
            sql = "SELECT session, harness, path, starts FROM sessions WHERE n = ?"
            for *cells, stored in self.rows(sql, match.n):
                source, starts = Source(*cells), json.loads(stored)
                oldest = max(search.query.since, self.limit_for(source, since))
                recent = _from(match, starts, oldest) if match.first < oldest else match
                if recent.places or recent.related:
                    found.append(SessionMatch(source, recent, [start for start, _ in starts]))
        return found

    def active(self, since: str, until: str) -> list[Source]:
        """The latest first."""
        sql = "SELECT session, harness, path FROM sessions JOIN searched USING (n)"
        rows = self.rows(f"{sql} WHERE last >= ? AND first < ? ORDER BY last DESC", since, until)
        return [Source(*row) for row in rows]

    def limit_for(self, source: Source, since: str) -> str:
        """The cooperative log has limits of its own."""
        return "" if source.path == self._log else since

    def messages(self, source: Source, records: Iterable[Record] | None = None) -> list[Said]:
        """A session's whole messages, from its file's `records` if they have been read already.

        Some may be past the age limit.
        """
        found = self._read(source.path, records)
        return [said for said in found if said["session"] == source.session]

    def _read(self, path: bytes, records: Iterable[Record] | None = None) -> list[Said]:
        if self._repo and path == self._log:
            found: list[Said] = [
                {**said, "is_unchecked": False} for said in previews.from_log(self._repo)
            ]
        else:
            found = [*filter(None, map(_message, _records(path) if records is None else records))]
        return [{**said, "session": storable(said["session"])} for said in found]

    def _documents(self, path: bytes) -> list[_Document]:
        found: dict[str, _Document] = {}
        for said in self._read(path):
            source = Source(said["session"], storable(said["harness"]), path)
            if said["role"] != EDITED or source.session in found:
                document = found.setdefault(source.session, _Document(source, [], []))
                document.starts.append((len(document.words), clock.parse_iso(said["time"]) or 0))
                document.words.extend(words.of_text(said["text"]))
        return list(found.values())

    def _store(self, batch: dict[bytes, list[_Document]]) -> None:
        with self.writing() as db:
            for path, documents in batch.items():
                stamp = _stamp(self.files[path])
                is_new = not db.execute("SELECT 1 FROM files WHERE path = ?", (path,)).fetchone()
                if is_new and not _was_rewritten(path, self.files[path]):
                    db.execute("INSERT INTO files VALUES (?, ?)", (path, stamp))
                    for document in documents:
                        _insert(db, document)


def _records(path: bytes) -> Iterator[Record]:
    """Those that may hold a message."""
    for line in activity.lines(os.fsdecode(path)):
        is_imported_edit = b'"paths":["' in line and b'"provenance":"transcript"' in line
        if (is_imported_edit or previews.may_be_in(line)) and (record := activity.parsed(line)):
            yield record


def _message(record: Record) -> Said | None:
    data, is_imported = record["data"], record["provenance"] == "transcript"
    if record["kind"] == previews.KIND:
        role = citations.text(data, "role") or "agent"
        text = citations.text(data, "whole") or citations.text(data, "text")
    elif is_imported and (paths := citations.texts(data, "paths")):
        role, text = EDITED, ", ".join(paths)
    else:
        return None
    return Said(
        session=record["session"],
        harness=record["harness"],
        time=envelope.instant(record),
        role=role,
        text=text,
        is_unchecked=not is_imported and "whole" not in data,
    )


def _insert(db: sqlite3.Connection, document: _Document) -> None:
    session, harness, path = document.source
    row = (path, session, harness, json.dumps(document.starts, separators=(",", ":")))
    n = db.execute("INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    times = [time for _, time in document.starts]
    tables.add(db, n, document.words, "chat", clock.iso(min(times)), clock.iso(max(times)))


def _from(match: Match, starts: list[tuple[int, int]], oldest: str) -> Match:
    """The match without the messages from before that time."""
    oldest_ms = clock.parse_iso(oldest) or 0
    first = next((start for start, time in starts if time >= oldest_ms), match.length)

    def later(found: Mapping[str, Sequence[int]]) -> dict[str, Sequence[int]]:
        kept = {term: [at for at in places if at >= first] for term, places in found.items()}
        return {term: places for term, places in kept.items() if places}

    return match._replace(places=later(match.places), related=later(match.related))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_ctime_ns}"


def _was_rewritten(path: bytes, before: os.stat_result) -> bool:
    """If so, what was read of it may since have been cleared."""
    try:
        return os.stat(path).st_ino != before.st_ino
    except FileNotFoundError:
        return True
