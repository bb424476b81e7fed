"""The change that `check` judges: the working content against one commit."""

from __future__ import annotations

import codecs
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from handrail.core import git
from handrail.core.errors import Refused
from handrail.core.repo import Repo

_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "-M")
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)")
_BINARY_PROBE = 8000


def text_of(repo: Repo, path: str) -> bytes | None:
    """A regular file's bytes; None for a link, a folder or what git would call binary."""
    try:
        descriptor = os.open(f"{repo.root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        data = os.read(descriptor, _BINARY_PROBE)
        if b"\0" in data:
            return None
        if len(data) < _BINARY_PROBE:
            return data
        parts = [data]
        while len(data) >= _BINARY_PROBE:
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
        return git.fields(self.repo, "ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def tracked(self) -> dict[str, str]:
        """Each path in the index, with its blob's id."""
        rows = (row.partition("\t") for row in git.fields(self.repo, "ls-files", "-z", "--stage"))
        return {path: head[7:-2] for head, _, path in rows}

    @cached_property
    def origins(self) -> dict[str, str]:
        """Each changed tracked path, with the name that it had before."""
        fields = iter(git.fields(self.repo, *_DIFF, "--name-status", "-z", self.since, "--"))
        found = {}
        for status in fields:
            old = next(fields)
            found[next(fields) if status[0] in "RC" else old] = old
        return found

    @property
    def unsettled(self) -> set[str]:
        """At least the paths whose content is not their blob's. No file is looked at again."""
        staged = git.fields(
            self.repo, "diff-index", "--cached", "--name-only", "-z", self.since, "--"
        )
        return {*staged, *self.origins}

    @property
    def touched(self) -> list[str]:
        return sorted({*self.origins, *self.origins.values(), *self.untracked})

    def added_lines(self) -> dict[str, list[tuple[int, bytes]]]:
        options = ("-U0", "--inter-hunk-context=0", "--no-prefix", "--ignore-cr-at-eol")
        # Naming a few paths spares git a second look at every file.
        paths = {*self.origins, *self.origins.values()}
        named = [f":(literal){path}" for path in paths] if len(paths) < 200 else []
        command = (*_DIFF, *options, "--submodule=short", self.since, "--", *named)
        found = added_in(git.run(self.repo, *command)) if paths else {}
        for path in self.untracked:
            if data := text_of(self.repo, path):
                found[path] = list(enumerate(data.removesuffix(b"\n").split(b"\n"), 1))
        return found

    def before(self, path: str) -> bytes | None:
        """The file as it was, under whichever name it had."""
        done = git.call(
            self.repo, "cat-file", "blob", f"{self.since}:{self.origins.get(path, path)}"
        )
        return None if done.returncode else done.stdout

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
        return git.fields(self.repo, "ls-tree", "-r", "-z", "--name-only", self.since)


def added_in(patch: bytes) -> dict[str, list[tuple[int, bytes]]]:
    """The added lines of a patch without context, by path, with their numbers."""
    found: dict[str, list[tuple[int, bytes]]] = {}
    lines: list[tuple[int, bytes]] = []
    number, in_header = 0, False
    for line in patch.split(b"\n"):
        if line.startswith(b"diff --git "):
            in_header = True
        elif hunk := _HUNK.match(line):
            number, in_header = int(hunk[1]), False
        elif in_header and line.startswith(b"+++ "):
            name = line[4:].removesuffix(b"\t")
            name = codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name
            lines = found.setdefault(os.fsdecode(name), [])
        elif not in_header and line.startswith(b"+"):
            lines.append((number, line[1:]))
            number += 1
    return found


def _fork_point(repo: Repo, base: str) -> str:
    fetch = "Fetch it first; in GitHub Actions, check out with `fetch-depth: 0`."
    if (commit := git.commit(repo, base)) is None:
        raise Refused("no-such-base", f"`{base}` is not a commit in this clone.", hint=fetch)
    if (fork := git.maybe(repo, "merge-base", commit, "HEAD")) is None:
        raise Refused("no-merge-base", f"HEAD shares no history with `{base}`.", hint=fetch)
    return fork
