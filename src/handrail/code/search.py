"""What the code index and the history index share: a lock, a stamp, and BM25 over FTS5 tables."""

from __future__ import annotations

import math
import os
import sqlite3
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from typing import Self

from handrail.core import files
from handrail.core.build_lock import BuildLock, Progress
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.core.sqlite_index import ERRORS, Index

_MOST_COPIED_IN_PASSING = 32 * 1024 * 1024
_MOST_TERMS = 40
_MOST_POSTINGS = {"body": 6000, "names": 2500, "place": 2000, "messages": 3000}
"""A query's cost grows with the documents that its terms occur in, so common terms give way."""
STAMP = "CREATE TABLE stamp (only INTEGER PRIMARY KEY, value TEXT, size INTEGER);\n"


def table(name: str) -> str:
    return (
        f"CREATE VIRTUAL TABLE {name} USING fts5(terms, content='', tokenize='ascii');\n"
        f"CREATE VIRTUAL TABLE {name}_terms USING fts5vocab({name}, 'row');\n"
    )


class Cold(HandrailError):
    """The index needs more work than a hook or an MCP call may spend."""

    def __init__(self, why: str, hint: str = "Run `handrail index`.") -> None:
        super().__init__("index-cold", f"The code index is cold: {why}.", hint=hint)


class Behind(Cold):
    """Cold, though someone has asked for an index here, so it may be built without asking again."""


class Building(Cold):
    def __init__(self) -> None:
        super().__init__("it is being built", "Try again soon; `handrail index` waits for it.")


class Searchable(Index):
    """With `build=False`, entering catches up with a little change and otherwise raises `Cold`."""

    def __init__(
        self, repo: Repo, name: str, *, build: bool = True, progress: Progress | None = None
    ) -> None:
        super().__init__(repo.worktree_state(), name)
        self.repo, self._name, self.build = repo, name, build
        self._lock = BuildLock(self.path, progress)
        self._counts: dict[str, dict[str, int]] = {}
        """Documents by table and term, kept because FTS5 walks them all to count them."""

    def __enter__(self) -> Self:
        with ExitStack() as held:
            try:
                held.enter_context(self._lock.held(shared=not self.build, wait=self.build))
                self._seed()
            except BlockingIOError:
                raise Building from None
            except OSError as error:
                if not files.is_forbidden(error):
                    raise
            try:
                return super().__enter__()
            except Cold:
                self.db.close()
                raise

    def _seed(self) -> None:
        """Start a new worktree's index as a copy of another's."""
        if os.path.exists(self.path):
            return
        others = (Searchable(other, self._name).path for other in self.repo.worktrees()[1:])
        if source := next(filter(os.path.exists, others), None):
            if not self.build and os.path.getsize(source) > _MOST_COPIED_IN_PASSING:
                raise Behind("this worktree has none yet")
            with files.Lock(source + ".lock", shared=True, wait=self.build):
                os.close(files.open_private(self.path, os.O_RDWR))
                with (
                    closing(sqlite3.connect(source)) as theirs,
                    closing(sqlite3.connect(self.path)) as ours,
                    suppress(*ERRORS),
                ):
                    theirs.execute("PRAGMA user_version")  # a backup would wait on a lock for ever
                    theirs.backup(ours)

    def stamp(self) -> str:
        """What the tables were last made from; empty before the first build."""
        return str(self.db.execute("SELECT coalesce(max(value), '') FROM stamp").fetchone()[0])

    def is_saved(self) -> bool:
        """False when the answers come from a private copy, because the file takes no writes."""
        return bool(self.db.execute("SELECT file != '' FROM pragma_database_list").fetchone()[0])

    def size(self) -> int:
        return int(self.rows("SELECT coalesce(max(size), 0) FROM stamp")[0][0])

    def rarity(self, name: str, terms: list[str]) -> dict[str, tuple[int, float]]:
        """For each term that occurs in a table: in how many documents, and its weight."""
        counts, size = self._counts.setdefault(name, {}), self.size()
        new = [term for term in terms if term not in counts]
        sql = f"SELECT term, doc FROM {name}_terms WHERE term IN ({','.join('?' * len(new))})"
        counts |= dict.fromkeys(new, 0) | dict(self.rows(sql, *new))
        return {t: (n, math.log(1 + size / n)) for t in sorted(terms) if (n := counts[t])}

    def search(self, name: str, wanted: Mapping[str, int], limit: int) -> dict[int, float]:
        """The best rows with their BM25 scores. `wanted` says how often the task uses each term."""
        known = self.rarity(name, list(wanted))
        chosen, room = [], _MOST_POSTINGS[name]
        for term in sorted(known, key=lambda t: (-known[t][1] * wanted[t] ** 0.5, t))[:_MOST_TERMS]:
            times = min(3, wanted[term].bit_length())
            if (cost := known[term][0] * times) <= room:
                chosen += [f'"{term}"'] * times
                room -= cost
        if not chosen:
            return {}
        sql = f"SELECT rowid, -bm25({name}) AS s FROM {name}(?) ORDER BY s DESC LIMIT ?"
        return dict(self.rows(sql, " OR ".join(chosen), limit))

    def _set_stamp(self, value: str, size: int) -> None:
        self._counts.clear()
        self.db.execute("REPLACE INTO stamp VALUES (1, ?, ?)", (value, size))

    def _add_terms(self, name: str, row: int, terms: str) -> None:
        self.db.execute(f"INSERT INTO {name} (rowid, terms) VALUES (?, ?)", (row, terms))

    def _remove_terms(self, name: str, row: int, terms: str) -> None:
        """A table without content must be told the very terms that it was given."""
        sql = f"INSERT INTO {name} ({name}, rowid, terms) VALUES ('delete', ?, ?)"
        self.db.execute(sql, (row, terms))
