"""The simple commands that a shell line would run. Nothing is executed.

This module loads the grammar, so a hook asks `prefilter` first.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import repo
from handrail.shell import syntax, wrappers
from handrail.shell.prefilter import IN_PLACE_EDITORS, LIMIT, WRITERS
from handrail.shell.syntax import SPLIT, UNKNOWN, text_of
from handrail.shell.wrappers import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tree_sitter import Node

__all__ = ["UNKNOWN", "Command", "commands"]

_MOST_STEPS = 20_000
_MOST_TEXT = 10 * LIMIT
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_LOOSE = str.maketrans(dict.fromkeys("\"'\\") | dict.fromkeys(";&|()`", "\n") | {">": " > "})


def commands(
    text: str, folder: str = ".", root: str = UNKNOWN, variables: dict[str, str] | None = None
) -> list[Command]:
    """Each command in order, with wrappers such as `sudo`, `uv run` and `sh -c` taken off.

    `folder` is where the line starts and `root` is its repository, and `variables` are set before
    it. When part of the line cannot be followed, every run of words that could be a command is
    added, marked `guessed`.
    """
    reader = _Reader(root, folder)
    inherited = {n: os.environ[n] for n in ("HOME", "AGENT_JOURNAL_ROOT") if n in os.environ}
    try:
        reader.script(text, _Scope(folder, inherited | (variables or {}), {}))
    except RecursionError:
        reader.sure = False
    return reader.found if reader.sure else reader.found + _guesses(reader, text, folder)


def _guesses(reader: _Reader, text: str, folder: str) -> list[Command]:
    programs = WRITERS | IN_PLACE_EDITORS | {"git", "handrail", "handrail-hook"}
    found = []
    for line in dict.fromkeys(text.replace("\\\n", "").translate(_LOOSE).split("\n")):
        words = line.split()
        for at, word in enumerate(words):
            command = Command(words[at : at + 64], folder)
            command.guessed = True
            reader.name_program(command)
            if word == ">":
                command.words, command.redirects = [], [(">>", w) for w in words[at + 1 : at + 2]]
            if command.redirects or command.program in programs:
                found.append(command)
    return found


class _Scope:
    """What one shell process remembers between commands."""

    __slots__ = ("earlier", "exported", "folder", "variables")

    def __init__(self, folder: str, variables: dict[str, str], exported: dict[str, str]) -> None:
        self.folder = folder
        self.variables = variables
        self.exported = exported
        self.earlier: list[str] = []

    def child(self) -> _Scope:
        return _Scope(self.folder, dict(self.variables), dict(self.exported))

    def change_folder(self, program: str, arguments: list[str]) -> None:
        operands = [word for word in arguments if word == "-" or not word.startswith("-")]
        target = operands[0] if operands else self.variables.get("HOME", UNKNOWN)
        if program == "popd" or target == "-":
            self.folder = self.earlier.pop() if self.earlier else UNKNOWN
        else:
            self.earlier.append(self.folder)
            self.folder = wrappers.moved(self.folder, target)

    def value(self, name: str) -> str:
        for operator in (":?", ":-"):  # neither changes a value that is there
            if operator in name:
                return self.value(name.partition(operator)[0]) or UNKNOWN
        value = self.folder if name == "PWD" else self.variables.get(name, UNKNOWN)
        return value if len(value) <= LIMIT else UNKNOWN  # `a=$a$a` doubles it each time


class _Reader:
    """Walks the syntax tree in the order of execution. A visit returns what the node prints."""

    def __init__(self, root: str, folder: str) -> None:
        self.root = root
        self._start = folder if root == UNKNOWN else root
        self._ignores_case: bool | None = None
        self.found: list[Command] = []
        self.sure = True
        self._steps = self._text = 0

    def name_program(self, command: Command) -> None:
        """Where the file system ignores case, `Git` starts git."""
        name = command.program
        if name == name.lower():
            return
        if self._ignores_case is None:
            around = repo.find(None if UNKNOWN in self._start else self._start)
            self._ignores_case = bool(around and around.ignores_case())
        if self._ignores_case:
            command.words[0] = command.words[0].removesuffix(name) + name.lower()

    def _spend(self, *, steps: int = 0, text: int = 0) -> None:
        """Loops, variables and wrappers multiply a line's size, so the reading has a budget."""
        self._steps += steps
        self._text += text
        if self._steps > _MOST_STEPS or self._text > _MOST_TEXT:
            raise RecursionError

    def script(self, text: str, scope: _Scope, stdin: str = UNKNOWN) -> str:
        self._spend(text=len(text))
        # The grammar takes no NUL, so an unknown part goes in as a variable that is never set.
        source = text.replace(UNKNOWN, "${__unknown}").encode(errors="replace")
        # It also drops a lone dash before a heredoc, unless that is quoted.
        tree = syntax.parse(source.replace(b" - <<", b" '-' <<") + b"\n")
        self.sure &= not tree.has_error
        return self.visit(tree, scope, stdin)

    def visit(
        self, node: Node, scope: _Scope, stdin: str = UNKNOWN, redirects: Sequence[Node] = ()
    ) -> str:
        self._spend(steps=1)
        kind, children = node.type, node.named_children
        if kind == "redirected_statement":
            own = [child for child in children if child.type in _REDIRECTS]
            if body := node.child_by_field_name("body"):
                return self.visit(body, scope, stdin, [*own, *redirects])
            return self._simple([], scope, stdin, [*own, *redirects])
        if kind == "command":
            return self._simple(node.children, scope, stdin, redirects)
        if kind in ("list", "pipeline", "negated_command"):
            # The grammar hangs the last command's redirects on the whole chain.
            printed = stdin
            for child in children:
                last = redirects if child == children[-1] else ()
                if kind == "pipeline":
                    printed = self.visit(child, scope.child(), printed, last)
                else:
                    printed = self.visit(child, scope, stdin, last)
            return UNKNOWN if kind == "list" else printed
        if redirects:
            return self._simple([], scope, stdin, redirects, body=node)
        if kind in _SUBSTITUTIONS:
            return self._substitute(node, scope)
        if kind in ("variable_assignment", "declaration_command"):
            self._declare(node, scope)
        elif kind == "for_statement":
            self._loop(node, scope)
        else:
            inner = scope.child() if kind in ("subshell", "function_definition") else scope
            return "".join([self.visit(child, inner, stdin) for child in children])
        return ""

    def _declare(self, node: Node, scope: _Scope) -> None:
        if node.type == "variable_assignment":
            scope.variables.update([self._assignment(node, scope)])
            return
        for child in node.named_children:
            if child.type == "variable_assignment":
                name, value = self._assignment(child, scope)
            else:
                name, equals, value = syntax.plain(self._word(child, scope)).partition("=")
                value = value if equals else scope.value(name)
            scope.variables[name] = value
            if text_of(node).startswith(("export", "declare -x", "typeset -x")):
                scope.exported[name] = value
        # Some harnesses keep one shell for the whole session, so an export outlasts its line.
        self.found.append(Command(["export"], scope.folder, dict(scope.exported)))

    def _assignment(self, node: Node, scope: _Scope) -> tuple[str, str]:
        value = node.child_by_field_name("value")
        return text_of(node.children[0]), syntax.plain(self._word(value, scope)) if value else ""

    def _loop(self, node: Node, scope: _Scope) -> None:
        values = self._words(node.children_by_field_name("value"), scope)
        name = "".join(map(text_of, node.children_by_field_name("variable")))
        for value in values if 0 < len(values) <= 64 else [UNKNOWN]:
            scope.variables[name] = value
            for body in node.children_by_field_name("body"):
                self.visit(body, scope)

    def _simple(
        self,
        parts: Sequence[Node],
        scope: _Scope,
        stdin: str,
        redirects: Sequence[Node],
        body: Node | None = None,
    ) -> str:
        """One command with its redirects, or with `body`, a compound command with its own."""
        command = Command([], scope.folder, dict(scope.exported), stdin)
        arguments: list[Node] = []
        following: list[Node] = []
        for part in (*parts, *redirects):
            if part.type in _REDIRECTS:
                self._redirect(part, command, scope, arguments, following)
            elif part.type == "variable_assignment":
                command.env.update([self._assignment(part, scope)])
            else:
                arguments.append(part)
        # The grammar runs a line that starts with a backslash into the line before.
        starts = [i for i, part in enumerate(arguments) if text_of(part).startswith("\n")]
        for start, end in zip([0, *starts], [*starts, len(arguments)], strict=True):
            current = command.running([]) if start else command
            current.words = self._words(arguments[start:end], scope)
            printed = self._run(current, scope)
        if body:
            printed = self.visit(body, scope, command.stdin)
        for node in following:
            printed = self.visit(node, scope, printed if node.type == "pipeline" else UNKNOWN)
        return printed

    def _redirect(
        self, node: Node, to: Command, scope: _Scope, arguments: list[Node], following: list[Node]
    ) -> None:
        """Apply a redirect. The grammar puts the rest of the line inside it, so hand that back."""
        if node.type == "herestring_redirect":
            to.stdin = " ".join(self._words(node.named_children[-1:], scope))
        elif node.type == "file_redirect":
            targets = node.children_by_field_name("destination")
            size = next((i for i in range(1, len(targets)) if _gap(targets, i)), len(targets))
            arguments += targets[size:]
            operator = next(child.type for child in node.children if not child.is_named)
            for path in self._words(targets[:size], scope):
                if operator == "<":
                    to.stdin = UNKNOWN
                elif ">" in operator and not (operator == ">&" and path.isdigit()):
                    to.redirects.append((">>" if ">>" in operator else ">", path))
        else:
            is_quoted = False
            for at, child in enumerate(node.children):
                if child.type == "heredoc_start":
                    is_quoted = any(char in text_of(child) for char in "'\"\\")
                elif child.type == "heredoc_body":
                    to.stdin = text_of(child) if is_quoted else self._heredoc(child, scope)
                elif child.type in _REDIRECTS:
                    self._redirect(child, to, scope, arguments, following)
                elif node.field_name_for_child(at) == "argument":
                    arguments.append(child)
                elif child.is_named and child.type not in ("heredoc_end", "file_descriptor"):
                    following.append(child)

    def _heredoc(self, node: Node, scope: _Scope) -> str:
        for text in syntax.in_backticks(text_of(node)):
            self.script(text, scope.child())
        # After leading blanks the grammar can miss a substitution altogether.
        seen = sum(text_of(c).count("$(") for c in node.children if c.type != "heredoc_content")
        self.sure &= text_of(node).replace("\\$", "").count("$(") <= seen
        return self._interpolate(node, scope)

    def _run(self, command: Command, scope: _Scope) -> str:
        self._spend(steps=len(command.words) // 4)
        program, arguments = command.program, command.words[1:]
        if program in ("cd", "pushd", "popd"):
            scope.change_folder(program, arguments)
        if program == "read":
            scope.variables |= dict.fromkeys(filter(str.isidentifier, arguments), UNKNOWN)
        if program == "eval":
            self._keep_redirects(command)
            scope.exported |= command.env
            return self.script(" ".join(arguments), scope, command.stdin)
        self.name_program(command)  # only now, since the shell's own commands are no files
        if script := wrappers.script_of(command):
            self._keep_redirects(command)
            numbered = {str(number): word for number, word in enumerate(script[1])}
            variables = scope.variables | command.env | numbered
            return self.script(script[0], _Scope(command.folder, variables, dict(command.env)))
        if (started := wrappers.started_by(command)) is not None:
            self._keep_redirects(command)
            return "".join([self._run(inner, scope) for inner in started])
        self.sure &= UNKNOWN not in program or bool(arguments)
        command.stdout = wrappers.output_of(command)
        self.found.append(command)
        if command.words == ["git", "rev-parse", "--show-toplevel"]:
            return self.root
        return command.stdout

    def _keep_redirects(self, wrapper: Command) -> None:
        if wrapper.redirects:
            self.found.append(wrapper.running([]))
            self.found[-1].redirects = wrapper.redirects

    def _words(self, nodes: Sequence[Node], scope: _Scope) -> list[str]:
        marked: list[str] = []
        for at, node in enumerate(nodes):
            word = self._word(node, scope)
            if at and not _gap(nodes, at):
                marked[-1] = marked[-1].removesuffix("$" if node.type == "string" else "") + word
            else:
                marked.append(word)
        return [word for text in marked for word in syntax.words(text)]

    def _word(self, node: Node, scope: _Scope, *, in_quotes: bool = False) -> str:
        kind, text = node.type, text_of(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string":
            return syntax.c_string(text[2:-1])
        if kind == "string":
            return self._interpolate(node, scope)[1:-1]
        if kind in ("concatenation", "command_name"):
            return "".join([self._word(child, scope) for child in node.children])
        if kind == "translated_string":
            return self._word(node.children[-1], scope)
        if not node.children:
            if text == "~" or text.startswith("~/"):
                return scope.value("HOME") + syntax.bare(text[1:])
            return syntax.bare(text.lstrip("\n"))
        printed = self.visit(node, scope).rstrip("\n")
        if kind in ("simple_expansion", "expansion"):
            printed = scope.value(text.strip().strip("${}"))
        elif kind != "command_substitution":
            printed = UNKNOWN
        self._spend(text=len(printed))
        return printed if in_quotes else SPLIT.join(printed.split()) or SPLIT

    def _interpolate(self, node: Node, scope: _Scope) -> str:
        source, pieces, at = node.text or b"", [], 0
        for child in node.named_children:
            if not child.type.endswith("_content"):
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                pieces.append(syntax.quoted(source[at:start].decode(errors="replace")))
                pieces.append(self._word(child, scope, in_quotes=True))
                at = child.end_byte - node.start_byte
        return "".join(pieces) + syntax.quoted(source[at:].decode(errors="replace"))

    def _substitute(self, node: Node, scope: _Scope) -> str:
        inner, text = scope.child(), text_of(node).lstrip()
        if text.startswith("`"):
            return " ".join([self.script(part, inner) for part in syntax.in_backticks(text)])
        return "".join([self.visit(child, inner) for child in node.named_children])


def _gap(nodes: Sequence[Node], at: int) -> bool:
    """Whether blanks part a node from the one before. A line continuation alone does not."""
    before, node = nodes[at - 1], nodes[at]
    if node.start_byte - before.end_byte != 2 or not (parent := node.parent):
        return node.start_byte != before.end_byte
    offset = before.end_byte - parent.start_byte
    return (parent.text or b"")[offset : offset + 2] != b"\\\n"
