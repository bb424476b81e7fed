"""Work items: making, finding and listing them, and changing their status."""

from __future__ import annotations

import getpass
import os
from typing import TYPE_CHECKING, Literal, TypedDict

from handrail.core import clock, files, git, strings
from handrail.core.errors import Refused
from handrail.core.paths import JOURNAL, WORK_FILE
from handrail.core.repo import Repo
from handrail.documents import numbering
from handrail.memory.journal import bodies, documents, keeping, selection, visibility
from handrail.memory.journal.documents import ItemFields, WorkItem
from handrail.memory.journal.search import WorkIndex
from handrail.memory.journal.store import FOLDERS, SPINE, Store, logical
from handrail.secrets.redaction import redact

if TYPE_CHECKING:
    from handrail.memory.journal.store import Status, Visibility

TITLE_CHARS = 200
_OPEN = ("draft", "active", "paused")


class ListedItem(TypedDict):
    slug: str
    id: str
    title: str
    status: str
    visibility: str
    path: str
    selected: bool
    entries: int
    lastActive: str | None


def author(repo: Repo) -> str:
    named = os.environ.get("JOURNAL_USER_ID", "").strip() or git.maybe(repo, "config", "user.email")
    if named:
        return strings.one_line(named)
    try:
        return f"{getpass.getuser()}@local"
    except (KeyError, OSError):
        return "unknown@local"


def clean_title(text: str) -> str:
    title = strings.one_line(redact(text))
    if not 0 < len(title) <= TITLE_CHARS:
        raise Refused(
            "bad-title",
            f"A title takes 1 to {TITLE_CHARS} characters, and this one has {len(title)}.",
            hint="Name the subject in a few words.",
        )
    return title


def dated_name(taken: list[str], day: str, description: str) -> str:
    """`YYYY-MM-DD-NN-<description>`, with the next number among that day's names."""
    used = [number for date, number, _ in map(documents.name_parts, taken) if date == day]
    return f"{day}-{max(used, default=0) + 1:02d}-{description}"


def create(
    store: Store, title: str, objective: str, status: Status, seen_by: Visibility, session: str
) -> WorkItem:
    """Make the item and select it for the session, or leave no trace of it."""
    title, objective = clean_title(title), redact(bodies.printable(objective)).strip()
    writing = store.writing()
    with numbering.lock(store.repo, writing=True), writing:
        now = clock.iso()
        for other in (documents.item(store, slug) for slug in store.slugs()):
            if other.status in _OPEN and other.title.casefold() == title.casefold():
                raise Refused(
                    "work-exists",
                    f"“{other.title}” is already a work item: {other.work}.",
                    hint=f"Carry on with `handrail work switch {other.work}`, or retitle this.",
                )
        slug = _new_slug(store, title, now[:10], seen_by)
        writing.makes(slug)
        visibility.tell_git(store, slug, seen_by)
        fields = new_fields(store, slug, title, now)
        fields["status"], fields["visibility"] = status, seen_by
        if store.repo.git_dir and (head := git.commit(store.repo)):
            fields["metadata"] = {"head": head}  # the first entry lists the commits after it
        store.write(f"{slug}/{WORK_FILE}", new_file(fields, objective or strings.markdown(title)))
        for folder in FOLDERS:
            os.makedirs(store.file(slug, folder), exist_ok=True)
        keeping.copy_out(store.repo)  # first, so that a failure leaves the selection as it was
        selection.choose(store.repo, session, slug)
    return documents.item(store, slug)


def _new_slug(store: Store, title: str, day: str, seen_by: Visibility) -> str:
    """A name that no other branch has, or is likely to take."""
    name = strings.slug(title) or "work"
    names = [documents.name_parts(slug).description for slug in store.slugs()]
    taken = store.folder_names()
    if store.repo.git_dir and not store.is_external:
        taken += _elsewhere_in_clone(store.repo, day)
        taken += map(os.path.basename, keeping.lost(store.repo))
        tracked = git.tracked(store.repo, logical(f"*/{WORK_FILE}"))
        if tracked or seen_by == visibility.SHARED:  # another clone may be naming it too
            name += f"-{os.urandom(2).hex()}"
    choices = (name, *(f"{name}-{number}" for number in range(2, len(names) + 2)))
    return dated_name(taken, day, next(choice for choice in choices if choice not in names))


