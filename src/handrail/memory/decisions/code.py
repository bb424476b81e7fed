"""The code that an entry is about: what it held then, and where and how it is now."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypedDict

from handrail.core import clock, files, git, git_diff, state
from handrail.core.repo import Repo
from handrail.ledger import citations
from handrail.ledger.kinds import reaffirmations
from handrail.ledger.records import Records
from handrail.ledger.schema import CodeReference, Record
from handrail.ledger.writer import ENTRY_KINDS

_HASHED_BYTES = 16 * 1024 * 1024
_UNTRACKED_COMPARED = 500
_FOLDER_SAMPLE = 50
_MEANINGS_KEPT = 2000
_LEFT_BEHIND = ("__pycache__", ".DS_Store")
_RENAMED_OR_DELETED = ("-M", "--diff-filter=RD", "--name-status", "-z")
# Steps from one distinct path to the next, so that many entries about one file cost one step.
_NAMED_PATHS = """
    WITH RECURSIVE named (name) AS (
        SELECT min(path) FROM paths
        UNION ALL SELECT (SELECT min(path) FROM paths WHERE path > name) FROM named
        WHERE name IS NOT NULL
    )
    SELECT name FROM named WHERE EXISTS (SELECT 1 FROM paths WHERE path = name AND governs >= ?)
"""


PlaceState = Literal["unchanged", "changed", "gone", "unknown"]


class _History(TypedDict):
    since: str
    head: str
    renamed: dict[str, str]
    deleted: dict[str, str]


class _Then(NamedTuple):
    """What is remembered of a file. Either may be empty."""

    blob: str
    meaning: str


class Place(NamedTuple):
    path: str
    """Where the code is now, or was last."""
    recorded: str
    """The path that the entry names."""
    state: PlaceState
    """`unknown` when the entry remembers no content."""

    def describe(self) -> str:
        """Empty unless something has happened to the code."""
        if self.path != self.recorded:
            also = " and has changed since" if self.state == "changed" else ""
            return f"{self.recorded} moved to {self.path}{also}"
        news = {"changed": "has changed since", "gone": "is gone"}.get(self.state)
        return f"{self.path} {news}" if news else ""


def content_id(path: str, algorithm: str) -> str:
    """Git's blob id of the file with LF line ends; empty for anything else, or a huge file."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _HASHED_BYTES:
            return ""
        with open(path, "rb") as file:
            data = file.read().replace(b"\r\n", b"\n")
    except OSError:
        return ""
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest()


def _meaning(path: str, data: bytes) -> str:
    from handrail.formatting import meaning  # most entries' files are as they were

    return meaning.digest(path, data.replace(b"\r\n", b"\n"), comments=False)[:16]


def _reference(repo: Repo, recorded: str, path: str) -> CodeReference:
    """What an entry remembers of the file that it calls `recorded`, and that is now at `path`."""
    found: CodeReference = {
        "path": recorded,
        "blob": content_id(repo.path(path), repo.object_format()),
    }
    if found["blob"]:
        found["meaning"] = _meaning(path, files.read_bytes(repo.path(path)) or b"")
    return found


def as_now(repo: Repo, places: list[Place]) -> list[CodeReference]:
    return [_reference(repo, p.recorded, p.path) for p in places if p.state != "unknown"]


def remember(repo: Repo, subject: str, file_refs: list[str]) -> list[CodeReference]:
    """The `code` of a new entry. A path is tried from the working folder, then from the root."""
    found: dict[str, CodeReference] = {}
    for ref in filter(None, [subject, *file_refs]):
        name = citations.without_line(ref)
        tries = [repo.relative(name, base) for base in (os.getcwd(), repo.root)]
        inside = [path for path in tries if path and path != "."]
        if path := next((path for path in inside if os.path.exists(repo.path(path))), None):
            found[path] = _reference(repo, path, path)
        elif inside and (ref in file_refs or citations.looks_like_path(name)):
            found[inside[-1]] = {"path": inside[-1]}
    return list(found.values())


