"""Reading ADRs, lessons and journal files into the index. Loaded only when one has changed.

Text is redacted on the way in: the files are also written by hand, and agents read the index.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from handrail.core import strings
from handrail.core.repo import Repo
from handrail.core.search import tables, words
from handrail.core.sqlite_index import storable
from handrail.documents import adr, lessons, markdown
from handrail.memory.journal import bodies, documents
from handrail.memory.journal.decision_scope import NamedFiles
from handrail.memory.journal.store import Store
from handrail.memory.note import MODERATE, Note, stem
from handrail.secrets.redaction import redact

_SECTION_CHARS = 4000
_NOTE_CHARS = 1000
_FIELD = re.compile(r"(?:status|date|affects|supersedes|deciders) ?[:|]", re.I)
_FIELD_CHARS = 200
_LINE_MARKS = re.compile(r"^ *(?:#+|[-*+>]|\d+\.) ", re.M)
_STOCK_HEADING = re.compile(
    r"(?:context|decision|ruling|consequence|rejected|considered)[\w ]*", re.I
)


@dataclass
class Document:
    """One file, as the index holds it."""

    key: str
    note: Note
    text: str
    """What is searched and quoted, besides the title and the summary."""
    also: Sequence[str] = ()
    """What is searched and never quoted."""
    summary: str = ""
    number: int | None = None
    updated: str = ""
    broken: bool = False
    details: Mapping[str, object] = field(default_factory=dict)
    """For the journal's commands: an entry's head and milestone mark, or an item's own facts."""
    links: Sequence[tuple[str, str]] = ()
    """The target and the relation of each link from a journal entry."""


def insert(db: sqlite3.Connection, folder: str, stamp: int, document: Document) -> None:
    note = document.note._replace(
        title=storable(redact(document.note.title)),
        scope=[pattern for pattern in document.note.scope if pattern.isprintable()],
        chosen=_short(document.note.chosen),
        rationale=_short(document.note.rationale),
        rejected=[_short(option) for option in document.note.rejected],
    )
    summary = redact(document.summary)
    stated = {name: value for name, value in note._asdict().items() if value}
    stated |= {"id": note.id, "title": note.title}  # these have no default
    n = db.execute(
        f"INSERT INTO documents VALUES (NULL{', ?' * 15})",
        (
            *(note.store, folder, stamp, storable(document.key), note.work, note.id, note.kind),
            *(document.number, note.title, summary, note.time, document.updated or note.time),
            *(document.broken, json.dumps(document.details), json.dumps(stated)),
        ),
    ).lastrowid
    said = [summary, _LINE_MARKS.sub("", document.text)]
    distinct = said[1:] if summary in document.text else said
    found = words.of_text(" ".join([note.title, *distinct, *document.also]))
    is_day = len(note.time) == len("2026-01-31")
    tables.add(
        db, n, found, note.kind, note.time, f"{note.time}T23:59:59Z" if is_day else note.time
    )
    db.execute("INSERT INTO texts VALUES (?, ?)", (n, zlib.compress(json.dumps(said).encode())))
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(n, *link) for link in document.links])
    in_scope = dict.fromkeys(note.mentions, False) | dict.fromkeys(note.scope, True)
    rows = [(n, stem(pattern), pattern, flag) for pattern, flag in in_scope.items()]
    db.executemany("INSERT INTO paths VALUES (?, ?, ?, ?)", rows)


def _short(text: str) -> str:
    return strings.one_line(redact(text), _NOTE_CHARS)


def read_adrs(repo: Repo) -> Iterator[Document]:
    records = adr.load(repo)
    for record in records:
        note = Note(
            store="adr",
            kind="adr",
            id=record.id,
            title=record.title,
            source=record.path,
            disclosure="team",
            status=record.status,
            time=record.date,
            chosen=record.decision,
            rejected=record.rejected,
            weight=MODERATE if record.body.strip() or record.affects else None,
            scope=record.affects,
            links=[("supersedes", old.id) for old in records if record.id in old.superseded_by],
            superseded_by=record.superseded_by,
            amended_by=list(dict.fromkeys(other for other, _ in record.amended_by)),
            promoted_from=record.entry,
        )
        also = [record.id, *record.affects]
        yield Document(f"/adr/{record.path}", note, _prose(record.body), also, number=record.number)


