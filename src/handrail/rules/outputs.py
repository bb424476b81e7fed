"""Putting a region into one file and taking it out again, byte for byte."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from handrail.core.errors import Refused
from handrail.edits import regions
from handrail.edits.changes import Plan
from handrail.formatting import meaning

BASELINES = (".editorconfig", ".gitattributes")
_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.S)


@dataclass(frozen=True)
class Output:
    path: str
    body: str
    head: str = ""
    """Front matter, for a file in a folder of scoped rules."""
    first: bool = False

    @property
    def content(self) -> str:
        return self.head + self.body.rstrip("\n") + "\n"

    def digest(self, content: str | None = None) -> str:
        """Of its content, or of what stands in its place, ignoring layout."""
        return meaning.digest(os.path.basename(self.path), content or self.content)

    def is_held_by(self, text: str | None) -> bool:
        """Whether a file has this content, however a formatter has laid it out."""
        now = present(text, self.path, head=bool(self.head))
        return bool(now) and (now == self.content or self.digest(now) == self.digest())


def markers(path: str) -> regions.Markers:
    return regions.MARKDOWN if path.endswith((".md", ".mdc")) else regions.HASH


def present(text: str | None, path: str, *, head: bool = False) -> str | None:
    """What a file holds of ours now, in the form of `Output.content`."""
    if text is None or (body := regions.body(text, markers(path), path)) is None:
        return None
    if markers(path) is regions.MARKDOWN:
        body = body.strip("\n") + "\n"
    found = _FRONT_MATTER.match(text) if head else None
    return (found[0].replace("\r\n", "\n") if found else "") + body


def own_text(text: str | None, path: str, *, head: bool = False) -> str | None:
    """The file without our part; None when there would be no file without us."""
    if text is None or (span := regions.find(text, markers(path), path)) is None:
        return text
    rest = regions.remove(text, markers(path), path)
    if head and _FRONT_MATTER.fullmatch(rest):
        return None
    # A region with no line end after it went into a file that was there, and empty.
    return rest if rest or span == (0, len(text)) else None


def put(plan: Plan, output: Output) -> None:
    path, before = output.path, plan.read(output.path)
    text, marks = before or "", markers(path)
    is_misplaced = output.first and path not in BASELINES and not text.startswith(marks.begin)
    if output.is_held_by(before) and not is_misplaced:
        plan.write(path, before)  # which refuses a path that leads out of the project
        return
    if output.head:
        text = output.head.replace("\n", regions.newline_of(text)) + _FRONT_MATTER.sub("", text)
    elif is_misplaced:
        text = regions.remove(text, marks, path)
    text = regions.put(text, _spaced(output), marks, path, first=output.first)
    plan.write(path, text.removesuffix("\n") if before == "" else text)


def _spaced(output: Output) -> str:
    """Formatters want a blank line between a Markdown comment and all but another comment."""
    if markers(output.path) is not regions.MARKDOWN:
        return output.body.rstrip("\n")
    return "\n" * (not output.body.startswith("<!--")) + output.body.rstrip("\n") + "\n\n"


def take_out(plan: Plan, path: str, *, head: bool = False) -> None:
    text = plan.read(path)
    if (rest := own_text(text, path, head=head)) != text:
        plan.write(path, rest)


def has_region(plan: Plan, path: str) -> bool:
    if os.path.isdir(plan.repo.path(path)):
        return False
    data = plan.read_bytes(path) or b""
    marks = markers(path)
    if marks.begin.encode() not in data:
        return False
    try:
        return regions.find(data.decode("utf-8-sig", "replace"), marks, path) is not None
    except Refused:
        return True  # damaged markers are ours too, and whoever reads them next says so


def only_region(text: str, path: str) -> str | None:
    """The file without the user's part; None when it has no other."""
    span = regions.find(text, markers(path), path)
    return text[span[0] : span[1]] + regions.newline_of(text) if span else None
