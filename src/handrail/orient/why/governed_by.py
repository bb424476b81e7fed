"""The part of `why` that says what governs a path, and what is on record about it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Literal, TypedDict, cast

from handrail.core import git, globs, strings
from handrail.core.repo import Repo
from handrail.documents.standing import Standing
from handrail.memory.note import Note
from handrail.memory.notes import Notes
from handrail.orient import governing
from handrail.skills import catalogue

EntryKind = Literal["decision", "finding", "assumption", "blocker", "progress", "constraint"]

_MOST_ENTRIES = 12


class _Item(TypedDict):
    id: str
    detail: str


class _NoteItem(_Item):
    standing: Standing
    summary: str
    """The `detail` as text shows it, which always calls the standing by its one word."""
    mark: str


class SkillItem(_Item):
    kind: Literal["skill"]
    source: str | None
    scope: list[str]


class RequirementItem(_Item):
    kind: Literal["rule", "gate"]
    mark: str
    source: str
    scope: list[str]
    status: str


class DocumentItem(_NoteItem):
    kind: Literal["adr", "lesson"]
    source: str
    scope: list[str]
    status: str


class EntryItem(_NoteItem):
    kind: EntryKind
    live: bool
    stale: bool
    outcome: str
    rationale: str
    rejected: list[str]
    session: str
    time: str


class WorkItem(_NoteItem):
    kind: Literal["work"]
    source: str
    work: str
    type: str
    relation: str
    supersededBy: list[str]


class MoreItem(TypedDict):
    kind: Literal["more"]
    id: None
    detail: str


class UnresolvedItem(_Item):
    kind: Literal["unresolved"]
    token: str
    source: str


PathItem = SkillItem | RequirementItem | DocumentItem | EntryItem | WorkItem | MoreItem


def items(repo: Repo, notes: Notes, names: list[str]) -> list[PathItem]:
    """`names` are the path's names, the present one first."""
    found = notes.for_path(*names, mentions=_MOST_ENTRIES)
    in_ledger = [note for note in found if note.store == "ledger"]
    listed: list[PathItem] = [
        *_skills(repo, names[0]),
        *(_document(note) for note in found if note.store in ("adr", "lesson")),
        *_requirements(repo, names[0]),
        *map(_entry, in_ledger[:_MOST_ENTRIES]),
    ]
    if more := len(in_ledger[_MOST_ENTRIES:]):
        left_out = f"{more} older entries are not shown; `handrail show` lists all"
        listed.append({"kind": "more", "id": None, "detail": left_out})
    return [*listed, *(_work(note, names) for note in found if note.store == "journal")]


def unresolved(repo: Repo, notes: Notes) -> Iterator[UnresolvedItem]:
    """What ADRs that are not retired say they affect, where that is no file."""
    present = git.working_files(repo)
    for note in sorted(notes.all(["adr"]).shown, key=lambda note: note.id):
        for glob in () if note.retired else note.scope:
            start = re.split(r"[*?\[{]|.?[^ -~]", "/".join(globs.parts(glob)))[0]
            near = (path for path in present if path.startswith(start))
            if not any(globs.matches(glob, p) and os.path.lexists(repo.path(p)) for p in near):
                yield UnresolvedItem(
                    kind="unresolved",
                    id=note.id,
                    detail=_marked(f"affects `{glob}`, which matches no file"),
                    token=glob,
                    source=note.source,
                )


def _skills(repo: Repo, path: str) -> Iterator[SkillItem]:
    for skill in catalogue.for_path(repo, path):
        source, said = skill.as_json(repo)["path"], f"{skill.name}: {skill.description}"
        yield SkillItem(
            kind="skill",
            id=skill.name,
            detail=_marked(said),
            source=source,
            scope=list(skill.scope),
        )


def _requirements(repo: Repo, path: str) -> Iterator[RequirementItem]:
    is_folder = os.path.isdir(repo.path(path))
    for one in sorted(governing.load(repo), key=lambda one: (one.retired, not one.scope)):
        below = is_folder and any(globs.may_match_below(glob, path) for glob in one.scope)
        if one.covers(path) or below:
            yield RequirementItem(
                kind=one.kind,
                id=one.id,
                detail=_marked(one.title, one.problem),
                mark=one.problem,
                source=one.source,
                scope=one.scope,
                status=one.status,
            )


def _document(note: Note) -> DocumentItem:
    # JSON marks only a retired record, and an ADR by its own word, such as `obsolete`.
    mark = note.mark.replace(note.standing, note.status or note.standing) if note.retired else ""
    amended = f", amended by {', '.join(note.amended_by)}" if note.amended_by else ""
    return DocumentItem(
        kind="adr" if note.store == "adr" else "lesson",
        id=note.id,
        detail=_marked(note.title, mark),
        mark=mark,
        standing=note.standing,
        summary=_marked(note.title, note.mark),
        source=note.source,
        scope=list(note.scope),
        status=note.status + amended,
    )


def _entry(note: Note) -> EntryItem:
    mark = note.mark or (f"stale: {note.staleness}" if note.stale else "")
    in_json = "retracted" if note.standing == "invalidated" else mark
    said = strings.one_line(note.headline, 240)
    said += f" [{strings.one_line(note.credit, 140)}]" if note.credit else ""
    return EntryItem(
        kind=cast(EntryKind, note.kind),  # the ledger's index lists no other kind by path
        id=note.id,
        detail=_marked(said, in_json),
        mark=in_json,
        standing=note.standing,
        summary=_marked(said, mark),
        live=note.standing not in ("superseded", "invalidated"),
        stale=note.stale,
        outcome=note.status,
        rationale=strings.one_line(note.rationale, 300),
        rejected=[strings.one_line(text, 120) for text in note.rejected],
        session=note.session,
        time=note.time,
    )


def _work(note: Note, names: list[str]) -> WorkItem:
    mark = "" if note.in_force else note.standing
    relations = [
        relation
        for pattern, relation in note.mentions.items()
        if any(globs.matches(pattern, name) for name in names)
    ]
    return WorkItem(
        kind="work",
        id=note.id,
        detail=_marked(note.title, mark),
        mark=mark,
        standing=note.standing,
        summary=_marked(strings.one_line(note.headline, 240), mark),
        source=note.source,
        work=note.work,
        type=note.kind,
        relation=min(relations, default="mentions"),
        supersededBy=list(note.superseded_by),
    )


def _marked(text: str, mark: str = "") -> str:
    return strings.one_line(f"{text} [{mark}]" if mark else text, 400)