class Locator:
    """Finds entries' code in one worktree. Git is asked only when a path is missing."""

    def __init__(self, repo: Repo, records: Records) -> None:
        self._repo = repo
        self._records = records
        self._contents: dict[str, str] = {}
        self._places: dict[tuple[str, _Then | None], Place] = {}

    def places(self, event: Record) -> list[Place]:
        versions = [*map(_remembered, [*self._reaffirmed.get(event["id"], ()), event])]
        return [
            self._best_place(path, [version[path] for version in versions if path in version])
            for path in citations.paths(event)
        ]

    def _best_place(self, path: str, held_for: Sequence[_Then | None]) -> Place:
        """A reaffirmation may be of another branch's content, so any of them will do."""
        for then in held_for or [None]:
            if (path, then) not in self._places:
                self._places[path, then] = self._place(path, then)
            if self._places[path, then].state != "changed":
                break
        return self._places[path, then]

    def named(self, *, governing: bool = False) -> list[str]:
        """Every path that an entry names, or that a decision or constraint does."""
        return [path for (path,) in self._records.rows(_NAMED_PATHS, governing)]

    def moves(self, named: list[str]) -> dict[str, str]:
        """The present path of each of these that has moved."""
        missing = [path for path in named if not self._exists(path)]
        return {path: now for path in missing if (now := self._moved_to(path))}

    def _place(self, recorded: str, then: _Then | None) -> Place:
        path = recorded if self._exists(recorded) else self._moved_to(recorded)
        if not path and os.path.isdir(self._repo.path(recorded)):
            return Place(recorded, recorded, "unknown")
        if not path:
            was_here = then is not None or recorded in self._history["deleted"]
            return Place(recorded, recorded, "gone" if was_here else "unknown")
        if not then or not then.blob:
            return Place(path, recorded, "unknown")
        return Place(path, recorded, "unchanged" if self._is_still(path, then) else "changed")

    def _is_still(self, path: str, then: _Then) -> bool:
        """Layout and comments are no change. For an entry that has only a blob id, git is asked."""
        if not (now := self._content(path)) or now == then.blob:
            return now == then.blob
        if len(now) > len(then.blob) and then.blob == content_id(self._repo.path(path), "sha1"):
            return True  # 0.1.0 used SHA-1 in every repository
        before = then.meaning or self._meaning_of(path, then.blob)
        return bool(before) and before == self._meaning_of(path, now)

    def _meaning_of(self, path: str, blob: str) -> str:
        """Cached, since parsing is slow. Empty when neither the file nor git has that content."""
        known, key = self._meanings, f"{blob}{os.path.splitext(path)[1]}"
        if key not in known:
            if blob == self._content(path):
                data = files.read_bytes(self._repo.path(path))
            else:
                data = git.blob(self._repo, blob) if self._repo.git_dir and blob.isalnum() else None
            known[key] = "" if data is None else _meaning(path, data)
            newest = dict([*known.items()][-_MEANINGS_KEPT:])
            state.save_cache(self._repo.worktree_state("meanings.json"), {"digests": newest})
        return known[key]

    @cached_property
    def _meanings(self) -> dict[str, str]:
        cache = state.load_cache(self._repo.worktree_state("meanings.json"), digests=dict)
        return dict(cache.get("digests") or {})

    @cached_property
    def _reaffirmed(self) -> dict[str, list[Mapping[str, object]]]:
        return reaffirmations.by_entry(self._records)

    def _exists(self, path: str) -> bool:
        """A checkout leaves a renamed folder behind if it holds a cache, and that is no folder."""
        whole = f"{self._repo.root}/{path}"
        if os.path.isfile(whole):
            return True
        for _, folders, names in os.walk(whole):
            folders[:] = [name for name in folders if name not in _LEFT_BEHIND]
            if any(name not in _LEFT_BEHIND for name in names):
                return True
        return False

    def _content(self, path: str) -> str:
        if path not in self._contents:
            self._contents[path] = content_id(self._repo.path(path), self._repo.object_format())
        return self._contents[path]

    def _moved_to(self, recorded: str) -> str | None:
        return self._file_moved_to(recorded) or self._folder_moved_to(recorded)

    def _folder_moved_to(self, recorded: str) -> str | None:
        """Git knows only files, so a folder is where most of its files went under their names."""
        known = (*self._renames, *self._history["deleted"], *self._tracked)
        inside = sorted({path for path in known if path.startswith(f"{recorded}/")})
        sample, homes = inside[:: len(inside) // _FOLDER_SAMPLE + 1], Counter[str]()
        for path in sample:
            tail = path.removeprefix(recorded)
            if (now := self._file_moved_to(path)) and now.endswith(tail):
                homes[now.removesuffix(tail)] += 1
        return next((home for home, count in homes.items() if 2 * count > len(sample)), None)

    def _file_moved_to(self, recorded: str) -> str | None:
        path, seen = recorded, set()
        while path in self._renames and path not in seen:
            seen.add(path)
            if self._exists(path := self._renames[path]):
                return path
        # Git knows of no rename that is neither staged nor committed, so go by the content.
        newest = self._records.select(
            "JOIN paths p USING (n) WHERE p.path = ? ORDER BY governs DESC, p.time DESC LIMIT 1",
            recorded,
        )
        thens = filter(None, (_remembered(event).get(recorded) for event in newest))
        blobs = [self._tracked.get(path), *(then.blob for then in thens)]
        return next(filter(None, (self._by_content.get(blob) for blob in blobs if blob)), None)

    def _git(self, *args: str) -> list[str]:
        """No answer, as before the first commit, is an empty one."""
        output = git.maybe(self._repo, *args) if self._repo.git_dir else None
        return output.rstrip("\0").split("\0") if output else []

    @cached_property
    def _renames(self) -> dict[str, str]:
        staged = git_diff.statuses(self._repo, git_diff.staged()) if self._repo.git_dir else []
        moved = {file.old_path: file.path for file in staged if file.old_path != file.path}
        return self._history["renamed"] | moved

    @cached_property
    def _history(self) -> _History:
        """Renames and deletions committed since the month of the first entry; cached."""
        sql = "SELECT min(time) FROM events WHERE kind = ?"
        firsts = [self._records.rows(sql, kind)[0][0] for kind in ENTRY_KINDS]
        since = min(filter(None, firsts), default=clock.iso())[:7]
        head = "".join(self._git("rev-parse", "-q", "--verify", "HEAD"))
        cache = self._repo.worktree_state("renames.json")
        blank: _History = {"since": since, "head": "", "renamed": {}, "deleted": {}}
        known = state.load_shaped(cache, blank)
        if known["since"] != since or (
            known["head"] not in ("", head)
            and self._git("merge-base", known["head"], head) != [known["head"]]
        ):
            known = blank
        if known["head"] != head:
            span = f"{known['head']}..{head}" if known["head"] else head
            flags = ("--reverse", "--first-parent", "-m", "--format=", "--no-show-signature")
            wanted = (*_RENAMED_OR_DELETED, f"--since={since}-01T00:00:00Z")
            for old, new in _changes(self._git("log", *flags, *wanted, span, "--")):
                (known["renamed"] if new else known["deleted"])[old] = new
            known["head"] = head
            state.save_cache(cache, known)
        return known

    @cached_property
    def _tracked(self) -> dict[str, str]:
        return git.tracked_blobs(self._repo) if self._repo.git_dir else {}

    @cached_property
    def _by_content(self) -> dict[str, str]:
        """The files whose content no other file has, by blob id."""
        untracked = git.untracked(self._repo) if self._repo.git_dir else []
        blobs = self._tracked | {p: self._content(p) for p in untracked[:_UNTRACKED_COMPARED]}
        deleted = set(self._git("ls-files", "-z", "--deleted"))
        found: dict[str, str] = {}
        for path in blobs.keys() - deleted:
            found[blobs[path]] = "" if blobs[path] in found else path
        return found


def _remembered(record: Mapping[str, object]) -> dict[str, _Then]:
    """For each path that existed when the entry was made or reaffirmed."""
    text = citations.text
    items = [item for item in citations.objects(record, "code") if "blob" in item]
    return {text(item, "path"): _Then(text(item, "blob"), text(item, "meaning")) for item in items}


def _changes(fields: list[str]) -> list[tuple[str, str]]:
    """Old and new paths from `--name-status -z`. A deleted file's new path is empty."""
    rest = iter(fields)
    return [(next(rest), next(rest) if "R" in status else "") for status in rest]
