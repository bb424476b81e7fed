"""Recognising assertions, and how much each one demands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.syntax import compact, field, text

_ASSERTING = LazyPattern(
    r"(?:await\s+)?(?:[\w$]+(?:\.|::))*_?(?:assert|Assert(?!ion(?:Failed)?Error)|expect(?![a-z])|verify|require\.|fail$)"
    r"|pytest\.(?:raises|warns|fail)"
    r"|t\.(?:is|not|true|false|truthy|falsy|ok|notOk|(?:deep|strict)?[eE]qual|same|like|throws\w*)$"
)
_CHAINED = LazyPattern(r"\.(?:should\b|expect$|assert\w*$)")
_GO_FAILURE = LazyPattern(r"\w+\.(?:Error|Errorf|Fatal|Fatalf|Fail|FailNow)\(")
_WEAK = LazyPattern(
    r"\.(?:toBe(?:Truthy|Falsy|Defined|InstanceOf|TypeOf|Greater\w+|Less\w+)|toContain\w*|toMatch"
    r"|toHaveLength|toHaveBeenCalled|toHaveProperty|isNotNull|isNotEmpty|isInstanceOf|contains)\("
    r"|\.not\.|expect\.any|\bANY\b"
    r"|(?:assert|require)[._]?(?:Is)?(?:Not(?!hing)\w+|not\w+|ne|In|Contains|Instance\w*|IsType"
    r"|Greater\w*"
    r"|Less\w*|Regex|match|Len)!?\("
)
_TRUTH = LazyPattern(r"(?:\w+\.)*(?:assert(?:True|False|\.ok|\.True)?|require\.True)\b")
_APPROXIMATE = LazyPattern(
    r"approx|[aA]lmostEqual|[cC]loseTo|isclose|allclose|InDelta|InEpsilon|[aA]bs\("
)
_TOLERANCE_CUES = syntax.kinds("abs rel delta tol epsilon places close within offset approx equal")
_FIGURE = r"(\d*\.?\d+(?:e-?\d+)?)"


def is_assertion(node: Node) -> bool:
    if node.type == "assert_statement":
        return True
    if node.type in syntax.CALLS:
        head = syntax.callee(node)
        if head.endswith("expect") and _only_looks_like_one(node, head):
            return False
        return bool(_ASSERTING.match(head) or _CHAINED.search(head[-200:]) or _fails(node))
    if node.type == "if_statement" and (then := field(node, "consequence")):
        return any(_fails(syntax.bare(step)) for step in syntax.statements(then))
    return False


def _only_looks_like_one(call: Node, head: str) -> bool:
    """Rust's `result.expect("why")`, and an `expect(value)` with no matcher after it."""
    if head == "expect":
        return bool(call.parent and call.parent.type == "expression_statement")
    function = field(call, "function")
    return bool(function and function.type == "field_expression")


def _fails(node: Node) -> bool:
    if node.type != "call_expression" or not _GO_FAILURE.match(code := text(node)):
        return False
    return not code.startswith(("fmt.", "err.", "http.", "log.")) and code[-8:] != ".Error()"


def within(scope: Node) -> Iterator[Node]:
    """The outermost assertions below a node, in order."""
    end = -1
    for node in syntax.walk(scope):
        if node.start_byte >= end and is_assertion(node):
            yield node
            # What runs inside a block or a callback is asserted apart from it.
            inner = field(node, "consequence")
            holds_code = node.type in syntax.CALLS and re.search(r"(=>|->|\))\s*\{", text(node))
            end = inner.end_byte if inner else _first_body(node) if holds_code else node.end_byte


def _first_body(call: Node) -> int:
    inner = (node for node in syntax.walk(call) if node.type in syntax.FUNCTIONS)
    return next((node.start_byte for node in inner), call.end_byte)


def claim(assertion: Node) -> list[Node]:
    """The parts that say what is asserted, without the message for a failure."""
    if assertion.type == "assert_statement":
        return syntax.parts(assertion)[:1]
    if assertion.type == "if_statement":
        return list(filter(None, (field(assertion, "initializer"), field(assertion, "condition"))))
    return [assertion]


def wording(assertion: Node) -> str:
    head = {"assert_statement": "assert ", "if_statement": "if "}.get(assertion.type, "")
    code = "; ".join(map(text, claim(assertion)))
    return head + re.sub(r"^(assert(_eq|_ne)?) \(", r"\1!(", code)  # as Rust had it before parsing


