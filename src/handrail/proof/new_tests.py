"""Whether a test file only gained tests that cannot change what the others find.

A wrong "no" costs one more run of the suite, so whatever is doubtful gets one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from handrail.core import file_kinds
from handrail.proof import assertions, cases, syntax
from handrail.proof.change import FileChange, Source
from handrail.proof.syntax import field, kinds, text

_IMPORTS = kinds(
    "import_statement import_from_statement future_import_statement import_declaration"
    " use_declaration package_clause package_declaration"
)
_SUITES = kinds("class_definition class_declaration mod_item")
_SCRIPT_SUITE = re.compile(r"(?:test\.)?(?:describe|suite|context)")
_REACHES_OUT = re.compile(
    r"(?i)patch|mock|stub|spy|fake_?timers|set_?(?:attr|env|var|property|accessible)|delattr"
    r"|environ|\.env\b|\bsys\.|\bglobal|builtins|prototype|__dict__|__code__|reload|\bexit|chdir"
    r"|\.only\b|\b(?:exec|eval|unsafe)\b|defineProperty|Object\.assign|autouse|\.extend\("
    r"|\b(?:before|after)(?:each|all|class)?\b *[(\n]|write|unlink|remove|rename|__file__"
    r"|\b(?:set|register|configure|enable|disable)(?-i:[_A-Z(])"
    r"|(?-i:\b[A-Z][A-Z_]+)\.(?:clear|update|pop|append|push|insert|add|put|delete)"
)
_DIRECTIVE = re.compile(r"(?m)^\s*(?://|/?\*+|#)\s*(?:go:|\+build|@\w+-|.*coding[:=]).*")
_ASSIGNMENTS = kinds(
    "assignment augmented_assignment assignment_expression augmented_assignment_expression"
    " assignment_statement compound_assignment_expr update_expression inc_statement dec_statement"
    " delete_statement"
)
_DECLARATIONS = kinds(
    "variable_declarator short_var_declaration var_spec let_declaration range_clause assignment"
)
_HOOK = re.compile(r"(?i)pytest|__|(?:set_?up|tear_?down)|load_tests$|init$|TestMain$")
_HARMLESS = kinds("t it test describe suite context print println console fmt")
_GO_BUILTINS = kinds("len cap min max append copy delete make new panic true false nil string int")


class _Item(NamedTuple):
    """A statement of the file, or of a suite in it."""

    suites: tuple[str, ...]
    node: Node
    code: str
    """Of a suite, only its head."""
    is_suite: bool = False


def are_inert(change: FileChange) -> bool:
    before, after = change.before, change.after
    if not after.language or after.root.has_error:
        return False
    if _DIRECTIVE.findall(before.text) != _DIRECTIVE.findall(after.text):
        return False
    tests = cases.find(after)
    if not tests or (not before.data and not _is_named_as_test(after)):
        return False
    added = _added(list(_items(before.root, ())), list(_items(after.root, ())))
    if added is None:
        return False
    old_tests = {case.key for case in cases.find(before)}
    fresh = {case.whole.id for case in tests if case.key not in old_tests}
    taken = set(syntax.NAME.findall(before.text))
    return all(_is_inert(item, fresh, taken, after) for item in added)


def are_all_it_holds(source: Source) -> bool:
    """Whether a file holds only tests and their helpers, whatever those do once they run.

    A wrong "no" here fails an honest change, so this asks much less than `are_inert`.
    """
    if not source.language or source.root.has_error or not (tests := cases.find(source)):
        return False
    own = {case.whole.id for case in tests}
    outer = [item for item in _items(source.root, ()) if not (item.suites or item.is_suite)]
    return not any(_acts_unasked(item) for item in outer if syntax.bare(item.node).id not in own)


def _acts_unasked(item: _Item) -> bool:
    """Whether it does something when the file is loaded, or around other files' tests."""
    node = syntax.bare(item.node)
    node = field(node, "definition") or node
    if node.type in syntax.FUNCTIONS:
        return bool(_HOOK.match(text(field(node, "name")))) or "autouse" in item.code
    if node.type in syntax.CALLS:
        return not item.code.startswith(("vi.mock(", "jest.mock("))  # these last for one file
    return node.type in _ASSIGNMENTS and _assigns_outside(node)


def _is_named_as_test(source: Source) -> bool:
    return source.language == "rust" or file_kinds.runs_tests(source.path)


def _items(holder: Node, suites: tuple[str, ...]) -> Iterator[_Item]:
    marks = ""
    for node in syntax.parts(holder):
        if node.type == "attribute_item":
            marks += text(node)
            continue
        if body := _suite_body(node):
            head = marks + (node.text or b"")[: body.start_byte - node.start_byte].decode("latin-1")
            yield _Item(suites, node, head, is_suite=True)
            yield from _items(body, (*suites, head))
        elif node.type in _IMPORTS:
            yield from (_Item(suites, node, marks + name) for name in _imported(node))
        else:
            yield _Item(suites, node, marks + text(node))
        marks = ""


