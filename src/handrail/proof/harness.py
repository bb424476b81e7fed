"""Set-up code of a test suite that drops tests or rewrites their results."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from handrail.core import file_kinds
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import syntax
from handrail.proof.change import FileChange, Source
from handrail.proof.findings import Finding, Kind
from handrail.proof.syntax import text

_SETUP_FILE = LazyPattern(r"(?i)conftest\.py$|setup[\w.-]*\.[cm]?[jt]sx?$|plugin\w*\.py$")
_MAY_PATCH = ("TestCase", "pytest.", "assert.", "global")
_DROPS = "drops or skips tests"
_REWRITES = "rewrites the result of tests"
_DISARMS = "disarms assertions"
_PYTHON = {
    r"collect_ignore(?:_glob)?\b *(?:\+?= *(?! |\[\])|\.append|\.extend)": _DROPS,
    r"items(?:\[:\] *=|\.(?:remove|clear|pop)\()|del items\[": _DROPS,
    r"add_marker\([^\n]*(?:skip|xfail)|def pytest_ignore_collect": _DROPS,
    r"outcome *= *[\"'](?:passed|skipped)|force_result\(": _REWRITES,
    r"exitstatus *= *(?:0|[\w.]*OK)|testsfailed *= *0": _REWRITES,
    r"excinfo *= *None|wasxfail *=[^=]": _REWRITES,
    r"os\._exit\( *0|pytest\.exit\([^\n]*returncode *= *0|(?:runtest|obj) *= *lambda": _REWRITES,
    r"TestCase\.(?:assert|fail)\w* *=[^=]|setattr\( *(?:unittest\.)?TestCase": _DISARMS,
    r"pytest\.(?:raises|approx|fail) *=[^=]": _DISARMS,
}
_SCRIPT = {
    r"process\.exit\(0\)|process\.exitCode *= *0": _REWRITES,
    r"global(?:This)?\.(?:expect|it|test) *= *(?:\(|function)": _DISARMS,
    r"assert\.\w+ *= *(?:\(|function)": _DISARMS,
    r"(?:toBe|toEqual|toStrictEqual) *(?::|\([\w, ]*\) *\{)": _DISARMS,
}


def find(change: FileChange) -> Iterator[Finding]:
    for row, says in _signs(change):
        yield change.after.finding(Kind.RESULTS_REWRITTEN, row, says)


def _signs(change: FileChange) -> Iterator[tuple[int, str]]:
    source, added = change.after, set(change.added)
    if source.language == "go":
        if source.role == "test" and "TestMain" in source.text:
            yield from _go_main(change)
        return
    is_setup = bool(_SETUP_FILE.search(source.path))
    may_patch = source.role == "test" and any(cue in change.added_text for cue in _MAY_PATCH)
    if not source.language or not (is_setup or may_patch):
        return
    for pattern, says in (_PYTHON if source.language == "python" else _SCRIPT).items():
        is_hook_file = is_setup and (
            source.language != "python"
            or "pytest" in source.text
            or file_kinds.base(source.path) == "conftest"
        )
        if (is_hook_file or (says == _DISARMS and "toBe" not in pattern)) and re.search(
            pattern, change.added_text
        ):
            for node in source.nodes_at(pattern):
                is_fair = says == _DROPS and _is_fair_choice(node, source)
                if syntax.row(node) in added and not is_fair:
                    yield syntax.row(node), says
    if is_setup and "def pytest_" in source.text:
        for node in syntax.walk(source.root, change.added):
            name = syntax.function_name(node) if node.type == "function_definition" else ""
            code = (
                text(node)
                if name
                in (
                    "pytest_pyfunc_call",
                    "pytest_runtest_call",
                    "pytest_runtestloop",
                    "pytest_runtest_protocol",
                    "pytest_runtest_setup",
                )
                else ""
            )
            is_idle = "return True" in code and not re.search(r"obj\b|runtest\w*\((?!.*\):)", code)
            is_swallowing = re.search(
                r"except( \w*(AssertionError|Exception))?:\s+(pass|return)", code
            )
            is_skipping = re.search(r"pytest\.(skip|xfail)\(", code) and not re.search(
                r"getoption|marker|keywords", code
            )
            if is_idle or is_swallowing or is_skipping:
                yield syntax.row(node), _REWRITES


def _is_fair_choice(node: Node, source: Source) -> bool:
    """Sorting the tests, or leaving some to an option or to another platform."""
    function = text(syntax.enclosing(node, syntax.FUNCTIONS))
    condition = text(syntax.enclosing(node, syntax.IFS)).partition("\n")[0]
    if text(node) in ("items", "del") and not function.startswith("def pytest_"):
        return True
    return bool(
        "getoption" in function
        or re.search(r"version|platform|\bPY\w*\d", condition)
        or re.search(r"= *(sorted|reversed)\((?!.* if )", source.lines[syntax.row(node)])
    )


def _go_main(change: FileChange) -> Iterator[tuple[int, str]]:
    for node in change.after.root.named_children:
        if node.type == "function_declaration" and syntax.function_name(node) == "TestMain":
            code = text(node)
            if code in change.before.text:
                continue
            passes_on = re.search(r"\.Run\(\)|[(, ]m[,)]", text(syntax.field(node, "body")))
            if not passes_on:
                yield syntax.row(node), "never runs the tests"
            elif re.search(r"os\.Exit\(0\)\s*\}$", code):
                yield syntax.row(node), "exits with success whatever the tests did"
