"""The journal's files: work items, entries and the links between entries.

People edit them too, so whatever front matter lacks is inferred, and unknown keys are kept.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from handrail.core import clock, strings
from handrail.core.paths import WORK_FILE
from handrail.documents import document, markdown
from handrail.memory.journal import bodies
from handrail.memory.journal.store import FOLDER_OF, SPINE, Store

_DATED = re.compile(r"(\d{4}-\d\d-\d\d)(?:-(\d{2,9})(?!\d))?-?(.*)", re.S)
_NUMBERED = re.compile(r"(?:Entry\s+#?(\d{1,9})\s*[:.-]|Decision:)\s*(.*)", re.I)
_DEFAULT_TYPE = {SPINE: "manual", "_research": "research", "docs": "doc", "decisions": "decision"}
_LEGACY_OFFSET = {SPINE: 0, "_research": 1000, "docs": 2000, "decisions": 2000}

Key = Literal[
    "id",
    "title",
    "createdBy",
    "createdAt",
    "updatedAt",
    "slug",
    "status",
    "visibility",
    "description",
    "workItemId",
    "entryType",
    "entryNumber",
    "summary",
    "source",
]
"""The keys of front matter that hold text."""
LinkKey = Literal["id", "fromEntryId", "toEntryId", "relation", "createdAt", "targetPath"]


class ItemFields(TypedDict):
    """The front matter of a new work item."""

    id: str
    slug: str
    title: str
    status: str
    visibility: str
    createdBy: str
    createdAt: str
    updatedAt: str
    metadata: NotRequired[dict[Literal["head", "source"], str]]


class EntryFields(TypedDict):
    """The front matter of a new entry, before its `metadata` and `links`."""

    id: str
    workItemId: str
    entryType: str
    entryNumber: int | None
    title: str
    summary: str
    createdBy: str
    createdAt: str
    updatedAt: str
    source: Literal["manual", "imported_markdown"]


class Link(NamedTuple):
    """One of an entry's `links`. A part that was left out is None."""

    stored: dict[str, object]

    def get(self, key: LinkKey) -> str | None:
        value = self.stored.get(key)
        return str(value) if value else None

    def set(self, key: LinkKey, value: str | None) -> None:
        self.stored[key] = value

    @property
    def relation(self) -> str:
        return self.get("relation") or "references"

    def leads_to(self, entry_id: str, relation: str | None = None) -> bool:
        return self.get("toEntryId") == entry_id and relation in (None, self.relation)


class CodeReference(NamedTuple):
    """One of `metadata.codeReferences`."""

    stored: dict[str, object]

    @classmethod
    def changed_file(cls, path: str) -> CodeReference:
        return cls({"path": path, "kind": "file", "relation": "changes"})

    @property
    def path(self) -> str:
        return str(self.stored["path"])

    @property
    def relation(self) -> str:
        return str(self.stored.get("relation") or "mentions")


class Name(NamedTuple):
    """The parts of `YYYY-MM-DD-NN-description`, the name of a file or a folder."""

    day: str
    number: int
    description: str


@dataclass
class JournalFile:
    key: str
    fields: dict[str, Any] = field(default_factory=dict)
    """The front matter as written; empty for legacy material."""
    body: str = ""
    problem: str = ""
    """Why the file or its front matter cannot be read."""

    @property
    def work(self) -> str:
        """The slug of the work item."""
        return self.key.partition("/")[0]

    @property
    def id(self) -> str:
        return self.text("id")

    @property
    def is_legacy(self) -> bool:
        return not self.fields and not self.problem

    @property
    def parsed_body(self) -> bodies.Body:
        return bodies.parse(self.body)

    @property
    def head(self) -> str:
        """The commit that was checked out when it was written, if it says."""
        head = self._metadata("head")
        return head if isinstance(head, str) else ""

    def text(self, key: Key) -> str:
        value = self.fields.get(key)
        return strings.one_line(value) if isinstance(value, str) else ""

    def _metadata(self, key: Literal["head", "milestone", "codeReferences"]) -> object:
        metadata = self.fields.get("metadata")
        return metadata.get(key) if isinstance(metadata, dict) else None


