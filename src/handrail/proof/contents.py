"""The bytes of a change, and of the tests that it may concern, from git."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from handrail.core import file_kinds, git, snapshots, tree
from handrail.core.errors import HandrailError, Refused
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.core.snapshots import Difference
from handrail.proof.change import FileChange, Source
from handrail.proof.findings import Unread

MAX_FILE_BYTES = 1_000_000
MAX_FILES = 1000
MAX_TEST_FILES = 300
_TEST_DATA = ("json", "csv", "tsv", "txt")


class Contents:
    """A base and the working content. `unread` gathers what was left out.

    `now` is that content's tree, or None where the index that `env` names holds it.
    """

    def __init__(self, repo: Repo, base: str, now: str | None, env: dict[str, str]) -> None:
        self.repo, self.base, self.now, self.env = repo, base, now, env
        self.unread: list[Unread] = []
        self._left_out = LeftOut(repo)
        self._blobs = _Blobs(repo, env)

    def close(self) -> None:
        self._blobs.close()

    def changes(
        self, matters: Callable[[str], bool], among: Iterable[Difference] | None = None
    ) -> list[FileChange]:
        """`among` is for a caller that has compared the two already."""
        entries: dict[str, tuple[str, str]] = {}
        for path, old_entry, new_entry in self._differences() if among is None else among:
            (_, old), (mode, new) = old_entry or ("", ""), new_entry or ("", "")
            if mode == tree.GITLINK:
                self.unread.append(Unread(path, "it is a submodule"))
            elif old != new and matters(path) and path not in self._left_out:
                if mode == snapshots.LINK:
                    self.unread.append(Unread(path, "it is a link"))
                entries[path] = (old, "" if mode == snapshots.LINK else new)
        paths = self._first(MAX_FILES, list(entries), "changed files")
        found = []
        for path in paths:
            before, after = (self._blobs.read(id) if id else b"" for id in entries[path])
            if before is None or after is None:
                self.unread.append(Unread(path, _TOO_LARGE))
            else:
                found.append(FileChange(path, before, after))
        return found

    def _differences(self) -> list[Difference]:
        base = ("--end-of-options", f"{self.base}^{{tree}}")
        try:
            command = ("diff-tree", "-r") if self.now else ("diff-index", "--cached")
            compare = (*command, "-z", "--no-renames", *base, *filter(None, [self.now]), "--")
            return snapshots.parse_differences(git.fields(self.repo, *compare, env=self.env))
        except HandrailError:
            if git.call(self.repo, "rev-parse", "--verify", *base, env=self.env).returncode == 0:
                raise
        raise Refused(
            "bad-base",
            f"Git knows no commit or tree named {self.base!r}.",
            hint="Name a commit that this clone has; fetch it if need be.",
        )

    def tests_holding(self, needles: set[str]) -> list[Source]:
        patterns = os.fsencode("\n".join(sorted(needles)))
        search = [
            "grep",
            "-lzIFi",
            "--no-color",
            "--threads=1",  # objects are read one at a time anyway
            "--no-recurse-submodules",
            "-f",
            "-",
            self.now or "--cached",
            "--",
            *file_kinds.TEST_PATHSPECS,
            "*.rs",  # its tests are beside its source
        ]
        done = git.call(self.repo, *search, stdin=patterns, env=self.env)
        if done.returncode > 1:
            self.unread.append(Unread(".", "git could not search the tests"))
        names = os.fsdecode(done.stdout).split("\0")[:-1]
        hits = [name.partition(":")[2] for name in names] if self.now else names
        paths = self._first(
            MAX_TEST_FILES,
            [path for path in hits if _may_hold_examples(path) and path not in self._left_out],
            "related test files",
        )
        found = []
        for path in paths:
            if (data := self._blobs.read(f"{self.now or ':0'}:{path}")) is None:
                self.unread.append(Unread(path, _TOO_LARGE))
            elif (source := Source(path, data)).holds_tests:
                found.append(source)
        return found

    def _first(self, most: int, paths: list[str], what: str) -> list[str]:
        if len(paths) > most:
            self.unread.append(
                Unread(
                    paths[most],
                    f"only the first {most} of {len(paths)} {what} were read, and this is the next",
                )
            )
        return paths[:most]


class _Blobs:
    """Reads objects through one git, which is started when first needed."""

    def __init__(self, repo: Repo, env: dict[str, str]) -> None:
        self._repo, self._env = repo, env
        self._git: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> bytes | None:
        """None for an object that is too large, or is not there."""
        if "\n" in name:
            return None
        command = ("cat-file", "--batch=%(objectsize)")
        self._git = self._git or git.start(self._repo, *command, env=self._env, fed=True)
        assert self._git.stdin and self._git.stdout
        os.write(self._git.stdin.fileno(), os.fsencode(name) + b"\n")
        header = self._git.stdout.readline().rstrip()
        if header and not header.isdigit():
            return None
        if header and int(header) > MAX_FILE_BYTES:
            self.close()  # cheaper than reading past it
            return None
        data = self._git.stdout.read(int(header) + 1) if header else b""
        if not header or len(data) <= int(header):
            raise HandrailError(
                "git-failed",
                f"git cat-file failed to give {name}.",
                hint="Fix what `git fsck` reports, then try again.",
            )
        return None if data.startswith(tree.STAND_IN) else data[:-1]

    def close(self) -> None:
        if self._git:
            with self._git:
                self._git.kill()
            self._git = None


_TOO_LARGE = f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB, or git cannot give it"


def _may_hold_examples(path: str) -> bool:
    is_readable = file_kinds.language(path) or file_kinds.extension(path) in _TEST_DATA
    return path.endswith(".rs") or (bool(is_readable) and file_kinds.role(path) == "test")


def _stage(repo: Repo, env: dict[str, str], edited: Collection[str]) -> bool:
    """Bring a scratch index up to date. False if one of the paths needs more than plain git."""
    left_out = LeftOut(repo)
    paths = [path for path in edited if path not in left_out]
    if any(tree.is_displaced(repo, path) or tree.stand_in(repo.path(path)) for path in paths):
        return False
    tree.update(repo, env, paths, "--add", "--remove", "--replace")
    return True


@contextmanager
def since(
    repo: Repo, base: str, base_env: dict[str, str], edited: Collection[str] | None = None
) -> Iterator[Contents]:
    """Snapshots the working content into a scratch folder: the repository gains nothing.

    With `edited`, no other file is looked at.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="handrail-"))
        index = os.path.join(repo.git_dir, "index")
        env = stack.enter_context(tree.scratch_index(repo, index, folder))
        if edited is None or not _stage(repo, env, edited):
            tree.stage_all(repo, env)
        if objects := base_env.get("GIT_OBJECT_DIRECTORY"):
            os.makedirs(os.path.join(folder, "info"), exist_ok=True)
            with open(os.path.join(folder, "info", "alternates"), "wb") as file:
                file.write(os.fsencode(objects) + b"\n")
        if others := base_env.get("GIT_ALTERNATE_OBJECT_DIRECTORIES"):
            env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] += f":{others}"
        yield stack.enter_context(closing(Contents(repo, base, None, env)))
