"""The change that `check` judges: the working content against one commit."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from handrail.core import git, git_diff
from handrail.core.errors import Refused
from handrail.core.git_diff import BINARY_PROBE
from handrail.core.repo import Repo

# With one of these settings, git may take a changed file for an unchanged one.
_NOT_PLAINLY_TRACKED = re.compile(r"\0(?!H 1[02])[^\0]")
_TRUSTING = r"^core\.(checkstat|fsmonitor|ignorestat|trustctime|untrackedcache)$"
_ENTRY = re.compile(r". \d+ ([^ ]+) \d\t([^\0]+)\0")


def text_of(repo: Repo, path: str) -> bytes | None:
    """A regular file's bytes; None for a link, a folder or what git would call binary."""
    try:
        descriptor = os.open(f"{repo.root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        data = os.read(descriptor, BINARY_PROBE)
        if b"\0" in data:
            return None
        if len(data) < BINARY_PROBE:
            return data
        parts = [data]
        while len(data) >= BINARY_PROBE:
            parts.append(data := os.read(descriptor, 1 << 20))
        return b"".join(parts)
    except OSError:
        return None
    finally:
        os.close(descriptor)


class Change:
    """Staged, unstaged and untracked alike. With `base`, also the commits since it forked."""

    def __init__(self, repo: Repo, base: str | None = None) -> None:
        self.repo = repo
        self.base = None if base is None else _fork_point(repo, base)

    @cached_property
    def since(self) -> str:
        start = self.base or git.commit(self.repo)
        return start or git.text(self.repo, "hash-object", "-t", "tree", "--stdin")

    @cached_property
    def untracked(self) -> list[str]:
        return git.untracked(self.repo)

    @cached_property
    def _index(self) -> str:
        """Entries as `TAG MODE BLOB STAGE<tab>PATH`."""
        return git.text(self.repo, "ls-files", "-z", "-v", "--stage")

    @cached_property
    def tracked(self) -> dict[str, str]:
        """Each path in the index, with its blob's id."""
        return {path: blob for blob, path in _ENTRY.findall(self._index)}

    @cached_property
    def origins(self) -> dict[str, str]:
        """Each changed tracked path, with the name that it had before."""
        changed = git_diff.statuses(self.repo, git_diff.working(self.since))
        return {file.path: file.old_path for file in changed}

    @cached_property
    def unsettled(self) -> set[str]:
        """At least the paths whose content is not their blob's. No file is looked at again."""
        return {*git_diff.names(self.repo, git_diff.staged(self.since)), *self.origins}

    @property
    def edited(self) -> list[str] | None:
        """At least the files whose content is not the index's. None if git may have missed one."""
        is_unusual = _NOT_PLAINLY_TRACKED.search(f"\0{self._index}")
        if is_unusual or git.maybe(self.repo, "config", "--get-regexp", _TRUSTING):
            return None
        changed = self.tracked.keys() & {*self.unsettled, *self.origins.values()}
        return [*sorted(changed), *(path for path in self.untracked if not path.endswith("/"))]

    @property
    def touched(self) -> list[str]:
        return sorted({*self.origins, *self.origins.values(), *self.untracked})

    def added_lines(self) -> dict[str, list[tuple[int, bytes]]]:
        """The added lines of each text file, with their numbers."""
        found = {}
        # Naming a few paths spares git a second look at every file, and at large binary ones.
        texts = [path for path in self.origins if text_of(self.repo, path) is not None]
        named = {*texts, *(self.origins[path] for path in texts)}
        if named:
            comparison, paths = git_diff.working(self.since), [*named] if len(named) < 200 else []
            patch = git_diff.patch(
                self.repo, comparison, paths, ignore="line-ends", deletions=False
            )
            for file in git_diff.parse(patch):
                if not file.is_binary:
                    found[file.path] = [(line.new_number, line.text) for line in file.lines("+")]
        for path in self.untracked:
            if data := text_of(self.repo, path):
                found[path] = list(enumerate(data.removesuffix(b"\n").split(b"\n"), 1))
        return found

    def before(self, path: str) -> bytes | None:
        """The file as it was, under whichever name it had."""
        return git.blob(self.repo, f"{self.since}:{self.origins.get(path, path)}")

    @contextmanager
    def earlier(self, pathspecs: Sequence[str]) -> Iterator[Repo]:
        """A folder with some paths as they were. `git archive` would obey `export-ignore`."""
        with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            git.run(self.repo, "-c", "core.splitIndex=false", "read-tree", self.since, env=env)
            names = git.run(self.repo, "ls-files", "-z", "--", *pathspecs, env=env)
            os.mkdir(root := os.path.join(os.path.realpath(folder), "tree"))
            copy = ("checkout-index", "-z", "--stdin", f"--prefix={root}/")
            git.run(self.repo, *copy, stdin=names, env=env)
            yield Repo(root)

    def paths_before(self) -> list[str]:
        return git.paths_in(self.repo, self.since)


def _fork_point(repo: Repo, base: str) -> str:
    fetch = "Fetch it first; in GitHub Actions, check out with `fetch-depth: 0`."
    if (commit := git.commit(repo, base)) is None:
        raise Refused("no-such-base", f"`{base}` is not a commit in this clone.", hint=fetch)
    if (fork := git.maybe(repo, "merge-base", commit, "HEAD")) is None:
        raise Refused("no-merge-base", f"HEAD shares no history with `{base}`.", hint=fetch)
    return fork
