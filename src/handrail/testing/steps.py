"""How the commands of a shell line are joined: what filters each, and whose status counts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from handrail.shell import parser, syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_SIMPLE = ("command", "declaration_command", "test_command", "unset_command", "variable_assignment")
_GROUPS = ("program", "list", "pipeline", "redirected_statement", "subshell", "compound_statement")
_JOINS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&", ";": ";"}


class Step(NamedTuple):
    """One simple command, as it is written."""

    text: str
    start: int
    end: int
    """Offsets in the line's bytes."""
    commands: list[list[str]]
    """The words of what it runs. There are several for `sh -c`."""
    plain: bool
    """It is not negated, and stands in no condition, loop or substitution."""
    join: str = ";"
    """The operator that follows it."""

    def starts(self, origin: tuple[str, ...]) -> bool:
        """Whether it runs this command. A step alone does not know the line's variables."""
        return any(
            (*words,) == origin or (words[0] == origin[0] and syntax.UNKNOWN in "".join(words))
            for words in self.commands
        )


def nodes(line: str) -> Iterator[Node]:
    """Every node of a line's syntax tree, in the order of the text."""
    pending = [syntax.parse(line.encode(errors="surrogateescape"))]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


@lru_cache(maxsize=256)
def of(line: str) -> list[Step]:
    """Callers share the list, and only read it."""
    found: list[Step] = []
    nested_until = 0  # asking a node for its parents would cost the tree's depth for each of them
    for node in nodes(line):
        if found and node.start_byte < found[-1].end:
            continue
        if node.type in _SIMPLE:
            text = syntax.text_of(node)
            commands = [one.words for one in parser.commands(text) if one.words]
            is_plain = node.start_byte >= nested_until
            found.append(Step(text, node.start_byte, node.end_byte, commands, is_plain))
        elif found and node.type in _JOINS:
            found[-1] = found[-1]._replace(join=_JOINS[node.type])
        elif node.type not in _GROUPS:
            nested_until = max(nested_until, node.end_byte)
    return found


def filters(steps: list[Step], at: int) -> list[Step]:
    """The steps that this one's output is piped through."""
    end = at
    while steps[end].join == "|" and end + 1 < len(steps):
        end += 1
    return steps[at + 1 : end + 1]


def decides(steps: list[Step], at: int) -> bool:
    """Whether the line can exit with 0 only if this step ran and did."""
    step, piped = steps[at], filters(steps, at)
    pipefail = any("pipefail" in words for before in steps[:at] for words in before.commands)
    later = [after.join for after in steps[at + len(piped) :]]
    return (
        step.plain
        and len(step.commands) == 1
        and (pipefail or not piped)
        and (not at or steps[at - 1].join != "||")
        and all(join in ("&&", "|") for join in later[:-1])
        and later[-1] != "&"
    )
