"""The index of the notes that are files: ADRs, lessons and the work journal.

With nothing changed, opening it parses no file. The ledger and the chat have parts of their own.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from handrail.core import background, files, globs, record_places
from handrail.core.paths import LESSONS, WORK_FILE
from handrail.core.repo import Repo
from handrail.core.search import tables
from handrail.core.sqlite_index import MemoryIndex, storable
from handrail.documents.standing import standing_of
from handrail.ledger import governed
from handrail.memory.journal import store
from handrail.memory.note import Note

if TYPE_CHECKING:
    from handrail.core.search import fts
    from handrail.core.search.ranking import Match

# One ADR can supersede another, so all are read again when any changes. They have one row in
# `folders`, as the lessons have, under a name that no folder of the journal can have.
ADR_GROUP, LESSON_GROUP = "/adr", "/lessons"

_IN_LIST = "IN (SELECT value FROM json_each(?))"
_NEWEST = "ORDER BY d.number * (d.store = 'adr') DESC, d.created DESC, d.key DESC"
_UNREAD = -1
"""The stamp of a folder that has been seen and not taken in. `hash` never gives it."""
# Another process may have taken the folder in meanwhile.
_NOTE_UNREAD = f"""
    INSERT INTO folders VALUES (?, ?, ?)
    ON CONFLICT (folder) DO UPDATE SET listed = excluded.listed WHERE stamp = {_UNREAD}
