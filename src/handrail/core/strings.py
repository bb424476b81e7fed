"""Small helpers for text that people and agents read."""

from __future__ import annotations


def one_line(text: str, limit: int | None = None) -> str:
    """Flatten whitespace, drop control characters, and cut to `limit` characters."""
    flat = " ".join(text.split())
    if not flat.isprintable():
        flat = "".join([char for char in flat if char.isprintable() or char == "\u200d"])
    return flat if limit is None or len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def stumbling_block(rest: str) -> str:
    """A hint for a parser that stopped at `rest`, if the cause is one that people overlook."""
    import unicodedata

    if rest.startswith("<<<<<<<"):
        return "A merge left its conflict markers there. Resolve the conflict."
    if rest.startswith(("```", "~~~")):
        return "That line is a Markdown code fence. Delete it, and the one at the other end."
    if rest and not (rest[0].isascii() or rest[0].isalnum()):
        name = unicodedata.name(rest[0], "character").lower()
        return f"That line has a {name} (U+{ord(rest[0]):04X}). Type a plain one in its place."
    return ""


def typeset(command: str) -> str:
    """A hint if a command has a space or a quote from a word processor, which no shell knows."""
    odd = (char for char in command if char in "\xa0\u202f\u2018\u2019\u201c\u201d")
    return stumbling_block(next(odd, ""))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: list[str], most: int = 5) -> str:
    """`a, b, c and 4 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def slug(text: str, limit: int = 60) -> str:
    """Lower-case ASCII words joined by hyphens, cut between words; empty if there are none."""
    import unicodedata

    folded = unicodedata.normalize("NFKD", text.casefold())
    letters = [c for c in folded if not unicodedata.combining(c)]
    words = "".join([c if c.isascii() and c.isalnum() else " " for c in letters]).lower().split()
    joined = "-".join(words)
    return joined if len(joined) <= limit else joined[: limit + 1].rsplit("-", 1)[0][:limit]


def markdown(text: str) -> str:
    """One line that Markdown shows as it is, wherever it is put, a table cell included."""
    line = "".join([f"\\{c}" if c in "\\`*_[]<>|~&" else c for c in one_line(text)])
    if line.rstrip("#").endswith(" "):  # in a heading, these would be closing marks
        line = line[:-1] + "\\#"
    digits = len(line) - len(line.lstrip("0123456789"))
    opens_block = line[digits : digits + 2] in (". ", ") ") if digits else line[:1] in tuple("#+-=")
    return f"{line[:digits]}\\{line[digits:]}" if opens_block else line


def code(text: str) -> str:
    """One line as a Markdown code span, whatever backticks it holds."""
    line, fence = one_line(text), "`"
    while fence in line:
        fence += "`"
    pad = " " if "`" in (line[:1], line[-1:]) else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def columns(rows: list[list[str]], indent: str = "") -> str:
    """Rows of cells, lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(indent + line for line in lines)


def estimate_tokens(size: int) -> int:
    """Tokens, at the four bytes each that is usual for English and code."""
    return -(-size // 4)
