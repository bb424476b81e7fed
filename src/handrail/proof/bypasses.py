"""Control flow in a test that keeps its assertions from running, or from failing it."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import assertions, syntax
from handrail.proof.cases import Case
from handrail.proof.syntax import field, text

_CATCHES_FAILURE = LazyPattern(
    r"except\s*:|except\b[^:]*\b(Assertion|Base)?(Error|Exception)\b"
    r"|catch\s*(\{|\(\s*\w+(:\s*\w+)?\s*\))|catch[^{]*\b(Assertion\w*|Throwable|Error)\b"
)
_PASSES_IT_ON = LazyPattern(r"\b(raise|throw|fail|assert\w*|expect|done|reject)\b")
_SUPPRESSES = LazyPattern(r"with [\w.]*(suppress|raises)\([^)]*\b(AssertionError|(Base)?Exception)")


class _Bypass(NamedTuple):
    node: Node
    covers: range
    """The bytes within which an assertion may no longer count."""


def added(old: Case, new: Case) -> Node | None:
    """A new construct that leaves the test with fewer assertions which are sure to count."""
    was, now = _find(old), _find(new)
    if len(now) <= len(was) or _sure(new, now) >= _sure(old, was):
        return None
    known = {_head(bypass.node) for bypass in was}
    return next((node for node, _ in now if _head(node) not in known), now[-1].node)


def _head(node: Node) -> str:
    return text(node).partition("\n")[0]


def _sure(case: Case, bypasses: list[_Bypass]) -> int:
    starts = (assertion.start_byte for assertion in case.assertions)
    return sum(not any(start in bypass.covers for bypass in bypasses) for start in starts)


def _find(case: Case) -> list[_Bypass]:
    starts = [assertion.start_byte for assertion in case.assertions]
    found = (_Bypass(node, _covers(node, case)) for node in syntax.walk(case.body))
    return [each for each in found if each.covers and any(at in each.covers for at in starts)]


def _covers(node: Node, case: Case) -> range:
    kind, inside = node.type, range(node.start_byte + 1, node.end_byte)
    if kind in syntax.RETURNS or kind == "continue_statement":
        left = _what_it_leaves(node, case)
        return range(node.end_byte, left.end_byte if left else 0)
    if kind == "try_statement" and _swallows(node):
        return range(node.start_byte, (field(node, "body") or node).end_byte)
    if kind in syntax.IFS and not assertions.is_assertion(node):
        # With an assertion in each branch, one of them runs.
        otherwise = field(node, "alternative")
        return range(0) if otherwise and any(assertions.within(otherwise)) else inside
    if kind == "with_statement" and _SUPPRESSES.match(text(node)):
        return range((field(node, "body") or node).start_byte, node.end_byte)
    is_caught = kind == "call_expression" and syntax.callee(node).endswith("catch_unwind")
    return inside if is_caught else range(0)


def _what_it_leaves(jump: Node, case: Case) -> Node | None:
    """The test, subtest or loop that a `return` or `continue` cuts short with nothing asserted."""
    branch = syntax.enclosing(jump, syntax.IFS)
    is_inner = branch and branch.start_byte >= case.body.start_byte
    if branch and is_inner and (assertions.is_assertion(branch) or any(assertions.within(branch))):
        return None
    if jump.type == "continue_statement":
        return syntax.enclosing(jump, syntax.LOOPS)
    function = syntax.enclosing(jump, syntax.FUNCTIONS)
    if not function:
        return None
    is_subtest = "testing.T" in text(field(function, "parameters"))
    return function if is_subtest or field(function, "body") == case.body else None


def _swallows(attempt: Node) -> bool:
    handlers = (text(part) for part in syntax.parts(attempt))
    return any(_CATCHES_FAILURE.match(code) and not _PASSES_IT_ON.search(code) for code in handlers)
