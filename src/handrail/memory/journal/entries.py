"""Writing and updating entries. The writer gives prose; all else is filled in here."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NotRequired, TypedDict

from handrail.core import clock, files, strings, yamlio
from handrail.core.errors import Refused
from handrail.documents import front_matter
from handrail.ledger.writer import Ledger
from handrail.memory.journal import (
    bodies,
    changed,
    documents,
    evidence,
    items,
    links,
    timeline,
    visibility,
)
from handrail.memory.journal.decision_scope import NamedFiles
from handrail.memory.journal.documents import EntryFields, WorkEntry
from handrail.memory.journal.search import Row, WorkIndex
from handrail.memory.journal.store import FOLDER_OF, SPINE, Store, Writing
from handrail.secrets.detector import is_sensitive_path, scan
from handrail.secrets.redaction import redact

if TYPE_CHECKING:
    from handrail.memory.journal.store import EntryType, Relation

PROSE_BYTES = 256 * 1024
_SIZE_TARGET = 200
_SUMMARY_CHARS = 400
_DIFF = re.compile(r"^diff --git ", re.M)


@dataclass
class Draft:
    """What the writer gave. In an update, whatever is None stays as it was."""

    kind: EntryType | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    links: list[tuple[Relation, str]] = field(default_factory=list)
    """Pairs of a relation and the name of an entry."""
    linked_from: str | None = None
    milestone: str | None = None
    web: bool = False


@dataclass
class Written:
    entry: WorkEntry
    evidence: evidence.Evidence | None
    notes: list[str]


class _Metadata(TypedDict, total=False):
    milestone: str
    head: str
    codeReferences: list[object]


class _Changes(TypedDict):
    """The keys of front matter that an update sets."""

    entryType: str
    title: str
    summary: str
    updatedAt: str
    links: NotRequired[list[object]]
    metadata: NotRequired[object]


def write(store: Store, ledger: Ledger, slug: str, draft: Draft) -> Written:
    writing = store.writing()
    with writing, WorkIndex(store.repo) as index:
        return _Writer(index, ledger, draft).create(slug, writing)


def update(store: Store, ledger: Ledger, name: str, within: str | None, draft: Draft) -> Written:
    with store.writing(), WorkIndex(store.repo) as index:
        return _Writer(index, ledger, draft).update(links.linkable(index, name, within))


class _Writer:
    """Turns one draft into a new entry, or into changes to an existing one."""

    def __init__(self, index: WorkIndex, ledger: Ledger, draft: Draft) -> None:
        self.index, self.store, self.ledger, self.draft = index, index.store, ledger, draft
        self.now = clock.iso()
        self.evidence: evidence.Evidence | None = None
        self.notes: list[str] = []
        given = bodies.printable(draft.text or "")
        if hidden := sorted({match.pattern for match in scan(given, eager=True)}):
            self.notes.append(f"Redacted before writing: {', '.join(hidden)}.")
        if _DIFF.search(given):
            self.notes.append("The text holds a diff. Name the commit, or give diff statistics.")
        front, text = yamlio.split_front_matter(redact(given), "the entry's text")
        if FOLDER_OF.get(draft.kind or "", SPINE) == SPINE:
            text = bodies.with_sections_levelled(text)
        stated = WorkEntry("", front.value if front else {})
        heading = documents.heading_parts(bodies.parse(text).title)[1]
        self.title = draft.title or stated.text("title") or heading
        self.summary = strings.one_line(redact(draft.summary or stated.text("summary")))
        self.text = bodies.without_generated_parts(text)

    def create(self, slug: str, writing: Writing) -> Written:
        item = items.writable(self.store, slug)
        kind = self.draft.kind or self._inferred_kind(slug)
        bodies.require_substance(kind, self.text)
        if not self.title:
            hint = "Add --title, or start the text with a `# ` heading."
            raise Refused("no-title", "The entry has no title.", hint=hint)
        title, entry_id = items.clean_title(self.title), f"ent_{clock.uuid7()}"
        numbers = [row["number"] or 0 for row in self.index.entries(slug, SPINE)]
        number = max([len(numbers), *numbers]) + 1 if FOLDER_OF[kind] == SPINE else None
        fields: EntryFields = {
            "id": entry_id,
            "workItemId": item.id,
            "entryType": kind,
            "entryNumber": number,
            "title": title,
            "summary": self._summary(self.text) or title,
            "createdBy": items.author(self.store.repo),
            "createdAt": self.now,
            "updatedAt": self.now,
            "source": "manual",
        }
        state = visibility.in_git(self.store, slug)
        if problem := visibility.mismatch(slug, item.visibility, state):
            self.notes.append(f"{slug}: {' '.join(problem)}")
        key = self._key(slug, kind, title, entry_id[-4:] if state == "tracked" else "")
        entry = WorkEntry(key, {**fields, "entryNumber": str(number or "")})
        linked: list[object] = []
        body = self._body(entry, self.text, self._link(entry, linked))
        more = {"metadata": self._metadata(entry), "links": linked}
        data = front_matter.add(body.encode(), {**fields, **more})
        writing.makes(key)
        return self._finish(entry, data)

    def update(self, entry: WorkEntry) -> Written:
        kind = self.draft.kind or entry.type
        if FOLDER_OF[kind] != FOLDER_OF[entry.type]:
            raise Refused(
                "type-change",
                f"An entry of type {entry.type} cannot become one of type {kind}.",
                hint="Write a new entry, with --supersedes if it replaces this one.",
            )
        shown, has_text = self.store.shown(entry.key), self.draft.text is not None
        editor = links.LinkEditor(self.store, entry.key)
        text = self.text if has_text else bodies.without_generated_parts(entry.body)
        if has_text:
            bodies.require_substance(kind, text)
        changes: _Changes = {
            "entryType": kind,
            "title": items.clean_title(self.title or entry.title),
            "summary": self._summary(self.text if has_text else "") or entry.summary,
            "updatedAt": self.now,
        }
        rewrites = has_text or changes["title"] != entry.title
        entry.fields.update(changes)
        targets = self._link(entry, editor.written)
        body = self._body(entry, text, targets) if rewrites else None
        changes["links"] = editor.written
        old = front_matter.read(editor.data, shown).get("metadata")
        if metadata := {**(old if isinstance(old, dict) else {}), **self._metadata(entry)}:
            changes["metadata"] = metadata
        return self._finish(entry, front_matter.change(editor.data, shown, changes, body))

    def _summary(self, text: str) -> str:
        return strings.one_line(self.summary or bodies.parse(text).summary, _SUMMARY_CHARS)

    def _inferred_kind(self, slug: str) -> EntryType:
        self.evidence = self._gather(slug, self.index.entries(slug, SPINE))
        return "implementation" if self.evidence.files else "status"

    def _key(self, slug: str, kind: str, title: str, tag: str) -> str:
        """`tag` is for an item in git: another branch may use the same day, number and title."""
        lead = {"research": "web" if self.draft.web else "codebase"}.get(kind, "")
        lead = kind if kind in ("plan", "decision") else lead
        words = strings.slug(title).removeprefix(f"{lead}-") or "entry"
        folder = f"{slug}/{FOLDER_OF[kind]}"
        taken = [found.name for found in self.store.markdown_in(folder)]
        description = "-".join(filter(None, (lead, words, tag)))
        return f"{folder}/{items.dated_name(taken, self.now[:10], description)}.md"

    def _gather(self, slug: str, earlier: list[Row]) -> evidence.Evidence:
        """Since the last entry that carries evidence, which a plan does not."""
        last = next((row for row in earlier if row["type"] != "plan"), None)
        start = last or self.index.item(slug)
        head = self.index.head(start["key"])
        time, path = (last["updated"], last["path"]) if last else (start["created"], None)
        since = changed.Since(time, head, path)
        return evidence.gather(self.store.repo, self.ledger, since)

    def _body(self, entry: WorkEntry, text: str, newly_linked: list[WorkEntry]) -> str:
        if entry.type == "decision" and not self._governs_files(entry, text):
            self.notes.append(
                "It names no file, so no edit is reminded of it. "
                "Name the files under `## Decision`."
            )
        if FOLDER_OF[entry.type] != SPINE:
            return bodies.compose_supporting(entry.type, entry.title, text)
        steps, old = timeline.recorded(self.index, entry.work), entry.parsed_body
        # An earlier entry describes its own day, so an update leaves it its timeline and evidence.
        is_latest = entry.key not in list(steps)[:-1]
        listed, proof = old.section(bodies.TIMELINE), bodies.recorded_evidence(old)
        if is_latest:
            own = steps.pop(entry.key).supporting if entry.key in steps else ()
            own += tuple((t.type, t.title) for t in newly_linked if _supports(t, entry))
            step = timeline.Step(entry.number, entry.created[:10], entry.title, own)
            listed = timeline.render([*steps.values(), step])
        if is_latest and entry.type != "plan" and self.store.repo.git_dir:
            earlier = [r for r in self.index.entries(entry.work, SPINE) if r["key"] != entry.key]
            self.evidence = self.evidence or self._gather(entry.work, earlier)
            proof = self.evidence.markdown()
        body, missing = bodies.compose_spine(
            entry.type, entry.number, entry.title, text, listed, proof
        )
        if missing:
            names = " or ".join(f"`## {name}`" for name in missing)
            self.notes.append(f"The text has no {names}, which the next session starts from.")
        if body.count("\n") > _SIZE_TARGET:
            self.notes.append(f"It is over {_SIZE_TARGET} lines. Detail belongs in a `doc` entry.")
        return body

    def _governs_files(self, entry: WorkEntry, text: str) -> bool:
        stated = {reference.path: reference.relation for reference in entry.code_references}
        return bool(NamedFiles(self.store.repo).scope(entry.title, text, stated))

    def _metadata(self, entry: WorkEntry) -> _Metadata:
        """The keys to set, once the body is made. The entry keeps its earlier code references."""
        found = _Metadata()
        if self.draft.milestone:
            found["milestone"] = self.draft.milestone
        if self.evidence and self.evidence.head:
            found["head"] = self.evidence.head
        if self.evidence and (gathered := self.evidence.code_references()):
            unique = {(one.path, one.relation): one for one in [*entry.code_references, *gathered]}
            found["codeReferences"] = [reference.stored for reference in unique.values()]
        return found

    def _link(self, entry: WorkEntry, written: list[object]) -> list[WorkEntry]:
        """Add to `written` the links asked for, and one for each entry that the new text cites.

        Returns the entries that are newly linked.
        """
        entry.fields["links"] = written
        added = []

        def add(target: WorkEntry, relation: Relation) -> None:
            written.append(links.make(entry, target, relation, self.now).stored)
            added.append(target)

        for relation, name in self.draft.links:
            target = links.linkable(self.index, name, entry.work)
            links.require_allowed(entry, target, relation, reciprocal=False)
            if not entry.links_to(target, relation):
                add(target, relation)
        for target in self._cited(entry):
            if not entry.links_to(target):
                add(target, "references")
        return added

    def _cited(self, entry: WorkEntry) -> list[WorkEntry]:
        found = []
        for _, meanings in links.citations(entry.key, self.text):
            rows = {row["key"] for name in meanings for row in self.index.exactly(name)}
            target = documents.entry(self.store, rows.pop()) if len(rows) == 1 else entry
            if target.id not in ("", entry.id) and not target.links_to(entry):
                found.append(target)
        return found

    def _finish(self, entry: WorkEntry, data: bytes) -> Written:
        changes = {entry.key: data}
        if self.draft.linked_from:
            source = links.linkable(self.index, self.draft.linked_from, entry.work)
            links.require_allowed(source, entry, "references", reciprocal=False)
            if not source.links_to(entry, "references"):
                editor = links.LinkEditor(self.store, source.key)
                editor.add(links.make(source, entry, "references", self.now))
                changes[source.key] = editor.changed()
        for key, content in changes.items():
            self.store.write(key, content)
        return Written(documents.entry(self.store, entry.key), self.evidence, self.notes)


def _supports(target: WorkEntry, entry: WorkEntry) -> bool:
    return target.work == entry.work and target.folder != SPINE


def prose_from(data: bytes, name: str) -> str:
    if len(data) > PROSE_BYTES:
        raise Refused(
            "too-large",
            f"{name} is larger than the limit of {PROSE_BYTES // 1024} KiB.",
            hint="An entry summarises. Name the long file instead of copying it.",
        )
    return files.decode(data, name).replace("\r\n", "\n").replace("\r", "\n")


def prose_in_file(path: str) -> str:
    if is_sensitive_path(path):
        raise Refused(
            "sensitive-file",
            f"A file named like {path} usually holds secrets, so it is not copied to the journal.",
            hint="Describe what matters in your own words.",
        )
    try:
        with open(path, "rb") as file:
            return prose_from(file.read(PROSE_BYTES + 1), path)
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror}."
        raise Refused("no-such-file", message, hint="Check the path given to --file.") from None
