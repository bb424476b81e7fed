"""The examples that tests hold: literal inputs with the values expected for them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import assertions, cases, literals, syntax
from handrail.proof.change import Source
from handrail.proof.literals import Values
from handrail.proof.syntax import bare, field, kinds, parts, text

_ROWS = syntax.SEQUENCES | kinds("dictionary object composite_literal struct_expression")
_ROW_MAKER = LazyPattern(r"param|of|arguments|[A-Z]\w*")
_NEGATION = LazyPattern(r"^assert not |^assert!?\(!|False|Falsy|^if [^!]*$|\.not\.")
_GIVING = kinds("return_statement yield")
_LONGEST_ROW = 400


class Example(NamedTuple):
    inputs: Values
    expected: Values
    """In a row of a table, where they cannot be told apart, the same as `inputs`."""
    calls: frozenset[str]
    source: Source
    row: int
    is_row: bool = False


def find(source: Source, rows: Sequence[int], shared: Sequence[Source] = ()) -> list[Example]:
    """The examples in the tests and tables on these rows. `shared` files may define fixtures."""
    if not source.language and not source.path.endswith(".json"):
        lines = ((row, source.lines[row]) for row in rows)
        return [_row(_cells(line), source, row) for row, line in lines]
    found: list[Example] = []
    for scope in _scopes(source, rows):
        found += _asserted(source, scope, tuple(shared))
    for node in syntax.walk(source.root, rows):
        found += _rows_at(node, source, rows)
    return found


@lru_cache(maxsize=2048)
def _asserted(source: Source, scope: Node, shared: tuple[Source, ...]) -> list[Example]:
    return list(map(_Tracer(source, scope, shared).example, assertions.within(scope)))


def _scopes(source: Source, rows: Sequence[int]) -> Iterator[Node]:
    """The innermost tests on these rows; the whole file if it asserts outside any function."""
    is_script = source.language in ("javascript", "typescript", "tsx")
    end, outside = -1, set(rows)
    for node in syntax.walk(source.root, rows):
        if node.type in syntax.FUNCTIONS and node.start_byte >= end:
            call = node.parent and node.parent.parent
            if is_script and call and re.match(rb"(describe|suite|context)\b", call.text or b""):
                continue
            end = node.end_byte
            outside.difference_update(range(syntax.row(node), node.end_point[0] + 1))
            yield node
    if source.language and any(re.match(r"assert|expect", source.lines[row]) for row in outside):
        yield source.root


def _row(values: Values, source: Source, row: int) -> Example:
    return Example(values, values, frozenset(), source, row, is_row=True)


def _cells(line: str) -> Values:
    return tuple(cell.strip(" '\"${}") for cell in re.split(r"[,|\t;]|[-=]>", line))


def table_rows(node: Node) -> list[Node]:
    """The rows, if the node is a table of cases."""
    if node.type in syntax.SEQUENCES or node.type in ("dictionary", "object"):
        entries = list(map(bare, parts(node)))
    elif node.type in syntax.CALLS and syntax.called_name(node) in ("of", "asList"):
        entries = syntax.arguments(node)
    else:
        return []
    return [
        entry
        for entry in entries
        if entry.type in _ROWS
        or entry.type in syntax.PAIRS
        or (entry.type in syntax.CALLS and _ROW_MAKER.fullmatch(syntax.called_name(entry)))
    ]


def _rows_at(node: Node, source: Source, rows: Sequence[int]) -> Iterator[Example]:
    entries = table_rows(node)
    if node.type == "expression_statement" and (call := bare(node)).type in syntax.CALLS:
        if not re.search(rb"=>|function|func\(|->", call.text or b""):
            entries = [call]  # a helper, such as `check("input", "output")`
    elif node.type == "attribute_item" and re.match(r"#\[(test_)?case", text(node)):
        entries = [node]
    elif (
        node.type == "annotation" and "CsvSource" in text(node)
    ) or node.type == "template_string":
        for offset, line in enumerate(text(node).split("\n")):
            for cells in re.findall(r'"([^"]*,[^"]*)"', line) or [line] * (
                "|" in line or "," in line
            ):
                yield _row(_cells(cells), source, syntax.row(node) + offset)
    for entry in (each for each in entries if syntax.touches(each, rows)):
        if entry.end_byte - entry.start_byte > 20 * _LONGEST_ROW or assertions.is_assertion(entry):
            continue
        values = tuple(_scalars(entry, source))
        if entry.type == "pair" and (key := literals.scalar(parts(entry)[0], source)):
            values = (key, *values)
        if len(values) in range(1 if entry.type in syntax.CALLS else 2, _LONGEST_ROW):
            yield _row(values, source, syntax.row(entry))


def _scalars(node: Node, source: Source) -> Iterator[str]:
    if (value := literals.scalar(node, source)) is not None:
        yield value
    elif node.type == "identifier" and text(node).isupper():
        yield from literals.constant(node, source) or ()
    else:
        for child in parts(node)[-1:] if node.type == "pair" else parts(node):
            yield from _scalars(child, source)


def _own_field(node: Node, source: Source) -> Node | None:
    """What a test's set-up assigned to `self.name`."""
    match = node.type in syntax.MEMBERS and re.fullmatch(r"(?:self|this)\.(\w+)", text(node))
    return literals.definition(source, match[1]) if match else None


