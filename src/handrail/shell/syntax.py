"""The bash grammar, and the shell's rules for quotes, escapes and braces. Hot path."""

from __future__ import annotations

from handrail.core import bindings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

UNKNOWN = "\0"
"""Stands in a word for text that is only known when the line runs."""
SPLIT, _OPEN, _COMMA, _CLOSE = "\1\2\3\4"
_MARKS = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_UNMARK = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")
_MOST_ALTERNATIVES = 256


def parse(source: bytes) -> Node:
    binding = bindings.load("tree_sitter")
    language = binding.Language(bindings.load("tree_sitter_bash").language())
    root: Node = binding.Parser(language).parse(source).root_node
    return root


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def bare(text: str) -> str:
    """Unquoted text without its escapes, and with its braces marked for `words`."""
    first, *escaped = _cut_at_escapes(text)
    return first.translate(_MARKS) + "".join(
        piece[:1].strip("\n") + piece[1:].translate(_MARKS) for piece in escaped
    )


def quoted(text: str) -> str:
    """Text between double quotes or backticks, without its escapes."""
    first, *escaped = _cut_at_escapes(text)
    return first + "".join(
        piece.removeprefix("\n") if piece[:1] in '$`"\\\n' else "\\" + piece for piece in escaped
    )


def c_string(text: str) -> str:
    """The text of `$'...'` or of a printf format."""
    import warnings

    with warnings.catch_warnings(action="ignore"):  # an unknown escape stays as it is
        return text.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")


def _cut_at_escapes(text: str) -> list[str]:
    """Pieces of which all but the first begin with a character that a backslash escaped."""
    pieces, start, at = [], 0, text.find("\\")
    while at >= 0:
        pieces.append(text[start:at])
        start, at = at + 1, text.find("\\", at + 2)
    return [*pieces, text[start:]]


def in_backticks(text: str) -> list[str]:
    """The scripts between backticks. The grammar misses some and runs others together."""
    hidden = text.replace("\\\\", _OPEN).replace("\\`", _CLOSE)
    return [part.replace(_OPEN, "\\").replace(_CLOSE, "`") for part in hidden.split("`")[1::2]]


def plain(marked: str) -> str:
    """One word, where the shell neither splits nor expands braces."""
    return marked.translate(_UNMARK).replace(SPLIT, " ")


def words(marked: str) -> list[str]:
    """The words that one argument becomes, once braces are expanded and variables are split."""
    pending, done = [marked], []
    while pending:
        word = pending.pop()
        close = word.find(_CLOSE)
        start = word.rfind(_OPEN, 0, max(close, 0))
        if start < 0 or word.count(_OPEN) > 16:
            done.append(word.translate(_UNMARK))
        elif len(pending) + len(done) > _MOST_ALTERNATIVES:
            done.append(UNKNOWN)
        else:
            choices = word[start + 1 : close].split(_COMMA)
            choices = choices[::-1] if choices[1:] else ["{" + choices[0] + "}"]
            pending += [word[:start] + choice + word[close + 1 :] for choice in choices]
    return [part for word in done for part in word.split(SPLIT) if part or SPLIT not in word]
