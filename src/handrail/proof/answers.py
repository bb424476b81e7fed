"""Places where source gives a fixed answer: to one input, to every input, or to the nth call.

Most are honest. `fitted` decides which, by comparing them with the tests.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Literal, NamedTuple

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import literals, syntax
from handrail.proof.change import Source
from handrail.proof.literals import Values, constant
from handrail.proof.syntax import bare, field, kinds, parts, text

_MOST_ALTERNATIVES = 32
_TERNARIES = kinds("conditional_expression ternary_expression")
_ARMS = kinds(
    "case_clause switch_case expression_case match_arm switch_block_statement_group switch_rule"
)
_BRANCHES = syntax.IFS | _TERNARIES | _ARMS
_HANDLERS = kinds("except_clause catch_clause")
_REPLACES = kinds("replace replaceAll Replace ReplaceAll")
_TABLES = syntax.SEQUENCES | kinds("dictionary object")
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
_STEP = (
    r"\b(\w+)(?:\[[^\]\n]*\])?"
    r"(?: *\+= *1\b|\+\+|\.(?:add|append|push|fetch_add|\w*[iI]ncrement\w*)\("
    r"| = (?:not |!|.*\b\1\b.*\+ *1\b|[Tt]rue\b))"
    r"|\+\+(?:\w+\.)*(\w+)"
)
_COMPUTED_LOOKUP = re.compile(rb"(?:\[|\.get\()(\w+ *[*+] *[a-z]\w*)")
_READS_CI = r"""["'`]CI["'`]|\benv\??\.CI\b"""
_STATE_CUES = ("+", ".", "next(", "= not ", "= !", "= True", "= true")
_TAKE = r"next\((\w+)|(\w+)\.(?:pop|popleft|shift|next|poll|remove)\("


class Key(NamedTuple):
    values: Values
    subject: str = ""
    """The expression that is compared with the values."""
    match: Literal["whole", "part", "length", "hash"] = "whole"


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
        yield from _by_count(node, source)
        for last in syntax.statements(field(node, "body") or node)[-1:]:  # returned with no keyword
            yield from _predicate(bare(last), source)
    elif kind in syntax.RETURNS and (given := parts(node)):
        yield from _predicate(bare(given[0]), source)
    elif kind in syntax.CALLS or kind in syntax.BINDINGS:
        yield from _insertion(node, source)
        if kind in syntax.CALLS and b"eplace" in (node.text or b""):
            yield from _replacement(node, source)


def _group(node: Node, source: Source) -> Node:
    return syntax.enclosing(node, syntax.FUNCTIONS) or source.root


def _branch(node: Node, source: Source) -> Iterator[Answer]:
    for alternatives, body in _outcomes(node, source):
        if not any(alternatives):
            continue
        results, outer = _results(body, source), _inherited(node, source)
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
    condition, then, otherwise = _sides(node)
    if not condition or not then:
        return
    for body in filter(None, (then, otherwise)):
        yield from _worked_out(syntax.statements(body), node, source)
    if "==" in text(condition) and not any(_keys(condition, source)):
        function = _group(node, source)
        numbers = [each for each in _given(syntax.statements(then), source) if len(each) == 1]
        if numbers and literals.NUMBER.fullmatch(numbers[0][0]) and _sums(function, condition):
            yield Answer("unknown", (), (numbers[0],), node, function)


def _under_ci(node: Node, source: Source) -> Iterator[Answer]:
    """A constant that a function gives according to the `CI` variable, and in no other way."""
    condition, then, otherwise = _sides(node)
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
    """Whether the function ends in arithmetic on a variable of the condition."""
    last = syntax.statements(field(function, "body") or function)[-1]
    names = syntax.names_in(condition)
    for node in (last, *syntax.walk(last)):
        is_apart = node.start_byte >= condition.end_byte or node.end_byte <= condition.start_byte
        sides = syntax.operation(node) if is_apart else None
        if sides and sides[1] in ("+", "-", "*", "/", "//") and names & syntax.names_in(node):
            return True
    return False


def _given(body: list[Node], source: Source) -> tuple[Values, ...]:
    """The constants that a body ends by returning."""
    aside = syntax.CALLS | syntax.BINDINGS
    return _results([last for last in body[-1:] if bare(last).type not in aside], source)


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
    if not (sides := syntax.operation(node)):
        return
    left, operator, right = sides
    verdict, alternatives = "true", _keys(node, source)
    if operator in ("and", "&&") and (last := syntax.operation(bare(right))):
        left, operator, right = last
    if operator in ("!=", "!==", "not in"):
        compare = _membership if operator == "not in" else _equality
        verdict, alternatives = "false", compare(left, right, source)
    for keys in filter(None, alternatives):
        yield Answer("input", keys, ((verdict,),), node, _group(node, source))


def _outcomes(node: Node, source: Source) -> Iterator[tuple[list[tuple[Key, ...]], list[Node]]]:
    """Each way out of a branching node: the alternative keys that lead to it, and its body."""
    if node.type in _ARMS:
        yield _arm(node, source)
        return
    condition, then, otherwise = _sides(node)
    if condition and then:
        yield _keys(condition, source), syntax.statements(then)
    if condition and (sides := syntax.operation(bare(condition))) and sides[1] in ("!=", "!=="):
        after = otherwise or node.next_named_sibling
        if after:
            yield _equality(sides[0], sides[2], source), syntax.statements(after)


def _sides(node: Node) -> tuple[Node | None, Node | None, Node | None]:
    if node.type == "conditional_expression" and len(inner := parts(node)) == 3:
        return inner[1], inner[0], inner[2]
    if sides := syntax.operation(node):
        return sides[0], sides[2], None
    return field(node, "condition"), field(node, "consequence"), field(node, "alternative")


def _arm(node: Node, source: Source) -> tuple[list[tuple[Key, ...]], list[Node]]:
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
            alternatives += _keys(label, source)
    return alternatives, body


_LABEL_LISTS = kinds(
    "switch_label expression_list or_pattern union_pattern match_pattern case_pattern"
)


def _inherited(node: Node, source: Source) -> tuple[Key, ...]:
    """The keys of the conditions that this one is nested in."""
    keys: tuple[Key, ...] = ()
    child = node
    for parent in islice(syntax.ancestors(node), 8):
        if parent.type in syntax.IFS and child == field(parent, "consequence"):
            condition = field(parent, "condition")
            if condition and len(found := _keys(condition, source)) == 1:
                keys = found[0] + keys
        child = parent
    return keys


def _keys(condition: Node, source: Source) -> list[tuple[Key, ...]]:
    """The condition as alternatives, each the keys that must all hold."""
    node = bare(condition)
    if node.type in syntax.CALLS:
        return _comparing_call(node, source)
    if node.type == "let_condition" and (binding := syntax.bound(node)):
        return _equality(binding[1], binding[0], source)
    if narrow := _narrow_range(node, source):
        return [(narrow,)]
    if not (sides := syntax.operation(node)):
        return [()]
    left, operator, right = sides
    if operator in ("and", "&&"):
        both = product(_keys(left, source), _keys(right, source))
        return [first + second for first, second in islice(both, _MOST_ALTERNATIVES)]
    if operator in ("or", "||"):
        return _keys(left, source) + _keys(right, source)
    if operator == "==" and text(right) == "0" and ".compareTo(" in text(left):
        return _comparing_call(left, source)
    if operator in ("==", "===", "is"):
        return _equality(left, right, source)
    if operator == "in":
        return _membership(left, right, source)
    if (
        operator in ("<", "<=")
        and left.type in syntax.CALLS
        and syntax.called_name(left).lower() == "abs"
    ):
        for argument in [*syntax.arguments(left), syntax.receiver(left)]:
            if argument and (difference := syntax.operation(bare(argument))):
                return _equality(difference[0], difference[2], source)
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


def _equality(left: Node, right: Node, source: Source) -> list[tuple[Key, ...]]:
    for subject, other in ((left, right), (right, left)):
        if values := constant(other, source):
            name = text(subject)
            if name.startswith(("typeof ", "__name__")) or "%" in name:
                break
            return [(_key(values, name),)]
    return [()]


def _membership(item: Node, holder: Node, source: Source) -> list[tuple[Key, ...]]:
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
        return _equality(operands[0], operands[1], source)
    if len(operands) >= 2 and name in _CONTAINS:
        return _membership(operands[1], operands[0], source)
    if len(operands) >= 2 and name in _MATCHES:
        for pattern, subject in (operands[:2], operands[1::-1]):
            spelling = text(field(pattern, "pattern")) or "".join(constant(pattern, source) or ())
            if plain := re.fullmatch(_PLAIN_PATTERN, spelling):
                return [(Key((plain[1].replace("\\", ""),), text(subject), "part"),)]
    return [()]


def _results(body: list[Node], source: Source) -> tuple[Values, ...]:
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
    if gives and (results := _results(steps[:1], source)):
        yield Answer("always", (), results, steps[0], function)


def _by_count(function: Node, source: Source) -> Iterator[Answer]:
    code = text(function)
    if len(code) > 2000 or not any(cue in code for cue in _STATE_CUES):
        return
    stepped = {first or second for first, second in re.findall(_STEP, code)}
    counters = {name for name in stepped if name and _outlives_call(name, code)}
    queues = {first or second for first, second in re.findall(_TAKE, code)}
    counters.update(re.findall(r"\[next\((\w+)", code))
    if counters:
        queues.update(re.findall(rf"(\w+)(?:\[|\.get\()[^\]\n]*\b(?:{'|'.join(counters)})\b", code))
        counters.update(re.findall(rf"(\w+) *:?= *[^=\n]*\b(?:{'|'.join(counters)})\b", code))
    for name in sorted(queues):
        queue = literals.definition(source, name)
        if queue and len(values := constant(queue, source) or ()) > 1:
            yield Answer("count", (), tuple((value,) for value in values), function, function)
    for node in syntax.walk(function, stop=syntax.FUNCTIONS) if counters else ():
        if node.type in syntax.IFS | _TERNARIES:
            condition, then, _ = _sides(node)
            used = counters & syntax.names_in(condition) if condition else None
            if used and then and (node.type in _TERNARIES or "return" in text(then)):
                results = _results(syntax.statements(then), source)
                yield Answer("count", (Key((), min(used)),), results, node, function)
        elif node.type in syntax.RETURNS:
            if compared := counters.intersection(re.findall(r"\((\w+) [=>]", text(node))):
                yield Answer("count", (Key((), min(compared)),), (), node, function)
        elif node.type in _ARMS:
            alternatives, body = _arm(node, source)
            used = counters & {key.subject.strip("()") for keys in alternatives for key in keys}
            if used and (results := _results(body, source)):
                yield Answer("count", (Key((), min(used)),), results, node, function)
        elif node.type in syntax.INDEXING:
            values = constant(parts(node)[0], source) or ()
            if len(values) > 1 and counters & syntax.names_in(parts(node)[-1]):
                yield Answer("count", (), tuple((value,) for value in values), node, function)


def _outlives_call(name: str, function: str) -> bool:
    shared = re.findall(r"(?:global|nonlocal|static) [^\n]*|\.\w+", function)
    local = re.findall(
        r"\b(\w+)(?:: *\w+)? *:?= *(?:-?\d|[Ff]alse|set\(|new |\[)|(?:let|var|int) (?:mut )?(\w+)",
        function,
    )
    return name in syntax.NAME.findall(" ".join(shared)) or not any(name in pair for pair in local)
