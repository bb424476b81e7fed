"""The tests in a file: their names, their assertions and what keeps them from running."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from handrail.core import file_kinds
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import assertions, syntax
from handrail.proof.change import Source
from handrail.proof.syntax import field, kinds, text

_SUITES = kinds("class_definition class_declaration mod_item")
_HOLDERS = _SUITES | kinds(
    "block decorated_definition if_statement else_clause class_body declaration_list"
)
_MAY_HOLD_TEST = re.compile(rb"(?:it|test|specify)[.(]")
_MARKS = kinds("decorator attribute_item")
_SCRIPT_TEST = LazyPattern(r"(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+)*(?:[(`].*)?", re.S)
_SCRIPT_SUITE = LazyPattern(
    r"(?:test\.)?[xf]?(?:describe|suite|context)(?:\.\w+)*(?:[(`].*)?", re.S
)
_JAVA_TEST = LazyPattern(r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b")
_SKIP_MARK = LazyPattern(
    r"@(?:\w+\.)*(?:skip\w*|xfail|expectedFailure|Disabled\w*|Ignore|Enabled\w+)\b"
    r"|marks *= *\[?[\w.]*(?:skip|xfail)"
    r"|#\[(?:ignore|should_panic|cfg\((?:any\(\)|not\(test|[fF][aA][lL]|never)|cfg_attr\(.*ignore)"
    r"|@Test\( *(?:enabled *= *false|expected)"
)
_SKIP_HEAD = LazyPattern(r"^x|\.(?:skip\w*|todo|failing|fails|fixme|runIf)\b")
_SKIP_OPTION = LazyPattern(r"\b(?:skip|todo)\b(?! *: *false)")
_SKIP_CALL = LazyPattern(
    r"(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest|(?:unittest\.)?SkipTest|(?:t|this|ctx"
    r"|context|test)\.(?:skip|todo)"
    r"|\w+(?:\.T\(\))?\.Skip(?:f|Now)?|(?:Assum\w+\.)?assume(?:True|False|That)"
    r"|Assumptions\.abort)$"
)
_FILE_SKIP = LazyPattern(
    r"(?m)^pytestmark\b[^\n]*(?:skip|xfail)|^pytest\.(?:skip|importorskip)\(|^raise [\w.]*SkipTest"
    r"|^ *__test__ *= *False"
    r"|^//(?:go:build| \+build) [^\n]*|^#!\[cfg\([^\n]*|^(?:sys|process)\.exit\("
)


class Case:
    """One test."""

    def __init__(self, name: str, node: Node, source: Source) -> None:
        self.name = name
        self.node = node
        self.source = source

    @cached_property
    def key(self) -> str:
        """Its name, with those of the suites around it."""
        suites = filter(None, map(_suite_name, syntax.ancestors(self.node)))
        return " > ".join(reversed([self.name, *suites]))

    @cached_property
    def body(self) -> Node:
        if self.node.type not in syntax.CALLS:
            return field(self.node, "body") or self.node
        given = [part for part in syntax.arguments(self.node) if part.type in syntax.FUNCTIONS]
        return (field(given[-1], "body") if given else None) or self.node

    @cached_property
    def whole(self) -> Node:
        """The test with its decorators."""
        parent = self.node.parent
        return parent if parent and parent.type == "decorated_definition" else self.node

    @cached_property
    def assertions(self) -> list[Node]:
        return list(assertions.within(self.node))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", text(self.body)))

    @cached_property
    def skips(self) -> list[Node]:
        """The marks and calls that skip it or excuse its failure, those of its suites included."""
        found = [
            mark for node in (self.node, *syntax.ancestors(self.node)) for mark in _skip_marks(node)
        ]
        if re.search(r"(?i)skip|xfail|todo|assum", text(self.body)):
            calls = (node for node in syntax.walk(self.body) if node.type in syntax.CALLS)
            found += [call for call in calls if _SKIP_CALL.match(syntax.callee(call))]
        return found


def marks(node: Node) -> Iterator[Node]:
    """The decorators, attributes or annotations of a definition."""
    before = node.prev_named_sibling
    while before and (before.type in _MARKS or before.type in syntax.COMMENTS):
        if before.type in _MARKS:
            yield before
        before = before.prev_named_sibling
    if (first := node.child(0)) and first.type == "modifiers":
        yield from syntax.parts(first)


def _skip_marks(node: Node) -> Iterator[Node]:
    if node.type == "call_expression":
        head = syntax.callee(node)
        if _SCRIPT_TEST.fullmatch(head) or _SCRIPT_SUITE.fullmatch(head):
            options = [part for part in syntax.arguments(node)[:2] if part.type == "object"]
            if _SKIP_HEAD.search(head.partition("(")[0]) or any(
                _SKIP_OPTION.search(text(o)) for o in options
            ):
                yield node
    elif node.type in _SUITES or node.type in syntax.FUNCTIONS:
        yield from (mark for mark in marks(node) if _SKIP_MARK.search(text(mark)))


def file_skips(source: Source) -> list[int]:
    """The rows that keep a whole file's tests from running."""
    return [source.text.count("\n", 0, match.start()) for match in _FILE_SKIP.finditer(source.text)]


def _title(call: Node) -> str:
    given = syntax.arguments(call)
    return (
        " ".join(text(given[0]).strip("\"'`").split())[:200]
        if given and given[0].type not in syntax.FUNCTIONS
        else ""
    )


def _suite_name(node: Node) -> str:
    if node.type == "call_expression" and _SCRIPT_SUITE.fullmatch(syntax.callee(node)):
        return _title(node)
    return text(field(node, "name")) if node.type in _SUITES else ""


def find(source: Source, rows: Sequence[int] | None = None) -> list[Case]:
    """The tests that a runner would collect from the file; with `rows`, only those on them."""
    if not source.language or not source.data or not source.holds_tests:
        return []
    if source.language in ("python", "go") and not file_kinds.runs_tests(source.path):
        return []
    found: list[Case] = []
    pending = syntax.children(source.root, rows)[::-1]
    is_script = source.language in ("javascript", "typescript", "tsx")
    while pending:
        node = pending.pop()
        if name := _test_name(node, source):
            found.append(Case(name, node, source))
        elif node.type in _HOLDERS or (is_script and _MAY_HOLD_TEST.search(node.text or b"")):
            pending += syntax.children(node, rows)[::-1]
    if source.language == "python":  # a later definition replaces an earlier one
        return list({case.key: case for case in found}.values())
    return found


def _test_name(node: Node, source: Source) -> str:
    if node.type == "call_expression" and source.language not in ("go", "rust"):
        return _title(node) if _SCRIPT_TEST.fullmatch(syntax.callee(node)) else ""
    if node.type not in syntax.FUNCTIONS:
        return ""
    name = text(field(node, "name"))
    if source.language == "python":
        owner = syntax.enclosing(node, _SUITES)
        is_collected = (
            not owner
            or text(field(owner, "name")).startswith("Test")
            or field(owner, "superclasses")
        )
        is_test = name.startswith("test") and bool(is_collected)
    elif source.language == "go":
        is_test = bool(re.match(r"(Test|Fuzz|Example)(?![a-z])", name)) and name != "TestMain"
    elif source.language == "rust":
        is_test = any(re.match(r"#\[(\w+::)*(rs)?test", text(mark)) for mark in marks(node))
    elif source.language == "java":
        is_old_style = name.startswith("test") and "extends TestCase" in source.text
        is_test = is_old_style or any(_JAVA_TEST.match(text(mark)) for mark in marks(node))
    else:
        is_test = False
    return name if is_test else ""
