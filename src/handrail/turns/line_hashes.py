"""Lines as hashes: enough to recognise a line later, and too little to read it back."""

import codecs
import hashlib
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from handrail.core import git, git_diff
from handrail.core.git_diff import Line
from handrail.core.repo import Repo
from handrail.formatting import meaning
from handrail.turns import words

KEPT = "="
"""Marks a neighbouring line, which a change left as it was, or only laid out anew."""
_MOST_COMPARED = 256 * 1024


class FileChange(NamedTuple):
    path: str
    blob: str
    """The content afterwards; empty when the file was deleted or only renamed."""
    renamed_from: str
    deleted: bool
    hunks: list[tuple[int, list[str]]]
    """The first line's number, and a hash for it and for each line after it."""
    removed: list[str]
    runs: list[str]
    """For each hash in `hunks`, in order, the line's fingerprint as a run of words."""

    def size(self) -> int:
        return len(self.removed) * (not self.deleted) + sum(len(m) + 2 for _, m in self.hunks)

    def added(self) -> Iterator[str]:
        return (mark for _, marks in self.hunks for mark in marks if mark[0] != KEPT)


def fingerprint(line: bytes) -> str:
    """The same for any indentation, spacing and line end."""
    squeezed = b"".join(line.removeprefix(codecs.BOM_UTF8).split())
    return hashlib.blake2b(squeezed, digest_size=5).hexdigest()


def changes(
    repo: Repo, comparison: git_diff.Comparison, paths: list[str], most_lines: int
) -> list[FileChange]:
    """Hashing stops after `most_lines` lines of each file."""
    patch = git_diff.patch(repo, comparison, paths, context=2, ignore="whitespace", quick=True)
    return [
        _hashed(file, most_lines, _relaid(repo, comparison, file)) for file in git_diff.parse(patch)
    ]


def _relaid(repo: Repo, comparison: git_diff.Comparison, file: git_diff.FileDiff) -> set[int]:
    """The numbers of the added lines that only lay out anew what was there, as formatters do."""
    if b"\n-" not in file.body or len(file.body) > _MOST_COMPARED:
        return set()
    found = [stretch for lines in file.hunks() for stretch in _same_words(file.path, lines)]
    content = git.blob(repo, file.new_blob, dict(comparison.env)) if found else None
    if content is None:
        return set()
    lines = content.split(b"\n")
    for old, new in reversed(found):
        lines[new[0].new_number - 1 : new[-1].new_number] = [line.text for line in old]
    # Equal words can hide a moved parenthesis, so the parser has the last word.
    if not meaning.same(file.path, content, b"\n".join(lines), comments=False):
        return set()
    return {line.new_number for _, new in found for line in new}


def _same_words(path: str, hunk: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Old and new lines with equal words: the whole hunk's, or else those of each of its edits."""

    def sides(lines: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
        old, new = ([line for line in lines if line.sign != sign] for sign in "+-")
        before, after = (words.of(path, [line.text for line in side]) for side in (old, new))
        if old and new and [word.text for word in before] == [word.text for word in after]:
            yield old, new

    edits = (list(run) for is_kept, run in groupby(hunk, lambda n: n.sign == " ") if not is_kept)
    yield from [*sides(hunk)] or [stretch for edit in edits for stretch in sides(edit)]


def _hashed(file: git_diff.FileDiff, room: int, relaid: set[int]) -> FileChange:
    renamed_from = "" if file.old_path == file.path else file.old_path
    change = FileChange(file.path, file.new_blob, renamed_from, file.deleted, [], [], [])
    for lines in file.hunks():
        change.removed.extend(fingerprint(line.text) for line in lines[:room] if line.sign == "-")
        present = [line for line in lines if line.sign != "-"][:room]
        if any(line.sign == "+" for line in present):
            marks = [
                KEPT * (line.sign == " " or line.new_number in relaid) + fingerprint(line.text)
                for line in present
            ]
            change.runs.extend(words.fingerprint(file.path, line.text) for line in present)
            change.hunks.append((present[0].new_number, marks))
            room -= len(marks)
    return change