class WorkItem(JournalFile):
    """A work item's `work.md`, which a legacy folder lacks."""

    @property
    def title(self) -> str:
        return self.text("title") or self.parsed_body.title or title_from(self.work)

    @property
    def status(self) -> str:
        return self.text("status") or "active"

    @property
    def visibility(self) -> str:
        return self.text("visibility") or "local_only"

    @property
    def created(self) -> str:
        return timestamp(self.text("createdAt")) or legacy_time(self.work)


class WorkEntry(JournalFile):
    @property
    def folder(self) -> str:
        return self.key.split("/")[1]

    @property
    def name(self) -> str:
        return posixpath.basename(self.key).removesuffix(".md")

    @property
    def type(self) -> str:
        if self.text("entryType") in FOLDER_OF:
            return self.text("entryType")
        is_plan = self.folder == SPINE and name_parts(self.name).description.split("-")[0] == "plan"
        return "plan" if is_plan else _DEFAULT_TYPE[self.folder]

    def _heading(self) -> tuple[str | None, str]:
        headings = markdown.parse(self.body).headings
        return heading_parts(next((found.title for found in headings if found.level == 1), ""))

    @property
    def number(self) -> int | None:
        if self.folder != SPINE:
            return None
        stated = self.text("entryNumber") or self._heading()[0] or ""
        return int(stated) if re.fullmatch(r"[0-9]{1,9}", stated) else None

    @property
    def title(self) -> str:
        return self.text("title") or strings.one_line(self._heading()[1]) or title_from(self.name)

    @property
    def summary(self) -> str:
        return self.text("summary") or self.parsed_body.summary

    @property
    def created(self) -> str:
        stated = timestamp(self.text("createdAt"))
        return stated or legacy_time(self.name, _LEGACY_OFFSET[self.folder])

    @property
    def is_milestone(self) -> bool:
        return self._metadata("milestone") is not None

    @property
    def links(self) -> list[Link]:
        return links_in(self.fields.get("links"))

    @property
    def has_malformed_links(self) -> bool:
        written = self.fields.get("links") or []
        return not isinstance(written, list) or len(written) != len(self.links)

    def links_to(self, target: WorkEntry, relation: str | None = None) -> bool:
        return any(link.leads_to(target.id, relation) for link in self.links)

    def key_at(self, link: Link) -> str:
        """The key that a link's path leads to from this entry."""
        relative = (link.get("targetPath") or "").replace("\\", "/")
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.key), relative))

    @property
    def code_references(self) -> list[CodeReference]:
        found = _mappings(self._metadata("codeReferences"))
        return [CodeReference(stored) for stored in found if isinstance(stored.get("path"), str)]


def links_in(written: object) -> list[Link]:
    """The links in the value of a `links` key. Changing one changes that value."""
    return [Link(stored) for stored in _mappings(written)]


def _mappings(value: object) -> list[dict[str, object]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def path_between(source: str, target: str) -> str:
    return posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}"))


def heading_parts(heading: str) -> tuple[str | None, str]:
    """The entry number and the title in a first heading."""
    found = _NUMBERED.match(heading)
    return (found[1], found[2]) if found else (None, heading)


def name_parts(name: str) -> Name:
    found = _DATED.match(name)
    return Name(found[1], int(found[2] or 0), found[3]) if found else Name("", 0, name)


def title_from(name: str) -> str:
    words = name_parts(name).description.replace("-", " ").replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def timestamp(text: str) -> str:
    """An ISO-8601 time in the one form that sorts; empty if the text is no time."""
    ms = clock.parse_iso(text)
    return "" if ms is None else clock.iso(ms)


def legacy_time(name: str, offset: int = 0) -> str:
    """A time that orders legacy material by its name; empty if the name has no date."""
    day, number, _ = name_parts(name)
    midnight = clock.parse_iso(day)
    return "" if midnight is None else clock.iso(midnight + (min(number, 999) + offset) * 1000)


def _fill(file: JournalFile, store: Store) -> None:
    read = document.read_file(
        store.file(file.key), store.shown(file.key), document.MAX_WORKING_BYTES
    )
    file.fields, file.body = read.front, read.body
    if read.problem and read.problem.code != "missing":
        file.problem = str(read.problem)


def item(store: Store, slug: str) -> WorkItem:
    found = WorkItem(f"{slug}/{WORK_FILE}")
    if any(entry.name == WORK_FILE for entry in store.markdown_in(slug)):
        _fill(found, store)
    return found


def entry(store: Store, key: str) -> WorkEntry:
    found = WorkEntry(key)
    _fill(found, store)
    return found