def read_lessons(repo: Repo) -> Iterator[Document]:
    for lesson in lessons.promoted(repo):
        note = Note(
            store="lesson",
            kind="lesson",
            id=os.path.basename(lesson.path).removesuffix(".md"),
            title=lesson.title,
            source=lesson.path,
            disclosure="team",
            scope=lesson.paths,
            keywords=lesson.keywords,
            expires=lesson.expires or "",
        )
        yield Document(f"/lesson/{lesson.path}", note, _prose(lesson.body), lesson.keywords)


def _prose(body: str) -> str:
    """What a document says, without markup, headings, fields or the prompts of a template."""
    outline, said, read_to = markdown.parse(redact(body)), [], 0
    fields = {
        line
        for section in outline.sections
        if section.heading.level > 1 and _FIELD.match(f"{section.heading.title}:")
        for line in range(section.heading.start, section.end)
    }
    for block in outline.blocks:
        if block.start < read_to or block.start in fields or block.kind in ("comment", "table"):
            continue
        read_to, source = block.end, outline.source(block.start, block.end)
        if block.kind == "heading":
            text = "" if block.size == 1 or _STOCK_HEADING.fullmatch(block.title) else block.title
        elif block.kind in ("fence", "indented"):
            text = source.strip("`~\n")
        else:
            text = markdown.plain(source[block.size :]).strip("| ")
        if text not in adr.PROMPTS.values() and not (
            _FIELD.match(text) and len(text) < _FIELD_CHARS
        ):
            said.append(text)
    return " ".join(filter(None, said))


class JournalReader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._named = NamedFiles(store.repo)

    def item(self, slug: str) -> Document:
        item = documents.item(self._store, slug)
        return Document(
            item.key,
            _journal_note(item, "work"),
            redact(item.body),
            summary=item.text("description") or item.parsed_body.summary,
            updated=documents.timestamp(item.text("updatedAt")),
            broken=bool(item.problem),
            details={
                "status": item.status,
                "visibility": item.visibility,
                "head": item.head,
            },
        )

    def entry(self, key: str) -> Document:
        entry = documents.entry(self._store, key)
        body = redact(entry.body)
        text = bodies.own_text(body)
        links = [
            (link.get("toEntryId") or entry.key_at(link), link.relation) for link in entry.links
        ]
        stated = {
            strings.one_line(reference.path).removeprefix("./").rstrip("/"): reference.relation
            for reference in entry.code_references
        }
        note = _journal_note(entry, entry.type)._replace(
            mentions=dict.fromkeys(bodies.paths(text), "mentions") | stated,
            links=[(relation, target) for target, relation in links if relation == "supersedes"],
        )
        if entry.type == "decision":
            parsed = bodies.parse(body)
            status = re.search(r"[^\W\d_]+", _section(parsed, "Status"))
            note = note._replace(
                status=status[0].lower() if status else "",
                chosen=bodies.opening(_section(parsed, "Decision"), _NOTE_CHARS),
                rationale=_section(parsed, "Rationale"),
                weight=MODERATE if entry.body.strip() else None,
                scope=self._named.scope(entry.title, body, stated),
            )
        return Document(
            key,
            note,
            text,
            summary=entry.summary,
            number=entry.number,
            updated=documents.timestamp(entry.text("updatedAt")),
            broken=bool(entry.problem),
            details={"head": entry.head, "milestone": entry.is_milestone},
            links=links,
        )


def read_progress(store: Store, key: str) -> dict[str, str | list[str]]:
    """The rest of `search.Details`. It takes the parser, and few entries are ever asked for it."""
    parsed = bodies.parse(redact(documents.entry(store, key).body))

    def steps(name: str) -> str:
        return "\n".join(parsed.steps(name))

    return {
        "state": _section(parsed, bodies.STATE),
        "timeline": steps(bodies.TIMELINE)[-_SECTION_CHARS * 4 :].splitlines(),
        "nextSteps": steps(bodies.NEXT_STEPS)[:_SECTION_CHARS].splitlines(),
        "openQuestions": steps("Open Questions")[:_SECTION_CHARS].splitlines(),
    }


def _section(parsed: bodies.Body, name: str) -> str:
    return parsed.section(name)[:_SECTION_CHARS]


def _journal_note(found: documents.WorkItem | documents.WorkEntry, kind: str) -> Note:
    """Private here. The index gives it its work item's visibility when it is read."""
    return Note(
        store="journal",
        kind=kind,
        id=found.id,
        title=found.title,
        source=found.key,
        disclosure="private",
        time=found.created,
        author=found.text("createdBy"),
        work=found.work,
    )
