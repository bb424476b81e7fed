"""Text as a run of words, without the marks that formatters add and drop when they re-wrap lines.

A line that was split, joined or re-quoted is still the same run, so a hash of the run finds it.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from handrail.core import file_kinds

LONGEST = 120
"""A line of more words is known by its spacing-blind fingerprint alone."""

_HASH_COMMENTS = ("py", "pyi", "rb", "sh", "bash", "toml", "yaml", "yml", "tf", "ex", "exs", "r")
_CODE = re.compile(r"\w+|[^\w\s'\",;\\]")
_PROSE = re.compile(r"[^\W_]+|[^\w\s'\",;\\*+#>|-]")
_SCALING = ("*", "/", "!")


class Word(NamedTuple):
    text: str
    line: int
    """Counted from 0."""
    grouped: bool
    """A parenthesis parts it from the word before, at an operator that binds tightly."""


def of(path: str, lines: list[bytes]) -> list[Word]:
    extension = file_kinds.extension(path)
    pattern = _PROSE if extension in ("md", "mdx") else _CODE
    mark = "#" if extension in _HASH_COMMENTS else "//" if file_kinds.is_code(path) else ""
    found: list[Word] = []
    last, between = "", ""
    for number, data in enumerate(lines):
        line, is_comment = _telling_part(data.decode("utf-8-sig", "replace"), mark)
        for text in pattern.findall(line):
            if text in "()":
                between += text
                continue
            grouped = (last in _SCALING and "(" in between) or (text in _SCALING and ")" in between)
            found.append(Word(mark * is_comment + text, number, grouped))
            last, between = text, ""
    return found


def _telling_part(line: str, mark: str) -> tuple[str, bool]:
    """The code without a comment after it; or a whole line's comment, and that it is one."""
    if not mark or mark not in line:
        return line, False
    if line.lstrip().startswith(mark):
        return line.lstrip().lstrip(mark), True
    parts = re.finditer(rf"""(["'`])(?:\\.|(?!\1).)*+\1?|\s({mark})""", line)
    return line[: next((part.start() for part in parts if part[2]), None)], False


def fingerprint(path: str, line: bytes) -> str:
    """The last of the line's `prefixes`. A dot stands for one without words, or with too many."""
    words = of(path, [line])
    return [*prefixes(words, 0)][-1] if 0 < len(words) <= LONGEST else "."


def prefixes(words: list[Word], start: int) -> Iterator[str]:
    """A hash of the run from `start` to each word in turn."""
    state = hashlib.blake2b(digest_size=5)
    for at, word in enumerate(words[start : start + LONGEST]):
        state.update(f"{'(' if at and word.grouped else ' '}{word.text}".encode())
        yield state.hexdigest()
