"""Where the work journal is, and which work items it holds. Parses no Markdown. Hot path."""

from __future__ import annotations

import os

from handrail.core import fastjson, files
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import JOURNAL, WORK_FILE
from handrail.memory.folder_lock import FolderLock
from handrail.memory.journal import keeping, selection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from handrail.core.repo import Repo

    EntryType = Literal["plan", "implementation", "status", "manual", "research", "doc", "decision"]
    Status = Literal["draft", "active", "paused", "completed", "archived"]
    Visibility = Literal["local_only", "private_synced", "team_shared"]
    Relation = Literal["references", "supersedes", "relates_to"]

POINTER = ".djournal.json"
SPINE = "journal"
"""The folder of the numbered entries that tell an item's story. Other entries support them."""
_STAGING = ".writing.tmp"
FOLDER_OF = {
    "plan": SPINE,
    "implementation": SPINE,
    "status": SPINE,
    "manual": SPINE,
    "research": "_research",
    "doc": "docs",
    "decision": "decisions",
}
FOLDERS = tuple(dict.fromkeys(FOLDER_OF.values()))
STATUSES: tuple[Status, ...] = ("draft", "active", "paused", "completed", "archived")
VISIBILITIES: tuple[Visibility, ...] = ("local_only", "private_synced", "team_shared")
RELATIONS: tuple[Relation, ...] = ("references", "supersedes", "relates_to")


class Store:
    """One journal. A file in it is known by its key, `<slug>/<folder>/<name>.md`."""

    __slots__ = ("problem", "repo", "root", "work")

    def __init__(self, repo: Repo, root: str, problem: HandrailError | None = None) -> None:
        self.repo = repo
        self.root = root
        self.work = os.path.join(root, "work")
        self.problem = problem
        """Why nothing may be written. What the project itself holds can still be read."""

    @property
    def is_external(self) -> bool:
        return self.root != self.repo.path(JOURNAL)

    def file(self, *key: str) -> str:
        return os.path.join(self.work, *key)

    def shown(self, key: str) -> str:
        """The path by which a person or an agent can open the file."""
        return self.file(key) if self.is_external else logical(key)

    def slugs(self) -> list[str]:
        return [name for name in self.folder_names() if self._holds_work(name)]

    def folder_names(self) -> list[str]:
        found = _listing(self.work)
        return sorted(entry.name for entry in found if entry.is_dir(follow_symlinks=False))

    def _holds_work(self, slug: str) -> bool:
        """Leaving a branch takes an item's files away, and leaves its empty folders behind."""
        return os.path.lexists(self.file(slug, WORK_FILE)) or bool(self.keys(slug))

    def has(self, slug: str) -> bool:
        plain = bool(slug) and "/" not in slug and not slug.startswith(".")
        return plain and not os.path.islink(self.file(slug)) and self._holds_work(slug)

    def markdown_in(self, folder: str) -> list[os.DirEntry[str]]:
        """A folder's own Markdown files. Links are not followed, as they could lead anywhere."""
        path = self.file(folder)
        if os.path.islink(path):
            return []
        return [
            entry
            for entry in _listing(path)
            if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False)
        ]

    def keys(self, slug: str) -> list[str]:
        """The keys of one work item's entries."""
        folders = [f"{slug}/{folder}" for folder in FOLDERS]
        return sorted(f"{at}/{entry.name}" for at in folders for entry in self.markdown_in(at))

    def selected(self, session: str = "") -> str | None:
        """The slug that this session works on. It is never guessed from what is most recent."""
        slug = selection.chosen(self.repo, session) or self._legacy_selection()
        return slug if self.has(slug) else None

    def require_selected(self, session: str = "") -> str:
        if slug := self.selected(session):
            return slug
        raise Refused(
            "no-active-work",
            "No active work found. Run init-work or switch first.",
            hint="Start one with `handrail work new TITLE`, or `handrail work switch NAME`.",
        )

    def _legacy_selection(self) -> str:
        try:
            name = _json_object(os.path.join(self.root, "state.json")).get("active_work_name")
        except (OSError, ValueError):
            return ""
        return name if isinstance(name, str) else ""

    def writing(self) -> Writing:
        """Held around every read-then-write, so that no writer loses another's change."""
        if self.problem:
            raise self.problem
        return Writing(self)

    def prepare(self, key: str) -> str:
        """The file's path, once its folder exists and is known to be inside the journal."""
        path = self.file(key)
        folder = os.path.dirname(path)
        inside = os.path.realpath(self.root) if self.is_external else self.root
        if not os.path.realpath(folder).startswith(inside + "/"):
            raise Refused(
                "outside-project",
                f"{self.shown(key)} leads out of the journal, through a link.",
                hint=f"Replace the link with a folder, or name the other store in {POINTER}.",
            )
        os.makedirs(folder, exist_ok=True)
        return path

    def write(self, key: str, data: bytes) -> None:
        path = self.prepare(key)
        mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o644
        files.write_atomic(path, data, mode=mode, staging=self.file(_STAGING))


class Writing(FolderLock):
    """The journal's lock. If the work under it fails, what that work `makes` is removed."""

    __slots__ = ("_made", "_store")

    def __init__(self, store: Store) -> None:
        super().__init__(store.work)
        self._store = store
        self._made: list[str] = []

    def makes(self, key: str) -> None:
        """Name a file or a folder that is about to be written."""
        if not os.path.lexists(path := self._store.file(key)):
            self._made.append(path)

    def _take_back(self) -> None:
        import shutil

        for path in self._made:
            if os.path.isdir(path):
                shutil.rmtree(path)
            else:
                files.remove(path)

    def __exit__(self, *failure: object) -> None:
        try:
            if failure[0]:
                self._take_back()
            keeping.copy_out(self._store.repo)
        except OSError:
            self._take_back()
            raise
        finally:
            super().__exit__(*failure)


def logical(key: str) -> str:
    """The repository-relative path that markers use, wherever the store really is."""
    return f"{JOURNAL}/work/{key}"


def _listing(folder: str) -> list[os.DirEntry[str]]:
    """A folder's entries, less hidden ones and those whose names are not UTF-8."""
    try:
        return [e for e in os.scandir(folder) if e.name[0] != "." and _is_text(e.name)]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_text(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= char <= "\udfff" for char in name)


def _json_object(path: str) -> dict[str, Any]:
    value = fastjson.loads((files.read_bytes(path) or b"{}").decode("utf-8-sig"))
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def open(repo: Repo) -> Store:
    """The project's own `.journal`, or the store that `.djournal.json` names."""
    local = repo.path(JOURNAL)
    if not os.path.exists(repo.path(POINTER)):
        keeping.take_in(repo)
        return Store(repo, local)

    def unusable(why: str, hint: str = "Correct the file, or delete it to use .journal/.") -> Store:
        return Store(repo, local, HandrailError("journal-store", f"{POINTER} {why}.", hint=hint))

    try:
        pointer = _json_object(repo.path(POINTER))
    except (OSError, ValueError):
        return unusable("is not a JSON object")
    version, named = pointer.get("schemaVersion", 1), pointer.get("journalStore")
    if version != 1:
        why = f"has format version {version}, and this Handrail reads up to 1"
        return unusable(why, "Upgrade Handrail.")
    if not (isinstance(named, str) and named):
        return unusable("has no `journalStore`")
    folder = os.path.normpath(repo.path(os.path.expanduser(named)))
    if not os.path.isdir(folder):
        return unusable(f"names the store {named}, which is not on this machine")
    return Store(repo, os.path.join(folder, JOURNAL))
