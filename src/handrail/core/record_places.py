"""Where this project keeps its written records: the usual places, and those that it configures."""

import os

from handrail.core import files, paths, settings
from handrail.core.repo import Repo


def adr_folders(repo: Repo) -> list[str]:
    """The folders of ADRs that exist; the one named in adr-tools' `.adr-dir` comes first."""
    return [folder for folder in _adr_candidates(repo) if os.path.isdir(repo.path(folder))]


def adr_folder_names(repo: Repo) -> list[str]:
    """As they are spelt, whether or not they exist or lead out of the repository."""
    pointer = files.read_bytes(repo.path(paths.ADR_POINTER)) or b""
    named = pointer.decode("utf-8-sig", "replace").strip()
    return [named, *paths.ADR_FOLDERS] if named else [*paths.ADR_FOLDERS]


def _adr_candidates(repo: Repo) -> list[str]:
    return _inside(repo, adr_folder_names(repo))


def _inside(repo: Repo, folders: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (repo.relative(name) for name in folders if name))))


class LeftOut:
    """The paths that are no part of the project's content: records, and tools' caches.

    A folder that the project chose may hold code too, so only its numbered Markdown files count.
    """

    def __init__(self, repo: Repo) -> None:
        chosen = _adr_candidates(repo)
        if repo.is_initialised():
            plans = settings.last_good(repo)[0].plans
            chosen += _inside(repo, [plans.folder, plans.reviews, *plans.more_folders])
        self._starts = ["" if name == "." else f"{name}/" for name in chosen]
        self._records = tuple(f"{name}/" for name in paths.RECORDS)
        self._caches = frozenset(paths.CACHES)

    def __contains__(self, path: str) -> bool:
        if f"{path}/".startswith(self._records) or not self._caches.isdisjoint(path.split("/")):
            return True
        if not path.endswith(".md"):
            return False
        import re  # an edit's hook may load this module, for `adr_folders`

        names = (path.removeprefix(start) for start in self._starts if path.startswith(start))
        return any(re.fullmatch(r"(?:[A-Za-z]+[-_])?\d[^/]*", name) for name in names)

    def among(self, listed: list[str]) -> list[str]:
        """Those that are left out, found sooner than by asking about each of many."""
        if self._caches.isdisjoint("/".join(listed).split("/")):
            listed = [p for p in listed if p.startswith(paths.RECORDS) or p.endswith(".md")]
        return [path for path in listed if path in self]

    def may_be_in(self, listing: str) -> bool:
        """A quick test of a text that names many paths."""
        return any(name in listing for name in (*paths.RECORDS, *paths.CACHES, *self._starts))
