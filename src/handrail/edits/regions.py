"""Our marked region in a file that is otherwise the user's. `remove` exactly reverses `put`.

Hot path.
"""

from __future__ import annotations

from handrail.core.errors import Refused


class Markers:
    __slots__ = ("begin", "end")

    def __init__(self, begin: str, end: str) -> None:
        self.begin = begin
        self.end = end


MARKDOWN = Markers("<!-- handrail:begin -->", "<!-- handrail:end -->")
HASH = Markers("# handrail:begin", "# handrail:end")


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def find(text: str, markers: Markers, name: str) -> tuple[int, int] | None:
    """The region's offsets, from its first marker to the end of its last.

    Markers in a code fence are examples and do not count. `name` is for the error message.
    """
    if markers.begin not in text and markers.end not in text:
        return None
    found = _marker_lines(text, markers, fences=markers.begin.startswith("<!--"))
    if not found:
        return None
    if [marker for marker, _, _ in found] != [markers.begin, markers.end]:
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for _, start, _ in found)
        raise Refused(
            "region-markers",
            f"{name} has markers that do not make one region (line {lines}).",
            hint=f"Keep one `{markers.begin}` line followed by one `{markers.end}` line.",
        )
    return found[0][1], found[1][2]


def body(text: str, markers: Markers, name: str) -> str | None:
    """The lines between the markers, with `\\n` line ends."""
    if (span := find(text, markers, name)) is None:
        return None
    return "".join(line.rstrip("\r") + "\n" for line in text[span[0] : span[1]].split("\n")[1:-1])


def put(text: str, content: str, markers: Markers, name: str, *, first: bool = False) -> str:
    """Replace the region, or add it at the end (or the start), in the file's own line ends."""
    newline = newline_of(text)
    lines = content.replace("\r\n", "\n").removesuffix("\n").split("\n")
    region = newline.join([markers.begin, *lines, markers.end])
    if span := find(text, markers, name):
        changed = text[: span[0]] + region + text[span[1] :]
    elif not text:
        changed = region + newline
    elif first:
        changed = region + newline * 2 + text
    elif text.endswith("\n"):
        changed = text + newline + region + newline
    else:
        changed = text + newline * 2 + region  # still no final line end, so removal is exact
    # Tried empty first, since a fence in the content would close one that the text left open.
    emptied = changed.replace(region, f"{markers.begin}{newline}{markers.end}")
    if find(emptied, markers, name) is None or find(changed, markers, name) is None:
        raise Refused(
            "open-fence",
            f"{name} has a code fence that is never closed.",
            hint="Close the fence, then run this again.",
        )
    return changed


def remove(text: str, markers: Markers, name: str) -> str:
    if (span := find(text, markers, name)) is None:
        return text
    newline = newline_of(text[span[0] :])
    head, tail = text[: span[0]], text[span[1] :]
    if not tail:
        return head.removesuffix(newline * 2)
    tail = tail.removeprefix(newline)
    if not head:
        return tail.removeprefix(newline)
    return (head[: -len(newline)] if head.endswith("\n" + newline) else head) + tail


def fenced_lines(text: str) -> list[tuple[str, bool]]:
    """Each line, and whether it is part of a code fence.

    For hooks, and for texts that need not be sound Markdown. All else uses `documents.markdown`.
    """
    found, fence = [], ""
    for line in text.split("\n"):
        bare = line.strip()
        run = bare[: len(bare) - len(bare.lstrip(bare[:1]))] if bare[:3] in ("```", "~~~") else ""
        if fence:
            found.append((line, True))
            fence = "" if bare == run and run.startswith(fence) else fence
        else:
            fence = "" if run[:1] == "`" and "`" in bare[len(run) :] else run
            found.append((line, bool(fence)))
    return found


def _marker_lines(text: str, markers: Markers, *, fences: bool) -> list[tuple[str, int, int]]:
    found, offset = [], 0
    for line, fenced in fenced_lines(text):
        if line.strip() in (markers.begin, markers.end) and not (fences and fenced):
            found.append((line.strip(), offset, offset + len(line.rstrip("\r"))))
        offset += len(line) + 1
    return found