def _suite_body(node: Node) -> Node | None:
    node = syntax.bare(node)
    if node.type == "call_expression" and _SCRIPT_SUITE.fullmatch(syntax.callee(node)):
        last = syntax.arguments(node)[-1:]
        return field(last[0], "body") if last and last[0].type in syntax.FUNCTIONS else None
    return field(node, "body") if node.type in _SUITES else None


def _imported(node: Node) -> list[str]:
    """An import as one `ORIGIN NAME` for each name, so that a longer list is only an addition."""
    if node.type == "import_from_statement":
        origin, *names = syntax.parts(node)
        return [f"{text(origin)} {text(name)}" for name in names]
    each = [n for n in syntax.walk(node) if n.type in ("import_specifier", "import_spec")]
    if each and not re.match(r"import +\w", text(node)):
        return [f"{text(field(node, 'source'))} {text(name)}" for name in each]
    return [text(node)]


def _added(old: list[_Item], new: list[_Item]) -> list[_Item] | None:
    """What `new` has more; None unless it has all of `old`, in that order."""
    kept = {item.code for item in new if item.node.type in _IMPORTS}
    imports = {item.code for item in old if item.node.type in _IMPORTS}
    pending = [(i.suites, i.code) for i in reversed(old) if i.node.type not in _IMPORTS]
    added = []
    for item in new:
        if pending and pending[-1] == (item.suites, item.code):
            pending.pop()
        elif item.code not in imports:
            added.append(item)
    return None if pending or imports - kept else added


def _is_inert(item: _Item, fresh: set[int], taken: set[str], source: Source) -> bool:
    node = syntax.bare(item.node)
    if _REACHES_OUT.search(item.code) or (not item.is_suite and _assigns_outside(node)):
        return False
    if node.type in _IMPORTS:
        is_whole = re.search(r"""\*|^import +["']|^ *[_.] """, item.code)
        names = syntax.NAME.findall(item.code)
        return not (taken and is_whole) and not taken.intersection(names[-1:])
    name = text(field(node, "name", "left"))
    if _calls_for_effect(node):
        return False
    if node.id in fresh:
        return source.language != "python" or _python_name(node) not in taken
    if item.is_suite:
        return name not in taken
    if node.type in syntax.STRINGS or node.type == "pass_statement":
        return True
    is_constant = node.type == "assignment" and not any(
        part.type in syntax.CALLS for part in syntax.walk(node)
    )
    is_function = node.type in ("function_definition", "function_declaration", "function_item")
    # In a suite that was there, a new member may replace one that it inherits.
    is_inherited = bool(item.suites and taken) and source.language == "python"
    is_free = name not in taken and name not in _GO_BUILTINS and not _HOOK.match(name)
    return (is_constant or is_function) and is_free and not is_inherited


def _python_name(node: Node) -> str:
    return text(field(field(node, "definition") or node, "name"))


def _own_names(node: Node) -> set[str]:
    own = {"self", "this", "_"}
    for part in (node, *syntax.walk(node)):
        target = text(field(part, "name", "left", "pattern")) if part.type in _DECLARATIONS else ""
        if not re.search(r"[.\[]", target):
            own.update(syntax.NAME.findall(target))
    return own


def _calls_for_effect(node: Node) -> bool:
    """Whether it calls something shared and drops the result, as one does to change state."""
    own = _own_names(node) | _HARMLESS
    checked = [each.byte_range for each in assertions.within(node)]
    checked += [
        each.byte_range
        for each in syntax.walk(node)
        if each.type == "with_statement" and re.match(r"with [\w.]*[rR]aises", text(each))
    ]
    for part in syntax.walk(node):
        if part.type == "expression_statement" and (call := syntax.bare(part)).type in syntax.CALLS:
            is_checked = any(start <= call.start_byte < end for start, end in checked)
            if not is_checked and not own.issuperset(syntax.NAME.findall(text(call))[:1]):
                return True
    return False


def _assigns_outside(node: Node) -> bool:
    """Whether it assigns to anything but its own variables."""
    own = _own_names(node)
    for part in (node, *syntax.walk(node)):
        if part.type in _ASSIGNMENTS:
            target = text(field(part, "left", "argument") or syntax.parts(part)[0])
            # A local name may stand for a module, so no member of one is taken for harmless.
            is_member = "." in target and not target.startswith(("self.", "this."))
            if is_member or not own.issuperset(syntax.NAME.findall(target)[:1]):
                return True
    return False
