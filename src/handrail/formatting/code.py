"""Source code without its layout: the syntax tree, less all that a formatter may change.

Where there is doubt, a difference counts. Sorted imports do, except in Go, where gofmt sorts them.
"""

from __future__ import annotations

import inspect
import re
from decimal import Decimal

from tree_sitter import Node

from handrail.core import grammars

_SCRIPTS = ("javascript", "typescript", "tsx")
_COMMENTS = ("comment", "line_comment", "block_comment")
_WHOLE = ("string_literal", "raw_string_literal", "interpreted_string_literal", "char_literal")
_NUMBERS = ("number", "integer", "float", "int_literal", "float_literal")
_WRAPPERS = ("parenthesized_expression", "parenthesized_type", "union_type", "intersection_type")
_STATEMENT_LISTS = ("program", "statement_block", "switch_case", "block", "statement_list")
_SYNONYMS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
_WITH_HOLES = ("array", "array_pattern", "token_tree")
"""Where each comma counts but a trailing one, as in `[a, , b]`."""
_TUPLES = ("tuple", "tuple_pattern", "tuple_type", "expression_statement", *_SYNONYMS)
_WITH_BODIES = (
    "if_statement",
    "else_clause",
    "for_statement",
    "for_in_statement",
    "while_statement",
)
_CHAINS = ("member_expression", "subscript_expression", "call_expression")
_DECIMAL = re.compile(r"(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?")
_ESCAPE = re.compile(r"\\(.)", re.S)
_DIRECTIVE = re.compile(r"//(go:|line |export )|#!")


def form(language: str, source: bytes, *, comments: bool) -> list[str] | None:
    """None if the source does not parse."""
    root = grammars.parser(language).parse(source).root_node
    if root.has_error:
        return None
    reader = _Reader(language, source)
    return reader.inside(root) + (reader.comments if comments else reader.directives)


