"""The work journal's own questions to the index of notes: its items, entries and links."""

from __future__ import annotations

import json
from typing import TypedDict

from handrail.core.paths import WORK_FILE
from handrail.core.repo import Repo
from handrail.memory.index import NoteIndex
from handrail.memory.journal.store import SPINE

_COLUMNS = "d.key, d.work, d.id, d.type, d.number, d.title, d.summary, d.created, d.updated"
# Ids are authoritative. A path counts only where the link names no id.
_POINTS_AT_D = "l.target IN (d.id, d.key)"


class Row(TypedDict):
    """A work item or an entry."""

    key: str
    work: str
    """The work item's slug."""
    id: str
    """The path, for legacy material."""
    type: str
    """`work` for an item."""
    number: int | None
    title: str
    summary: str
    created: str
    updated: str
    path: str


class MarkedRow(Row):
    supersededBy: list[str]


class ItemRow(Row):
    status: str
    visibility: str


class Details(TypedDict):
    """What an entry says of where the work stands."""

    state: str
    timeline: list[str]
    nextSteps: list[str]
    openQuestions: list[str]
    head: str
    milestone: bool


class WorkIndex(NoteIndex):
    """Brings only the journal up to date, and with `only` just that work item."""

    def __init__(self, repo: Repo, only: str | None = None) -> None:
        super().__init__(repo)
        self._only = only

    def refresh(self) -> None:
        self._follow_journal(self._only)

    def entries(self, slug: str, folder: str, limit: int = -1) -> list[Row]:
        """The entries in one folder of a work item, newest first."""
        order = "ORDER BY d.created DESC, d.number DESC, d.key DESC"
        return self._find(f"WHERE d.folder = ? {order} LIMIT ?", f"{slug}/{folder}", limit)

    def count(self, slug: str, folder: str) -> int:
        sql = "SELECT count(*) FROM documents WHERE folder = ?"
        return int(self.rows(sql, f"{slug}/{folder}")[0][0])

    def item(self, slug: str) -> ItemRow:
        (row,) = self._find("WHERE d.key = ?", f"{slug}/{WORK_FILE}")
        facts = json.loads(self._details(row["key"]))
        return {
            **row,
            "status": facts["status"],
            "visibility": facts["visibility"],
        }

    def details(self, key: str) -> Details:
        """Read from the entry when first asked for, and then kept until its file changes."""
        stored = json.loads(self._details(key))
        if "state" not in stored:
            from handrail.memory import indexing  # it loads YAML and Markdown

            with self.writing() as db:
                stored = json.loads(self._details(key)) | indexing.read_progress(self.store, key)
                sql = "UPDATE documents SET details = ? WHERE key = ?"
                db.execute(sql, (json.dumps(stored), key))
        details: Details = stored
        return details

    def head(self, key: str) -> str:
        """The commit at which an entry or a work item was written."""
        return str(json.loads(self._details(key))["head"])

    def _details(self, key: str) -> str:
        return str(self.rows("SELECT details FROM journal WHERE key = ?", key)[0][0])

    def matching(self, text: str) -> list[Row]:
        """Entries whose id starts with the text, or whose key holds it."""
        where = "WHERE d.type != 'work' AND (instr(d.id, ?1) = 1 OR instr(d.key, ?1))"
        return self._find(f"{where} ORDER BY d.key", text)

    def exactly(self, name: str) -> list[Row]:
        """The entries that have this id or this key."""
        return self._find("WHERE (d.id = ?1 OR d.key = ?1) AND d.type != 'work'", name)

    def linked_from(self, key: str) -> list[MarkedRow]:
        join = f"JOIN links l ON {_POINTS_AT_D} JOIN documents s ON s.n = l.n"
        return list(map(self.marked, self._find(f"{join} WHERE s.key = ? ORDER BY l.rowid", key)))

    def linking_to(self, row: Row, relation: str = "%") -> list[Row]:
        where = "WHERE l.target IN (?, ?) AND l.relation LIKE ? GROUP BY d.n ORDER BY d.created"
        return self._find(f"JOIN links l USING (n) {where}", row["id"], row["key"], relation)

    def links_of_spine(self, slug: str) -> list[tuple[str, str, str, str]]:
        """Each link from a spine: the source's key, and the target's key, type and title."""
        return self.rows(
            "SELECT s.key, d.key, d.type, d.title FROM documents s JOIN links l USING (n)"
            f" JOIN journal d ON {_POINTS_AT_D} WHERE s.folder = ? ORDER BY l.rowid",
            f"{slug}/{SPINE}",
        )

    def milestones(self, slug: str) -> set[str]:
        """The keys of spine entries that were marked as milestones."""
        marked = "json_extract(details, '$.milestone')"
        sql = f"SELECT key FROM documents WHERE folder = ? AND {marked}"
        return {key for (key,) in self.rows(sql, f"{slug}/{SPINE}")}

    def broken(self, slug: str) -> list[Row]:
        return self._find("WHERE d.work = ? AND d.broken ORDER BY d.key", slug)

    def marked(self, row: Row) -> MarkedRow:
        return {**row, "supersededBy": self.superseding(row["id"], row["key"])}

    def _find(self, clauses: str, *values: str | int) -> list[Row]:
        rows = self.rows(f"SELECT {_COLUMNS} FROM journal d {clauses}", *values)
        return [
            Row(
                key=key,
                work=work,
                id=id or self.store.shown(key),
                type=type,
                number=number,
                title=title,
                summary=summary,
                created=created,
                updated=updated,
                path=self.store.shown(key),
            )
            for key, work, id, type, number, title, summary, created, updated in rows
        ]
