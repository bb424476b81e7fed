"""The index: disposable SQLite views of files that stay the source of truth.

Each part has a database file of its own, so that indexing code never locks out a ledger reader.
There is no WAL, because reading must not need a write.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, Self

from handrail.core import background, files, progress
from handrail.core.build_lock import BuildLock, Progress
from handrail.core.errors import NotReady
from handrail.core.repo import Repo

ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)
"""The second is raised when SQLite's message quotes a damaged schema."""
_BUSY_SECONDS = 30.0


class Index:
    """One part of the index. Subclasses give the schema and `refresh`; use it with `with`.

    A file that is damaged, or of another `VERSION`, is thrown away and built again.
    """

    VERSION: ClassVar[int]
    SCHEMA: ClassVar[str]

    def __init__(self, home: str, name: str) -> None:
        self.path = os.path.join(home, "index", f"{name}.sqlite")

    def refresh(self) -> None:
        """Bring the tables up to date, inside `writing()`, and only if they are not."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        try:
            self._open()
        except ERRORS as error:
            self._recover(error)
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self.db.execute(sql, values).fetchall()
        except ERRORS as error:
            self._recover(error)
            return self.db.execute(sql, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Where the file takes no writes, it goes to a private copy."""
        if not self._writable:
            shared = self.db
            self._connect_private()
            shared.backup(self.db)
            shared.close()
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield self.db

    def _open(self) -> None:
        self._connect_shared()
        if self._version() not in (0, self.VERSION):
            self._discard()
        self._build()

    def _build(self) -> None:
        if not self._version():
            with self.writing() as db:
                if not self._version():  # another process may have won the lock first
                    for statement in _statements(self.SCHEMA):
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {self.VERSION}")
        self.refresh()

    def _version(self) -> int:
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    def _connect_shared(self) -> None:
        try:
            # Closing any descriptor drops this process's SQLite locks, so look before creating.
            if not (os.path.exists(self.path) and os.access(self.path, os.W_OK)):
                os.close(files.open_private(self.path, os.O_RDWR))
            self._connect(self.path, writable=os.access(os.path.dirname(self.path), os.W_OK))
        except OSError:
            readable = os.path.isfile(self.path) and os.access(self.path, os.R_OK)
            self._connect(self.path if readable else "", writable=not readable)

    def _connect_private(self) -> None:
        self._connect("", writable=True)

    def _connect(self, path: str, *, writable: bool) -> None:
        self._writable = writable
        self.db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        self.db.create_function("inflate", 1, zlib.decompress, deterministic=True)
        self.db.execute("PRAGMA foreign_keys = ON")
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("PRAGMA secure_delete = ON")  # cleared text must not linger in free pages

    def _discard(self) -> None:
        self.db.close()
        try:
            files.remove(self.path)
            files.remove(self.path + "-journal")
        except OSError:
            self._connect_private()
        else:
            self._connect_shared()

    def _recover(self, error: Exception) -> None:
        """Rebuild a damaged file; answer from a private database if the file cannot be used."""
        name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            self._discard()
        elif name.startswith("SQLITE_CONSTRAINT"):
            raise error
        else:
            self.db.close()
            self._connect_private()
        self._build()


class MemoryIndex(Index):
    """A part that hooks read. What is more than a moment's work is done behind them.

    Entering it in a hook then raises `NotReady`. Anyone else waits, and on a terminal sees a bar.
    """

    BUILDER: ClassVar[str]
    """The module that builds it when run by `background.start`."""

    def __init__(self, home: str, name: str, repo: Repo | None) -> None:
        super().__init__(home, name)
        self._hurried = repo if repo and not repo.can_wait else None
        self._lock = BuildLock(self.path, progress.on_terminal)
        self._builder = self.path + ".builder"

    def __enter__(self) -> Self:
        if self._hurried and background.is_running(self._builder):
            raise NotReady
        if os.path.exists(self._lock.path):
            try:
                with self._lock.held(shared=True, wait=not self._hurried):
                    pass
            except BlockingIOError:
                raise NotReady from None
        try:
            return super().__enter__()
        except NotReady:
            self.db.close()
            raise

    @contextmanager
    def catching_up(self, *, is_much: bool) -> Iterator[Progress]:
        """Around the work of `refresh`, which reports how far it is."""
        if not is_much:
            yield lambda done, total: None
        elif self._hurried:
            with suppress(OSError):  # a full disk must not keep a guard from its answer
                background.start(self.BUILDER, self._hurried, self._builder)
            raise NotReady
        else:
            with self._lock.held(shared=False, wait=True):
                yield self._lock.tell


def storable(text: str) -> str:
    """JSON can hold half of a surrogate pair, and SQLite cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _statements(script: str) -> Iterator[str]:
    """Split a script, since `executescript` would end the transaction around it."""
    pending = ""
    for line in script.splitlines(keepends=True):
        pending += line
        if sqlite3.complete_statement(pending):
            yield pending
            pending = ""