"""
_FILES_IN_PASSING = 200
_STAMPS_IN = "SELECT key, stamp FROM documents WHERE folder = ?"
_UNDECIDING = tuple(f"/{name}" for name in store.FOLDERS if name != store.FOLDER_OF["decision"])


class _Stamp(NamedTuple):
    files: int
    listed: int


class NoteIndex(MemoryIndex):
    VERSION = 4
    BUILDER = "handrail.memory.index"
    SCHEMA = f"""
        -- `stamp` covers each file in the folder; `listed` only the folder's own change time.
        CREATE TABLE folders (folder TEXT PRIMARY KEY, stamp INTEGER, listed INTEGER) WITHOUT ROWID;
        -- `note` is a `Note` as far as its own file tells; `details` is for the journal's commands.
        CREATE TABLE documents (
            n INTEGER PRIMARY KEY, store TEXT, folder TEXT, stamp INTEGER, key TEXT UNIQUE,
            work TEXT, id TEXT, type TEXT, number INTEGER, title TEXT, summary TEXT, created TEXT,
            updated TEXT, broken INTEGER, details TEXT, note TEXT
        );
        CREATE INDEX documents_folder ON documents (folder, created, number, key);
        CREATE INDEX documents_id ON documents (id);
        CREATE INDEX documents_type ON documents (type);
        CREATE INDEX documents_broken ON documents (work) WHERE broken;
        CREATE VIEW journal AS SELECT * FROM documents WHERE store = 'journal';
        CREATE TABLE links (
            n INTEGER REFERENCES documents ON DELETE CASCADE, target TEXT, relation TEXT
        );
        CREATE INDEX links_source ON links (n);
        CREATE INDEX links_target ON links (target);
        -- `stem` is `note.stem` of the pattern.
        CREATE TABLE paths (
            n INTEGER REFERENCES documents ON DELETE CASCADE,
            stem TEXT, pattern TEXT, in_scope INTEGER
        );
        CREATE INDEX paths_source ON paths (n);
        CREATE INDEX paths_stem ON paths (in_scope, stem);
        -- The summary and the text, which a search quotes from, as compressed JSON.
        CREATE TABLE texts (
            n INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, text BLOB
        );
        {tables.schema("documents")}
    """

    def __init__(self, repo: Repo, *, journal: bool = True, thorough: bool = True) -> None:
        """Unless `thorough`, a journal entry that is no decision may be missing or old."""
        super().__init__(repo.worktree_state(), "notes", repo)
        self.repo = repo
        self.store = store.open(repo)
        self._with_journal = journal
        self._thorough = thorough

    def every(self, kinds: Collection[str] | None) -> list[Note]:
        """Newest first."""
        test, values = self._of_kinds(kinds)
        return self._notes(f"WHERE {test} {_NEWEST}", *values)

    def about(self, paths: Sequence[str], kinds: Collection[str] | None) -> list[Note]:
        """The notes whose scope covers one of the paths, or a file in one that is a folder."""
        numbers = self._naming(paths, in_scope=True)
        for folder in (path for path in paths if os.path.isdir(self.repo.path(path))):
            scopes = self.rows("SELECT n, pattern FROM paths WHERE in_scope")
            numbers += [n for n, pattern in scopes if globs.may_match_below(pattern, folder)]
        test, values = self._of_kinds(kinds)
        clauses = f"WHERE d.n {_IN_LIST} AND {test} {_NEWEST}"
        return self._notes(clauses, json.dumps(numbers), *values)

    def mentioning(self, paths: Sequence[str], limit: int) -> list[Note]:
        """The latest journal entries that name one of the paths outside their scope."""
        numbers = json.dumps(self._naming(paths, in_scope=False))
        test, _ = self._of_kinds(None)
        return self._notes(f"WHERE d.n {_IN_LIST} AND {test} {_NEWEST} LIMIT ?", numbers, limit)

    def matches(
        self, search: fts.Search, kinds: Collection[str] | None
    ) -> list[tuple[Note, list[str], Match]]:
        """The notes that hold any of the words, each with its summary and its text."""
        test, values = self._of_kinds(kinds)
        wanted = f"EXISTS (SELECT 1 FROM documents d WHERE d.n = s.n AND {test})"
        return [
            (note, json.loads(zlib.decompress(text)), match)
            for match in search.within(self, test if test == "1" else wanted, *values)
            for note in self._notes("WHERE d.n = ?", match.n)
            for (text,) in self.rows("SELECT text FROM texts WHERE n = ?", match.n)
        ]

    def between(self, since: str, until: str, limit: int) -> list[Note]:
        """Newest first."""
        test, _ = self._of_kinds(None)
        recent = "JOIN searched s USING (n) WHERE s.last >= ? AND s.first < ?"
        return self._notes(f"{recent} AND {test} ORDER BY s.last DESC LIMIT ?", since, until, limit)

    def superseding(self, id: str, key: str) -> list[str]:
        """The ids of the journal entries that supersede this one, oldest first."""
        rows = self.rows(
            "SELECT d.id, d.key FROM links l JOIN documents d USING (n) WHERE l.target IN (?, ?)"
            " AND l.relation = 'supersedes' GROUP BY d.n ORDER BY d.created",
            *(id, key),
        )
        return [newer or self.store.shown(its_key) for newer, its_key in rows]

    def _of_kinds(self, kinds: Collection[str] | None) -> tuple[str, list[str]]:
        """A test of `documents d`, and its values."""
        stores = "1" if self._with_journal else "d.store != 'journal'"
        if kinds is None:
            return stores, []
        return f"{stores} AND d.type {_IN_LIST}", [json.dumps(list(kinds))]

    def _naming(self, paths: Sequence[str], *, in_scope: bool) -> list[int]:
        stems = json.dumps(["", *(stem for path in paths for stem in governed.with_folders(path))])
        sql = f"SELECT n, pattern FROM paths WHERE in_scope = ? AND stem {_IN_LIST}"
        rows = self.rows(sql, in_scope, stems)
        patterns = {pattern for _, pattern in rows}
        matching = {one for one in patterns if any(globs.matches(one, path) for path in paths)}
        return [n for n, pattern in rows if pattern in matching]

    def _notes(self, clauses: str, *values: str | int) -> list[Note]:
        """Adds to each stored note what other files, and today's date, say of it."""
        visibility = (
            "SELECT json_extract(item.details, '$.visibility') FROM documents item"
            f" WHERE item.key = d.work || '/{WORK_FILE}'"
        )
        sql = f"SELECT d.key, d.note, ({visibility}) FROM documents d {clauses}"
        today, found = time.strftime("%F"), []
        for key, stored, shared_as in self.rows(sql, *values):
            note = Note(**json.loads(stored))
            if note.store == "journal":
                note = note._replace(
                    id=note.id or self.store.shown(key),
                    source=self.store.shown(key),
                    disclosure="team" if shared_as == "team_shared" else "private",
                    superseded_by=self.superseding(note.id, key),
                )
            standing = standing_of(
                note.status,
                superseded=bool(note.superseded_by),
                expired=bool(note.expires) and note.expires < today,
            )
            found.append(note._replace(standing=standing))
        return found

    def refresh(self) -> None:
        stamps = {
            ADR_GROUP: self._group_stamp(record_places.adr_folders(self.repo)),
            LESSON_GROUP: self._group_stamp([LESSONS]),
        }
        self._follow({group: _Stamp(stamp, 0) for group, stamp in stamps.items()})
        if self._with_journal:
            self._follow_journal()

    def _follow_journal(self, only: str | None = None) -> None:
        slugs = [only] if only else self.store.slugs()
        tails = ("", *(f"/{folder}" for folder in store.FOLDERS))
        folders = [slug + tail for slug in slugs for tail in tails]
        rows = self.db.execute("SELECT * FROM folders WHERE folder NOT LIKE '/%'")
        known = {folder: _Stamp(*stamp) for folder, *stamp in rows}
        stamps, unread = {}, []
        for folder in folders:
            path, before = self.store.file(folder), known.get(folder, _Stamp(_UNREAD, 0))
            if self._thorough or not folder.endswith(_UNDECIDING):
                stamps[folder] = _folder_stamp(path)
            elif (listed := _changed_at(path)) != before.listed:
                if before.files != _UNREAD or self._may_supersede(folder):
                    stamps[folder] = _folder_stamp(path)
                else:  # or the first session in a large journal would wait for all to be parsed
                    unread.append((folder, _UNREAD, listed))
        if unread:
            with self.writing() as db:
                db.executemany(_NOTE_UNREAD, unread)
        self._follow(stamps)
        if not only and (gone := [(folder,) for folder in known.keys() - set(folders)]):
            with self.writing() as db:
                db.executemany("DELETE FROM documents WHERE folder = ?", gone)
                db.executemany("DELETE FROM folders WHERE folder = ?", gone)

    def _may_supersede(self, folder: str) -> bool:
        """Only by such a link does an entry that is no decision bear on one."""
        entries = self.store.markdown_in(folder)
        readable = (e.path for e in entries if os.access(e.path, os.R_OK))
        return any(b"supersedes" in (files.read_bytes(path) or b"") for path in readable)

    def _follow(self, stamps: dict[str, _Stamp]) -> None:
        """In steps, so that a build which is cut off leaves its work behind."""
        known = dict(self.db.execute("SELECT folder, stamp FROM folders"))
        # 0 stands for a folder that is not there.
        stale = [folder for folder, stamp in stamps.items() if known.get(folder, 0) != stamp.files]
        unread = {folder: self._unread(folder) if stamps[folder].files else [] for folder in stale}
        done, total = 0, sum(map(len, unread.values()))
        with self.catching_up(is_much=total > _FILES_IN_PASSING) as tell:
            if new := [(folder, _UNREAD, 0) for folder in stale if folder not in known]:
                with self.writing() as db:  # no document is ever without its folder
                    db.executemany("INSERT OR IGNORE INTO folders VALUES (?, ?, ?)", new)
            for folder, keys in unread.items():
                for _ in self._take_in(folder, keys, is_there=bool(stamps[folder].files)):
                    done += 1
                    tell(min(done, total), total)
                with self.writing() as db:
                    db.execute("REPLACE INTO folders VALUES (?, ?, ?)", (folder, *stamps[folder]))
            tell(total, total)

    def _unread(self, folder: str) -> list[str]:
        """The files of a changed folder that must be read."""
        if folder in (ADR_GROUP, LESSON_GROUP):
            homes = record_places.adr_folders(self.repo) if folder == ADR_GROUP else [LESSONS]
            return [name for home in homes for name in files.names_in(self.repo.path(home))]
        known = dict(self.db.execute(_STAMPS_IN, (folder,)))
        keys = self._keys(folder)
        return sorted(key for key in keys if known.get(key) != _file_stamp(self.store.file(key)))

    def _keys(self, folder: str) -> list[str]:
        if "/" in folder:
            return [f"{folder}/{entry.name}" for entry in self.store.markdown_in(folder)]
        return [f"{folder}/{WORK_FILE}"]

    def _take_in(self, folder: str, unread: list[str], *, is_there: bool) -> Iterator[None]:
        """Yields after each file."""
        if not is_there:
            with self.writing() as db:
                db.execute("DELETE FROM documents WHERE folder = ?", (folder,))
            return
        from handrail.memory import indexing  # it loads YAML and Markdown

        if folder in (ADR_GROUP, LESSON_GROUP):
            read = indexing.read_adrs if folder == ADR_GROUP else indexing.read_lessons
            with self.writing() as db:
                db.execute("DELETE FROM documents WHERE folder = ?", (folder,))
                for document in read(self.repo):
                    indexing.insert(db, folder, 0, document)
                    yield
            return
        reader = indexing.JournalReader(self.store)
        with self.writing() as db:
            gone = dict(db.execute(_STAMPS_IN, (folder,))).keys() - self._keys(folder)
            db.executemany("DELETE FROM documents WHERE key = ?", zip(gone))
        for start in range(0, len(unread), _FILES_IN_PASSING):
            with self.writing() as db:
                for key in unread[start : start + _FILES_IN_PASSING]:
                    stamp, row = _file_stamp(self.store.file(key)), (storable(key),)
                    known = db.execute("SELECT stamp FROM documents WHERE key = ?", row).fetchone()
                    if known != (stamp,):  # or another process was quicker
                        if known:  # any delete makes the full-text table write out its buffer
                            db.execute("DELETE FROM documents WHERE key = ?", row)
                        document = reader.entry(key) if "/" in folder else reader.item(folder)
                        indexing.insert(db, folder, stamp, document)
                    yield

    def _group_stamp(self, folders: list[str]) -> int:
        """0 when there is none of the folders. A link counts as the file that it leads to."""
        times = []
        for folder in filter(os.path.isdir, map(self.repo.path, folders)):
            names = (f"{folder}/{name}" for name in files.names_in(folder))
            times += [
                os.stat(path).st_ctime_ns for path in (folder, *names) if os.path.exists(path)
            ]
        return hash(tuple(times)) if times else 0


def _changed_at(folder: str) -> int:
    try:
        return os.lstat(folder).st_ctime_ns
    except OSError:
        return 0


def _folder_stamp(path: str) -> _Stamp:
    """One number for the folder and each file's change time, which an edit in place moves.

    Looking files up from the open folder spares the system a walk down each whole path.
    """
    try:
        opened = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return _Stamp(0, 0)
    try:
        listed = os.fstat(opened).st_ctime_ns
        times = [os.lstat(name, dir_fd=opened).st_ctime_ns for name in os.listdir(opened)]
        return _Stamp(hash((listed, *times)), listed)
    except FileNotFoundError:  # a writer is at work, so use a stamp that matches nothing
        return _Stamp(int.from_bytes(os.urandom(7)), 0)
    finally:
        os.close(opened)


def _file_stamp(path: str) -> int:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return 0
    return hash((status.st_ino, status.st_size, status.st_ctime_ns))


if __name__ == "__main__":
    with NoteIndex(background.begin()):
        pass