class _Reader:
    def __init__(self, language: str, source: bytes) -> None:
        self.language, self.source = language, source
        self.is_script = language in _SCRIPTS
        self.comments: list[str] = []
        self.directives: list[str] = []
        self.leaves = 0
        """A comment's place is the number of names and values before it."""

    def read(self, node: Node, parent: Node) -> list[str]:
        kind = node.type
        if kind in _COMMENTS:
            self._note(self._text(node))
            return []
        if _says_nothing(node, parent.type):
            return []
        if (leaf := self._leaf(node, parent)) is not None:
            self.leaves += 1
            return [leaf]
        if kind == "jsx_element":
            return ["(jsx", *self._markup(node), ")"]
        if kind == "import_spec_list":
            return sorted({" ".join(self._text(spec).split()) for spec in _parts(node)})
        if self._only_wraps(node, parent):
            return [word for child in node.named_children for word in self.read(child, node)]
        return [f"({_SYNONYMS.get(kind, kind)}", *self.inside(node), ")"]

    def inside(self, node: Node) -> list[str]:
        """The children, and any text between them that the grammar gives no node."""
        words: list[str] = []
        at, idle = node.start_byte, self._idle_marks(node)
        for child in node.children:
            words += self.source[at : child.start_byte].decode().replace("\\\n", "").split()
            if child.is_named:
                words += self.read(child, node)
            elif child.type not in idle:
                words.append(child.type)
            at = child.end_byte
        is_closed = words[-2:] in ([",", "]"], [",", ")"], [",", "}"])
        if node.type in _WITH_HOLES and is_closed and words[-3] not in ("[", ","):
            del words[-2]
        return words + self.source[at : node.end_byte].decode().split()

    def _idle_marks(self, node: Node) -> set[str]:
        """The marks in a node that say no more than the tree's shape does."""
        kind, idle = node.type, {"\n", "\0"}
        if kind != "token_tree":
            idle |= {"(", ")"}
        if self.language not in ("rust", "java") and kind not in ("for_statement", "for_clause"):
            idle.add(";")
        is_tuple = kind in _TUPLES and not self.is_script
        needs_comma = (is_tuple and len(_parts(node)) == 1) or (  # `(a,)` and `x[a,]`
            kind == "subscript" and len(_parts(node)) == 2
        )
        return idle if needs_comma or kind in _WITH_HOLES else idle | {","}

    def _only_wraps(self, node: Node, parent: Node) -> bool:
        if node.type in _WRAPPERS:  # `(a?.b).c` throws where `a?.b.c` does not
            ends_chain = parent.type in _CHAINS and "?." in self._text(node)
            return len(_parts(node)) == 1 and not ends_chain
        if node.type == "tuple_pattern":
            return all(child.type != "," for child in node.children) and len(_parts(node)) == 1
        if node.type == "statement_block":  # dprint puts braces round a body that it wraps
            return parent.type in _WITH_BODIES and len(_parts(node)) == 1
        if node.type == "formal_parameters":
            return parent.type == "arrow_function"
        return node.type == "required_parameter" and node.child_count == 1

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def _note(self, comment: str) -> None:
        if _DIRECTIVE.match(comment):
            self.directives.append(comment.rstrip())
            self.comments.append(f"{self.leaves} {comment.rstrip()}")
        elif words := re.sub(r"^(#+|//+)", r"\1 ", comment).split():
            self.comments.append(" ".join([str(self.leaves), *words]))

    def _leaf(self, node: Node, parent: Node) -> str | None:
        kind = node.type
        if kind == "string" and self.is_script:
            is_key = node in map(parent.child_by_field_name, ("key", "name", "property"))
            return ("=" if is_key else '"') + _unescaped(self._text(node)[1:-1])
        if kind in ("string", "concatenated_string") and self.language == "python":
            return self._python_string(node, is_docstring=parent.type == "expression_statement")
        if kind in _NUMBERS:
            return f"={self._number(self._text(node).lower())}"
        if kind == "template_string" and self.source.endswith(b".each", 0, node.start_byte):
            return self._table(node)
        return f"={self._text(node)}" if kind in _WHOLE or not node.child_count else None

    def _number(self, text: str) -> str:
        if not _DECIMAL.fullmatch(text) or text.isdigit():
            return text
        whole, _, fraction = f"{Decimal(text):f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".rstrip("." if self.is_script else "")

    def _python_string(self, node: Node, *, is_docstring: bool) -> str:
        """Ruff joins `"a" "b"`, so pieces are read as one."""
        words: list[str] = []
        prefixes: set[str] = set()
        for piece in node.named_children if node.type != "string" else [node]:
            if piece.type != "string":
                self.read(piece, node)
                continue
            prefix = self._text(piece.children[0]).lower().rstrip("\"'")
            prefixes |= set(prefix) & set("bt")
            for part in piece.children[1:-1]:
                text = self._text(part)
                if part.type == "interpolation":
                    # `{x = }` prints its own spaces, and so does a format's fill.
                    is_exact = any(each.type in ("=", "format_specifier") for each in part.children)
                    words.append(f"\0{text if is_exact else self.read(part, piece)}\0")
                    continue
                if "f" in prefix:
                    text = text.replace("{{", "{").replace("}}", "}")
                words.append(text.replace("\\", "\\\\") if "r" in prefix else _unescaped(text))
        text = "".join(words)
        if is_docstring:
            text = re.sub(r"[ \t]+$", "", inspect.cleandoc(text), flags=re.M).strip()
        return f'{"".join(sorted(prefixes))}"{text}'

    def _markup(self, element: Node) -> list[str]:
        """JSX drops the spaces around a line break, so a formatter spells a kept one `{" "}`."""
        words, text, at = [], "", element.start_byte
        for child in element.named_children:
            if child.type in ("jsx_text", "html_character_reference"):
                continue
            between = self.source[at : child.start_byte].decode()
            text += re.sub(r"\A[ \t]*\n[ \t\n]*|[ \t]*\n[ \t\n]*\Z", "", between)
            at = child.end_byte
            if self._text(child) in ('{" "}', "{' '}"):
                text += " "
            else:
                words += ['"' + re.sub(r"[ \t\n]+", " ", text), *self.read(child, element)]
                text = ""
        return words

    def _table(self, template: Node) -> str:
        """Prettier lines up the columns of `test.each`."""
        cells = [
            self._text(part).replace(" ", "").replace("\t", "")
            if part.type == "string_fragment"
            else self.read(part, template)
            for part in template.named_children
        ]
        return f"={cells}"


def _says_nothing(node: Node, within: str) -> bool:
    if node.type == "empty_statement":
        return within in _STATEMENT_LISTS
    if within in ("new_expression", "class_definition") and "argument" in node.type:
        return not node.named_child_count
    return node.type == "line_continuation"


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def _unescaped(text: str) -> str:
    """Which quotes need a backslash depends on those around them."""
    return _ESCAPE.sub(lambda found: found[1] if found[1] in "\"'" else found[0], text)