def _elsewhere_in_clone(repo: Repo, day: str) -> list[str]:
    """The items in other worktrees, and that day's on any branch."""
    flags = ("--all", "--format=", "--name-only", "-z", f"--since={day}T00:00:00Z")
    paths = git.maybe(repo, "log", *flags, "--", logical(f"{day}-*/{WORK_FILE}")) or ""
    others = [Store(tree, tree.path(JOURNAL)) for tree in repo.worktrees()[1:]]
    committed = [path.split("/")[-2] for path in paths.split("\0") if "/" in path]
    return committed + [slug for other in others for slug in other.folder_names()]


def new_fields(store: Store, slug: str, title: str, time: str) -> ItemFields:
    return {
        "id": f"wi_{clock.uuid7()}",
        "slug": slug,
        "title": title,
        "status": "active",
        "visibility": "local_only",
        "createdBy": author(store.repo),
        "createdAt": time,
        "updatedAt": time,
    }


def new_file(fields: ItemFields, objective: str) -> bytes:
    body = f"# {strings.markdown(fields['title'])}\n\n## Objective\n\n{objective}\n"
    from handrail.documents import front_matter  # spares a session start YAML

    return front_matter.add(body.encode(errors="replace"), fields)


def find(store: Store, text: str) -> str:
    """An exact slug, else the one item whose id, or part of whose slug or title, is the text."""
    if store.has(text):
        return text
    known, wanted = [documents.item(store, slug) for slug in store.slugs()], text.casefold()
    exact = [
        item.work
        for item in known
        if wanted in (item.id, item.title.casefold(), documents.name_parts(item.work).description)
    ]
    partial = [item.work for item in known if wanted in f"{item.work}\n{item.title}".casefold()]
    matches = (exact or partial) if wanted.strip() else []
    if len(matches) == 1:
        return matches[0]
    if matches:
        message = f"“{text}” matches {len(matches)} work items: {strings.some(matches)}."
        raise Refused("ambiguous-work", message, hint="Give the whole slug of the one you mean.")
    raise Refused(
        "no-such-work", f"No work item matches “{text}”.", hint="`handrail work list` shows them."
    )


def named_or_selected(store: Store, text: str | None, session: str) -> str:
    return store.require_selected(session) if text is None else find(store, text)


def writable(store: Store, slug: str) -> WorkItem:
    """The item, provided that it has the id which entries and changes need."""
    item = documents.item(store, slug)
    if item.problem:
        raise Refused("unreadable-work", item.problem, hint="Fix that file, then try again.")
    if not item.id:
        raise Refused(
            "legacy-work",
            f"{slug} has no work.md with an id.",
            hint=f"Add one with `handrail work reconcile {slug} --migrate`.",
        )
    return item


def update(store: Store, slug: str, field: Literal["status", "visibility"], value: str) -> bool:
    """Set `status` or `visibility`, and say whether that changed it."""
    with store.writing():
        item = writable(store, slug)
        if field == "visibility":
            visibility.tell_git(store, slug, value)
        if item.text(field) == value:
            return False
        data = files.read_bytes(store.file(item.key)) or b""
        changes = {field: value, "updatedAt": clock.iso()}
        from handrail.documents import front_matter

        store.write(item.key, front_matter.change(data, store.shown(item.key), changes))
    return True


def listing(store: Store, session: str) -> list[ListedItem]:
    """Every work item, the most recently active first."""
    if not (slugs := store.slugs()):
        return []
    selected = store.selected(session)
    found: list[ListedItem] = []
    with WorkIndex(store.repo) as index:
        for slug in slugs:
            row, latest = index.item(slug), index.entries(slug, SPINE, 1)
            found.append(
                {
                    "slug": slug,
                    "id": row["id"],
                    "title": row["title"],
                    "status": row["status"],
                    "visibility": row["visibility"],
                    "path": row["path"],
                    "selected": slug == selected,
                    "entries": sum(index.count(slug, folder) for folder in FOLDERS),
                    "lastActive": max(r["updated"] for r in (row, *latest)) or None,
                }
            )
    return sorted(found, key=lambda item: item["lastActive"] or "", reverse=True)
