"""The values that code spells out, in a form that compares across types and languages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.change import Source
from handrail.proof.syntax import kinds, text

Values = tuple[str, ...]
"""The scalars of a value, in order: `[1, ("a", True)]` is `("1", "a", "true")`."""

_NUMBERS = kinds(
    "integer float number int_literal float_literal integer_literal decimal_integer_literal"
    " hex_integer_literal decimal_floating_point_literal"
)
_BOOLEANS = kinds("true false boolean_literal")
_NOTHING = kinds("none null undefined nil null_literal")
_CONTAINERS = syntax.SEQUENCES | kinds(
    "dictionary object expression_list parenthesized_expression literal_element concatenated_string"
    " case_pattern tuple_pattern list_pattern slice_pattern match_pattern negative_literal"
    " reference_expression field_initializer_list list_splat expression_statement"
)
_TYPED = kinds("composite_literal struct_expression array_creation_expression")
_CASTS = kinds("as_expression satisfies_expression type_cast_expression")
_CONSTRUCTOR = LazyPattern(
    r"(new\s.*|[A-Z]\w*|\w+\.(Decimal|Fraction|array|approx|date|datetime|NewInt)"
    r"|[A-Z]\w*(\.|::)(of|from|new|asList|valueOf|resolve|freeze|entry|ofEntries|singletonList)"
    r"|list|tuple|set|frozenset|dict|str|bytes|iter|cycle|deque|approx|date|u?int\d*|float\d*"
    r"|\[\]byte)",
    re.S,
)
_CONVERSIONS = kinds("to_string to_owned into to_vec split strip trim encode toString unwrap copy")
_ESCAPES = {"n": "\n", "t": "\t", "r": ""}
_STRING = LazyPattern(r"""[A-Za-z]*(#*)("{3}|'{3}|["'`])(.*)\2\1""", re.S)
_WORD = LazyPattern(r"(?<![\w.])-?\d+(?:\.\d+)?|\d+|[^\W\d_]+|[^\w\s,;:|/()\[\]{}\"'-]")
NUMBER = LazyPattern(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


def scalar(node: Node, source: Source) -> str | None:
    """A number, string or boolean as text; None for any other node."""
    if node.type in _NUMBERS:
        before = source.code[max(0, node.start_byte - 2) : node.start_byte]
        negative = before.endswith(b"-") and not re.search(rb"[\w)\]]-$", before)
        return "-" * negative + _number(text(node))
    if node.type in _BOOLEANS:
        return text(node).lower()
    if node.type in syntax.STRINGS:
        filled = any(c.type in ("interpolation", "template_substitution") for c in node.children)
        if not filled and (match := _STRING.fullmatch(text(node))):
            return re.sub(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|.)", _unescape, match[3])
    return None


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)


def _number(spelling: str) -> str:
    digits = spelling.replace("_", "").lower()[:400]
    if re.fullmatch(r"0x[\da-f]+", digits):
        return str(int(digits, 16))
    digits = re.sub(r"([iuf](\d+|size)|[lfdn])$", "", digits)
    return digits.rstrip("0").rstrip(".") or "0" if re.fullmatch(r"\d*\.\d*", digits) else digits


def is_constructor(call: Node) -> bool:
    """Whether the call only wraps its arguments as a value, like `Some(3)` or `List.of(1, 2)`."""
    return bool(_CONSTRUCTOR.fullmatch(syntax.callee(call)))


def constant(node: Node, source: Source, depth: int = 0) -> Values | None:
    """The value of an expression made of literals and named constants; None for any other."""
    if (value := scalar(node, source)) is not None:
        return (value,)
    if node.type in _NOTHING:
        return ()
    if node.type == "identifier" or node.type in syntax.MEMBERS:
        name = text(node).replace("::", ".").rpartition(".")[2]
        is_field = node.type != "identifier" and not name[:1].isupper()
        if is_field or depth >= 3:
            return None
        if named := definition(source, name):
            return constant(named, source, depth + 1)
        imported = _imported(source, name, is_qualified=node.type != "identifier")
        return constant(*imported, depth + 1) if imported else None
    if (sides := syntax.operation(node)) and sides[1] in ("+", "-", "*"):
        return _folded(
            constant(sides[0], source, depth), sides[1], constant(sides[2], source, depth)
        )
    inner = _components(node, source)
    if inner is None:
        return None
    values: list[str] = []
    for component in inner:
        if (found := constant(component, source, depth)) is None:
            return None
        values += found
    return tuple(values)


def _folded(left: Values | None, operator: str, right: Values | None) -> Values | None:
    if not left or not right:
        return None
    if (
        not all(re.fullmatch(r"-?\d{1,18}", value) for value in left + right)
        or len(left + right) > 2
    ):
        is_text = operator == "+" and not NUMBER.fullmatch(left[-1])
        return (*left[:-1], left[-1] + right[0], *right[1:]) if is_text else None
    first, second = int(left[0]), int(right[0])
    return (str({"+": first + second, "-": first - second, "*": first * second}[operator]),)


def _components(node: Node, source: Source) -> list[Node] | None:
    kind = node.type
    if kind in _CONTAINERS or (kind.startswith("unary_") and text(node)[0] in "-&"):
        return syntax.parts(node)
    if kind in syntax.PAIRS or kind in _TYPED:
        return syntax.parts(node)[-1:]
    if kind in _CASTS:
        return syntax.parts(node)[:1]
    if kind in syntax.CALLS and kind != "macro_invocation":
        if syntax.called_name(node) in _CONVERSIONS and (owner := syntax.receiver(node)):
            return [owner]
        is_go_function = source.language == "go" and syntax.callee(node)[:1].isupper()
        if is_constructor(node) and not is_go_function:
            return syntax.arguments(node) or None
    return None


@lru_cache(maxsize=512)
def definition(source: Source, name: str) -> Node | None:
    """The value of a name that the file assigns once and never changes."""
    if not syntax.NAME.fullmatch(name) or not name.isascii():
        return None
    values, word, start = [], name.encode(), -1
    while (start := source.data.find(word, start + 1)) >= 0:
        use = _USE.match(source.data, start + len(word))
        if not use or source.data[start - 1 : start].isalnum():
            continue
        if use["changed"]:
            return None
        node = source.root.descendant_for_byte_range(start, start + len(word))
        binding = node and node.parent
        if binding and (binding.type == "expression_list" or binding.type in syntax.MEMBERS):
            binding = binding.parent
        sides = syntax.bound(binding) if binding and binding.type in syntax.BINDINGS else None
        if sides and text(sides[0]) in (name, f"self.{name}", f"this.{name}"):
            values.append(sides[1])
            if len(values) > 1:
                return None
    return values[0] if values else None


@lru_cache(maxsize=512)
def _imported(source: Source, name: str, *, is_qualified: bool) -> tuple[Node, Source] | None:
    """The value of a constant that the same change adds to another file."""
    for peer in source.peers:
        home = peer.after
        if home is source or home.language != source.language or home.role != "source":
            continue
        if name not in peer.added_text or not (is_qualified or _takes(source, name, home)):
            continue
        value = definition(home, name)
        is_new = value and syntax.touches(value, peer.added)
        if value and is_new and not syntax.enclosing(value, syntax.FUNCTIONS):
            return value, home
    return None


def _takes(source: Source, name: str, home: Source) -> bool:
    if source.language == "go":
        return source.path.rpartition("/")[0] == home.path.rpartition("/")[0]
    return name in _imported_names(source) or (name.isupper() and "*" in _imported_names(source))


@lru_cache(maxsize=16)
def _imported_names(source: Source) -> set[str]:
    heads = (text(node) for node in source.root.named_children)
    imports = (code for code in heads if code.startswith(("import", "from ", "use ")))
    return set(re.findall(r"\w+|\*", " ".join(imports)))


_USE = re.compile(
    rb"\b(?:(?P<changed> *[-+*/|]=|\+\+|\.(?:append|push|add|extend)\()"
    rb"|[ :][^=\n]{0,80}=(?!=)|=(?!=))"
)


@lru_cache(maxsize=4096)
def words(value: str) -> Values:
    """A scalar cut at spaces and separators, so that `"2,3"` meets the arguments `2` and `3`."""
    found = _WORD.findall(value.lower())
    cut = tuple(word.rstrip("0").rstrip(".") if "." in word[1:] else word for word in found)
    return cut or (value.strip(),)


def all_words(values: Sequence[str]) -> Values:
    return tuple(word for value in values for word in words(value))


class Phrase:
    """Values laid end to end, in which others are found only as whole values, lines or fields."""

    def __init__(self, values: Sequence[str], *, by_field: bool) -> None:
        self.words: list[str] = []
        self.edges = {0}
        for value in values:
            is_list = by_field or all(map(NUMBER.fullmatch, value.split()))
            for piece in (value.split() if is_list else value.strip().split("\n")) or [""]:
                self.words += words(piece)
                self.edges.add(len(self.words))

    def places(self, values: Sequence[str], *, partly: bool = False) -> Iterator[range]:
        wanted = list(all_words(values))
        for start in range(len(self.words)) if wanted else ():
            end = start + len(wanted)
            found = self.words[start] == wanted[0] and self.words[start:end] == wanted
            if found and (partly or (start in self.edges and end in self.edges)):
                yield range(start, end)