class _Tracer:
    """Follows an assertion's names back through its test, to the literals that feed it."""

    def __init__(self, source: Source, scope: Node, shared: Sequence[Source]) -> None:
        self.source, self.scope, self.shared = source, scope, shared
        self.bindings: dict[str, list[tuple[Node, bool]]] = {}
        """For each name, what was assigned to it (True) and the calls that were made on it."""
        for node in syntax.walk(scope):
            if node.type in syntax.BINDINGS or node.type in syntax.LOOPS:
                sides = syntax.bound(node)
                # A loop over a table of cases would mix them up, and each is read as a row.
                if sides and not (node.type in syntax.LOOPS and self.is_table(sides[1])):
                    for name in syntax.NAME.findall(text(sides[0])):
                        self.bindings.setdefault(name, []).append((sides[1], True))
            elif node.type == "expression_statement" and (call := bare(node)).type in syntax.CALLS:
                owner = syntax.receiver(call)
                if owner and not assertions.is_assertion(call) and text(owner) not in ("t", "self"):
                    self.bindings.setdefault(text(owner), []).append((call, False))
        self.inputs: list[str] = []
        self.expected: list[str] = []
        self.calls: set[str] = set()
        self.seen: set[tuple[int, bool]] = set()

    def is_table(self, node: Node) -> bool:
        values = [bare(origin) for origin, _ in self.origins(node, self.source)] or [node]
        return any(table_rows(field(value, "body") or value) for value in values)

    def example(self, assertion: Node) -> Example:
        self.inputs, self.expected, self.calls, self.seen = [], [], set(), set()
        for node in assertions.claim(assertion):
            self.trace(node, self.source, is_input=False)
        if not self.expected:
            self.expected = ["false" if _NEGATION.search(assertions.wording(assertion)) else "true"]
        inputs, expected = tuple(self.inputs), tuple(self.expected)
        return Example(inputs, expected, frozenset(self.calls), self.source, syntax.row(assertion))

    def trace(self, node: Node, source: Source, *, is_input: bool) -> None:
        if (node.id, is_input) in self.seen or len(self.seen) > 5000:
            return
        self.seen.add((node.id, is_input))
        if (value := literals.scalar(node, source)) is not None:
            (self.inputs if is_input else self.expected).append(value)
        elif node.type == "identifier":
            for origin, home in self.origins(node, source):
                self.trace(origin, home, is_input=is_input)
        elif node.type in syntax.CALLS and node.type != "macro_invocation":
            self.call(node, source, is_input=is_input)
        elif assigned := _own_field(node, source):
            self.trace(assigned, source, is_input=is_input)
        elif node.type in syntax.MEMBERS and parts(node):
            self.calls.add(text(parts(node)[-1]))
            self.trace(parts(node)[0], source, is_input=is_input or self.is_built(parts(node)[0]))
        else:
            for child in parts(node)[-1:] if node.type in syntax.PAIRS else parts(node):
                self.trace(child, source, is_input=is_input)

    def is_built(self, node: Node) -> bool:
        """Whether the node is an object that the test constructed, whose arguments are inputs."""
        origins = [origin for origin, _ in self.origins(node, self.source)]
        origins = origins or [_own_field(node, self.source) or node]
        return any(bare(origin).type in syntax.CALLS for origin in origins)

    def call(self, node: Node, source: Source, *, is_input: bool) -> None:
        name = syntax.called_name(node)
        asserts = assertions.is_assertion(node) or bool(re.search("[eE]qual|^[aA]bs$", name))
        is_go_function = source.language == "go" and name[:1].isupper()
        wraps = asserts or (literals.is_constructor(node) and not is_go_function)
        self.calls.add(name)
        if owner := syntax.receiver(node):
            self.trace(owner, source, is_input=is_input or (not asserts and self.is_built(owner)))
        for argument in syntax.arguments(node):
            self.trace(argument, source, is_input=is_input or not wraps)

    def origins(self, use: Node, source: Source) -> list[tuple[Node, Source]]:
        if use.type != "identifier":
            return []
        name, found = text(use), list[tuple[Node, Source]]()
        for node, assigns in self.bindings.get(name, ()) if source is self.source else ():
            if node.end_byte <= use.start_byte:
                found = [(node, source)] if assigns else [*found, (node, source)]
        if found:
            return found
        if name in syntax.NAME.findall(text(field(self.scope, "parameters"))):
            return self.parameter(name)
        for home in (source, *self.shared):
            if value := literals.definition(home, name):
                return [(value, home)]
        return []

    def parameter(self, name: str) -> list[tuple[Node, Source]]:
        """What a fixture of that name returns, or the single column of values that feeds it."""
        for home in (self.source, *self.shared):
            if (start := home.data.find(f"def {name}(".encode())) >= 0:
                keyword = home.root.descendant_for_byte_range(start, start + 1)
                nodes = syntax.walk(keyword.parent) if keyword and keyword.parent else ()
                return [(node, home) for node in nodes if node.type in _GIVING]
        marks = cases.marks(self.scope)
        heads = (syntax.walk(mark, stop=syntax.SEQUENCES) for mark in marks)
        columns = [node for head in heads for node in head if node.type in syntax.SEQUENCES]
        is_column = len(columns) == 1 and not table_rows(columns[0])
        return [(columns[0], self.source)] if is_column else []
