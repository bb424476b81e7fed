"""Last lines by which an installed file is known as ours in any clone, until someone edits it.

The very last is a checksum of the bytes, which is quick to test. The one before it is a digest that
ignores layout, for when a formatter has been over the file.
"""

from __future__ import annotations

import zlib

from handrail.formatting import meaning

_MARK = "handrail:installed "


def _line(text: str, *, markdown: bool) -> str:
    return f"<!-- {_MARK}{text} -->" if markdown else f"# {_MARK}{text}"


def _of_bytes(content: str, *, markdown: bool) -> str:
    return _line(f"{zlib.crc32(content.encode(errors='replace')):08x}", markdown=markdown)


def _of_meaning(content: str, *, markdown: bool) -> str:
    digest = meaning.digest("copy.md" if markdown else "copy.toml", content)
    return _line(f"text {digest[:8]}", markdown=markdown)


def put(text: str, *, markdown: bool = True) -> str:
    content = text.replace("\r\n", "\n").rstrip()
    content += f"\n\n{_of_meaning(content, markdown=markdown)}"
    return f"{content}\n{_of_bytes(content, markdown=markdown)}\n"


def is_on(data: bytes | None) -> bool:
    if not data or _MARK.encode() not in data:
        return False
    content, last = _last_line(data.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    markdown = last.startswith("<")
    if _MARK not in last or last == _of_bytes(content, markdown=markdown):
        return _MARK in last
    content, before_last = _last_line(content)
    return _MARK in before_last and before_last == _of_meaning(content, markdown=markdown)


def is_alike(one: str, other: str) -> bool:
    """Whether two untouched files were stamped for the same text."""
    first, second = (_last_line(_last_line(text)[0])[1] for text in (one, other))
    return first == second


def _last_line(text: str) -> tuple[str, str]:
    content, _, last = text.rstrip().rpartition("\n")
    return content.rstrip(), last
