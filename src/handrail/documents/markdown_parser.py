"""The only module that reads Markdown's syntax, with markdown-it.

The library is slow to import, so `markdown` loads this module only for a text that it has not seen.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Row = tuple[str, int, int, int, int, str, str]
"""The fields of a `markdown.Block`."""

_NUMBERED_TITLE = re.compile(r"\d+[.)] .*\n={3,}[ \t]*\n")
_KINDS = {"paragraph_open": "paragraph", "table_open": "table", "tr_open": "row"}


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Of HTML's blocks only a closed comment counts: a stray tag must hide no heading after it."""
    at = state.bMarks[start] + state.tShift[start]
    is_comment = state.src.startswith("<!--", at) and at < state.env["last_comment_end"]
    return is_comment and rules_block.html_block(state, start, end, silent)


def _numbered_title(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`2. Use queues` over a line of `=` is meant as a title, though CommonMark sees a list."""
    is_title = state.level == 0 and _NUMBERED_TITLE.match(state.src, state.bMarks[start])
    return bool(is_title) and rules_block.lheading(state, start, end, silent)


def _code_span(state: StateInline, silent: bool) -> bool:
    """The library's rule, noting the offsets that its tokens lack."""
    start, count = state.pos, len(state.tokens)
    matched = rules_inline.backtick(state, silent)
    if len(state.tokens) > count:
        state.env["spans"].append((start, state.pos))
    return matched


_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")
_BLOCKS.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "reference", "blockquote"]})
_BLOCKS.block.ruler.before("list", "numbered_title", _numbered_title)
_SPANS = MarkdownIt("zero").enable(["backticks", "escape"])
_SPANS.inline.ruler.at("backticks", _code_span)
_WHOLE = MarkdownIt("commonmark", {"maxNesting": 10_000}).enable(["table", "strikethrough"])
_INLINE = MarkdownIt("commonmark").enable("strikethrough")


def blocks(text: str) -> Iterator[Row]:
    # Text pasted from a web page has no-break spaces after its `#` and `-`.
    source = re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")
    lines = source.split("\n")
    tokens = _BLOCKS.parse(source + "\n", {"last_comment_end": source.rfind("-->")})
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        place = (token.map[0], min(token.map[1], len(lines)), token.level)
        if token.type == "heading_open":
            raw = " ".join(tokens[index + 1].content.split())
            yield "heading", *place, int(token.tag[1]), raw, unescapeAll(raw)
        elif token.type == "list_item_open":
            marker = re.search(rf"{re.escape(token.info + token.markup)}[ \t]*", lines[place[0]])
            yield "item", *place, marker.end() if marker else 0, "", ""
        elif token.type == "fence":
            yield "fence", *place, 0, "" if _is_closed(token) else token.markup, ""
        elif token.type == "code_block":
            is_fence = token.content.lstrip().startswith(("```", "~~~"))
            yield "fence" if is_fence else "indented", *place, 0, "", ""
        elif token.type == "html_block":
            yield "comment", *place, 0, "", ""
        elif token.type in _KINDS:
            yield _KINDS[token.type], *place, 0, "", ""


def _is_closed(fence: Token) -> bool:
    start, end = fence.map or (0, 0)
    return fence.content.count("\n") == end - start - 2


def code_spans(paragraph: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    _SPANS.inline.parse(paragraph, _SPANS, {"spans": spans}, [])
    return spans


_UNSEEN_HTML = re.compile(r"<!--|</?(?:br|a)[\s/>]", re.IGNORECASE)


def plain(inline: str) -> str:
    shown = []
    for token in _INLINE.parseInline(inline)[0].children or ():
        # Other tags stay, since people write `List<T>` and `<Button>` in titles.
        is_markup = token.type == "html_inline" and _UNSEEN_HTML.match(token.content)
        is_gap = is_markup or token.type in ("softbreak", "hardbreak")
        shown.append(" " if is_gap else token.content)
    return "".join(shown)


def rendered(text: str, fenced: Callable[[str, str], list[str]]) -> list[str]:
    """What a reader is shown, whatever marks and wrapping were typed for it.

    `fenced` reads a code block, given its info string and its code.
    """
    env: dict[str, dict[str, dict[str, str]]] = {}
    shown: list[str] = []
    for token in _WHOLE.parse(text, env):
        if token.type in ("fence", "code_block"):
            shown += ["code", token.info.strip(), *fenced(token.info, token.content)]
        elif token.type == "inline":
            shown.append(_unwrapped("".join(map(_shown_inline, token.children or ()))))
        elif token.type == "html_block":
            shown.append(token.content if "<pre" in token.content else _unwrapped(token.content))
        else:
            shown.append(f"{token.type} {token.tag} {token.attrs}")
    links = env.get("references", {})
    return shown + sorted(f"{name} {to['href']} {to['title']}" for name, to in links.items())


def _shown_inline(token: Token) -> str:
    if token.type == "softbreak":
        return " "
    if token.type in ("text", "html_inline"):
        return token.content
    # Spaces in a code span are kept, and so are spelt out of the reach of `_unwrapped`.
    return f"\0{token.type} {token.attrs} {token.content.replace(' ', chr(1))}\0"


def _unwrapped(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", text).strip(" ")
