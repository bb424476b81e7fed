"""The index's tables, and the fields of Handrail's record kinds, are known in one place."""

import ast
from pathlib import Path

import pytest

import handrail
from handrail.ledger.writer import HOST_KINDS

SOURCE = Path(handrail.__file__).parent
MAY_QUERY = ("ledger/", "memory/decisions/")
MAY_APPEND = "ledger/"


@pytest.fixture(scope="module")
def method_calls():
    """Each call of a method, with its file, in the modules that mention the ledger."""
    texts = {file: file.read_text("utf-8") for file in SOURCE.rglob("*.py")}
    return [
        (file.relative_to(SOURCE).as_posix(), node)
        for file, text in texts.items()
        if "ledger" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    ]


def test_other_modules_use_the_named_queries(method_calls):
    queries = [
        (file, call.lineno)
        for file, call in method_calls
        if call.func.attr in ("rows", "select", "find", "execute")
        and ast.unparse(call.func.value).removesuffix(".db").endswith("records")
    ]

    assert queries
    assert [place for place in queries if not place[0].startswith(MAY_QUERY)] == []


def test_other_modules_write_handrails_kinds_through_their_types(method_calls):
    writes = [
        (file, call.lineno)
        for file, call in method_calls
        if call.func.attr == "append"
        and call.args
        and isinstance(call.args[0], ast.Constant)
        and call.args[0].value in HOST_KINDS
    ]

    assert writes
    assert [place for place in writes if not place[0].startswith(MAY_APPEND)] == []
