"""How a file uses a table, and how a function uses its input."""

from __future__ import annotations

import re

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.change import Source
from handrail.proof.syntax import field, kinds, text

_COMPLAINTS = kinds("raise_statement throw_statement macro_invocation")
_CALL_PARTS = syntax.MEMBERS | kinds("argument_list arguments method_invocation")
_SELECTING = LazyPattern(
    r"(?i)^(get|has|contains|includes|equal|as_str|strip|trim)|lower|upper|err"
)
_ARITHMETIC = kinds("+ - * / // % ** >> & < > <= >=")


def of_table(table: Node, source: Source) -> list[tuple[Node, str]]:
    """Each function that uses the table, with what it looks up there, if anything."""
    binding = syntax.enclosing(table, syntax.BINDINGS)
    names = syntax.NAME.findall(text(field(binding, "left", "name", "pattern"))) if binding else []
    places = [table]
    if names and names[-1].isascii():
        places += source.nodes_at(rf"{names[-1]}\b")
    found = []
    for node in places:
        if function := syntax.enclosing(node, syntax.FUNCTIONS):
            tail = source.code[node.end_byte : node.end_byte + 80].decode(errors="replace")
            key = re.match(r"(?:\[|\.get\w*\()&?([^\n\],)]+)", tail)
            found.append((function, key[1] if key else ""))
    return found


def computes_with(function: Node, names: set[str]) -> bool:
    """Whether the function works on these variables, beyond comparing them and looking them up."""
    nodes = syntax.walk(field(function, "body") or function, stop=_COMPLAINTS)
    uses = (node for node in nodes if node.type == "identifier" and text(node) in names)
    return any(node.parent and _is_operand(node, node.parent) for node in uses)


def _is_operand(node: Node, parent: Node) -> bool:
    if sides := syntax.operation(parent):
        return sides[1] in _ARITHMETIC
    if parent.type in syntax.LOOPS | syntax.INDEXING:
        return node == field(parent, "right", "value", "object", "operand")
    if parent.type in _CALL_PARTS and (call := syntax.enclosing(node, syntax.CALLS)):
        return not _SELECTING.search(syntax.called_name(call))
    return parent.type in ("interpolation", "template_substitution", "spread_element")
