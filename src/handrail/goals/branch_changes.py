"""What a branch did to the files that a goal holds still, told in a clone that never saw its run.

The branch may have been rebased, squashed, merged with its base or formatted since the goal ended.
"""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from handrail.core import files, git, git_diff, globs
from handrail.core.repo import Repo
from handrail.formatting import meaning
from handrail.goals import protect
from handrail.goals.model import Contract, Versions
from handrail.proof import sections

_MOST_RECORDED = 500


class Touched(NamedTuple):
    path: str
    """A file, or `FILE#SECTION`."""
    when: Literal["before", "after", "unknown"]
    """Whether the branch changed it before the goal's start, or after."""
    how: Literal["added", "changed", "deleted"]


def early_changes(repo: Repo, contract: Contract) -> dict[str, Versions]:
    """For a receipt: the held files that the branch had changed already when the goal started.

    A goal that completes has left them as they were then.
    """
    patterns = held_patterns(contract)
    if not (patterns and (head := git.commit(repo))):
        return {}
    branch = git.default_branch(repo)
    fork = (git.maybe(repo, "merge-base", branch, head) if branch else None) or head
    found: dict[str, Versions] = {}
    for path in _held(patterns, changed_paths(repo, fork))[:_MOST_RECORDED]:
        base, start = version(repo, path, fork), version(repo, path)
        if base != start:
            found[path] = {"base": base, "start": start}
    return found


def held_patterns(contract: Contract) -> list[str]:
    return [*protect.patterns_of(contract), *protect.watched_globs(contract)]


def changed_paths(repo: Repo, since: str) -> list[str]:
    return [*git_diff.names(repo, git_diff.working(since)), *git.untracked(repo)]


class History:
    """`start` is the commit at which the goal began, if that is known and HEAD descends from it."""

    def __init__(self, repo: Repo, fork: str, start: str | None, early: dict[str, Versions]):
        self._repo, self._fork, self._early = repo, fork, early
        self._start = start or fork
        self._first_fork = git.maybe(repo, "merge-base", self._start, fork) or fork
        before_start = git_diff.names(repo, git_diff.between(self._first_fork, self._start))
        recorded = (path.rpartition("#")[0] if protect.is_section(path) else path for path in early)
        self._paths = [*changed_paths(repo, fork), *before_start, *recorded]

    def touched(self, patterns: list[str]) -> Iterator[Touched]:
        for path in _held(patterns, self._paths):
            now, base = version(self._repo, path), version(self._repo, path, self._fork)
            then = self._early.get(path) or {
                "base": version(self._repo, path, self._first_fork),
                "start": version(self._repo, path, self._start),
            }
            if found := compare(path, then, base, now):
                yield found


def compare(path: str, then: Versions, base: str, now: str) -> Touched | None:
    """`base` is the file where the branch now forks, which a merge or a rebase may have moved."""

    def since(earlier: str, when: Literal["before", "after", "unknown"]) -> Touched:
        return Touched(path, when, "deleted" if not now else "changed" if earlier else "added")

    if now == then["start"]:
        return None if now == base else since(base, "before")
    if then["start"] in (then["base"], base):  # so any difference from the base came later
        return None if now == base else since(base, "after")
    if base != then["base"]:  # both sides changed it, and someone merged the two
        return since(base, "unknown")
    return since(then["start"], "after")


def version(repo: Repo, path: str, commit: str | None = None) -> str:
    """The fingerprint of a file or a section, at a commit or on disk; empty if there is none."""
    file, _, section = path.partition("#") if protect.is_section(path) else (path, "", "")
    data = _committed(repo, file, commit) if commit else _on_disk(repo.path(file))
    if data is not None and section:
        text = sections.of_text(file, data.decode("utf-8-sig", "replace"), section)
        data = None if text is None else text.encode()
    return "" if data is None else meaning.digest(file, data)


def _committed(repo: Repo, file: str, commit: str) -> bytes | None:
    if (data := git.blob(repo, f"{commit}:{file}")) is not None:
        return data
    entry = git.text(repo, "--literal-pathspecs", "ls-tree", commit, "--", file).split()
    return entry[2].encode() if entry[1:2] == ["commit"] else None  # a submodule


def _on_disk(full: str) -> bytes | None:
    if os.path.islink(full):
        return os.fsencode(os.readlink(full))
    if os.path.exists(f"{full}/.git"):
        return (git.commit(full) or "").encode()
    return files.read_bytes(full) if os.path.isfile(full) else None


def _held(patterns: list[str], paths: Iterable[str]) -> list[str]:
    """The paths that a pattern matches, and the sections that one names in any of them."""
    patterns = protect.with_alternatives(patterns)
    whole = [pattern for pattern in patterns if not protect.is_section(pattern)]
    names = {path for path in paths if not protect.is_exempt(path)}
    sections = (p for p in patterns if protect.is_section(p) and p.partition("#")[0] in names)
    return sorted({*(path for path in names if globs.matches_any(whole, path)), *sections})
