"""Recent commits, searchable by message, with the files that each changed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from handrail.code import search
from handrail.core import git, search_terms
from handrail.core.repo import Repo

MOST_COMMITS_IN_PASSING = 300
_COMMITS = 4000
_WIDEST_COMMIT = 25
"""One that changes more files is a sweep, which says little about any of them."""
_LONGEST_MESSAGE = 600
_TRAILER = re.compile(r"^[A-Z][\w-]+-[Bb]y: .*$", re.MULTILINE)
# Only exact renames are looked for, because that needs no blob, which a partial clone would fetch.
_LOG = (
    "log",
    "--no-walk=unsorted",
    "--stdin",
    "-z",
    "--name-status",
    "-M100%",
    "--no-show-signature",
)


class Change(NamedTuple):
    commit: int
    files: int
    """How many the commit changed."""
    later: int
    """How many commits came after it."""
    days: float
    """Before the newest commit."""


class History(search.Searchable):
    VERSION = 1
    SCHEMA = f"""
        CREATE TABLE commits (n INTEGER PRIMARY KEY, id TEXT UNIQUE, time INTEGER, terms TEXT);
        CREATE INDEX commits_time ON commits (time);
        CREATE TABLE changes (n INTEGER REFERENCES commits ON DELETE CASCADE, path TEXT, was TEXT);
        CREATE INDEX changes_commit ON changes (n);
        CREATE INDEX changes_path ON changes (path, n) WHERE was IS NULL;
        CREATE INDEX changes_was ON changes (was) WHERE was IS NOT NULL;
        {search.STAMP}{search.table("messages")}"""

    def __init__(self, repo: Repo, *, build: bool = True) -> None:
        super().__init__(repo, "history", build=build)

    def refresh(self) -> None:
        head = git.commit(self.repo) or "none"
        if self.stamp() == head:
            return
        listed = git.maybe(self.repo, "rev-list", "--no-merges", f"-n{_COMMITS}", head, "--") or ""
        wanted = set(recent := listed.split())
        with self.writing() as db:
            known = dict(db.execute("SELECT id, n FROM commits ORDER BY n"))
            if not self.build and len(wanted - known.keys()) > MOST_COMMITS_IN_PASSING:
                raise search.Behind("many commits are new to it")
            for number in (number for id, number in known.items() if id not in wanted):
                sql = "SELECT terms FROM commits WHERE n = ?"
                self._remove_terms("messages", number, db.execute(sql, (number,)).fetchone()[0])
                db.execute("DELETE FROM commits WHERE n = ?", (number,))
            if new := [id for id in reversed(recent) if id not in known]:
                ids = "\n".join(new).encode()
                log = git.call(self.repo, *_LOG, "--format=%x00%x00%H %ct %B", stdin=ids).stdout
                for entry in log.decode(errors="replace").split("\0\0"):
                    if entry := entry.strip("\0\n"):
                        self._add(*entry.split("\0"))
            self._set_stamp(head, len(recent))

    def _add(self, header: str, *fields: str) -> None:
        from handrail.secrets.redaction import redact

        id, time, message = (header + " ").split(" ", 2)
        edited, renamed, rest = [], [], iter(fields)
        for status in rest:
            if status.strip().startswith("R"):
                renamed.append((next(rest), next(rest)))
            else:
                edited.append(next(rest))
        edited = edited if len(edited) <= _WIDEST_COMMIT else []
        message = redact(_TRAILER.sub("", message))[:_LONGEST_MESSAGE] if edited else ""
        text = search_terms.document(search_terms.names(message.partition("\n")[0] + " " + message))
        sql = "INSERT INTO commits VALUES (NULL, ?, ?, ?)"
        number = self.db.execute(sql, (id, int(time), text)).lastrowid or 0
        self._add_terms("messages", number, text)
        rows = [(number, path, None) for path in edited] + [(number, b, a) for a, b in renamed]
        self.db.executemany("INSERT INTO changes VALUES (?, ?, ?)", rows)

    def similar(self, wanted: Mapping[str, int], limit: int) -> list[tuple[float, list[str]]]:
        """The best commits' scores and files, under their earlier and later names."""
        sql = (
            "SELECT coalesce((SELECT r.path FROM changes r WHERE r.was = c.path), path), path"
            " FROM changes c WHERE n = ? AND was IS NULL"
        )
        return [
            (score, sorted({name for row in self.rows(sql, number) for name in row}))
            for number, score in self.search("messages", wanted, limit).items()
        ]

    def using(self, term: str) -> set[int]:
        """The commits whose messages hold a term."""
        return {n for (n,) in self.rows("SELECT rowid FROM messages(?)", f'"{term}"')}

    def referred_to(self, reference: str) -> set[int]:
        """The commits whose ids start so, or whose messages hold this number."""
        sql = "SELECT n FROM commits WHERE id BETWEEN ? AND ?"
        by_id = self.rows(sql, reference, reference + "g") if len(reference) >= 7 else []
        return {n for (n,) in by_id} | self.using(reference)

    def changes(self, paths: list[str]) -> dict[str, list[Change]]:
        """The commits that changed each file."""
        times = self.rows("SELECT n, time FROM commits ORDER BY time DESC")
        ages = {n: (at, (times[0][1] - time) / 86400) for at, (n, time) in enumerate(times)}
        sql = (
            "SELECT path, n, (SELECT count(*) FROM changes o WHERE o.n = c.n) FROM changes c"
            f" WHERE was IS NULL AND path IN ({','.join('?' * len(paths))})"
        )
        found: dict[str, list[Change]] = {path: [] for path in paths}
        for path, number, files in self.rows(sql, *paths):
            if number in ages:  # another process may have added it since
                found[path].append(Change(number, files, *ages[number]))
        return found
