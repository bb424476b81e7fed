"""Loading tree-sitter's grammars."""

from __future__ import annotations

from functools import cache

from tree_sitter import Language, Parser

from handrail.core import bindings


@cache
def parser(language: str) -> Parser:
    """The parser for a language that `file_kinds.language` names."""
    if language in ("typescript", "tsx"):
        load = getattr(bindings.load("tree_sitter_typescript"), f"language_{language}")
    else:
        load = bindings.load(f"tree_sitter_{language}").language
    return Parser(Language(load()))
