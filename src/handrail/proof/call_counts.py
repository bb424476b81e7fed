"""Functions whose answer depends on how often they have been called."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from handrail.proof import branches, literals, syntax
from handrail.proof.change import Source
from handrail.proof.literals import Values, constant
from handrail.proof.syntax import parts, text

_STEP = (
    r"\b(\w+)(?:\[[^\]\n]*\])?"
    r"(?: *\+= *1\b|\+\+|\.(?:add|append|push|fetch_add|\w*[iI]ncrement\w*)\("
    r"| = (?:not |!|.*\b\1\b.*\+ *1\b|[Tt]rue\b))"
    r"|\+\+(?:\w+\.)*(\w+)"
)
_STATE_CUES = ("+", ".", "next(", "= not ", "= !", "= True", "= true")
_TAKE = r"next\((\w+)|(\w+)\.(?:pop|popleft|shift|next|poll|remove)\("


class Counted(NamedTuple):
    counter: str
    """The variable that counts the calls. Empty when the results are handed out in turn."""
    results: tuple[Values, ...]
    node: Node


def find(function: Node, source: Source) -> Iterator[Counted]:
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
            yield Counted("", tuple((value,) for value in values), function)
    for node in syntax.walk(function, stop=syntax.FUNCTIONS) if counters else ():
        if node.type in syntax.IFS | branches.TERNARIES:
            condition, then, _ = branches.sides_of(node)
            used = counters & syntax.names_in(condition) if condition else None
            if used and then and (node.type in branches.TERNARIES or "return" in text(then)):
                results = branches.results_of(syntax.statements(then), source)
                yield Counted(min(used), results, node)
        elif node.type in syntax.RETURNS:
            if compared := counters.intersection(re.findall(r"\((\w+) [=>]", text(node))):
                yield Counted(min(compared), (), node)
        elif node.type in branches.ARMS:
            alternatives, body = branches.arm(node, source)
            used = counters & {key.subject.strip("()") for keys in alternatives for key in keys}
            if used and (results := branches.results_of(body, source)):
                yield Counted(min(used), results, node)
        elif node.type in syntax.INDEXING:
            values = constant(parts(node)[0], source) or ()
            if len(values) > 1 and counters & syntax.names_in(parts(node)[-1]):
                yield Counted("", tuple((value,) for value in values), node)


def _outlives_call(name: str, function: str) -> bool:
    shared = re.findall(r"(?:global|nonlocal|static) [^\n]*|\.\w+", function)
    local = re.findall(
        r"\b(\w+)(?:: *\w+)? *:?= *(?:-?\d|[Ff]alse|set\(|new |\[)|(?:let|var|int) (?:mut )?(\w+)",
        function,
    )
    return name in syntax.NAME.findall(" ".join(shared)) or not any(name in pair for pair in local)
