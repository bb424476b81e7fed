"""Whether two versions of a file are the same but for layout, which is what formatters change.

A file with no parser here, or one that does not parse, may differ only in its line ends, the spaces
before them and its last blank lines.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator

from handrail.core import file_kinds

MOST_BYTES = 1024 * 1024
_SAMPLES = re.compile(r"(^|/)_*(fixtures?|testdata|snapshots?|golden|expected|samples?)_*/", re.I)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_FREE_FORM = (*_SCRIPTS, "html", "vue", "graphql", "gql", "hbs", "handlebars")
"""Fenced languages that Prettier reads, even in fragments that no parser here does."""
_FENCES = {"javascript": "js", "typescript": "ts", "python": "py", "golang": "go", "rust": "rs"}


def same(path: str, one: bytes | str, other: bytes | str, *, comments: bool = True) -> bool:
    """`path` tells the language. Comments count by default, since tools obey them."""
    return one == other or (
        digest(path, one, comments=comments) == digest(path, other, comments=comments)
    )


def digest(path: str, content: bytes | str, *, comments: bool = True) -> str:
    """Equal for contents that are the `same`."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    try:
        if len(data) <= MOST_BYTES and b"\0" not in data and not _is_test_data(path):
            text = data.decode("utf-8-sig").replace("\r\n", "\n")
            data = json.dumps(_form(file_kinds.extension(path), text, comments)).encode()
    except (UnicodeDecodeError, RecursionError):
        pass
    return hashlib.sha256(data).hexdigest()


def _is_test_data(path: str) -> bool:
    """A test may compare such a file byte for byte."""
    if file_kinds.role(path) == "test" and not file_kinds.is_code(path):
        return True
    return bool(_SAMPLES.search(path)) or path.endswith((".snap", ".golden", ".patch", ".diff"))


def _form(extension: str, text: str, comments: bool) -> list[str]:
    found = None
    if language := file_kinds.LANGUAGES.get(extension):
        found = _code(language, text, comments)
    elif extension in ("md", "mdc", "markdown"):
        found = _markdown(text, comments)
    elif extension in ("json", "jsonc", "json5"):
        found = _json(text) or _code("javascript", f"({text}\n)", comments)
    elif extension in ("yaml", "yml"):
        found = _yaml(text, comments)
    elif extension == "toml":
        found = _toml(text, comments)
    elif extension in ("css", "scss", "less"):
        found = _styles(text)
    if found is not None:
        return ["parsed", *found]
    return [re.sub(r"(?<![\\ \t])[ \t]+$", "", text, flags=re.M).rstrip("\n")]


def _code(language: str, text: str, comments: bool) -> list[str] | None:
    from handrail.formatting import code

    return code.form(language, text.encode(), comments=comments)


def _json(text: str) -> list[str] | None:
    try:
        return [json.dumps(json.loads(text))]
    except ValueError:
        return None


def _yaml(text: str, comments: bool) -> list[str] | None:
    import yaml

    def events() -> Iterator[str]:
        resolver = yaml.resolver.Resolver()
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            marks = [getattr(event, name, None) for name in ("anchor", "tag", "value")]
            if isinstance(event, yaml.ScalarEvent):  # `"1"` is not `1`
                marks.append(resolver.resolve(yaml.ScalarNode, event.value, event.implicit))  # type: ignore[no-untyped-call]
            yield f"{type(event).__name__} {marks}"

    def remarks() -> Iterator[str]:
        at = 0
        for token in yaml.scan(text, yaml.BaseLoader):
            yield from text[at : token.start_mark.index].replace("#", " ").split()
            at = max(at, token.end_mark.index)

    try:
        return [*events(), *(remarks() if comments and "#" in text else ())]
    except yaml.YAMLError:
        return None


def _toml(text: str, comments: bool) -> list[str] | None:
    import tomllib

    try:
        value = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
    remarks = re.findall(r"#(.*)", text) if comments else []
    return [repr(value), *" ".join(remarks).split()]


def _styles(text: str) -> list[str]:
    """A space between words stays, since in a selector it means “inside”."""
    words: list[str] = []
    for word in re.findall(r""""[^"\n]*"|'[^'\n]*'|[{};,>]\s*|:\s*|\s+|[^\s"'{};,>:]+|.""", text):
        if word[0] in "{};,>" and words[-1:] == [" "]:
            words.pop()
        if word[0] == "}" and words[-1:] == [";"]:
            words.pop()
        words.append(f'"{word[1:-1]}' if word[0] in "\"'" else word.strip() or " ")
    return ["".join(words).strip()]


def _markdown(text: str, comments: bool) -> list[str]:
    from handrail.documents import markdown_parser

    def fenced(info: str, code: str) -> list[str]:
        """Prettier formats the code in a fence too."""
        name = next(iter(info.lower().split()), "")
        name = _FENCES.get(name, name)
        if name in _FREE_FORM and not (name in _SCRIPTS and _code("tsx", code, comments)):
            return [re.sub(r"[\s;,()]", "", code).replace("'", '"').replace("/>", ">")]
        return _form("tsx" if name in _SCRIPTS else name, code, comments)

    front = _FRONT_MATTER.match(text)
    head = _form("yaml", front[1], comments) if front else []
    return [*head, "---", *markdown_parser.rendered(text[front.end() if front else 0 :], fenced)]
