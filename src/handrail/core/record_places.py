"""Where this project keeps its written records: the usual places, and those that it configures."""

import os

from handrail.core import files, paths, settings, state
from handrail.core.repo import Repo

_ADR_NAMES = frozenset(("adr", "adrs", "decisions", "decision-records", "decision-log"))
_NOT_THE_PROJECTS = frozenset(
    (
        *(
            "test",
            "tests",
            "testdata",
            "fixtures",
            "__fixtures__",
            "__tests__",
            "example",
            "examples",
        ),
        *("samples", "template", "templates", "vendor", "third_party", "skills"),
        *(paths.HOME, paths.JOURNAL, *paths.CACHES),
    )
)
_DEEPEST = 6


def adr_folders(repo: Repo, *, search: bool = True) -> list[str]:
    """The folders of ADRs that exist; the one named in adr-tools' `.adr-dir` comes first.

    Without `search`, which may start git, unusual places are those that the last search found.
    """
    candidates = _adr_candidates(repo, search=search)
    return [folder for folder in candidates if os.path.isdir(repo.path(folder))]


def search_file(repo: Repo) -> str:
    """Where the last search's result is kept."""
    return repo.worktree_state("adr-folders.json")


def adr_folder_names(repo: Repo) -> list[str]:
    """As they are spelt, whether or not they exist or lead out of the repository."""
    pointer = files.read_bytes(repo.path(paths.ADR_POINTER)) or b""
    named = pointer.decode("utf-8-sig", "replace").strip()
    return [named, *paths.ADR_FOLDERS] if named else [*paths.ADR_FOLDERS]


def _adr_candidates(repo: Repo, *, search: bool = True) -> list[str]:
    found: list[str]
    if not search:
        found = state.load_cache(search_file(repo), values=list).get("values", [])
    elif repo.git_dir:
        index = os.path.join(repo.git_dir, "index")
        found = state.cached(search_file(repo), [index], lambda: holding_adrs(_tracked(repo)))
    else:
        found = holding_adrs(_walked(repo))
    return _inside(repo, [*adr_folder_names(repo), *found])


def _tracked(repo: Repo) -> list[str]:
    from handrail.core import git

    return git.tracked(repo, ":(icase)*adr*/*", ":(icase)*decision*/*")


def _walked(repo: Repo) -> list[str]:
    found: list[str] = []
    for folder, below, names in os.walk(repo.root):
        inside = os.path.relpath(folder, repo.root)
        is_deep = inside.count("/") >= _DEEPEST
        below[:] = [name for name in below if not (is_deep or name in paths.CACHES)]
        found += [f"{inside}/{name}" for name in names]
    return found


def holding_adrs(listed: list[str]) -> list[str]:
    """The folders named for decisions that hold numbered documents, or whose subfolders do."""
    found = set()
    for path in listed:
        *folders, name = path.lower().split("/")
        is_numbered = name.removeprefix("adr").lstrip("-_ ")[:1].isdigit()
        if not (is_numbered and name.endswith(paths.DOCUMENT_ENDINGS)):
            continue
        names = (
            folder.lstrip(".").replace("_", "-").removeprefix("architecture-")
            for folder in folders[-2:]
        )
        if not _ADR_NAMES.isdisjoint(names) and _NOT_THE_PROJECTS.isdisjoint(folders):
            found.add(os.path.dirname(path))
    return sorted(found)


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

    def stamp(self) -> str:
        """Changes whenever other paths are left out."""
        return ascii((self._starts, self._records, paths.CACHES))
