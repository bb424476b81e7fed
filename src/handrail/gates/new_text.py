"""The text that a commit or a push adds, in whatever encoding it is."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from handrail.core import files, git, git_diff
from handrail.core.repo import Repo

_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNMARKED = {"utf-16-le": rb"(?:[\t-~]\0){8}", "utf-16-be": rb"(?:\0[\t-~]){8}"}
_STRING = re.compile(rb"[ -~]{8,}")
_LFS_POINTER = re.compile(r"oid sha256:[0-9a-f]{64}")

Wanted = Callable[[str], bool]


class NewText(NamedTuple):
    path: str
    lines: dict[int, str]
    """By their number in the file."""
    is_whole: bool = True
    """False for a binary file, of which these are the plain strings, and for one kept in LFS."""


def merging(repo: Repo) -> list[str]:
    """The parents that the next commit will have beside HEAD."""
    return files.read_if_small(f"{repo.git_dir}/MERGE_HEAD").split()


def staged(repo: Repo, wanted: Wanted) -> Iterator[NewText]:
    sides = [git_diff.staged(), *map(git_diff.staged, merging(repo))]
    return _against_all(repo, sides, wanted)


def in_commits(repo: Repo, revisions: Sequence[str], wanted: Wanted) -> Iterator[NewText]:
    yield from _added(repo, git_diff.commits(["--no-merges", *revisions]), wanted)
    for row in git.text(repo, "rev-list", "--merges", "--parents", *revisions, "--").splitlines():
        merge, *parents = row.split()
        if git_diff.names(repo, git_diff.commits(["-1", merge])):  # most take each file from a side
            yield from _against_all(repo, [git_diff.between(p, merge) for p in parents], wanted)


def _against_all(repo: Repo, sides: list[git_diff.Comparison], wanted: Wanted) -> Iterator[NewText]:
    """What a merge takes from any of its parents is not new."""
    others = [{new.path: new.lines for new in _added(repo, side, wanted)} for side in sides[1:]]
    for new in _added(repo, sides[0], wanted):
        if all(new.path in other for other in others):
            numbers = set(new.lines).intersection(*(other[new.path] for other in others))
            yield new._replace(lines={number: new.lines[number] for number in sorted(numbers)})


def _added(repo: Repo, comparison: git_diff.Comparison, wanted: Wanted) -> Iterator[NewText]:
    patch = git_diff.patch(repo, comparison, deletions=False)
    diffs = [file for file in git_diff.parse(patch) if wanted(file.path)]
    statuses = git_diff.statuses(repo, comparison) if any(f.is_binary for f in diffs) else []
    earlier = {(status.path, status.new_blob): status.old_blob for status in statuses}
    for file in diffs:
        if file.is_binary:  # git's lines are not the file's, so the two versions are compared here
            old_blob = earlier.get((file.path, file.new_blob))
            old = set(_lines(git.run(repo, "cat-file", "blob", old_blob))[0] if old_blob else ())
            rows, is_text = _lines(git.run(repo, "cat-file", "blob", file.new_blob))
            lines = {number: row for number, row in enumerate(rows, 1) if row not in old}
        else:
            lines = {row.new_number: row.text.decode(errors="replace") for row in file.lines("+")}
            is_text = not _LFS_POINTER.fullmatch(lines.get(2, ""))
        yield NewText(file.path, lines, is_text)


def _lines(data: bytes) -> tuple[list[str], bool]:
    """The lines of a text, or the plain strings of a binary file; and whether it is a text."""
    encodings = [name for mark, name in _MARKED.items() if data.startswith(mark)]
    encodings += [name for name, start in _UNMARKED.items() if re.match(start, data)]
    if not encodings and b"\0" in data:
        return [string.decode() for string in _STRING.findall(data)], False
    text = data.decode([*encodings, "utf-8"][0], "replace")
    # A shell's `>>` appends 8-bit text to a file of any encoding.
    appended = [string.decode() for string in _STRING.findall(data)] if encodings else []
    return [*text.removesuffix("\n").split("\n"), *appended], True
