"""Finding the turn that wrote a line, by its content and its neighbours."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from handrail.ledger.kinds.turn_changes import ChangedFile, Turn
from handrail.orient.why.rewrapped import Rewrapped
from handrail.turns import line_hashes

_DISTINCTIVE = 12
"""A line with fewer characters, such as `return None`, is recognised only with a neighbour."""
_TELLING = 4
_FARTHEST = 60
_MOST_COPIES = 200
_ENOUGH = 3
"""This many neighbours recognise a line even under another file's name."""
_SAME_FILE = 1_000_000

DOUBTS = {
    "overlap": "another session was working in this worktree at the same time",
    "interrupted": "the turn was interrupted, so a person may have typed it afterwards",
    "unprompted": "the agent stopped with no prompt before it, so a person may have typed it",
    "moved": "HEAD moved during the turn, so it may have come from another commit",
    "copies": "the file holds the same lines more than once",
    "rivals": "several sessions wrote this same line",
}


class SourceLine:
    """One line of a file as it is now."""

    def __init__(self, content: bytes, number: int) -> None:
        self.texts = content.removesuffix(b"\n").split(b"\n")
        self.at = number - 1
        self.hashes = [line_hashes.fingerprint(text) for text in self.texts]
        self.hash = self.hashes[self.at]
        copies = [
            at for at, other in enumerate(self.hashes) if other == self.hash and at != self.at
        ]
        self.copies = sorted(copies, key=lambda at: abs(at - self.at))[:_MOST_COPIES]
        header = b"blob %d\0" % len(content)
        self.blobs = {
            hashlib.new(name, header + content).hexdigest()[:12] for name in ("sha1", "sha256")
        }

    def length(self, at: int) -> int:
        return len(b"".join(self.texts[at].split()))

    def agreement(self, at: int, hashes: list[str], position: int) -> int:
        """How many telling neighbours of line `at` are also those of `hashes[position]`."""
        count = 0
        for step in (-1, 1):
            for distance in range(step, step * _FARTHEST, step):
                here, there = at + distance, position + distance
                if not (0 <= here < len(self.hashes) and 0 <= there < len(hashes)):
                    break
                if self.hashes[here] != hashes[there].lstrip(line_hashes.KEPT):
                    break
                count += self.length(here) >= _TELLING
        return count


class Claim(NamedTuple):
    turn: Turn
    strength: int
    doubt: str
    written_as: tuple[str, ...] = ()
    """If a formatter has changed the line since, the hashes of the lines that the turn wrote."""


def claims(
    line: SourceLine, turns: list[Turn], names: set[str], is_gone: Callable[[str], bool]
) -> list[Claim]:
    """The turns that may have written the line, of `turns`, which come newest first.

    One claim without a doubt is an answer. `names` are the file's known names.
    """
    found = []
    for turn in turns:
        for file in turn.files:
            if file.path in names or is_gone(file.path):
                least = 0 if file.path in names else _ENOUGH
                if matches := [match for match in _matches(line, file) if match[0] >= least]:
                    strength, is_sure = max(matches)
                    doubt = file.doubt or ("" if is_sure else "copies")
                    found.append(Claim(turn, strength, doubt))
    return _best(found)


def claims_before_formatting(line: SourceLine, turns: list[Turn], names: list[str]) -> list[Claim]:
    """Like `claims`, by the line's words alone. The present name comes first in `names`."""
    files = [(t, file) for t in turns for file in t.files if file.path in names and file.runs]
    if not files:
        return []
    found, now = [], Rewrapped(names[0], line.texts, line.at)
    for turn, file in files:
        if best := max(now.matches(file), default=None):
            doubt = file.doubt or ("" if best.is_sure else "copies")
            found.append(Claim(turn, best.neighbours, doubt, best.hashes))
    return _best(found)


def _best(found: list[Claim]) -> list[Claim]:
    if not found:
        return []
    # Past a few neighbours the match is beyond doubt, and the later writer is the one who counts.
    best = max(min(claim.strength, _ENOUGH) for claim in found)
    latest, *earlier = [claim for claim in found if min(claim.strength, _ENOUGH) == best]
    rivals = [
        claim
        for claim in earlier
        if claim.turn.session != latest.turn.session and _side_by_side(claim, latest)
    ]
    ranked = sorted([latest, *rivals], key=lambda claim: (bool(claim.doubt), -claim.strength))
    first = ranked[0]
    equals = [
        c for c in ranked[1:] if first.doubt or (not c.doubt and c.strength == first.strength)
    ]
    return [first._replace(doubt=first.doubt or "rivals"), *equals] if equals else [first]


def _side_by_side(earlier: Claim, later: Claim) -> bool:
    """Neither turn can have seen the other's work."""
    return earlier.turn.branch != later.turn.branch or earlier.turn.time > later.turn.since


def _matches(line: SourceLine, file: ChangedFile) -> Iterator[tuple[int, bool]]:
    """For each added line that could be this one: how strongly, and whether it fits no other."""
    for start, text in file.hunks or ():
        hashes = text.split()
        positions = [position for position, other in enumerate(hashes) if other == line.hash]
        if file.blob in line.blobs:
            if line.at + 1 - start in positions:
                yield _SAME_FILE, True
            continue
        for position in sorted(positions, key=lambda p: abs(start + p - line.at))[:_MOST_COPIES]:
            own = line.agreement(line.at, hashes, position)
            if own or (line.length(line.at) >= _DISTINCTIVE and not line.copies):
                other = max(
                    (line.agreement(at, hashes, position) for at in line.copies), default=-1
                )
                if own >= other:
                    yield own, own > other


def trees_holding(line: SourceLine, claim: Claim, later: list[Turn], names: set[str]) -> list[str]:
    """The tree that a turn left, and those that later turns made of it without losing the line."""
    trees, hashes = [claim.turn.after], claim.written_as or [line.hash]
    for other in later:
        may_have_lost_it = other.files_left_out or any(
            file.deleted or file.removed is None or any(each in file.removed for each in hashes)
            for file in other.files
            if file.path in names
        )
        if other.before in trees and not may_have_lost_it:
            trees.append(other.after)
    return trees
