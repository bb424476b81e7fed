"""The code index: each working file's terms, symbols and imports.

Every worktree has its own, so that scores depend on its files alone. Analyses are kept by blob: a
rename, a return to a branch or a new worktree parses nothing again.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable
from typing import Any, NamedTuple

from handrail.code import analysis, listing, search
from handrail.code.analysis import Analysis
from handrail.code.search import Behind, Cold
from handrail.core import file_kinds, paths, search_terms
from handrail.core.build_lock import Progress
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo

MOST_READ_IN_PASSING = 150
MOST_BYTES_IN_PASSING = 2 * 1024 * 1024
_MOST_CHANGED_IN_PASSING = 500
_SPARE_ANALYSES = 3000
_MOST_SKIMMED = 200_000
_TABLES = ("body", "names", "place", "defined", "imported")


class File(NamedTuple):
    id: int
    path: str
    role: str
    size: int
    """In terms."""


class CodeIndex(search.Searchable):
    VERSION = 5
    SCHEMA = f"""
        CREATE TABLE files (
            id INTEGER PRIMARY KEY, path TEXT UNIQUE, role TEXT, size INTEGER, version TEXT,
            left_out TEXT, subject TEXT, module TEXT, imports TEXT
        );
        CREATE INDEX files_version ON files (left_out, path, version);
        CREATE INDEX files_subject ON files (subject);
        CREATE INDEX files_module ON files (module);
        CREATE TABLE unwatched (path TEXT);
        CREATE TABLE analyses (key TEXT UNIQUE, data BLOB);
        {search.STAMP}{"".join(map(search.table, _TABLES))}"""

    def __init__(self, repo: Repo, *, build: bool = True, progress: Progress | None = None):
        super().__init__(repo, "code", build=build, progress=progress)
        self.read = 0
        """How many files this refresh had to read."""

    def _seed(self) -> None:
        super()._seed()
        if not (self.build or os.path.exists(self.path)):
            raise Cold("it has not been built")

    def refresh(self) -> None:
        if not (self.build or self.stamp()):
            raise Behind("it has not been built")
        unwatched = [path for (path,) in self.db.execute("SELECT path FROM unwatched")]
        present = listing.Listing(self.repo, unwatched)
        self.edited = present.edited.keys()
        if self.stamp() == present.stamp():
            return
        with self.writing() as db:
            known, versions = self._compared(present)
            new = [path for path, version in versions.items() if known.get(path) != version]
            left_out = LeftOut(self.repo)
            wanted = {path: versions[path] for path in new if path not in left_out}
            gone = {path: known[path] for path in known if versions.get(path) != known[path]}
            behind = Behind(f"{len(gone | wanted)} files have changed since it was built")
            if not self.build and len(gone | wanted) > _MOST_CHANGED_IN_PASSING:
                raise behind
            unread = self._unread(wanted)
            if not (self.build or is_little(self.repo, list(unread.values()))):
                raise behind
            self._remove(gone)
            self._take_in(wanted, unread)
            if self._count("analyses") > self._count("files") + _SPARE_ANALYSES:
                self._forget_spares()
            db.execute("DELETE FROM unwatched")
            db.executemany("INSERT INTO unwatched VALUES (?)", zip(present.unwatched))
            self._set_stamp(present.stamp(), self._count("files WHERE left_out = ''"))

    def _compared(self, present: listing.Listing) -> tuple[dict[str, str], dict[str, str]]:
        """The indexed and the present versions of the files that may have changed."""
        sql = "SELECT path, version FROM files"
        must_retry = self._count("files WHERE left_out = 'unreadable'")
        if must_retry or not present.is_only_edited_since(self.stamp()):
            return dict(self.db.execute(sql)), present.versions()
        rows = (self.db.execute(f"{sql} WHERE path = ?", (p,)).fetchone() for p in present.edited)
        return dict(filter(None, rows)), {p: v for p, v in present.edited.items() if v}

    def _unread(self, wanted: dict[str, str]) -> dict[str, str]:
        """For each analysis that is not at hand, a path to read it from."""
        from handrail.secrets.detector import is_sensitive_path

        by_key = {_key(p, version): p for p, version in wanted.items() if not is_sensitive_path(p)}
        sql = "SELECT 1 FROM analyses WHERE key = ?"
        return {k: path for k, path in by_key.items() if not self.db.execute(sql, (k,)).fetchone()}

    def _take_in(self, wanted: dict[str, str], unread: dict[str, str]) -> None:
        from handrail.secrets.detector import is_sensitive_path

        fresh = analysis.of_files([self.repo.path(p) for p in unread.values()], parallel=self.build)
        self.read, results = 0, zip(unread, fresh, strict=True)
        for path, version in wanted.items():
            if is_sensitive_path(path):
                self._add(path, version, Analysis("secret"))
                continue
            while (found := self._analysis(path, version)) is None:
                self.db.execute("INSERT INTO analyses VALUES (?, ?)", next(results))
                self.read += 1
                self._lock.tell(self.read, len(unread))
            self._add(path, version, found)
        fresh.close()
        # Not a fact about the blob: such a file is tried again at the next refresh.
        unreadable = "FROM files WHERE left_out = 'unreadable'"
        for row in self.db.execute(f"SELECT path, version {unreadable}").fetchall():
            self.db.execute("DELETE FROM analyses WHERE key = ?", (_key(*row),))
        self.db.execute("UPDATE files SET version = ':' WHERE left_out = 'unreadable'")

    def _analysis(self, path: str, version: str) -> Analysis | None:
        rows = self.db.execute("SELECT data FROM analyses WHERE key = ?", (_key(path, version),))
        return Analysis.unpack(row[0]) if (row := rows.fetchone()) else None

    def _add(self, path: str, version: str, found: Analysis) -> None:
        if _is_ours(path, found):
            found = Analysis("installed")
        targets = "\n".join(_targets(path, found))
        subject, module = (
            search_terms.joined(file_kinds.subject(path)),
            module_term(file_kinds.module(path)),
        )
        about = (file_kinds.role(path), found.body.count(" "), version, found.left_out)
        sql = "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
        number = self.db.execute(sql, (path, *about, subject, module, targets)).lastrowid
        if number and not found.left_out:
            for name, text in _documents(path, found).items():
                self._add_terms(name, number, text)

    def _remove(self, gone: dict[str, str]) -> None:
        sql = "SELECT id, left_out FROM files WHERE path = ?"
        rows: list[Any] = [(*self.db.execute(sql, (path,)).fetchone(), path) for path in gone]
        self.db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
        for number, left_out, path in sorted(rows):  # FTS5 flushes whenever the row ids go down
            if not left_out and (found := self._analysis(path, gone[path])):
                for name, text in _documents(path, found).items():
                    self._remove_terms(name, number, text)
            if not listing.is_blob(gone[path]):
                self.db.execute("DELETE FROM analyses WHERE key = ?", (_key(path, gone[path]),))

    def _count(self, rows: str) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def _forget_spares(self) -> None:
        used = {_key(*row) for row in self.db.execute("SELECT path, version FROM files")}
        kept = self.db.execute("SELECT key FROM analyses ORDER BY rowid DESC").fetchall()
        spare = [row for row in kept if row[0] not in used]
        self.db.executemany("DELETE FROM analyses WHERE key = ?", spare[_SPARE_ANALYSES // 2 :])

    def files(self, column: str, values: Iterable[str | int]) -> list[File]:
        """The indexed files whose `id`, `path`, `subject` or `module` is one of `values`."""
        listed = list(values)
        where = f"+left_out = '' AND {column} IN ({','.join('?' * len(listed))})"
        sql = f"SELECT id, path, role, size FROM files WHERE {where} ORDER BY path"
        return list(map(File._make, self.rows(sql, *listed)))

    def definers(self, exact_name: str, limit: int) -> list[int]:
        return [
            n
            for (n,) in self.rows("SELECT rowid FROM defined(?) LIMIT ?", f'"{exact_name}"', limit)
        ]

    def content(self, path: str) -> bytes:
        """The start of an indexed file; nothing if it has gone since."""
        try:
            with open(self.repo.path(path), "rb") as file:
                return file.read(_MOST_SKIMMED)
        except OSError:
            return b""

    def symbols(self, path: str) -> list[tuple[int, int, str, str, str]]:
        """Line, depth, kind, name and signature of each definition."""
        rows = [line.split("\t") for line in self.analysis_of(path).symbols.split("\n") if line]
        return [(int(line), int(depth), kind, name, text) for line, depth, kind, name, text in rows]

    def analysis_of(self, path: str) -> Analysis:
        versions = self.rows("SELECT version FROM files WHERE path = ?", path)
        return (self._analysis(path, versions[0][0]) if versions else None) or Analysis()

    def imported_by(self, importer: str, among: list[str]) -> list[str]:
        rows = self.rows("SELECT imports FROM files WHERE path = ?", importer)
        targets = rows[0][0] if rows else ""
        return [path for path in among if _is_imported(path, importer, targets)]

    def importers(self, path: str) -> list[File]:
        name = posixpath.basename(file_kinds.module(path))
        if not file_kinds.is_code(path) or not (term := module_term(name)):
            return []
        sql = "SELECT id, path, role, size, imports FROM imported(?) i JOIN files ON id = i.rowid"
        return [
            File(*row)
            for *row, listed in self.rows(sql + " ORDER BY path", f'"{term}"')
            if row[1] != path
            if _is_imported(path, row[1], listed)
        ]

    def largest(self, limit: int) -> list[File]:
        order = "role != 'source', role = 'generated', size DESC, path"
        sql = f"SELECT id, path, role, size FROM files WHERE left_out = '' ORDER BY {order} LIMIT ?"
        return list(map(File._make, self.rows(sql, limit)))

    def left_out(self) -> dict[str, list[str]]:
        """The files that stay out, by reason."""
        found: dict[str, list[str]] = {}
        for why, path in self.rows(
            "SELECT left_out, path FROM files WHERE left_out != '' ORDER BY 1, 2"
        ):
            found.setdefault(why, []).append(path)
        return found


def is_little(repo: Repo, unread: list[str]) -> bool:
    """Whether these files can be read while someone waits for something else."""
    if len(unread) > MOST_READ_IN_PASSING:
        return False
    present = filter(os.path.isfile, map(repo.path, unread))
    sizes = (size for size in map(os.path.getsize, present) if size <= analysis.LARGEST_FILE)
    return sum(sizes) <= MOST_BYTES_IN_PASSING


def _is_imported(path: str, importer: str, targets: str) -> bool:
    name = posixpath.basename(file_kinds.module(path))
    return name in targets and any(
        target.endswith(name) and file_kinds.is_import_of(importer, target, path)
        for target in targets.split("\n")
    )


def _is_ours(path: str, found: Analysis) -> bool:
    """Handrail's settings and rules, and what hooks it into a harness or CI from a dot folder."""
    if path in (paths.CONFIG, paths.LOCAL_CONFIG) or paths.is_within(path, paths.HOME):
        return True
    return path.startswith(".") and (bool(found.hook) or file_kinds.base(path) == "handrail")


def _key(path: str, version: str) -> str:
    return f"{version} {file_kinds.extension(path) if listing.is_blob(version) else path}"


def module_term(module: str) -> str:
    """A module's last name, by which it is looked up."""
    return "".join(search_terms.parts(posixpath.basename(module)))


def _targets(path: str, found: Analysis) -> list[str]:
    return [file_kinds.import_target(path, name) for name in found.imports.split("\n") if name]


def _documents(path: str, found: Analysis) -> dict[str, str]:
    place = search_terms.names(posixpath.splitext(path)[0])
    named = {term for name in place for term in search_terms.of_name(name)}
    named.update(
        search_terms.pairs(search_terms.parts(file_kinds.base(path))),
        [search_terms.joined(file_kinds.base(path))],
    )
    texts = (
        found.body,
        found.names,
        " ".join(sorted(named)),
        found.defined,
        " ".join(map(module_term, _targets(path, found))),
    )
    return dict(zip(_TABLES, texts, strict=True))
