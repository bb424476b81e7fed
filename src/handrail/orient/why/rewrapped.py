"""Recognising a line that a formatter has split, joined or re-quoted since a turn wrote it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from handrail.ledger.kinds.turn_changes import ChangedFile
from handrail.turns import line_hashes, words

_DISTINCTIVE = 12
_NEIGHBOURS = 3
_MOST_COPIES = 20


class Match(NamedTuple):
    neighbours: int
    is_sure: bool
    """It fits no other place in the file as well."""
    hashes: tuple[str, ...]
    """Those of the lines as the turn wrote them."""


class Rewrapped:
    """One line of a file as it is now, as a stretch of the file's words."""

    def __init__(self, path: str, lines: list[bytes], at: int) -> None:
        self._words = words.of(path, lines)
        self._texts = [word.text for word in self._words]
        self._start, self._end = (
            bisect_left(self._words, line, key=lambda word: word.line) for line in (at, at + 1)
        )
        if self._start == self._end and self._start and lines[at].strip():
            self._start -= 1  # a lone `)` goes with what it closes
        self._ends: dict[int, dict[str, int]] = {}

    def matches(self, file: ChangedFile) -> Iterator[Match]:
        if self._start == self._end:
            return
        hunks = [text.split() for _, text in file.hunks or ()]
        if len(runs := file.runs.split()) != sum(map(len, hunks)):
            return
        for marks, offset in zip(hunks, accumulate(map(len, hunks), initial=0), strict=False):
            lines = [pair for pair in zip(runs[offset:], marks, strict=False) if pair[0] != "."]
            yield from self._in_hunk([run for run, _ in lines], [mark for _, mark in lines])

    def _in_hunk(self, runs: list[str], marks: list[str]) -> Iterator[Match]:
        for start in range(max(0, self._start - words.LONGEST + 1), self._start + 1):
            ends = self._ends_from(start)
            for first in [n for n, run in enumerate(runs) if ends.get(run, 0) > self._start]:
                last, end = first, start
                while 0 <= end < self._end and last < len(runs):
                    last, end = last + 1, self._ends_from(end).get(runs[last], -1)
                added = tuple(m for m in marks[first:last] if not m.startswith(line_hashes.KEPT))
                if added and end >= self._end:
                    yield from self._weighed(start, end, runs[:first], runs[last:], added)

    def _weighed(
        self, start: int, end: int, before: list[str], after: list[str], added: tuple[str, ...]
    ) -> Iterator[Match]:
        texts, size = self._texts, end - start
        copies = [
            at
            for at, text in enumerate(texts)
            if text == texts[start] and at != start and texts[at : at + size] == texts[start:end]
        ]
        own = self._agreement(start, end, before, after)
        if own or (len("".join(texts[start:end])) >= _DISTINCTIVE and not copies):
            nearest = sorted(copies, key=lambda at: abs(at - start))[:_MOST_COPIES]
            other = max((self._agreement(a, a + size, before, after) for a in nearest), default=-1)
            if own >= other:
                yield Match(own, own > other, added)

    def _agreement(self, start: int, end: int, before: list[str], after: list[str]) -> int:
        """How many of the turn's lines on either side are still on that side of these words."""
        count = 0
        for run in after[:_NEIGHBOURS]:
            if not (end := self._ends_from(end).get(run, 0)):
                break
            count += 1
        for run in before[::-1][:_NEIGHBOURS]:
            earlier = range(start - 1, max(-1, start - 1 - words.LONGEST), -1)
            start = next((at for at in earlier if self._ends_from(at).get(run) == start), -1)
            if start < 0:
                break
            count += 1
        return count

    def _ends_from(self, start: int) -> dict[str, int]:
        """Where each run of words from `start` ends, by its hash."""
        if start not in self._ends:
            hashes = words.prefixes(self._words, start)
            self._ends[start] = {run: end for end, run in enumerate(hashes, start + 1)}
        return self._ends[start]
