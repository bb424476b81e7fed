"""Whether committed digests are whole. It needs no ledger, so it cannot tell if they are fresh."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from handrail.core import files
from handrail.core.errors import Refused
from handrail.documents import markdown
from handrail.memory.decisions import coverage, digest

_ADR_NAME = re.compile(r"(?:adr[-_]?\d+|0\d{2,3}[-_]|readme\.|template\.)", re.IGNORECASE)
_CONFLICT = re.compile(r"<{7}|={7}|$")
_BULLETS = "".join(
    rf"- {re.escape(label)}: (?:\d+|not assessed)\n" for label in coverage.LABELS.values()
)
_LAST_BULLET = rf"(?:- {digest.UNRECOGNISED}: \d+\n)?"  # older digests lack it
_BLOCK = re.compile(rf"{digest.COVERAGE}\n{_BULLETS}{_LAST_BULLET}{re.escape(digest.CLOSING)}\n")


class Checked(NamedTuple):
    path: Path
    problem: str | None


def check(paths: list[Path]) -> list[Checked]:
    """Each digest among these files and under these folders. Other documents are passed over."""
    results = []
    for given in paths:
        if not given.exists():
            raise Refused("no-such-file", f"{given} does not exist.", hint="Check the path.")
        found = sorted(p for p in given.rglob("*.md") if p.is_file()) if given.is_dir() else [given]
        for path in found:
            try:
                text = files.read_text(path, digest.LARGEST)
            except Refused as error:
                with path.open("rb") as file:
                    if digest.HEADING.encode() in file.read(64).replace(b"\0", b""):
                        results.append(Checked(path, error.message))
                continue
            if is_digest(path.name, text):
                results.append(Checked(path, problem(text)))
    return results


def is_digest(name: str, text: str) -> bool:
    """By any part that is left of one. An empty file is one unless it is named like an ADR."""
    if digest.HEADING.startswith(text.strip()):
        return not _ADR_NAME.match(name)
    if not any(mark in text for mark in (digest.HEADING, digest.NOTICE, digest.COVERAGE)):
        return False  # which spares parsing each ADR, or a page of HTML
    lines = [line.strip() for line in markdown.parse(text).without("fence").strip().split("\n")]
    counts_sessions = any(line.startswith("- sessions observed: ") for line in lines)
    return (
        next((line for line in lines if not _CONFLICT.match(line)), "") == digest.HEADING
        or digest.NOTICE in lines
        or (digest.COVERAGE in lines and counts_sessions)
    )


def _unwrapped(text: str) -> str:
    """The coverage block as it was before a formatter wrapped its lines or changed its bullets."""
    head, title, block = text.rpartition(f"{digest.COVERAGE}\n")
    block = re.sub(r"(?m)^[*+] ", "- ", block)
    return head + title + re.sub(r"(?<=\S)\n(?!- )[ \t]*(?=\S)", " ", block) if title else text


def problem(text: str) -> str | None:
    lines = [line.rstrip() for line in _unwrapped(text).split("\n") if line.strip()]
    if not lines:
        return "it is empty"
    if digest.COVERAGE not in lines:
        return f"it is cut short: there is no `{digest.COVERAGE}` block"
    if lines.count(digest.COVERAGE) > 1:
        return "it has a second coverage block"
    tail = "".join(f"{line}\n" for line in lines[lines.index(digest.COVERAGE) :])
    if not (block := _BLOCK.match(tail)):
        return "its coverage block is cut short or altered"
    if block.end() < len(tail):
        return "text is appended after its coverage block"
    if digest.HEADING not in lines or not any(line.startswith("As of ") for line in lines):
        return "its head is missing"
    if any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for line in lines):
        return "it holds a merge conflict"
    return None