def _operands(assertion: Node) -> list[Node]:
    if assertion.type not in syntax.CALLS:
        return claim(assertion)[-1:]
    operands = syntax.arguments(assertion)
    owner = syntax.receiver(assertion)
    while owner and owner.type in syntax.MEMBERS:
        owner = field(owner, "object")
    if owner and owner.type in syntax.CALLS:
        operands = syntax.arguments(owner) + operands
    return [operand for operand in operands if text(operand) != "t"]


def is_exact(assertion: Node) -> bool:
    """Whether it pins a value down, where a weak one accepts a whole class of values."""
    code = compact(wording(assertion))
    if assertion.type not in syntax.CALLS or _TRUTH.fullmatch(syntax.callee(assertion)):
        operands = _operands(assertion)
        return bool(operands) and _pins(operands[0], fails=assertion.type == "if_statement")
    return not _WEAK.search(code) and bool(
        re.search(r"[eE]q|toBe\(|Same|\.is\(|CloseTo|InDelta", code)
    )


def _pins(condition: Node, *, fails: bool) -> bool:
    sides = syntax.operation(syntax.bare(condition))
    if not sides:
        return bool(re.search(r"[eE]qual|isclose|allclose", text(condition)))
    left, operator, right = sides
    if operator in ("and", "&&", "or", "||"):
        combine = any if (operator in ("and", "&&")) != fails else all
        return combine(_pins(side, fails=fails) for side in (left, right))
    if _APPROXIMATE.search(text(left)):
        return True
    return operator in (("!=",) if fails else ("==", "===", "is")) and text(right) != "nil"


def is_weak(assertion: Node) -> bool:
    """Whether it is known to accept a whole class of values. A custom helper is not."""
    if assertion.type not in syntax.CALLS or _TRUTH.fullmatch(syntax.callee(assertion)):
        return not is_exact(assertion)
    return bool(_WEAK.search(compact(wording(assertion))))


def tolerance(assertion: Node) -> float:
    """How far from the expected number it lets a result be; 0 when it is exact."""
    code = compact(wording(assertion))
    if not any(cue in code.lower() for cue in _TOLERANCE_CUES):
        return 0.0
    if match := re.search(rf"(?:abs|rel|delta|[ar]tol|_tol|epsilon)={_FIGURE}", code):
        return float(match[1])
    if match := re.search(r"(?:places=|toBeCloseTo\([^,]+,)(-?\d{1,2})\b", code):
        return 10.0 ** -int(match[1])
    if match := re.search(rf"(?:[aA]bs\(.*\)[<>]=?|(?:within|offset)\(){_FIGURE}", code):
        return float(match[1])
    operands = _operands(assertion)
    if len(operands) == 3 and re.search(r"assertEquals|InDelta|InEpsilon", code):
        figure = re.fullmatch(rf"{_FIGURE}[fd]?", text(operands[2]))
        if figure and re.search(r"\.|e-|In[DE]", figure[0] + text(operands[0]) + code[:16]):
            return float(figure[1])
    return 0.005 if "toBeCloseTo" in code else 1e-7 if _APPROXIMATE.search(code) else 0.0


def is_vacuous(assertion: Node) -> bool:
    """Whether it holds whatever the code does."""
    operands = [syntax.bare(operand) for operand in _operands(assertion)]
    if not operands:
        return False
    if assertion.type == "if_statement":
        return bool(re.search(r"^false\b|&&false$|^(.+)!=\1$", compact(text(operands[0]))))
    if assertion.type not in syntax.CALLS or _TRUTH.fullmatch(syntax.callee(assertion)):
        return _always(operands[0])
    is_same = len(operands) > 1 and compact(text(operands[0])) == compact(text(operands[1]))
    return is_same or all(re.fullmatch(r"[Tt]rue|\d", text(operand)) for operand in operands)


def _always(condition: Node) -> bool:
    node = syntax.bare(condition)
    if node.type == "tuple" or re.fullmatch(
        r"[Tt]rue|[1-9]|not False|!false|\"[^\"]+\"", text(node)
    ):
        return True
    if not (sides := syntax.operation(node)):
        return False
    left, operator, right = sides
    if operator in ("or", "||"):
        return _always(left) or _always(right)
    return operator in ("==", "===", "is", ">=", "<=") and compact(text(left)) == compact(
        text(right)
    )
