"""A branch in source, read as the constants that lead into it and the constants that it gives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Literal, NamedTuple

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import literals, syntax
from handrail.proof.change import Source
from handrail.proof.literals import Values, constant
from handrail.proof.syntax import bare, field, kinds, parts, text

_MOST_ALTERNATIVES = 32
TERNARIES = kinds("conditional_expression ternary_expression")
ARMS = kinds(
    "case_clause switch_case expression_case match_arm switch_block_statement_group switch_rule"
)
_LABEL_LISTS = kinds(
    "switch_label expression_list or_pattern union_pattern match_pattern case_pattern"
)
_EQUALS = kinds(
    "equals equalsIgnoreCase contentEquals deepEquals Equal DeepEqual EqualFold eq isEqual"
    " isDeepStrictEqual array_equal isclose allclose compareTo"
)
_CONTAINS = kinds(
    "includes contains Contains has startswith endswith startsWith endsWith starts_with ends_with"
    " HasPrefix HasSuffix"
)
_MATCHES = kinds("test match fullmatch search matches")
_OUTPUT = LazyPattern(r"(?i)f?print(ln|f)?|log|write(ln|string)?|append|push|add|send|json|resolve")
_LENGTH = LazyPattern(r"len\([\w.]+\)|[\w.]+\.(length|size|len)(\(\))?")
_SLICE = r"\[[^\]]*:[^\]]*\]$|\.(?:slice|substr\w*)\("
_HASHED = r"(?i)(?:hash|digest|crc32|md5|sha\d+|checksum)\w*\("
_PLAIN_PATTERN = r"\^?((?:[\w ,:;'!@-]|\\\W){3,})\$?"


class Key(NamedTuple):
    values: Values
    subject: str = ""
    """The expression that is compared with the values."""
    match: Literal["whole", "part", "length", "hash"] = "whole"


def outcomes(node: Node, source: Source) -> Iterator[tuple[list[tuple[Key, ...]], list[Node]]]:
    """Each way out of a branching node: the alternative keys that lead to it, and its body."""
    if node.type in ARMS:
        yield arm(node, source)
        return
    condition, then, otherwise = sides_of(node)
    if condition and then:
        yield keys_of(condition, source), syntax.statements(then)
    if condition and (sides := syntax.operation(bare(condition))) and sides[1] in ("!=", "!=="):
        after = otherwise or node.next_named_sibling
        if after:
            yield equality(sides[0], sides[2], source), syntax.statements(after)


def sides_of(node: Node) -> tuple[Node | None, Node | None, Node | None]:
    if node.type == "conditional_expression" and len(inner := parts(node)) == 3:
        return inner[1], inner[0], inner[2]
    if sides := syntax.operation(node):
        return sides[0], sides[2], None
    return field(node, "condition"), field(node, "consequence"), field(node, "alternative")


def arm(node: Node, source: Source) -> tuple[list[tuple[Key, ...]], list[Node]]:
    inner = parts(node)
    labels = [part for part in inner if part.type in ("switch_label", "case_pattern")] or inner[:1]
    body = [each for part in inner[len(labels) :] for each in syntax.statements(part)]
    switch = next(
        (up for up in syntax.ancestors(node) if re.search("switch_(st|ex)|match_(st|ex)", up.type)),
        node,
    )
    subject = text(field(switch, "subject", "value", "condition"))
    if len(labels) > 1 and node.type == "case_clause":  # `case 2, 3:` is one tuple
        values = [constant(label, source) or () for label in labels]
        return [tuple(Key(value, subject) for value in values if value)], body
    alternatives: list[tuple[Key, ...]] = []
    while labels:
        label = labels.pop()
        if label.type in _LABEL_LISTS:
            labels += parts(label)
        elif value := constant(label, source):
            alternatives.append((Key(value, subject),))
        else:
            alternatives += keys_of(label, source)
    return alternatives, body


def inherited(node: Node, source: Source) -> tuple[Key, ...]:
    """The keys of the conditions that this one is nested in."""
    keys: tuple[Key, ...] = ()
    child = node
    for parent in islice(syntax.ancestors(node), 8):
        if parent.type in syntax.IFS and child == field(parent, "consequence"):
            condition = field(parent, "condition")
            if condition and len(found := keys_of(condition, source)) == 1:
                keys = found[0] + keys
        child = parent
    return keys


def keys_of(condition: Node, source: Source) -> list[tuple[Key, ...]]:
    """The condition as alternatives, each the keys that must all hold."""
    node = bare(condition)
    if node.type in syntax.CALLS:
        return _comparing_call(node, source)
    if node.type == "let_condition" and (binding := syntax.bound(node)):
        return equality(binding[1], binding[0], source)
    if narrow := _narrow_range(node, source):
        return [(narrow,)]
    if not (sides := syntax.operation(node)):
        return [()]
    left, operator, right = sides
    if operator in ("and", "&&"):
        both = product(keys_of(left, source), keys_of(right, source))
        return [first + second for first, second in islice(both, _MOST_ALTERNATIVES)]
    if operator in ("or", "||"):
        return keys_of(left, source) + keys_of(right, source)
    if operator == "==" and text(right) == "0" and ".compareTo(" in text(left):
        return _comparing_call(left, source)
    if operator in ("==", "===", "is"):
        return equality(left, right, source)
    if operator == "in":
        return membership(left, right, source)
    if (
        operator in ("<", "<=")
        and left.type in syntax.CALLS
        and syntax.called_name(left).lower() == "abs"
    ):
        for argument in [*syntax.arguments(left), syntax.receiver(left)]:
            if argument and (difference := syntax.operation(bare(argument))):
                return equality(difference[0], difference[2], source)
    return [()]


def _narrow_range(node: Node, source: Source) -> Key | None:
    """Bounds that leave room for one number, such as `9 < n < 11` or `x > 2.67 && x < 2.68`."""
    steps: list[tuple[Node, str, Node] | None] = []
    if node.type == "comparison_operator" and len(chain := node.children) == 5:
        steps = [(chain[at], chain[at + 1].type, chain[at + 2]) for at in (0, 2)]
    elif (sides := syntax.operation(node)) and sides[1] in ("and", "&&"):
        steps = [syntax.operation(bare(side)) for side in sides[::2]]
    bounds: dict[bool, tuple[str, str, bool]] = {}
    for left, operator, right in filter(None, steps):
        if operator not in ("<", "<=", ">", ">="):
            return None
        for subject, other, below in ((left, right, ">"), (right, left, "<")):
            values = constant(other, source) or ()
            if len(values) == 1 and re.fullmatch(r"-?\d{1,15}(\.\d+)?", values[0]):
                bounds[operator[0] == below] = (text(subject), values[0], "=" not in operator)
    if len(bounds) < 2 or bounds[True][0] != bounds[False][0]:
        return None
    (name, low, above), (_, high, under) = bounds[True], bounds[False]
    if "." not in low + high:
        first, last = int(low) + above, int(high) - under
        return _key((str(first),), name) if first == last else None
    is_narrow = float(high) - float(low) <= 0.02 * abs(float(low))
    return Key((low, high), name) if is_narrow else None


def _key(values: Values, subject: str, *, partly: bool = False) -> Key:
    if _LENGTH.fullmatch(subject):
        return Key(values, subject, "length")
    if "(" in subject and re.search(_HASHED, subject):
        return Key(values, subject, "hash")
    is_cut = not subject.isidentifier() and re.search(_SLICE, subject)
    return Key(values, subject, "part" if partly or is_cut else "whole")


def equality(left: Node, right: Node, source: Source) -> list[tuple[Key, ...]]:
    for subject, other in ((left, right), (right, left)):
        if values := constant(other, source):
            name = text(subject)
            is_of_the_language = "__proto__" in text(other)
            if name.startswith(("typeof ", "__name__")) or "%" in name or is_of_the_language:
                break
            return [(_key(values, name),)]
    return [()]


def membership(item: Node, holder: Node, source: Source) -> list[tuple[Key, ...]]:
    if part := constant(item, source):
        return [(_key(part, text(holder), partly=True),)]
    holder = bare(literals.definition(source, text(holder)) or holder)
    while holder.type in syntax.CALLS and len(given := syntax.arguments(holder)) == 1:
        holder = given[0]
    if holder.type not in syntax.SEQUENCES and holder.type not in syntax.CALLS:
        return [()]
    options = syntax.arguments(holder) if holder.type in syntax.CALLS else parts(holder)
    values = (constant(option, source) for option in options)
    return [(Key(value, text(item)),) for value in values if value] or [()]


def _comparing_call(call: Node, source: Source) -> list[tuple[Key, ...]]:
    name = syntax.called_name(call)
    operands = syntax.arguments(call)
    if len(operands) == 1 and (owner := syntax.receiver(call)):
        operands = [owner, *operands]
    if len(operands) >= 2 and (
        name in _EQUALS
        or (source.language == "rust" and name == "matches" and not syntax.receiver(call))
    ):
        return equality(operands[0], operands[1], source)
    if len(operands) >= 2 and name in _CONTAINS:
        return membership(operands[1], operands[0], source)
    if len(operands) >= 2 and name in _MATCHES:
        for pattern, subject in (operands[:2], operands[1::-1]):
            spelling = text(field(pattern, "pattern")) or "".join(constant(pattern, source) or ())
            if plain := re.fullmatch(_PLAIN_PATTERN, spelling):
                return [(Key((plain[1].replace("\\", ""),), text(subject), "part"),)]
    return [()]


def results_of(body: list[Node], source: Source) -> tuple[Values, ...]:
    """The constants that these statements return, print or assign."""
    found = []
    for statement in body[:20]:
        node = bare(statement)
        if node.type in ("lexical_declaration", "local_variable_declaration"):
            continue
        outputs = [node]
        if node.type in syntax.RETURNS or node.type in ("yield", "yield_statement"):
            outputs = parts(node)
        elif node.type in syntax.BINDINGS and (sides := syntax.bound(node)):
            sets_a_flag = bare(sides[0]).type in syntax.MEMBERS and text(sides[1]).lower() == "true"
            outputs = [] if sets_a_flag else [sides[1]]
        elif node.type in syntax.CALLS and _OUTPUT.fullmatch(syntax.called_name(node)):
            outputs = syntax.arguments(node)
        values = [value for output in outputs for value in constant(output, source) or ()]
        if values and not re.search(r"Err\(|Error\(|Exception\(", text(node)):
            found.append(tuple(values))
    return tuple(found)
