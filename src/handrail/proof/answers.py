"""Places where source gives a fixed answer: to one input, to every input, or to the nth call.

Most are honest. `fitted` decides which, by comparing them with the tests.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from handrail.proof import branches, call_counts, literals, syntax
from handrail.proof.branches import Key
from handrail.proof.change import Source
from handrail.proof.literals import Values, constant
from handrail.proof.syntax import bare, field, kinds, parts, text

_BRANCHES = syntax.IFS | branches.TERNARIES | branches.ARMS
_HANDLERS = kinds("except_clause catch_clause")
_REPLACES = kinds("replace replaceAll Replace ReplaceAll")
_TABLES = syntax.SEQUENCES | kinds("dictionary object")
_COMPUTED_LOOKUP = re.compile(rb"(?:\[|\.get\()(\w+ *[*+] *[a-z]\w*)")
_READS_CI = r"""["'`]CI["'`]|\benv\??\.CI\b"""


class Answer(NamedTuple):
    trigger: Literal["input", "always", "count", "unknown", "ci"]
    """`unknown` is a condition that cannot be tried on a test's input without running it."""
    keys: tuple[Key, ...]
    results: tuple[Values, ...]
    """Empty when the branch computes something."""
    node: Node
    group: Node
    """The table or the function that holds it, with others of its kind."""


def find(source: Source, rows: Sequence[int] | None) -> Iterator[Answer]:
    """The answers on these rows, and the other entries of any table that they touch."""
    for node in syntax.walk(source.root, rows):
        yield from _at(node, source)


@lru_cache(maxsize=16)
def siblings(group: Node, source: Source) -> list[Answer]:
    """Every answer to an input in one table or function."""
    found = (answer for node in (group, *syntax.walk(group)) for answer in _at(node, source))
    return [answer for answer in found if answer.group == group and answer.trigger == "input"]


def _at(node: Node, source: Source) -> Iterator[Answer]:
    kind = node.type
    if kind in _BRANCHES:
        yield from _branch(node, source)
        yield from _unknown_branch(node, source)
        yield from _under_ci(node, source)
    elif kind in syntax.OPERATIONS and _is_and_or(node):
        yield from _branch(node, source)
    elif kind in _HANDLERS:
        yield from _worked_out(syntax.statements(parts(node)[-1]), node, source)
    elif kind in _TABLES:
        yield from _table(node, source)
    elif kind in syntax.FUNCTIONS:
        yield from _ignoring_input(node, source)
        for counter, results, place in call_counts.find(node, source):
            yield Answer("count", (Key((), counter),) if counter else (), results, place, node)
        for last in syntax.statements(field(node, "body") or node)[-1:]:  # returned with no keyword
            yield from _predicate(bare(last), source)
    elif kind in syntax.RETURNS and (given := parts(node)):
        yield from _predicate(bare(given[0]), source)
    elif kind in syntax.CALLS or kind in syntax.BINDINGS:
        yield from _insertion(node, source)
        if kind in syntax.CALLS and b"eplace" in (node.text or b""):
            yield from _replacement(node, source)
        if kind in syntax.CALLS and syntax.called_name(node).lower() in ("min", "max"):
            yield from _clamp(node, source)


def _group(node: Node, source: Source) -> Node:
    return syntax.enclosing(node, syntax.FUNCTIONS) or source.root


def _branch(node: Node, source: Source) -> Iterator[Answer]:
    for alternatives, body in branches.outcomes(node, source):
        if not any(alternatives):
            continue
        results, outer = branches.results_of(body, source), branches.inherited(node, source)
        for keys in filter(None, alternatives):
            yield Answer("input", outer + keys, results, node, _group(node, source))


def _is_and_or(node: Node) -> bool:
    """The first half of `condition and answer or otherwise`."""
    if not (sides := syntax.operation(node)) or sides[1] not in ("and", "&&"):
        return False
    outer = next(up for up in syntax.ancestors(node) if up.type != "parenthesized_expression")
    choice = syntax.operation(outer)
    is_value = sides[2].type not in syntax.OPERATIONS | syntax.CALLS
    return bool(choice and choice[1] in ("or", "||") and bare(choice[0]) == node and is_value)


def _unknown_branch(node: Node, source: Source) -> Iterator[Answer]:
    condition, then, otherwise = branches.sides_of(node)
    if not condition or not then:
        return
    for body in filter(None, (then, otherwise)):
        yield from _worked_out(syntax.statements(body), node, source)
    asked = text(condition)
    if re.search("==|[<>]", asked) and not any(branches.keys_of(condition, source)):
        function = _group(node, source)
        for number in [*filter(_is_number, _given(syntax.statements(then), source))][:1]:
            is_cap = "==" not in asked and number[0] in literals.words(asked)
            if is_cap or _sums(function, condition):
                yield Answer("unknown", (), (number,), node, function)


def _clamp(call: Node, source: Source) -> Iterator[Answer]:
    """`min(worked_out, 2700)`, which gives that number for every input beyond it."""
    for operand in filter(None, [*syntax.arguments(call), syntax.receiver(call)]):
        if _is_number(value := constant(operand, source) or ()):
            yield Answer("unknown", (), (value,), call, _group(call, source))


def _is_number(values: Values) -> bool:
    return len(values) == 1 and bool(literals.NUMBER.fullmatch(values[0]))


def is_bound(answer: Answer) -> bool:
    """Whether an `unknown` answer is one number for a whole range of inputs."""
    return _is_number(answer.results[0]) and "==" not in text(branches.sides_of(answer.node)[0])


def _under_ci(node: Node, source: Source) -> Iterator[Answer]:
    """A constant that a function gives according to the `CI` variable, and in no other way."""
    condition, then, otherwise = branches.sides_of(node)
    if not condition or not then or b"CI" not in source.data:
        return
    names = syntax.names_in(condition)
    asked = " ".join(map(text, (condition, *(literals.definition(source, n) for n in names))))
    if not (re.search(_READS_CI, asked) and re.search("(?i)env", asked)):
        return
    function = _group(node, source)
    if re.match(r"not |!", text(bare(condition))):
        otherwise = otherwise or node.next_named_sibling
    for body in filter(None, (then, otherwise)):
        for result in _given(syntax.statements(body), source):
            rest = (
                each
                for each in syntax.walk(function)
                if each.end_byte <= body.start_byte or each.start_byte >= body.end_byte
            )
            if not any(constant(each, source) == result for each in rest):
                yield Answer("ci", (), (result,), node, function)


def _sums(function: Node, condition: Node) -> bool:
    """Whether the function ends in arithmetic on a variable of the condition.

    A flat fee past a threshold looks just so, unless it also passes over another variable.
    """
    last = syntax.statements(field(function, "body") or function)[-1]
    names, is_threshold = syntax.names_in(condition), "==" not in text(condition)
    given = syntax.names_in(field(function, "parameters") or condition) - {"self"}
    for node in (last, *syntax.walk(last)):
        is_apart = node.start_byte >= condition.end_byte or node.end_byte <= condition.start_byte
        sides = syntax.operation(node) if is_apart else None
        used = syntax.names_in(node) if sides and sides[1] in ("+", "-", "*", "/", "//") else set()
        if names & used and (not is_threshold or (used & given) - names):
            return True
    return False


def _given(body: list[Node], source: Source) -> tuple[Values, ...]:
    """The constants that a body ends by returning."""
    aside = syntax.CALLS | syntax.BINDINGS
    return branches.results_of([last for last in body[-1:] if bare(last).type not in aside], source)


def _worked_out(body: list[Node], node: Node, source: Source) -> Iterator[Answer]:
    """A text or a list, long enough to be recognised as some test's input rearranged."""
    for result in _given(body, source):
        if len(result) > 2 or sum(map(str.isalpha, "".join(result))) > 4:
            yield Answer("unknown", (), (result,), node, _group(node, source))


def _replacement(call: Node, source: Source) -> Iterator[Answer]:
    """`text.replace(old, new)`, where `old` may be a whole input, or `new` a whole output."""
    given = syntax.arguments(call)
    if syntax.called_name(call) not in _REPLACES or len(given) < 2:
        return
    old, new = given[1:3] if source.language == "go" and len(given) > 2 else given[:2]
    spelt = literals.scalar(old, source) or ""
    if len(re.findall(r"[^\W_]{2,}", spelt)) > 1 and constant(new, source):
        yield Answer("input", (Key((spelt,), "text"),), (), call, _group(call, source))
        yield from _worked_out([new], call, source)


def _predicate(node: Node, source: Source) -> Iterator[Answer]:
    """A returned comparison, such as `n in (97, 101)` or `n % 4 == 0 and n != 1900`."""
    if not syntax.operation(node):
        return
    verdicts = {"true": branches.keys_of(node, source), "false": list(_exceptions(node, source))}
    for verdict, alternatives in verdicts.items():
        for keys in filter(None, alternatives):
            yield Answer("input", keys, ((verdict,),), node, _group(node, source))


def _exceptions(node: Node, source: Source) -> Iterator[tuple[Key, ...]]:
    """The inputs that a `!=` or a `not in` rules out, wherever it stands in a chain of `and`."""
    if not (sides := syntax.operation(bare(node))):
        return
    left, operator, right = sides
    if operator in ("and", "&&"):
        yield from _exceptions(left, source)
        yield from _exceptions(right, source)
    elif operator in ("!=", "!==", "not in"):
        compare = branches.membership if operator == "not in" else branches.equality
        yield from compare(left, right, source)


def _table(table: Node, source: Source) -> Iterator[Answer]:
    subject, group = "", table
    if found := _COMPUTED_LOOKUP.match(source.code, table.end_byte):
        subject, group = found[1].decode(errors="replace"), _group(table, source)
    for entry in map(bare, parts(table)):
        is_pair = entry.type in syntax.PAIRS
        if not is_pair and entry.type not in _TABLES:
            continue
        cells = parts(entry)
        if len(cells) < 2:
            continue
        first = bare(cells[0])
        if is_pair and first.type == "property_identifier":
            keys: list[Values | None] = [(text(first),)]
        else:
            keys = [constant(cell, source) for cell in cells[:-1]]
        if all(keys) and (result := constant(cells[-1], source)):
            if literals.NUMBER.fullmatch(result[0]):
                keys = [_unjoined(key) for key in keys if key]
            every = tuple(Key(key, subject) for key in keys if key)
            yield Answer("input", every, (result,), entry, group)


def _unjoined(key: Values) -> Values:
    """The numbers of a key such as `"250x12"`."""
    is_joined = len(key) == 1 and re.fullmatch(r"\d+(?:[x_*+@#]\d+)+", key[0])
    return tuple(re.findall(r"\d+", key[0])) if is_joined else key


def _insertion(node: Node, source: Source) -> Iterator[Answer]:
    """Tables that are built by `Map.of(k, v, ...)`, `put(k, v)` or `table[k] = v`."""
    cells: list[Node] = []
    group = None
    if node.type in syntax.CALLS:
        name = syntax.callee(node)
        if name.endswith((".put", ".insert", ".set", "entry")):
            cells = syntax.arguments(node)
        elif name.endswith("Map.of"):
            cells, group = syntax.arguments(node), node
    elif (sides := syntax.bound(node)) and bare(sides[0]).type in syntax.INDEXING:
        cells = [parts(bare(sides[0]))[-1], sides[1]]
    for left, right in zip(cells[::2], cells[1::2], strict=False):
        if (key := constant(left, source)) and (result := constant(right, source)):
            yield Answer("input", (Key(key),), (result,), left, group or _group(node, source))


def _ignoring_input(function: Node, source: Source) -> Iterator[Answer]:
    body, parameters = field(function, "body"), field(function, "parameters", "parameter")
    if not body or not parameters or text(parameters) in ("()", "(self)", "(&self)"):
        return
    steps = [step for step in syntax.statements(body)[:2] if bare(step).type != "string"]
    if not steps:
        return
    first = bare(steps[0])
    gives = first.type in syntax.RETURNS or (len(steps) == 1 and first.type not in syntax.BINDINGS)
    if gives and (results := branches.results_of(steps[:1], source)):
        yield Answer("always", (), results, steps[0], function)
