"""The globs that ADRs and journal decisions name, listed for each worktree.

Like `ledger.governed`, this is only a filter that spares the ordinary edit from opening an index.
These notes are files, which anyone may change, so the list also says what it was made from.
Hot path.
"""

from __future__ import annotations

import os

from handrail.core import files, globs, paths, state
from handrail.core.errors import NotReady
from handrail.ledger import governed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from handrail.core.repo import Repo

    class Listed(TypedDict):
        globs: dict[str, list[str]]
        """By their stems."""
        revision: int
        """Changes when a decision comes, goes, or changes its scope or standing."""
        sources: int
        """A checksum of the stamps of the decisions' files."""
        watched: dict[str, str]
        """The stamps of those files and of the places where more may appear, likeliest first."""


_FILE = "governed-globs.json"
_WATCHED_AT_AN_EDIT = 12


def current(repo: Repo, *, thorough: bool = False) -> Listed:
    """The list, made again if it is out of date.

    Unless `thorough`, only a few paths are looked at. They show a checkout, a pull, anything that
    Handrail writes, a new ADR and a change to a recent file, but not an old one changed in place.
    """
    blank: Listed = {"globs": {}, "revision": 0, "sources": 0, "watched": {}}
    listed = state.load_shaped(repo.worktree_state(_FILE), blank)
    watched = list(listed["watched"].items())[: None if thorough else _WATCHED_AT_AN_EDIT]
    if watched and all(files.stamp_of(repo.path(name)) == stamp for name, stamp in watched):
        return listed
    listed["watched"], records = _watch(repo, thorough=thorough)
    sources = _checksum([(name, listed["watched"][name]) for name in records]) if records else 0
    if sources != listed["sources"]:
        try:
            listed["globs"], listed["revision"] = _read(repo) if records else ({}, 0)
        except NotReady:  # the last list must do, and the next call tries again
            return {**listed, "watched": {}}
        listed["sources"] = sources
    state.save_cache(repo.worktree_state(_FILE), listed)
    return listed


def covers(listed: Listed, path: str) -> bool:
    stems = ["", *governed.with_folders(path)]
    return any(globs.matches_any(listed["globs"].get(stem, ()), path) for stem in stems)


def expect_change(repo: Repo, listed: Listed, edited: list[str]) -> None:
    """A record that is about to be edited in place joins those that every edit looks at."""
    late = list(listed["watched"])[_WATCHED_AT_AN_EDIT:]
    names = [name for path in edited for name in governed.with_folders(path) if name in late]
    if names:
        listed["watched"] = {name: listed["watched"][name] for name in names} | listed["watched"]
        state.save_cache(repo.worktree_state(_FILE), listed)


def _watch(repo: Repo, *, thorough: bool) -> tuple[dict[str, str], list[str]]:
    """The stamps to watch, and the names of the decisions' files among them.

    A folder is stamped before it is listed, so that no new file can slip in between.
    """
    from handrail.core import record_places
    from handrail.memory.journal import store

    def stamps(names: list[str]) -> dict[str, str]:
        return {name: files.stamp_of(repo.path(name)) for name in names}

    journal = store.open(repo)
    work = journal.shown("").rstrip("/")
    adr_folders = record_places.adr_folders(repo, search=thorough)
    places = [_nearest(repo, name) for name in (*adr_folders, work, *paths.ADR_FOLDERS)]
    signals = stamps(
        [os.path.join(repo.git_dir, "index"), record_places.search_file(repo), *places]
    )
    decisions = store.FOLDER_OF["decision"]
    in_journal = [f"{work}/{slug}/{decisions}" for slug in journal.folder_names()]
    pointers = [name for name in (paths.ADR_POINTER, store.POINTER) if _exists(repo, name)]
    others = stamps([*pointers, *(_nearest(repo, folder) for folder in in_journal)])
    records = [
        f"{folder}/{name}"
        for folder in (*adr_folders, *in_journal)
        if os.path.isdir(repo.path(folder))
        for name in files.names_in(repo.path(folder))
        if name.lower().endswith(".md")
    ]
    others |= stamps(records)
    latest = sorted(others, key=lambda name: _changed_at(others[name]), reverse=True)
    return signals | {name: others[name] for name in latest}, records


def _exists(repo: Repo, name: str) -> bool:
    return os.path.exists(repo.path(name))


def _nearest(repo: Repo, name: str) -> str:
    """The path, or else the folder above it that changes when it is made."""
    while name.strip("/") and not _exists(repo, name):
        name = os.path.dirname(name)
    return name


def _changed_at(stamp: str) -> int:
    return int(stamp.rpartition(":")[2] or 0)


def _read(repo: Repo) -> tuple[dict[str, list[str]], int]:
    """Retired decisions are listed too, since what retires one may lie in a file not watched."""
    from handrail.memory.index import NoteIndex
    from handrail.memory.note import DECISION_KINDS, stem

    with NoteIndex(repo, thorough=False) as index:
        found = [note for note in index.every(DECISION_KINDS) if note.scope]
    by_stem: dict[str, list[str]] = {}
    for pattern in sorted({pattern for note in found for pattern in note.scope}):
        by_stem.setdefault(stem(pattern), []).append(pattern)
    return by_stem, _checksum([(note.source, note.standing, note.scope) for note in found])


def _checksum(value: object) -> int:
    import zlib

    return zlib.crc32(ascii(value).encode())
