"""The one reader of git's diffs. No setting, attribute or variable changes what it sees."""

import codecs
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from handrail.core import git
from handrail.core.repo import Repo

BINARY_PROBE = 8000
"""Git calls content binary when it has a NUL within this many bytes."""

_SETTINGS = ("-c", "diff.suppressBlankEmpty=false", "-c", "diff.autoRefreshIndex=true")
_OPTIONS = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--no-abbrev"),
    *("--submodule=short", "--ignore-submodules=untracked"),
)
_PATCH = (
    *("--patch", "--full-index", "--inter-hunk-context=0", "--diff-algorithm=myers"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
_IGNORING = {"nothing": (), "line-ends": ("--ignore-cr-at-eol",), "whitespace": ("-w",)}
_SUBMODULE_MODE = "160000"

Status = Literal["added", "deleted", "modified", "renamed", "unmerged"]
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed", "U": "unmerged"}


class Comparison(NamedTuple):
    """What to compare. The five functions below make one."""

    command: tuple[str, ...]
    revisions: tuple[str, ...]
    env: Mapping[str, str]


def staged(base: str | None = None) -> Comparison:
    """The index against HEAD or `base`. In a git hook, the index that is being committed."""
    return Comparison(("diff", "--cached"), (base,) if base else (), git.index_env())


def unstaged() -> Comparison:
    return Comparison(("diff",), (), git.index_env())


def working(base: str) -> Comparison:
    """The tracked working files against a commit or a tree."""
    return Comparison(("diff",), (base,), {})


def between(old: str, new: str, env: Mapping[str, str] | None = None) -> Comparison:
    """Two commits, trees or blobs. `env` is for objects that are kept outside the repository."""
    return Comparison(("diff",), (old, new), env or {})


def commits(revisions: Sequence[str]) -> Comparison:
    """Each commit that `git log` would list, against its parent."""
    command = ("log", "--format=", "--no-show-signature", "--no-follow", "--root")
    return Comparison(command, tuple(revisions), {})


class FileStatus(NamedTuple):
    path: str
    old_path: str
    """The same as `path` unless the file was renamed."""
    status: Status
    old_blob: str
    new_blob: str
    """Empty where there is no file, or where git has not hashed the working file."""
    is_submodule: bool


class Line(NamedTuple):
    sign: str
    """`+`, `-`, or a space for context."""
    old_number: int
    new_number: int
    """Where a side lacks the line, its number is that of the line which follows there."""
    text: bytes


class FileDiff(NamedTuple):
    path: str
    old_path: str
    deleted: bool
    new_blob: str
    """Empty when the file was deleted or its content is unchanged."""
    body: bytes
    """Its hunks, as git printed them."""

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.body[:BINARY_PROBE]

    def hunks(self) -> Iterator[list[Line]]:
        # Content cannot pass for a header, because each of its lines has a sign first.
        for hunk in self.body.split(b"\n@@ ")[1:]:
            header, *rows = hunk.split(b"\n")
            old, new = map(_first_line, header.split(b" ", 2)[:2])
            lines = []
            for row in rows:
                sign = chr(row[0]) if row else ""
                if sign in ("+", "-", " "):
                    lines.append(Line(sign, old, new, row[1:]))
                    old, new = old + (sign != "+"), new + (sign != "-")
            yield lines

    def lines(self, sign: str | None = None) -> list[Line]:
        return [line for hunk in self.hunks() for line in hunk if sign in (None, line.sign)]


def names(repo: Repo, comparison: Comparison, paths: Sequence[str] = ()) -> list[str]:
    """Every path that differs. A renamed file is there under both names."""
    merges = ("--cc",) if comparison.command[0] == "log" else ()
    output = _run(repo, comparison, ("-z", "--name-only", "--no-renames", *merges), paths)
    return list(dict.fromkeys(filter(None, os.fsdecode(output).split("\0"))))


def statuses(
    repo: Repo, comparison: Comparison, paths: Sequence[str] = (), *, renames: bool = True
) -> list[FileStatus]:
    """What happened to each file, without its lines."""
    options = ("-z", "--raw", "--find-renames" if renames else "--no-renames")
    fields = iter(os.fsdecode(_run(repo, comparison, options, paths)).split("\0")[:-1])
    found = []
    for header in fields:
        old_mode, new_mode, *blobs, letter = header.lstrip("\n:").split()
        old_path = next(fields)
        path = next(fields) if letter[0] == "R" else old_path
        old_blob, new_blob = (blob if blob.strip("0") else "" for blob in blobs)
        status = _STATUSES.get(letter[0], "modified")
        is_submodule = _SUBMODULE_MODE in (old_mode, new_mode)
        found.append(FileStatus(path, old_path, status, old_blob, new_blob, is_submodule))
    return found


def patch(
    repo: Repo,
    comparison: Comparison,
    paths: Sequence[str] = (),
    *,
    context: int = 0,
    ignore: Literal["nothing", "line-ends", "whitespace"] = "nothing",
    deletions: bool = True,
    quick: bool = False,
) -> bytes:
    """The patch itself. Every file is read as text, since an attribute can call any file binary.

    With `quick`, binary files and those over 1 MiB go unread, and fewer renames are tried.
    """
    options = [*_PATCH, f"--unified={context}", "--find-renames", *_IGNORING[ignore]]
    options += ["-l200"] if quick else ["--text"]
    options += [] if deletions else ["--diff-filter=d"]
    settings = ("-c", "core.bigFileThreshold=1m") if quick else ()
    return _run(repo, comparison, options, paths, settings)


def parse(patch: bytes) -> list[FileDiff]:
    """Each file of what `patch` gave."""
    found = []
    for section in (b"\n" + patch).split(b"\ndiff --git ")[1:]:
        end = section.find(b"\n@@ ")
        header, body = (section, b"") if end < 0 else (section[:end], section[end:])
        first, *rows = header.split(b"\n")
        # Unless the file was renamed, the first line names it twice: `a/NAME b/NAME`.
        path = old_path = unquote(first[len(first) // 2 + 1 :])[2:]
        deleted, blob = False, ""
        for row in rows:
            if row.startswith(b"rename from "):
                old_path = unquote(row.removeprefix(b"rename from "))
            elif row.startswith(b"rename to "):
                path = unquote(row.removeprefix(b"rename to "))
            elif row.startswith(b"deleted file"):
                deleted = True
            elif row.startswith(b"index ") and not deleted:
                blob = row.split()[1].partition(b"..")[2].decode()
        found.append(FileDiff(path, old_path, deleted, blob, body))
    return found


def unquote(name: bytes) -> str:
    """A path as git prints it outside `-z`."""
    if name.startswith(b'"') and name.endswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return os.fsdecode(name)


def _first_line(span: bytes) -> int:
    """From `-3,2` or `+3`. An empty span names the line before it."""
    start, _, length = span[1:].partition(b",")
    return int(start) + (length == b"0")


def _run(
    repo: Repo,
    comparison: Comparison,
    options: Sequence[str],
    paths: Sequence[str],
    settings: Sequence[str] = (),
) -> bytes:
    command = ("--literal-pathspecs", *_SETTINGS, *settings, *comparison.command, *_OPTIONS)
    env = {**comparison.env, "GIT_DIFF_OPTS": ""}
    return git.run(repo, *command, *options, *comparison.revisions, "--", *paths, env=env)
